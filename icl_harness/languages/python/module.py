"""The part of a file that a task needs, made ready to run and to be watched."""

from __future__ import annotations
import __future__

import ast
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, redirect_stdout, suppress
from contextvars import Context
from copy import deepcopy
from enum import Enum
from functools import cached_property, wraps
from types import CodeType
from typing import Any, NamedTuple, TypeVar

from icl_harness.languages.python import fuel, surroundings
from icl_harness.languages.python.classes import constructor
from icl_harness.languages.python.effects import Effects, is_enum, keeps_state
from icl_harness.languages.python.library import BUILT_INS
from icl_harness.languages.python.listing import ShownStatement, place_of, shown_statements
from icl_harness.languages.python.metering import HOOKS, Metering
from icl_harness.languages.python.outline import Definition, Outline
from icl_harness.languages.python.probes import OBSERVER, Idle, Reports, Touches, Turns
from icl_harness.languages.python.scopes import own_nodes
from icl_harness.languages.python.values import Signature, Unwritable, encode

T = TypeVar("T")

FILE = "<task>"
FAILURES = (Exception, SystemExit)
_IDLE = Idle()
_CACHE = ("cache_clear", "cache_info")


class Invocation(NamedTuple):
    """A call of one of the file's functions, about to be made."""

    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    keywords: dict[str, Any]
    captured: Callable[[], tuple[Any, ...]]  # gives the outer variables that it reads

    def proceed(self) -> Any:
        return self.function(*self.args, **self.keywords)


Observer = Callable[[Invocation], Any]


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


def _makes_class(statement: ast.stmt) -> bool:
    maker = getattr(getattr(statement, "value", None), "func", None)
    is_made = maker is not None and ast.unparse(maker).lower().endswith(("namedtuple", "enum"))
    return is_made or isinstance(statement, ast.ClassDef)


def _run_anew(statements: Sequence[ast.stmt], effects: Effects) -> list[ast.stmt]:
    """So that no run leaves a trace in the next. Classes are slow to make, and seldom change."""
    classes = {s.name: s for s in statements if isinstance(s, ast.ClassDef)}
    changed = {name for s in statements for name in effects.changed_by(s)}
    have_state = bool(changed & classes.keys()) or any(
        keeps_state(s) or effects.changed_by(s) for s in classes.values()
    )
    return [
        s
        for s in statements
        if not _makes_class(s) or (have_state and isinstance(s, ast.ClassDef) and not is_enum(s))
    ]


