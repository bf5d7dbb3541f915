"""How far a reply keeps to the reference: its exact chains, and the calls that it closes."""

from icl_harness.calculus.terms import Term
from icl_harness.checking.judgement import Judgement
from icl_harness.claims import Claim
from icl_harness.judging.contractions import contracts_to
from icl_harness.judging.judge import Ruling


def exact_chains(judgement: Judgement) -> list[list[Ruling]]:
    """From the problem, each link contracts some redexes of the one before, with none in doubt."""
    problem, doubts = judgement.truth.problem, judgement.in_doubt
    chains: list[list[Ruling]] = []
    open_chains: dict[Claim | None, list[Ruling]] = {}  # by their last link, while they are exact
    for ruling in judgement.rulings:
        claim = ruling.claim
        before, after, chain = claim.subject, claim.value, open_chains.pop(claim.follows, None)
        if (
            chain is None
            and before is problem
            and claim.follows is None
            and claim.basis == "stated"
            and claim.start
        ):
            chains.append(chain := [])
        if (
            chain is None
            or before is None
            or after is None
            or not (ruling.counts and ruling.is_true)
        ):
            continue
        if doubts and not doubts.isdisjoint(range(chain[-1].line + 1 if chain else 1, ruling.line)):
            continue
        if judgement.following.get(before) is after or contracts_to(before, after):
            chain.append(ruling)
            open_chains[claim] = chain
    return [chain for chain in chains if chain]


def is_whole(chain: list[Ruling], judgement: Judgement) -> bool:
    """It ends in a value, and nothing goes on from there."""
    if not chain or not chain[-1].claim.gives_value:
        return False
    return not any(ruling.claim.follows is chain[-1].claim for ruling in judgement.rulings)


def closed_calls(judgement: Judgement) -> dict[Term, Ruling]:
    """Those that get their value after their own calls have, before any claim is false."""
    closed: dict[Term, Ruling] = {}
    truth = judgement.truth
    for ruling in judgement.rulings:
        if ruling.is_error or (judgement.blame and ruling is judgement.blame.ruling):
            break
        is_closing = (
            ruling.counts
            and ruling.claim.basis == "stated"
            and ruling.claim.gives_value
            and not ruling.claim.is_conclusion
        )
        call = truth.call_of(ruling.claim.start) if is_closing else None
        if call is not None and all(made in closed for made in truth.tree.children[call]):
            closed.setdefault(call, ruling)
    return closed
