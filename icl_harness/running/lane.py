"""One model's pace and health: how many calls may be in flight, and when to give up on it."""

from __future__ import annotations

import asyncio
import time

from icl_harness.providers.base import FatalError, PassingError, Request, UnreachableError
from icl_harness.running.pace import Pace

LONGEST_WAIT = 600  # seconds; a server that asks for more stops the run
_PROBLEMS_TO_GIVE_UP = 5


class Lane:
    def __init__(self, model: str, concurrency: int, pace: Pace | None = None) -> None:
        self.model, self.pace = model, pace
        self.is_suspect = False  # a request used up its attempts, and no reply has come since
        self._has_answered = False
        self._ceiling = concurrency
        self._limit = float(concurrency)
        self._active = 0
        self._freed = asyncio.Event()
        self._paused_until = self._last_slowed = 0.0
        self._failed_in_a_row: set[tuple[str, int]] = set()

    async def __aenter__(self) -> float:
        """Waits for a free place, and gives the time at which it was taken."""
        while True:
            now = time.monotonic()
            if now < self._paused_until:
                await asyncio.sleep(self._paused_until - now)
            elif self._active + 1 > self._limit:
                self._freed.clear()
                await self._freed.wait()
            else:
                self._active += 1
                return now

    async def __aexit__(self, *_: object) -> None:
        self._active -= 1
        self._freed.set()

    def answered(self) -> None:
        self._has_answered, self.is_suspect = True, False
        self._failed_in_a_row.clear()
        self._limit = min(self._ceiling, self._limit + max(0.1, 1 / self._limit))

    def heed(self, error: PassingError, sent: float) -> None:
        if (error.wait or 0) > LONGEST_WAIT:
            raise FatalError(
                f"{self.model} asks for a wait of {error.wait:.0f} s ({error}): resume then"
            )
        if not error.throttled:
            return
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + (error.wait or 0))
        if sent >= self._last_slowed:  # calls sent at the old pace say nothing about the new one
            self._limit, self._last_slowed = max(1, self._limit / 2), now

    def attempts(self, error: PassingError, is_probe: bool) -> int:
        """A server that has worked gets about 30 s, and one that never has gets 2 to 9."""
        if is_probe and self.is_suspect:
            return 2
        if self._has_answered:
            return 9
        return 4 if isinstance(error, UnreachableError) else 6

    def gave_up(self, request: Request, error: Exception, is_probe: bool) -> None:
        """One problem may upset a server. When the next ones, the probes, do too, it is down."""
        if isinstance(error, UnreachableError):
            raise FatalError(f"{error}: check the URL and the server, then resume")
        if is_probe and self.is_suspect:
            self._failed_in_a_row.add((request.problem.cell, request.problem.index))
        self.is_suspect = True
        if len(self._failed_in_a_row) >= _PROBLEMS_TO_GIVE_UP:
            raise FatalError(f"every call to {self.model} fails ({error}): resume when it works")
