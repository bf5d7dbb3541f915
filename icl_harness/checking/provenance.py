"""Following a wrong value back, through those that it was built from, to where it left the problem.

A slip is often no false equation: the sum is right, and its operands are not the problem's. A check
by another method, or a side example, feeds no answer, and so is never reached.
"""

from collections.abc import Iterable, Sequence
from functools import partial

from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import LITERAL, Kind, Number, Symbol, Term
from icl_harness.checking.judged import Judged
from icl_harness.checking.likeness import content, is_inside, is_near
from icl_harness.checking.operands import Operands, magnitude, numbers_in, run_of
from icl_harness.checking.workings import Workings
from icl_harness.errors import LimitError
from icl_harness.reading.claims import Stance, Standing, Subject

_MOST_TRIALS = 500  # calls that are worked out again


def first_stray(earlier: Sequence[Judged], wrong: Term, workings: Workings) -> Judged | None:
    said = [j for j in earlier if j.claim.stance is Stance.ASSERTED and j.term is not None]
    trials = _Trials(workings, wrong)
    if workings.is_arithmetic:
        stray = _in_arithmetic(said, wrong, workings)
        before = said[: said.index(stray)] if stray in said else []
        return next((j for j in before if not j.claim.lefts and trials.explain(j)), stray)
    stray = next((j for j in said if _is_stray(j, wrong, workings) or trials.explain(j)), None)
    # Failing that, the last operation that gives it: `1 + max 1 2`, for `1 + max 1 3`.
    sums = (j for j in reversed(said) if j.value is wrong and j.term and j.term.symbol.compute)
    source = None if stray else next(sums, None)
    return stray or (source if source and not source.claim.lefts else None)


class _Trials:
    """Whether a result, taken as the value of some call, would lead to the wrong one."""

    def __init__(self, workings: Workings, wrong: Term) -> None:
        self._workings, self._wrong, self._left = workings, wrong, _MOST_TRIALS

    def explain(self, judged: Judged) -> bool:
        workings, value = self._workings, judged.value
        is_stated = judged.claim.standing >= Standing.LAST_VALUE and value not in workings.inputs
        is_result = judged.claim.subject is Subject.PART or (workings.is_arithmetic and is_stated)
        is_unnamed = is_result and value not in workings.call_by_value
        is_doubted = judged.about is not None and not judged.is_true
        if value is None or not judged.is_value or not (is_unnamed or is_doubted):
            return False
        for call in [judged.about] if judged.about else workings.calls():
            if self._left <= 0:
                break
            is_part = call is not workings.problem and call in workings.tree
            if is_part and normal_form(call).sort == value.sort:
                self._left -= len(workings.callers(call))
                if workings.answer_given({call: value}) is self._wrong:
                    judged.about = call
                    return True
        return False


def _in_arithmetic(said: Sequence[Judged], wrong: Term, workings: Workings) -> Judged | None:
    operands = Operands(workings)
    # An operation on a number that comes from nowhere is a method, such as `24 * 10` for `24 * 15`.
    first_made: dict[Number, int] = {}
    for index, judged in enumerate(said):
        is_result = judged.left or not judged.is_value or judged.claim.subject is Subject.PART
        if judged.value and is_result:
            first_made.setdefault(abs(judged.value.value), index)
    needed, stray, source = {abs(wrong.value)}, None, None
    signed = {wrong.value}
    for index in reversed(range(len(said))):
        term, value = said[index].term, said[index].value
        if term is None or value is None or value.symbol is not LITERAL or term.is_value:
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
            stray = said[index]
        source = source or said[index]
    stray = stray or (source if len(workings.tree.children) > 1 else None)
    return stray and _first_form(stray)


def _is_made(first_made: dict[Number, int], before: int, number: Number) -> bool:
    return first_made.get(magnitude(number), before) < before


def _first_form(stray: Judged) -> Judged:
    """A term that only rewrites the one before it is not where the slip was made."""
    while stray.left and stray.is_true and stray.left.line and not stray.left.is_value:
        stray = stray.left
    return stray


def _is_stray(judged: Judged, wrong: Term, workings: Workings) -> bool:
    term, value, likeness = judged.term, judged.value, workings.likeness
    assert term is not None
    is_doubted = judged.is_true is False and judged.about is not None  # too unsure to count alone
    if (
        is_doubted
        and value
        and (not judged.claim.lefts or is_inside(likeness.of(value), likeness.of(wrong)))
    ):
        return True
    if workings.notation.is_code and _leaves_the_run(judged, workings):
        return True
    if value is wrong and term.symbol.is_data and not term.is_value and not judged.claim.lefts:
        return True  # a step towards it, though some part has that value too
    if value is None or value in workings.call_by_value or value in workings.inputs:
        return False
    if any(value in taken for taken in workings.variables.values()):
        return False
    function = workings.problem.symbol
    if function.rules and function.argument_sorts == (value.sort,) != (wrong.sort,):
        value = _applied(function, value, workings) or value  # a miscopied input
        if value in workings.call_by_value:
            return False
    written = likeness.of(value)
    is_built_in = len(written) > 1 and bool(value.args) and is_inside(written, likeness.of(wrong))
    return is_built_in and value.sort == wrong.sort and not likeness.is_partial(value)


def _applied(function: Symbol, value: Term, workings: Workings) -> Term | None:
    try:
        return workings.value_of(function(value))
    except LimitError:
        return None


def _leaves_the_run(judged: Judged, workings: Workings) -> bool:
    """A call that is never made, a value that its variable never has, or an argument miscopied."""
    term, name = judged.term, judged.claim.binds
    assert term is not None
    if term.symbol.kind is Kind.FUNCTION and all(arg.is_value for arg in term.args):
        return term not in workings.tree and term not in workings.asides
    if judged.value is None:
        return False
    if name in workings.variables:
        return not _may_hold(workings.variables[name], judged.value, workings)
    if not isinstance(term.value, str) or term in workings.inputs or len(term.value) < 3:
        return False
    texts = (arg.value for arg in workings.inputs if isinstance(arg.value, str))
    return any(is_near(content([repr(term.value)]), list(text)) for text in texts)


def _may_hold(taken: Iterable[Term], value: Term, workings: Workings) -> bool:
    """A list may also be half built, or be named for what it will become."""
    if any(workings.notation.agree(each, value) for each in taken):
        return True
    if not value.args:
        return False
    written, is_known = workings.likeness.of, value in workings.call_by_value
    is_known |= value in workings.inputs or workings.likeness.is_partial(value)
    return is_known or any(is_inside(written(value), written(each)) for each in taken)
