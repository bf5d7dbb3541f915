"""Arguments of a given size, for a file with no `inputs`: from annotations and example calls."""

import ast
import re
from collections.abc import Sequence
from itertools import product
from operator import length_hint
from random import Random
from string import ascii_uppercase
from typing import Any

from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.languages.python.drawing import Drawing
from icl_harness.languages.python.machine import Function, Machine
from icl_harness.languages.python.shapes import SCALARS, Shape, Shapes, UnknownType
from icl_harness.languages.python.usage import example_calls
from icl_harness.languages.python.values import decode, encode

_STARTS = re.compile(r"(lo|low|lower|left|l|start|begin|first|i|idx|index|pos)(_\w+)?")
_ENDS = re.compile(r"(hi|high|upper|right|r|end|last)(_\w+)?")
_LENGTHS = re.compile(r"n|length|size")


class Arguments:
    def __init__(self, machine: Machine, function: Function, like: Sequence[Term]) -> None:
        self._function, signature = function, function.signature
        given_calls = (zip(signature.names, map(decode, call.args), strict=False) for call in like)
        self._examples = [*map(dict, given_calls), *example_calls(machine, function)]
        given, shapes = function.definition.node.args, Shapes(machine.module)
        annotations = {a.arg: a.annotation for a in (*given.posonlyargs, *given.args)}
        annotations |= {a.arg: a.annotation for a in given.kwonlyargs}
        # A parameter with a default keeps it, unless there is no other.
        drawn = [name for name in signature.names if name not in signature.defaults]
        self._shapes: dict[str, Shape] = {}
        self._fixed = dict(signature.defaults)
        for name in drawn or [name for name in signature.names if name in annotations]:
            seen, annotation = self._seen(name), annotations[name]
            if not seen and name in self._fixed:
                seen = [value for value in [decode(self._fixed[name])] if value is not None]
            try:
                if annotation is None and not seen:
                    raise InputError(self._advice(f"nothing says what `{name}` is"))
                self._shapes[name] = shapes.of(ast.unparse(annotation) if annotation else Any, seen)
            except UnknownType as error:
                raise InputError(self._advice(f"no {error} can be drawn for `{name}`")) from None
        for name in list(self._shapes):
            if len(self._shapes) > 1 and (start := self._start(name)) is not None:
                self._fixed[name] = start
                del self._shapes[name]
        if not self._shapes or signature.is_variadic:
            raise InputError(self._advice("it takes no fixed number of arguments"))
        self._unchanged, self._grids = _passed_on(function), _indexes(function)

    def _start(self, name: str) -> Term | None:
        """The value that every real call gives to what the function builds up, such as `[]`."""
        function, kind, seen = self._function, self._shapes[name].kind, self._seen(name)
        is_changed = name in function.changed and name != function.signature.names[0]
        if not (_grows(function, name) or (is_changed and seen)):
            return None
        if not seen:
            is_written_at = kind is list and f"{name}[" in ast.unparse(function.definition.node)
            return encode(kind()) if kind in (list, set, dict) and not is_written_at else None
        is_neutral = all(value == seen[0] and (not value or value == 1) for value in seen)
        return encode(seen[0]) if is_neutral else None

    def _advice(self, cause: str) -> str:
        return (
            f"inputs for `{self._function.name}` cannot be drawn, as {cause}: annotate its "
            "parameters, show a call in its docstring or its file, add `def inputs(rng, size)` "
            "that returns a tuple of arguments, or give --inputs FILE"
        )

    def _seen(self, name: str) -> list[Any]:
        return [example[name] for example in self._examples]

    def draw(self, random: Random, size: int, values: tuple[int, int], is_given: bool) -> list[Any]:
        """One seed gives arguments of much the same kind at every size."""
        shapes, signature = self._shapes, self._function.signature
        drawing = Drawing(random, values, is_given=is_given)
        numbers = [name for name, shape in shapes.items() if shape.kind in (int, float)]
        labels = [name for name in shapes if shapes[name].kind is str and self._is_label(name)]
        labels = labels if len(labels) < len(shapes) else []
        growing = [name for name in shapes if name not in (*numbers, *labels)]
        shares = {name: random.uniform(0.5, 1) for name in shapes}
        luck = {name: random.random() for name in shapes}
        pegs = random.sample(ascii_uppercase[: max(len(labels), 3)], len(labels))
        drawn: dict[str, Any] = dict(zip(labels, pegs, strict=True))
        for name in growing:
            is_as_long = name == growing[0] or self._are_parallel(name, growing[0])
            own = size if is_as_long else round(size * shares[name])
            drawn[name] = drawing.value(shapes[name], own)
        for name, holder in product(shapes, growing):  # such as the node that a walk starts at
            if self._is_key(name, holder):
                drawn[name] = random.choice([*drawn[holder]][: 1 + size // 3] or [0])
            elif self._grids.get(name) == holder and name in numbers:
                drawn[name] = random.randrange(len(drawn[holder]) or 1)
        for name in (name for name in numbers if name not in drawn):
            holder = next((n for n in growing if hasattr(drawn[n], "__len__")), "")
            place = self._place(name, holder) if holder and shapes[name].kind is int else None
            is_small = name in self._unchanged and (growing or {*numbers} - self._unchanged)
            if holder and place is not None:
                drawn[name] = len(drawn[holder]) + place - 1 if place >= 0 else 0
            elif not is_small and not (holder and self._is_compared(name)):
                scale = self._per_item(name, holder) if holder and luck[name] < 0.8 else 1
                drawn[name] = shapes[name].kind(int(size * shares[name] * scale + 0.5))
            elif (items := _numbers_in(drawn.get(holder))) and luck[name] < 0.7:
                drawn[name] = random.choice(items)  # what is looked for is mostly there
            else:
                drawn[name] = drawing.value(shapes[name], 1, is_inner=True)
        return [drawn[n] if n in drawn else decode(self._fixed[n]) for n in signature.names]

    def _beside_lengths(self, name: str, holder: str) -> list[tuple[Any, int]]:
        pairs = zip(self._seen(name), self._seen(holder), strict=True)
        return [(value, len(items)) for value, items in pairs if hasattr(items, "__len__")]

    def _are_parallel(self, name: str, holder: str) -> bool:
        pairs = self._beside_lengths(name, holder)
        return bool(pairs) and all(length_hint(value, -1) == length for value, length in pairs)

    def _per_item(self, name: str, holder: str) -> float:
        """A capacity or a target grows faster than the list that goes with it."""
        pairs = self._beside_lengths(name, holder)
        return float(max([1, *(min(n / length, 20) for n, length in pairs if length and n)]))

    def _is_key(self, name: str, holder: str) -> bool:
        shape, pairs = self._shapes[holder], zip(self._seen(name), self._seen(holder), strict=True)
        is_alike = shape.kind is dict and shape.parts[0].kind is self._shapes[name].kind in SCALARS
        return is_alike and (not self._examples or any(key in [*held] for key, held in pairs))

    def _place(self, name: str, holder: str) -> int | None:
        """-1 for an index that starts at 0, 0 for one at the last item, and 1 for a length."""
        pairs = self._beside_lengths(name, holder)
        is_named = [p.fullmatch(name) for p in (_STARTS, _ENDS, _LENGTHS)]
        for place, named in zip((-1, 0, 1), is_named, strict=True):
            fits = [number == (length + place - 1 if place >= 0 else 0) for number, length in pairs]
            is_usual = len(fits) > 1 and sum(fits) > len(fits) * 2 / 3
            if is_usual or (named and (any(fits) or (not fits and place < 1))):
                return place
        return None

    def _is_compared(self, name: str) -> bool:
        """In a loop over a collection, a number that is compared is an item, and no size."""
        text = ast.unparse(self._function.definition.node)
        is_compared = re.search(rf"[=!<>]=? {name}\b|\b{name} ([=!]=|in) ", text)
        return bool(is_compared) and not self._function.recurses

    def _is_label(self, name: str) -> bool:
        """Text that is handed on and never looked into, such as a peg."""
        looked_into = rf"\b{name}[\[.]|\b(len\(|in ){name}\b"
        body = ast.unparse(ast.Module(self._function.definition.node.body, []))
        return name in self._unchanged and not re.search(looked_into, body)


def _numbers_in(items: Any) -> list[Any]:
    cells = (cell for item in items or () for cell in (item if type(item) is list else [item]))
    return sorted(cell for cell in cells if type(cell) in (int, float))


def _passed_on(function: Function) -> set[str]:
    """The parameters that its own calls only ever pass on, or swap among themselves."""
    passed: list[dict[str, ast.expr]] = [
        dict(zip(function.signature.names, node.args, strict=False))
        | {keyword.arg or "": keyword.value for keyword in node.keywords}
        for node in ast.walk(function.definition.node)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == function.name
    ]
    nodes = ast.walk(function.definition.node)
    assigned = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    kept = set(function.signature.names) - assigned if passed else set()
    for _ in function.signature.names:
        kept -= {n for call in passed for n, arg in call.items() if ast.unparse(arg) not in kept}
    return kept


def _grows(function: Function, name: str) -> bool:
    """Whether the recursion adds to it, as to a path, a set of visited nodes or a total."""
    body = ast.unparse(ast.Module(function.definition.node.body, []))
    in_place = rf"\b{name}\.(add|append|extend)\(|\b{name}\[.*\] = "
    passed = rf"\b{function.name}\(.*(\b{name} [+*|] |[+*] {name}\b|\*{name}\b)"
    is_first = name == function.signature.names[0]
    return function.recurses and not is_first and bool(re.search(f"{in_place}|{passed}", body))


def _indexes(function: Function) -> dict[str, str]:
    """The parameters that stand alone in the brackets of a grid, each with that grid."""
    found: dict[str, str] = {}
    for node in ast.walk(function.definition.node):
        match node:
            case ast.Subscript(ast.Subscript(ast.Name(grid), ast.Name(row)), ast.Name(column)):
                found |= {row: grid, column: grid}
    return found
