"""A notation: one form for each symbol, which drives both the printer and the parser."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count, groupby
from string import ascii_lowercase
from typing import NamedTuple

from icl_harness.calculus.forms import ATOM, NEGATIVE, QUOTING_TOKEN, SEQUENCE, TOKEN, Form, Hole
from icl_harness.calculus.parser import Parser
from icl_harness.calculus.reducer import FUEL, instantiate, normal_form, step
from icl_harness.calculus.terms import (
    BOOL,
    CHARACTER,
    LITERAL,
    NUMBER,
    STRING,
    Kind,
    Rule,
    Symbol,
    Term,
    element_of,
    variable,
    variables,
)

_WORD = re.compile(r"\w[\w']*")
_NO_NAMES: Mapping[str, Term] = {}

_Piece = str | tuple[Term, int]
_Shown = tuple[str, int]  # text and precedence
_SMALL = 200
_LEAST_FUEL, _FUEL_A_PART = 20_000, 200  # for a term that a model wrote


class AnswerType(NamedTuple):
    """The Python type of a task's answers, and of their items. None where it is not known."""

    kind: type | None = None
    item: type | None = None


class Memory:
    """Text that is already printed. A large value is kept as a place in a line, not as a copy."""

    def __init__(self) -> None:
        self.small: dict[Term, _Shown] = {}
        self.large: dict[Term, tuple[list[str], int, int]] = {}

    def copy(self) -> Memory:
        copy = Memory()
        copy.small, copy.large = dict(self.small), dict(self.large)
        return copy


