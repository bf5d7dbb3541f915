"""Requests through a Batch API. A batch is on disk before it is submitted, so none goes twice."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from icl_harness.providers.base import (
    BatchApi,
    BatchRejectedError,
    FatalError,
    PassingError,
    ProviderError,
    Request,
)
from icl_harness.records import Failure, Reply
from icl_harness.running.budget import Budget
from icl_harness.running.journal import Journal
from icl_harness.running.run_folder import BATCHES
from icl_harness.running.run_writer import RunWriter
from icl_harness.running.scheduler import retrying

FIRST_POLL, LONGEST_POLL = 0.25, 60.0  # seconds
SETTLING = 5.0  # seconds for a batch whose submission broke off to appear in the list
_SUBMISSIONS = 3  # of a request that expires or meets a passing fault, and of a batch
_ATTEMPTS = 12


@dataclass
class Batcher:
    """One model's batches, one at a time."""

    model: str
    api: BatchApi
    writer: RunWriter
    request_named: Callable[[str], Request]
    record: Callable[[Request, Reply | Failure], None]
    tell: Callable[[str], None]
    budget: Budget
    most_cost: Callable[[Request], float]
    record_attempt: Callable[[Request, ProviderError], None]

    def __post_init__(self) -> None:
        self._patiently = retrying(lambda _: _ATTEMPTS, self.tell)
        self._failures: Counter[str] = Counter()
        self._largest: int | None = None

    async def collect(self, batches: list[dict[str, Any]]) -> None:
        """Those that an earlier process submitted."""
        for batch in batches:
            await self._collect(batch)

    async def send(self, missing: Callable[[], Iterator[Request]]) -> None:
        budget, most_cost, setbacks = self.budget, self.most_cost, 0
        while wanted := self._next_batch(missing()):
            await budget.make_room(most_cost(wanted[0]))
            requests, most = [], 0.0
            for request in wanted:
                if most + most_cost(request) > budget.room:
                    break
                requests.append(request)
                most += most_cost(request)
            with budget.holding(most):
                setback = await self._send(requests)
            setbacks = 0 if setback is None else setbacks + 1
            if setbacks >= _SUBMISSIONS:
                raise FatalError(f"{self.model} does not take the batch ({setback}): resume later")

    def _next_batch(self, missing: Iterator[Request]) -> list[Request]:
        open_to_try = (request for request in missing if self._failures[request.id] < _SUBMISSIONS)
        return list(self.api.fill(islice(open_to_try, self._largest)))

    async def _send(self, requests: list[Request]) -> str | None:
        """Returns what went wrong, if no request was dealt with."""
        tag = secrets.token_hex(4)
        after: str | None = await self._patiently(self.api.newest)
        batch = {"tag": tag, "model": self.model, "size": len(requests), "after": after}
        self._note(batch)
        setback = "it ended with no results"
        try:
            batch["id"] = await self.api.submit(tag, requests)
        except PassingError as error:  # the batch may exist all the same, so it is looked for
            setback = str(error)
            await asyncio.sleep(error.wait or 0)
        except ProviderError as error:
            self._note({"tag": tag, "closed": True})
            raise FatalError(str(error)) from error
        else:
            self._note(batch)
        return None if await self._collect(batch) else setback

    async def _collect(self, batch: dict[str, Any]) -> bool:
        """Says whether that got us any further."""
        names = [batch.get("id", "")]
        if "id" not in batch:
            await asyncio.sleep(SETTLING)
            names = await self._patiently(
                self.api.find, batch["tag"], batch["size"], batch["after"]
            )
        is_ours = False
        try:
            for name in names:
                is_ours = is_ours or await self._wait_and_store(name, batch)
        except BatchRejectedError as error:
            self._note({"tag": batch["tag"], "closed": True})
            if not error.is_too_large or batch["size"] == 1:
                raise FatalError(f"a batch for {self.model} was stopped: {error}") from error
            self._largest = batch["size"] // 2
            return True
        self._note({"tag": batch["tag"], "closed": True})
        return is_ours

    async def _wait_and_store(self, name: str, batch: dict[str, Any]) -> bool:
        self.tell(
            f"Waiting for {name}, a batch of {batch['size']:,} requests. That can take a day: "
            "stop whenever you like, and the same command collects it."
        )
        pause = FIRST_POLL
        while not await self._patiently(self.api.has_ended, name):
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, LONGEST_POLL)
        return await self._patiently(self._store, name, batch["tag"], batch["size"])

    async def _store(self, name: str, tag: str, size: int) -> bool:
        fatal, found, dearest = None, 0, 0.0
        async for request, outcome in self.api.results(name, tag, self.request_named):
            found, dearest = found + 1, max(dearest, self.most_cost(request))
            if isinstance(outcome, Reply):
                self.record(request, outcome)
            elif isinstance(outcome, FatalError):
                fatal = outcome
            else:
                self._count_failure(request, outcome)
        if fatal is not None:
            raise BatchRejectedError(str(fatal))
        if 0 < found < size:
            self.tell(f"{size - found:,} result(s) of {name} are damaged or missing.")
            self.budget.lose((size - found) * dearest)
        return found > 0

    def _count_failure(self, request: Request, error: ProviderError) -> None:
        self.record_attempt(request, error)
        if error.may_be_billed and not error.billed:
            self.budget.lose(self.most_cost(request))
        self._failures[request.id] += 1 if isinstance(error, PassingError) else _SUBMISSIONS
        if self._failures[request.id] >= _SUBMISSIONS:
            self.record(request, Failure(str(error)))

    def _note(self, row: dict[str, Any]) -> None:
        self.writer.sync()  # a batch is never closed before its replies are safe
        with closing(Journal(self.writer.path / BATCHES)) as journal:
            journal.append(row)
