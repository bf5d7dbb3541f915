"""Refusing drawn problems that a model could answer by copying an argument."""

from collections.abc import Iterator

from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.problems.cell import Setup
from icl_harness.problems.task import Task

_FEW, _ENOUGH = 3, 30  # problems


def unless_idle(problems: Iterator[Term], task: Task, setup: Setup) -> Iterator[Term]:
    """The same problems, once one of them has shown that it gives something new."""
    first = []
    for problem in problems:
        first.append(problem)
        if not _is_idle(problem, setup.depth):
            break
        if len(first) == _ENOUGH:
            raise _refusal(task, problem)
    else:
        if len(first) >= _FEW:
            raise _refusal(task, first[0])
    yield from first
    yield from problems


def _is_idle(problem: Term, depth: int | None) -> bool:
    """A base case rightly hands an argument back, and so may one step: `gcd(6, 3)` is 3."""
    value, native = normal_form(problem), problem.symbol.native
    if depth == 1 or (depth == 2 and not value.args) or native is None:
        return False
    if native.outcome == "changed":
        given = dict(zip(problem.symbol.parameters, problem.args, strict=False))
        before = tuple(given[name] for name in native.changed)
        return before == (value.args if before[1:] else (value,))
    return value in problem.args[:1] or (bool(value.args) and value in problem.args)


def _refusal(task: Task, problem: Term) -> InputError:
    return InputError(
        f"every problem that was drawn for {task.name} has one of its arguments, unchanged, as its "
        f"answer, as {task.notation().show(problem)[:80]} does. Give inputs that make it work: add "
        "`def inputs(rng, size)` to the file, or give --inputs FILE"
    )
