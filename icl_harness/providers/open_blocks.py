"""Some chat templates open the block of thinking, so a reply that is cut in it has no mark."""

from dataclasses import replace

from icl_harness.providers.turns import begun_turn
from icl_harness.reading.thinking import first_mark
from icl_harness.records import Problem, Reply


def shows_open_block(reply: Reply, problem: Problem) -> bool:
    return _is_all_text(reply, problem) and first_mark(reply.text) == "closing"


def may_be_in_open_block(reply: Reply, problem: Problem) -> bool:
    return reply.finish == "length" and _is_all_text(reply, problem) and not first_mark(reply.text)


def as_thinking(reply: Reply) -> Reply:
    return replace(reply, text="", thinking=reply.text)


def _is_all_text(reply: Reply, problem: Problem) -> bool:
    """Whether the server set no thinking apart, in a turn that the template began."""
    return not (reply.thinking or (reply.usage and reply.usage.thinking) or begun_turn(problem))
