"""The verdict on a piece of thinking."""

from functools import partial

from icl_harness.checking.judgement import Judgement
from icl_harness.judging.corrections import corrections
from icl_harness.judging.judge import Ruling
from icl_harness.judging.kinds import name_error
from icl_harness.records import Slip, Thinking

_DISTINCTIVE = 3  # characters: a shorter value turns up by chance


def summarise_thinking(judgement: Judgement) -> Thinking:
    rulings, blame, slip = judgement.rulings, judgement.blame, None
    if blame is not None:
        error = name_error(blame, rulings, judgement.truth, is_tree=False)
        slip = Slip(
            error.kind,
            error.line or blame.ruling.line,
            error.expected,
            error.found,
            error.explanation,
            blame.ruling in corrected_at(judgement),
            blame.basis,
            error.moment,
        )
    return Thinking(
        claims=sum(ruling.counts for ruling in rulings),
        false_claims=sum(ruling.is_error for ruling in rulings),
        lines_unread=len(judgement.unread),
        answer_line=next((r.line for r in rulings if _gives_answer(judgement, r)), None),
        error=slip,
        lines_of_work=len(judgement.reading.work | judgement.unread),
        transcript=judgement.transcript,
    )


def corrected_at(judgement: Judgement) -> dict[Ruling, int]:
    """The slips that are corrected, each with the line that does it."""
    if judgement.blame is None:
        return {}
    gives_answer = partial(_gives_answer, judgement)
    return corrections(judgement.rulings, judgement.blame, gives_answer, judgement.truth)


def _gives_answer(judgement: Judgement, ruling: Ruling) -> bool:
    """Whether it has the right answer as the problem's value, and not by chance."""
    claim, truth = ruling.claim, judgement.truth
    if not (claim.gives_value and truth.is_answer(ruling.value)) or claim.stance == "denied":
        return False
    if call := truth.call_of(claim.start):
        return truth.is_handed_back(call)
    if claim.subject is not None:
        return bool(ruling.is_true) and not truth.is_part(claim.start)
    if claim.value in truth.inputs:
        return claim.is_alone
    is_result = claim.relation == "results" and not truth.is_value_of_a_part(claim.value)
    return claim.is_alone or is_result or len(claim.place.text) >= _DISTINCTIVE
