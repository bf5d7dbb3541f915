"""One Pratt parser for every notation, with its own stack in place of recursion.

Operands are read bottom-up. The sort that is wanted settles what juxtaposition means:
in `inorder[901 LEAF LEAF] 7`, a tree begins at 901 and a list goes on at 7.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from icl_harness.calculus.builtins import conditional
from icl_harness.calculus.forms import ATOM, SEQUENCE, TOKEN, Form
from icl_harness.calculus.terms import (
    BOOL,
    CHARACTER,
    MAX_NUMBER_BITS,
    STRING,
    Kind,
    Symbol,
    Term,
    build,
    constant,
    element_of,
    list_of,
    list_symbol,
    literal,
)
from icl_harness.errors import InputError, LimitError

MAX_NESTING = 20_000
_MAX_DIGITS = MAX_NUMBER_BITS * 3 // 10
_END = ""


class ParseError(InputError):
    """The tokens form no term of the wanted sort."""


# A production's part: a token, or a hole's (sort, level). None is the sort wanted outside.
_Part = str | tuple[str | None, int]


@dataclass(frozen=True, slots=True, eq=False)
class _Production:
    parts: tuple[_Part, ...]
    precedence: int
    symbol: Symbol | None = None
    order: tuple[int, ...] | None = None  # of the arguments, when the holes have another


_GROUP = _Production(("(", (None, 0), ")"), ATOM)
_IF = _Production(("if", (BOOL, 0), "then", (None, 0), "else", (None, 0)), 0)
_BRACKETS = _Production(("[", (None, 0), "]"), ATOM)  # its hole repeats after `;` or `,`
_JOIN = _Production(((None, SEQUENCE + 1),), SEQUENCE)  # its hole repeats after `++` or `::`


class Parser:
    def __init__(self, forms: Mapping[Symbol, Form], *, numbers: bool, flat_lists: bool) -> None:
        self._numbers, self._flat_lists = numbers, flat_lists
        self._prefix: dict[str, _Production] = {"(": _GROUP, "[": _BRACKETS}
        self._infix: dict[tuple[str, str], _Production] = {}  # by left sort and next token
        self._adjacent: dict[tuple[str, str], _Production] = {}  # by wanted sort and left sort
        self._coercions: dict[tuple[str, str], Symbol] = {}  # the same, for a template of one hole
        self._constants: dict[str, Term] = {}  # one token is the whole term
        for symbol, form in forms.items():
            self._add(symbol, form)

    def _add(self, symbol: Symbol, form: Form) -> None:
        if symbol.kind is Kind.CONDITIONAL:
            self._prefix["if"] = _IF
            return
        parts: list[_Part] = []
        for piece in form.pieces:
            if isinstance(piece, str):
                parts += TOKEN.findall(piece)
            else:
                parts.append((symbol.argument_sorts[piece.index], piece.level))
        indices = [piece.index for piece in form.pieces if not isinstance(piece, str)]
        order = None if indices == sorted(indices) else tuple(map(indices.index, sorted(indices)))
        production = _Production(tuple(parts), form.precedence, symbol, order)
        first = parts[0]
        if isinstance(first, str):
            rival = self._prefix.setdefault(first, production).symbol
            if len(parts) == 1:
                self._constants[first] = symbol()
        elif len(parts) == 1:
            rival = self._coercions.setdefault((symbol.sort, str(first[0])), symbol)
        elif isinstance(parts[1], str):
            rival = self._infix.setdefault((str(first[0]), parts[1]), production).symbol
        else:
            rival = self._adjacent.setdefault((symbol.sort, str(first[0])), production).symbol
        if rival is not symbol:
            raise InputError(
                f"{symbol.name} and {rival.name if rival else 'a bracket'} begin alike in this "
                "notation: give one of them another template"
            )

    def parse(self, tokens: Sequence[str], sort: str, names: Mapping[str, Term]) -> Term:
        tokens = [*tokens, _END, _END]
        prefix, infix, adjacent = self._prefix, self._infix, self._adjacent
        constants, coercions = self._constants, self._coercions
        # The productions that wait for a hole's term, each with the sort and level outside it.
        stack: list[tuple[_Production, int, list[Term], str, int]] = []
        at, wanted, level = 0, sort, 0
        term: Term | None = None
        production: _Production | None
        while True:
            token = tokens[at]
            if term is None:
                at += 1
                if (term := constants.get(token)) is not None:
                    continue
                production = prefix.get(token)
                if production is None and self._numbers and len(token) < 19 and token.isdecimal():
                    term = literal(int(token))  # the commonest, made quick
                    continue
                if token == "-" and self._numbers and tokens[at][:1].isdecimal():
                    production, token, at = None, token + tokens[at], at + 1
                if production is None and token == "nil" and element_of(wanted):
                    term = build(list_symbol(wanted))
                    continue
                if production is None:
                    term = names.get(token) or self._literal(token, wanted)
                    continue
                if production is _BRACKETS and tokens[at] == "]" and element_of(wanted):
                    term, at = build(list_symbol(wanted)), at + 1
                    continue
                position, args = 1, []
            else:
                have = term.symbol.sort
                if coercions and (wanted, have) in coercions:
                    term, have = coercions[wanted, have](term), wanted
                production = infix.get((have, token))
                if production is None:
                    production = adjacent.get((wanted, have))
                    if production is not None and not self._starts_operand(token, names):
                        production = None
                if production is not None and production.precedence >= level:
                    position, args = 1, [term]
                elif level <= SEQUENCE and wanted[:5] == "list " and self._joins(token, names):
                    production, position, args = _JOIN, 1, [term]
                elif stack:
                    production, position, args, wanted, level = stack.pop()
                    args.append(term)
                elif token == _END:
                    return self._of_sort(term, sort)
                else:
                    raise _unexpected(token)
                if production is _JOIN and self._joins(token, names):
                    position, at = 0, at + (token in ("++", "::"))
                elif production is _BRACKETS and token in (";", ","):
                    position, at = 1, at + 1

            parts = production.parts
            while position < len(parts):
                part = parts[position]
                position += 1
                if isinstance(part, str):
                    if tokens[at] != part:
                        raise _unexpected(tokens[at], part)
                    at += 1
                    continue
                stack.append((production, position, args, wanted, level))
                if len(stack) > MAX_NESTING:
                    raise LimitError(f"a term is nested more than {MAX_NESTING:,} deep")
                if production is _BRACKETS and not self._flat_lists:
                    wanted = element_of(wanted) or wanted
                term, wanted, level = None, part[0] or wanted, part[1]
                break
            else:
                term = self._finish(production, args, wanted)

    def _starts_operand(self, token: str, names: Mapping[str, Term]) -> bool:
        return token in self._prefix or token[:1].isdecimal() or token[:1] == '"' or token in names

    def _joins(self, token: str, names: Mapping[str, Term]) -> bool:
        return token in ("++", "::") or (self._flat_lists and self._starts_operand(token, names))

    def _literal(self, token: str, wanted: str) -> Term:
        if self._numbers and token.isdecimal() and len(token) <= _MAX_DIGITS:
            return literal(int(token))
        if text := _text(token, wanted):
            return text
        digits = token.removeprefix("-")
        if not (self._numbers and digits.replace(".", "", 1).isdecimal()):
            raise _unexpected(token)
        if len(digits) > _MAX_DIGITS:
            raise LimitError(f"a number has more than {_MAX_DIGITS:,} digits")
        return literal(Fraction(token) if "." in token else int(token))

    def _finish(self, production: _Production, args: list[Term], wanted: str) -> Term:
        symbol = production.symbol
        if production is _GROUP:
            return args[0]
        if production is _IF:
            symbol = conditional(args[1].sort)
        elif symbol is None:
            is_literal = production is _BRACKETS and not self._flat_lists
            sort = list_of(args[0].sort) if is_literal else wanted
            allowed = (element_of(sort), None if is_literal else sort)
            if allowed[0] is None or any(arg.symbol.sort not in allowed for arg in args):
                raise ParseError("this list has an item of another type")
            return build(list_symbol(sort), tuple(args))
        elif production.order is not None:
            args = [args[index] for index in production.order]
        for index, sort in enumerate(symbol.argument_sorts):
            if args[index].symbol.sort != sort:
                args[index] = self._of_sort(args[index], sort)
        return build(symbol, tuple(args))

    def _of_sort(self, term: Term, sort: str) -> Term:
        if term.sort == sort:
            return term
        if (self._flat_lists or sort == STRING) and element_of(sort) == term.sort:
            return list_symbol(sort)(term)
        raise ParseError(f"a {term.sort} stands where a {sort} is needed")


def _text(token: str, wanted: str) -> Term | None:
    """`"a"` is a character, unless a string is wanted."""
    if token[:1] != '"' or len(token) < 2:
        return None
    characters = tuple(constant(each, CHARACTER) for each in token[1:-1].replace('""', '"'))
    is_one = len(characters) == 1 and wanted != STRING
    return characters[0] if is_one else build(list_symbol(STRING), characters)


def _unexpected(token: str, wanted: str | None = None) -> ParseError:
    found = "the term ends too early" if token == _END else f"`{token[:40]}` is out of place"
    return ParseError(f"{found}: `{wanted}` is missing" if wanted else found)
