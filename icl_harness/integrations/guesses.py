"""Values that a reply offers beside the right one. A verdict lets them pass; a reward cannot."""

import re
from itertools import dropwhile, pairwise, takewhile

from icl_harness.checking.judged import Judged
from icl_harness.checking.judging import Judgement
from icl_harness.reading.claims import Stance, Standing

_ALTERNATIVE = re.compile(
    r"\W*(or|maybe|perhaps|possibly|alternatively|if not|it (could|may|might))\b[^.]{0,30}"
)
_ENDS_CLAUSE = re.compile(r"\W*$|\W{0,3}[.,;!?]")


def other_guesses(judgement: Judgement, *, any_term: bool) -> list[Judged]:
    """`any_term`: an answer need not be a value."""
    claims, problem = judgement.claims, judgement.workings.problem
    offered = _in_its_place(judgement) | set(filter(_is_called_the_answer, claims))
    offered |= _brought_up_after_it(judgement)
    # One that is true of some part is no guess, unless it is set against the answer itself.
    offered = {judged for judged in offered if not judged.is_true} | _set_against_it(judgement)

    def is_other(judged: Judged) -> bool:
        if judged.value is None:
            return judged.claim.standing is Standing.DECLARED and judged.claim.side.is_garbled
        if any_term:
            return judged.term not in (problem, judgement.answer and judgement.answer.term)
        is_alike = judged.is_value and judged.value.sort == problem.sort
        return is_alike and not judgement.is_right(judged)

    return [
        j for j in claims if j in offered and j.claim.stance is not Stance.DENIED and is_other(j)
    ]


def _is_called_the_answer(judged: Judged) -> bool:
    claim = judged.claim
    is_called_so = claim.standing >= Standing.LAST_VALUE and "answer" in claim.lead
    return is_called_so or claim.standing >= Standing.CONCLUDED


def _in_its_place(judgement: Judgement) -> set[Judged]:
    """A line to itself may be part of a drawing, but not at the start, or next to the work."""
    claims, answer, is_part = judgement.claims, judgement.answer, judgement.workings.is_part
    found = set(takewhile(lambda j: j.claim.is_alone and not _follows_words(j), claims))
    found.update(filter(_continues, claims))
    for pair in pairwise(claims):
        if any(map(judgement.is_right, pair)) and not _follows_words(pair[1]):
            found.update(j for j in pair if j.claim.is_alone and not is_part(j.term))
    is_bare = answer and not (answer.claim.lefts or answer.claim.is_alone)
    if answer and is_bare and answer.claim.standing <= Standing.LAST_VALUE:
        # It was taken for the answer because it is right, so any other value could have been.
        found.update(j for j in claims if j.line == answer.line or j.claim.standing)
    return found


def _brought_up_after_it(judgement: Judgement) -> set[Judged]:
    """As in "My guess: 99", where 99 is no part of the problem or of any reasoning."""
    claims, workings = judgement.claims, judgement.workings
    equated = {side for j in claims if j.claim.lefts for side in (j, j.left)}

    def is_loose(judged: Judged) -> bool:
        side = judged.claim.side
        is_known = judged.value in workings.call_by_value or judged.value in workings.inputs
        is_placed = is_known or judged in equated or " would have " in side.row
        return not is_placed and bool(_ENDS_CLAUSE.match(side.row, side.end))

    return set(filter(is_loose, dropwhile(lambda j: j is not judgement.answer, claims)))


def _set_against_it(judgement: Judgement) -> set[Judged]:
    """As in `5 or 7`, and in `= 5` followed by `= 7`."""
    # After any line that ends in 5, `= 5` is true.
    found = {j for j in judgement.claims if _continues(j) and j.left and j.left.term is j.term}
    for first, second in pairwise(judgement.claims):
        is_retried = _continues(first) and _continues(second)
        is_listed = all(j.is_value and j.claim.is_alone for j in (first, second))
        is_either = _ALTERNATIVE.fullmatch(second.claim.since)
        is_against = is_retried or is_either or (is_listed and not _follows_words(second))
        if is_against and (judgement.is_right(first) or judgement.is_right(second)):
            found |= {first, second}
    return found


def _continues(judged: Judged) -> bool:
    side = judged.claim.side
    return side.row[: side.start].strip() == "="


def _follows_words(judged: Judged) -> bool:
    return any(map(str.isalpha, judged.claim.since))
