"""`trace`: the whole term, a step a line."""

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.verdicts import check_reply
from icl_harness.problems.style import Style
from icl_harness.records import Reply, Verdict


def _reference(problem: Term, notation: Notation) -> str:
    lines = [notation.show(problem)] if problem.is_value else notation.show_trace(problem)
    return "\n".join(f"= {line}" for line in lines)


def _judge(problem: Term, reply: Reply, notation: Notation) -> Verdict:
    return check_reply(problem, reply.text, notation, "trace", reply.finish)


TRACE = Style(
    "trace",
    "Full trace",
    "trace.jinja",
    _reference,
    _judge,
    measures=("hit", "valid_hit", "exact_hit"),
    is_reduction=True,
)
