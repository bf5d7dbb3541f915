"""Training as the terminal sees it: progress, and an interruption that loses little."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from typer import Exit

from icl_harness.cli.console import say, stderr

_SECONDS_BETWEEN_LOG_LINES = 30


@contextmanager
def watching() -> Iterator[Callable[[int, int, float], None]]:
    bar = Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("steps{task.description}"),
        TimeRemainingColumn(),
        console=stderr,
        disable=not stderr.is_terminal,
        transient=True,
    )
    task, logged = bar.add_task("", visible=False), time.monotonic()

    def watch(step: int, steps: int, loss: float) -> None:
        nonlocal logged
        note = f", loss {loss:.4f}"
        bar.update(task, completed=step, total=steps, description=note, visible=step < steps)
        if bar.disable and time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
            logged = time.monotonic()
            say(f"{step:,} of {steps:,} steps{note}")

    try:
        with bar:
            yield watch
    except KeyboardInterrupt:
        say("Interrupted. The same command resumes from the last save.")
        raise Exit(1) from None
