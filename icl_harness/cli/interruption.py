"""Ctrl-C, a kill and a closed terminal, all as one way to stop."""

import asyncio
import os
import signal
import stat
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from icl_harness.running.scheduler import HANGUP

T = TypeVar("T")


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
