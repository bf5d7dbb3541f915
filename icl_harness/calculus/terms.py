"""Symbols, terms and rules.

Terms are interned, so equal terms are the same object and `is` compares them at any depth.
Nothing here, or in code that handles a problem or a reply, recurses on Python's stack over a term.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Protocol

from icl_harness.errors import LimitError

if TYPE_CHECKING:
    from icl_harness.calculus.execution import Execution

Number = int | Fraction
# What a call's value is: what it returns or, if that is always None, the text that it prints or
# the argument that it changes, as it stands afterwards.
Outcome = Literal["returned", "printed", "changed"]

# A sort is the name of a datatype, one of these, or "list " and a sort.
NUMBER = "number"
BOOL = "bool"
CHARACTER = "<character>"
STRING = f"list {CHARACTER}"

MAX_TERM_SIZE = 1_000_000
MAX_NUMBER_BITS = 10_000


class Kind(Enum):
    CONSTRUCTOR = auto()
    FUNCTION = auto()  # reduces by its rules, or is `native`
    CONDITIONAL = auto()  # also has rules, but is built in, and needs only its first argument
    OPERATOR = auto()  # reduces by `compute`, once its arguments are values
    LIST = auto()
    LITERAL = auto()
    VARIABLE = auto()


class Native(Protocol):
    """A function whose meaning is found by running it. Each method takes a call on values."""

    is_cached: bool  # when one of its calls is repeated, it gives its value and makes no other
    outcome: Outcome
    changed: tuple[str, ...]  # the parameters that it may change. Several make a tuple as a value

    @property
    def has_state(self) -> bool:
        """It does not recurse, or it changes its arguments."""

    def value(self, call: Term) -> Term | None:
        """None if the call raises."""

    def calls(self, call: Term) -> Sequence[Term]:
        """Those that it makes directly, in order."""

    def step(self, call: Term) -> Term | None:
        """The expression that it returns, with its calls still in it. None if there is none."""

    def value_given(self, call: Term, values: Mapping[Term, Term]) -> Term | None:
        """Its value if the calls that it makes directly have these. None if it then raises."""

    def asides(self, call: Term) -> Sequence[Term]:
        """Its calls of helpers that do not recurse. They are true work, but no part of `calls`."""

    def execution(self, call: Term, changed: Mapping[int, Term] = {}) -> Execution:
        """The events of its run, which end with its `return`. Raises `LimitError` for too many.

        The assignment or condition at each index of `changed` takes that value, and the run goes
        on from there. If it then raises or does not end, these are its events so far.
        """

    def fault(self, call: Term) -> str:
        """Why the call cannot be a problem, in words that follow its name, or nothing."""

    @property
    def lacks_steps(self) -> str:
        """Why `step` is None for all its calls, or nothing."""


@dataclass(eq=False, slots=True, repr=False)
class Symbol:
    name: str
    kind: Kind
    sort: str
    argument_sorts: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    rules: list[Rule] = field(default_factory=list)
    compute: Callable[..., Term | None] | None = None
    native: Native | None = None
    by_value: bool = False  # its rules wait until all its arguments are values
    principal: int = 0  # the argument that a function recurses on
    terminates: bool = False  # proven, by the check for structural recursion
    is_data: bool = field(init=False)
    is_list: bool = field(init=False)

    def __post_init__(self) -> None:
        self.is_data = self.kind in (Kind.CONSTRUCTOR, Kind.LIST, Kind.LITERAL)
        self.is_list = self.kind is Kind.LIST

    def __call__(self, *args: Term) -> Term:
        return build(self, args)

    def __repr__(self) -> str:
        return self.name


class Term:
    """Made by `build`, `literal`, `constant` or `variable`, never directly."""

    __slots__ = (
        "__weakref__",
        "args",
        "is_normal",
        "is_value",
        "normal",
        "record",
        "reduct",
        "size",
        "symbol",
        "value",
    )

    symbol: Symbol
    args: tuple[Term, ...]
    value: Any  # of a literal, which has a `Number`, or of a constant
    size: int
    is_value: bool  # data all the way down
    is_normal: bool  # a value, or found to be stuck
    # The reducer's memory: the normal form, and the result of one contraction at the root.
    normal: Term | None
    reduct: Term | None
    # What a `Native` remembers of this call. In a weak table, each call of a deep recursion would
    # be freed from inside the callback of the one before, until Python's stack ran out.
    record: Any

    @property
    def sort(self) -> str:
        return self.symbol.sort

    def __repr__(self) -> str:
        if self.symbol.kind is Kind.LITERAL:
            return str(self.value)
        return f"<{self.symbol.name}, size {self.size}>" if self.args else self.symbol.name


@dataclass(frozen=True, slots=True)
class Rule:
    lhs: Term
    rhs: Term


LITERAL = Symbol("literal", Kind.LITERAL, NUMBER)
# The S of nat. `S 2` and `3` are one term, as they are in Coq.
SUCCESSOR = Symbol("S", Kind.OPERATOR, NUMBER, (NUMBER,), compute=lambda _: None)


class _Entry(weakref.ref[Term]):
    __slots__ = ("key",)
    key: object


# Weak, so that checking an endless stream of replies takes constant memory.
_interned: dict[object, _Entry] = {}
_interning = threading.RLock()


def _forget(entry: _Entry) -> None:
    with _interning:
        if _interned.get(entry.key) is entry:
            del _interned[entry.key]


def _create(key: object, symbol: Symbol, args: tuple[Term, ...], value: Any = 0) -> Term:
    size, is_value = 1, symbol.is_data
    for arg in args:
        size += arg.size
        if not arg.is_value:
            is_value = False
    if size > MAX_TERM_SIZE:
        raise LimitError(f"a term has more than {MAX_TERM_SIZE:,} parts")
    term = Term()
    term.symbol, term.args, term.value, term.size = symbol, args, value, size
    term.is_value = term.is_normal = is_value
    term.normal = term.reduct = term.record = None
    entry = _Entry(term, _forget)
    entry.key = key
    if _interned.setdefault(key, entry) is entry:  # one atomic step, so it needs no lock
        return term
    with _interning:
        if (made_meanwhile := _interned.setdefault(key, entry)()) is not None:
            return made_meanwhile
        _interned[key] = entry
    return term


def literal(value: Number) -> Term:
    entry = _interned.get(value)
    if entry is not None and (term := entry()) is not None:
        return term
    if max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_NUMBER_BITS:
        raise LimitError(f"a number has more than {MAX_NUMBER_BITS:,} bits")
    return _create(value, LITERAL, (), value.numerator if value.denominator == 1 else value)


def constant(value: Hashable, sort: str) -> Term:
    """An atom that is not one of the calculus's own numbers: a character, or a Python value."""
    key = (sort, type(value), value.hex() if isinstance(value, float) else value)
    entry = _interned.get(key)
    if entry is not None and (term := entry()) is not None:
        return term
    return _create(key, constant_symbol(sort), (), value)


