"""From a function object to a file that defines it: only what it reaches, and so no secret."""

import ast
import inspect
import linecache
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

from icl_harness.errors import InputError
from icl_harness.languages.python.outline import INPUTS, Outline, attributes
from icl_harness.languages.python.scopes import names_bound, names_used


def gather(function: Callable[..., Any]) -> tuple[str, str]:
    """Its name, and the text."""
    plain = _unwrapped(getattr(function, "__func__", function))
    if not isinstance(plain, FunctionType) or not plain.__name__.isidentifier():
        raise InputError(f"{function!r} cannot be a task: give a function that `def` made")
    name, gatherer = plain.__name__, _Gatherer(plain)
    owner = plain.__qualname__.split(".")[-2:][0]
    is_method = isinstance(gatherer.around.get(owner), type)
    gatherer.add(
        owner if is_method else name, gatherer.around[owner] if is_method else function, {}
    )
    gatherer.add_classes_used()
    inputs = gatherer.around.get(INPUTS)
    # In a notebook, `inputs` may be anything.
    if isinstance(inputs, FunctionType) and inputs.__code__.co_argcount == 2:
        gatherer.add(INPUTS, inputs, {})
    gatherer.refuse_lost_set_up()
    return name, "\n".join([*gatherer.imports, *gatherer.statements]) + "\n"


def _unwrapped(function: Any) -> Any:
    """A decorator that does not use `wraps` still holds the function."""
    function = inspect.unwrap(function)
    for inner in _closure(function).values():
        if isinstance(inner, FunctionType) and inner.__globals__.get(inner.__name__) is function:
            return inner
    return function


def _closure(function: Any) -> dict[str, Any]:
    found = {}
    if isinstance(function, FunctionType):
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):
                found[name] = cell.cell_contents
    return found


class _Gatherer:
    def __init__(self, entry: FunctionType) -> None:
        self._entry, self._done = entry, set[str]()
        self._as_written: set[str] = set()  # taken as their statement, and not as their value
        self.imports: list[str] = []
        self.statements: list[str] = []
        self.around = dict(entry.__globals__)
        # What only an annotation or a decorator names is in no closure.
        frame = inspect.currentframe()
        while (frame := frame and frame.f_back) is not None:
            if entry.__code__ in frame.f_code.co_consts:
                self.around |= frame.f_locals

    def add(self, name: str, value: Any, scope: Mapping[str, Any]) -> None:
        """Each statement comes after those that it needs."""
        if name in self._done:
            return
        self._done.add(name)
        plain = _unwrapped(value) if callable(value) else value
        home, own = getattr(plain, "__module__", None), getattr(value, "__name__", None)
        is_local = isinstance(plain, FunctionType | type) and home == self._entry.__module__
        if isinstance(value, ModuleType):
            self.imports.append(f"import {own}" + f" as {name}" * (own != name))
        elif not is_local and own and getattr(sys.modules.get(home or ""), own, None) is value:
            self.imports.append(f"from {home} import {own}" + f" as {name}" * (own != name))
        else:
            statement = self._statement(name, plain, is_local)
            scope = {**scope, **_closure(plain)}
            for used in sorted(names_used(statement)):
                if used in scope or used in self.around:
                    self.add(used, {**self.around, **scope}[used], scope)
            self.statements.append(ast.unparse(statement))

    def add_classes_used(self) -> None:
        """A function with no annotations names only the attributes of the class that it takes."""
        nodes = ast.walk(ast.parse("\n".join(self.statements)))
        used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for name, value in self.around.items():
            if isinstance(value, type) and value.__module__ == self._entry.__module__:
                with suppress(InputError):
                    statement = self._statement(name, value, is_local=True)
                    if isinstance(statement, ast.ClassDef) and used & attributes(statement).keys():
                        self.add(name, value, {})

    def _statement(self, name: str, value: Any, is_local: bool) -> ast.stmt:
        self._as_written.add(name)
        if is_local and value.__name__ == name:
            with suppress(OSError, TypeError, SyntaxError):
                return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # A memo goes in as it was written, without the answers that it has since been given.
            written = next((s for s in self._written(name) if isinstance(s, ast.Assign)), None)
            if written and self._fills(name):
                return written
            ast.literal_eval(repr(value))
            self._as_written.remove(name)
            return ast.parse(f"{name} = {value!r}").body[0]
        for statement in self._written(name):
            return statement
        raise InputError(f"the source of `{name}` cannot be found: put the task in a .py file")

    def _fills(self, name: str) -> bool:
        return f"{name}[" in "".join(
            ast.unparse(node)
            for statement in self._written(self._entry.__name__)
            for node in ast.walk(statement)
            if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
        )

    def refuse_lost_set_up(self) -> None:
        """What is taken as it was first written must not have been changed since."""
        try:
            outline = Outline("\n".join(map(ast.unparse, self._top_level)), self._entry.__name__)
        except InputError:
            return
        effects = outline.effects([self._entry.__name__])
        taken = {ast.unparse(s) for text in self.statements for s in ast.parse(text).body}
        for statement in outline.needed_by([self._entry.__name__]):
            changed = effects.changed_by(statement) & self._as_written & self._done
            if changed and (text := ast.unparse(statement)) not in taken:
                raise InputError(
                    f"`{text.splitlines()[0][:60]}` may change `{min(changed)}` after it is made: "
                    "put the task in a .py file, and give that file's name"
                )

    def _written(self, name: str) -> Iterator[ast.stmt]:
        """The statements that bind a name, latest first."""
        return (s for s in reversed(self._top_level) if name in names_bound(s))

    @cached_property
    def _top_level(self) -> list[ast.stmt]:
        """The statements of the function's file or notebook."""
        texts = self._entry.__globals__.get("In")
        if not isinstance(texts, list):
            texts = ["".join(linecache.getlines(self._entry.__code__.co_filename))]
        statements = []
        for text in texts:
            with suppress(SyntaxError):
                statements += ast.parse(text).body
        return statements
