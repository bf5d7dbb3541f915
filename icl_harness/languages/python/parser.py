"""Python expressions, as models write them, to terms. No text is ever executed.

Each method that reads an inner expression yields its reader, so nesting needs no Python stack.
"""

import re
import warnings
from ast import literal_eval
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any

from icl_harness.calculus.parser import MAX_NESTING, ParseError
from icl_harness.calculus.terms import MAX_NUMBER_BITS, Symbol, Term, build, variable
from icl_harness.errors import LimitError
from icl_harness.languages.python import operators as ops
from icl_harness.languages.python.values import CONSTANT, DICT, LIST, TUPLE, Class, Signature, atom

# A quote inside a word is an apostrophe.
TOKEN = re.compile(
    r"""(?<!\w)b?(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")(?!\w)"""
    r"|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\w)|\w+|\*\*|//|<<|>>|[=!<>]=|\S"
)
_NUMBER = re.compile(r"[0-9]+(?:_[0-9]{3})*|([0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)")
_MAX_DIGITS = MAX_NUMBER_BITS * 3 // 10
_END = ""
_SPECIAL_FLOATS = (["inf"], ["-inf"], ["nan"])  # which Python has no literal for
NONE = atom(None)
WORDS = {"None": NONE, "True": atom(True), "False": atom(False)}
WORDS |= {"true": atom(True), "false": atom(False), "inf": atom(float("inf"))}
WORDS |= {"nan": atom(float("nan"))}

Reader = Generator["Reader", Any, Any]