@cache
def constant_symbol(sort: str) -> Symbol:
    return Symbol("constant", Kind.LITERAL, sort)


def build(symbol: Symbol, args: tuple[Term, ...] = ()) -> Term:
    """Apply a symbol. Lists are flat: an item of the list's own sort is spliced in."""
    if symbol.is_list:
        items: list[Term] = []
        for arg in args:
            if arg.symbol is symbol:
                items += arg.args
            else:
                items.append(arg)
        if len(items) == 1 and items[0].symbol.sort == symbol.sort:
            return items[0]
        args = tuple(items)
    elif symbol is SUCCESSOR and args[0].symbol is LITERAL:
        return literal(args[0].value + 1)
    key = (symbol, args)
    entry = _interned.get(key)
    if entry is not None and (term := entry()) is not None:
        return term
    return _create(key, symbol, args)


def variable(name: str, sort: str) -> Term:
    return build(_variable_symbol(name, sort))


@cache
def _variable_symbol(name: str, sort: str) -> Symbol:
    return Symbol(name, Kind.VARIABLE, sort)


@cache
def list_symbol(sort: str) -> Symbol:
    return Symbol("list", Kind.LIST, sort)


def list_of(sort: str) -> str:
    return f"list {sort}"


def element_of(sort: str) -> str | None:
    """The sort of a list sort's elements. None for any other sort."""
    return sort[5:] if sort.startswith("list ") else None


def items_of(term: Term) -> tuple[Term, ...]:
    """What a term adds to a list that it is spliced into."""
    return term.args if term.symbol.is_list else (term,)


def subterms(*terms: Term) -> Iterator[Term]:
    """Every occurrence of a sub-term, parents first and left to right."""
    stack = list(reversed(terms))
    while stack:
        term = stack.pop()
        yield term
        stack += reversed(term.args)


def fingerprint(term: Term) -> tuple[object, ...]:
    """Stands for a term in a large set, without keeping it and all its reductions alive."""
    return tuple(
        part.value
        if part.symbol is LITERAL
        else part.symbol
        if part.symbol.argument_sorts
        else (part.symbol, len(part.args), part.value)
        for part in subterms(term)
    )


def variables(*terms: Term) -> list[Term]:
    found = (term for term in subterms(*terms) if term.symbol.kind is Kind.VARIABLE)
    return list(dict.fromkeys(found))


def rewrite(term: Term, replacement: Callable[[Term], Term | None]) -> Term:
    """Replace the outermost sub-terms for which `replacement` gives a term. Values are skipped."""
    # Each term that is being rebuilt, with its arguments still to see and those that are done.
    stack: list[tuple[Term, Iterator[Term], list[Term]]] = [(term, iter([term]), [])]
    while True:
        parent, args, done = stack[-1]
        for arg in args:
            replaced = arg if arg.is_value else replacement(arg)
            if replaced is None:
                stack.append((arg, iter(arg.args), []))
                break
            done.append(replaced)
        else:
            stack.pop()
            if not stack:
                return done[0]
            stack[-1][2].append(build(parent.symbol, tuple(done)))


def occurrences(term: Term, *, in_values: bool = True) -> Iterator[tuple[Term, Context]]:
    """Each sub-term, with a function that gives the whole term with another in its place."""
    stack: list[tuple[Term, Context]] = [(term, Context())]
    while stack:
        term, context = stack.pop()
        yield term, context
        if in_values or not term.is_value:
            for index in reversed(range(len(term.args))):
                stack.append((term.args[index], Context(term, index, context)))


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Context:
    """A term with a hole: argument `index` of `parent`, which itself lies in `outer`."""

    parent: Term | None = None
    index: int = 0
    outer: Context | None = None

    def __call__(self, term: Term) -> Term:
        context: Context | None = self
        while context is not None and context.parent is not None:
            args, index = context.parent.args, context.index
            term = build(context.parent.symbol, (*args[:index], term, *args[index + 1 :]))
            context = context.outer
        return term
