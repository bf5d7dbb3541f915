"""The user's caps on one model's requests and tokens a minute."""

import asyncio
import math
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from icl_harness.providers.turns import prompt_tokens
from icl_harness.records import Problem, Usage

MINUTE = 60.0  # seconds


@dataclass
class Sent:
    time: float
    tokens: int


class Pace:
    def __init__(self, requests: int | None, tokens: int | None) -> None:
        # Requests are spread evenly, since servers also count over spans shorter than a minute.
        self._gap = MINUTE / requests if requests else 0.0
        self._most_tokens = tokens or math.inf
        self._next = 0.0
        self._recent: deque[Sent] = deque()  # of the last minute
        self._tokens = 0  # theirs
        self._queue, self._settled = asyncio.Lock(), asyncio.Event()

    async def wait_turn(self, problem: Problem) -> Sent:
        """A call counts as its prompt and its whole limit, until it is settled."""
        tokens = prompt_tokens(problem.messages) + problem.max_tokens
        async with self._queue:
            while (pause := self._pause(tokens)) > 0:
                self._settled.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._settled.wait()
            sent = Sent(time.monotonic(), tokens)
            self._next = sent.time + self._gap
            self._recent.append(sent)
            self._tokens += tokens
            return sent

    def settle(self, sent: Sent, usage: Usage | None) -> None:
        """With no usage, it goes on counting in full."""
        if usage is not None and self._recent and sent.time >= self._recent[0].time:
            self._tokens += usage.input + usage.output - sent.tokens
            sent.tokens = usage.input + usage.output
            self._settled.set()

    def _pause(self, tokens: int) -> float:
        now = time.monotonic()
        while self._recent and self._recent[0].time + MINUTE <= now:
            self._tokens -= self._recent.popleft().tokens
        # A call that is larger than the cap goes alone, or it would never go.
        if self._recent and self._tokens + tokens > self._most_tokens:
            return self._recent[0].time + MINUTE - now
        return self._next - now
