"""What the spans of one text mean: the notation's terms, with the text's names and short forms."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from icl_harness.calculus.similarity import content, is_near
from icl_harness.calculus.terms import NUMBER, Kind, Symbol, Term, subterms, variables
from icl_harness.claims import Where
from icl_harness.reading.dialects import Dialect
from icl_harness.reading.dialects.base import CLOSERS, OPENERS
from icl_harness.reading.rows import Span

_LONGEST_SHORT_FORM = 16  # tokens
_LEAST_COPIED = 4  # tokens: a shorter term is like too many others


class Side(NamedTuple):
    """A span, and what it means."""

    span: Span
    term: Term | None
    is_garbled: bool = False  # it has only numbers and the task's tokens, and still no meaning
    is_mended: bool = False  # it has a meaning, but not as it is written
    is_guess: bool = False  # it calls a function that we can only take to be the task's
    where: Where = ()  # the arguments of a call that leaves the others out

    @property
    def is_value(self) -> bool:
        return self.term is not None and self.term.is_value

    @property
    def is_call(self) -> bool:
        return self.term is not None and self.term.symbol.kind is Kind.FUNCTION


class TermReader:
    def __init__(self, problem: Term, dialect: Dialect, *, is_thinking: bool) -> None:
        self.problem, self._dialect, self._notation = problem, dialect, dialect.notation
        self._owes_form = not is_thinking  # thinking may make up a shorthand of its own
        self._sorts = {
            first: (first, *(other for other in self._notation.sorts if other != first))
            for first in (problem.sort, NUMBER, *self._notation.sorts)
        }
        self.defined: dict[str, Term] = {}  # by the text itself
        rules = [rule for function in dialect.functions.values() for rule in function.rules]
        self._rule_variables = {each.symbol.name for rule in rules for each in variables(rule.lhs)}

    def end_row(self) -> None:
        """A rule's variables get a new value at every step, whether or not the text says so."""
        if self.defined:
            passing = self._rule_variables if self._dialect.keeps_names else list(self.defined)
            for name in passing:
                self.defined.pop(name, None)

    def side(self, span: Span, like: Term | None = None, *, is_step: bool = False) -> Side:
        """As a term of the sort of `like`. `is_step`: it keeps to the form of the examples."""
        dialect, tokens, is_guess = self._dialect, span.tokens, False
        sort = like.sort if like else self.problem.sort
        sorts = (sort,) if like and sort == self.problem.sort else self._sorts.get(sort, (sort,))
        if span.is_foreign:
            tokens, is_guess = self._in_full(tokens)
        where: Where = ()
        is_own = not span.is_foreign or all(map(self._is_known, tokens))
        if not (is_step and is_own) and not dialect.functions.keys().isdisjoint(tokens):
            term, where = self._with_short_calls(tokens, sorts)
        else:
            term = None
        term = term or self._meaning(tokens, sorts, is_foreign=span.is_foreign)
        is_mended = term is None
        for mended in _mended(span, tokens, like, dialect, is_step=is_step) if is_mended else ():
            if term := self._meaning(mended, sorts, is_foreign=span.is_foreign):
                break
        if term is None:
            is_known = all(t.isdecimal() or t in ",;" or dialect.is_own(t) for t in tokens)
            is_garbled = self._owes_form and is_known and any(map(dialect.is_own, tokens))
            return Side(span, None, is_garbled)
        is_wrapped = term.symbol.is_list and len(term.args) == 1 and tokens[0] != "["
        if is_wrapped and like is None and term.args[0].symbol.kind is Kind.FUNCTION:
            term = term.args[0]  # a call that gives one item, and not the list of it
        return Side(span, term, False, is_mended, is_guess, where)

    def definition(self, span: Span) -> Side:
        """A lone number is a number, and not the list of it."""
        if len(span.tokens) == 1 and NUMBER in self._notation.sorts:
            return Side(span, self._meaning(span.tokens, self._sorts[NUMBER], is_foreign=True))
        return self.side(span)

    def call_on(self, side: Side) -> Term | None:
        """The function called on an input that stands alone, or on the sub-tree with this root."""
        function = self.problem.symbol
        if function.kind is not Kind.FUNCTION or len(self.problem.args) != 1 or not side.is_value:
            return None
        tokens, sort = side.span.tokens, self.problem.args[0].sort
        given = self._subtrees.get(tokens[0]) if len(tokens) == 1 else None
        given = given or self._meaning(tokens, (sort,), is_foreign=side.span.is_foreign)
        return function(given) if given else None

    def copies_problem(self, span: Span) -> bool:
        original = self._problem_content
        if len(span.tokens) < len(original) * 0.75 or len(span.tokens) < 3:
            return False
        copy = content(span.tokens)
        return len(copy) >= _LEAST_COPIED and is_near(copy, original)

    def lists_problem(self, span: Span) -> bool:
        """Whether its numbers stand in the problem in this order, or it has none."""
        given = iter(self._problem_content)
        return all(token in given for token in span.tokens if token.isdecimal())

    def is_in_problem(self, term: Term) -> bool:
        """Whether it is written there, or is the function called on what is."""
        parts = self._parts
        is_call = term.symbol is self.problem.symbol and term.symbol.kind is Kind.FUNCTION
        return term in parts or (is_call and all(arg in parts for arg in term.args))

    def _is_known(self, token: str) -> bool:
        return token in ",;{}[]" or token in self.defined or self._dialect.is_own(token)

    def _meaning(
        self, tokens: tuple[str, ...], sorts: tuple[str, ...], *, is_foreign: bool
    ) -> Term | None:
        names = (
            self._given_names | self.defined if is_foreign and self.defined else self._given_names
        )
        return self._dialect.meaning(tokens, sorts, names)

    @cached_property
    def _given_names(self) -> dict[str, Term]:
        """A program's variables and tests, and the problem's strings without their quotes."""
        notation = self._notation
        texts = (p for p in (self._parts if notation.variables else ()) if isinstance(p.value, str))
        strings = {t.value: t for t in texts if t.value.isidentifier()}
        names = strings | dict(notation.variables) | dict(notation.conditions)
        return {name: term for name, term in names.items() if name not in notation.constants}

    @cached_property
    def _parts(self) -> set[Term]:
        return set(subterms(self.problem))

    @cached_property
    def _problem_content(self) -> list[str]:
        return content(self._notation.tokens(self.problem))

    def _in_full(self, tokens: tuple[str, ...]) -> tuple[tuple[str, ...], bool]:
        """`P[…]` and `post(…)` are calls of `postorder`. So may `T(…)` be, but that is a guess."""
        dialect, is_guess = self._dialect, False
        full = [token.lower() if token.lower() in self.defined else token for token in tokens]
        for index, (token, following) in enumerate(pairwise(full)):
            if following not in OPENERS or not token[0].isalpha() or self._is_known(token):
                continue
            if token in self._notation.variables or (index and full[index - 1] == "."):
                continue
            meant = [word for word in dialect.functions if _abbreviates(token, word)]
            if dialect.function_word and (meant or len(token) == 1):
                full[index] = meant[0] if meant else dialect.function_word
                full[index] = (
                    dialect.function_word if dialect.function_word in meant else full[index]
                )
                is_guess |= not meant
        return tuple(full), is_guess

    def _with_short_calls(
        self, tokens: tuple[str, ...], sorts: tuple[str, ...]
    ) -> tuple[Term | None, Where]:
        """`inorder(394)` names a sub-tree by its root, and `search(lo=0)` leaves arguments out."""
        spelt, calls, at = list[str](), dict[str, Term](), 0
        where: Where = ()
        while at < len(tokens):
            function = self._dialect.functions.get(tokens[at])
            written = _short_call_at(tokens, at) if function else ()
            call = None
            if function and written:
                call, where = self._in_short(function, written[2:-1]) or (None, where)
            spelt.append(f"call{at}" if call else tokens[at])
            if call:
                calls[spelt[-1]] = call
            at += len(written) if call else 1
        if not calls:
            return None, ()
        names = self._given_names | self.defined | calls
        return self._dialect.meaning(tuple(spelt), sorts, names), where if len(calls) == 1 else ()

    def _in_short(self, function: Symbol, inside: Sequence[str]) -> tuple[Term, Where] | None:
        numbers = [token for token in inside if token.isdecimal()]
        is_label = "..." in inside or (len(inside) <= 2 and all(map(str.isalpha, inside[:-1])))
        if numbers and is_label and len(function.parameters) == 1:
            tree = self._subtrees.get(numbers[0])
            fits = tree and function.argument_sorts == (tree.sort,)
            return (function(tree), ()) if tree and fits else None
        known = self._notation.variables
        names = [self._notation.variable_name(name) for name in function.parameters]
        given = dict(part.partition("=")[::2] for part in "".join(inside).split(","))
        if not (given.keys() < set(names) <= known.keys() and all(given.values())):
            return None
        values = {n: self._dialect.meaning((text,), (function.sort,)) for n, text in given.items()}
        if len(where := tuple((known[n], v) for n, v in values.items() if v)) < len(values):
            return None
        return function(*(values.get(name) or known[name] for name in names)), where

    @cached_property
    def _subtrees(self) -> dict[str, Term | None]:
        """The problem's, by the label at their root. None for a label that several have."""
        trees: dict[str, Term | None] = {}
        for part in self._parts:
            is_node = part.symbol.kind is Kind.CONSTRUCTOR and len(part.symbol.argument_sorts) > 1
            for field in part.args if is_node else ():
                if field.symbol.kind is Kind.LITERAL and type(field.value) is int:
                    trees[str(field.value)] = None if str(field.value) in trees else part
        return trees


