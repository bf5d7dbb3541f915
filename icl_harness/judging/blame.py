"""Which claim is the first slip, and how we know."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from icl_harness.calculus.terms import Term
from icl_harness.claims import Reading
from icl_harness.judging.judge import Ruling
from icl_harness.judging.order import first_stale
from icl_harness.judging.provenance import Written, first_miscopied, first_stray, first_unlike
from icl_harness.judging.truth import GroundTruth
from icl_harness.records import Basis


class Blame(NamedTuple):
    ruling: Ruling
    stray: Written | None = None  # the term that an inference led to

    @property
    def basis(self) -> Basis:
        return "inferred" if self.stray else self.ruling.claim.basis


def in_reply(
    rulings: Sequence[Ruling], reading: Reading, unread: set[int], truth: GroundTruth
) -> Blame | None:
    """None if no line can be blamed, which a wrong answer then leaves `unlocated`."""
    answer = next((r for r in reversed(rulings) if r.claim is reading.answer), None)
    first = next((ruling for ruling in rulings if ruling.is_error), None)
    if answer is None or truth.is_answer(answer.value) or _is_settled_by_reader(first, truth):
        return Blame(first) if first else None
    earlier = _before(first or answer, rulings)
    if stray := _inferred(earlier, _before(answer, rulings), first, answer, truth):
        return Blame(stray.ruling, stray)
    if first is None or not concludes(first, truth):
        return Blame(first) if first else None
    if stale := first_stale(earlier, truth):
        return Blame(stale.ruling, Written(stale.ruling, stale.value, stale.value, due=stale.due))
    # A wrong conclusion is the first slip only if none can hide in the work before it.
    is_all_read = not any(line < first.line for line in unread | reading.unread_equations)
    offered = [r for r in earlier if r.claim.stance == "asserted" and r.claim in reading.answers]
    if is_all_read or (offered and truth.is_answer(offered[-1].value)):
        return Blame(first)
    stated = (r for r in rulings if r.is_error and not concludes(r, truth))
    return next(map(Blame, stated), None)


def in_thinking(rulings: Sequence[Ruling], answer: Term | None, truth: GroundTruth) -> Blame | None:
    """`answer` is the visible reply's, which the thinking may have built and never stated.

    Thinking mends most of its slips, which then feed no answer. So here likeness alone is enough.
    """
    first = next((ruling for ruling in rulings if ruling.is_error), None)
    if not _is_settled_by_reader(first, truth):
        earlier = _before(first, rulings)
        concluded = (r.value for r in rulings if r.is_error and concludes(r, truth))
        wrong = next(concluded, None) or (None if truth.is_answer(answer) else answer)
        strays = [*_fed(earlier, first, wrong, truth), first_unlike(earlier, truth)]
        if stray := _earliest(strays, earlier):
            return Blame(stray.ruling, stray)
    return Blame(first) if first else None


def concludes(ruling: Ruling, truth: GroundTruth) -> bool:
    """Whether it gives the whole problem its value in one go."""
    claim = ruling.claim
    is_result = claim.gives_value or (claim.value is None and claim.is_conclusion)
    return claim.subject is truth.problem and is_result


def _is_settled_by_reader(first: Ruling | None, truth: GroundTruth) -> bool:
    """Inference is the last resort, but the value of a bracket only sums up the work before it."""
    if first is None or first.claim.basis != "transcribed" or concludes(first, truth):
        return False
    return truth.notation.is_code or not _sums_up(first)


def _sums_up(ruling: Ruling) -> bool:
    """It gives a value to more than one operation."""
    subject = ruling.claim.subject
    return ruling.claim.gives_value and subject is not None and subject.size > 3


def _before(ruling: Ruling | None, rulings: Sequence[Ruling]) -> list[Ruling]:
    return list(takewhile(lambda other: other is not ruling, rulings))


def _inferred(
    earlier: Sequence[Ruling],
    before_answer: Sequence[Ruling],
    first: Ruling | None,
    answer: Ruling,
    truth: GroundTruth,
) -> Written | None:
    # In a formal chain, nothing comes before the first false link but true ones.
    is_formal = all(r.claim.start is truth.problem and r.is_true for r in earlier)
    if answer.value is None or is_formal:
        return None
    earlier = [r for r in earlier if r.claim.subject or r.claim.place != answer.claim.place]
    miscopied = first_miscopied(before_answer, answer, truth)
    return _earliest([miscopied, *_fed(earlier, first, answer.value, truth)], earlier)


def _fed(
    earlier: Sequence[Ruling], first: Ruling | None, wrong: Term | None, truth: GroundTruth
) -> list[Written | None]:
    """What fed the wrong answer, and the first false line if that only sums up earlier work."""
    if wrong is None:
        return []
    summed = first.value if first and _sums_up(first) else None
    return [first_stray(earlier, value, truth) for value in dict.fromkeys([wrong, summed or wrong])]


def _earliest(strays: Sequence[Written | None], rulings: Sequence[Ruling]) -> Written | None:
    found = {stray.ruling: stray for stray in reversed(strays) if stray}
    return next((found[ruling] for ruling in rulings if ruling in found), None)
