"""Whether rules cover every case, and whether their recursion is structural."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, product

from icl_harness.calculus.builtins import FALSE, TRUE
from icl_harness.calculus.program import Program
from icl_harness.calculus.terms import (
    BOOL,
    CHARACTER,
    LITERAL,
    NUMBER,
    Kind,
    Symbol,
    Term,
    element_of,
    literal,
    subterms,
    variable,
)

_ANYTHING = variable("_", "")


@dataclass(frozen=True)
class Call:
    """A recursive call, and the left-hand side under which it is made."""

    lhs: Term
    call: Term
    line: int


def decreasing_arguments(
    allowed: Mapping[Symbol, Sequence[int]], calls: Sequence[Call]
) -> dict[Symbol, int] | Call:
    """For each function, an argument that shrinks in every call. Or a call that rules them out."""
    fewest: list[Call] | None = None
    for indices in product(*allowed.values()):
        chosen = dict(zip(allowed, indices, strict=True))
        failing = [call for call in calls if not _shrinks(call, chosen)]
        if not failing:
            return chosen
        fewest = min(fewest or failing, failing, key=len)
    assert fewest is not None
    return fewest[0]


def _shrinks(call: Call, chosen: Mapping[Symbol, int]) -> bool:
    if not (call.lhs.args and call.call.args):
        return False
    whole, given = (term.args[chosen[term.symbol]] for term in (call.lhs, call.call))
    return given is not whole and any(_is_rest(given, part) for part in subterms(whole))


def _is_rest(given: Term, whole: Term) -> bool:
    """Whether `given` is `whole`, or lies inside it although lists and numerals are flat."""
    if given.symbol is whole.symbol is LITERAL:
        return bool(0 <= given.value <= whole.value)
    if given.symbol is whole.symbol and whole.symbol.kind is Kind.LIST:
        return given.args == whole.args[len(whole.args) - len(given.args) :]
    return given is whole


def missing_case(rows: Sequence[Sequence[Term]], program: Program) -> str | None:
    """Patterns, in Coq's syntax, for some arguments that no row matches."""
    witness = _uncovered([list(row) for row in rows], len(rows[0]), program)
    return None if witness is None else ", ".join(witness)


def _uncovered(rows: list[list[Term]], width: int, program: Program) -> list[str] | None:
    """Maranget's algorithm: split on the first column's constructors."""
    if not rows:
        return ["_"] * width
    if any(all(p.symbol.kind is Kind.VARIABLE for p in row) for row in rows):
        return None
    views = [_view(row[0], program) for row in rows]
    sort = next((row[0].sort for row, view in zip(rows, views, strict=True) if view), None)
    named = {view[0] for view in views if view}
    for name, arity in _alternatives(sort, named, program):
        kept = [
            [*(view[1] if view else [_ANYTHING] * arity), *row[1:]]
            for row, view in zip(rows, views, strict=True)
            if view is None or view[0] == name
        ]
        witness = _uncovered(kept, arity + width - 1, program)
        if witness is not None:
            fields = (f"({field})" if " " in field else field for field in witness[:arity])
            return [" ".join([name, *fields]), *witness[arity:]]
    return None


_LARGEST_UNARY = 40  # a larger numeral is no longer spelled out as S (S ...), and covers nothing


def _view(pattern: Term, program: Program) -> tuple[str, Sequence[Term]] | None:
    """A pattern as a constructor and its fields. None for a variable."""
    symbol, args = pattern.symbol, pattern.args
    if symbol.kind is Kind.VARIABLE:
        return None
    if symbol.kind is Kind.LIST:
        return ("cons", [args[0], symbol(*args[1:])]) if args else ("nil", [])
    if symbol is LITERAL and not program.signed and 0 < pattern.value <= _LARGEST_UNARY:
        return "S", [literal(pattern.value - 1)]
    return repr(pattern.value) if symbol.kind is Kind.LITERAL else symbol.name, args


def _alternatives(sort: str | None, named: set[str], program: Program) -> list[tuple[str, int]]:
    if sort is None or sort == CHARACTER:
        return [("_", 0)]
    if sort == NUMBER and program.signed:
        unnamed = next(str(number) for number in count() if str(number) not in named)
        return [(name, 0) for name in (unnamed, *sorted(named))]
    if sort == NUMBER:
        return [("0", 0), ("S", 1)]
    if element_of(sort):
        return [("nil", 0), ("cons", 2)]
    constructors = (TRUE, FALSE) if sort == BOOL else program.datatypes[sort]
    return [(symbol.name, len(symbol.argument_sorts)) for symbol in constructors]
