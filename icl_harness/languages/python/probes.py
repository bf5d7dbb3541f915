"""Rewriting a task's code so that it tells a `Tracer` what each statement did, or counts turns."""

import ast
import builtins
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from icl_harness.languages.python.changes import CHANGING_METHODS
from icl_harness.languages.python.listing import ShownStatement, place_of
from icl_harness.languages.python.scopes import names_bound, own_nodes

OBSERVER = "__observer__"  # the name under which the rewritten code finds it
_HARMLESS = {*vars(builtins)} - {"setattr", "delattr"}  # they change none of their arguments
_METHODS = {*dir(str), *dir(list), *dir(dict), *dir(set), *CHANGING_METHODS}
_KINDS = ("list", "dict", "set", "deque")
_SILENT = (ast.Pass, ast.Break, ast.Continue, ast.Raise, ast.FunctionDef, ast.ClassDef)


class Idle:
    """Takes the probes' calls while nothing is watching. An observer overrides those it needs."""

    def touch(self, value: Any) -> Any:
        """The statement in progress may change this object."""
        return value

    def touch_items(self, value: Any) -> Any:
        """It may change one of its items in place, as `lists[key] += [1]` does."""
        return value

    def look_up(self, items: Any) -> Any:
        return items

    def begin(self, name: str, outer: tuple[str, ...]) -> None:
        """A function's body starts. `outer` are the names that it takes from the file."""

    def settle(self, line: int, bound: tuple[str, ...]) -> bool:
        """A statement is done. If the answer is True, a variable must be `rebound`."""
        return False

    def is_rebound(self, name: str) -> bool:
        return False

    def rebound(self, name: str) -> Any:
        raise NotImplementedError

    def test(self, line: int, text: str, value: Any) -> Any:
        return value

    def leave(self, line: int, value: Any) -> Any:
        return value

    def enter_loop(self, loop: int, items: Any) -> Any:
        return items

    def turn(self, loop: int) -> bool:
        return True


def _probe(name: str, *args: object) -> ast.Call:
    given = [arg if isinstance(arg, ast.expr) else ast.Constant(arg) for arg in args]  # type: ignore[arg-type]
    return ast.Call(ast.Attribute(ast.Name(OBSERVER, ast.Load()), name, ast.Load()), given, [])


class Turns(ast.NodeTransformer):
    """Makes each loop report that it starts, and each of its turns."""

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        node.iter = _probe("enter_loop", id(node), node.iter)
        node.body.insert(0, ast.Expr(_probe("turn", id(node))))
        return node

    def visit_While(self, node: ast.While) -> list[ast.AST]:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_probe("turn", id(node))))
        return [ast.Expr(_probe("enter_loop", id(node), None)), node]

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = _probe("enter_loop", id(node), node.iter)
        node.ifs.insert(0, _probe("turn", id(node)))
        return node


class Touches(ast.NodeTransformer):
    """Makes code name each object that it may change, so that no other has to be looked at."""

    def __init__(self, own: Collection[str]) -> None:
        self._harmless = {*_HARMLESS, *own}  # the file's own functions name what they change

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        node.value = _probe("look_up" if isinstance(node.ctx, ast.Load) else "touch", node.value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr in CHANGING_METHODS or not isinstance(node.ctx, ast.Load):
            node.value = _probe("touch", node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.AST]:
        self.generic_visit(node)
        if isinstance(node.target, ast.Name):
            return [ast.Expr(_probe("touch", ast.Name(node.target.id, ast.Load()))), node]
        node.target.value = _probe("touch_items", node.target.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "id", "")
        if name in self._harmless or name.startswith("__"):
            if name == "__popping__":  # as `Metering` writes `.pop`
                node.args = [_probe("touch", *node.args)]
            return node
        if not _is_method_of_a_value(node.func):
            node.args = [a if isinstance(a, ast.Starred) else _probe("touch", a) for a in node.args]
        if name:  # it may be a method that was put in a variable
            node.func = _probe("touch", node.func)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        pattern, node.pattern = node.pattern, ast.MatchAs()  # a pattern may hold no call
        self.generic_visit(node)
        node.pattern = pattern
        return node


def _is_method_of_a_value(callee: ast.expr) -> bool:
    """As in `seen.add(items)`, which changes no argument. `list.sort(items)` does."""
    if not isinstance(callee, ast.Attribute) or callee.attr not in _METHODS:
        return False
    return all(getattr(node, "id", "") not in _KINDS for node in ast.walk(callee.value))


class Reports:
    """Makes one function report its start, each statement that is done, and each condition."""

    def __init__(self, function: ast.FunctionDef, shown: Mapping[object, ShownStatement]) -> None:
        self._function, self._shown = function, shown
        inner = (node for node in ast.walk(function) if isinstance(node, ast.Nonlocal))
        own = set[str]().union(*map(names_bound, function.body))
        # Those that a call of another function can rebind.
        self._shared = sorted(own.intersection(name for node in inner for name in node.names))

    def add(self, outer: Collection[str]) -> None:
        function = self._function
        begin = _probe("begin", function.name, tuple(sorted(outer)))
        # A `global` or `nonlocal` must come before any probe that names its variable.
        kinds = (ast.Global, ast.Nonlocal)
        declarations = [node for node in own_nodes(function) if isinstance(node, kinds)]
        function.body = [*declarations, ast.Expr(begin), *self._block(function.body)]

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [new for statement in statements for new in self._reported(statement)]

    def _reported(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        if isinstance(statement, ast.Global | ast.Nonlocal):
            yield ast.Pass()
            return
        yield statement
        if isinstance(statement, _SILENT) or place_of(statement) not in self._shown:
            return
        line, test = self._shown[place_of(statement)]
        parts = (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ()))
        for part in (statement, *parts):
            for name in ("body", "orelse", "finalbody"):
                if hasattr(part, name):
                    setattr(part, name, self._block(getattr(part, name)))
        match statement:
            case ast.Return(value):
                statement.value = _probe("leave", line, value)
            case ast.If() | ast.While():
                if test:
                    statement.test = _probe("test", line, test, statement.test)
            case ast.For(target):
                statement.body.insert(0, self._settle(line, [target]))
                yield self._settle(line, [])
            case ast.Assign(targets):
                yield self._settle(line, targets)
            case ast.AugAssign(target) | ast.AnnAssign(target, value=ast.expr()):
                yield self._settle(line, [target])
            case ast.Match(cases=cases):
                for case in cases:
                    names = (getattr(part, "name", None) for part in ast.walk(case.pattern))
                    case.body.insert(0, self._settle(line, [ast.Name(n) for n in names if n]))
            case _:
                yield self._settle(line, [])

    def _settle(self, line: int, targets: list[ast.expr]) -> ast.stmt:
        places = (node for target in targets for node in _unpacked(target))
        bound = tuple(dict.fromkeys(node.id for node in places if isinstance(node, ast.Name)))
        rebindings: list[ast.stmt] = [
            ast.If(
                _probe("is_rebound", name),
                [ast.Assign([ast.Name(name, ast.Store())], _probe("rebound", name))],
                [],
            )
            for name in (*bound, *self._shared)
        ]
        return ast.If(_probe("settle", line, bound), rebindings or [ast.Pass()], [])


def _unpacked(target: ast.expr) -> Iterator[ast.expr]:
    if isinstance(target, ast.Tuple | ast.List):
        for item in target.elts:
            yield from _unpacked(item)
    else:
        yield target.value if isinstance(target, ast.Starred) else target
