"""Some chat templates open the block of thinking, before anything that the model writes.

A reply that is cut in it then has no mark, and lines that are begun for the model may land in it.
"""

from dataclasses import replace

from icl_harness.providers.base import PassingError, Request
from icl_harness.providers.turns import begun_turn, cannot_continue
from icl_harness.reading.thinking import first_mark
from icl_harness.records import Message, Problem, Reply

_CLOSING = "\n</think>\n\n"


def shows_open_block(reply: Reply, problem: Problem) -> bool:
    return _is_all_text(reply, problem) and first_mark(reply.text) == "closing"


def may_be_in_open_block(reply: Reply, problem: Problem) -> bool:
    return reply.finish == "length" and _is_all_text(reply, problem) and not first_mark(reply.text)


def as_thinking(reply: Reply) -> Reply:
    return replace(reply, text="", thinking=reply.text)


class BegunOutsideThinking:
    """Keeps a begun reply out of the block. Inside it, a fresh answer would pass for a recovery."""

    def __init__(self, name: str, *, can_close: bool, is_open: bool) -> None:
        """`can_close`: the server puts our text, as it is, after what its template wrote."""
        self._name, self._can_close = name, can_close
        self._is_open = is_open and can_close
        self._is_hopeless = False

    def closed(self, request: Request) -> Request:
        """With the block closed first, if the template is known to open it."""
        if not self._is_open:
            return request
        *earlier, last = request.problem.messages
        messages = (*earlier, Message("assistant", _CLOSING + last.content))
        return replace(request, problem=replace(request.problem, messages=messages))

    def check(self, reply: Reply, sent: Problem) -> None:
        """`reply` is what followed the begun text."""
        was_closed = sent.messages[-1].content.startswith(_CLOSING)
        is_inside = bool(reply.thinking.strip() and reply.text.strip())
        is_inside |= first_mark(reply.text) == "closing"
        if is_inside and self._can_close and not was_closed:
            self._is_open = True
        elif is_inside:
            self._is_hopeless = True
        if self._is_hopeless:
            raise cannot_continue(self._name, "its template puts the given lines inside thinking")
        if self._is_open and not was_closed:
            raise PassingError("the chat template put the given lines inside thinking")


def _is_all_text(reply: Reply, problem: Problem) -> bool:
    """Whether the server set no thinking apart, in a turn that the template began."""
    return not (reply.thinking or (reply.usage and reply.usage.thinking) or begun_turn(problem))
