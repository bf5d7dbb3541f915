"""Rewriting a task's code so that it pays for its work, and does the same in every process."""

import ast
from typing import Any

from icl_harness.languages.python.fuel import added, power, shifted, sized, tick, times

_ITERATING = ("list", "tuple", "iter", "enumerate", "sum", "min", "max")


def ordered(items: Any) -> Any:
    """The order of a set of strings changes from process to process, and so would a verdict."""
    if isinstance(items, set | frozenset) and not all(type(x) in (int, float) for x in items):
        return sorted(items, key=repr)
    return items


_GROWING = {ast.Mult: times, ast.Pow: power, ast.LShift: shifted, ast.Add: added}
HOOKS = {f"__{hook.__name__}__": hook for hook in (tick, sized, ordered, *_GROWING.values())}


def hook_call(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(f"__{name}__", ast.Load()), list(args), [])


class Metering(ast.NodeTransformer):
    """Makes code pay for each call and each turn of a loop, and keeps its values from exploding."""

    def _with_tick(self, node: ast.FunctionDef | ast.For | ast.While) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node, ast.For):
            node.iter = hook_call("ordered", node.iter)
        node.body.insert(0, ast.Expr(hook_call("tick")))
        return node

    visit_FunctionDef = visit_For = visit_While = _with_tick

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = hook_call("ordered", node.iter)
        node.ifs.insert(0, hook_call("tick"))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        function, method = getattr(node.func, "id", ""), getattr(node.func, "attr", "")
        takes_items = function in _ITERATING or method in ("join", "extend")
        if takes_items and len(node.args) == 1 and not isinstance(node.args[0], ast.Starred):
            node.args = [hook_call("ordered", node.args[0])]
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = hook_call("ordered", node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        hook = _GROWING.get(type(node.op))
        return hook_call(hook.__name__, node.left, node.right) if hook else node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.AST]:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return [node]
        return [node, ast.Expr(hook_call("sized", ast.Name(node.target.id, ast.Load())))]

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        pattern, node.pattern = node.pattern, ast.MatchAs()  # a pattern may hold no call
        self.generic_visit(node)
        node.pattern = pattern
        return node
