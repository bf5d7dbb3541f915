"""The judge: a pure function from a claim to true, false or undecided."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from icl_harness.calculus.terms import Kind, Term, subterms
from icl_harness.claims import Claim
from icl_harness.errors import LimitError, NotRun, OutOfFuel
from icl_harness.judging.truth import GroundTruth

_MOST_FRUITLESS = 8  # claims that use up their fuel, before a text's other strange ones are let be
_ROUNDING, _LARGEST_ROUNDED = 0.01, 1e300
_CONTAINERS = ("list", "tuple", "set", "frozenset", "dict", "deque")

Flaw = Literal["stray_call", "endless", "too_costly"]


@dataclass(frozen=True, slots=True, eq=False)
class Ruling:
    claim: Claim
    is_true: bool | None  # None if it claims nothing, or cannot be decided
    value: Term | None = None  # of the term that is written
    expected: Term | None = None  # the true value of its subject
    flaw: Flaw | None = None
    events: Sequence[int] = ()  # of the execution: those at which it holds, or the one that is due

    @property
    def line(self) -> int:
        return self.claim.place.line

    @property
    def counts(self) -> bool:
        """In the rates of steps."""
        return self.is_true is not None and self.claim.is_firm

    @property
    def is_error(self) -> bool:
        return self.is_true is False and self.claim.is_firm


def judge_all(claims: Iterable[Claim], truth: GroundTruth) -> list[Ruling]:
    """Each is judged by itself. A text of terms that never end gets only so much of our time."""
    rulings, fruitless = list[Ruling](), 0
    for claim in claims:
        is_skipped = fruitless > _MOST_FRUITLESS and not _is_known(claim, truth)
        rulings.append(Ruling(claim, None) if is_skipped else judge(claim, truth))
        fruitless += rulings[-1].flaw in ("endless", "too_costly")
    return rulings


def judge(claim: Claim, truth: GroundTruth) -> Ruling:
    try:
        ruling = (
            _of_state(claim, truth) if is_about_state(claim, truth) else _of_terms(claim, truth)
        )
    except LimitError:
        ruling = Ruling(claim, None, flaw="too_costly")
    return ruling if claim.caller is None else _with_caller(ruling, claim.caller, truth)


def is_about_state(claim: Claim, truth: GroundTruth) -> bool:
    subject = claim.subject
    if subject is None or not truth.notation.variables or subject is truth.problem:
        return False
    return bool(truth.moments.variables_in(subject))


def _is_known(claim: Claim, truth: GroundTruth) -> bool:
    terms = filter(None, (claim.subject, claim.value))
    return all(t.is_value or t.normal or t is truth.problem or truth.is_part(t) for t in terms)


def _value(term: Term | None, truth: GroundTruth) -> Term | None:
    value = term and truth.value_of(term)
    return value if value and value.is_value else None


def _of_terms(claim: Claim, truth: GroundTruth) -> Ruling:
    expected = _value(claim.subject, truth)
    try:
        value = _value(claim.value, truth)
    except OutOfFuel as error:
        if expected is None or isinstance(error, NotRun) or not _has_call(claim.value):
            raise
        return Ruling(claim, False, None, expected, "endless")
    if expected is None or (value is None and claim.value is not None):
        return Ruling(claim, None, value, expected)
    if value is None:  # it is garbled
        return Ruling(claim, False, None, expected)
    if truth.notation.agree(expected, value):
        return Ruling(claim, True, value, expected)
    if claim.relation == "restates" and value in truth.call_by_value:
        return Ruling(claim, True, value, value)
    is_fair = _may_be_rounded(claim, expected, value) or _is_what_it_returns(claim, value, truth)
    is_fair = is_fair or (claim.basis == "transcribed" and _is_of_another_type(expected, value))
    return Ruling(claim, None if is_fair else False, value, expected)


def _is_of_another_type(expected: Term, written: Term) -> bool:
    """A reader may give `'7'` for `7`, or a list for a tuple, and that is no slip of the text."""
    return written.value is not None and _type_of(expected) != _type_of(written)


def _type_of(value: Term) -> object:
    """Of a Python value. A formal term's type is its sort, which the reader has seen to."""
    if value.symbol.kind is Kind.LITERAL:
        return float if _is_number(value) else type(value.value)
    return value.symbol if value.symbol.name in _CONTAINERS and not value.symbol.is_list else None


