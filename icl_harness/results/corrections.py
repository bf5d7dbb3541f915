"""A verdict as a person's grade leaves it. Every figure, page and table reads the result."""

from collections.abc import Collection
from dataclasses import replace
from typing import cast

from icl_harness.records import ErrorKind, FirstError, Slip, Thinking, Verdict
from icl_harness.results.human_grades import Entry, Grade, majority

_WRONG_ANSWER = ("incorrect", "unlocated")  # grades that name no kind of slip


def as_graded(verdict: Verdict, entries: Collection[Entry], right_answer: str) -> Verdict:
    """Where graders are tied or unsure, the checker's word stands."""
    if grade := majority(entry.of_reply for entry in entries):
        verdict = corrected(verdict, grade, right_answer)
    if verdict.thinking and (grade := majority(entry.of_thinking for entry in entries)):
        verdict = replace(verdict, thinking=_corrected_thinking(verdict.thinking, grade))
    return verdict


def corrected(verdict: Verdict, grade: Grade, right_answer: str) -> Verdict:
    if grade.name == "correct":
        return _without_error(verdict, right_answer)
    # A kind names the first error, which the answer may survive.
    is_right = verdict.answer_correct and grade.name not in _WRONG_ANSWER
    if _confirms(grade, verdict.error):
        return replace(verdict, answer_correct=is_right)
    error = _graded_error(grade, verdict.error)
    is_valid = None if verdict.trace_valid is None else False
    return replace(
        verdict,
        answer_correct=is_right,
        trace_valid=is_valid,
        trace_exact=is_valid,
        error=error,
        explanation=error.explanation,
        # Where it is unknown which step is the false one, none may count as true in a rate.
        steps_checked=verdict.steps_checked if error.step else 0,
        fresh_errors=verdict.fresh_errors if error.step else 0,
        inherited_errors=verdict.inherited_errors if error.step else 0,
    )


def _without_error(verdict: Verdict, right_answer: str) -> Verdict:
    if verdict.error is None and verdict.answer_correct and verdict.trace_valid is not False:
        return verdict
    return replace(
        verdict,
        answer=verdict.answer if verdict.answer_correct else right_answer,
        answer_correct=True,
        trace_valid=None if verdict.trace_valid is None else True,
        error=None,
        explanation="A grader finds that the answer is right, and that no line is false.",
        fresh_errors=0,
        inherited_errors=0,
    )


def _confirms(grade: Grade, error: FirstError | Slip | None) -> bool:
    if error is None:
        return False
    return grade.name in (error.kind, *_WRONG_ANSWER) and grade.line in (None, error.line)


def _graded_error(grade: Grade, automatic: FirstError | None) -> FirstError:
    if grade.line is None and grade.name in _WRONG_ANSWER:
        return FirstError("unlocated", "A grader finds the answer wrong, and names no line.")
    kind = _kind(grade)
    if grade.line is None:
        return FirstError(kind, f"A grader calls the first error {kind}, and names no line.")
    if automatic and automatic.line == grade.line:  # the checker's proof for that line stands
        return replace(automatic, kind=kind, explanation=_explanation(grade), basis="graded")
    return FirstError(kind, _explanation(grade), grade.line, basis="graded")


def _corrected_thinking(thinking: Thinking, grade: Grade) -> Thinking:
    slip = thinking.error
    if grade.name == "correct":
        return replace(thinking, error=None, false_claims=0)
    if _confirms(grade, slip) or grade.line is None:  # graders may be tied on the line
        return thinking
    if slip and slip.line == grade.line:
        slip = replace(slip, kind=_kind(grade), explanation=_explanation(grade), basis="graded")
    else:
        slip = Slip(_kind(grade), grade.line, None, None, _explanation(grade), None, "graded")
    return replace(thinking, error=slip)


def kind_in_thinking(grade: Grade, automatic: Slip | None) -> ErrorKind:
    return automatic.kind if automatic and _confirms(grade, automatic) else _kind(grade)


def _kind(grade: Grade) -> ErrorKind:
    return "other" if grade.name in _WRONG_ANSWER else cast(ErrorKind, grade.name)


def _explanation(grade: Grade) -> str:
    kind = "" if grade.name in _WRONG_ANSWER else f", and calls it {grade.name}"
    return f"A grader finds the first error on line {grade.line}{kind}."
