"""The operators, built-ins and methods that a term may hold. Each is pure, and bounded."""

import math
import operator
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

from icl_harness.calculus.forms import ATOM
from icl_harness.calculus.terms import Kind, Symbol, Term
from icl_harness.errors import LimitError, OutOfFuel
from icl_harness.languages.python import fuel
from icl_harness.languages.python.values import CONSTANT, VALUE, Class, decode, encode, weight

MAX_REPEATED = 20_000  # the parts that one operator may make from nothing
_MAX_PAIRS = 5_000_000
CHOICE, NEGATION, COMPARISON, UNARY = 5, 20, 30, 70  # how tightly they bind


def _symbol(
    name: str, function: Callable[..., Any], fits: Callable[..., bool] | None = None
) -> Symbol:
    def compute(*args: Term) -> Term | None:
        def work() -> Term:
            if fits is not None and not fits(*args):
                raise fuel.Exhausted
            result = function(*map(decode, args))
            return encode(list(result) if hasattr(result, "__next__") else result)

        try:
            return fuel.bounded(work, fuel.REPLY_FUEL)
        except (fuel.Exhausted, LimitError):
            raise OutOfFuel(f"`{name}` makes too large a value") from None
        except Exception:
            return None

    return Symbol(name, Kind.OPERATOR, VALUE, compute=compute)


def _repeats_little(left: Term, right: Term) -> bool:
    return all(
        weight(items) * count.value <= MAX_REPEATED + weight(items)
        for items, count in ((left, right), (right, left))
        if isinstance(count.value, int) and (items.args or isinstance(items.value, str | bytes))
    )


def _pairs_few(*args: Term) -> bool:
    """For what takes as long as the product of two sizes."""
    return weight(*args[:1]) * weight(*args[1:]) <= _MAX_PAIRS


def _sums_little(items: Term, start: Term | None = None) -> bool:
    return start is None or len(items.args) * weight(items, start) <= _MAX_PAIRS


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str | bytes):
        raise TypeError  # formatting can make a string of any length
    return left % right


def _range(*bounds: int) -> range:
    if range(*bounds)[MAX_REPEATED:]:
        raise fuel.Exhausted
    return range(*bounds)


def _round(number: Any, digits: int | None = None) -> Any:
    return round(number, None if digits is None else max(-4_000, min(digits, 4_000)))


def _fraction(numerator: int, denominator: int = 1) -> Fraction:
    return Fraction(numerator, denominator)  # not from text, which can hold any exponent


_INFIX: dict[int, dict[str, Callable[[Any, Any], Any]]] = {
    10: {"or": lambda a, b: a or b},
    15: {"and": lambda a, b: a and b},
    COMPARISON: {
        **{"==": operator.eq, "!=": operator.ne, "is": operator.is_, "is not": operator.is_not},
        **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
        **{"in": lambda a, b: a in b, "not in": lambda a, b: a not in b},
    },
    34: {"|": operator.or_},
    36: {"^": operator.xor},
    38: {"&": operator.and_},
    45: {"<<": fuel.shifted, ">>": operator.rshift},
    50: {"+": operator.add, "-": operator.sub},
    60: {"*": fuel.times, "/": operator.truediv, "//": operator.floordiv, "%": _remainder},
    80: {"**": fuel.power},
}
INFIX = {
    sign: _symbol(sign, function, _repeats_little if sign == "*" else None)
    for group in _INFIX.values()
    for sign, function in group.items()
}
PREFIX = {
    "not": _symbol("not", operator.not_),
    "-": _symbol("-", operator.neg),
    "~": _symbol("~", operator.invert),
}
BINDING = {INFIX[sign]: level for level, group in _INFIX.items() for sign in group}
BINDING |= {symbol: NEGATION if sign == "not" else UNARY for sign, symbol in PREFIX.items()}
AND, OR = INFIX["and"], INFIX["or"]

IF = _symbol("if", lambda condition, yes, no: yes if condition else no)
INDEX = _symbol("index", operator.getitem)
SLICE = _symbol("slice", lambda items, *bounds: items[slice(*bounds)])
SET_DISPLAY = _symbol("set", lambda *items: set(items))  # a set's value has its items in order
# `[item for target in source if test]`. The evaluator writes it out as a list.
COMPREHENSION, BOUND = Symbol("for", Kind.OPERATOR, VALUE), "bound by a comprehension"
BINDING |= {IF: CHOICE, INDEX: ATOM, SLICE: ATOM}

_PLAIN: list[Callable[..., Any]] = [
    *(len, abs, min, max, any, all, sorted, reversed, zip, enumerate, divmod, ord, chr),
    *(bin, oct, hex, repr),
    *(int, float, bool, str, list, tuple, set, frozenset, dict, deque),
]
BUILT_INS = {function.__name__: _symbol(function.__name__, function) for function in _PLAIN} | {
    "sum": _symbol("sum", sum, _sums_little),
    "pow": _symbol("pow", fuel.power),
    "range": _symbol("range", _range),
    "round": _symbol("round", _round),
    "Fraction": _symbol("Fraction", _fraction),
}
BUILT_INS |= {
    f"math.{function.__name__}": _symbol(f"math.{function.__name__}", function)
    for function in (math.sqrt, math.isqrt, math.floor, math.ceil, math.gcd, math.log, math.log2)
}
FOLDED = {BUILT_INS[name] for name in ("set", "frozenset", "deque", "range", "Fraction")}


def _method(name: str) -> Symbol:
    def call(receiver: Any, *args: Any) -> Any:
        if type(receiver) not in (str, list, tuple, dict, set, frozenset):
            raise TypeError
        result = getattr(receiver, name)(*args)
        return list(result) if name in ("keys", "values", "items") else result

    return _symbol(f".{name}", call, _pads_little if name in _PADDING else _pairs_few)


def _pads_little(text: Term, *args: Term) -> bool:
    widths = [arg.value for arg in args if isinstance(arg.value, int)]
    tabs = text.value.count("\t") if isinstance(text.value, str) else 0
    return max([8, *widths]) * (1 + tabs) <= MAX_REPEATED


_PADDING = ("center", "ljust", "rjust", "zfill", "expandtabs")
_METHODS = """upper lower strip lstrip rstrip split join replace startswith endswith isdigit isalpha
find count index copy get keys values items union intersection difference title
isalnum isascii isdecimal islower isnumeric isspace istitle isupper capitalize casefold swapcase
rfind rindex rsplit splitlines partition rpartition removeprefix removesuffix issubset issuperset"""
METHODS = {name: _method(name) for name in (*_METHODS.split(), *_PADDING)}


@cache
def attribute(name: str) -> Symbol:
    def compute(instance: Term) -> Term | None:
        symbol = instance.symbol
        has_it = isinstance(symbol, Class) and name in symbol.parameters
        return instance.args[symbol.parameters.index(name)] if has_it else None

    return Symbol(f".{name}", Kind.OPERATOR, VALUE, (VALUE,), compute=compute)


def is_true(value: Term) -> bool:
    if value.symbol is CONSTANT:
        return bool(value.value)
    return isinstance(value.symbol, Class) or bool(value.args)
