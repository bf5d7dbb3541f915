"""Every way in which a reply may write each of a task's symbols."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from icl_harness.calculus import builtins
from icl_harness.calculus.forms import Form, Hole
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import BOOL, NUMBER, Kind, Symbol
from icl_harness.problems.task import Task
from icl_harness.rules.reading.items import NAME, Group, Item, Items, to_items, words_of

HOLE = "hole_"  # a shape's item `hole_2` stands for argument 2

# Models name a tree's constructors as their textbooks did, and order its fields that way too.
_EMPTY_NAMES = ("leaf", "empty", "nil", "null", "none", "tip")
_NODE_NAMES = ("node", "branch", "tree", "bin", "fork")
_SYNONYMS = {
    "&&": ("and", "andb", "∧"),
    "||": ("or", "orb", "∨"),
    "negb": ("not", "¬", "!"),
    "xorb": ("xor",),
    "max": ("maximum",),
    "=?": ("==",),
    "<=?": ("<=", "≤"),
    "<?": ("<",),
    "mod": ("%",),
}
_TURNED_ROUND = {"<=?": (">=", "≥", ">=?"), "<?": (">", ">?")}
_KEYWORDS = ("if", "then", "else", "nil")
LIST_WORDS = ("cons", "app", "append", "concat")


class Shape(NamedTuple):
    symbol: Symbol
    items: Items
    is_guess: bool = False  # fields in another order: tried only when nothing else fits


class Infix(NamedTuple):
    symbol: Symbol
    level: int
    order: tuple[int, int] = (0, 1)


def key(token: str) -> str:
    """`LEAF` is `Leaf`, and `X_0` and `XO` are `X0`. A single letter keeps its case."""
    return token if len(token) == 1 else token.lower().replace("_", "").replace("o", "0") or token


def applications(name: str, order: Sequence[int]) -> list[Items]:
    """`f a b`, `f(a, b)` and `f(a b)`."""
    return [(name, *items) for items in _sequences(order, wrapped=True)]


def _sequences(order: Sequence[int], *, wrapped: bool = False) -> list[Items]:
    holes: Items = tuple(f"{HOLE}{index}" for index in order)
    if len(holes) < 2:
        return [holes]
    listed = tuple(item for hole in holes for item in (",", hole))[1:]
    return [holes, (Group("(", listed),), (Group("(", holes),)] if wrapped else [holes, listed]


class Lexicon:
    def __init__(self, task: Task, notation: Notation) -> None:
        assert task.function is not None
        self.function, self.notation = task.function, notation
        self.shapes: list[Shape] = []
        self.infixes: dict[str, list[Infix]] = {}
        self.functions: dict[str, Symbol] = {}  # the task's own, by key
        self.constructors: set[str] = set()  # keys
        self.prefixes: set[str] = set()  # keys of constructors that put one symbol before a term
        self.suffixes: set[str] = set()
        self._datatypes = task.program.datatypes
        for symbol, form in notation.forms.items():
            self._add(symbol, form)
        self._add_built_ins(builtins.Z if task.program.signed else builtins.NAT)
        self.entries = {name for name, own in self.functions.items() if own is self.function}
        self.entry = min(self.entries, default=self.function.name)
        spelt = (word for shape in self.shapes for word in words_of(shape.items))
        self._words = {
            *map(key, (*spelt, *self.infixes, *_KEYWORDS, *LIST_WORDS)),
            *self.constructors,
        }

    def knows(self, word: str) -> bool:
        return key(word) in self._words or key(word) in self.functions

    def is_constructor(self, item: Item) -> bool:
        return isinstance(item, str) and key(item) in self.constructors

    def is_variable(self, word: str) -> bool:
        is_reserved = self.is_constructor(word) and word not in _NODE_NAMES
        return (
            bool(re.fullmatch(NAME, word))
            and not is_reserved
            and word not in ("true", "false", *_KEYWORDS)
        )

    def is_entry(self, name: str) -> bool:
        """Whether it is the task's own name for its function."""
        return key(name) in self.entries

    def _add(self, symbol: Symbol, form: Form) -> None:
        if symbol.kind is Kind.CONDITIONAL:
            return
        pieces = (f" {HOLE}{p.index} " if isinstance(p, Hole) else p for p in form.pieces)
        items, fields = to_items("".join(pieces)), range(len(symbol.argument_sorts))
        own = [token for token in form.tokens if token[0].isalnum()]
        names = own[:1] + [symbol.name] * (len(symbol.name) > 1 and symbol.name.isidentifier())
        if symbol.kind is Kind.FUNCTION:
            self.functions |= {key(name): symbol for name in names}
            return
        if symbol.kind is Kind.CONSTRUCTOR and symbol.sort != BOOL:
            aliases = [
                alias for alias in self._aliases(symbol) if alias not in map(str.lower, names)
            ]
            names += aliases
            self.constructors.update(map(key, names + own))
            if own and symbol.argument_sorts == (symbol.sort,):
                (self.prefixes if items[0] == own[0] else self.suffixes).update(map(key, names))
        if len(items) == 3 and len(fields) == 2 and isinstance(form.pieces[1], str):
            first, last = form.pieces[0], form.pieces[-1]
            if isinstance(first, Hole) and isinstance(last, Hole) and isinstance(items[1], str):
                infix = Infix(symbol, form.precedence, (first.index, last.index))
                self.infixes.setdefault(key(items[1]), []).append(infix)
                items = ()
        shapes = [items] if items else []
        if not form.tokens:
            holes = [piece.index for piece in form.pieces if isinstance(piece, Hole)]
            shapes += _sequences(holes) + applications(f"{HOLE}{holes[0]}", holes[1:])
        # Where a constructor is written after its field, one written before it means another thing.
        if own and items and items[0] != own[0]:
            shapes += [tuple(name if i == own[0] else i for i in items) for name in names]
            names = []
        shapes += [shape for name in names for shape in applications(name, fields)]
        self.shapes += [Shape(symbol, shape) for shape in dict.fromkeys(shapes)]
        for name in names if self._aliases(symbol) else []:
            for order in _other_orders(symbol.argument_sorts):
                self.shapes += [Shape(symbol, shape, True) for shape in applications(name, order)]

    def _aliases(self, symbol: Symbol) -> Sequence[str]:
        family = self._datatypes.get(symbol.sort, ())
        branches = sorted(other.argument_sorts.count(symbol.sort) for other in family)
        if branches != [0, 2] or all(other.argument_sorts for other in family):
            return ()
        taken = {key(other.name) for other in family if other is not symbol}
        names = _NODE_NAMES if symbol.argument_sorts else _EMPTY_NAMES
        return [name for name in names if key(name) not in taken]

    def _add_built_ins(self, operators: dict[str, Symbol]) -> None:
        """Rules may compute with any operator, and not only with those of the task's rules."""
        usable = {BOOL, NUMBER} if self.notation.has_numbers else set(self.notation.sorts)
        for name, symbol in operators.items():
            if not usable >= {symbol.sort, *symbol.argument_sorts}:
                continue
            fields = range(len(symbol.argument_sorts))
            for spelling in (name, *_SYNONYMS.get(name, ())):
                if name in builtins.INFIX and not spelling.endswith("b"):
                    infix = Infix(symbol, builtins.INFIX[name])
                    self.infixes.setdefault(key(spelling), []).append(infix)
                if name not in builtins.INFIX or spelling.isalpha():
                    self.shapes += [Shape(symbol, s) for s in applications(spelling, fields)]
            for spelling in _TURNED_ROUND.get(name, ()):
                self.infixes[spelling] = [Infix(symbol, builtins.INFIX[name], (1, 0))]
        if "opp" in operators:
            self.shapes.append(Shape(builtins.NEGATE, ("-", f"{HOLE}0")))


def _other_orders(sorts: Sequence[str]) -> Iterator[tuple[int, ...]]:
    """Orders of the fields in which those of one sort keep theirs: `Node l v r`."""
    for order in list(permutations(range(len(sorts))))[1:] if len(sorts) < 5 else []:
        if sorted(order, key=sorts.__getitem__) == sorted(range(len(sorts)), key=sorts.__getitem__):
            yield order


@lru_cache(maxsize=64)
def lexicon_of(task: Task, notation: Notation) -> Lexicon:
    return Lexicon(task, notation)
