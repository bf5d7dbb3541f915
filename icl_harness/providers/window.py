"""A server's window: the most tokens of prompt and reply together, and how we come to know it.

Some servers refuse a request that does not fit, some shorten its reply, and Ollama drops part of
its prompt. A problem with no room for the reference reply is never scored.
"""

from collections.abc import Iterable
from dataclasses import replace

from icl_harness.providers import faults
from icl_harness.providers.base import PassingError, ProviderError, Request
from icl_harness.providers.turns import prompt_tokens
from icl_harness.records import CAUTION, Problem, Reply

WINDOW = "window"  # a note on a reply that the window cut, and no token limit
_FAR_BELOW = 0.95  # servers count a few tokens in ways of their own
_ENLARGE = "give the server a larger window"
_CAUTION = f"the server's window ended the reply, and not the token limit: {_ENLARGE}"


def way_to_more_room(cautions: Iterable[object]) -> str:
    """What to advise for replies that were cut, given the cautions that they came with."""
    return _ENLARGE if _CAUTION in cautions else "raise --max-tokens"


class Window:
    def __init__(self) -> None:
        self.tokens: int | None = None
        self._longest_reply: int | None = None  # where a refusal named that instead
        self._is_refused = self._is_overrun = False  # by a request that does not fit
        self._rooms: dict[tuple[str, int], int] = {}  # by problem, from the server's own counts

    def limit(self, request: Request) -> int:
        """The limit to send. Raises if it leaves no room for the reference reply."""
        problem, is_default = request.problem, request.cell.max_tokens is None
        if self.tokens is None and self._longest_reply is None:
            return problem.max_tokens
        room = self._rooms.get((problem.cell, problem.index))
        if self._is_overrun and self.tokens and prompt_tokens(problem.messages) > self.tokens:
            room = 0  # the server's count would be of what is left of the prompt
        if room is not None and room < min(problem.reference_tokens, problem.max_tokens):
            raise self._no_room(problem)
        limit = problem.max_tokens
        if self.tokens and (self._is_overrun or (self._is_refused and is_default)):
            # The estimate is generous, so only the server's own count rules a problem out.
            estimate = max(self.tokens - prompt_tokens(problem.messages), problem.reference_tokens)
            limit = min(limit, estimate if room is None else room)
        if self._longest_reply and is_default:
            if self._longest_reply < min(problem.reference_tokens, limit):
                raise self._no_room(problem)
            limit = min(limit, self._longest_reply)
        return limit

    def learn_from_refusal(self, refusal: str, request: Request) -> bool:
        """Whether the request will have a lower limit next time, or will not be sent."""
        problem = request.problem
        if request.cell.max_tokens is not None:
            return False
        if window := faults.WINDOW.search(refusal):
            self.tokens, self._is_refused = int(window[1].replace(",", "")), True
            if counted := faults.PROMPT_TOKENS.search(refusal):
                self._rooms[problem.cell, problem.index] = self.tokens - int(counted[1])
        elif longest := faults.LONGEST_REPLY.search(refusal):
            self._longest_reply = int(longest[1].replace(",", ""))
        else:
            return False
        try:
            return self.limit(request) < problem.max_tokens
        except ProviderError:
            return True

    def keep_within(self, tokens: int) -> None:
        """For a server that would overrun it. This also lowers a limit that the user set."""
        self.tokens, self._is_overrun = tokens, True

    def check(self, reply: Reply, request: Request, *, may_be_shortened: bool) -> Reply:
        """Raises if the window spoilt the reply, which is then no fault of the model's."""
        problem, usage = request.problem, reply.usage
        if usage is None:
            return reply
        if self._is_overrun and self.tokens:
            room = self._rooms[problem.cell, problem.index] = self.tokens - usage.input
            self.limit(request)
            if usage.output > room:
                raise PassingError(f"the reply pushed the prompt out of a window of {self.tokens}")
        is_short = 0 < usage.output < _FAR_BELOW * problem.max_tokens
        reason = (reply.stop_reason or "").lower()
        is_suspect = (may_be_shortened or "context" in reason) and "repetition" not in reason
        if reply.finish == "length" and is_short and is_suspect:
            if not (self._is_refused or self._is_overrun):  # a figure that it named is better
                self.tokens = usage.input + usage.output
            self._rooms[problem.cell, problem.index] = usage.output
            if usage.output < problem.reference_tokens:
                raise self._no_room(problem)
            return self.blamed(reply)
        return reply

    def blamed(self, reply: Reply) -> Reply:
        """A reply that it cut, though the reference reply would have fitted."""
        window = self.tokens or self._longest_reply
        return replace(reply, notes={CAUTION: _CAUTION, **reply.notes, WINDOW: window})

    def _no_room(self, problem: Problem) -> ProviderError:
        return ProviderError(
            f"the prompt and a reply of about {problem.reference_tokens} tokens do not fit the "
            f"server's window of {self.tokens or self._longest_reply}: raise that, or lower "
            "--shots or --depth"
        )