class Notation:
    is_code = False  # terms are a programming language's: `f(x, key='a')`
    # What a reader may know of a program's source, all by the names that prompts show:
    variables: Mapping[str, Term] = _NO_NAMES
    conditions: Mapping[str, Term] = _NO_NAMES  # its tests, each as if it were a variable
    constants: Collection[str] = ()
    fields: Collection[str] = ()  # the names that can stand before `=` inside a term

    def __init__(
        self, forms: Mapping[Symbol, Form], *, flat_lists: bool = False, bracketed: bool = False
    ) -> None:
        """`flat_lists` writes `1 2 f[x]` for `[1; 2] ++ f x`.

        `bracketed` puts every infix operation in parentheses; the parser needs none of them.
        """
        self.forms, self.flat_lists, self.bracketed = dict(forms), flat_lists, bracketed
        sorts = [sort for symbol in forms for sort in (symbol.sort, *symbol.argument_sorts)]
        self.sorts = list(dict.fromkeys([*sorts, *filter(None, map(element_of, sorts))]))
        self.has_numbers = any(sort.endswith(NUMBER) for sort in sorts)
        self.has_lists = any(map(element_of, sorts))
        self.token = QUOTING_TOKEN if CHARACTER in self.sorts else TOKEN
        self.vocabulary = {"(", ")"} | {token for form in forms.values() for token in form.tokens}
        if self.has_lists:
            self.vocabulary |= {"[", "]", ";", "++", "::", "nil"}
        self._parser = Parser(forms, numbers=self.has_numbers, flat_lists=flat_lists)
        # For the printer: a precedence of -1 forces parentheses.
        self._layouts = {
            symbol: (form.pieces, -1 if bracketed and _is_infix(form) else form.precedence)
            for symbol, form in forms.items()
        }

    def parse(
        self, source: str | Sequence[str], sort: str, names: Mapping[str, Term] = _NO_NAMES
    ) -> Term:
        """Read text or tokens as a term of `sort`, in which `names` stand for their terms."""
        tokens = self.token.findall(source) if isinstance(source, str) else source
        return self._parser.parse(tokens, sort, names)

    def evaluate(self, term: Term, problem: Term) -> Term:
        """The value of a term that a model wrote while it worked on `problem`."""
        return normal_form(term, min(FUEL, _LEAST_FUEL + _FUEL_A_PART * (term.size + problem.size)))

    def agree(self, value: Term, written: Term) -> bool:
        """Whether `written` is a fair way to give `value`."""
        return value is written

    def about(self, problem: Term) -> Notation:
        """The notation in which what is the same throughout `problem` goes without saying."""
        return self

    def variable_name(self, name: str) -> str:
        """What prompts call a variable of the program, or one of its tests."""
        return name

    def answer_type(self, function: Symbol) -> AnswerType:
        """As the source shows it, and so the same for every problem."""
        return AnswerType()

    @property
    def source(self) -> str:
        """The program as prompts show it, where it has no rules."""
        return ""

    @property
    def remark(self) -> str:
        """What a call's value is, where a prompt has to say so."""
        return ""

    def pose(self, problem: Term) -> str:
        """As a prompt asks it: with its program, where each problem has its own."""
        return self.show(problem)

    def show(self, term: Term, memory: Memory | None = None, level: int = 0) -> str:
        """Lines that share a `memory` copy the parts that they have in common."""
        memory = memory or Memory()
        text: list[str] = []
        stack: list[_Piece] = [(term, level)]
        while stack:
            piece = stack.pop()
            if isinstance(piece, str):
                text.append(piece)
                continue
            term, level = piece
            if level < 0:  # the end of a large value, whose text starts at ~level
                memory.large[term] = (text, ~level, len(text))
            elif term.size <= _SMALL:
                inner, precedence = memory.small.get(term) or self._show_small(term, memory.small)
                text.append(f"({inner})" if precedence < level else inner)
            else:
                pieces, precedence = self._layouts.get(term.symbol) or self._built_in_layout(term)
                if precedence < level:
                    text.append("(")
                    stack.append(")")
                if term in memory.large:
                    source, start, end = memory.large[term]
                    text += source[start:end]
                    continue
                if term.is_value:
                    stack.append((term, ~len(text)))
                for part in reversed(pieces):
                    stack.append(
                        part if isinstance(part, str) else (term.args[part.index], part.level)
                    )
        return "".join(text)

    def _show_small(self, term: Term, known: dict[Term, _Shown]) -> _Shown:
        """Recursion is twice as quick as a stack of our own, and safe at this size."""
        text, args = "", term.args
        if self.flat_lists and term.symbol.is_list and args and term.sort != STRING:  # most lines
            items = [known.get(arg) or self._show_small(arg, known) for arg in args]
            text = " ".join([inner if level > SEQUENCE else f"({inner})" for inner, level in items])
            return known.setdefault(term, (text, SEQUENCE))
        if term.symbol is LITERAL and type(term.value) is int and term.value >= 0:
            return known.setdefault(term, (str(term.value), ATOM))
        pieces, precedence = self._layouts.get(term.symbol) or self._built_in_layout(term)
        for piece in pieces:
            if isinstance(piece, str):
                text += piece
                continue
            arg = args[piece.index]
            inner, binding = known.get(arg) or self._show_small(arg, known)
            text += f"({inner})" if binding < piece.level else inner
        shown = known[term] = (text, precedence)
        return shown

    def show_trace(self, term: Term, memory: Memory | None = None) -> Iterator[str]:
        """Each reference step after `term`, which must have a normal form."""
        memory = memory or Memory()
        left, right, level = "", "", 0
        while (following := step(term)) is not term:
            term = following
            # Constructors around the one unfinished part will not change again. Keeping them as
            # text saves rebuilding them for each line, which is most of the work at depth 1,000.
            while (hole := self._only_open_hole(term)) is not None:
                opening, closing = self._around(term, hole, level, memory)
                left, right = left + opening, closing + right
                term, level = term.args[hole.index], hole.level
            yield left + self.show(term, memory, level) + right

    def _only_open_hole(self, term: Term) -> Hole | None:
        if term.symbol.kind is not Kind.CONSTRUCTOR:
            return None
        holes = (piece for piece in self.forms[term.symbol].pieces if isinstance(piece, Hole))
        unfinished = [hole for hole in holes if not term.args[hole.index].is_value]
        return unfinished[0] if len(unfinished) == 1 else None

    def _around(self, term: Term, hole: Hole, level: int, memory: Memory) -> tuple[str, str]:
        """The text of a term before and after one of its holes."""
        marked = [*term.args]
        marked[hole.index] = variable("\0", marked[hole.index].sort)
        opening, _, closing = self.show(term.symbol(*marked), memory, level).partition("\0")
        return opening, closing

    def tokens(self, term: Term, memory: Memory | None = None) -> list[str]:
        return self.token.findall(self.show(term, memory))

    def show_rule(self, rule: Rule) -> str:
        """A rule as an equation, with no variable named like one of the notation's words."""
        used = variables(rule.lhs)
        taken = self.vocabulary | {term.symbol.name for term in used}
        spare = (name for name in _short_names("xyzpqrst") if name not in taken)
        renamed = {
            v: variable(next(spare), v.sort) for v in used if v.symbol.name in self.vocabulary
        }
        return " = ".join(self.show(instantiate(side, renamed)) for side in (rule.lhs, rule.rhs))

    def _built_in_layout(self, term: Term) -> tuple[Sequence[str | Hole], int]:
        if term.symbol is LITERAL:
            if term.value.denominator != 1:
                return [str(term.value)], 0
            return [str(term.value)], NEGATIVE if term.value < 0 else ATOM
        if term.sort == CHARACTER and term.is_value:
            return [_quoted([term])], ATOM
        if not term.symbol.is_list:
            return [term.symbol.name], ATOM
        if term.sort == STRING:
            return _string_layout(term)
        if not term.args:
            return ["[]"], ATOM
        if self.flat_lists:
            return _spaced(max(len(term.args), _SMALL))[: 2 * len(term.args) - 1], SEQUENCE
        pieces: list[str | Hole] = []
        for index, item in enumerate(term.args):
            if item.sort == term.sort:
                pieces += [" ++ ", Hole(index, SEQUENCE + 1)]
            elif pieces and pieces[-1] == "]":
                pieces[-1:] = ["; ", Hole(index, 0), "]"]
            else:
                pieces += [" ++ ", "[", Hole(index, 0), "]"]
        return pieces[1:], SEQUENCE if pieces.count(" ++ ") > 1 else ATOM

    def permuted(self) -> Notation:
        """The same notation, with constructors called a, b, c… and functions f, g, h….

        Constructors with fields come first, which gives the paper's X0 = a, X1 = b, 01 = c.
        """
        own = [s for s, form in self.forms.items() if _is_renamed(s, form)]
        kept = {t for s, form in self.forms.items() if s not in own for t in form.tokens}
        forms = dict(self.forms)
        for kind, letters in ((Kind.FUNCTION, "fghk"), (Kind.CONSTRUCTOR, ascii_lowercase[:5])):
            names = (name for name in _short_names(letters) if name not in kept)
            for symbol in sorted(own, key=lambda s: not s.argument_sorts):
                if symbol.kind is kind:
                    forms[symbol] = _renamed(forms[symbol], names)
        return Notation(forms, flat_lists=self.flat_lists, bracketed=self.bracketed)


