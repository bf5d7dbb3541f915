"""The numbers that fill a skeleton's places, from left to right."""

from collections.abc import Mapping

from icl_harness.calculus.builtins import ARITHMETIC
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import LITERAL, Symbol, Term, literal
from icl_harness.errors import InputError
from icl_harness.problems.choices import Chooser
from icl_harness.problems.skeletons import Skeleton

Signs = Mapping[Symbol, str]  # of an expression's nodes


def distinct(wanted: int, values: tuple[int, int], chooser: Chooser, *, widens: bool) -> list[int]:
    low, high = values
    while wanted > high - low + 1:
        if not widens:
            raise InputError(
                f"a problem needs {wanted} distinct values, and {low}..{high} has only "
                f"{high - low + 1}: widen --values, or lower --depth or --size"
            )
        high = low + (high - low + 1) * 10
    # The first steps of a Fisher-Yates shuffle of the range, storing only what has moved.
    moved: dict[int, int] = {}
    picked = []
    for first in range(low, low + wanted):
        other = chooser.between(first, high)
        picked.append(moved.get(other, other))
        moved[other] = moved.get(first, first)
    return picked


def within_range(
    skeleton: Skeleton, values: tuple[int, int], signs: Signs, chooser: Chooser
) -> list[int]:
    """The thesis's language: choose the result, then operands that give it, all in range."""
    low, high = values
    targets, literals = [chooser.between(low, high)], []
    for symbol in skeleton:
        if symbol is LITERAL:
            literals.append(targets.pop())
        elif symbol in signs:
            target = targets.pop()
            left = chooser.between(max(low, target - high), min(high, target - low))
            targets += [target - left if signs[symbol] == "+" else left - target, left]
    return literals


def avoid_fractions(
    skeleton: Skeleton, literals: list[int], signs: Signs, chooser: Chooser
) -> None:
    """Put another operator in the place of each division that would leave a remainder."""
    unused, results = list(literals), list[Term]()
    for position, symbol in reversed(list(enumerate(skeleton))):
        if symbol is LITERAL:
            results.append(literal(unused.pop()))
        elif symbol in signs:
            left, right = results.pop(), results.pop()
            if signs[symbol] == "/" and (not right.value or left.value % right.value):
                others = [other for other, sign in signs.items() if sign != "/"]
                skeleton[position] = chooser.one_of(others)
            results.append(normal_form(ARITHMETIC[signs[skeleton[position]]](left, right)))
