"""`step`: one reference step."""

from dataclasses import replace

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import step
from icl_harness.calculus.terms import Term
from icl_harness.checking.credit import RewardedStyle
from icl_harness.checking.judgement import judge_reply
from icl_harness.checking.verdicts import ending_error, summarise
from icl_harness.judging.contractions import contracts_to, without_empty_calls
from icl_harness.records import Finish, Transcript, Verdict


def _reference(problem: Term, notation: Notation) -> str:
    return f"= {notation.about(problem).show(step(problem))}"


def _judge(
    problem: Term,
    text: str,
    notation: Notation,
    finish: Finish,
    transcript: Transcript | None = None,
) -> Verdict:
    judgement = judge_reply(
        problem, text, notation, is_cut=finish == "length", transcript=transcript, any_term=True
    )
    line, due = judgement.answer.claim.value if judgement.answer else None, step(problem)
    is_correct = line is not None and without_empty_calls(line) is without_empty_calls(due)
    verdict = summarise(judgement, text, finish, is_correct=is_correct)
    if verdict.error is None or verdict.error.line is not None:
        return verdict
    kind = verdict.error.kind
    if line is not None and judgement.is_right:
        is_short = contracts_to(problem, line) and not contracts_to(due, line)
        kind = "no_progress" if line is problem or is_short else "overshoot"
    error = ending_error(kind, judgement, due)
    return replace(verdict, error=error, explanation=error.explanation)


STEP = RewardedStyle(
    "step", "Single step", "step.jinja", _reference, _judge, goal=step, is_reduction=True
)
