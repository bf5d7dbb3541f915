"""The top of a problem, as a tree that a page can draw."""

from collections import deque
from collections.abc import Iterator, Sequence

from icl_harness.calculus.call_tree import calls_made_by
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import LITERAL, STRING, Kind, Symbol, Term

_NODES, _LEVELS, _LETTERS = 140, 16, 32


def tree_nodes(problem: Term, notation: Notation) -> list[tuple[str, int]]:
    """Breadth first: each node's label, and the index of its parent.

    A function that is run need not follow its argument's shape, so its tree is that of its calls.
    """
    node = _term_node if problem.symbol.native is None else _call_node
    nodes: list[tuple[str, int]] = []
    waiting: deque[tuple[Term | None, int, int, bool]] = deque([(problem, -1, 0, False)])
    while waiting:
        term, parent, level, has_sibling = waiting.popleft()
        if term is None:
            nodes.append(("…", parent))
            continue
        label, children = node(term, notation)
        if has_sibling and _is_the_only_leaf(term.symbol, notation):
            label = ""
        nodes.append((label if len(label) <= _LETTERS else f"{label[: _LETTERS - 1]}…", parent))
        room = _NODES - len(nodes) - len(waiting) if level < _LEVELS else 0
        own = len(nodes) - 1
        # A long list shows its first items, but half of a node's branches would mislead.
        shown = max(room, 0) if term.symbol.kind is Kind.LIST or room >= len(children) else 0
        waiting += [(child, own, level + 1, len(children) > 1) for child in children[:shown]]
        if shown < len(children):
            waiting.append((None, own, level + 1, False))
    return nodes


def _call_node(call: Term, notation: Notation) -> tuple[str, Sequence[Term]]:
    return notation.show(call), calls_made_by(call)


def _term_node(term: Term, notation: Notation) -> tuple[str, Sequence[Term]]:
    if term.symbol.kind is Kind.LITERAL or (term.sort == STRING and term.is_value):
        return notation.show(term), ()
    words, children = list(_words(term, notation)), list(term.args)
    if term.symbol.kind is Kind.CONSTRUCTOR:  # its numbers are written in the node itself
        words += (str(arg.value) for arg in children if arg.symbol is LITERAL)
        children = [arg for arg in children if arg.symbol is not LITERAL]
    return " ".join(words) or term.symbol.name, children


def _words(term: Term, notation: Notation) -> Iterator[str]:
    if term.symbol.kind is Kind.LIST:
        yield "list" if term.args else "[]"
    elif form := notation.forms.get(term.symbol):
        yield from (token for token in form.tokens if token not in "()[],;")


def _is_the_only_leaf(symbol: Symbol, notation: Notation) -> bool:
    """Such a leaf says nothing that a dot would not."""
    if symbol.kind is not Kind.CONSTRUCTOR or symbol.argument_sorts:
        return False
    own = (s for s in notation.forms if s.sort == symbol.sort and s.kind is Kind.CONSTRUCTOR)
    return [s for s in own if not s.argument_sorts] == [symbol]