@lru_cache(maxsize=4)
def _spaced(items: int) -> Sequence[str | Hole]:
    """The layout of a flat list. That of a shorter one is a slice of it."""
    return [piece for index in range(items) for piece in (Hole(index, SEQUENCE + 1), " ")]


def _quoted(characters: Iterable[Term]) -> str:
    return '"' + "".join(character.value for character in characters).replace('"', '""') + '"'


def _string_layout(string: Term) -> tuple[Sequence[str | Hole], int]:
    """Known characters in quotes, and `++` around what is not known yet: `reverse "bc" ++ "a"`."""
    pieces: list[str | Hole] = []
    for is_known, run in groupby(enumerate(string.args), lambda item: item[1].is_value):
        if is_known:
            pieces += [" ++ ", _quoted(character for _, character in run)]
            continue
        for index, item in run:
            hole = Hole(index, SEQUENCE + 1)
            pieces += [" ++ ", *([hole] if item.sort == STRING else ["[", hole, "]"])]
    return pieces[1:] or ['""'], SEQUENCE if pieces.count(" ++ ") > 1 else ATOM


def _is_infix(form: Form) -> bool:
    first, last = form.pieces[0], form.pieces[-1]
    return len(form.pieces) > 1 and isinstance(first, Hole) and isinstance(last, Hole)


def _is_renamed(symbol: Symbol, form: Form) -> bool:
    is_built_in = symbol.kind in (Kind.OPERATOR, Kind.CONDITIONAL)
    is_built_in |= symbol.sort == BOOL and symbol.kind is Kind.CONSTRUCTOR
    return not is_built_in and any(map(_WORD.match, form.tokens))


def _renamed(form: Form, names: Iterator[str]) -> Form:
    pieces = (_WORD.sub(lambda _: next(names), p) if isinstance(p, str) else p for p in form.pieces)
    return Form(tuple(pieces), form.precedence)


def _short_names(letters: Iterable[str]) -> Iterator[str]:
    for round_number in count():
        for letter in letters:
            yield f"{letter}{round_number or ''}"
