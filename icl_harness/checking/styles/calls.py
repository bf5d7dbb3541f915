"""`calls`: the call tree, with each call closed by its value."""

from dataclasses import replace

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.notation import Memory, Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.checking.judged import Judged
from icl_harness.checking.judging import Judgement, judge_text
from icl_harness.checking.verdicts import summarise, with_steps
from icl_harness.errors import LimitError
from icl_harness.problems.style import Style
from icl_harness.records import Finish, Verdict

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


def _judge(problem: Term, text: str, notation: Notation, finish: Finish) -> Verdict:
    judgement = judge_text(problem, text, notation, is_cut=finish == "length", is_tree=True)
    closed, made = closed_calls(judgement), judgement.workings.tree.children[problem]
    verdict = replace(summarise(judgement, finish), exact_steps=len(closed))
    return with_steps(verdict, judgement, needs_step=bool(made), is_exact=problem in closed)


def closed_calls(judgement: Judgement) -> dict[Term, Judged]:
    """Those that get their value after their own calls have, before any claim is false."""
    closed: dict[Term, Judged] = {}
    children = judgement.workings.tree.children
    for judged in judgement.claims:
        if judged.is_error:
            break
        call = judged.about if judged.counts and judged.is_value and judged.claim.lefts else None
        if call in children and all(made in closed for made in children.get(call, ())):
            closed.setdefault(call, judged)
    return closed


CALLS = Style(
    "calls",
    "Call tree",
    "calls.jinja",
    _reference,
    _judge,
    measures=("hit", "valid_hit", "exact_hit"),
    is_tree=True,
)
