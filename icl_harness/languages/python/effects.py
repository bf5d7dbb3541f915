"""What running a statement at a file's top level may change. Nothing is run.

It errs towards "may": a statement that is kept for nothing only makes a prompt longer, while one
that is dropped by mistake makes the reference wrong.
"""

import ast
import builtins
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from icl_harness.languages.python.scopes import names_bound, names_used, own_nodes

ANYTHING = "*"
# These neither change nor keep their arguments.
_LOOKING = {"print", "len", "str", "repr", "format", "isinstance", "issubclass", "range", "bool"}
_CHANGING = {"setattr", "delattr", "next"}
_REFLECTING = {"globals", "locals", "exec", "eval", "__name__"}
_READING_METHODS = {"get", "keys", "values", "items", "copy", "count", "index", "join", "format"}
_TESTS = (ast.Compare, ast.FormattedValue, ast.UnaryOp, ast.If, ast.While, ast.Assert)


@dataclass
class _Reach:
    """What a piece of code does to the file's top-level names."""

    runs: set[str] = field(default_factory=set)  # functions and classes that it may call
    holds: set[str] = field(default_factory=set)  # objects that it could change, or hand on
    writes: set[str] = field(default_factory=set)  # names that it is seen to rebind or change
    mutates: bool = False  # it may change some object in place

    def add(self, other: "_Reach") -> None:
        self.runs |= other.runs
        self.holds |= other.holds
        self.writes |= other.writes
        self.mutates |= other.mutates


class Effects:
    def __init__(self, statements: Sequence[ast.stmt], tried: Collection[str]) -> None:
        """A call of a `tried` function only tries the task out, and sets nothing up."""
        self._statements, self._tried = statements, tried
        self._code = {
            s.name: s for s in statements if isinstance(s, ast.FunctionDef | ast.ClassDef)
        }
        self._libraries = _libraries(statements)
        self._constants = _constants(statements)
        self._variables = _variables(statements) - self._constants
        self._attributed = {
            ast.unparse(node.value)
            for statement in statements
            for node in ast.walk(statement)
            if isinstance(node, ast.Attribute)
        }
        self._bodies: dict[str, _Reach] = {}
        self._reach = {s: self._followed(self._read(s, _run_at_once(s))) for s in statements}

    def changed_by(self, statement: ast.stmt) -> set[str]:
        """Besides the names that it binds. `ANYTHING` stands for every name."""
        reach = self._reach[statement]
        changed = set(reach.writes)
        pending = list(reach.holds) if reach.mutates else []
        seen = set(pending)
        for name in pending:  # after `ALIAS = COINS`, to change one is to change the other
            for source in self._statements:
                if name not in self._code and name in (bound := names_bound(source)):
                    shared = (self._reach[source].holds | bound) - seen
                    changed |= self._reach[source].writes
                    seen |= shared
                    pending += shared
        return changed | seen

    def tries(self, statement: ast.stmt) -> set[str]:
        return self._reach[statement].runs.intersection(self._tried)

    def _followed(self, reach: _Reach) -> _Reach:
        """With all that the functions and classes that it calls do."""
        done = set(self._tried)
        while pending := reach.runs - done:
            done |= pending
            for name in pending:
                if name not in self._bodies:
                    code = self._code[name]
                    self._bodies[name] = self._read(code, list(ast.walk(code)))
                    if keeps_state(code):
                        self._bodies[name].holds.add(name)
                reach.add(self._bodies[name])
        return reach

    def _read(self, statement: ast.stmt, nodes: Sequence[ast.AST]) -> _Reach:
        if not nodes:
            return _Reach()
        reach, outside = _Reach(), names_used(statement)
        parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        annotations = {part for node in nodes for part in _annotation_parts(node)}
        if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
            outside |= names_bound(statement)
        for node in nodes:
            reach.mutates |= self._mutates(node)
            if isinstance(node, ast.Global):
                reach.writes.update(node.names)
            if isinstance(node, ast.Name) and node.id in outside and node not in annotations:
                self._note(node, parents, reach)
        return reach

    def _mutates(self, node: ast.AST) -> bool:
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                return True
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.AugAssign() | ast.Nonlocal():
                return True
            case ast.Call(func=ast.Name(name)):
                return name in _CHANGING or not (name in self._code or hasattr(builtins, name))
            case ast.Attribute(attr=method) if method not in _READING_METHODS:
                return any(hasattr(kind, method) for kind in (list, dict, set))
            case ast.Call(func=callee):
                return getattr(callee, "attr", "") not in _READING_METHODS
        return False

    def _note(self, node: ast.Name, parents: dict[ast.AST, ast.AST], reach: _Reach) -> None:
        name, parent = node.id, parents.get(node)
        whole, around = _whole_expression(node, parents)
        callee = ast.unparse(around.func) if isinstance(around, ast.Call) else ""
        is_written = isinstance(getattr(whole, "ctx", None), ast.Store | ast.Del)
        is_written = (is_written and whole is not node) or callee in ("setattr", "delattr")
        is_looked_at = isinstance(around, _TESTS) or callee in _LOOKING or callee in self._tried
        calls_method = any(
            isinstance(part, ast.Call) and getattr(part.func, "attr", "") not in _READING_METHODS
            for part in _chain(whole)
        )
        if name in self._code:
            reach.runs.add(name)
        if name in _REFLECTING:
            # `__name__` reaches the file's variables only as `sys.modules[__name__]`.
            if name != "__name__" or isinstance(parent, ast.Subscript):
                reach.holds.add(ANYTHING)
        elif name in self._libraries:
            # A call whose result is thrown away, as `random.seed(1)` is, is made for its effect.
            if is_written or isinstance(around, ast.Expr):
                reach.writes |= self._libraries[name]
        elif is_written or isinstance(node.ctx, ast.Del):
            reach.holds.add(name)
            reach.mutates = True
        elif name in self._code:
            is_called = isinstance(parent, ast.Call) and parent.func is node
            is_plain = isinstance(self._code[name], ast.FunctionDef)
            is_plain = (is_plain and name not in self._attributed) or name in self._constants
            if not (is_called or is_plain or (is_looked_at and not calls_method)):
                reach.holds.add(name)
        elif name in self._variables and (calls_method or not is_looked_at):
            reach.holds.add(name)


