"""A program: datatypes, and functions defined by rules."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from icl_harness.calculus.terms import Kind, Symbol, subterms


@dataclass(frozen=True, eq=False)
class Program:
    datatypes: dict[str, tuple[Symbol, ...]]
    functions: dict[str, Symbol]
    last_fixpoint: Symbol | None
    signed: bool  # numbers are Coq's Z, not its nat
    templates: Mapping[str, str] = field(default_factory=dict, kw_only=True)  # the language's own

    @property
    def constructors(self) -> dict[str, Symbol]:
        return {symbol.name: symbol for group in self.datatypes.values() for symbol in group}


def symbols_used_by(function: Symbol) -> list[Symbol]:
    """The function, and every symbol in its rules or in those of a function that it reaches."""
    found = [function]
    for symbol in found:
        for rule in symbol.rules:
            used = dict.fromkeys(term.symbol for term in subterms(rule.lhs, rule.rhs))
            found += [s for s in used if s not in found and s.kind is not Kind.VARIABLE]
    return found


def functions_used_by(function: Symbol) -> list[Symbol]:
    return [s for s in symbols_used_by(function) if s.kind is Kind.FUNCTION]
