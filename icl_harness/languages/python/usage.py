"""How a file shows that its function is used: the calls in its docstrings, and in its code."""

import ast
import doctest
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from icl_harness.languages.python import fuel
from icl_harness.languages.python.machine import Function, Machine
from icl_harness.languages.python.module import FAILURES, Module
from icl_harness.languages.python.outline import INPUTS, Outline, with_nested
from icl_harness.languages.python.scopes import own_nodes
from icl_harness.languages.python.surroundings import outside_reading
from icl_harness.languages.python.values import decode, encode

_MOST_CALLS = 30  # in the code


def example_calls(machine: Machine, function: Function) -> list[dict[str, Any]]:
    """The arguments, as they were given, of each call that works. Its own docstring comes first."""
    outline, name = machine.outline, function.name
    own = [ast.get_docstring(node) or "" for node in (function.definition.node, outline.module)]
    others = [text for text in _docstrings(outline.module) if text not in own]
    for sources in (
        (s for text in own for s in _in_docstring(text, name)),
        (s for text in others for s in _in_docstring(text, name)),
        _in_code(outline, name),
        _of_wrappers(outline, [*own, *others]),
    ):
        if found := _calls_made(outline, function, list(sources)):
            return found
    return []


def _calls_made(
    outline: Outline, function: Function, statements: Sequence[str]
) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    module = Module(outline, re.findall(r"\w+", " ".join(statements)), [])
    if module.failure:
        return []

    real = module.namespace.get(function.name)
    if real is None:  # nothing that is run reaches it
        return []

    def spy(*args: Any, **keywords: Any) -> Any:
        bound = function.signature.bind(args, keywords, decode)
        with suppress(*FAILURES):  # the call may change them
            bound = [decode(encode(arg)) if function.changed else arg for arg in bound]
        module.namespace[function.name] = real  # its own calls are no examples
        try:
            result = real(*args, **keywords)
        finally:
            module.namespace[function.name] = spy
        found.append(dict(zip(function.signature.names, bound, strict=False)))
        return result

    module.namespace[function.name] = spy
    scope = dict(module.namespace)
    for statement in statements:
        with suppress(*FAILURES, fuel.Exhausted):
            code = module.compiled(outline.as_read(ast.parse(statement).body))
            fuel.bounded(lambda: exec(code, scope), 5 * fuel.REPLY_FUEL)  # noqa: B023
    return found[: 10 * _MOST_CALLS]


def _docstrings(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.Expr(ast.Constant(str(text))):
                yield text


def _in_docstring(docstring: str, name: str) -> Iterator[str]:
    """Its doctests up to the last that calls the function, or else its calls in running text."""
    with suppress(ValueError):
        examples = [example.source for example in doctest.DocTestParser().get_examples(docstring)]
        while examples and name not in examples[-1]:
            examples.pop()
        if examples:
            yield from examples
            return
    for start in re.finditer(rf"\b{name}\(.*", docstring):
        for end in re.finditer(r"\)", start[0]):
            with suppress(SyntaxError):
                ast.parse(call := start[0][: end.end()])
                yield call
                break


def _in_code(outline: Outline, name: str) -> Iterator[str]:
    """Each call from outside the function, after the assignments that make its arguments.

    Nothing else is run, since a file's `main` may do anything.
    """
    inside = with_nested([outline.entry, *outline.reached_by(outline.entry)])
    own = {function.node.lineno for function in inside}
    functions = (node for node in ast.walk(outline.module) if isinstance(node, ast.FunctionDef))
    callers = [f for f in functions if f.lineno not in own and f.name != INPUTS]
    count = 0
    for scope in (outline.module, *callers):
        assignments: list[ast.stmt] = []
        for node in own_nodes(scope):
            if isinstance(node, ast.Assign | ast.AnnAssign):
                assignments.append(node)
            if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == name:
                statements = [*_making(node, assignments), ast.Expr(node)]
                if not outside_reading(statements) and (count := count + 1) <= _MOST_CALLS:
                    yield from map(ast.unparse, statements)


def _of_wrappers(outline: Outline, docstrings: Sequence[str]) -> Iterator[str]:
    """The calls of functions that start it, as `solve(n)` starts `place(n, [])`."""
    for wrapper in outline.top.values():
        if wrapper is outline.entry or outline.entry not in outline.reached_by(wrapper):
            continue
        for text in docstrings:
            yield from _in_docstring(text, wrapper.name)
        needed = outline.needed_by([wrapper.name])
        imports = any(isinstance(node, ast.alias) for each in needed for node in ast.walk(each))
        if not (imports or outside_reading(needed)):  # so it can do nothing but compute
            yield from _in_code(outline, wrapper.name)


def _making(call: ast.Call, assignments: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Those that it depends on, such as `root = Node(1)` and `root.left = Node(2)`."""
    wanted, kept = _names(call), list[ast.stmt]()
    for statement in reversed(assignments):
        targets = getattr(statement, "targets", None) or [getattr(statement, "target")]  # noqa: B009
        if call not in ast.walk(statement) and any(_names(target) & wanted for target in targets):
            wanted |= _names(statement)
            kept.insert(0, statement)
    return kept


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