def keeps_state(code: ast.FunctionDef | ast.ClassDef) -> bool:
    """Whether it has data of its own: a default such as `[]`, or a class variable."""
    if isinstance(code, ast.FunctionDef):
        defaults = [*code.args.defaults, *code.args.kw_defaults]
        return not all(default is None or _is_constant(default) for default in defaults)
    return not is_enum(code) and any(
        isinstance(s, ast.Assign)
        or (isinstance(s, ast.AnnAssign) and "ClassVar" in ast.unparse(s.annotation))
        or (isinstance(s, ast.AnnAssign) and isinstance(s.value, ast.List | ast.Dict | ast.Set))
        for s in code.body
        if not ast.unparse(s).startswith("__")
    )


def is_enum(code: ast.stmt) -> bool:
    return any(ast.unparse(base).endswith(("Enum", "Flag")) for base in getattr(code, "bases", ()))


def _run_at_once(statement: ast.stmt) -> list[ast.AST]:
    """Of a `def`, only its decorators and defaults. A decorator is a call, though it shows none."""
    if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return list(ast.walk(statement))
    parts: list[ast.AST] = [ast.Call(mark, [], []) for mark in statement.decorator_list]
    if isinstance(statement, ast.FunctionDef):
        parts += statement.args.defaults
    else:  # a base's `__init_subclass__` and a metaclass are called too
        makers = [*statement.bases, *(keyword.value for keyword in statement.keywords)]
        parts += [ast.Call(maker, [], []) for maker in makers]
        parts += [s for s in statement.body if not isinstance(s, ast.FunctionDef)]
    return [node for part in parts for node in ast.walk(part)]


def _annotation_parts(node: ast.AST) -> Iterator[ast.AST]:
    for name in ("annotation", "returns"):
        if (annotation := getattr(node, name, None)) is not None:
            yield from ast.walk(annotation)


def _inner(node: ast.AST | None) -> ast.AST | None:
    if isinstance(node, ast.Call):
        return node.func
    return node.value if isinstance(node, ast.Attribute | ast.Subscript) else None


def _chain(node: ast.AST | None) -> Iterator[ast.AST]:
    while node is not None:
        yield node
        node = _inner(node)


def _whole_expression(
    node: ast.AST, parents: dict[ast.AST, ast.AST]
) -> tuple[ast.AST, ast.AST | None]:
    """From `a` to all of `a.b[0].c()`, and what lies around that."""
    while _inner(parents.get(node)) is node:
        node = parents[node]
    return node, parents.get(node)


def _is_constant(value: ast.AST) -> bool:
    kinds = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp)
    return all(isinstance(node, kinds) for node in ast.walk(value) if isinstance(node, ast.expr))


def _variables(statements: Sequence[ast.stmt]) -> set[str]:
    return _declared_global(statements).union(*map(names_bound, statements))


def _declared_global(statements: Sequence[ast.stmt]) -> set[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return {name for node in nodes if isinstance(node, ast.Global) for name in node.names}


def _constants(statements: Sequence[ast.stmt]) -> set[str]:
    """The names that only ever hold what cannot be changed in place."""
    fixed, others = set[str](), _declared_global(statements)
    for statement in statements:
        value = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None
        is_fixed = is_enum(statement) or (value is not None and _is_constant(value))
        (fixed if is_fixed else others).update(names_bound(statement))
    return fixed - others


def _libraries(statements: Sequence[ast.stmt]) -> dict[str, set[str]]:
    """For each imported name, all that come from the same library."""
    homes: dict[str, str] = {}
    for node in own_nodes(ast.Module(list(statements), [])):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                home = getattr(node, "module", None) or alias.name
                homes[alias.asname or alias.name.partition(".")[0]] = home.partition(".")[0]
    # The recursion limit and the streams, which files set through `sys`, are ours to set.
    return {
        name: {other for other in homes if homes[other] == home != "sys"}
        for name, home in homes.items()
    }
