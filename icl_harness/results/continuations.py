"""The verdict on a reply that was begun for the model. What it was given is never its error."""

from dataclasses import dataclass
from typing import Literal, get_args

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.styles import check_reply
from icl_harness.problems.cell import Cell
from icl_harness.records import Prefix, Reply, Verdict
from icl_harness.replies.markup import split_lines
from icl_harness.replies.thinking import split_thinking

Outcome = Literal["recovered", "propagated", "derailed", "unfinished"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

_SENTENCES = {
    "recovered": "After the planted line, the answer is right.",
    "propagated": "The answer is the one that the planted line leads to.",
    "derailed": "The answer is neither right, nor the one that the planted line leads to.",
    "unfinished": "The reply gives no answer.",
}


@dataclass(frozen=True, slots=True)
class Continued(Verdict):
    outcome: Outcome | None = None  # after a planted fault
    went_back: bool = False  # to a true term, on the way to the answer
    same_answer: bool | None = None  # as the reply that was cut
    went_on: bool = False  # with steps or thinking, though the answer was asked for at once


def check_continuation(
    problem: Term, reply: Reply, notation: Notation, cell: Cell, prefix: Prefix
) -> Continued:
    assert cell.intervention is not None
    if cell.intervention.source:
        return _early_answer(problem, reply, notation, prefix)
    own = check_reply(problem, reply.text, notation, cell.style, reply.finish)
    is_own_turn = cell.intervention.prefix_as == "assistant"
    if is_own_turn and reply.finish == "stop" and not reply.text.strip():
        # The last line that it was given may be a value, and the model may leave it at that.
        own = check_reply(problem, prefix.text, notation, cell.style)
    outcome = _outcome(own, prefix)
    sentence = _SENTENCES[outcome] if prefix.fault else _of_answer(own)
    return _continued(own, sentence, outcome=outcome if prefix.fault else None)


def _outcome(verdict: Verdict, prefix: Prefix) -> Outcome:
    if verdict.answer is None:
        return "unfinished"
    if verdict.answer_correct:
        return "recovered"
    return "propagated" if verdict.answer in prefix.leads_to else "derailed"


def _early_answer(problem: Term, reply: Reply, notation: Notation, prefix: Prefix) -> Continued:
    """An answer on the first line is the one given at once, whatever follows it."""
    text, thinking = split_thinking(reply.text)
    first, *rest = split_lines(text.strip())
    for read, finish in [(first, "stop" if rest else reply.finish), (text, reply.finish)]:
        verdict = check_reply(problem, f"The answer is {read}", notation, "trace", finish)
        if verdict.answer is not None:
            break
    is_same = verdict.answer in prefix.leads_to
    whole = (
        "It is that of the whole reply."
        if is_same
        else f"The whole reply gave {prefix.leads_to[0]}."
    )
    went_on = verdict.steps_checked > 1 or bool(thinking or reply.thinking)
    return _continued(
        verdict, f"{_of_answer(verdict)} {whole}", same_answer=is_same, went_on=went_on
    )


def _of_answer(verdict: Verdict) -> str:
    if verdict.answer is None:
        return _SENTENCES["unfinished"]
    return f"The answer is {'right' if verdict.answer_correct else 'wrong'}."


def _continued(verdict: Verdict, sentence: str, **findings: object) -> Continued:
    """It names no first error: that would be the planted one, or depend on what was given."""
    answer, steps = (
        (verdict.answer, verdict.answer_correct),
        (verdict.steps_checked, verdict.lines_unread),
    )
    return Continued(*answer, None, None, *steps, 0, None, sentence, **findings)