class Parser:
    def __init__(
        self,
        callables: Mapping[str, tuple[Symbol, Signature]],
        constants: Mapping[str, Term],
        attributes: frozenset[str],
        tokens: Sequence[str],
        names: Mapping[str, Term],
    ) -> None:
        self._callables, self._constants, self._attributes = callables, constants, attributes
        self._tokens, self._names, self._at = [*tokens, _END, _END, _END], names, 0
        self._comprehension_end = -1
        if "for" in tokens:  # a comprehension's variables are used before it names them
            self._names = {**names, **{name: variable(name, ops.BOUND) for name in _bound(tokens)}}

    def term(self) -> Term:
        stack, result = [self._expression()], None
        while stack:
            try:
                stack.append(stack[-1].send(result))
                result = None
            except StopIteration as finished:
                stack.pop()
                result = finished.value
            if len(stack) > MAX_NESTING:
                raise LimitError(f"a term is nested more than {MAX_NESTING:,} deep")
        self._expect(_END)
        assert isinstance(result, Term)
        return result

    def _takes(self, token: str) -> bool:
        found = self._tokens[self._at] == token
        self._at += found
        return found

    def _expect(self, token: str) -> None:
        if not self._takes(token):
            raise _unexpected(self._tokens[self._at], token)

    def _expression(self, level: int = 0) -> Reader:
        tokens, compared = self._tokens, None
        term = yield from self._operand()
        while True:
            token = tokens[self._at]
            if token == "[":
                term = yield from self._subscript(term)
                continue
            if token == ".":
                term = yield from self._member(term)
                continue
            if token == "if" and level <= ops.CHOICE:
                self._at += 1
                condition = yield self._expression(ops.CHOICE + 1)
                self._expect("else")
                return ops.IF(condition, term, (yield self._expression()))
            pair = ops.INFIX.get(f"{token} {tokens[self._at + 1]}")
            symbol = pair or ops.INFIX.get(token)
            if symbol is None or (binding := ops.BINDING[symbol]) < level:
                return term
            self._at += 2 if pair else 1
            right = yield self._expression(ops.UNARY if token == "**" else binding + 1)
            if binding == ops.COMPARISON and compared is not None:  # a < b < c
                term = ops.AND(term, symbol(compared, right))
            else:
                term = symbol(term, right)
            compared = right if binding == ops.COMPARISON else None

    def _operand(self) -> Reader:
        token = self._tokens[self._at]
        self._at += 1
        if (prefix := ops.PREFIX.get(token)) is not None:
            start = self._at
            operand = yield self._expression(ops.BINDING[prefix])
            is_number = operand.symbol is CONSTANT and type(operand.value) in (int, float)
            is_literal = token == "-" and is_number and self._at == start + 1
            return atom(-operand.value) if is_literal else prefix(operand)
        if token == "lambda":
            return self._lambda()
        if token == "(":
            items = yield from self._items(")")
            is_group = len(items) == 1 and self._tokens[self._at - 2] != ","
            return items[0] if is_group else build(TUPLE, tuple(items))
        if token == "[":
            items = yield from self._items("]")
            return items[0] if self._comprehension_end == self._at else build(LIST, tuple(items))
        if token == "{":
            return (yield from self._braces())
        if self._tokens[self._at] == ".":
            dotted = f"{token}.{self._tokens[self._at + 1]}"
            if dotted in self._constants or dotted in ops.BUILT_INS:
                token, self._at = dotted, self._at + 2
        if (token in self._callables or token in ops.BUILT_INS) and self._takes("("):
            return (yield from self._call(token))
        return self._names.get(token) or self._constants.get(token) or _literal(token)

    def _lambda(self) -> Term:
        """Only one that the problem has as an argument: no other is ever made a function."""
        start = self._at - 1
        for text in sorted(self._constants, key=len, reverse=True):
            if self._tokens[start : start + len(tokens := TOKEN.findall(text))] == tokens:
                self._at = start + len(tokens)
                return self._constants[text]
        raise _unexpected("lambda")

    def _items(self, closing: str, keywords: dict[str, Term] | None = None) -> Reader:
        items = []
        while not self._takes(closing):
            token, following = self._tokens[self._at : self._at + 2]
            if keywords is not None and following == "=" and token not in keywords:
                self._at += 2
                keywords[token] = yield self._expression()
            elif keywords:
                raise _unexpected(token)
            elif following in (",", closing) and token.isdecimal():  # the commonest, made quick
                self._at += 1
                items.append(_literal(token))
            else:
                items.append((yield self._expression()))
            if len(items) == 1 and self._takes("for"):
                items = [(yield from self._comprehension(items[0]))]
                self._expect(closing)
                self._comprehension_end = self._at
                break
            if not self._takes(",") and self._tokens[self._at] != closing:
                raise _unexpected(self._tokens[self._at], closing)
        return items

    def _comprehension(self, item: Term) -> Reader:
        targets = [(yield self._expression(ops.COMPARISON + 1))]
        while self._takes(","):
            targets.append((yield self._expression(ops.COMPARISON + 1)))
        self._expect("in")
        source = yield self._expression(ops.CHOICE + 1)
        test = (yield self._expression(ops.CHOICE + 1)) if self._takes("if") else WORDS["True"]
        target = targets[0] if len(targets) == 1 else build(TUPLE, tuple(targets))
        return ops.COMPREHENSION(item, target, source, test)

    def _braces(self) -> Reader:
        items, is_dict = [], None
        while not self._takes("}"):
            items.append((yield self._expression()))
            is_dict = self._tokens[self._at] == ":" if is_dict is None else is_dict
            if is_dict:
                self._expect(":")
                items.append((yield self._expression()))
            if not self._takes(",") and self._tokens[self._at] != "}":
                raise _unexpected(self._tokens[self._at], "}")
        if is_dict is False:
            return _folded(ops.SET_DISPLAY, items)
        pairs = dict(
            zip(items[::2], items[1::2], strict=True)
        )  # a repeated key keeps its last value
        return build(DICT, tuple(part for pair in pairs.items() for part in pair))

    def _call(self, name: str, *receiver: Term) -> Reader:
        if name not in self._callables:
            symbol, items = ops.BUILT_INS[name], (yield from self._items(")"))
            is_special = name == "float" and [item.value for item in items] in _SPECIAL_FLOATS
            return _folded(symbol, items) if symbol in ops.FOLDED or is_special else symbol(*items)
        (symbol, signature), keywords = self._callables[name], dict[str, Term]()
        items = [*receiver, *(yield from self._items(")", keywords))]
        try:
            return build(symbol, tuple(signature.bind(items, keywords, lambda term: term)))
        except TypeError as error:
            raise ParseError(f"in a call of {name}, {error}") from None

    def _subscript(self, items: Term) -> Reader:
        bounds: list[Term | None] = []
        self._at += 1
        while not bounds or (len(bounds) < 3 and self._takes(":")):
            is_left_out = self._tokens[self._at] in (":", "]")
            bounds.append(None if is_left_out else (yield self._expression()))
        self._expect("]")
        if len(bounds) > 1:
            return ops.SLICE(items, *(bound or NONE for bound in (*bounds, None)[:3]))
        if bounds[0] is None:
            raise _unexpected("]")
        return ops.INDEX(items, bounds[0])

    def _member(self, owner: Term) -> Reader:
        name = self._tokens[self._at + 1]
        self._at += 2
        # A method of the file's own class is a function: `node.size()` is `size(node)`.
        is_own = isinstance(owner.symbol, Class) or name not in ops.METHODS
        if is_own and name in self._callables and self._takes("("):
            return (yield from self._call(name, owner))
        if name in ops.METHODS and self._takes("("):
            return ops.METHODS[name](owner, *(yield from self._items(")")))
        if name not in self._attributes:
            raise _unexpected(name or ".")
        return ops.attribute(name)(owner)


def _bound(tokens: Sequence[str]) -> Iterator[str]:
    """The names between each `for` and its `in`."""
    is_target = False
    for token in tokens:
        is_target = token == "for" or (is_target and token != "in")
        if is_target and token != "for" and token.isidentifier():
            yield token


def _folded(symbol: Symbol, items: list[Term]) -> Term:
    """Some values, such as `set()`, are written as if they were calls."""
    assert symbol.compute is not None
    return (all(item.is_value for item in items) and symbol.compute(*items)) or symbol(*items)


def _literal(token: str) -> Term:
    if token in WORDS:
        return WORDS[token]
    if number := _NUMBER.fullmatch(token):
        if len(token) > _MAX_DIGITS:
            raise LimitError(f"a number has more than {_MAX_DIGITS:,} digits")
        return atom(float(token) if number[1] else int(token))
    if len(token) < 2 or token[-1] not in "'\"" or not TOKEN.fullmatch(token):
        raise _unexpected(token)
    if token[0] != "b" and "\\" not in token:
        return atom(token[1:-1])
    try:
        with warnings.catch_warnings(action="ignore"):
            return atom(literal_eval(token))  # one string literal, for its escapes
    except (SyntaxError, ValueError):
        raise _unexpected(token) from None


def _unexpected(token: str, wanted: str = _END) -> ParseError:
    found = "the term ends too early" if token == _END else f"`{token[:40]}` is out of place"
    return ParseError(f"{found}: `{wanted}` is missing" if wanted else found)
