"""`step`: one reference step."""

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import step
from icl_harness.calculus.terms import Term
from icl_harness.checking.verdicts import check_reply
from icl_harness.problems.style import Style
from icl_harness.records import Reply, Verdict


def _reference(problem: Term, notation: Notation) -> str:
    return f"= {notation.show(step(problem))}"


def _judge(problem: Term, reply: Reply, notation: Notation) -> Verdict:
    return check_reply(problem, reply.text, notation, "step", reply.finish)


STEP = Style("step", "Single step", "step.jinja", _reference, _judge, goal=step, is_reduction=True)
