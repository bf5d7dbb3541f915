"""The source that a prompt shows: no docstrings or comments, which often hold answers."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import count
from typing import NamedTuple

from icl_harness.languages.python.scopes import own_nodes


class ShownStatement(NamedTuple):
    line: int  # in the listing, from 1
    test: str  # of an `if` or a `while`. `while True` has none


def listing(statements: Sequence[ast.stmt], names: Mapping[str, str]) -> str:
    return ast.unparse(_cleaned(statements, names))


def _cleaned(statements: Sequence[ast.stmt], names: Mapping[str, str]) -> ast.Module:
    module = ast.Module(deepcopy(list(statements)), [])
    _drop_idle_methods(module)
    return ast.Module([_Cleaning(names).visit(statement) for statement in module.body], [])


def place_of(statement: ast.stmt) -> object:
    """Where it stands in the file. None for one that we added."""
    return (statement.lineno, statement.col_offset) if hasattr(statement, "lineno") else None


def shown_statements(
    statements: Sequence[ast.stmt], names: Mapping[str, str]
) -> dict[object, ShownStatement]:
    """By their places in the file."""
    cleaned = _cleaned(statements, names)
    written, shown = (
        [node for node in ast.walk(module) if isinstance(node, ast.stmt)]
        for module in (cleaned, ast.parse(ast.unparse(cleaned)))
    )
    return {
        place: ShownStatement(statement.lineno, _test_of(statement))
        for place, statement in zip(map(place_of, written), shown, strict=True)
        if place is not None
    }


def _test_of(statement: ast.stmt) -> str:
    if isinstance(statement, ast.If | ast.While) and not isinstance(statement.test, ast.Constant):
        test = ast.unparse(statement.test)
        return f"bool({test})" if test.isidentifier() else test  # a test is not its variable
    return ""


def _drop_idle_methods(module: ast.Module) -> None:
    """A `__repr__` that nothing uses would only show a wrong way to write values."""
    classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
    for owner in classes:
        for method in [node for node in owner.body if isinstance(node, ast.FunctionDef)]:
            whole, owner.body = owner.body, [node for node in owner.body if node is not method]
            prints = method.name in ("__repr__", "__str__")
            use = r"\b(repr|str|format)\b[(,]|\bf['\"]" if prints else rf"\.{method.name}\b"
            is_special = method.name.startswith("__") and not prints
            if is_special or re.search(use, ast.unparse(module)):
                owner.body = whole


def neutral_names(statements: Sequence[ast.stmt], entry: str) -> dict[str, str]:
    """Functions become f, g, h… and variables a, b, c…. Classes keep all their names."""
    nodes = [n for s in statements if not isinstance(s, ast.ClassDef) for n in _in_order(s)]
    functions = [entry, *(node.name for node in nodes if isinstance(node, ast.FunctionDef))]
    variables = [name for node in nodes if (name := _variable_bound(node))]
    variables = [
        v for v in variables if v not in functions and v != "_" and v not in vars(builtins)
    ]
    every = (node for statement in statements for node in ast.walk(statement))
    taken = {node.id for node in every if isinstance(node, ast.Name)} - {*functions, *variables}
    renamed: dict[str, str] = {}
    for group, letters in ((functions, "fghk"), (variables, "abcdemnpqrstuvwxyz")):
        fresh = (f"{letter}{turn or ''}" for turn in count() for letter in letters)
        renamed |= zip(dict.fromkeys(group), (n for n in fresh if n not in taken), strict=False)
    return renamed


def _in_order(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _in_order(child)


def _variable_bound(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    if isinstance(node, ast.MatchAs | ast.MatchStar | ast.ExceptHandler):
        return node.name
    return node.arg if isinstance(node, ast.arg) else None


class _Cleaning(ast.NodeTransformer):
    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        own = {name for inner in ast.walk(node) if (name := _variable_bound(inner))}
        own |= {inner.name for inner in own_nodes(node) if isinstance(inner, ast.FunctionDef)}
        names = {old: new for old, new in self._names.items() if old not in own}
        return _Cleaning(names).generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if self._names and isinstance(node.exc, ast.Call):  # its message would give names away
            node.exc = node.exc.func
        return self.generic_visit(node)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        node.msg = None if self._names else node.msg
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id in self._names:
            for keyword in node.keywords:
                keyword.arg = keyword.arg and self._names.get(keyword.arg, keyword.arg)
        return self.generic_visit(node)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
        if isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [self._names.get(name, name) for name in node.names]
        elif not isinstance(node, ast.keyword | ast.alias):
            for field in ("id", "arg", "name"):
                if (name := getattr(node, field, "")) in self._names:
                    setattr(node, field, self._names[name])
        return node
