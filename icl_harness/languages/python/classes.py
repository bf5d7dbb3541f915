"""The file's classes as constructors: which attributes an instance has, and how it is written."""

import ast
import dataclasses
import inspect
from collections.abc import Sequence
from contextlib import suppress

from icl_harness.languages.python import fuel
from icl_harness.languages.python.outline import Outline, attributes
from icl_harness.languages.python.values import Class, Signature, encode


def constructor(kind: type, outline: Outline, statements: Sequence[ast.stmt]) -> Class:
    parameters: dict[str, inspect.Parameter] = {}
    with suppress(ValueError):
        parameters = dict(inspect.signature(kind).parameters)
    # An attribute is written under the name of the parameter that it is set from.
    written: dict[str, str] = {}
    for attribute, value in _attributes(kind, outline).items():
        source = value.id if isinstance(value, ast.Name) else attribute
        is_renamed = attribute not in parameters and source in parameters.keys() - written
        written[source if is_renamed else attribute] = attribute
    names = tuple(dict.fromkeys([*(name for name in parameters if name in written), *written]))
    symbol = Class(kind, [written[name] for name in names], is_frozen=_are_frozen(statements))
    needed = [name for name, given in parameters.items() if given.default is given.empty]
    defaults = {}
    with suppress(Exception, fuel.Exhausted):  # as they are in an instance that is given the least
        bare = fuel.bounded(lambda: encode(kind(*[0] * len(needed))), fuel.REPLY_FUEL)
        defaults = {n: arg for n, arg in zip(names, bare.args, strict=True) if n not in needed}
    # Where a parameter is no attribute, `Node(3)` cannot be read without running the class.
    symbol.signature = Signature(names, len(names) * (parameters.keys() <= {*names}), defaults)
    return symbol


def _attributes(kind: type, outline: Outline) -> dict[str, ast.expr | None]:
    if dataclasses.is_dataclass(kind):
        return dict.fromkeys(field.name for field in dataclasses.fields(kind))
    found: dict[str, ast.expr | None] = dict.fromkeys(getattr(kind, "_fields", ()))
    for ancestor in reversed(kind.__mro__):
        if ancestor.__name__ in outline.classes:
            found |= attributes(outline.classes[ancestor.__name__])
    return found


def _are_frozen(statements: Sequence[ast.stmt]) -> bool:
    """Whether attributes are only ever set while an instance is being made."""
    nodes: list[ast.AST] = list(statements)
    for node in nodes:
        is_set = isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
        if is_set or getattr(node, "id", "") in ("setattr", "vars"):
            return False
        if getattr(node, "name", "") != "__init__":
            nodes += ast.iter_child_nodes(node)
    return True
