"""How one symbol is written: a template of text and holes, and how tightly it binds."""

import re
from dataclasses import dataclass

from icl_harness.calculus.builtins import INFIX, NEGATE
from icl_harness.calculus.terms import Kind, Symbol
from icl_harness.errors import InputError

ATOM = 100
APPLICATION = 90
NEGATIVE = 70
SEQUENCE = INFIX["++"]

TOKEN = re.compile(r"\d+(?:\.\d+)?(?!\w)|~[01](?!\w)|\w[\w']*|\+\+|::|&&|\|\||<=\?|[=<]\?|\S")
QUOTING_TOKEN = re.compile(rf'"(?:[^"\n]|"")*"|{TOKEN.pattern}')  # where there are characters
_HOLE = re.compile(r"\{(\w*)(?::(\d+))?\}")


@dataclass(frozen=True, slots=True)
class Hole:
    index: int
    level: int  # what binds less tightly than this needs parentheses here


@dataclass(frozen=True, slots=True)
class Form:
    pieces: tuple[str | Hole, ...]
    precedence: int

    @property
    def tokens(self) -> list[str]:
        return [t for piece in self.pieces if isinstance(piece, str) for t in TOKEN.findall(piece)]


def read_template(template: str, symbol: Symbol, precedence: int | None = None) -> Form:
    """Read `"{a:50} - {b:51}"`. Holes go by the symbol's field names, or else in order.

    A template binds as loosely as the loosest hole at either of its ends.
    """
    holes = list(_HOLE.finditer(template))
    if len(holes) != len(symbol.argument_sorts) or not template.strip():
        raise InputError(
            f'the template "{template}" needs {len(symbol.argument_sorts)} hole(s), '
            f"one for each argument of {symbol.name}"
        )
    names = [hole[1] for hole in holes]
    by_name = len(set(names)) == len(names) and set(names) == set(symbol.parameters)
    pieces: list[str | Hole] = []
    position = 0
    for order, hole in enumerate(holes):
        index = symbol.parameters.index(hole[1]) if by_name else order
        pieces += [template[position : hole.start()], Hole(index, int(hole[2] or 0))]
        position = hole.end()
    pieces = [piece for piece in (*pieces, template[position:]) if piece != ""]
    if precedence is None:
        ends = [piece.level for piece in (pieces[0], pieces[-1]) if isinstance(piece, Hole)]
        precedence = ATOM if len(pieces) == 1 else min(ends, default=ATOM)
    return Form(tuple(pieces), precedence)


def coq_form(symbol: Symbol) -> Form:
    if symbol is NEGATE:
        # Always in parentheses: `-3` is a literal, and `-(3)` a redex.
        return read_template(f"-{{:{ATOM + 1}}}", symbol, NEGATIVE)
    if symbol.kind is Kind.CONDITIONAL:
        return read_template("if {} then {} else {}", symbol)
    if symbol.name in INFIX:
        level = INFIX[symbol.name]
        return read_template(f"{{:{level}}} {symbol.name} {{:{level + 1}}}", symbol)
    template = symbol.name + f" {{:{APPLICATION + 1}}}" * len(symbol.argument_sorts)
    return read_template(template, symbol, APPLICATION if symbol.argument_sorts else ATOM)
