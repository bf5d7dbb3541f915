"""Sending requests: several at once, retried while their fault passes, and stopped without loss."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass
from typing import Any

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    wait_exponential,
    wait_random,
)

from icl_harness.errors import InputError
from icl_harness.providers.base import (
    FatalError,
    PassingError,
    Provider,
    ProviderError,
    Request,
    TimedOutError,
)
from icl_harness.records import Failure, Reply, Usage
from icl_harness.running.budget import Budget
from icl_harness.running.lane import Lane

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 8.0  # seconds between attempts, doubling
_THROTTLED_WEIGHT = 0.25  # a rate limit lasts a minute, so it gets four times the attempts
_TIMED_OUT_WEIGHT = 3  # and a time-out a third of them, as each may be billed in full
_ATTEMPTS_IN_SILENCE = 4
_SECONDS_IN_SILENCE = 1
_LONG_WAIT = 5
HANGUP = "hangup"  # cancel a run with this message, and it waits for its calls however long


def retrying(attempts: Callable[[PassingError], int], tell: Callable[[str], None]) -> AsyncRetrying:
    """Tries a call again after each `PassingError`. It serves one call at a time."""
    backoff = wait_exponential(FIRST_PAUSE, max=LONGEST_PAUSE) + wait_random(0, FIRST_PAUSE)
    used = 0.0

    def stop(state: RetryCallState) -> bool:
        nonlocal used
        error = _error(state)
        weight = _TIMED_OUT_WEIGHT if isinstance(error, TimedOutError) else 1
        if state.attempt_number == 1:
            used = 0.0
        used += _THROTTLED_WEIGHT if error.throttled else weight
        return used >= attempts(error)

    def announce(state: RetryCallState) -> None:
        if state.attempt_number == _ATTEMPTS_IN_SILENCE or (_error(state).wait or 0) > _LONG_WAIT:
            tell(f"Waiting to try again after {_error(state)}")

    return AsyncRetrying(
        retry=retry_if_exception_type(PassingError),
        stop=stop,
        wait=lambda state: max(_error(state).wait or 0, backoff(state)),
        before_sleep=announce,
        reraise=True,
    )


def _error(state: RetryCallState) -> PassingError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, PassingError)
    return error


@dataclass
class Scheduler:
    record: Callable[[Request, Reply | Failure], None]
    tell: Callable[[str], None]
    budget: Budget
    most_cost: Callable[[Request], float]
    record_attempt: Callable[[Request, ProviderError], None]  # one that gave no reply to score

    def __post_init__(self) -> None:
        self.stopped_by: BaseException | None = None
        self._stopped = asyncio.Event()
        self._workers: set[asyncio.Task[None]] = set()
        self._paying: set[object] = set()  # the workers whose call in flight may cost money

    def send(
        self, provider: Provider, lane: Lane, requests: Iterator[Request], workers: int
    ) -> None:
        for _ in range(workers):
            self.start(self._work(provider, lane, requests))

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        worker = asyncio.create_task(work)
        self._workers.add(worker)
        worker.add_done_callback(self._ended)

    async def finish(self, grace: float | None) -> None:
        """Wait for the workers. When cancelled, first give calls in flight `grace` seconds."""
        try:
            if self._workers:
                await self._stopped.wait()
                await self._drain(None)
        except asyncio.CancelledError as interruption:
            self._stop(interruption)
            await self._drain(None if HANGUP in interruption.args else grace)
            raise
        finally:
            self._stopped.clear()
            for worker in self._workers:
                worker.cancel()
            await asyncio.gather(*self._workers, return_exceptions=True)

    async def _drain(self, seconds: float | None) -> None:
        if self._workers:
            await asyncio.wait(self._workers, timeout=_SECONDS_IN_SILENCE)
        if self._workers:
            self.tell(
                f"Waiting for {len(self._workers)} paid call(s) in flight: Ctrl-C drops them."
            )
            await asyncio.wait(self._workers, timeout=seconds)

    def _ended(self, worker: asyncio.Task[None]) -> None:
        self._workers.discard(worker)
        if not worker.cancelled() and (error := worker.exception()) is not None:
            self._stop(error)
        if not self._workers:
            self._stopped.set()

    def _stop(self, cause: BaseException) -> None:
        """Nothing more is sent, but calls in flight are paid for: they finish and are stored."""
        if self.stopped_by is None:
            self.stopped_by = cause
            self._stopped.set()
            for worker in self._workers - self._paying:
                worker.cancel()

    async def _work(self, provider: Provider, lane: Lane, requests: Iterator[Request]) -> None:
        is_probe = False
        keep_trying = retrying(lambda error: lane.attempts(error, is_probe), self.tell)
        try:
            while self.stopped_by is None and (request := next(requests, None)) is not None:
                await provider.wait_turn(request)
                is_probe = lane.is_suspect
                try:
                    await keep_trying(self._attempt, provider, lane, request)
                except (FatalError, InputError):
                    raise
                except ProviderError as error:
                    if isinstance(error, PassingError | _OddError):
                        lane.gave_up(request, error, is_probe)
                    self.record(request, Failure(str(error)))
        except Exception as error:
            self._stop(error)  # now, before another worker takes a request

    async def _attempt(self, provider: Provider, lane: Lane, request: Request) -> None:
        budget, most = self.budget, self.most_cost(request)
        async with lane as sent:
            await budget.make_room(most)
            with budget.holding(most):
                turn = lane.pace and await lane.pace.wait_turn(request.problem)
                budget.sending(most)
                is_lost, reply = True, None
                try:
                    reply = await self._call(provider, request)
                    self.record(request, reply)
                    is_lost = False
                    lane.answered()
                except ProviderError as error:
                    self.record_attempt(request, error)
                    is_lost, reply = error.may_be_billed and not error.billed, error.billed
                    if self.stopped_by is not None:
                        raise FatalError from error
                    if isinstance(error, PassingError):
                        lane.heed(error, sent)
                    raise
                finally:
                    budget.settle(most, is_lost=is_lost)
                    if lane.pace and turn:
                        used = reply.usage if reply else None if is_lost else Usage()
                        lane.pace.settle(turn, used)

    async def _call(self, provider: Provider, request: Request) -> Reply:
        worker = asyncio.current_task()
        if provider.cost(None) != 0:
            self._paying.add(worker)
        try:
            return await provider.complete(request)
        except (ProviderError, InputError):
            raise
        except Exception as error:
            raise _OddError(" ".join(f"{type(error).__name__}: {error}".split())[:300]) from error
        finally:
            self._paying.discard(worker)


class _OddError(ProviderError):
    """A provider raised what it should not have. That costs one sample, not the run."""

    may_be_billed = True
