"""A base model's prompt is one text, and its reply ends where the next example would begin."""

from dataclasses import replace

from icl_harness.providers.services import Fields
from icl_harness.providers.turns import NEXT_EXAMPLE, as_dicts, as_text, ends_at_blank_line
from icl_harness.records import Problem, Reply


def _begun(problem: Problem) -> str:
    last = problem.messages[-1]
    return last.content if last.role == "assistant" else ""


def completion_fields(problem: Problem) -> Fields:
    begun = _begun(problem)
    earlier = problem.messages[:-1] if begun else problem.messages
    return {
        "prompt": as_text(as_dicts(earlier)) + begun,
        "max_tokens": problem.max_tokens,  # always sent: the servers' own default is 16
        "stop": ["\n\n"] if ends_at_blank_line(problem) else None,
    }


def before_next_example(reply: Reply, problem: Problem) -> Reply:
    """A server does not stop at a blank line that has spaces, or that the prompt began."""
    begun = _begun(problem)
    gap = NEXT_EXAMPLE.search(begun + reply.text, len(begun.rstrip()))
    if gap is None or not ends_at_blank_line(problem):
        return reply
    text = reply.text[: max(0, gap.start() - len(begun))]
    return replace(reply, text=text, finish="stop", stop_reason="next_example")
