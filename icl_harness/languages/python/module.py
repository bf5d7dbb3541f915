"""The part of a file that a task needs, made ready to run and to be watched."""

from __future__ import annotations
import __future__

import ast
import dataclasses
import inspect
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from enum import Enum
from functools import wraps
from types import CodeType
from typing import Any, NoReturn, TypeVar

from icl_harness.errors import InputError
from icl_harness.languages.python import fuel
from icl_harness.languages.python.outline import Definition, Outline, attributes, with_nested
from icl_harness.languages.python.values import Class, Signature, Unwritable, encode

T = TypeVar("T")

FILE = "<task>"
Captured = Callable[[], tuple[Any, ...]]
# It gets a function's name, the function, a call's arguments and its outer variables, and calls it.
Observer = Callable[[str, Callable[..., Any], tuple[Any, ...], dict[str, Any], Captured], Any]
_ONCE = (ast.Import, ast.ImportFrom, ast.ClassDef)


def describe(error: BaseException) -> str:
    """Such as "raises IndexError at line 4: list index out of range"."""
    if isinstance(error, fuel.Exhausted):
        return str(error)
    if isinstance(error, Unwritable):
        return f"has {error}, which no reply could write"
    line, frame = "", error.__traceback__
    while frame is not None:
        line = f" at line {frame.tb_lineno}" if frame.tb_frame.f_code.co_filename == FILE else line
        frame = frame.tb_next
    cause = " ".join(str(error).split())[:120].rstrip(".")
    return f"raises {type(error).__name__}{line}" + (f": {cause}" if cause else "")


def _leave(*_: object) -> NoReturn:
    raise RuntimeError("a task's code cannot ask for input, or exit")


