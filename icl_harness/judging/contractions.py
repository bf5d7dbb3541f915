"""Whether one line comes from another by contracting some of its redexes, rightly or wrongly."""

from collections.abc import Callable, Generator, Sequence

from icl_harness.calculus.reducer import contract, step
from icl_harness.calculus.terms import (
    LITERAL,
    SUCCESSOR,
    Kind,
    Term,
    items_of,
    literal,
    rewrite,
    variable,
)

ANY_VALUE = variable("any value", "")

Outcomes = Callable[[Term], Sequence[Term]]
_Search = Generator[tuple[Term, Term], bool, bool]


def contraction(term: Term) -> list[Term]:
    contracted = contract(term)
    return [] if contracted is None else [contracted]


def contracts_to(before: Term, after: Term) -> bool:
    """At least one redex is contracted, and nothing else changes."""
    return before is not after and (step(before) is after or reaches(before, after, contraction))


def without_empty_calls(term: Term) -> Term:
    def drop(call: Term) -> Term | None:
        result = contract(call)
        is_empty = result is not None and result.symbol.kind is Kind.LIST and not result.args
        return result if is_empty else None

    return rewrite(term, drop)


def reaches(before: Term, after: Term, outcomes: Outcomes) -> bool:
    """Whether `after` is `before` with some sub-terms replaced by one of their `outcomes`."""
    # Each search yields the pairs that it needs an answer for, in place of recursing.
    searches = [_search(before, after, outcomes)]
    answer: bool | None = None
    while searches:
        try:
            pair = next(searches[-1]) if answer is None else searches[-1].send(answer)
        except StopIteration as finished:
            searches.pop()
            answer = finished.value
        else:
            searches.append(_search(*pair, outcomes))
            answer = None
    return bool(answer)


def _search(before: Term, after: Term, outcomes: Outcomes) -> _Search:
    if before is after or before.is_value:
        return before is after
    if any(o is after or (o is ANY_VALUE and after.is_value) for o in outcomes(before)):
        return True
    if before.symbol.kind is Kind.LIST:
        return (yield from _search_list(before.args, items_of(after), outcomes))
    if before.symbol is SUCCESSOR and after.symbol is LITERAL:
        return (yield before.args[0], literal(after.value - 1))
    if before.symbol is not after.symbol:
        return False
    for pair in zip(before.args, after.args, strict=True):
        if not (yield pair):
            return False
    return True


def _search_list(before: Sequence[Term], after: tuple[Term, ...], outcomes: Outcomes) -> _Search:
    positions = {0}  # how much of `after` the items so far can account for
    for item in before:
        runs = [] if item.is_value else [items_of(outcome) for outcome in outcomes(item)]
        following = {
            at + len(run) for at in positions for run in runs if after[at : at + len(run)] == run
        }
        for at in positions:
            if at < len(after) and (item is after[at] or (yield item, after[at])):
                following.add(at + 1)
        if not following:
            return False
        positions = following
    return len(after) in positions
