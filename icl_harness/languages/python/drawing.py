"""Random values of a shape. They keep what its examples have in common, such as being sorted."""

import re
from collections.abc import Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from random import Random
from string import ascii_uppercase
from typing import Any

from icl_harness.languages.python import fuel
from icl_harness.languages.python.shapes import SCALARS, Shape
from icl_harness.languages.python.values import Class

_SIDE = 2  # the depth of a branch off the longest path, at most


@lru_cache(maxsize=1_000)
def _nests(finished: Shape) -> bool:
    return finished.nests


class Drawing:
    """The values of one problem. `size` is a collection's length, or a nested value's depth."""

    def __init__(self, random: Random, values: tuple[int, int], *, is_given: bool) -> None:
        """Values that nobody gave make way for those of the examples, and are sometimes few."""
        self.random, self._values, self._is_given = random, values, is_given
        self._is_narrow = random.random() < 0.3  # so that equal items occur
        self._letters = random.sample("abcdefghijklmnopqrstuvwxyz", random.choice([2, 3, 5, 8]))

    def value(self, shape: Shape, size: int, *, is_inner: bool = False) -> Any:
        kind, random = shape.kind, self.random
        fuel.tick()
        if kind == "among":
            return random.choice(shape.examples)
        if kind == "either":
            fitting = [part for part in shape.parts if _nests(part) == (size > 0)] or shape.parts
            options = [part for part in fitting if is_inner or part.kind != "among"] or fitting
            return self.value(random.choice(options), size, is_inner=is_inner)
        if kind in SCALARS:
            return self._scalar(shape, random.randint(1, 3) if is_inner else size)
        if kind == "fixed" or isinstance(kind, Class):
            items = self._parts(shape.parts, size)
            return tuple(items) if kind == "fixed" else kind.instance(items)
        if kind is dict and _is_graph(shape):
            return self._graph(shape, size)
        if not self._is_given and (cells := _cells_of_grids(shape)):
            fuel.tick(size * size)
            return [random.choices(cells, k=size) for _ in range(size)]
        count = random.randint(1, 3) if _nests(shape) and size > 0 else max(size, 0)
        items = self._parts([shape.parts[-1]] * count, size)
        if kind is dict:
            return {self.value(shape.parts[0], 1, is_inner=True): item for item in items}
        return kind(sorted(items) if _are_sorted(shape) else items)

    def _parts(self, shapes: Sequence[Shape], size: int) -> list[Any]:
        """One of those that nest is as deep as can be. The others stay small."""
        nesting = {shape for shape in set(shapes) if _nests(shape)}
        places = [index for index, shape in enumerate(shapes) if shape in nesting]
        sizes = dict.fromkeys(range(len(shapes)), size)
        sizes |= {i: self.random.randint(0, max(0, min(size - 1, _SIDE))) for i in places}
        if places:
            sizes |= {i: min(size, 3) for i in sizes.keys() - places}
            sizes[self.random.choice(places)] = size - 1
        return [self.value(shape, sizes[i], is_inner=True) for i, shape in enumerate(shapes)]

    def _graph(self, shape: Shape, size: int) -> dict[Any, Any]:
        """Connected. Its edges go both ways, or make cycles, only if the examples' do."""
        random, (keys, held) = self.random, shape.parts
        first = min((key for graph in shape.examples for key in graph), default=0)
        nodes: list[Any] = [
            first + n if keys.kind is int else ascii_uppercase[n % 26] + str(n // 26 or "")
            for n in range(size)
        ]
        ends = (n for n in range(1, size) for _ in range(random.choice([1, 1, 2])))
        edges = {(max(0, n - random.randint(1, 3)), n) for n in ends}
        pairs = [(g, a, b) for g in shape.examples for a in g for b in g[a]]
        if pairs and all(a in graph[b] for graph, a, b in pairs):
            edges |= {(b, a) for a, b in edges}
        elif any(map(_has_cycle, shape.examples)):
            edges |= {(n, random.randrange(n)) for n in range(1, size) if random.random() < 0.4}
        graph: dict[Any, list[Any]] = {node: [] for node in nodes}
        for a, b in sorted(edges):
            fuel.tick()
            graph[nodes[a]].append(nodes[b])
        return {node: held.kind(neighbours) for node, neighbours in graph.items()}

    def _scalar(self, shape: Shape, length: int) -> Any:
        if shape.kind is bool:
            return self.random.random() < 0.5
        if shape.kind is str:
            return self._text(shape.examples, length)
        low, high = self._values
        if not self._is_given and len(seen := shape.examples) > 2:
            if max(seen) < 10:
                low, high = int(max(min(seen), -9)), int(max(seen)) if max(seen) < 2 else 9
            low = -high if min(seen) < 0 < high else min(low, high)
        if not self._is_given and self._is_narrow:
            low = max(low, min(-1, high))
            high = min(high, low + 3)
        number = self.random.randint(low, high)
        return number + self.random.randrange(4) / 4 if shape.kind is float else number  # exact

    def _text(self, examples: Sequence[str], length: int) -> str:
        used = sorted({*"".join(examples)})
        fuel.tick(length)
        if not re.search(r"[^\w\s]", "".join(used)) or self._is_narrow:
            is_special = used and not any(letter.islower() for letter in used)
            return "".join(self.random.choices(used if is_special else self._letters, k=length))
        # Text with signs has a format: each word or sign follows one that it follows there.
        words = (["", *re.findall(r"(?s)[^\W\d]+|.", example)] for example in examples)
        pairs, text = [pair for example in words for pair in pairwise(example)], [""]
        for _ in range(length):
            following = [after for before, after in pairs if before == text[-1]]
            text.append(self.random.choice(following or [after for _, after in pairs]))
        return "".join(text)


def _cells_of_grids(shape: Shape) -> Sequence[Any]:
    """Those of its examples, if they are grids of a few codes, such as 0 and 1."""
    row = shape.parts[0]
    if not (shape.kind is row.kind is list and row.parts[0].kind in SCALARS):
        return ()
    cells = row.parts[0].examples
    return cells if len(cells) >= 2 * len({*cells}) and 1 < len({*cells}) <= 4 else ()


def _has_cycle(graph: dict[Any, Any]) -> bool:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        return True
    return False


def _is_graph(shape: Shape) -> bool:
    keys, held = shape.parts
    is_alike = held.kind in (list, set, tuple) and keys.kind is held.parts[0].kind in (int, str)
    return is_alike and all(b in graph for graph in shape.examples for a in graph for b in graph[a])


def _are_sorted(shape: Shape) -> bool:
    long = [example for example in shape.examples if len(example) > 2]
    is_ordered = shape.kind in (list, tuple) and shape.parts[0].kind in (int, float, str)
    try:
        return bool(is_ordered and long) and all([*each] == sorted(each) for each in long)
    except TypeError:
        return False
