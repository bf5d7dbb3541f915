"""The shapes of inputs: constructors in prefix order, with a place for each number or character."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from math import gcd
from typing import Literal, NamedTuple

from icl_harness.calculus.builtins import FALSE, TRUE
from icl_harness.calculus.terms import (
    BOOL,
    CHARACTER,
    LITERAL,
    MAX_TERM_SIZE,
    NUMBER,
    Kind,
    Symbol,
    Term,
    build,
    constant_symbol,
    element_of,
    list_symbol,
)
from icl_harness.errors import LimitError
from icl_harness.problems.choices import Chooser

Shape = Literal["random", "full", "left", "right"]
Skeleton = list[Symbol]
LETTER = constant_symbol(CHARACTER)

# Beside the longest path, a node has 1.2 children on average and at most 6 in 10 are present.
# Side branches end after five levels, so that size grows in step with depth.
_CHILDREN, _PRESENCE, _SIDE_DEPTH = 1.2, 0.6, 5
MAX_NODES = 50_000  # a tree of that many is a prompt of 600,000 characters
_PAYLOAD_DEPTH = 2


class Slot(NamedTuple):
    """A place to fill with a value that is `depth` deep, or with `exact` off at most that."""

    sort: str
    depth: int
    exact: bool = False
    nodes: int | None = None  # how many recursive constructors it must have


class _Way(NamedTuple):
    """One way to fill a constructor's recursive fields, and the node counts that it allows."""

    fields: dict[int, Slot]  # the one on the longest path comes first
    sizes: range


