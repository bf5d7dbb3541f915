"""The verdict on a visible reply: a summary of its judged claims. Each style says what is right."""

from collections import Counter
from dataclasses import replace

from icl_harness.calculus.terms import Term
from icl_harness.checking.judged import Judged
from icl_harness.checking.judging import Judgement
from icl_harness.checking.naming import name_error, text_of
from icl_harness.checking.sentences import explain_ending, explain_success
from icl_harness.records import ErrorKind, Finish, FirstError, Verdict

_LOOP = 3


def summarise(judgement: Judgement, finish: Finish, *, is_correct: bool | None = None) -> Verdict:
    """Of the answer and the first error. `is_correct` is for a style with another goal."""
    answer, workings, false = judgement.answer, judgement.workings, judgement.first_error
    is_correct = judgement.is_right(answer) if is_correct is None else is_correct
    error = name_error(false, judgement) if false else None
    if error is None and not is_correct:
        error = ending_error(_ending(judgement, finish), judgement, workings.answer)
    errors = [judged.is_fresh for judged in judgement.claims if judged.is_error]
    return Verdict(
        answer=text_of(answer, workings) if answer else None,
        answer_correct=is_correct,
        trace_valid=None,
        trace_exact=None,
        steps_checked=sum(judged.counts for judged in judgement.claims),
        lines_unread=len(judgement.unread),
        exact_steps=max(map(len, judgement.exact_chains), default=0),
        error=error,
        explanation=error.explanation if error else explain_success(True),
        fresh_errors=sum(errors),
        inherited_errors=len(errors) - sum(errors),
    )


def with_steps(
    verdict: Verdict, judgement: Judgement, *, needs_step: bool, is_exact: bool
) -> Verdict:
    """For a style that asks for steps. A reply that shows none is in no rate of steps."""
    error = verdict.error
    if needs_step and not shows_step(judgement):
        explanation = error.explanation if error else explain_success(False)
        return replace(
            verdict,
            trace_valid=False,
            trace_exact=False,
            steps_checked=0,
            error=error and replace(error, step=None),
            explanation=explanation,
        )
    is_valid = verdict.answer_correct and error is None
    return replace(verdict, trace_valid=is_valid, trace_exact=is_valid and is_exact)


def shows_step(judgement: Judgement) -> bool:
    """More than the problem and an answer. A step that could not be read is still shown."""
    problem = judgement.workings.problem

    def is_work(judged: Judged | None) -> bool:
        return judged is not None and judged.term is not problem and not judged.is_value

    def is_step(judged: Judged) -> bool:
        claim = judged.claim
        is_equation = bool(claim.lefts) and judged.is_true is not None
        if is_equation and (is_work(judged) or is_work(judged.left)):
            return True
        if claim.is_unread and (judged.is_value or claim.goes_on):
            return True
        if judged.term and is_work(judged):  # it lacks only its sign
            return judged.counts or judgement.is_right(judged)
        return judged.counts and judged.about not in (None, problem)

    return any(map(is_step, judgement.claims))


def _ending(judgement: Judgement, finish: Finish) -> ErrorKind:
    """What is wrong with a reply that has no false line and no right answer."""
    linked = [judged for judged in judgement.claims if judged.left and judged.claim.lefts]
    repeats = Counter((judged.start, judged.term) for judged in linked)
    repeats.update({(j.start, j.start.term): 1 for j in linked if j.start.line})
    if judgement.is_stuck or any(count >= _LOOP for count in repeats.values()):
        return "non_termination"
    if finish != "stop":
        return "truncated" if finish == "length" else "refusal"
    counted = (judged for judged in judgement.claims if judged.counts)
    takes_steps = any(not judged.left or judged.left.term is not judged.term for judged in counted)
    return "early_stop" if takes_steps else "no_answer"


def ending_error(kind: ErrorKind, judgement: Judgement, expected: Term) -> FirstError:
    workings = judgement.workings
    last = judgement.answer or next((j for j in reversed(judgement.claims) if j.counts), None)
    found = text_of(last, workings) if last else None
    return FirstError(kind, explain_ending(kind), expected=workings.show(expected), found=found)
