"""The type of a function's results, as its source shows it. No call is run to find this out."""

import ast
from collections.abc import Iterator, Mapping

from icl_harness.calculus.notation import AnswerType
from icl_harness.languages.python.callees import Callee
from icl_harness.languages.python.scopes import own_nodes

_NAMED: dict[str, type] = {t.__name__: t for t in (int, float, bool, str, list, tuple, set, dict)}
_GIVEN_BY = _NAMED | {"sorted": list, "len": int, "chr": str, "bin": str, "hex": str, "repr": str}
_GIVEN_BY |= {".join": str, ".upper": str, ".lower": str, ".format": str, ".split": list}
_DISPLAYS: dict[type, type] = {ast.List: list, ast.ListComp: list, ast.Tuple: tuple}
_DISPLAYS |= {ast.Set: set, ast.Dict: dict, ast.JoinedStr: str, ast.Compare: bool}
_UNKNOWN = AnswerType()
_MOST_FOLLOWED = 8  # names and calls, one after another


def answer_type(function: ast.FunctionDef, functions: Mapping[str, ast.FunctionDef]) -> AnswerType:
    """From its annotation, or else from its `return`s, if all of them plainly have one type."""
    found = set(_Inference(functions).of_function(function, ()))
    kinds = {each.kind for each in found}
    if kinds == {int, float}:
        return AnswerType(float)
    return found.pop() if len(found) == 1 else AnswerType(*kinds) if len(kinds) == 1 else _UNKNOWN


def changed_type(function: Callee) -> AnswerType:
    """Of a function that returns nothing."""
    if function.outcome == "printed" or len(function.changed) > 1:
        return AnswerType(str if function.outcome == "printed" else tuple)
    parameters = [n for n in ast.walk(function.definition.node.args) if isinstance(n, ast.arg)]
    return _annotated(next((p.annotation for p in parameters if p.arg in function.changed), None))


def _annotated(node: ast.expr | None) -> AnswerType:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return AnswerType(_NAMED.get(name.lower()))
        case ast.BinOp(left, ast.BitOr(), ast.Constant(None)):
            return _annotated(left)
        case ast.Subscript(ast.Name("Optional"), inner):
            return _annotated(inner)
        case ast.Subscript(outer, inner):
            written = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            items = {_annotated(item).kind for item in written if ast.unparse(item) != "..."}
            kind = _annotated(outer).kind
            return AnswerType(kind, items.pop() if kind and len(items) == 1 else None)
    return _UNKNOWN


class _Inference:
    """`inside` has what is being followed already, which adds nothing when it comes round again."""

    def __init__(self, functions: Mapping[str, ast.FunctionDef]) -> None:
        self._functions = functions

    def of_function(
        self, function: ast.FunctionDef, inside: tuple[object, ...]
    ) -> Iterator[AnswerType]:
        nodes = list(own_nodes(function))
        if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes):
            yield AnswerType(list)
        elif function.returns is not None:
            yield _annotated(function.returns)
        elif function not in inside:
            for node in nodes:
                if isinstance(node, ast.Return) and node.value is not None:
                    yield from self._of(node.value, function, (*inside, function))

    def _of(
        self, node: ast.expr, function: ast.FunctionDef, inside: tuple[object, ...]
    ) -> Iterator[AnswerType]:
        match node:
            case _ if len(inside) > _MOST_FOLLOWED:
                yield _UNKNOWN
            case ast.Constant(value):
                yield AnswerType(_NAMED.get(type(value).__name__))
            case ast.IfExp(_, yes, no):
                yield from self._of(yes, function, inside)
                yield from self._of(no, function, inside)
            case ast.BinOp(left, ast.Add(), right):
                # A sum of sequences has the type of either. One of numbers may be a float.
                sides = [list(self._of(side, function, inside)) for side in (left, right)]
                known = [t for side in sides for t in side if t.kind in (str, list, tuple)]
                yield from known or [_UNKNOWN] * all(sides)
            case ast.Subscript(items, ast.Slice()):
                yield from self._of(items, function, inside)
            case ast.Call(ast.Name(name)) if name in self._functions:
                yield from self.of_function(self._functions[name], inside)
            case ast.Call(ast.Name(name)):
                yield AnswerType(_GIVEN_BY.get(name))
            case ast.Call(ast.Attribute(attr=name)):
                yield AnswerType(_GIVEN_BY.get(f".{name}"))
            case ast.Name(name):
                if (function, name) not in inside:
                    yield from self._of_variable(name, function, (*inside, (function, name)))
            case _:
                yield AnswerType(_DISPLAYS.get(type(node)))

    def _of_variable(
        self, name: str, function: ast.FunctionDef, inside: tuple[object, ...]
    ) -> Iterator[AnswerType]:
        parameters = [arg for arg in ast.walk(function.args) if getattr(arg, "arg", "") == name]
        yield from (_annotated(getattr(arg, "annotation", None)) for arg in parameters)
        plain, is_bound = set[ast.AST](), bool(parameters)
        for node in own_nodes(function):
            match node:
                case ast.Assign([ast.Name(target) as stored], value) if target == name:
                    yield from self._of(value, function, inside)
                    plain.add(stored)
                    is_bound = True
                case ast.AugAssign(ast.Name(target) as stored, ast.Add()) if target == name:
                    plain.add(stored)
        stores = (n for n in own_nodes(function) if isinstance(getattr(n, "ctx", 0), ast.Store))
        if not is_bound or any(getattr(n, "id", "") == name and n not in plain for n in stores):
            yield _UNKNOWN
