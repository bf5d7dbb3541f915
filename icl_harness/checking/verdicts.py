"""The verdict on a visible reply: a summary of its judged claims. Each style says what is right."""

from collections import Counter
from dataclasses import replace
from itertools import takewhile

from icl_harness.calculus.terms import Term
from icl_harness.checking.judgement import Judgement
from icl_harness.judging.blame import concludes
from icl_harness.judging.judge import Ruling
from icl_harness.judging.kinds import garbled_text, name_error
from icl_harness.judging.sentences import explain_ending, explain_success
from icl_harness.records import ErrorKind, Finish, FirstError, Verdict

_LOOP = 3  # times that a chain has one term
_STUCK = 10  # times that a line is repeated


def summarise(
    judgement: Judgement, text: str, finish: Finish, *, is_correct: bool, is_tree: bool = False
) -> Verdict:
    """Of the answer and the first error."""
    truth, blame, rulings = judgement.truth, judgement.blame, judgement.rulings
    error = name_error(blame, rulings, truth, is_tree=is_tree) if blame else None
    if error is None and not is_correct:
        error = ending_error(_ending(judgement, text, finish), judgement, truth.answer)
    if error and error.basis in (None, "inferred"):  # it is not known to be the step that failed
        rulings = [r for r in rulings if not (r.is_error and concludes(r, truth))]
    inherited = len(judgement.inherited) if blame else 0
    false = sum(ruling.is_error for ruling in judgement.rulings) + bool(blame and blame.stray)
    return Verdict(
        answer=text_of(judgement.answer, judgement),
        answer_correct=is_correct,
        trace_valid=None,
        trace_exact=None,
        steps_checked=sum(ruling.counts for ruling in rulings),
        lines_unread=len(judgement.unread),
        exact_steps=0,
        error=error,
        explanation=error.explanation if error else explain_success(True, len(judgement.unread)),
        fresh_errors=false - inherited if blame else 0,
        inherited_errors=inherited,
        lines_of_work=len(judgement.reading.work | judgement.unread),
        transcript=judgement.transcript,
    )


def with_steps(
    verdict: Verdict, judgement: Judgement, *, needs_step: bool, is_exact: bool, exact_steps: int
) -> Verdict:
    """For a style that asks for steps. A reply that shows none is in no rate of steps."""
    error = verdict.error
    if needs_step and not shows_step(judgement):
        return replace(
            verdict,
            trace_valid=False,
            trace_exact=False,
            steps_checked=0,
            error=error and replace(error, step=None),
            explanation=error.explanation
            if error
            else explain_success(False, verdict.lines_unread),
        )
    is_valid = verdict.answer_correct and error is None
    return replace(
        verdict, trace_valid=is_valid, trace_exact=is_valid and is_exact, exact_steps=exact_steps
    )


def shows_step(judgement: Judgement) -> bool:
    """More than the problem and an answer. A step that could not be read is still shown."""
    truth = judgement.truth

    def is_work(term: Term | None) -> bool:
        return term is not None and term is not truth.problem and not term.is_value

    def is_step(ruling: Ruling) -> bool:
        claim, value = ruling.claim, ruling.value
        if claim.basis == "transcribed" and value and isinstance(value.value, bool):
            return False  # nothing on the page vouches for it, so a reply could order it up
        if claim.subject is truth.problem:
            return is_work(claim.value) or (claim.value is None and not claim.is_conclusion)
        if claim.subject is not None:
            return ruling.is_true is not None or claim.gives_value
        if is_work(claim.value):  # it lacks only its sign
            return ruling.counts or truth.is_answer(value)
        is_result = claim.relation == "results" and value is not None and bool(value.args)
        return is_result and truth.is_value_of_a_part(value)

    return any(map(is_step, judgement.rulings)) or bool(judgement.reading.unread_equations)


def text_of(ruling: Ruling | None, judgement: Judgement) -> str | None:
    if ruling is None:
        return None
    term, truth = ruling.claim.value, judgement.truth
    return truth.notation.show(term, truth.printed.copy()) if term else garbled_text(ruling.claim)


def _ending(judgement: Judgement, text: str, finish: Finish) -> ErrorKind:
    """What is wrong with a reply that has no line to blame and no right answer."""
    if judgement.answer is not None:
        return "unlocated"
    links = [ruling.claim for ruling in judgement.rulings if ruling.claim.start]
    repeats = Counter(
        (claim.start, claim.value) for claim in links if claim.follows or claim.is_alone
    )
    is_looping = any(
        count >= _LOOP for (_, term), count in repeats.items() if term and not term.is_value
    )
    if is_looping or (finish == "length" and _is_stuck(text)):
        return "non_termination"
    if finish != "stop":
        return "truncated" if finish == "length" else "refusal"
    counted = (ruling.claim for ruling in judgement.rulings if ruling.counts)
    return "early_stop" if any(c.subject is not c.value for c in counted) else "no_answer"


def _is_stuck(text: str) -> bool:
    """Over half of the lines: a right reply may return one value once for each call above."""
    whole = [line for line in text.splitlines()[:-1] if line.strip()]
    repeats = sum(1 for _ in takewhile(lambda line: line == whole[-1], reversed(whole)))
    return repeats >= _STUCK and 2 * repeats > len(whole)


def ending_error(kind: ErrorKind, judgement: Judgement, expected: Term) -> FirstError:
    last = judgement.answer or next((r for r in reversed(judgement.rulings) if r.counts), None)
    shown = judgement.truth.notation.show(expected)
    return FirstError(kind, explain_ending(kind), expected=shown, found=text_of(last, judgement))
