"""Small random changes to a term, each of which leaves it a term."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from random import Random

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import LITERAL, Kind, Term, constant, literal, occurrences
from icl_harness.records import ErrorKind

_Change = Callable[[Term, Notation, Random], Term | None]  # of one part of a term


def slips(term: Term, kind: ErrorKind, notation: Notation, random: Random) -> Iterator[Term]:
    """Changes of this kind, each in another place. A kind that is no slip of the pen has none."""
    places = list(occurrences(term)) if kind in _CHANGES else []
    random.shuffle(places)
    for part, put in places:
        if (changed := _CHANGES[kind](part, notation, random)) not in (None, part):
            yield put(changed)


def miscalculated(value: Term, random: Random) -> Term | None:
    """A number that is a little off, and has the same sign."""
    if value.symbol.kind is not Kind.LITERAL or type(value.value) not in (int, float, Fraction):
        return None
    near = [value.value + change for change in (-10, -2, -1, 1, 2, 10)]
    number = random.choice([n for n in near if (n < 0) == (value.value < 0)])
    return literal(number) if value.symbol is LITERAL else constant(number, value.sort)


def _has_items(part: Term) -> bool:
    """Not a dict, whose keys and values go in pairs."""
    is_sequence = part.symbol.is_data and part.symbol.name != "dict"
    return is_sequence and bool(part.args) and not part.symbol.argument_sorts


def _dropped(part: Term, notation: Notation, random: Random) -> Term | None:
    if _has_items(part):
        at = random.randrange(len(part.args))
        return part.symbol(*part.args[:at], *part.args[at + 1 :])
    alike = [arg for arg in part.args if arg.sort == part.sort]
    return random.choice(alike) if alike and part.symbol.kind is not Kind.FUNCTION else None


def _doubled(part: Term, notation: Notation, random: Random) -> Term | None:
    if _has_items(part):
        at = random.randrange(len(part.args))
        return part.symbol(*part.args[: at + 1], *part.args[at:])
    own = [at for at, arg in enumerate(part.args) if arg.sort == part.sort]
    if not own or part.symbol.kind is Kind.FUNCTION or part.symbol.name == "dict":
        return None
    at = random.choice(own)  # `X0 p` becomes `X0 X0 p`, and `p + 1` becomes `p + 1 + 1`
    return part.symbol(*part.args[:at], part, *part.args[at + 1 :])


def _replaced(part: Term, notation: Notation, random: Random) -> Term | None:
    symbol, value = part.symbol, part.value
    if symbol.kind is Kind.CONSTRUCTOR:
        shape = (symbol.kind, symbol.sort, symbol.argument_sorts)
        alike = [s for s in notation.forms if (s.kind, s.sort, s.argument_sorts) == shape]
        others = [other for other in alike if other is not symbol]
        return random.choice(others)(*part.args) if others else None
    if isinstance(value, bool):
        return constant(not value, part.sort)
    if isinstance(value, str) and value:
        at = random.randrange(len(value))
        letters = "0123456789" if value[at].isdecimal() else "abcdefghijklmnopqrstuvwxyz"
        return constant(value[:at] + random.choice(letters) + value[at + 1 :], part.sort)
    return miscalculated(part, random)


def _swapped(part: Term, notation: Notation, random: Random) -> Term | None:
    args = list(part.args)
    if len(args) < 2 or part.symbol.name == "dict":
        return None
    one, other = random.sample(range(len(args)), 2)
    if part.symbol.argument_sorts and args[one].sort != args[other].sort:
        return None
    args[one], args[other] = args[other], args[one]
    return part.symbol(*args)


_CHANGES: dict[ErrorKind, _Change] = {
    "wrong_order": _swapped,
    "token_drop": _dropped,
    "token_insert": _doubled,
    "token_substitution": _replaced,
}