def _is_number(term: Term) -> bool:
    return term.symbol.kind is Kind.LITERAL and type(term.value) in (int, float, Fraction)


def _has_call(term: Term | None) -> bool:
    return term is not None and any(part.symbol.native for part in subterms(term))


def _may_be_rounded(claim: Claim, expected: Term, written: Term) -> bool:
    """A quotient may leave a remainder, and a sum of decimals may have lost some."""
    if not (_is_number(expected) and _is_number(written) and claim.subject and claim.value):
        return False
    if not all(abs(each.value) < _LARGEST_ROUNDED for each in (expected, written)):
        return False
    gap, size = abs(expected.value - written.value), max(abs(expected.value), abs(written.value))
    if claim.is_rounded:
        return bool(gap < 1 or gap <= 5 * _ROUNDING * size)
    if claim.subject.symbol.kind is Kind.FUNCTION and claim.value.is_value:
        return False
    if claim.subject.symbol.name == "/" and expected.value % 1:
        return bool(gap < 1)
    numbers = filter(_is_number, (expected, *subterms(claim.subject, claim.value)))
    return bool(gap <= _ROUNDING * size) and any(number.value % 1 for number in numbers)


def _is_what_it_returns(claim: Claim, value: Term, truth: GroundTruth) -> bool:
    """Of a call whose value is what it prints or changes, "it returns None" is no error."""
    native = claim.subject.symbol.native if claim.subject else None
    return bool(native and value.value is None and native.outcome != "returned")


def _of_state(claim: Claim, truth: GroundTruth) -> Ruling:
    """True if it holds at any moment that fits its `where`."""
    assert claim.subject is not None
    if claim.value is None:
        return Ruling(claim, None)
    value = _value(claim.value, truth)
    taken = truth.moments.values_of(claim.subject, claim.where)
    is_truth = isinstance(value and value.value, bool)
    if value is None or not any(isinstance(each.value, bool) == is_truth for each in taken):
        return Ruling(claim, None, value)
    if events := truth.moments.holding(value, taken):
        return Ruling(claim, True, value, value, events=events)
    if claim.value.symbol.name == "/" and _is_number(value) and value.value % 1:
        return Ruling(claim, None, value)  # people write `/` for a division that rounds down
    # A parameter that is given another value may belong to another example.
    is_parameter = truth.moments.is_never_assigned(claim.subject) and claim.basis == "stated"
    return Ruling(replace(claim, basis="inferred") if is_parameter else claim, False, value)


def _with_caller(ruling: Ruling, written_caller: Term, truth: GroundTruth) -> Ruling:
    """A line under a call says that the call makes it."""
    claim = ruling.claim
    made = claim.subject or claim.value
    caller = written_caller if written_caller in truth.asides else truth.call_of(written_caller)
    if caller is None or made is None:
        return ruling
    call, own = truth.call_of(made), truth.made_by(caller)
    is_made = made in truth.asides or (
        call is not None and bool(own) and (truth.holds(caller, made) or made is not call)
    )
    is_equal = claim.subject is None and not claim.is_alone  # an arrow may lead to an equal call
    if is_made or (is_equal and ruling.value is truth.value_of(caller)):
        return ruling if claim.subject else replace(ruling, is_true=True)
    if made.symbol.kind is not Kind.FUNCTION:
        return ruling  # a sum that is indented may be any side calculation
    return replace(ruling, is_true=False, flaw="stray_call")
