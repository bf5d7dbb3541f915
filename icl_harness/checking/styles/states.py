"""`states`: the calls, with each change to a variable and the outcome of each test."""

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.credit import RIGHT, SKIPPING, Attempt, RewardedStyle
from icl_harness.checking.judgement import Judgement, judge_reply
from icl_harness.checking.verdicts import summarise, with_steps
from icl_harness.judging.judge import Ruling
from icl_harness.problems.state_lines import StateFaults, execution_of, state_lines
from icl_harness.records import Finish, Transcript, Verdict

_Step = tuple[Term | None, Term | None]  # a subject and its value


def _reference(problem: Term, notation: Notation) -> str:
    lines = state_lines(execution_of(problem), notation.about(problem))
    return "\n".join(line.text for line in lines)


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
    due = _steps_due(judgement)
    given = len(_exact_start(judgement, due))
    return with_steps(
        verdict, judgement, needs_step=len(due) > 1, is_exact=given == len(due), exact_steps=given
    )


def _steps_due(judgement: Judgement) -> list[_Step]:
    moments = judgement.truth.moments
    return [(moments.subject_of(e), e.value) for e in moments.events if e.kind != "call"]


def _exact_start(judgement: Judgement, due: list[_Step]) -> list[Ruling]:
    """The claims that give the events in order, until one is left out or a claim is false."""
    given: list[Ruling] = []
    for ruling in judgement.rulings:
        if ruling.is_error or len(given) == len(due):
            break
        subject, value = due[len(given)]
        is_written = (
            ruling.counts and ruling.claim.basis == "stated" and ruling.claim.subject is subject
        )
        if (
            is_written
            and value
            and ruling.value
            and judgement.truth.notation.agree(value, ruling.value)
        ):
            given.append(ruling)
    return given


def _credit(attempt: Attempt) -> float:
    judgement, doubt = attempt.judgement, attempt.first_doubt
    due = _steps_due(judgement)
    start = [ruling for ruling in _exact_start(judgement, due) if ruling.line < doubt]
    if attempt.is_right and len(start) == len(due):
        return 1.0
    shown = {(r.claim.subject, r.value) for r in judgement.rulings if r.counts and r.line < doubt}
    if attempt.is_right and len(steps := shown.intersection(due)) > 1:
        return RIGHT + SKIPPING * len(steps) / len(set(due))
    return RIGHT * min(len(start), len(due) - 1) / len(due)


STATES = RewardedStyle(
    "states",
    "States",
    "states.jinja",
    _reference,
    _judge,
    measures=("hit", "valid_hit", "exact_hit"),
    faults=StateFaults,
    needs_execution=True,
    credit=_credit,
)
