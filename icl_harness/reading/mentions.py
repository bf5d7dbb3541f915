"""A term that is said to equal nothing. It claims nothing for sure, but may feed an answer."""

from icl_harness.calculus.terms import Term
from icl_harness.claims import Claim, Relation
from icl_harness.reading.certainty import Spot
from icl_harness.reading.terms import Side, TermReader


def mention(side: Side, spot: Spot, topic: Term | None, terms: TermReader) -> Claim | None:
    """`topic` is the call that the sentence is about. A number in passing is left out."""
    term, introducer, is_alone = side.term, spot.before.introducer, spot.is_alone
    assert term is not None
    if not (term.args or isinstance(term.value, str) or introducer or is_alone):
        return None
    is_complete = spot.after.ends_clause and not (side.span.is_doubtful or spot.is_torn)
    relation: Relation = "results" if is_complete and _is_result(side, spot, terms) else "mentions"
    stance = "supposed" if "example" in spot.cues and spot.stance == "asserted" else spot.stance
    subject = topic if relation == "results" and introducer == "gives" and side.is_value else None
    place = side.span.place
    return Claim(place, subject, term, relation, stance, "inferred", subject, is_alone=is_alone)


def _is_result(side: Side, spot: Spot, terms: TermReader) -> bool:
    term, introducer = side.term, spot.before.introducer
    assert term is not None
    if not term.is_value:  # a step with no sign
        return bool(introducer) or term.symbol.is_data or spot.is_alone
    if introducer in (None, "gives", "arrow", "equals"):
        return introducer is not None
    # What "the left side is" may be the input, and no result.
    is_of_subtree = "subtree" in spot.cues and not terms.lists_problem(side.span)
    return not term.args or "result" in spot.cues or is_of_subtree
