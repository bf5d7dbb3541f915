"""A server's default token limits, and what its replies and refusals teach about them."""

from collections import Counter
from dataclasses import replace

from icl_harness.problems.cell import Cell
from icl_harness.providers import faults
from icl_harness.providers.base import FatalError, ProviderError, Request
from icl_harness.providers.models import Traits
from icl_harness.providers.open_blocks import as_thinking, may_be_in_open_block, shows_open_block
from icl_harness.providers.turns import prompt_tokens
from icl_harness.reading.thinking import split_thinking
from icl_harness.records import Reply

THINKING_ROOM = 25_000
_CUT_TO_STOP = 3
_MOSTLY = 0.8
_SLACK = 2  # tokens: servers differ on whether they count the ones that end a turn


class TokenLimits:
    def __init__(self, name: str, traits: Traits) -> None:
        self._name, self._traits = name, traits
        self._window: int | None = None  # once the server has named it
        self._prompts: dict[tuple[str, int], int] = {}  # the tokens that it counted in a problem
        self._replies: Counter[tuple[str | None, bool]] = Counter()  # and whether thinking took all
        self._opened: set[str | None] = set()  # the efforts at which its template opens thinking

    def default(self, reference_tokens: int, cell: Cell) -> int:
        limit = 2 * reference_tokens + 1024
        if self._traits.thinks(cell):
            limit = 2 * limit + THINKING_ROOM  # thinking often goes through the trace again
        return min(limit, self._traits.longest_reply)

    def fit(self, request: Request) -> Request:
        """The request with the limit to send. Raises if a default one is known to be of no use."""
        problem = request.problem
        if request.cell.max_tokens is not None:
            return request
        cut, others = (self._replies[self._group(request.cell), was] for was in (True, False))
        limit = self._limit(request)
        if cut >= _CUT_TO_STOP and cut > others:
            more = (
                "a larger window"
                if limit < problem.max_tokens
                else f"--max-tokens {limit + THINKING_ROOM}"
            )
            raise FatalError(
                f"{self._name} spent the default token limit on thinking in {cut} of "
                f"{cut + others} replies: give it {more}, or a lower --effort"
            )
        if limit == problem.max_tokens:
            return request
        if limit < problem.reference_tokens:
            raise ProviderError(
                f"the prompt and a reply of about {problem.reference_tokens} tokens do not fit the "
                f"server's window of {self._window}: raise that, or lower --shots or --depth"
            )
        return replace(request, problem=replace(problem, max_tokens=limit))

    def _limit(self, request: Request) -> int:
        problem = request.problem
        if self._window is None:
            return problem.max_tokens
        if counted := self._prompts.get((problem.cell, problem.index)):
            return min(problem.max_tokens, self._window - counted)
        # The estimate is generous, so only the server's own count rules a problem out.
        room = self._window - prompt_tokens(problem.messages)
        return min(problem.max_tokens, max(room, problem.reference_tokens))

    def learn_window(self, refusal: str, request: Request) -> bool:
        """Whether the request will have a lower limit next time."""
        window, problem = faults.WINDOW.search(refusal), request.problem
        if not window or request.cell.max_tokens is not None:
            return False
        self._window = int(window[1].replace(",", ""))
        if counted := faults.PROMPT_TOKENS.search(refusal):
            self._prompts[problem.cell, problem.index] = int(counted[1])
        return self._limit(request) < problem.max_tokens

    def judge(self, reply: Reply, request: Request) -> Reply:
        """Some servers call a reply that they cut a natural stop, or cut thinking its text."""
        usage, limit = reply.usage, request.problem.max_tokens
        written = (usage.output, usage.output - usage.thinking) if usage else ()
        if reply.finish == "stop" and any(0 <= tokens - limit <= _SLACK for tokens in written):
            reply = replace(reply, finish="length")
        if shows_open_block(reply, request.problem):
            self._opened.add(request.cell.effort)
        is_open = self._traits.opens_thinking or request.cell.effort in self._opened
        if is_open and may_be_in_open_block(reply, request.problem):
            reply = as_thinking(reply)
        is_spent_thinking = reply.finish == "length" and _is_thinking(reply)
        self._replies[self._group(request.cell), is_spent_thinking] += 1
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
