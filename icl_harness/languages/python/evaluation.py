"""The value of a term that a model wrote, and whether it gives a value fairly."""

import math
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.terms import Term, build, rewrite
from icl_harness.errors import NotRun, OutOfFuel
from icl_harness.languages.python import fuel
from icl_harness.languages.python import operators as ops
from icl_harness.languages.python.machine import function_of
from icl_harness.languages.python.module import FAILURES
from icl_harness.languages.python.values import CONSTANT, DICT, LIST, TUPLE, Class, weight

_NUMBERS = (int, float, Fraction)
_MOST_FUEL = 300_000
_MOST_PARTS = 200_000  # that the operators of one term may handle, beyond its own and the problem's


def _extent(calls: Iterable[Term]) -> tuple[int, float, int]:
    """The most parts in an argument, the largest that is a number, and the most digits anywhere."""
    args = {arg for call in calls for arg in call.args}
    parts, seen = list(args), set(args)
    for part in parts:
        parts += (new := {*part.args} - seen)
        seen |= new
    numbers = {p: abs(p.value) for p in parts if p.symbol is CONSTANT and type(p.value) in _NUMBERS}
    largest = max([0, *numbers.values()])
    texts = [len(p.value) for p in parts if isinstance(p.value, str | bytes | range)]
    return (
        max((arg.size for arg in args), default=0) + max(texts, default=0),
        max((numbers[arg] for arg in args if arg in numbers), default=0),
        len(str(int(min(10**4000, largest)))),
    )


class Evaluator:
    """For one problem. It remembers nothing of the terms that it has evaluated."""

    def __init__(self, problem: Term) -> None:
        tree = [call for call in CallTree(problem).children if call.symbol.native]
        asides = [aside for call in tree for aside in function_of(call).asides(call)]
        self.calls = {call for call in (*tree, *asides) if all(a.is_value for a in call.args)}
        self._extent = _extent(self.calls)
        self._fuel = min(fuel.REPLY_FUEL + 20 * len(self.calls), _MOST_FUEL)

    def __call__(self, term: Term) -> Term:
        """A term that raises stays as it is."""
        values: dict[Term, Term] = {}
        written_out: dict[Term, Term] = {}  # the comprehensions
        stack, left = [term], self._fuel
        parts = _MOST_PARTS + 10 * (term.size + self._extent[0])
        while stack:
            current = stack[-1]
            if current.is_value or current in values:
                stack.pop()
                continue
            symbol, args = current.symbol, [values.get(arg, arg) for arg in current.args]
            if symbol in (ops.IF, ops.AND, ops.OR):  # only the operand that matters is evaluated
                holds = args[0].is_value and ops.is_true(args[0])
                chosen = 2 - holds if symbol is ops.IF else int(holds == (symbol is ops.AND))
                args = [args[chosen if args[0].is_value else 0]]
            elif symbol is ops.COMPREHENSION:
                if args[2].is_value and current not in written_out:
                    if (items := _written_out(current, args[2], parts)) is None:
                        return term
                    written_out[current], parts = items, parts - items.size
                source = written_out.get(current, args[2])
                args = [values.get(source, source)]
            if waiting := [arg for arg in args if not arg.is_value]:
                stack += reversed(waiting)
                continue
            value: Term | None
            if symbol in (ops.IF, ops.AND, ops.OR, ops.COMPREHENSION):
                value = args[0]
            elif symbol.compute is not None:
                value = symbol.compute(*args)
                parts -= 20 + weight(*args, *filter(None, [value]))
            elif (value := build(symbol, tuple(args))) in self.calls:
                value = function_of(value).value(value)
            elif symbol.native is not None:
                value, left = self._invented(value, left)
            if parts < 0:
                raise OutOfFuel("the term takes too long to work out")
            if value is None or not value.is_value:
                return term
            values[current] = value
        return values.get(term, term)

    def _invented(self, call: Term, left: int) -> tuple[Term | None, int]:
        name = call.symbol.name
        extents = list(zip(_extent([call]), self._extent, strict=True))
        if any(mine > 2 * most + 2 for mine, most in extents):
            raise NotRun(f"a call of {name} has far larger arguments than any in the problem")
        is_larger = any(mine > most for mine, most in extents)
        with fuel.turn:
            before, value = fuel.spent, None
            try:
                with suppress(*FAILURES):
                    value, _ = function_of(call).run_alone(call, left)
            except fuel.Exhausted as error:
                raise (NotRun if is_larger else OutOfFuel)(f"a call of {name} {error}") from None
            return value, left - 20 - (fuel.spent - before)


def _written_out(comprehension: Term, source: Term, most_parts: int) -> Term | None:
    """`sum([[item] if test else [], …], [])`, with an entry for each value of the target."""
    item, target, _, test = comprehension.args
    as_list = ops.BUILT_INS["list"].compute
    if as_list is None or (values := as_list(source)) is None:
        return None
    if len(values.args) * comprehension.size > most_parts:
        raise OutOfFuel("the term takes too long to work out")
    names, entries = target.args or (target,), []
    for value in values.args:
        taken = value.args if target.args else (value,)
        if len(taken) != len(names):
            return None
        given = dict(zip(names, taken, strict=True))
        entries.append(rewrite(ops.IF(test, LIST(item), LIST()), given.get))
    return ops.BUILT_INS["sum"](LIST(*entries), LIST())


def agree(value: Term, written: Term) -> bool:
    """2 is 2.0, a float may be rounded, a dict has any order, and a named tuple needs no name."""
    pairs = [(value, written)]
    for one, other in pairs:
        if one is other:
            continue
        is_named = isinstance(one.symbol, Class) and issubclass(one.symbol.type, tuple)
        is_alike = one.symbol is other.symbol or (is_named and other.symbol is TUPLE)
        if not is_alike or len(one.args) != len(other.args):
            return False
        if one.symbol is CONSTANT and not _numbers_agree(one.value, other.value):
            return False
        if one.symbol is not DICT:
            pairs += zip(one.args, other.args, strict=True)
            continue
        given = dict(zip(other.args[::2], other.args[1::2], strict=True))
        if given.keys() != {*one.args[::2]}:
            return False
        pairs += zip(one.args[1::2], map(given.__getitem__, one.args[::2]), strict=True)
    return True


def _numbers_agree(value: Any, written: Any) -> bool:
    if type(value) not in _NUMBERS or type(written) not in _NUMBERS:
        return False
    if value == written or type(value) is int or not (abs(value) < 1e300 and abs(written) < 1e300):
        return bool(value == written)
    if math.isclose(value, written, rel_tol=1e-9) or type(written) is not float or not written:
        return math.isclose(value, written, rel_tol=1e-9)
    # Rounded or cut short, to two decimals or more, and to two digits or more.
    _, digits, exponent = Decimal(repr(written)).as_tuple()
    unit = Fraction(1, 10 ** max(2, -int(exponent) + (len(digits) < 2)))
    lost = (Fraction(str(value)) - Fraction(repr(written))) * (1 if written > 0 else -1)
    return -unit / 2 <= lost < unit
