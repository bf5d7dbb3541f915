"""`direct`: the value, with no step."""

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.checking.verdicts import check_reply
from icl_harness.problems.style import Style
from icl_harness.records import Reply, Verdict


def _reference(problem: Term, notation: Notation) -> str:
    return f"= {notation.show(normal_form(problem))}"


def _judge(problem: Term, reply: Reply, notation: Notation) -> Verdict:
    return check_reply(problem, reply.text, notation, "direct", reply.finish)


DIRECT = Style("direct", "No reduction", "direct.jinja", _reference, _judge)
