"""Other orders for a problem's numbers. Drawn at random, a list is seldom sorted."""

from collections.abc import Iterator

from icl_harness.calculus.terms import Kind, Term, build, subterms


def arrangements(call: Term) -> Iterator[Term]:
    """The call itself, then with each argument's numbers sorted: as a list, a tree or a heap."""
    yield call
    for in_order, descending in ((True, False), (False, False), (False, True)):
        yield build(call.symbol, tuple(_sorted(arg, in_order, descending) for arg in call.args))


def _is_number(term: Term) -> bool:
    return term.symbol.kind is Kind.LITERAL and type(term.value) in (int, float)


def _sorted(value: Term, in_order: bool, descending: bool) -> Term:
    """`in_order` visits a node's first branch before its numbers, as a search tree does."""
    numbers = filter(_is_number, subterms(value))
    unused = iter(sorted(numbers, key=lambda number: number.value, reverse=descending))
    top = [value]
    # A place to fill. Its parts are there too once they have all been given their turn.
    stack: list[tuple[list[Term], int, list[Term] | None]] = [(top, 0, None)]
    while stack:
        holder, index, parts = stack.pop()
        term = holder[index]
        if parts is not None:
            holder[index] = build(term.symbol, tuple(parts))
        elif _is_number(term):
            holder[index] = next(unused)
        elif term.args:
            parts = list(term.args)
            first = [i for i, part in enumerate(parts) if in_order and not _is_number(part)][:1]
            order = dict.fromkeys([*first, *range(len(parts))])
            stack += [(holder, index, parts), *((parts, i, None) for i in reversed(order))]
    return top[0]
