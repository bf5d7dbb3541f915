"""Rewriting a task's code so that it pays for its work, and does the same in every process."""

import ast
from collections.abc import Collection

from icl_harness.languages.python.fuel import added, counted, power, shifted, sized, tick, times
from icl_harness.languages.python.surroundings import ordered, popping

# What these give depends on the order of a set among their arguments.
_NAMES = """list tuple enumerate sum min max sorted zip map filter dict deque Counter str repr
format join extend extendleft fromkeys reduce islice accumulate groupby pairwise starmap zip_longest
takewhile dropwhile nsmallest nlargest"""
_ITERATING = frozenset(_NAMES.split())
_NOT_WALKING = ("len", "bisect", "bisect_left", "bisect_right", "randrange", "choice", "sample")
_GROWING = {ast.Mult: times, ast.Pow: power, ast.LShift: shifted, ast.Add: added}
_HOOKS = (tick, sized, counted, ordered, popping, *_GROWING.values())
HOOKS = {f"__{hook.__name__}__": hook for hook in _HOOKS}


def hook_call(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(f"__{name}__", ast.Load()), list(args), [])


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", "") or getattr(node, "attr", "")


class Metering(ast.NodeTransformer):
    """Makes code pay for each call and each turn of a loop, and keeps its values from exploding."""

    def __init__(self, own: Collection[str]) -> None:
        """`own` are the names of the file's functions, which may be those of built-ins."""
        self._own = own
        self._unwalked: set[ast.AST] = set()  # places where a range of any length is harmless

    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.For(iter=place) | ast.comprehension(iter=place) | ast.Subscript(value=place):
                self._unwalked.add(place)
            case ast.Compare(comparators=places):
                self._unwalked.update(places)
            case ast.Call(callee, places) if _last_name(callee) in _NOT_WALKING:
                self._unwalked.update(places)
        visited: ast.AST = super().visit(node)
        return visited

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
        name = _last_name(node.func)
        if name == "range" and node not in self._unwalked:
            return hook_call("counted", node)
        if name in _ITERATING and name not in self._own:
            # These two give back one of several arguments, which must not be a copy.
            places = node.args[: len(node.args) == 1] if name in ("min", "max") else node.args
            node.args = [
                hook_call("ordered", arg) if arg in places and type(arg) is not ast.Starred else arg
                for arg in node.args
            ]
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        is_pop = node.attr == "pop" and isinstance(node.ctx, ast.Load)
        return hook_call("popping", node.value) if is_pop else node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        unpacks = all(isinstance(target, ast.Tuple | ast.List) for target in node.targets)
        if unpacks and not isinstance(node.value, ast.Tuple):
            node.value = hook_call("ordered", node.value)
        return node

    def _with_order(self, node: ast.YieldFrom | ast.FormattedValue) -> ast.AST:
        self.generic_visit(node)
        node.value = hook_call("ordered", node.value)
        return node

    visit_YieldFrom = visit_FormattedValue = _with_order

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
        if isinstance(node.op, ast.Add):
            node.value = hook_call("ordered", node.value)
        if not isinstance(node.target, ast.Name):
            return [node]
        return [node, ast.Expr(hook_call("sized", ast.Name(node.target.id, ast.Load())))]

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        pattern, node.pattern = node.pattern, ast.MatchAs()  # a pattern may hold no call
        self.generic_visit(node)
        node.pattern = pattern
        return node
