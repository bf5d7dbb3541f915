"""Whether a piece of arithmetic belongs to the problem, in whatever order it takes the operands."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import prod

from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import LITERAL, Number, Term, subterms
from icl_harness.judging.truth import GroundTruth

_LONGEST_RUN = 8  # operands, of which every subset is tried
_NO_COINCIDENCE = 30  # a value this large is not that of a sub-expression by chance


def magnitude(number: Number) -> Number:
    """`abs`, with a type that mypy can follow."""
    return max(number, -number)


def numbers_in(term: Term) -> set[Number]:
    return {abs(part.value) for part in subterms(term) if part.symbol is LITERAL}


class Operands:
    def __init__(self, truth: GroundTruth) -> None:
        self._truth = truth
        self._values = {value.value for value in truth.call_by_value}
        self.numbers = numbers_in(truth.problem) | {abs(value) for value in self._values}

    def belongs(
        self, term: Term, value: Number, made: Callable[[Number], bool], *, sign_is_kept: bool
    ) -> bool:
        """`9 + 5` belongs to `-9 - 5`, unless its result goes on to be used with that sign.

        An operand stands for several only if it was `made` earlier.
        """
        is_large = magnitude(value) >= _NO_COINCIDENCE
        if self._truth.call_of(term) or (value in self._values and (is_large or term.size > 3)):
            return True
        may_flip = not sign_is_kept or value in self._subtracted
        is_sum, operands = run_of(term)
        is_total = len(operands) > 3
        operands = [value] if is_total else operands
        if not is_sum and not may_flip and value not in self._values and -value in self._values:
            return False
        flipped = [[-operand for operand in operands]] * may_flip
        wanted = [operands, *flipped] if is_sum else [[magnitude(operand) for operand in operands]]
        return len(term.args) < 2 or any(
            _are_disjoint(
                [_taken(subsets.get(n, []), is_made=made(n) or is_total) for n in operands]
            )
            for subsets in self._subsets[is_sum]
            for operands in wanted
        )

    @cached_property
    def _subtracted(self) -> set[Number]:
        """What each subtracted part adds to its sum."""
        differences = (call for call in self._truth.calls() if call.symbol.name == "-")
        return {-normal_form(difference.args[1]).value for difference in differences}

    @cached_property
    def _subsets(self) -> dict[bool, list[dict[Number, list[int]]]]:
        """For each sum and each product of the problem: the subsets that give each value."""
        tables: dict[bool, list[dict[Number, list[int]]]] = {True: [], False: []}
        inner = {call.args[0] for call in self._truth.calls() if _goes_on(call)}
        for call in self._truth.calls():
            is_sum, operands = run_of(call) if call not in inner else (True, [])
            operands = operands if is_sum else [magnitude(operand) for operand in operands]
            for start in range(0, len(operands) - 1, _LONGEST_RUN - 1):
                # In a longer run, all that went before is one operand.
                before = (sum if is_sum else prod)(operands[: start + 1])
                run = [before, *operands[start + 1 : start + _LONGEST_RUN]]
                tables[is_sum].append(_by_value(run, is_sum=is_sum))
        return tables


def _goes_on(term: Term) -> bool:
    """Whether its left operand is an operation of the same rank."""
    if len(term.args) != 2:
        return False
    return {term.symbol.name, term.args[0].symbol.name} in ({"+"}, {"-"}, {"+", "-"}, {"*"})


def run_of(term: Term) -> tuple[bool, list[Number]]:
    """The signed terms of `a - b + c`, or the factors of `a * b * c`."""
    is_sum, operands = term.symbol.name != "*", []
    while len(term.args) == 2 and term.symbol.name in ("+-" if is_sum else "*"):
        right = normal_form(term.args[1]).value
        operands.append(-right if term.symbol.name == "-" else right)
        term = term.args[0]
    return is_sum, [normal_form(term).value, *reversed(operands)]


def _by_value(run: Sequence[Number], *, is_sum: bool) -> dict[Number, list[int]]:
    found: dict[Number, list[int]] = {}
    for mask in range(1, 1 << len(run)):
        chosen = [operand for index, operand in enumerate(run) if mask >> index & 1]
        found.setdefault((sum if is_sum else prod)(chosen), []).append(mask)
    return found


def _taken(masks: list[int], *, is_made: bool) -> list[int]:
    return masks if is_made else [mask for mask in masks if mask.bit_count() == 1]


def _are_disjoint(options: Sequence[list[int]]) -> bool:
    used = {0}
    for masks in options:
        used = {taken | mask for taken in used for mask in masks if not taken & mask}
    return bool(used)
