"""A run's live progress bar, on standard error."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from icl_harness.cli.console import say, stderr
from icl_harness.providers.base import Request
from icl_harness.records import Failure, Reply
from icl_harness.running.runner import Observer

SECONDS_IN_SILENCE = 2.0
_SECONDS_BETWEEN_LOG_LINES = 30


@contextmanager
def drawing() -> Iterator[Callable[[int, int], None]]:
    """Says how far planning has come, if it is slow. One problem can take seconds by itself."""
    state, is_over = "", Event()

    def hear(done: int, total: int) -> None:
        nonlocal state
        state = f": {done:,} of {total:,}"

    def tell() -> None:
        pause, said = SECONDS_IN_SILENCE, None
        while not is_over.wait(pause):
            if state != said:
                said = state
                say(f"Drawing problems{said}")
            pause = min(2 * pause, _SECONDS_BETWEEN_LOG_LINES)

    Thread(target=tell, daemon=True).start()
    try:
        yield hear
    finally:
        is_over.set()


class ProgressBar(Observer):
    def __init__(self, unit: str = "samples") -> None:
        self._unit = unit
        self._bar = Progress(
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn(unit + "{task.description}"),
            TimeElapsedColumn(),
            TimeRemainingColumn(),
            console=stderr,
            disable=not stderr.is_terminal,
        )
        if stderr.is_terminal:
            self.grace = None  # somebody is there to press Ctrl-C again
        self._task = self._bar.add_task("")
        self._done = self._failed = self._total = 0
        self._pause = _SECONDS_BETWEEN_LOG_LINES / 4
        self._last_logged = time.monotonic()

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def started(self, stored: int, total: int) -> None:
        if stored and not self._total:
            say(f"Resuming: {stored:,} of {total:,} {self._unit} are stored.")
        self._done, self._total = stored, total
        self._bar.reset(self._task, total=total, completed=stored)
        self._bar.start()

    def finished(self, request: Request, outcome: Reply | Failure) -> None:
        self._done += 1
        self._failed += isinstance(outcome, Failure)
        failed = f", {self._failed:,} failed" if self._failed else ""
        if not self._bar.disable:
            self._bar.update(self._task, completed=self._done, description=failed)
        elif time.monotonic() - self._last_logged > self._pause:
            self._last_logged, self._pause = time.monotonic(), _SECONDS_BETWEEN_LOG_LINES
            say(f"{self._done:,} of {self._total:,} {self._unit}{failed}")

    def note(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        say(f"warning: {message}")


class RoundsBar(ProgressBar):
    """For a plan that grows round by round."""

    def __init__(self) -> None:
        super().__init__()
        self._warnings: set[str] = set()

    def warn(self, message: str) -> None:
        """Once for each kind, since every round would repeat it with other numbers."""
        if (gist := re.sub(r"[\d,]+", "", message)) not in self._warnings:
            self._warnings.add(gist)
            super().warn(message)
