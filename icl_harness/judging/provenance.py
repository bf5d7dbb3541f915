"""Following a wrong answer back, through the values that it was built from, to the first of them.

A slip is often no false equation: the sum is right, and its operands are not the problem's. A check
by another method, or a side example, feeds no answer, and so is never reached.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.similarity import is_inside
from icl_harness.calculus.terms import LITERAL, Kind, Number, Term
from icl_harness.errors import LimitError
from icl_harness.judging.judge import Ruling
from icl_harness.judging.operands import Operands, magnitude, numbers_in, run_of
from icl_harness.judging.order import Due
from icl_harness.judging.truth import GroundTruth

_MOST_TRIALS = 500  # calls that are worked out again
_LEAST_SHARE = 16  # a piece of under a sixteenth of the answer may be in it by chance
_MOST_RUNS = 40  # of a program, with one value changed


class Written(NamedTuple):
    """One side of a claim."""

    ruling: Ruling
    term: Term
    value: Term | None
    about: Term | None = None  # the call that it is taken to give a value
    due: Due | None = None  # the moment of a program that it is taken to speak of

    @property
    def is_result(self) -> bool:
        claim = self.ruling.claim
        return claim.relation == "results" or self.has_subject

    @property
    def has_subject(self) -> bool:
        claim = self.ruling.claim
        return (
            claim.subject is not None and claim.relation != "restates" and self.term is claim.value
        )


def written_in(rulings: Sequence[Ruling], truth: GroundTruth) -> Iterator[Written]:
    for ruling in rulings:
        claim = ruling.claim
        if claim.stance != "asserted":
            continue
        subject = claim.subject
        if subject and subject is not truth.problem and not claim.follows and not ruling.events:
            yield Written(ruling, subject, ruling.expected if claim.relation == "equals" else None)
        if claim.value is not None:
            yield Written(ruling, claim.value, ruling.value)


def first_stray(earlier: Sequence[Ruling], wrong: Term, truth: GroundTruth) -> Written | None:
    """The first term that fed the wrong answer, and is no part of the problem."""
    written, trials = list(written_in(earlier, truth)), _Trials(truth, wrong)
    if truth.is_arithmetic:
        stray = _in_arithmetic(written, wrong, truth)
        before = written[: written.index(stray)] if stray else written
        return next(filter(None, (trials.of(w) for w in before if not w.has_subject)), stray)
    for each in written:
        if stray := trials.of(each) or (each if _is_built_in(each, wrong, truth) else None):
            return _first_written(stray, written, truth)
    # Failing that, the last operation that gives it: `1 + max 1 2`, for `1 + max 1 3`.
    sums = (w for w in reversed(written) if w.value is wrong and w.term.symbol.compute)
    source = next(sums, None)
    return source if source and not source.has_subject and not truth.notation.is_code else None


def _first_written(stray: Written, written: Sequence[Written], truth: GroundTruth) -> Written:
    """A wrong argument may first be written as where the call before leads."""
    if not stray.term.is_value or len(truth.likeness.of(stray.term)) < 3:
        return stray
    first = next(each for each in written if each.term is stray.term)
    is_argument = stray.ruling.events and first.ruling is not stray.ruling and not first.has_subject
    return first if is_argument else stray


def first_miscopied(
    earlier: Sequence[Ruling], answer: Ruling, truth: GroundTruth
) -> Written | None:
    """The chain that leads to the answer stands for the problem, from where it is first written."""
    stated = (r.claim for r in reversed(earlier) if r.claim.value is answer.claim.value)
    link = answer.claim.follows or next((claim for claim in stated if claim.subject), None)
    start = link.start if link else None
    if start is None or start is truth.problem or truth.is_part(start):
        return None
    first = next((each for each in written_in(earlier, truth) if each.term is start), None)
    is_false = first and first.value and not truth.is_answer(first.value)
    return first._replace(about=truth.problem) if first and is_false else None


def first_unlike(rulings: Sequence[Ruling], truth: GroundTruth) -> Written | None:
    """The first unnamed result that is nearly the value of some call, and is that of none."""
    likeness = truth.likeness
    for ruling in rulings if not truth.notation.is_code else ():  # a loop has half-done values
        claim, value = ruling.claim, ruling.value
        if claim.relation != "results" or claim.stance != "asserted" or not (value and value.args):
            continue
        assert claim.value is not None
        if claim.value.symbol.kind is Kind.FUNCTION or len(likeness.of(value)) < 2:
            continue
        if value in truth.call_by_value or value in truth.inputs or likeness.is_partial(value):
            continue
        if call := likeness.call_meant(value):
            return Written(ruling, claim.value, value, call)
    return None


class _Trials:
    """Whether a term, taken for some part of the problem, would lead to the wrong answer."""

    def __init__(self, truth: GroundTruth, wrong: Term) -> None:
        self._truth, self._wrong, self._left, self._runs = truth, wrong, _MOST_TRIALS, _MOST_RUNS

    def of(self, written: Written) -> Written | None:
        truth, ruling, value = self._truth, written.ruling, written.value
        if value is None or (written.has_subject and ruling.is_true is not False):
            return None
        if ruling.events:
            return self._of_state(written, value) if written.has_subject else None
        about = truth.call_of(ruling.claim.start) if written.has_subject else None
        call = self._call_for(value, [about]) if about else None
        if call is None and self._may_be_any_call(written):
            call = self._call_for(value, truth.calls())
        return written._replace(about=call if written.term.is_value else None) if call else None

    def _may_be_any_call(self, written: Written) -> bool:
        """A call that is never made, or a result that is not named and that no call has."""
        truth, term = self._truth, written.term
        if term.symbol.native and all(arg.is_value for arg in term.args):
            return not (written.has_subject or truth.is_part(term) or term is truth.problem)
        if not term.is_value or written.ruling.claim.relation != "results":
            return False
        return term not in truth.call_by_value and not (
            truth.is_arithmetic and term in truth.inputs
        )

    def _call_for(self, value: Term, calls: Iterator[Term] | list[Term]) -> Term | None:
        truth = self._truth
        for call in calls:
            if self._left <= 0:
                break
            if call is not truth.problem and normal_form(call).sort == value.sort:
                self._left -= len(truth.callers(call))
                if truth.answer_given({call: value}) is self._wrong:
                    return call
        return None

    def _of_state(self, written: Written, value: Term) -> Written | None:
        """Whether the program gives the wrong answer, if its variable once takes this value."""
        moments, subject = self._truth.moments, written.ruling.claim.subject
        assert subject is not None
        if not subject.args and self._leads_as_argument(subject.symbol.name, value):
            return written
        own = moments.events_of.get(subject, [])
        for event in dict.fromkeys([*written.ruling.events, *reversed(own)]):
            if event in own and self._has_run_left():
                run, truth = moments.if_changed(event, value).events, moments.events[event].value
                if run[-1].value is self._wrong and truth:
                    return written._replace(due=Due(event, truth))
        return None

    def _leads_as_argument(self, name: str, value: Term) -> bool:
        truth = self._truth
        for call in truth.calls():
            names = [truth.notation.variable_name(each) for each in call.symbol.parameters]
            if name in names and call is not truth.problem and self._has_run_left():
                args = [
                    value if n == name else arg for n, arg in zip(names, call.args, strict=False)
                ]
                with suppress(LimitError):
                    result = truth.value_of(call.symbol(*args))
                    if result.is_value and self._call_for(result, [call]):
                        return True
        return False

    def _has_run_left(self) -> bool:
        self._runs -= 1
        return self._runs >= 0


def _in_arithmetic(written: Sequence[Written], wrong: Term, truth: GroundTruth) -> Written | None:
    operands = Operands(truth)
    # An operation on a number that comes from nowhere is a method, such as `24 * 10` for `24 * 15`.
    first_made: dict[Number, int] = {}
    for index, each in enumerate(written):
        if each.value and (each.is_result or not each.term.is_value):
            first_made.setdefault(abs(each.value.value), index)
    needed, signed = {abs(wrong.value)}, {wrong.value}
    stray = source = None
    for index in reversed(range(len(written))):
        term, value = written[index].term, written[index].value
        if value is None or value.symbol is not LITERAL or term.is_value:
            continue
        made, number = partial(_is_made, first_made, index), value.value
        if abs(number) not in needed or operands.belongs(
            term, number, made, sign_is_kept=number in signed
        ):
            continue
        used = numbers_in(term)
        needed |= used
        signed.update(run_of(term)[1])
        if all(n in operands.numbers or made(n) for n in used):
            stray = index
        source = index if source is None else source
    if stray is None and len(truth.tree.children) > 1:
        stray = source
    # A term that only rewrites the one before it is not where the slip was made.
    while stray and _rewrites(written[stray], written[stray - 1]):
        stray -= 1
    return None if stray is None else written[stray]


def _is_made(first_made: dict[Number, int], before: int, number: Number) -> bool:
    return first_made.get(magnitude(number), before) < before


def _rewrites(written: Written, before: Written) -> bool:
    is_link = written.has_subject and written.ruling.claim.subject is before.term
    return bool(is_link and written.ruling.is_true and not before.term.is_value)


def _is_alike(value: Term, other: Term) -> bool:
    return value.sort == other.sort and type(value.value) is type(other.value)


def _is_built_in(written: Written, wrong: Term, truth: GroundTruth) -> bool:
    """Whether it is nothing that the problem has, and the wrong answer holds it."""
    term, value, ruling, likeness = written.term, written.value, written.ruling, truth.likeness
    if value is None:
        return False
    if written.has_subject and ruling.is_true is False and not ruling.claim.is_firm:
        is_named = ruling.events or truth.call_of(ruling.claim.start) not in (None, truth.problem)
        is_named = is_named and (
            value is wrong or (_is_alike(value, wrong) and len(likeness.of(value)) > 1)
        )
        return bool(is_named) and is_inside(likeness.of(value), likeness.of(wrong))
    if value is wrong and term.symbol.is_data and not term.is_value and not written.has_subject:
        return True  # a step towards it, though some part has that value too
    function = truth.problem.symbol
    if value in truth.call_by_value or value in truth.inputs or (value is wrong and term.is_value):
        return False
    if function.rules and function.argument_sorts == (value.sort,) != (wrong.sort,):
        with suppress(LimitError):
            value = truth.value_of(function(value))  # a miscopied input
        if value in truth.call_by_value:
            return False
    tokens = likeness.of(value)
    has_parts = len(tokens) > 1 and bool(value.args or isinstance(value.value, str))
    has_parts &= _LEAST_SHARE * len(tokens) >= len(likeness.of(wrong))
    if not (has_parts and _is_alike(value, wrong) and is_inside(tokens, likeness.of(wrong))):
        return False
    return not likeness.is_partial(value) and not (
        truth.notation.is_code and truth.moments.has(value)
    )
