"""`trace`: the whole term, a step a line."""

import re
from itertools import takewhile, zip_longest

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import step, trace
from icl_harness.calculus.terms import Term
from icl_harness.checking.chains import exact_chains, is_whole
from icl_harness.checking.credit import RIGHT, SKIPPING, Attempt, RewardedStyle
from icl_harness.checking.foresight import reference_lines
from icl_harness.checking.judgement import judge_reply
from icl_harness.checking.verdicts import summarise, with_steps
from icl_harness.judging.judge import Ruling
from icl_harness.judging.sentences import explain_success
from icl_harness.judging.truth import truth_of
from icl_harness.problems.faults import TraceFaults
from icl_harness.reading.reader import says_nothing
from icl_harness.records import Finish, Transcript, Verdict

_STEPS = re.compile(r"(?:^= .*\n?)+", re.MULTILINE)


def _reference(problem: Term, notation: Notation) -> str:
    notation = notation.about(problem)
    lines = [notation.show(problem)] if problem.is_value else notation.show_trace(problem)
    return "\n".join(f"= {line}" for line in lines)


def _judge(
    problem: Term,
    text: str,
    notation: Notation,
    finish: Finish,
    transcript: Transcript | None = None,
) -> Verdict:
    if (
        finish != "length"
        and not transcript
        and (perfect := _if_reference(problem, text, notation))
    ):
        return perfect
    judgement = judge_reply(
        problem, text, notation, is_cut=finish == "length", transcript=transcript
    )
    chains = exact_chains(judgement)
    return with_steps(
        summarise(judgement, text, finish, is_correct=judgement.is_right),
        judgement,
        needs_step=not (judgement.following.get(problem) or step(problem)).is_value,
        is_exact=any(is_whole(chain, judgement) for chain in chains),
        exact_steps=max(map(len, chains), default=0),
    )


def _if_reference(problem: Term, text: str, notation: Notation) -> Verdict | None:
    """A good model's commonest reply is the reference trace, with at most words around it."""
    steps = _STEPS.search(text)
    if steps is None:
        return None
    truth, lines = truth_of(problem, notation), steps[0].rstrip().split("\n")
    due = zip_longest(lines, reference_lines(truth), fillvalue="")
    if any(line[2:] != shown for line, shown in due):
        return None
    around = text[: steps.start()] + text[steps.end() :]
    if around and not says_nothing(around, problem, truth.notation):
        return None
    return Verdict(
        answer=lines[-1][2:],
        answer_correct=True,
        trace_valid=True,
        trace_exact=True,
        steps_checked=len(lines),
        lines_unread=0,
        exact_steps=len(lines),
        error=None,
        explanation=explain_success(True),
        lines_of_work=len(lines),
    )


def _credit(attempt: Attempt) -> float:
    judgement, problem, doubt = attempt.judgement, attempt.problem, attempt.first_doubt
    chain = next(iter(exact_chains(judgement)), [])
    prefix = list(takewhile(lambda link: link.line < doubt, chain))
    if attempt.is_right and (problem.is_value or is_whole(prefix, judgement)):
        return 1.0
    due = [problem, *trace(problem)]
    if attempt.is_right:
        links = (r.claim for r in judgement.rulings if r.counts and r.line < doubt)
        shown = {problem, *(c.value for c in links if c.start is problem and not c.is_conclusion)}
        if due[-1] in shown and (due[-2] in shown or _skips_only_the_last(judgement.answer, due)):
            return RIGHT + SKIPPING * (len(shown.intersection(due)) - 1) / (len(due) - 1)
    reached = [link.claim.value for link in prefix if not link.claim.gives_value]
    if not reached or reached[-1] is None:
        return 0.0
    # Progress is the work that is no longer left, so that small steps earn no more than large ones.
    return RIGHT * max(0.0, 1 - sum(1 for _ in trace(reached[-1])) / (len(due) - 1))


def _skips_only_the_last(answer: Ruling | None, due: list[Term]) -> bool:
    """A longer leap to the answer is no trace."""
    before = answer.claim.follows if answer else None
    if answer is None or before is None or len(due) < 4:
        return False
    return before.value is due[-3] and before.place.line == answer.line - 1


TRACE = RewardedStyle(
    "trace",
    "Full trace",
    "trace.jinja",
    _reference,
    _judge,
    measures=("hit", "valid_hit", "exact_hit"),
    is_reduction=True,
    faults=TraceFaults,
    credit=_credit,
)
