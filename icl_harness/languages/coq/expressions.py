"""Reading expressions and patterns, with the notations that the file has declared."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from icl_harness.calculus.builtins import INFIX
from icl_harness.languages.coq.sorts import Sorts
from icl_harness.languages.coq.tokens import CoqError, Tokens, is_name

LIST = "[]"

_MAX_DIGITS = 1_000
_NEGATION = 65
_FLIPPED = {">?": "<?", ">=?": "<=?"}
# How tightly each operator binds, and whether it groups to the right.
FIXITIES = {sign: (binds, sign in ("::", "++")) for sign, binds in INFIX.items()}
FIXITIES |= dict.fromkeys(_FLIPPED, FIXITIES["<?"]) | {"^": (70, True)}


@dataclass(eq=False)
class Expression:
    """A name, numeral, operator, `LIST`, "if", "as" or "match", applied to `args`.

    Patterns are expressions too. A match has its scrutinees as `args`.
    """

    head: str
    args: list[Expression]
    line: int
    branches: list[tuple[list[Expression], Expression]] = field(default_factory=list)

    def heads(self) -> Iterator[str]:
        yield self.head
        for part in (*self.args, *(body for _, body in self.branches)):
            yield from part.heads()


@dataclass(frozen=True)
class Macro:
    """What a Notation stands for."""

    parameters: tuple[str, ...]
    body: Expression

    def __call__(self, args: list[Expression], line: int) -> Expression:
        return _substitute(self.body, dict(zip(self.parameters, args, strict=True)), line)


def _substitute(body: Expression, given: Mapping[str, Expression], line: int) -> Expression:
    if body.branches:
        raise CoqError(body.line, "a Notation cannot hold a match: define a named helper")
    if body.head in given:
        return given[body.head]
    return Expression(body.head, [_substitute(arg, given, line) for arg in body.args], line)


class ExpressionParser:
    tokens: Tokens

    def __init__(self) -> None:
        self.sorts = Sorts()
        self.fixities = dict(FIXITIES)
        self.macros: dict[str, Macro] = {}
        self.own_list: tuple[str, str] | None = None  # the cons and nil that `[a; b]` stands for

    def expression(self, level: int = 0) -> Expression:
        tokens, nesting = self.tokens, self.tokens.nesting
        tokens.descend()
        left = self._operand()
        while (fixity := self.fixities.get(tokens.peek())) and fixity[0] >= level:
            tokens.descend()
            line, sign = tokens.line, tokens.take()
            sides = [left, self.expression(fixity[0] + (not fixity[1]))]
            if sign in self.macros:
                left = self.macros[sign](sides, line)
            elif sign in _FLIPPED:
                left = Expression(_FLIPPED[sign], sides[::-1], line)
            else:
                left = Expression(sign, sides, line)
        if tokens.peek() in ("=", "<", "<=", ">", ">=", "<>", "?=") and not fixity:
            raise tokens.error(f"`{tokens.peek()}` gives no bool: compare with =?, <? or <=?")
        if level == 0 and tokens.accept("as"):
            left = Expression("as", [left, Expression(tokens.name(), [], left.line)], left.line)
        tokens.nesting = nesting
        return left

    def _at_name(self) -> bool:
        return is_name(self.tokens.peek()) and self.tokens.peek() not in self.fixities

    def _operand(self) -> Expression:
        tokens, line = self.tokens, self.tokens.line
        if tokens.accept("if"):
            args = [self.expression()]
            for keyword in ("then", "else"):
                tokens.expect(keyword)
                args.append(self.expression())
            return Expression("if", args, line)
        if tokens.accept("let"):
            return self._let(line)
        if tokens.accept("-"):
            negated = self.expression(_NEGATION)
            if negated.head.isdecimal():
                return Expression(f"-{negated.head}", negated.args, line)
            return Expression("Z.opp", [negated], line)
        tokens.accept("@")
        is_function, applied = self._at_name(), self.atom()
        while is_function and (
            self._at_name()
            or tokens.peek().isdecimal()
            or tokens.peek() in ("(", "[", LIST, "match")
        ):
            if not tokens.accept("nat", *self.sorts.variables):  # a type argument says nothing
                applied.args.append(self.atom())
        return applied

    def _let(self, line: int) -> Expression:
        tokens = self.tokens
        tokens.accept("'")
        pattern = self.atom()
        if tokens.accept(":"):
            self.sorts.read_field(tokens)
        if not tokens.accept(":="):
            raise tokens.error("`let` with arguments is not supported: define a named helper")
        value = self.expression()
        tokens.expect("in")
        return _untupled(Expression("match", [value], line, [([pattern], self.expression())]))

    def atom(self) -> Expression:
        tokens, line = self.tokens, self.tokens.line
        if tokens.accept("("):
            parts = tokens.separated(self.expression, ",")
            if tokens.peek() == "|":
                raise tokens.error("`|` inside a pattern is not supported: write each case out")
            if tokens.accept(":"):
                self.sorts.read_field(tokens)
            tokens.expect(")")
            return parts[0] if len(parts) == 1 else Expression("pair", parts, line)
        if tokens.accept("["):
            return self._list(line)
        if tokens.accept("match"):
            return self._match(line)
        text = tokens.peek()
        if text in ("fun", "fix"):
            raise tokens.error(f"`{text}` is not supported: define a named helper")
        if text[0] == '"':
            raise tokens.error("strings and characters are not supported: use nat, or an Inductive")
        if text.isdecimal() and len(text) > _MAX_DIGITS:
            raise tokens.error(f"this number has more than {_MAX_DIGITS:,} digits")
        if not (self._at_name() or text.isdecimal() or text == LIST):
            raise tokens.unexpected("an expression")
        tokens.take()
        return self._named(text, line)

    def _named(self, text: str, line: int) -> Expression:
        return self.macros[text]([], line) if text in self.macros else Expression(text, [], line)

    def _list(self, line: int) -> Expression:
        tokens = self.tokens
        items = [] if tokens.peek() == "]" else [self.expression()]
        while tokens.accept(";", ","):
            items.append(self.expression())
        tokens.expect("]")
        if self.own_list is None:
            return Expression(LIST, items, line)
        cons, rest = self.own_list[0], self._named(self.own_list[1], line)
        for item in reversed(items):
            tokens.descend()
            rest = Expression(cons, [item, rest], line)
        return rest

    def _match(self, line: int) -> Expression:
        tokens = self.tokens
        match = Expression("match", tokens.separated(self.expression, ","), line)
        if tokens.accept("return"):
            self.sorts.read_field(tokens)
        tokens.expect("with")
        tokens.accept("|")
        while True:
            rows = tokens.separated(lambda: tokens.separated(self.expression, ","), "|")
            if any(len(row) != len(match.args) for row in rows):
                raise tokens.error(f"each case of this match needs {len(match.args)} pattern(s)")
            tokens.expect("=>")
            body = self.expression()
            match.branches += [(row, body) for row in rows]
            if tokens.accept("end"):
                return _untupled(match)
            if not tokens.accept("|"):
                raise tokens.unexpected("`|` or `end`")


def _untupled(match: Expression) -> Expression:
    """`match (a, b) with` is `match a, b with`, which needs no type of pairs."""
    whole, *others = match.args
    if others or whole.head != "pair" or not whole.args:
        return match
    branches = []
    for (pattern,), body in match.branches:
        if pattern.head == "_" and not pattern.args:
            branches.append(([Expression("_", [], pattern.line) for _ in whole.args], body))
        elif pattern.head == "pair" and len(pattern.args) == len(whole.args):
            branches.append((pattern.args, body))
        else:
            return match
    return Expression("match", whole.args, match.line, branches)
