"""`direct`: the value, with no step."""

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.checking.credit import RewardedStyle
from icl_harness.checking.judgement import judge_reply
from icl_harness.checking.verdicts import summarise
from icl_harness.records import Finish, Transcript, Verdict


def _reference(problem: Term, notation: Notation) -> str:
    return f"= {notation.show(normal_form(problem))}"


def _judge(
    problem: Term,
    text: str,
    notation: Notation,
    finish: Finish,
    transcript: Transcript | None = None,
) -> Verdict:
    judgement = judge_reply(
        problem, text, notation, is_cut=finish == "length", transcript=transcript
    )
    return summarise(judgement, text, finish, is_correct=judgement.is_right)


DIRECT = RewardedStyle("direct", "No reduction", "direct.jinja", _reference, _judge)
