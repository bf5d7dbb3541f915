"""A run as the terminal sees it: progress, then the results, then why it stopped."""

import asyncio
import gc
import os
import signal
import stat
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from typer import Exit

from icl_harness.cli.console import say
from icl_harness.cli.dry_run import describe
from icl_harness.cli.options import Flags
from icl_harness.cli.progress import ProgressBar, drawing
from icl_harness.cli.ray_options import ray_address
from icl_harness.running.budget import BudgetReached
from icl_harness.running.cluster import on_cluster
from icl_harness.running.plan import Plan
from icl_harness.running.planning import filled
from icl_harness.running.runner import execute
from icl_harness.running.scheduler import HANGUP

T = TypeVar("T")

_MANY_REQUESTS = 10_000


def _hang_up(task: asyncio.Task[Any]) -> None:
    """The terminal is gone, and writing to it would fail. The run stores its calls in flight."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        if not stat.S_ISREG(os.fstat(stream).st_mode):
            os.dup2(nowhere, stream)
    if not task.cancelling():  # the shell passes on a second signal, which must not drop them
        task.cancel(HANGUP)


def until_interrupted(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, with SIGTERM and SIGHUP taken as Ctrl-C. Each raises `KeyboardInterrupt`."""

    async def cancellable() -> T:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task is not None
        with suppress(NotImplementedError):  # on Windows
            loop.add_signal_handler(signal.SIGTERM, task.cancel)
            if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as `nohup` sets it
                loop.add_signal_handler(signal.SIGHUP, _hang_up, task)
        return await work

    try:
        return asyncio.run(cancellable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def _show_results(folder: Path, is_full: bool = False) -> None:
    # A run that stops at once never loads pandas.
    from icl_harness.cli.results import show_run, warn
    from icl_harness.cli.summary import show_or_summarise
    from icl_harness.results.labels import label_cells
    from icl_harness.results.metrics import load_results

    cells = label_cells([load_results(folder)])
    if show_or_summarise(cells, partial(show_run, cells), is_full):
        warn(cells)


def plan_and_run(
    flags: Flags,
    address: str | None,
    start: Callable[[Path | None, Flags], Plan],
    is_full: bool = False,
) -> None:
    """`start` makes an empty plan from the config file and the flags that are settings."""
    cluster, dry_run = ray_address(flags.pop("ray", False), address), flags.pop("dry_run", False)
    plan = start(flags.pop("config", None), flags)
    with drawing() as progress:
        filled(plan, progress)
    if dry_run:
        describe(plan)
        return
    with on_cluster(plan, cluster):
        status = carry_out(plan, partial(_show_results, is_full=is_full))
    raise Exit(status)


def carry_out(plan: Plan, show: Callable[[Path], None] = _show_results) -> int:
    """Returns the exit status."""
    again = "the same command without --fresh" if plan.spec.fresh else "the same command"
    try:
        with ProgressBar() as progress:
            ending = until_interrupted(execute(plan, progress))
    except KeyboardInterrupt:
        say(f"Interrupted. Finished replies are in {plan.folder}: {again} resumes.")
        return 1
    if ending.stopped_by is not None and not isinstance(ending.stopped_by, BudgetReached):
        say(f"error: {ending.stopped_by}")
        return 1
    if ending.missing < plan.requests or ending.stopped_by is None:
        if plan.requests >= _MANY_REQUESTS:  # scoring reads the problems again: hold them once
            plan.forget_problems()
            gc.collect()
        show(plan.folder)
    say(f"The run is in {plan.folder}")
    if ending.stopped_by is not None:
        say(f"{ending.missing:,} samples are missing, because {ending.stopped_by}.")
    elif ending.missing:
        say(f"{ending.missing:,} samples are still missing: {again} asks for them again.")
    return 1 if ending.missing else 0