def _mended(
    span: Span, tokens: tuple[str, ...], like: Term | None, dialect: Dialect, *, is_step: bool
) -> Iterator[tuple[str, ...]]:
    """What tokens that form no term may be meant as. A step is taken as it is written."""
    gaps = [
        index
        for index, (left, right) in enumerate(pairwise(tokens), 1)
        if (left == ")" or left[0].isdecimal()) and right == "("
    ]
    is_explained = len(gaps) == 1 and gaps[0] <= 2 and tokens[-1] == ")"
    if is_explained and not (is_step or span.is_foreign):
        yield tokens[: gaps[0]]  # `11 (5 + 6)`
    had_product = like is None or any(part.symbol.name == "*" for part in subterms(like))
    is_product = is_step or all(tokens[gap - 1] == ")" for gap in gaps)  # `5 (25)` may explain
    if gaps and is_product and had_product and "*" in dialect.vocabulary:
        yield tuple(" * ".join(" ".join(p) for p in _cut(tokens, gaps)).split())
    if not is_step and (whole := _balanced(tokens)) != tokens and whole:
        yield whole


def _cut(tokens: tuple[str, ...], places: list[int]) -> Iterator[tuple[str, ...]]:
    return (tokens[start:end] for start, end in pairwise([0, *places, len(tokens)]))


