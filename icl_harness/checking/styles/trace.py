"""`trace`: the whole term, a step a line."""

import re

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import step
from icl_harness.calculus.terms import Term
from icl_harness.checking.chains import is_whole
from icl_harness.checking.judging import has_terms, judge_text
from icl_harness.checking.sentences import explain_success
from icl_harness.checking.verdicts import summarise, with_steps
from icl_harness.checking.workings import workings_of
from icl_harness.problems.style import Style
from icl_harness.records import Finish, Verdict

_STEPS = re.compile(r"(?:^= .*\n?)+", re.MULTILINE)


def _reference(problem: Term, notation: Notation) -> str:
    notation = notation.about(problem)
    lines = [notation.show(problem)] if problem.is_value else notation.show_trace(problem)
    return "\n".join(f"= {line}" for line in lines)


def _judge(problem: Term, text: str, notation: Notation, finish: Finish) -> Verdict:
    if finish != "length" and (perfect := _if_reference(problem, text, notation)):
        return perfect
    judgement = judge_text(problem, text, notation, is_cut=finish == "length")
    is_exact = any(is_whole(chain, judgement.claims) for chain in judgement.exact_chains)
    first = judgement.workings.following.get(problem) or step(problem)
    return with_steps(
        summarise(judgement, finish), judgement, needs_step=not first.is_value, is_exact=is_exact
    )


def _if_reference(problem: Term, text: str, notation: Notation) -> Verdict | None:
    """A good model's commonest reply is the reference trace, with at most words around it."""
    steps = _STEPS.search(text)
    if steps is None:
        return None
    workings, lines, term = workings_of(problem, notation), steps[0].rstrip().split("\n"), problem
    for line in lines:
        reached = workings.reference_step(line[2:])
        if reached is None or reached is not workings.following.get(term):
            return None
        term = reached
    around = text[: steps.start()] + text[steps.end() :]
    if not term.is_value or (around and has_terms(around, workings)):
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
    )


TRACE = Style(
    "trace",
    "Full trace",
    "trace.jinja",
    _reference,
    _judge,
    measures=("hit", "valid_hit", "exact_hit"),
    is_reduction=True,
)
