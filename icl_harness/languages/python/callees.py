"""A function of the file as its callers see it: how a call is written, and what its value is."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from icl_harness.calculus.terms import Kind, Outcome, Symbol, Term, build
from icl_harness.languages.python.changes import Changes
from icl_harness.languages.python.module import Invocation
from icl_harness.languages.python.outline import Definition, Outline
from icl_harness.languages.python.scopes import own_nodes
from icl_harness.languages.python.values import VALUE, Encoder, Signature, Unwritable, decode


class Callee:
    def __init__(
        self, outline: Outline, changes: Changes, definition: Definition, signature: Signature
    ) -> None:
        self.definition, self.signature, self.name = definition, signature, definition.name
        self.captured, self.recurses = definition.closure[1], outline.recurses(definition)
        # A generator that only helps may never end, so its calls have no value.
        self.is_lazy = definition.is_generator and not (
            self.recurses or definition is outline.entry
        )
        changed = changes.of(definition) - signature.memos
        self.changed = tuple(name for name in signature.names if name in changed)
        self.outcome = self._outcome(outline)
        self.has_answer = self.outcome != "returned" or not _returns_nothing(outline, definition)
        sorts = () if signature.is_variadic else (VALUE,) * len(signature.names)
        self.symbol = Symbol(self.name, Kind.FUNCTION, VALUE, sorts, signature.names)

    def _outcome(self, outline: Outline) -> Outcome:
        """The prompt says what the value of the task's function is. A helper that returns nothing
        has a value of the same kind, or else keeps its None."""
        entry = outline.entry
        if not (_returns_nothing(outline, entry) and _returns_nothing(outline, self.definition)):
            return "returned"
        if any(map(_prints, [entry, *outline.reached_by(entry)])):
            return "printed"
        return "changed" if self.changed else "returned"

    def arguments(self, invoked: Invocation) -> list[Any]:
        """All of them as they now stand, captured variables included."""
        named = invoked.keywords | dict(zip(self.captured, invoked.captured(), strict=True))
        return self.signature.bind(invoked.args, named, decode)

    def answer(self, result: Any, args: Sequence[Any], printed: str) -> Any:
        if self.outcome == "returned":
            return result
        if self.outcome == "printed":
            return printed.removesuffix("\n")
        changed = tuple(args[self.signature.names.index(name)] for name in self.changed)
        return changed if len(changed) > 1 else changed[0]

    def finished(self, result: Any) -> Any:
        """The value of a generator is the list of what it yields."""
        return list(result) if self.definition.is_generator else result

    def resumed(self, value: Any) -> Any:
        return iter(value) if self.definition.is_generator else value


def call_of(callees: Mapping[str, Callee], invoked: Invocation, encoder: Encoder) -> Term | None:
    """None for a call that no term can stand for, as when an argument is a function."""
    callee = callees.get(invoked.name)
    if callee is None or callee.is_lazy:
        return None
    try:
        return build(callee.symbol, tuple([encoder(arg) for arg in callee.arguments(invoked)]))
    except (NameError, TypeError, Unwritable):
        return None


def _returns_nothing(outline: Outline, function: Definition) -> bool:
    """`return print(x)` returns nothing, and so does handing on to a function like itself."""
    functions, ends = [function], False
    for each in functions:
        visible = outline.top | each.visible
        ends |= not isinstance(each.node.body[-1], ast.Return)
        for node in own_nodes(each.node):
            match node:
                case ast.Return(None | ast.Constant(None) | ast.Call(ast.Name("print"))):
                    ends = True
                case ast.Return(ast.Call(ast.Name(name))) if name in visible:
                    if visible[name] not in functions:
                        functions.append(visible[name])
                case ast.Return() | ast.Yield() | ast.YieldFrom():
                    return False
    return ends


def _prints(function: Definition) -> bool:
    callees = (n.func for n in ast.walk(function.node) if isinstance(n, ast.Call))
    return any(ast.unparse(callee).endswith(("print", "stdout.write")) for callee in callees)
