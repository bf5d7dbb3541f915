"""Python values as terms, and back. Neither direction recurses, or runs any of a task's code."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from itertools import chain
from typing import Any, TypeVar, cast

from icl_harness.calculus.terms import (
    MAX_NUMBER_BITS,
    MAX_TERM_SIZE,
    Kind,
    Symbol,
    Term,
    build,
    constant,
    constant_symbol,
    subterms,
)
from icl_harness.languages.python.fuel import Exhausted

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Lambda:
    """A function that a table's row gives as an argument. It is written as the row has it."""

    text: str
    function: Callable[..., Any]

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.function(*args, **keywords)

    def __repr__(self) -> str:
        return self.text


_SYMBOL = "__symbol__"
VALUE = "value"  # the one sort
CONSTANT = constant_symbol(VALUE)
ATOMS = frozenset({int, bool, float, str, bytes, type(None), Fraction, range, Lambda})
CONTAINERS: dict[type, Symbol] = {
    kind: Symbol(kind.__name__, Kind.CONSTRUCTOR, VALUE)
    for kind in (list, tuple, set, frozenset, dict, deque)
}
LIST, TUPLE, SET, FROZENSET, DICT, DEQUE = CONTAINERS.values()
_BUILDERS: dict[Symbol, Callable[[list[Any]], Any]] = {s: kind for kind, s in CONTAINERS.items()}
_BUILDERS[DICT] = lambda items: dict(zip(items[::2], items[1::2], strict=True))


class Unwritable(Exception):
    """No reply could write this value, such as a function. The text says what it is."""


@dataclass(frozen=True)
class Signature:
    names: tuple[str, ...]
    positional: int  # the others go by keyword
    defaults: Mapping[str, Term] = field(default_factory=dict)
    is_variadic: bool = False  # more arguments may follow those that have names
    memos: frozenset[str] = (
        frozenset()
    )  # these only cache, so a call is the same whatever they hold

    def bind(
        self, args: Sequence[T], keywords: Mapping[str, T], default: Callable[[Term], T]
    ) -> list[T]:
        """All the arguments, in order. Raises `TypeError` as the call would."""
        if len(args) > self.positional and not self.is_variadic:
            raise TypeError("too many arguments")
        bound, rest = list(args), self.names[len(args) :]
        if unknown := keywords.keys() - rest:
            raise TypeError(f"`{min(unknown)}` is out of place")
        for name in rest:
            if name not in keywords and name not in self.defaults:
                raise TypeError(f"`{name}` is missing")
            bound.append(keywords[name] if name in keywords else default(self.defaults[name]))
        return self.without_memos(bound, default)

    def without_memos(self, bound: list[T], default: Callable[[Term], T]) -> list[T]:
        for name in self.memos:
            bound[self.names.index(name)] = default(self.defaults[name])
        return bound


class Class(Symbol):
    """One of the file's classes. `parameters` are the attributes that an instance has."""

    def __init__(self, kind: type, attributes: Sequence[str], *, is_frozen: bool) -> None:
        sorts = (VALUE,) * len(attributes)
        super().__init__(kind.__name__, Kind.CONSTRUCTOR, VALUE, sorts, tuple(attributes))
        self.is_frozen = is_frozen  # nothing assigns to an attribute of a finished instance
        self.signature = Signature(self.parameters, len(attributes))
        self.stand_for(kind)

    def stand_for(self, kind: type) -> None:
        """A class that holds state is made anew for each run."""
        self.type: Any = kind
        setattr(kind, _SYMBOL, self)

    def instance(self, values: Sequence[Any]) -> Any:
        if issubclass(self.type, tuple):
            return tuple.__new__(self.type, values)
        instance = object.__new__(self.type)
        for name, value in zip(self.parameters, values, strict=True):
            object.__setattr__(instance, name, value)
        return instance


def atom(value: Any) -> Term:
    if type(value) is int and value.bit_length() > MAX_NUMBER_BITS:
        raise Exhausted(f"makes a number of more than {MAX_NUMBER_BITS:,} bits")
    return constant(value, VALUE)


def class_of(value: object) -> Class | None:
    return type(value).__dict__.get(_SYMBOL)


def _opened(value: Any) -> tuple[Symbol, Iterable[Any]]:
    if (own := class_of(value)) is not None:
        try:
            return own, [object.__getattribute__(value, name) for name in own.parameters]
        except AttributeError:
            raise Unwritable(f"an unfinished {own.name}") from None
    if isinstance(value, dict):
        return DICT, chain.from_iterable(value.items())
    for kind, symbol in CONTAINERS.items():
        if isinstance(value, kind):
            return symbol, cast(Iterable[Any], value)
    raise Unwritable(f"a value of type {type(value).__name__}")


