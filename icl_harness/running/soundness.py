"""Warnings about cells that would measure something other than what they seem to."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from icl_harness.checking.styles import STYLES
from icl_harness.errors import LimitError
from icl_harness.problems.cell import Cell
from icl_harness.problems.questions import estimate_tokens
from icl_harness.problems.task import Task
from icl_harness.records import Problem

_FEW, _ENOUGH = 5, 200  # problems
_MOST, _MOST_OF_TWO = 0.5, 0.8  # the second is for answers that are true or false
_LONG = 1_000  # tokens


def degeneracy(task: Task, cell: Cell, problems: Sequence[Problem]) -> str | None:
    """What most of a cell's problems have in common, if that makes them easy."""
    problems = problems[:_ENOUGH]
    if len(problems) < _FEW or cell.states_rules or not STYLES[cell.style].asks_for_value:
        return None
    [(answer, count)] = Counter(problem.answer for problem in problems).most_common(1)
    if count > len(problems) * (_MOST_OF_TWO if answer.lower() in ("true", "false") else _MOST):
        return "have one answer"
    notation = task.notation_for(cell)
    unchanged = sum(
        problem.answer in map(notation.show, notation.parse(problem.input, task.sort).args)
        for problem in problems
    )
    is_idle = task.function is not None and unchanged > len(problems) * _MOST
    return "return an argument unchanged" if is_idle else None


def shows_trace(cell: Cell) -> bool:
    style = STYLES.get(cell.style)
    return style is not None and style.is_reduction and style.shows_steps


def shorter_by_value(task: Task, cell: Cell, problem: Problem) -> str | None:
    """Advice, where a trace by name is far longer than the problem's calls make it need to be."""
    tokens, needed = problem.reference_tokens, (problem.calls or 1) * estimate_tokens(problem.input)
    if not shows_trace(cell) or task.reducing(cell.strategy).strategy == "value":
        return None
    if tokens > max(_LONG, 3 * needed):
        notation = task.reducing("value").notation(cell.notation, cell.symbols)
        with suppress(LimitError):
            term = notation.parse(problem.input, task.sort)
            short = estimate_tokens(STYLES[cell.style].reference(term, notation))
            if 5 * short < tokens:
                return (
                    f"a trace of {task.name} repeats its work, and takes about {tokens:,} tokens: "
                    f"with --strategy value it takes {short:,}"
                )
    return None
