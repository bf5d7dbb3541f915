"""A sample as one row of a table."""

from typing import Any, NamedTuple

from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import IS_SUMMARY, Reply, Thinking, Verdict
from icl_harness.results.continuations import Continued
from icl_harness.results.human_grades import UNSURE
from icl_harness.results.scoring import Scored
from icl_harness.running.limits import is_too_long


class SampleRow(NamedTuple):
    """The columns of `Results.samples`. Replies are left out, so that large runs fit in memory."""

    cell: str
    problem: int
    sample: int
    input: str
    status: str  # "scored", "failed" or "unchecked"
    cost: float | None = None
    truncated: bool = False
    trained_on: bool = False
    empty: bool = False  # of visible text
    answer_correct: bool | None = None
    trace_valid: bool | None = None
    trace_exact: bool | None = None
    steps_checked: int = 0
    lines_unread: int = 0
    lines_of_work: int = 0
    error: str | None = None
    basis: str | None = None  # how the false line is known
    error_line: int | None = None
    error_step: int | None = None
    grade: str | None = None  # of rules, and of any reply that a person graded
    own_rules: str | None = None
    answer: str | None = None
    fresh_errors: int = 0
    inherited_errors: int = 0
    outcome: str | None = None  # these are of a reply that was begun for the model
    went_back: bool | None = None
    same_answer: bool | None = None
    went_on: bool | None = None
    judged: Verdict | str | None = None  # the checker's, for the page; or the limit that it met
    thinking_claims: int | None = None  # None if there is no thinking
    thinking_false_claims: int | None = None
    thinking_lines_unread: int | None = None
    thinking_error: str | None = None  # the kind of its first slip
    thinking_error_line: int | None = None
    thinking_corrected: bool | None = None
    thinking_answer_line: int | None = None
    thinking_after_answer: float | None = None  # the share of its characters past that line
    thinking_is_summary: bool | None = None
    thinking_lines_of_work: int | None = None
    thinking_basis: str | None = None
    too_long: bool = False  # the call failed because the problem does not fit the model's window


def sample_row(scored: Scored) -> SampleRow:
    """What counts of a sample, once human grades have taken precedence."""
    sample, verdict, reply = scored.sample, scored.verdict, scored.sample.outcome
    where = (*sample.key, sample.problem.input)
    if not isinstance(reply, Reply):
        return SampleRow(*where, "failed", sample.cost, too_long=is_too_long(reply))
    text, thinking = parts_of(reply)
    is_seen = bool(reply.notes.get("trained_on"))
    call = (sample.cost, reply.finish == "length", is_seen, not text.strip())
    if scored.rules is not None:
        grade = scored.grade
        return SampleRow(
            *where,
            "scored",
            *call,
            answer_correct=None if grade == UNSURE else grade == "correct",
            error=(scored.rules.kind or "other") if grade == "incorrect" else None,
            grade=grade,
        )
    if verdict is None:
        return SampleRow(*where, "unchecked", *call, judged=scored.unchecked)
    error = verdict.error
    row = SampleRow(
        *where,
        "scored",
        *call,
        verdict.answer_correct,
        verdict.trace_valid,
        verdict.trace_exact,
        verdict.steps_checked,
        verdict.lines_unread,
        verdict.lines_of_work,
        error=error.kind if error else None,
        basis=error.basis if error else None,
        error_line=error.line if error else None,
        error_step=error.step if error else None,
        own_rules=scored.own_rules,
        answer=verdict.answer,
        grade=scored.grade if scored.human_grades else None,
        judged=scored.automatic,
        fresh_errors=verdict.fresh_errors,
        inherited_errors=verdict.inherited_errors,
    )
    if isinstance(verdict, Continued):
        row = row._replace(
            outcome=verdict.outcome,
            went_back=verdict.went_back,
            same_answer=verdict.same_answer,
            went_on=verdict.went_on or bool(reply.usage and reply.usage.thinking),  # unseen
        )
    if verdict.thinking is not None:
        row = row._replace(**_thinking_columns(verdict.thinking, thinking, reply))
    return row


def _thinking_columns(verdict: Thinking, text: str, reply: Reply) -> dict[str, Any]:
    slip, line = verdict.error, verdict.answer_line
    later = line and sum(len(later) + 1 for later in split_lines(text.rstrip())[line:])
    return {
        "thinking_claims": verdict.claims,
        "thinking_false_claims": verdict.false_claims,
        "thinking_lines_unread": verdict.lines_unread,
        "thinking_lines_of_work": verdict.lines_of_work,
        "thinking_error": slip and slip.kind,
        "thinking_basis": slip and slip.basis,
        "thinking_error_line": slip and slip.line,
        "thinking_corrected": slip and slip.corrected,
        "thinking_answer_line": line,
        "thinking_after_answer": None if later is None else later / len(text),
        "thinking_is_summary": bool(reply.notes.get(IS_SUMMARY)),
    }
