"""A private name of another library can change in any release of it."""

import ast
import re
from pathlib import Path

import icl_harness

PACKAGE = Path(icl_harness.__file__).parent
# Nothing public keeps Ray on this machine, so its version is pinned instead.
ALLOWED = {"ray._private.ray_constants", "ray._private.node.Node"}


def foreign_names(source):
    """What is imported from other libraries, and the attributes that are reached through it."""
    nodes, imported = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {alias.asname or alias.name: module + alias.name for alias in node.names}
    imported = {short: name for short, name in imported.items() if "icl_harness" not in name}
    yield from imported.values()
    for node in nodes:
        if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
            name = ast.unparse(node)
            if name.partition(".")[0] in imported:
                yield name


def private_names(source):
    return {name for name in foreign_names(source) if re.search(r"\._[^_]", name)}


def test_other_libraries_are_used_through_their_public_names():
    assert private_names("import a\nfrom b._c import d\na.e._f()") == {"b._c.d", "a.e._f"}
    found = set().union(*(private_names(path.read_text()) for path in PACKAGE.rglob("*.py")))
    assert found == ALLOWED
