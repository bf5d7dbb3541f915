"""Exact chains: from the problem, each line contracts some redexes of the one before."""

from icl_harness.checking.contractions import contracts_to
from icl_harness.checking.judged import Judged
from icl_harness.checking.workings import Workings


def exact_chains(claims: list[Judged], unread: set[int], workings: Workings) -> list[list[Judged]]:
    """The exact beginning of each chain that starts at the problem, without the problem."""
    chains: list[list[Judged]] = []
    open_chains: dict[Judged, list[Judged]] = {}  # by their last link, while they are exact
    last: Judged | None = None
    for judged in claims:
        before = judged.left if judged.claim.lefts else None
        if before is None and judged.claim.is_alone and last and judged.term is not last.term:
            before = last if last.value is judged.value else None  # it lacks only its sign
        if judged.term is workings.problem and before is None:
            last = judged
        if before is None or before.term is None or before.value is None or judged.term is None:
            continue
        last, chain = judged, open_chains.pop(before, None)
        if chain is None and before.term is workings.problem and not before.claim.lefts:
            chain = []
            chains.append(chain)
        if chain is None or (unread and not unread.isdisjoint(range(before.line + 1, judged.line))):
            continue
        is_reference = workings.following.get(before.term) is judged.term
        if is_reference or (judged.is_true is not False and contracts_to(before.term, judged.term)):
            chain.append(judged)
            open_chains[judged] = chain
    return chains


def is_whole(chain: list[Judged], claims: list[Judged]) -> bool:
    """It ends in a value, and nothing goes on from there."""
    if not chain or not chain[-1].is_value:
        return False
    return not any(judged.left is chain[-1] for judged in claims)
