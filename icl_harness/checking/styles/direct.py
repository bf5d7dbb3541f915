"""`direct`: the value, with no step."""

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.checking.judging import judge_text
from icl_harness.checking.verdicts import summarise
from icl_harness.problems.style import Style
from icl_harness.records import Finish, Verdict


def _reference(problem: Term, notation: Notation) -> str:
    return f"= {notation.show(normal_form(problem))}"


def _judge(problem: Term, text: str, notation: Notation, finish: Finish) -> Verdict:
    return summarise(judge_text(problem, text, notation, is_cut=finish == "length"), finish)


DIRECT = Style("direct", "No reduction", "direct.jinja", _reference, _judge)
