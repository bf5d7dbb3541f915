"""Methods are read as functions, so that a call has one form and its value needs no receiver.

A class that only groups functions, as `class Solution` does, becomes those functions. A class with
data keeps its data, and `node.size()` becomes `size(node)`.
"""

import ast
from collections import Counter, deque
from collections.abc import Mapping
from copy import deepcopy

from icl_harness.languages.python.scopes import names_bound

RENAMED = "{}_of"  # a method whose name means something else as a function's, such as `sum`
_CONTAINERS = (list, dict, set, str, deque)
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)


class Methods:
    def __init__(self, statements: list[ast.stmt]) -> None:
        names = {n.id for s in statements for n in ast.walk(s) if isinstance(n, ast.Name)}
        lifted = [_functions(s, names) if isinstance(s, ast.ClassDef) else [] for s in statements]
        self._ungrouped = {getattr(function, "name", "") for own in lifted for function in own}
        pairs = zip(statements, lifted, strict=True)
        rest = deepcopy([new for old, own in pairs for new in own or [old]])
        movable = _movable(rest)
        self._names = {name: _free_name(name, rest) for name in movable}
        self._containers = _container_names(rest)
        self.as_functions = [
            new for old in self.rewritten(rest) for new in self._moved_out(old, movable)
        ]

    def rewritten(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """With each call of a method made a call of its function."""
        calls = _Receivers(self._names, self._containers, self._ungrouped)
        return [calls.visit(statement) for statement in statements]

    def _moved_out(
        self, statement: ast.stmt, movable: Mapping[str, ast.FunctionDef]
    ) -> list[ast.stmt]:
        if not isinstance(statement, ast.ClassDef):
            return [statement]
        own = [method for method in movable.values() if method in statement.body]
        statement.body = [inner for inner in statement.body if inner not in own] or [ast.Pass()]
        for method in own:
            method.name = self._names[method.name]
            method.args.args[0].annotation = ast.Name(statement.name, ast.Load())
        return [statement, *own]


def _functions(group: ast.ClassDef, taken: set[str]) -> list[ast.stmt]:
    """Empty if the class does more than group them, or a name of theirs means something else."""
    body = deepcopy(group.body[ast.get_docstring(group) is not None :])
    methods = [node for node in body if isinstance(node, ast.FunctionDef)]
    names = {method.name for method in methods}
    bases = {*map(ast.unparse, group.bases)} - {"object"}
    if bases or methods != body or names & taken or "__init__" in names:
        return []
    for method in methods:
        owners = {group.name}
        marks = {ast.unparse(mark): mark for mark in method.decorator_list}
        if "staticmethod" not in marks and method.args.args:
            owners.add(method.args.args.pop(0).arg)
        method.decorator_list = [
            mark for text, mark in marks.items() if text not in ("staticmethod", "classmethod")
        ]
        _Unqualifying(owners, names).visit(method)
        if any(isinstance(node, ast.Name) and node.id in owners for node in ast.walk(method)):
            return []
    return body


class _Unqualifying(ast.NodeTransformer):
    def __init__(self, owners: set[str], names: set[str]) -> None:
        self._owners, self._names = owners, names

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr in self._names and ast.unparse(node.value).removesuffix("()") in self._owners:
            return ast.copy_location(ast.Name(node.attr, node.ctx), node)
        return self.generic_visit(node)


def _movable(statements: list[ast.stmt]) -> dict[str, ast.FunctionDef]:
    """The plain methods that one class alone defines, and that are only ever called."""
    classes = [statement for statement in statements if isinstance(statement, ast.ClassDef)]
    methods = [s for owner in classes for s in owner.body if isinstance(s, ast.FunctionDef)]
    definitions = Counter(method.name for method in methods)
    nodes = [node for statement in statements for node in ast.walk(statement)]
    callees = {node.func for node in nodes if isinstance(node, ast.Call)}
    values = {n.attr for n in nodes if isinstance(n, ast.Attribute) and n not in callees}
    return {
        method.name: method
        for method in methods
        if definitions[method.name] == 1 and method.name not in values
        if method.args.args and not method.decorator_list and not method.name.startswith("__")
    }


def _free_name(name: str, statements: list[ast.stmt]) -> str:
    """A variable of that name is in the way only in a function that calls the method."""
    for statement in statements:
        nodes = list(ast.walk(statement))
        is_called = any(getattr(node, "attr", "") == name for node in nodes)
        is_named = any(name in (getattr(n, "id", ""), getattr(n, "arg", "")) for n in nodes)
        if (is_called and is_named) or name in names_bound(statement):
            return RENAMED.format(name)
    return name


def _container_names(statements: list[ast.stmt]) -> set[str]:
    """The variables and attributes that are seen to be given a list, a dict or a set."""
    found = set()
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target=target, value=value):
                maker = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
                if isinstance(value, _DISPLAYS) or maker in (k.__name__ for k in _CONTAINERS):
                    found.add(_last_name(target))
    return found


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", "") or getattr(node, "attr", "")


class _Receivers(ast.NodeTransformer):
    def __init__(self, names: Mapping[str, str], containers: set[str], ungrouped: set[str]) -> None:
        self._names, self._containers, self._ungrouped = names, containers, ungrouped

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.func, ast.Attribute):
            return node
        name, receiver = node.func.attr, node.func.value
        is_shared = any(hasattr(kind, name) for kind in _CONTAINERS)  # as `insert` is
        if name in self._ungrouped and (isinstance(receiver, ast.Call) or not is_shared):
            node.func = ast.Name(name, ast.Load())
        elif name in self._names and not (is_shared and _last_name(receiver) in self._containers):
            node.func, node.args = ast.Name(self._names[name], ast.Load()), [receiver, *node.args]
        return node
