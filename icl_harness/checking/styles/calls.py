"""`calls`: the call tree, with each call closed by its value."""

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.notation import Memory, Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.checking.verdicts import check_reply
from icl_harness.errors import LimitError
from icl_harness.problems.style import Style
from icl_harness.records import Reply, Verdict

_MOST_CALLS = 200_000


def _reference(problem: Term, notation: Notation) -> str:
    tree, printed, lines = CallTree(problem), Memory(), []
    if tree.size > _MOST_CALLS:
        raise LimitError(f"its trace has more than {_MOST_CALLS:,} calls")
    for call, level, is_closing in tree.walk():
        value = f" = {notation.show(normal_form(call), printed)}" if is_closing else ""
        lines.append("  " * level + notation.show(call, printed) + value)
    return "\n".join(lines)


def _judge(problem: Term, reply: Reply, notation: Notation) -> Verdict:
    return check_reply(problem, reply.text, notation, "trace", reply.finish)


CALLS = Style(
    "calls",
    "Call tree",
    "calls.jinja",
    _reference,
    _judge,
    measures=("hit", "valid_hit", "exact_hit"),
)