class Module:
    def __init__(
        self, outline: Outline, roots: Iterable[str], watched: Iterable[Definition]
    ) -> None:
        self.statements = outline.needed_by(roots)
        self._watched = {function.node.lineno: function for function in watched}
        self._observer: Observer | None = None
        self.namespace: dict[str, Any] = {"__name__": __name__, "__watch__": self._watch}
        self.namespace |= fuel.HOOKS | {"input": _leave, "exit": _leave, "quit": _leave}
        # All but imports and classes are run anew each time, so no run leaves a trace in the next.
        self._anew = self.compiled([s for s in self.statements if not isinstance(s, _ONCE)])
        whole = self.compiled(self.statements)
        self.classes: dict[str, Class] = {}
        try:
            fuel.bounded(lambda: exec(whole, self.namespace), fuel.PROBLEM_FUEL)
        except ImportError as error:
            raise InputError(
                f"{error.msg}: install it, or copy into this file what the function needs from it"
            ) from error
        except (Exception, SystemExit, fuel.Exhausted) as error:
            raise InputError(f"the file {describe(error)}") from error
        for node in self.statements:
            if isinstance(node, ast.ClassDef) and not issubclass(self.namespace[node.name], Enum):
                self.classes[node.name] = self._class(node, outline)

    def run(self, work: Callable[[], T], amount: int) -> T:
        def anew() -> T:
            self._observer = None
            exec(self._anew, self.namespace)
            return work()

        return fuel.bounded(anew, amount)

    def observe(self, observer: Observer) -> None:
        """For the rest of this run."""
        self._observer = observer

    def compiled(self, statements: Sequence[ast.stmt]) -> CodeType:
        module = fuel.Metering().visit(ast.Module(deepcopy(list(statements)), []))
        for node in ast.walk(module):
            if isinstance(node, ast.FunctionDef) and (function := self._watched.get(node.lineno)):
                captured = "".join(f"{name}," for name in function.closure[1])
                watch = f"__watch__({node.name!r}, lambda: ({captured}))"
                node.decorator_list.insert(0, ast.parse(watch, mode="eval").body)
        module.body = [s for s in module.body if getattr(s, "module", "") != "__future__"]
        with warnings.catch_warnings(action="ignore"):
            flags = __future__.annotations.compiler_flag
            return compile(ast.fix_missing_locations(module), FILE, "exec", flags, True)

    def maker(self, function: Definition, node: ast.FunctionDef) -> Callable[..., Any]:
        """What makes `node` out of the variables that `function` captures, so it can run alone."""
        (_, *siblings), captured = function.closure
        maker = ast.parse(f"def make({', '.join(captured)}): return {node.name}").body[0]
        assert isinstance(maker, ast.FunctionDef)
        maker.body[:0] = [*(sibling.node for sibling in siblings), node]
        maker.lineno = 0
        made: dict[str, Callable[..., Any]] = {}
        exec(self.compiled([maker]), self.namespace, made)
        return made["make"]

    def _watch(self, name: str, captured: Captured) -> Callable[[Callable[..., Any]], Any]:
        def decorate(function: Callable[..., Any]) -> Any:
            def watched(*args: Any, **keywords: Any) -> Any:
                if self._observer is None:
                    return function(*args, **keywords)
                return self._observer(name, function, args, keywords, captured)

            watched.__dict__ = {n: getattr(function, n) for n in _CACHE if hasattr(function, n)}
            return wraps(function)(watched) if hasattr(function, "__dict__") else watched

        return decorate

    def signature(self, function: Definition) -> Signature | None:
        """None for one that no term can call. Captured variables come last, as keywords."""
        given, captured = function.node.args, function.closure[1]
        positional = [arg.arg for arg in (*given.posonlyargs, *given.args)]
        keywords = [arg.arg for arg in given.kwonlyargs]
        if given.kwarg or (given.vararg and (keywords or captured)):
            return None
        written = [*zip(positional[::-1], given.defaults[::-1], strict=False)]
        defaults = {}
        for name, default in [*written, *zip(keywords, given.kw_defaults, strict=True)]:
            with suppress(Exception, fuel.Exhausted):
                if default is not None:
                    defaults[name] = encode(self.evaluated(ast.unparse(default)))
        names = (*positional, *keywords, *captured)
        return Signature(names, len(positional), defaults, is_variadic=bool(given.vararg))

    def evaluated(self, own_text: str) -> Any:
        """An expression of the file itself: a default, or an annotation."""
        return fuel.bounded(lambda: eval(own_text, self.namespace), fuel.PROBLEM_FUEL)

    def _class(self, node: ast.ClassDef, outline: Outline) -> Class:
        kind, stored = self.namespace[node.name], dict[str, ast.expr | None]()
        for ancestor in reversed(kind.__mro__):
            if ancestor.__name__ in outline.classes:
                stored |= attributes(outline.classes[ancestor.__name__])
        parameters: dict[str, inspect.Parameter] = {}
        with suppress(ValueError):
            parameters = dict(inspect.signature(kind).parameters)
        if dataclasses.is_dataclass(kind):
            stored = dict.fromkeys(field.name for field in dataclasses.fields(kind))
        # An attribute is written under the name of the parameter that it is set from.
        written: dict[str, str] = {}
        for name, value in (stored or dict.fromkeys(getattr(kind, "_fields", ()))).items():
            is_renamed = isinstance(value, ast.Name) and value.id in parameters.keys() - written
            written[value.id if is_renamed and name not in parameters else name] = name  # type: ignore[union-attr]
        names = (*(name for name in parameters if name in written), *written)
        names = tuple(dict.fromkeys(names))
        symbol = Class(kind, [written[name] for name in names], is_frozen=self._is_frozen)
        needed = [name for name, given in parameters.items() if given.default is given.empty]
        defaults = {}
        with suppress(Exception, fuel.Exhausted):
            bare = fuel.bounded(lambda: encode(kind(*[0] * len(needed))), fuel.REPLY_FUEL)
            defaults = {n: arg for n, arg in zip(names, bare.args, strict=True) if n not in needed}
        symbol.signature = Signature(names, len(names), defaults)
        return symbol

    @property
    def _is_frozen(self) -> bool:
        """Whether attributes are only ever set while an instance is being made."""
        stack: list[ast.AST] = list(self.statements)
        for node in stack:
            if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                return False
            if getattr(node, "id", "") in ("setattr", "vars"):
                return False
            if getattr(node, "name", "") != "__init__":
                stack += ast.iter_child_nodes(node)
        return True


_CACHE = ("cache_clear", "cache_info")


def functions_in(outline: Outline, statements: Sequence[ast.stmt]) -> list[Definition]:
    """Of two that share a name, the outer or the earlier is the one that terms can call."""
    found: dict[str, Definition] = {}
    for function in with_nested(f for f in outline.top.values() if f.node in statements):
        found.setdefault(function.name, function)
    return list(found.values())
