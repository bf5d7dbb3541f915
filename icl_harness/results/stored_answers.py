"""Problems of a stored run that its Python code can no longer be relied on to work out.

The code may read a file that has since changed, or use what differs from process to process. The
answer that the run stored was true when it was asked, so a reply is held to that, and to no more.
"""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.checking.styles import STYLES, check_reply
from icl_harness.errors import InputError, LimitError
from icl_harness.problems.cell import Cell
from icl_harness.problems.task import Task
from icl_harness.records import FirstError, Reply, Verdict

_CHANGED = "the task's code cannot be relied on to give what it gave when the run was made"
_NO_STEPS = f"No step was checked, as {_CHANGED}."


class Asked(NamedTuple):
    term: Term
    notation: Notation
    has_steps: bool = True  # if not, all that is known of the term is its stored answer

    def reference(self, style: str) -> str:
        return STYLES[style if self.has_steps else "direct"].reference(self.term, self.notation)


def as_asked(task: Task, cell: Cell, problem: str, answer: str) -> Asked:
    """Raises `LimitError` if not even the stored answer can be used."""
    notation, style = task.notation_for(cell), STYLES[cell.style]
    if not task.language.is_run:
        return Asked(task.read_term(problem, notation), notation)
    with suppress(InputError):
        term = task.read_term(problem, notation)
        goal = style.goal(term)
        if notation.show(goal) == answer or goal is notation.parse(answer, task.sort):
            return Asked(term, notation)
    if style.asks_for_value:
        with suppress(ParseError):
            return _held_to(task, cell, problem, answer)
    raise LimitError(_CHANGED)


@lru_cache(16)
def _held_to(task: Task, cell: Cell, problem: str, answer: str) -> Asked:
    notation = Task(task.name, task.source).notation_for(cell)  # a copy, which may be told anything
    term, value = notation.parse(problem, task.sort), notation.parse(answer, task.sort)
    if not value.is_value:
        raise LimitError(_CHANGED)
    task.language.assume(term, value)
    return Asked(term, notation, has_steps=False)


def has_answer_alone(verdict: object) -> bool:
    return isinstance(verdict, Verdict) and verdict.explanation.endswith(_NO_STEPS)


def check_answer_alone(asked: Asked, reply: Reply, *, is_continued: bool) -> Verdict:
    if is_continued:  # what it is compared with is worked out from the steps
        raise LimitError(_CHANGED)
    verdict = check_reply(asked.term, reply.text, asked.notation, "direct", reply.finish)
    expected, error = asked.notation.show(normal_form(asked.term)), verdict.error
    outcome = "is" if verdict.answer_correct else "is not"
    explanation = f"The answer {outcome} the one that the run stored. {_NO_STEPS}"
    if verdict.answer_correct:
        error = None
    elif error is None or error.kind not in ("truncated", "refusal", "no_answer"):
        error = FirstError("unlocated", explanation, expected=expected, found=verdict.answer)
    else:
        explanation = f"{verdict.explanation} {_NO_STEPS}"
    return Verdict(
        answer=verdict.answer,
        answer_correct=verdict.answer_correct,
        trace_valid=None,
        trace_exact=None,
        steps_checked=0,
        lines_unread=0,
        exact_steps=0,
        error=error,
        explanation=explanation,
    )
