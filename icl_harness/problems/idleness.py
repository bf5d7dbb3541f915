"""Refusing drawn problems that a model could answer by copying an argument."""

from collections.abc import Iterator

from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Native, Term
from icl_harness.errors import InputError
from icl_harness.problems.cell import Setup
from icl_harness.problems.task import Task

_FEW, _ENOUGH = 3, 30  # problems


def unless_idle(problems: Iterator[Term], task: Task, setup: Setup) -> Iterator[Term]:
    """The same problems, once one of them has shown that it gives something new.

    Of a function that works in place, those on which it has nothing to do are left out.
    """
    idle, has_work = list[Term](), False
    for problem in problems:
        native = problem.symbol.native
        if native is None or not _is_idle(problem, native, setup.depth):
            has_work = True
            yield from (each for each in idle if not (native and native.changed))
            yield problem
            idle.clear()
            continue
        idle.append(problem)
        if has_work and not native.changed:
            yield idle.pop()
        elif len(idle) == _ENOUGH:
            break
    if not has_work and len(idle) >= _FEW:
        raise _refusal(task, idle[0])
    if not has_work:
        yield from idle


def _is_idle(problem: Term, native: Native, depth: int | None) -> bool:
    """A base case rightly hands an argument back, and so may one step: `gcd(6, 3)` is 3."""
    value = normal_form(problem)
    if depth == 1 or (depth == 2 and not value.args):
        return False
    if native.outcome == "changed":
        given = dict(zip(problem.symbol.parameters, problem.args, strict=False))
        before = tuple(given[name] for name in native.changed)
        return before == (value.args if before[1:] else (value,))
    return value in (problem.args if value.args else problem.args[:1])


def _refusal(task: Task, problem: Term) -> InputError:
    return InputError(
        f"every problem that was drawn for {task.name} gives back an argument unchanged, as "
        f"{task.notation().show(problem)[:80]} does. Give inputs that make it work: add "
        "`def inputs(rng, size)` to the file, or give --inputs FILE"
    )
