"""The type of an argument, from its annotation or from examples of it."""

from __future__ import annotations

import collections
import types
import typing
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from icl_harness.languages.python.module import Module
from icl_harness.languages.python.values import Class, class_of

SCALARS = (int, float, str, bool)
_COLLECTIONS = (list, tuple, set, frozenset, collections.deque, dict)


class UnknownType(Exception):
    pass


@dataclass(eq=False)
class Shape:
    """`kind` is a scalar, a collection, a `Class`, "fixed" (a tuple), "either" or "among"."""

    kind: Any
    parts: list[Shape] = field(default_factory=list)
    examples: Sequence[Any] = ()  # for "among", all that there is

    @property
    def nests(self) -> bool:
        """Whether its values can be of any depth."""
        return any(inner in inner.inside() for inner in (self, *self.inside()))

    def inside(self) -> list[Shape]:
        found = list(self.parts)
        for shape in found:
            found += [part for part in dict.fromkeys(shape.parts) if part not in found]
        return found


class Shapes:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._named: dict[object, Shape] = {}  # these may hold themselves

    def of(self, annotation: Any, examples: Sequence[Any]) -> Shape:
        """What the annotation leaves open is as in the examples, or else a whole number."""
        if isinstance(annotation, typing.ForwardRef):
            annotation = annotation.__forward_arg__
        if isinstance(annotation, str) or hasattr(annotation, "__value__"):
            return self._of_name(annotation, examples)
        origin: Any
        origin, args = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
        if origin in (None, types.NoneType):
            return Shape("among", examples=[None])
        if origin is typing.Annotated or hasattr(origin, "__supertype__"):
            return self.of(args[0] if args else origin.__supertype__, examples)
        if origin in (typing.Union, types.UnionType):
            return Shape("either", [self.of(option, examples) for option in args])
        if origin is typing.Literal:
            return Shape("among", examples=args)
        if isinstance(origin, type) and issubclass(origin, Enum):
            return Shape("among", examples=list(origin))
        if origin in (Any, object) or isinstance(origin, typing.TypeVar):
            return self._of_examples(examples)
        if isinstance(origin, type) and origin.__name__ in self._module.classes:
            return self._of_class(self._module.classes[origin.__name__], examples)
        if origin in SCALARS:
            return Shape(origin, examples=[e for e in examples if type(e) is origin])
        with suppress(TypeError):
            for kind in _COLLECTIONS:
                if issubclass(kind, origin):
                    return self._of_collection(kind, args, [e for e in examples if type(e) is kind])
        if typing.Protocol in getattr(origin, "__bases__", ()):  # such as `Comparable`
            return self._of_examples(examples)
        raise UnknownType(getattr(origin, "__name__", str(origin)))

    def _of_name(self, name: Any, examples: Sequence[Any]) -> Shape:
        if name in self._named:
            return self._named[name]
        try:
            meaning = self._module.evaluated(name) if isinstance(name, str) else name.__value__
        except Exception:
            meaning = Any
        shape = self._named[name] = Shape("either")
        shape.parts.append(self.of(meaning, examples))
        if not shape.nests:  # its next use has examples of its own
            del self._named[name]
            return shape.parts[0]
        return shape

    def _of_collection(self, kind: type, args: Sequence[Any], examples: Sequence[Any]) -> Shape:
        rows = list(zip(*examples, strict=False)) if kind is tuple else []
        if kind is tuple and not args and len({*map(len, examples)}) == 1 and len(rows) <= 3:
            args = [Any] * len(rows)
        if kind is tuple and args and args[-1] is not ...:
            columns = [*rows, *[()] * len(args)]
            return Shape("fixed", [self.of(a, c) for a, c in zip(args, columns, strict=False)])
        parts = [self.of((*args, Any)[0], [item for each in examples for item in each])]
        if kind is dict:
            held = [value for each in examples for value in each.values()]
            parts.append(self.of((*args, Any, Any)[1], held))
        return Shape(kind, parts, examples)

    def _of_examples(self, examples: Sequence[Any]) -> Shape:
        kinds = dict.fromkeys(map(type, examples)) or {int: None}
        options = [self.of(kind, [e for e in examples if type(e) is kind]) for kind in kinds]
        either = Shape("either", options)
        for option in options:
            if option.kind is list and any(other.kind in SCALARS for other in options):
                option.parts = [either]  # lists among numbers: they can nest to any depth
        return either if len(options) > 1 else options[0]

    def _of_class(self, symbol: Class, examples: Sequence[Any]) -> Shape:
        if symbol in self._named:
            return self._named[symbol]
        classes = self._module.classes.values()
        if kinds := [kind for kind in classes if symbol.type in kind.type.__bases__]:
            shape = self._named[symbol] = Shape("either")
            shape.parts += [self._of_class(kind, examples) for kind in kinds]
            return shape
        shape = self._named[symbol] = Shape(symbol)
        instances = list(examples)
        for each in instances:
            instances += (getattr(each, n) for n in getattr(class_of(each), "parameters", ()))
            instances += each if isinstance(each, list) else ()
        instances = [each for each in instances if type(each).__name__ == symbol.name]
        hints = dict(getattr(symbol.type.__init__, "__annotations__", {}))
        for ancestor in reversed(symbol.type.__mro__):
            hints |= getattr(ancestor, "__annotations__", {})
        for name, attribute in zip(symbol.signature.names, symbol.parameters, strict=True):
            seen = [getattr(each, attribute) for each in instances]
            default = symbol.signature.defaults.get(name)
            guess: Any = Any
            if default is not None and not any(seen) and default.value is None:
                guess = symbol.type | None
            elif default is not None and not any(seen) and default.symbol.name == "list":
                guess = list[symbol.type]  # type: ignore[name-defined]
            shape.parts.append(self.of(hints.get(attribute, hints.get(name, guess)), seen))
        return shape
