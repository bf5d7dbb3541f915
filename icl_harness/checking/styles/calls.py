"""`calls`: the call tree, with each call closed by its value."""

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.notation import Memory, Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.checking.chains import closed_calls
from icl_harness.checking.credit import RIGHT, SKIPPING, Attempt, RewardedStyle
from icl_harness.checking.judgement import judge_reply
from icl_harness.checking.verdicts import summarise, with_steps
from icl_harness.errors import LimitError
from icl_harness.problems.faults import CallFaults
from icl_harness.records import Finish, Transcript, Verdict

_MOST_CALLS = 200_000


def _reference(problem: Term, notation: Notation) -> str:
    notation = notation.about(problem)
    tree, printed, lines = CallTree(problem), Memory(), []
    if tree.size > _MOST_CALLS:
        raise LimitError(f"its trace has more than {_MOST_CALLS:,} calls")
    for call, level, is_closing in tree.walk():
        value = f" = {notation.show(normal_form(call), printed)}" if is_closing else ""
        lines.append("  " * level + notation.show(call, printed) + value)
    return "\n".join(lines)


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
    verdict = summarise(judgement, text, finish, is_correct=judgement.is_right, is_tree=True)
    closed, made = closed_calls(judgement), judgement.truth.tree.children[problem]
    return with_steps(
        verdict,
        judgement,
        needs_step=bool(made),
        is_exact=problem in closed,
        exact_steps=len(closed),
    )


def _credit(attempt: Attempt) -> float:
    judgement, problem, doubt = attempt.judgement, attempt.problem, attempt.first_doubt
    truth = judgement.truth
    closed = {call for call, ruling in closed_calls(judgement).items() if ruling.line < doubt}
    if attempt.is_right and problem in closed:
        return 1.0
    valued = (r.claim for r in judgement.rulings if r.counts and r.line < doubt)
    shown = {truth.call_of(claim.start) for claim in valued if claim.gives_value} - {None}
    if attempt.is_right and shown - {problem}:
        return RIGHT + SKIPPING * len(shown) / len(truth.tree.children)
    return RIGHT * len(closed - {problem}) / len(truth.tree.children)


CALLS = RewardedStyle(
    "calls",
    "Call tree",
    "calls.jinja",
    _reference,
    _judge,
    measures=("hit", "valid_hit", "exact_hit"),
    is_tree=True,
    faults=CallFaults,
    credit=_credit,
)
