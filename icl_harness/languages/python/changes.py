"""Which of its arguments a function changes, as its source shows. Nothing is run."""

import ast
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

from icl_harness.languages.python.outline import Definition, Outline, with_nested
from icl_harness.languages.python.scopes import own_nodes

_READING = {"copy", "count", "index", "get", "keys", "values", "items", "fromkeys", "maxlen"}
CHANGING_METHODS = frozenset(
    {name for kind in (list, dict, set, deque) for name in dir(kind) if name[0] != "_"}
    - {*_READING, *dir(frozenset)}
    | {"move_to_end", "subtract"}
)
_CHANGING_FIRST = {"heappush", "heappop", "heapify", "heapreplace", "heappushpop", "shuffle"}
_CHANGING_FIRST |= {"insort", "insort_left", "insort_right", "setattr", "delattr"}
_GIVING_PART = ("get", "pop", "popleft", "setdefault")


class _Link(NamedTuple):
    parameter: str
    is_copy: bool  # a new collection: only its items are parts of the argument


class Changes:
    def __init__(self, outline: Outline) -> None:
        self._top = outline.top
        bodies = (s for owner in outline.classes.values() for s in owner.body)
        self._methods = {
            s.name: Definition(s, None) for s in bodies if isinstance(s, ast.FunctionDef)
        }
        self._changed: dict[Definition, set[str]] = {}

    def of(self, function: Definition) -> set[str]:
        """Its parameters, and the outer variables that it reads, that a call may change."""
        self._changed.setdefault(function, set())
        before = None
        while before != self._changed:  # a callee that is met for the first time joins in
            before = dict(self._changed)
            for each in before:
                self._changed[each] = self._found_in(each)
        return self._changed[function]

    def _found_in(self, function: Definition) -> set[str]:
        given = [*function.parameters, *function.closure[1]]
        links = {name: {_Link(name, False)} for name in given}
        declared = (n for f in with_nested([function]) for n in own_nodes(f.node))
        found = {name for n in declared if isinstance(n, ast.Nonlocal) for name in n.names}
        found &= {*function.closure[1]}
        for statement in function.node.body:
            for node in own_nodes(ast.Module([statement], [])):
                for target, value in _bindings(node):
                    links[target] = links.get(target, set()) | _reached(value, links)
                for place in self._places_changed(node, function):
                    found |= {k.parameter for k in _reached(place, links) if not k.is_copy}
            if isinstance(statement, ast.Assign):  # as after `items = list(items)`
                links |= {name: _reached(value, links) for name, value in _bindings(statement)}
        return found

    def _places_changed(self, node: ast.AST, caller: Definition) -> Iterator[ast.expr]:
        visible = self._top | caller.visible
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                yield node.value
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                yield node.value
            case ast.AugAssign(ast.Name() as name, _, ast.List() | ast.ListComp() | ast.Set()):
                yield name
            case ast.Call(ast.Name(name), args, keywords) if name in visible:
                yield from self._handed_over(visible[name], args, keywords)
            case ast.Call(ast.Attribute(owner, name)) if name in CHANGING_METHODS:
                yield owner
            case ast.Call(ast.Attribute(owner, name), args, keywords) if name in self._methods:
                yield from self._handed_over(self._methods[name], [owner, *args], keywords)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [first, *_]):
                if name in _CHANGING_FIRST:
                    yield first

    def _handed_over(
        self, callee: Definition, args: Iterable[ast.expr], keywords: Iterable[ast.keyword]
    ) -> Iterator[ast.expr]:
        given: dict[str | None, ast.expr] = {name: ast.Name(name) for name in callee.closure[1]}
        given |= zip(callee.parameters, args, strict=False)
        given |= {keyword.arg: keyword.value for keyword in keywords}
        return (given[name] for name in self._changed.setdefault(callee, set()) if name in given)


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Each name that it binds, with an expression for the value."""
    pairs: list[tuple[ast.expr, ast.expr]] = []
    match node:
        case ast.Assign(targets, value):
            pairs = [(target, value) for target in targets]
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
            pairs = [(target, value)]
        case ast.For(target, items) | ast.comprehension(target, items):
            pairs = [(target, _an_item(items))]
    for target, value in pairs:
        if isinstance(target, ast.Name):
            yield target.id, value
        elif isinstance(target, ast.Tuple | ast.List):
            parts = value.elts if isinstance(value, ast.Tuple) else repeat(_an_item(value))
            pairs += zip(target.elts, parts, strict=False)


def _an_item(items: ast.expr) -> ast.expr:
    return ast.Subscript(items, ast.Constant(0))


def _reached(node: ast.AST, links: dict[str, set[_Link]]) -> set[_Link]:
    """The arguments that its value may be, be a part of, or hold parts of."""
    is_copy = None
    match node:
        case ast.Name(name):
            return links.get(name, set())
        case ast.IfExp(_, yes, no):
            parts = [yes, no]
        case ast.BoolOp(_, parts):
            pass
        case ast.Subscript(items, index):
            parts, is_copy = [items], isinstance(index, ast.Slice)
        case ast.Attribute(owner):
            parts, is_copy = [owner], False
        case ast.List(parts) | ast.Tuple(parts):
            is_copy = True
        case ast.Call(ast.Attribute(owner, name)) if name in (*_GIVING_PART, *_READING):
            parts, is_copy = [owner], name not in _GIVING_PART
        case ast.Call(ast.Name("enumerate" | "zip" | "reversed" | "list" | "deque"), parts):
            is_copy = True
        case _:
            return set()
    found = {link for part in parts for link in _reached(part, links)}
    return found if is_copy is None else {_Link(link.parameter, is_copy) for link in found}
