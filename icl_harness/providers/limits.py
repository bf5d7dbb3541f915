"""A server's default token limits, and what its replies and refusals teach about them."""

from collections import Counter
from dataclasses import replace

from icl_harness.problems.cell import Cell
from icl_harness.providers.base import FatalError, Request
from icl_harness.providers.models import Traits
from icl_harness.providers.open_blocks import as_thinking, may_be_in_open_block, shows_open_block
from icl_harness.providers.window import WINDOW, Window
from icl_harness.reading.thinking import split_thinking
from icl_harness.records import Reply

THINKING_ROOM = 25_000
LIMIT_SENT = "max_tokens"  # a note on a reply whose limit was lowered to fit the window
_CUT_TO_STOP = 3
_MOSTLY = 0.8
_SLACK = 2  # tokens: servers differ on whether they count the ones that end a turn


class TokenLimits:
    def __init__(self, name: str, traits: Traits) -> None:
        self._name, self._traits = name, traits
        self.window, self._window_has_cut = Window(), False
        self._replies: Counter[tuple[str | None, bool]] = Counter()  # and whether thinking took all
        self._opened: set[str | None] = set()  # the efforts at which its template opens thinking

    def default(self, reference_tokens: int, cell: Cell) -> int:
        limit = 2 * reference_tokens + 1024
        if self._traits.thinks(cell):
            limit = 2 * limit + THINKING_ROOM  # thinking often goes through the trace again
        return min(limit, self._traits.longest_reply)

    def fit(self, request: Request) -> Request:
        """The request with the limit to send. Raises if that is known to be of no use."""
        problem, group = request.problem, self._group(request.cell)
        limit = self.window.limit(request)
        cut, others = self._replies[group, True], self._replies[group, False]
        if request.cell.max_tokens is None and cut >= _CUT_TO_STOP and cut > others:
            more = f"--max-tokens {limit + THINKING_ROOM}"
            if limit < problem.max_tokens or self._window_has_cut:
                more = "a larger window"
            raise FatalError(
                f"{self._name} spent the default token limit on thinking in {cut} of "
                f"{cut + others} replies: give it {more}, or a lower --effort"
            )
        if limit == problem.max_tokens:
            return request
        return replace(request, problem=replace(problem, max_tokens=limit))

    def judge(self, reply: Reply, request: Request) -> Reply:
        """Some servers call a reply that they cut a natural stop, or cut thinking its text."""
        usage, limit, cell = reply.usage, request.problem.max_tokens, request.cell
        written = (usage.output, usage.output - usage.thinking) if usage else ()
        took_all = any(0 <= tokens - limit <= _SLACK for tokens in written)
        if reply.finish == "stop" and took_all and reply.stop_reason != "next_example":
            reply = replace(reply, finish="length")
        # The makers' own servers refuse a request that does not fit.
        reply = self.window.check(reply, request, may_be_shortened=self._traits.maker is None)
        if reply.finish == "length" and LIMIT_SENT in reply.notes:
            reply = self.window.blamed(reply)
        self._window_has_cut |= WINDOW in reply.notes
        if shows_open_block(reply, request.problem):
            self._opened.add(cell.effort)
        is_open = self._traits.opens_thinking or cell.effort in self._opened
        if is_open and cell.route != "completions" and may_be_in_open_block(reply, request.problem):
            reply = as_thinking(reply)
        is_spent_thinking = reply.finish == "length" and _is_thinking(reply)
        self._replies[self._group(cell), is_spent_thinking] += 1
        return reply

    def _group(self, cell: Cell) -> str | None:
        """A model that was given room to think, and runs out only when deep, is measured fairly."""
        return None if self._traits.thinks(cell) else cell.id


def _is_thinking(reply: Reply) -> bool:
    """All of it, or nearly. Where thinking is hidden, there is only its count, or no text."""
    text, marked = split_thinking(reply.text)
    if reply.usage and reply.usage.thinking:
        return reply.usage.thinking > _MOSTLY * reply.usage.output
    return len(text.strip()) <= (1 - _MOSTLY) * len(marked + reply.thinking)
