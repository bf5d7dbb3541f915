"""A class that only groups functions, as `class Solution` does, is read as those functions."""

import ast
from copy import deepcopy


def with_methods_as_functions(statements: list[ast.stmt]) -> list[ast.stmt]:
    names = {n.id for s in statements for n in ast.walk(s) if isinstance(n, ast.Name)}
    lifted = (_functions(s, names) if isinstance(s, ast.ClassDef) else [] for s in statements)
    return [new for old, own in zip(statements, lifted, strict=True) for new in own or [old]]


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
