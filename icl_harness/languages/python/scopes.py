"""The names that a statement binds and uses."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a body, in order, but not those inside the functions and classes in it."""
    stack = list(reversed(getattr(scope, "body", [])))
    while stack:
        yield (node := stack.pop())
        if not isinstance(node, _SCOPES):
            stack += reversed(list(ast.iter_child_nodes(node)))


def names_bound(statement: ast.stmt) -> set[str]:
    names = set()
    for node in own_nodes(ast.Module([statement], [])):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(name := getattr(node, "name", None), str):
            names.add(name)
    return names


def names_used(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.ImportFrom):
        return set()
    text = re.sub(r"^(\s*)nonlocal ", r"\1global ", ast.unparse(statement), flags=re.MULTILINE)
    declared = isinstance(statement, ast.FunctionDef) and {
        name
        for node in own_nodes(statement)
        if isinstance(node, ast.Nonlocal)
        for name in node.names
    }
    with warnings.catch_warnings(action="ignore"):
        tables = [symtable.symtable(text, "", "exec")]
    names = {symbol.get_name() for symbol in tables[0].get_symbols() if symbol.is_referenced()}
    for table in tables:
        tables += table.get_children()
    outside = {s.get_name() for table in tables[1:] for s in table.get_symbols() if s.is_global()}
    if isinstance(statement, ast.FunctionDef):  # a `nonlocal` inside it may name its own variable
        own = {node.arg for node in ast.walk(statement.args) if isinstance(node, ast.arg)}
        shared = {n for s in own_nodes(statement) if isinstance(s, ast.Global) for n in s.names}
        outside -= own.union(*map(names_bound, statement.body)) - shared - (declared or set())
    return names | outside | _quoted_types(statement)


def _quoted_types(statement: ast.stmt) -> set[str]:
    """The names in annotations such as `list["Node"]`."""
    annotations = [
        annotation
        for node in ast.walk(statement)
        for annotation in (getattr(node, "annotation", None), getattr(node, "returns", None))
        if annotation is not None
    ]
    if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Subscript | ast.BinOp):
        annotations.append(statement.value)  # perhaps an alias
    return {name for node in annotations for name in re.findall(r"\w+", ast.unparse(node))}