def _order(term: Term) -> list[tuple[str, Any]]:
    return [
        ("", part.value)
        if part.symbol is CONSTANT and isinstance(part.value, int | float | Fraction)
        else (part.symbol.name, part.value if type(part.value) is str else repr(part.value))
        for part in subterms(term)
    ]


class Encoder:
    """Remembers what cannot change, since each call of a recursion gets much the same data."""

    def __init__(self) -> None:
        self._known: dict[int, Term] = {}
        self._kept: list[object] = []  # so that no id is used again

    def __call__(self, value: Any) -> Term:
        known, parts = self._known, 0
        if type(value) in ATOMS:
            return atom(value)
        # What is being encoded: the object, its symbol, its parts to do and those done.
        stack: list[tuple[Any, Symbol, Iterator[Any], list[Term]]] = [
            (None, LIST, iter([value]), [])
        ]
        changeable, inside = [False], set[int]()
        while True:
            whole, symbol, items, done = stack[-1]
            for item in items:
                if (term := known.get(id(item))) is not None:
                    done.append(term)
                elif type(item) in ATOMS or isinstance(item, Enum):
                    done.append(self._keep(item, atom(item)))
                elif id(item) in inside:
                    raise Unwritable("a value that holds itself")
                else:
                    inner, contents = _opened(item)
                    stack.append((item, inner, iter(contents), []))
                    inside.add(id(item))
                    changeable.append(not getattr(inner, "is_frozen", inner is TUPLE))
                    break
            else:
                stack.pop()
                if not stack:
                    return done[0]
                inside.remove(id(whole))
                if (parts := parts + len(done)) > MAX_TERM_SIZE:
                    raise Exhausted("makes too large a value")
                if symbol is SET or symbol is FROZENSET:
                    done.sort(key=_order)
                term = build(symbol, tuple(done))
                stack[-1][3].append(term)
                is_changeable = changeable.pop()
                changeable[-1] |= is_changeable
                self._finish(whole, term, is_changeable=is_changeable)

    def _finish(self, value: object, term: Term, *, is_changeable: bool) -> None:
        if not is_changeable:
            self._keep(value, term)

    def _keep(self, value: object, term: Term) -> Term:
        self._known[id(value)] = term
        self._kept.append(value)
        return term


class Mirror(Encoder):
    """Remembers every value until it is told to `forget` it. So a variable that has not changed
    takes no time, however large it is."""

    def __init__(self) -> None:
        super().__init__()
        self._holders: dict[int, set[int]] = {}
        self.parts = 0  # of all the collections that it has had to encode

    def _finish(self, value: object, term: Term, *, is_changeable: bool) -> None:
        self._keep(value, term)
        self.parts += len(term.args)
        if any(arg.symbol is not CONSTANT for arg in term.args):
            for item in parts_of(value):
                if type(item) not in ATOMS:
                    self._holders.setdefault(id(item), set()).add(id(value))

    def known(self, value: object) -> Term | None:
        return self._known.get(id(value))

    def forget(self, value: object) -> None:
        """It may have changed, and with it all that holds it."""
        stale = [id(value)]
        for each in stale:
            if self._known.pop(each, None) is not None:
                stale += self._holders.pop(each, ())


def parts_of(value: Any) -> Iterable[Any]:
    """Nothing, for an atom or a value that no term can write."""
    try:
        return _opened(value)[1]
    except Unwritable:
        return ()


def encode(value: Any) -> Term:
    return Encoder()(value)


def decode(term: Term) -> Any:
    """A fresh object. Only a set or a dict of instances runs their code, to hash them."""
    done: list[Any] = []
    for part in reversed(list(subterms(term))):
        symbol = part.symbol
        if symbol is CONSTANT:
            done.append(part.value)
            continue
        start = len(done) - len(part.args)
        items = done[start:][::-1]
        make = symbol.instance if isinstance(symbol, Class) else _BUILDERS[symbol]
        done[start:] = [make(items)]
    return done[0]


def weight(*terms: Term) -> int:
    """The number of parts, where each character of a string and each item of a range is one."""
    return sum(
        1 + len(part.value) if type(part.value) in (str, bytes, range) else 1
        for part in subterms(*terms)
    )