class Grammar:
    def __init__(self, datatypes: Mapping[str, Sequence[Symbol]], sorts: Sequence[str]) -> None:
        """The constructors of `sorts`, and of every sort inside them."""
        known: dict[str, Sequence[Symbol]] = {NUMBER: [LITERAL], BOOL: [TRUE, FALSE], **datatypes}
        known[CHARACTER] = [LETTER]
        self.constructors: dict[str, Sequence[Symbol]] = {}
        pending = list(sorts)
        for sort in pending:
            if sort not in self.constructors:
                self.constructors[sort] = known.get(sort) or _list_constructors(sort)
                pending += [s for symbol in self.constructors[sort] for s in symbol.argument_sorts]
        symbols = [symbol for group in self.constructors.values() for symbol in group]
        self.recursive_fields = {
            symbol: [
                i for i, s in enumerate(symbol.argument_sorts) if self._related(s, symbol.sort)
            ]
            for symbol in symbols
        }
        self._widest = {
            sort: max(len(self.recursive_fields[s]) for s in symbols if self._related(s.sort, sort))
            for sort in self.constructors
        }
        # For each shape and depth, how each sort can be built. Rows are added as they are needed.
        self._tables: dict[Shape, list[dict[tuple[str, bool], dict[Symbol, list[_Way]]]]] = {}
        self._least_depth = {
            sort: depth
            for depth in reversed(range(len(self.constructors) + 1))
            for sort in self.constructors
            if self.sizes(Slot(sort, depth))
        }

    def _inside(self, sort: str) -> list[str]:
        found = [sort]
        for outer in found:
            inner = {s for symbol in self.constructors[outer] for s in symbol.argument_sorts}
            found += sorted(inner.difference(found))
        return found

    def _related(self, one: str, other: str) -> bool:
        return one in self._inside(other) and other in self._inside(one)

    def sizes(self, slot: Slot, shape: Shape = "random") -> range:
        """From the fewest to the most recursive constructors in a value. Empty if there is none."""
        spans = [way.sizes for ways in self._ways(slot, shape).values() for way in ways]
        if not spans:
            return range(0)
        start, stop = min(span.start for span in spans), max(span.stop for span in spans)
        return range(start, stop, _common_step(spans, *(span.start - start for span in spans)))

    def _ways(self, slot: Slot, shape: Shape) -> dict[Symbol, list[_Way]]:
        table = self._tables.setdefault(shape, [])
        while (depth := len(table)) <= slot.depth:
            row = {}
            for (sort, symbols), exact in product(self.constructors.items(), (False, True)):
                ways = {s: self._ways_of(s, depth, exact, shape) for s in symbols}
                least = 0
                if exact and shape == "full":
                    least = max(len(self.recursive_fields[s]) if ways[s] else 0 for s in symbols)
                row[sort, exact] = {
                    s: ways[s] for s in ways if ways[s] and len(self.recursive_fields[s]) >= least
                }
            table[depth : depth + 1] = [row]  # not `append`: another thread may have added it
        return table[slot.depth][slot.sort, slot.exact]

    def _ways_of(self, symbol: Symbol, depth: int, exact: bool, shape: Shape) -> list[_Way]:
        sorts = {index: symbol.argument_sorts[index] for index in self.recursive_fields[symbol]}
        if not sorts:
            return [] if exact and depth else [_Way({}, range(1))]
        loose = {index: Slot(sort, depth - 1) for index, sort in sorts.items()}
        if depth == 0 or not all(self.sizes(slot, shape) for slot in loose.values()):
            return []
        if not exact:
            return [self._way(loose, shape)]
        deep = [(index, Slot(sort, depth - 1, exact=True)) for index, sort in sorts.items()]
        deep = [(index, slot) for index, slot in deep if self.sizes(slot, shape)]
        if shape == "random":
            return [self._way({index: slot} | loose | {index: slot}, shape) for index, slot in deep]
        least = {index: Slot(sort, self._least_depth[sort]) for index, sort in sorts.items()}
        path = dict({"full": deep, "left": deep[:1], "right": deep[-1:]}[shape])
        return [self._way(path | least | path, shape)] if path else []

    def _way(self, fields: dict[int, Slot], shape: Shape) -> _Way:
        spans = [self.sizes(slot, shape) for slot in fields.values()]
        fewest, most = (min(1 + sum(s[end] for s in spans), MAX_TERM_SIZE) for end in (0, -1))
        return _Way(fields, range(fewest, most + 1, _common_step(spans)))

    def payload(self, sort: str) -> Slot:
        """A place for a small value, which adds nothing to the depth or size of what holds it."""
        return Slot(sort, max(_PAYLOAD_DEPTH, self._least_depth.get(sort, 0)))

    def draw(self, root: Slot, shape: Shape, chooser: Chooser) -> Skeleton:
        skeleton: Skeleton = []
        slots = [root]
        while slots:
            slot = slots.pop()
            symbol, way = self._choose(slot, shape, chooser)
            skeleton.append(symbol)
            if symbol.argument_sorts:
                slots += reversed(self._fields(symbol, way, slot.nodes, shape, chooser))
            if len(skeleton) > MAX_TERM_SIZE or way.sizes.start > MAX_NODES:
                raise LimitError(f"such a problem has more than {MAX_NODES:,} nodes")
        return skeleton

    def _choose(self, slot: Slot, shape: Shape, chooser: Chooser) -> tuple[Symbol, _Way]:
        ways = self._ways(slot, shape)
        if slot.nodes is not None:
            ways = {s: [way for way in ways[s] if slot.nodes in way.sizes] for s in ways}
        options = [symbol for symbol in ways if ways[symbol]]
        nodes = [symbol for symbol in options if self.recursive_fields[symbol]]
        if 0 < len(nodes) < len(options):
            grows = chooser.chance(min(_PRESENCE, _CHILDREN / self._widest[slot.sort]))
            options = [symbol for symbol in options if (symbol in nodes) == grows]
        symbol = chooser.one_of(options)
        return symbol, chooser.one_of(ways[symbol])

    def _fields(
        self, symbol: Symbol, way: _Way, nodes: int | None, shape: Shape, chooser: Chooser
    ) -> list[Slot]:
        fields = dict(way.fields)
        if nodes is None:
            for index, (sort, depth, exact, _) in way.fields.items():
                if not exact and depth > _SIDE_DEPTH:
                    fields[index] = Slot(sort, max(_SIDE_DEPTH, self._least_depth[sort]))
        else:
            spans, left = [self.sizes(slot, shape) for slot in fields.values()], nodes - 1
            for index, slot in way.fields.items():
                own, *spans = spans
                low = max(own[0], left - sum(span[-1] for span in spans))
                high = min(own[-1], left - sum(span[0] for span in spans))
                share = chooser.one_of(
                    range(low + (own.start - low) % own.step, high + 1, own.step)
                )
                fields[index], left = slot._replace(nodes=share), left - share
        return [fields.get(i) or self.payload(s) for i, s in enumerate(symbol.argument_sorts)]

    def all_with(self, sorts: tuple[str, ...], nodes: int) -> Iterator[Skeleton]:
        """Every skeleton for a row of sorts with this many recursive constructors in all.

        The first constructor varies fastest, which makes binary numbers count upward.
        """
        if not sorts:
            if nodes == 0:
                yield []
            return
        by_fields: dict[tuple[tuple[str, ...], bool], list[Symbol]] = {}
        for symbol in self.constructors[sorts[0]]:
            key = (symbol.argument_sorts, bool(self.recursive_fields[symbol]))
            by_fields.setdefault(key, []).append(symbol)
        for (fields, is_node), symbols in by_fields.items():
            if nodes >= is_node:
                for rest in self.all_with((*fields, *sorts[1:]), nodes - is_node):
                    yield from ([symbol, *rest] for symbol in symbols)


def _common_step(spans: Sequence[range], *gaps: int) -> int:
    """Sizes can skip numbers: a tree whose children form a list always has an odd one."""
    return gcd(*(span.step for span in spans if len(span) > 1), *gaps) or 1


@cache
def _list_constructors(sort: str) -> Sequence[Symbol]:
    element = element_of(sort)
    assert element is not None
    return [Symbol("nil", Kind.LIST, sort), Symbol("cons", Kind.LIST, sort, (element, sort))]


def assemble(skeleton: Skeleton, literals: Sequence[Term]) -> list[Term]:
    """The terms that a skeleton spells, with `literals` in their places from left to right."""
    unused, stack = list(literals), list[Term]()
    for symbol in reversed(skeleton):
        if symbol.kind is Kind.LITERAL:
            stack.append(unused.pop())
            continue
        args = tuple([stack.pop() for _ in symbol.argument_sorts])
        stack.append(build(list_symbol(symbol.sort) if symbol.kind is Kind.LIST else symbol, args))
    return stack[::-1]