def _balanced(tokens: tuple[str, ...]) -> tuple[str, ...]:
    """Without the brackets that have no partner."""
    opened: list[int] = []
    lone: set[int] = set()
    for index, token in enumerate(tokens):
        if token in OPENERS:
            opened.append(index)
        elif token in CLOSERS:
            opened.pop() if opened else lone.add(index)
    lone.update(opened)
    return tuple(token for index, token in enumerate(tokens) if index not in lone)


def _short_call_at(tokens: tuple[str, ...], at: int) -> tuple[str, ...]:
    """A short call that leaves something out, or has no bracket inside it."""
    call, depth = tokens[at : at + _LONGEST_SHORT_FORM], 0
    for end, token in enumerate(call[1:], 2):
        depth += (token in OPENERS) - (token in CLOSERS)
        if depth <= 0:
            is_flat = OPENERS.keys().isdisjoint(call[2:end])
            return call[:end] if end > 3 and (is_flat or "..." in call[:end]) else ()
    return ()


def _abbreviates(short: str, word: str) -> bool:
    """From the start of any of its words. A lone `C` is a binomial sooner than `count_paths`."""
    letters, rest = iter(word.lower()), word.partition("_")[2]
    fits = short[0].lower() == word[0].lower() and all(each in letters for each in short.lower())
    return (fits and not (short == "C" and rest)) or bool(rest and _abbreviates(short, rest))
