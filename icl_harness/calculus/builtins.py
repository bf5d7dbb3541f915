"""Numbers, booleans, list operators and `if`: what a program may use without defining it."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

from icl_harness.calculus.terms import (
    BOOL,
    MAX_NUMBER_BITS,
    MAX_TERM_SIZE,
    NUMBER,
    SUCCESSOR,
    Kind,
    Number,
    Rule,
    Symbol,
    Term,
    list_of,
    list_symbol,
    literal,
    variable,
)

TRUE = Symbol("true", Kind.CONSTRUCTOR, BOOL)
FALSE = Symbol("false", Kind.CONSTRUCTOR, BOOL)

# How tightly each infix operator binds: 100 minus its level in Coq.
INFIX = {"*": 60, "/": 60, "mod": 60, "&&": 60, "+": 50, "-": 50, "||": 50}
INFIX |= {"++": 40, "::": 40, "=?": 30, "<=?": 30, "<?": 30}


def _operator(
    name: str, function: Callable[..., Number | None], takes: tuple[str, ...], gives: str
) -> Symbol:
    def compute(*args: Term) -> Term | None:
        result = function(*(arg.symbol is TRUE if arg.sort == BOOL else arg.value for arg in args))
        if result is None:
            return None
        return literal(result) if gives == NUMBER else TRUE() if result else FALSE()

    return Symbol(name, Kind.OPERATOR, gives, takes, compute=compute)


def _binary(name: str, function: Callable[..., Number | None], gives: str = NUMBER) -> Symbol:
    return _operator(name, function, (NUMBER, NUMBER), gives)


def _by_name(*symbols: Symbol) -> dict[str, Symbol]:
    return {symbol.name: symbol for symbol in symbols}


def _whole(function: Callable[[int, int], int]) -> Callable[[Number, Number], int | None]:
    """A reply may hold a decimal, on which such an operator is stuck."""
    return lambda a, b: function(a, b) if isinstance(a, int) and isinstance(b, int) else None


def _power(base: int, exponent: int) -> int:
    # An exponent past the limit on numbers is cut short, and `literal` then refuses the result.
    most = MAX_NUMBER_BITS // (base.bit_length() - 1) + 1 if abs(base) > 1 else exponent
    return int(base ** min(exponent, most)) if exponent >= 0 else 0


NEGATE = _operator("opp", operator.neg, (NUMBER,), NUMBER)

_SHARED = _by_name(
    TRUE,
    FALSE,
    _binary("+", operator.add),
    _binary("*", operator.mul),
    # Coq's division is total.
    _binary("/", lambda a, b: a // b if b else 0),
    _binary("mod", lambda a, b: a % b if b else a),
    _binary("pow", _whole(_power)),
    _binary("gcd", _whole(math.gcd)),
    _operator("double", lambda a: 2 * a, (NUMBER,), NUMBER),
    _operator("div2", lambda a: a // 2, (NUMBER,), NUMBER),
    _binary("max", max),
    _binary("min", min),
    _binary("=?", operator.eq, BOOL),
    _binary("<=?", operator.le, BOOL),
    _binary("<?", operator.lt, BOOL),
    _operator("even", lambda a: a % 2 == 0, (NUMBER,), BOOL),
    _operator("odd", lambda a: a % 2 == 1, (NUMBER,), BOOL),
    _operator("&&", operator.and_, (BOOL, BOOL), BOOL),
    _operator("||", operator.or_, (BOOL, BOOL), BOOL),
    _operator("xorb", operator.xor, (BOOL, BOOL), BOOL),
    _operator("implb", operator.le, (BOOL, BOOL), BOOL),
    _operator("eqb", operator.eq, (BOOL, BOOL), BOOL),
    _operator("negb", operator.not_, (BOOL,), BOOL),
)

NAT = _SHARED | _by_name(
    SUCCESSOR,
    _binary("-", lambda a, b: max(a - b, 0)),
    _operator("pred", lambda a: max(a - 1, 0), (NUMBER,), NUMBER),
)
Z = _SHARED | _by_name(NEGATE, _binary("-", operator.sub), _operator("abs", abs, (NUMBER,), NUMBER))

# School arithmetic, for tasks whose problems are bare expressions. Division is exact.
ARITHMETIC = _by_name(
    Z["+"], Z["-"], Z["*"], _binary("/", lambda a, b: Fraction(a) / b if b else None), NEGATE
)


ANY = "any sort"
_LIST = list_of(ANY)
# The sorts of each operator's arguments and result, and what it does to numbers and tuples.
LIST_OPERATORS: dict[str, tuple[tuple[str, ...], Callable[..., Any]]] = {
    "length": ((_LIST, NUMBER), len),
    "rev": ((_LIST, _LIST), lambda items: items[::-1]),
    "hd": ((ANY, _LIST, ANY), lambda default, items: (*items, default)[0]),
    "tl": ((_LIST, _LIST), lambda items: items[1:]),
    "last": ((_LIST, ANY, ANY), lambda items, default: (default, *items)[-1]),
    "nth": ((NUMBER, _LIST, ANY, ANY), lambda n, items, default: (*items[n:], default)[0]),
    "firstn": ((NUMBER, _LIST, _LIST), lambda n, items: items[:n]),
    "skipn": ((NUMBER, _LIST, _LIST), lambda n, items: items[n:]),
    "repeat": ((ANY, NUMBER, _LIST), lambda item, n: (item,) * min(max(n, 0), MAX_TERM_SIZE)),
}


@cache
def list_operator(name: str, element: str) -> Symbol:
    (*takes, gives), function = LIST_OPERATORS[name]
    *argument_sorts, sort = (generic.replace(ANY, element) for generic in (*takes, gives))

    def compute(*args: Term) -> Term:
        plain = [
            arg.args if generic == _LIST else int(arg.value) if generic == NUMBER else arg
            for generic, arg in zip(takes, args, strict=True)
        ]
        result = function(*plain)
        if isinstance(result, Term):
            return result
        return list_symbol(sort)(*result) if gives == _LIST else literal(result)

    return Symbol(name, Kind.OPERATOR, sort, tuple(argument_sorts), compute=compute)


@cache
def conditional(sort: str) -> Symbol:
    symbol = Symbol("if", Kind.CONDITIONAL, sort, (BOOL, sort, sort))
    yes, no = variable("yes", sort), variable("no", sort)
    symbol.rules = [Rule(symbol(TRUE(), yes, no), yes), Rule(symbol(FALSE(), yes, no), no)]
    return symbol