class Module:
    def __init__(
        self, outline: Outline, roots: Iterable[str], watched: Iterable[Definition]
    ) -> None:
        roots = list(roots)
        self.statements = outline.needed_by(roots)
        nodes = [node for statement in self.statements for node in ast.walk(statement)]
        self._own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        self._declared = {n for node in nodes if isinstance(node, ast.Global) for n in node.names}
        # Fuel sees all but what these do, and an alarm costs as much as a short run.
        self._needs_alarm = any(
            isinstance(node, ast.alias) or getattr(node, "id", "") == "pow" for node in nodes
        )
        self._outline, self._counts_turns = outline, not outline.recurses(outline.entry)
        self.output = io.StringIO()  # what the latest run printed
        self._watched = {function.node.lineno: function for function in watched}
        self._observer: Observer | None = None
        self.variation = surroundings.Variation()  # that of the latest run
        self.namespace: dict[str, Any] = {"__name__": __name__, "__watch__": self._watch}
        self.namespace |= HOOKS | {"__builtins__": BUILT_INS, OBSERVER: _IDLE}
        self._anew = self.compiled(_run_anew(self.statements, outline.effects(roots)))
        self.failure = self._load(self.statements)  # why the file cannot be run, if it cannot
        if self.failure:  # its classes may still be needed, to read a stored run's values
            for statement in self.statements:
                if _makes_class(statement) or isinstance(statement, ast.Import | ast.ImportFrom):
                    self._load([statement])
        self.classes = {
            name: constructor(kind, outline, self.statements)
            for name, kind in list(self.namespace.items())
            if isinstance(kind, type) and not issubclass(kind, Enum)
            if name == kind.__name__ and kind.__module__ == __name__
        }

    def _load(self, statements: Sequence[ast.stmt]) -> str:
        code = self.compiled(statements)
        try:
            self._bounded(lambda: exec(code, self.namespace), fuel.PROBLEM_FUEL, 0)
        except ImportError as error:
            fix = "install it, or copy into this file what the function needs from it"
            return f"{error.msg}: {fix}"
        except (Exception, SystemExit, fuel.Exhausted) as error:
            return f"the file {describe(error)}"
        return ""

    def run(
        self, work: Callable[[], T], amount: int, variation: int = 0, *, is_traced: bool = False
    ) -> T:
        """`is_traced` runs the code that reports each statement, which is slower."""
        code = self._traced if is_traced else self._anew

        def anew() -> T:
            for name in self._declared:
                self.namespace.pop(name, None)
            exec(code, self.namespace)
            for name, symbol in self.classes.items():
                symbol.stand_for(self.namespace[name])
            try:
                with redirect_stdout(io.StringIO()) as self.output:
                    return work()
            finally:
                self._observer, self.namespace[OBSERVER] = None, _IDLE

        return self._bounded(anew, amount, variation)

    @cached_property
    def _traced(self) -> CodeType:
        """Classes are made anew too, as their methods must name what they change."""
        statements = [
            s
            for s in self.statements
            if not _makes_class(s) or (isinstance(s, ast.ClassDef) and not is_enum(s))
        ]
        return self.compiled(statements, is_traced=True)

    @cached_property
    def _shown(self) -> dict[object, ShownStatement]:
        return shown_statements(self._outline.needed_by([self._outline.entry.name]), {})

    def line_of(self, function: Definition) -> int:
        """In the source as prompts show it."""
        return self._shown[place_of(function.node)].line

    def printed_since(self, start: int) -> str:
        self.output.seek(start)
        return self.output.read()

    def _bounded(self, work: Callable[[], T], amount: int, variation: int) -> T:
        def apart() -> T:
            with surroundings.variation(variation) as self.variation:
                return Context().run(work)  # so `decimal`'s precision, say, is the file's own

        with fuel.alarm() if self._needs_alarm else nullcontext():
            return fuel.bounded(apart, amount)

    def observe(self, observer: Observer) -> None:
        """For the rest of this run."""
        self._observer = observer
        self.namespace[OBSERVER] = observer if isinstance(observer, Idle) else _IDLE

    def compiled(self, statements: Sequence[ast.stmt], *, is_traced: bool = False) -> CodeType:
        module = ast.Module(deepcopy(list(statements)), [])
        Metering(self._own).visit(module)
        functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
        if is_traced:
            inner = {node for function in functions for node in own_nodes(function)}
            for node in (function for function in functions if function not in inner):
                node.body = Touches(self._own).visit(ast.Module(node.body, [])).body
        elif self._counts_turns:
            Turns().visit(module)
        for node in functions:
            if function := self._watched.get(node.lineno):
                if is_traced:
                    Reports(node, self._shown).add(function.uses - function.visible.keys())
                captured = "".join(f"{name}," for name in function.closure[1])
                watch = f"__watch__({node.name!r}, lambda: ({captured}))"
                node.decorator_list.insert(0, ast.parse(watch, mode="eval").body)
        module.body = [s for s in module.body if getattr(s, "module", "") != "__future__"]
        with warnings.catch_warnings(action="ignore"):
            flags = __future__.annotations.compiler_flag
            ast.fix_missing_locations(module)
            code: CodeType = compile(module, FILE, "exec", flags, dont_inherit=True, optimize=0)
        return code

    def maker(
        self, function: Definition, node: ast.FunctionDef, *, is_traced: bool = False
    ) -> Callable[..., Any]:
        """What makes `node` out of the variables that `function` captures, so it can run alone."""
        (_, *siblings), captured = function.closure
        maker = ast.parse(f"def make({', '.join(captured)}): return {node.name}").body[0]
        assert isinstance(maker, ast.FunctionDef)
        maker.body[:0] = [*(sibling.node for sibling in siblings), node]
        maker.lineno = 0
        made: dict[str, Callable[..., Any]] = {}
        exec(self.compiled([maker], is_traced=is_traced), self.namespace, made)
        return made["make"]

    def _watch(self, name: str, captured: Callable[[], Any]) -> Callable[[Callable[..., Any]], Any]:
        def decorate(function: Callable[..., Any]) -> Any:
            def watched(*args: Any, **keywords: Any) -> Any:
                if self._observer is None:
                    return function(*args, **keywords)
                return self._observer(Invocation(name, function, args, keywords, captured))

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
        written += [(name, ast.Name(name)) for name in captured if name in function.shared]
        for name, default in [*written, *zip(keywords, given.kw_defaults, strict=True)]:
            with suppress(Exception, fuel.Exhausted):
                if default is not None:
                    defaults[name] = encode(self.evaluated(ast.unparse(default)))
        names = (*positional, *keywords, *captured)
        memos = frozenset(filter(function.caches_in, defaults))
        return Signature(names, len(positional), defaults, bool(given.vararg), memos)

    def evaluated(self, own_text: str) -> Any:
        """An expression of the file itself: a default, or an annotation."""
        return fuel.bounded(lambda: eval(own_text, self.namespace), fuel.PROBLEM_FUEL)
