"""One step of a call: a copy of the function that returns its `return` as a term, unevaluated.

Parts that make no recursive call run as usual. A variable that holds a recursive call's result
holds its term instead, so `rest = f(n - 1); return rest + 1` gives `f(4) + 1`.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from icl_harness.calculus.terms import Symbol, Term, build
from icl_harness.languages.python import operators as ops
from icl_harness.languages.python.metering import hook_call
from icl_harness.languages.python.scopes import own_nodes
from icl_harness.languages.python.values import DICT, LIST, TUPLE, Signature, encode

_FORMS = {"list": LIST, "tuple": TUPLE, "dict": DICT, "set": ops.SET_DISPLAY}
_FORMS |= {"index": ops.INDEX, "slice": ops.SLICE}
_TABLES = {"infix": ops.INFIX, "prefix": ops.PREFIX, "built-in": ops.BUILT_INS, "form": _FORMS}
_TABLES["method"] = ops.METHODS
Own = Mapping[str, Sequence[str]]  # the functions and classes, with the variables that they capture


class NoSteps(Exception):
    """A recursive call lies where no term can stand for it. The argument is its line."""


def stepping(node: ast.FunctionDef, recursive: set[str], own: Own) -> ast.FunctionDef:
    """`recursive` names the functions whose calls stay in the term."""
    node = deepcopy(node)
    node.decorator_list = []
    held = set(recursive)
    for statement in own_nodes(node):
        match statement:
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                if statement.value and _mentions(statement.value, held):
                    held.add(name)
    quoter, quoted = _Quoter(held, own), set[ast.AST]()
    for statement in list(own_nodes(node)):
        match statement:
            case ast.Return(value=ast.expr() as value):
                statement.value = quoter.quote(value)
            case ast.Assign(targets=[ast.Name(name)], value=value) if name in held:
                statement.value = quoter.quote(value)
            case ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value) if name in held:
                statement.value = quoter.quote(value)
            case _:
                continue
        quoted.update(ast.walk(statement))
    for part in own_nodes(node):
        is_stray = isinstance(part, ast.Name | ast.Lambda) and _mentions(part, held)
        if part not in quoted and (
            is_stray or isinstance(part, ast.Yield | ast.YieldFrom | ast.Try)
        ):
            raise NoSteps(getattr(part, "lineno", node.lineno))
    return node


def _mentions(node: ast.AST, names: set[str]) -> bool:
    return any(isinstance(part, ast.Name) and part.id in names for part in ast.walk(node))


def _sign(node: ast.expr) -> str:
    """The operator in an expression whose operands are all `_`."""
    return ast.unparse(node).strip("_ ")


class _Quoter:
    def __init__(self, held: set[str], own: Own) -> None:
        self._held, self._own = held, own

    def quote(self, node: ast.expr) -> ast.expr:
        if not _mentions(node, self._held):
            return node
        blank, absent = ast.Name("_"), ast.Constant(None)
        match node:
            case ast.Name(name) if name not in self._own:
                return node
            case ast.BinOp(left, op, right):
                return self._made(node, "infix", _sign(ast.BinOp(blank, op, blank)), left, right)
            case ast.Compare(left, [test], [right]):
                sign = _sign(ast.Compare(blank, [test], [blank]))
                return self._made(node, "infix", sign, left, right)
            case ast.UnaryOp(unary, operand):
                return self._made(node, "prefix", _sign(ast.UnaryOp(unary, blank)), operand)
            case ast.BoolOp(joint, operands):
                none = ast.arguments([], [], None, [], [], None, [])
                later = (ast.Lambda(none, self.quote(operand)) for operand in operands)
                return hook_call("lazily", ast.Constant(isinstance(joint, ast.Or)), *later)
            case ast.IfExp(condition, yes, no) if not _mentions(condition, self._held):
                return ast.IfExp(condition, self.quote(yes), self.quote(no))
            case ast.Call(ast.Name(name), args, keywords) if name in self._own:
                call = self._made(node, "own", name, *args)
                call.keywords = [ast.keyword(k.arg, self.quote(k.value)) for k in keywords]
                call.keywords += [ast.keyword(v, ast.Name(v, ast.Load())) for v in self._own[name]]
                return call
            case ast.Call(callee, args, []) if ast.unparse(callee) in ops.BUILT_INS:
                return self._made(node, "built-in", ast.unparse(callee), *args)
            case ast.Call(ast.Attribute(owner, name), args, []):
                return self._made(node, "method", name, owner, *args)
            case ast.Attribute(owner, name):
                return self._made(node, "attribute", name, owner)
            case ast.Subscript(items, ast.Slice(low, high, stride)):
                bounds = (bound or absent for bound in (low, high, stride))
                return self._made(node, "form", "slice", items, *bounds)
            case ast.Subscript(items, index):
                return self._made(node, "form", "index", items, index)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                return self._made(node, "form", type(node).__name__.lower(), *parts)
            case ast.Dict(keys, values) if all(keys):
                pairs = zip(filter(None, keys), values, strict=True)
                return self._made(node, "form", "dict", *(part for pair in pairs for part in pair))
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops) if not any(
                _mentions(loop, self._held) for loop in loops
            ):
                call = self._made(node, "form", "list")
                call.args.append(ast.Starred(ast.ListComp(self.quote(item), loops), ast.Load()))
                return call
        raise NoSteps(node.lineno)

    def _made(self, node: ast.expr, table: str, name: str, *parts: ast.expr) -> ast.Call:
        if table in _TABLES and name not in _TABLES[table]:
            raise NoSteps(node.lineno)
        return hook_call("term", ast.Constant(table), ast.Constant(name), *map(self.quote, parts))


def as_term(value: Any) -> Term:
    return value if isinstance(value, Term) else encode(value)


def hooks(own: Mapping[str, tuple[Symbol, Signature]]) -> dict[str, Any]:
    """What a stepping copy calls."""

    def term(table: str, name: str, /, *args: Any, **keywords: Any) -> Term:
        parts: Sequence[Term] = [as_term(arg) for arg in args]
        if table == "own":
            symbol, signature = own[name]
            named = {key: as_term(value) for key, value in keywords.items()}
            parts = signature.bind(parts, named, as_term)
        else:
            symbol = ops.attribute(name) if table == "attribute" else _TABLES[table][name]
        made = build(symbol, tuple(parts))
        # As in `1 + (f(n) if n else 0)`, what looked recursive may turn out to make no call.
        is_ready = symbol.compute is not None and all(part.is_value for part in parts)
        return (is_ready and symbol.compute and symbol.compute(*parts)) or made

    def lazily(is_or: bool, *operands: Callable[[], Any]) -> Any:
        joined = None
        for operand in operands:
            value = operand()
            if joined is not None:
                joined = (ops.OR if is_or else ops.AND)(joined, as_term(value))
            elif isinstance(value, Term) and not value.is_value:
                joined = value
            elif (ops.is_true(value) if isinstance(value, Term) else bool(value)) == is_or:
                break
        return joined or value

    return {"__term__": term, "__lazily__": lazily}
