"""What a Python file defines, what each part uses, and which functions recurse. Nothing is run."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from icl_harness.errors import InputError
from icl_harness.languages.python.effects import ANYTHING, Effects
from icl_harness.languages.python.methods import RENAMED, Methods
from icl_harness.languages.python.scopes import names_bound, names_used, own_nodes

INPUTS = "inputs"  # the function, if the file has one, that draws arguments


@dataclass(frozen=True, eq=False)
class Definition:
    node: ast.FunctionDef
    outer: Definition | None
    shared: frozenset[str] = frozenset()  # the file's variables that count as arguments

    @property
    def name(self) -> str:
        return self.node.name

    @cached_property
    def uses(self) -> set[str]:
        """The names that it takes from outside."""
        return names_used(self.node)

    @cached_property
    def nested(self) -> list[Definition]:
        nodes = (node for node in own_nodes(self.node) if isinstance(node, ast.FunctionDef))
        return [Definition(node, self, self.shared) for node in nodes]

    @cached_property
    def visible(self) -> dict[str, Definition]:
        """The nested functions that it can call."""
        return (self.outer.visible if self.outer else {}) | {f.name: f for f in self.nested}

    @cached_property
    def parameters(self) -> list[str]:
        given = self.node.args
        return [arg.arg for arg in (*given.posonlyargs, *given.args, *given.kwonlyargs)]

    @cached_property
    def variables(self) -> set[str]:
        arguments = {node.arg for node in ast.walk(self.node.args) if isinstance(node, ast.arg)}
        return arguments.union(*map(names_bound, self.node.body)) - self.uses

    @cached_property
    def is_generator(self) -> bool:
        return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(self.node))

    def caches_in(self, name: str) -> bool:
        """Whether each call looks a key up in this variable, and stores and returns its entry."""
        text = ast.unparse(self.node)
        asked = re.search(
            rf"^    if \(?(.+?)\)? (not )?in {name}(\.keys\(\))?:", text, re.MULTILINE
        )
        entry = f"{name}[{asked[1]}" if asked else ""
        uses = (rf"{re.escape(entry)}\)?\] = ", rf"return {re.escape(entry)}\)?\]")
        return bool(asked) and all(re.search(use, text) for use in uses)

    @cached_property
    def closure(self) -> tuple[list[Definition], list[str]]:
        """The nested functions that it needs, itself first, and the outer variables they read."""
        needed, captured = [self], set[str]()
        for function in needed:
            for name in sorted(function.uses):
                scope = function.outer
                while scope is not None and name not in scope.variables:
                    scope = scope.outer
                if scope is None:
                    captured |= {name} & self.shared
                    continue
                sibling = next((inner for inner in scope.nested if inner.name == name), None)
                if sibling is None:
                    captured.add(name)
                elif sibling not in needed:
                    needed.append(sibling)
        own = {node.arg for node in ast.walk(self.node.args) if isinstance(node, ast.arg)}
        return needed, sorted(captured - own)


class Outline:
    def __init__(
        self, text: str, name: str | None = None, helpers: Iterable[str | None] = ()
    ) -> None:
        """`name` is that of the task's function. `helpers` are not chosen in its place."""
        try:
            with warnings.catch_warnings(action="ignore"):
                self.module = ast.parse(text)
                compile(text, "", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line = f"line {number}: " if (number := getattr(error, "lineno", None)) else ""
            raise InputError(f"{line}{getattr(error, 'msg', error)}") from error
        self._helpers = {INPUTS, *helpers}
        self._methods: Methods | None = None
        self._read(self.module.body)
        if name not in self.top if name else not self._recursive():
            has_functions = bool(self._candidates())
            self._methods = Methods(self.module.body)
            self._read(self._methods.as_functions)
            if name is None and has_functions and not self._recursive():
                self._methods = None
                self._read(self.module.body)
        self.entry = self._named(name) if name else self._last()

    def as_read(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """Code that uses the file, rewritten as the file itself was."""
        return self._methods.rewritten(statements) if self._methods else statements

    def _read(self, statements: list[ast.stmt]) -> None:
        body = [s for statement in statements for s in _as_imported(statement)]
        functions = [s for s in body if isinstance(s, ast.FunctionDef)]
        shared = _visited_sets(body, functions)
        self.top = {node.name: Definition(node, None, shared) for node in functions}
        self.classes = {s.name: s for s in body if isinstance(s, ast.ClassDef)}
        self._statements = [
            s for s in body if not isinstance(s, ast.FunctionDef) or self.top[s.name].node is s
        ]
        self._effects: dict[frozenset[str], Effects] = {}
        self._uses = {statement: names_used(statement) for statement in self._statements}

    def _candidates(self) -> list[Definition]:
        return [f for f in self.top.values() if f.name not in self._helpers]

    def _recursive(self) -> list[Definition]:
        """Those that call themselves, or hold a function that does."""
        return [
            function
            for function in self._candidates()
            if any(inner in self.reached_by(inner) for inner in with_nested([function]))
        ]

    def _named(self, name: str) -> Definition:
        if found := self.top.get(RENAMED.format(name) if name not in self.top else name):
            return found
        names = ", ".join(function.name for function in self._candidates())
        raise InputError(
            f"there is no function `{name}` at the top level"
            + (f": choose from {names}" if names else self._about_methods())
        )

    def _last(self) -> Definition:
        """The last that recurses, or else the last that takes arguments and is no helper."""
        candidates = self._candidates()
        useful = [f for f in candidates if f.parameters or f.node.args.vararg]
        helpers = {helper for function in useful for helper in self.reached_by(function)}
        found = self._recursive() or [f for f in useful if f not in helpers] or candidates
        if not found:
            raise InputError(f"there is no function: write one with `def`{self._about_methods()}")
        return found[-1]

    def _about_methods(self) -> str:
        if not self.classes:
            return ""
        return ". A method counts only if it has no decorator, and no other class defines its name"

    def recurses(self, function: Definition) -> bool:
        """Whether it calls itself, or reaches a function that does."""
        return any(inner in self.reached_by(inner) for inner in self.reached_by(function))

    def reached_by(self, function: Definition) -> list[Definition]:
        found, callers = list[Definition](), [function]
        for caller in callers:
            visible = self.top | caller.visible
            called = [*caller.nested, *(visible[n] for n in sorted(caller.uses) if n in visible)]
            new = [callee for callee in called if callee not in found]
            found += new
            callers += new
        return found

    def needed_by(self, names: Iterable[str]) -> list[ast.stmt]:
        """The statements that make or change these names and all that they use, in order."""
        names = set(names)
        effects = self.effects(names)
        kept = self._making(names, effects)
        # A call that only tries the task out is left out, unless more set-up follows it: a cache
        # may then hold values from before.
        for index, statement in enumerate(self._statements):
            if statement not in kept and (tried := effects.tries(statement)):
                later = self._making(tried, effects).intersection(self._statements[index:])
                if any(not isinstance(s, ast.FunctionDef | ast.ClassDef) for s in later):
                    kept |= {statement, *self._making(self._uses[statement], effects)}
        return [statement for statement in self._statements if statement in kept]

    def effects(self, names: Iterable[str]) -> Effects:
        """Those of the file's statements, where these names are the task's."""
        roots = [self.top[name] for name in names if name in self.top]
        reached = (f for root in roots for f in (root, *self.reached_by(root)))
        tried = frozenset(f.name for f in reached if self.recurses(f) or f is self.entry)
        if tried not in self._effects:
            self._effects[tried] = Effects(self._statements, tried)
        return self._effects[tried]

    def _making(self, names: set[str], effects: Effects) -> set[ast.stmt]:
        wanted, kept = {ANYTHING, *names}, set[ast.stmt]()
        makes = {s: self._adds_to(s) | effects.changed_by(s) for s in self._statements}
        fields = {n: own for s in self._statements if (own := _fields(s)) for n in names_bound(s)}
        while new := [s for s in self._statements if s not in kept and makes[s] & wanted]:
            kept.update(new)
            wanted.update(*(self._uses[statement] for statement in new))
            # A function with no annotations names only the attributes of the class that it takes.
            nodes = (node for statement in new for node in ast.walk(statement))
            read = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
            read.difference_update(*(own for name, own in fields.items() if name in wanted))
            wanted.update(name for name, own in fields.items() if read & own)
        return kept

    def _adds_to(self, statement: ast.stmt) -> set[str]:
        """What it binds. A class also adds to the values of its bases."""
        bases = {ast.unparse(base) for base in getattr(statement, "bases", ())}
        return names_bound(statement) | (bases & self.classes.keys())


def _visited_sets(body: list[ast.stmt], functions: list[ast.FunctionDef]) -> frozenset[str]:
    """The file's collections that start empty, and that a function both adds to and asks about.

    A call's value depends on them, so they are written in it as a nested function's variables are.
    """
    starts = (s for s in body if isinstance(s, ast.Assign | ast.AnnAssign) and s.value)
    empty = [
        n for s in starts if ast.unparse(s).endswith((" set()", " []")) for n in names_bound(s)
    ]
    texts = [ast.unparse(function) for function in functions] if empty else []
    return frozenset(
        name
        for name in empty
        for text in texts
        if re.search(rf"\b{name}\.(add|append)\(", text)
        and re.search(rf"(?m)^\s*(el)?if .* in {name}\b", text)
    )


def with_nested(functions: Iterable[Definition]) -> list[Definition]:
    found = list(functions)
    for function in found:
        found += function.nested
    return found


def attributes(node: ast.ClassDef) -> dict[str, ast.expr | None]:
    """Those that a class declares or that its `__init__` sets, each with what it is set to."""
    found: dict[str, ast.expr | None] = {}
    inits = [s for s in node.body if isinstance(s, ast.FunctionDef) and s.name == "__init__"]
    for statement in own_nodes(inits[-1] if inits else node):
        if not isinstance(statement, ast.Assign | ast.AnnAssign):
            continue
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        for target in targets:
            pairs = [(target, statement.value)]
            if isinstance(target, ast.Tuple) and isinstance(statement.value, ast.Tuple):
                pairs = list(zip(target.elts, statement.value.elts, strict=False))
            for place, value in pairs:
                if inits and isinstance(place, ast.Attribute):
                    found.setdefault(place.attr, value)
                elif not inits and isinstance(statement, ast.AnnAssign):
                    found[ast.unparse(place)] = value
    return found


def _fields(statement: ast.stmt) -> set[str]:
    """Of the class that it makes, if it makes one."""
    if isinstance(statement, ast.ClassDef):
        return set(attributes(statement))
    call = getattr(statement, "value", None)
    if isinstance(call, ast.Call) and ast.unparse(call.func).lower().endswith("namedtuple"):
        return set(re.findall(r"\w+", " ".join(map(ast.unparse, call.args[1:]))))
    return set()


def _as_imported(statement: ast.stmt) -> list[ast.stmt]:
    """Of a test of `__name__`, the branch that importing the file takes."""
    if not isinstance(statement, ast.If) or "__name__" not in (test := ast.unparse(statement.test)):
        return [statement]
    return statement.body if re.match(r"not |\S+ != ", test) else statement.orelse
