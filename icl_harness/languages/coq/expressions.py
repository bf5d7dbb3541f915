"""Reading expressions and patterns, with the notations that the file has declared."""

from __future__ import annotations

from icl_harness.calculus.builtins import INFIX
from icl_harness.languages.coq.sorts import Sorts
from icl_harness.languages.coq.tokens import DIGITS, Tokens, is_name
from icl_harness.languages.coq.tree import (
    LIST,
    Expression,
    Macro,
    alternatives,
    applied,
    is_text,
    untupled,
)

_MAX_DIGITS = 1_000
_NEGATION = 65
_FLIPPED = {">?": "<?", ">=?": "<=?"}
# How tightly each operator binds, and whether it groups to the right.
FIXITIES = {sign: (binds, sign in ("::", "++")) for sign, binds in INFIX.items()}
FIXITIES |= dict.fromkeys(_FLIPPED, FIXITIES["<?"]) | {"^": (70, True)}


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
        if tokens.peek() in ("fun", "fix"):
            return self._local_function()
        if tokens.accept("-"):
            negated = self.expression(_NEGATION)
            if negated.head.isdecimal():
                return Expression(f"-{negated.head}", negated.args, line)
            return Expression("Z.opp", [negated], line)
        tokens.accept("@")
        is_function, function, args = self._at_name(), self.atom(), list[Expression]()
        while (is_function or function.head in ("fun", "fix")) and self._at_argument():
            if not tokens.accept("nat", *self.sorts.variables):  # a type argument says nothing
                args.append(self.atom())
        if function.head == "fun" and len(args) > len(function.branches[0][0]):
            raise tokens.error("this `fun` is given too many arguments")
        return applied(function, args)

    def _at_argument(self) -> bool:
        text = self.tokens.peek()
        is_literal = text.isdecimal() or is_text(text)
        return self._at_name() or is_literal or text in ("(", "[", LIST, "match")

    def _let(self, line: int) -> Expression:
        tokens = self.tokens
        if tokens.peek() == "fix":
            function = self._local_function()
            tokens.expect("in")
            call = self.expression()
            if call.head != function.branches[0][0][0].head:
                raise tokens.error("after `let fix`, only a call of that function is supported")
            return applied(function, call.args)
        tokens.accept("'")
        pattern = self.atom()
        if tokens.accept(":"):
            self.sorts.read_field(tokens)
        if not tokens.accept(":="):
            raise tokens.error("`let` with arguments is not supported: define a named helper")
        value = self.expression()
        tokens.expect("in")
        return untupled(Expression("match", [value], line, [([pattern], self.expression())]))

    def _local_function(self) -> Expression:
        tokens, line, keyword = self.tokens, self.tokens.line, self.tokens.take()
        names, struct = list[Expression](), None
        while self._at_name() or tokens.peek() in ("(", "'"):
            if tokens.accept("'") or tokens.peek() != "(":
                names.append(self.atom())
                continue
            tokens.take()
            while not tokens.accept(":"):
                names.append(Expression(tokens.name(), [], line))
            self.sorts.read_field(tokens)
            tokens.expect(")")
        if len(names) <= (keyword == "fix"):
            raise tokens.unexpected("an argument")
        if tokens.accept("{"):
            tokens.expect("struct")
            if tokens.peek() not in (parameters := [name.head for name in names[1:]]):
                raise tokens.unexpected("an argument")
            struct = parameters.index(tokens.take())
            tokens.expect("}")
        if tokens.accept(":"):
            self.sorts.read_field(tokens)
        tokens.expect("=>" if keyword == "fun" else ":=")
        return Expression(keyword, [], line, [(names, self.expression())], struct)

    def atom(self) -> Expression:
        atom, tokens, nesting = self._bare_atom(), self.tokens, self.tokens.nesting
        while tokens.peek() in DIGITS:
            tokens.descend()
            atom = Expression(DIGITS[tokens.take()], [atom], atom.line)
        tokens.nesting = nesting
        return atom

    def _bare_atom(self) -> Expression:
        tokens, line = self.tokens, self.tokens.line
        if tokens.accept("("):
            parts = tokens.separated(self.expression, ",")
            if len(parts) == 1 and tokens.accept("|"):
                parts = [Expression("|", parts + tokens.separated(self.expression, "|"), line)]
            if tokens.accept(":"):
                self.sorts.read_field(tokens)
            tokens.expect(")")
            return parts[0] if len(parts) == 1 else Expression("pair", parts, line)
        if tokens.accept("["):
            return self._list(line)
        if tokens.accept("match"):
            return self._match(line)
        text = tokens.peek()
        if text.isdecimal() and len(text) > _MAX_DIGITS:
            raise tokens.error(f"this number has more than {_MAX_DIGITS:,} digits")
        if not (self._at_name() or text.isdecimal() or text == LIST or is_text(text)):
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
            match.branches += [(case, body) for row in rows for case in alternatives(row, line)]
            if tokens.accept("end"):
                return untupled(match)
            if not tokens.accept("|"):
                raise tokens.unexpected("`|` or `end`")
