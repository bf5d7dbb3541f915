"""What the two Batch APIs share."""

import json
from abc import abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, ClassVar

from icl_harness.providers.base import (
    BatchApi,
    FatalError,
    FilteredError,
    PassingError,
    ProviderError,
    Request,
    UnknownModelError,
)
from icl_harness.providers.remote import RemoteProvider
from icl_harness.records import Reply

# Inside both providers' limits, and small enough to hold in memory.
_MOST_REQUESTS, _MOST_CHARACTERS = 50_000, 40_000_000
_PAGE = 100


class RemoteBatches(BatchApi):
    path: ClassVar[str]
    cursor: ClassVar[str]  # the parameter that asks for the next page of batches

    def __init__(self, provider: RemoteProvider) -> None:
        self.provider = provider

    @abstractmethod
    async def create(self, tag: str, bodies: dict[str, Any]) -> str: ...

    @abstractmethod
    def could_be(self, batch: Any, tag: str, size: int) -> bool: ...

    @abstractmethod
    def is_over(self, batch: Any) -> bool: ...

    @abstractmethod
    def result_paths(self, batch: Any) -> Iterator[str]:
        """Ends in `BatchRejectedError` for a batch that was turned down or cancelled."""

    @abstractmethod
    def outcome(self, row: Any, request: Request) -> Reply | ProviderError: ...

    def unanswered(self, state: str) -> ProviderError:
        if state == "expired":
            return PassingError("the batch expired")
        if state in ("canceled", "cancelled"):
            return FatalError("it was cancelled")
        return ProviderError(f"the batch ended without it: {state}")

    def fill(self, requests: Iterator[Request]) -> Iterator[Request]:
        characters, route = 0, None
        for request in islice(requests, _MOST_REQUESTS):
            route = route or self.provider.route(request.cell)
            if self.provider.route(request.cell) is not route:  # a batch has only one
                continue
            yield self.provider.admit(request)
            characters += sum(len(message.content) + 50 for message in request.problem.messages)
            if characters > _MOST_CHARACTERS:
                return

    async def submit(self, tag: str, requests: list[Request]) -> str:
        with self._sorting_faults("leave out --batch"):
            return await self.create(
                tag, {f"{tag}-{r.id}": self.provider.body(r) for r in requests}
            )

    async def newest(self) -> str | None:
        return next((str(batch["id"]) for batch in (await self._page(limit=1))["data"]), None)

    async def find(self, tag: str, size: int, after: str | None) -> list[str]:
        found: list[str] = []
        cursor: dict[str, str] = {}
        while True:
            page = await self._page(limit=_PAGE, **cursor)
            for batch in page["data"]:
                if batch["id"] == after:
                    return found
                if self.could_be(batch, tag, size):
                    found.insert(0, batch["id"])
            if not page.get("has_more"):
                return found
            cursor = {self.cursor: page["data"][-1]["id"]}

    async def has_ended(self, batch: str) -> bool:
        with self._fetching(batch):
            return self.is_over(await self._get(f"{self.path}/{batch}"))

    async def results(
        self, batch: str, tag: str, request_named: Callable[[str], Request]
    ) -> AsyncIterator[tuple[Request, Reply | ProviderError]]:
        with self._fetching(batch):
            described = await self._get(f"{self.path}/{batch}")
            for path in self.result_paths(described):
                content = await self.provider.client.api.get(path, cast_to=bytes)
                is_readable = not content.strip()
                for line in content.splitlines():
                    try:
                        row = json.loads(line)
                        owner, _, name = row["custom_id"].partition("-")
                        request = request_named(name) if owner == tag else None
                    except (AttributeError, LookupError, TypeError, ValueError):
                        continue  # a damaged line costs its own reply alone
                    is_readable = True
                    if request is not None:
                        yield request, self._outcome(row, request)
                if not is_readable:  # such as a gateway's page: the batch stays open
                    raise PassingError(
                        f"the results of {batch} cannot be read: resume later, or delete the "
                        "run's batches.jsonl to pay again"
                    )

    def _outcome(self, row: Any, request: Request) -> Reply | ProviderError:
        try:
            with self.provider.sorting_faults():
                outcome = self.outcome(row, request)
                if isinstance(outcome, ProviderError):
                    raise outcome
                return self.provider.finished(outcome, request)
        except FilteredError as error:
            return error.reply
        except ProviderError as error:
            return error

    async def _page(self, **query: Any) -> Any:
        with self._sorting_faults("leave out --batch"):
            page = await self._get(self.path, **query)
            return {"data": list(page["data"]), "has_more": page.get("has_more")}

    async def _get(self, path: str, **query: Any) -> Any:
        return await self.provider.client.api.get(path, cast_to=object, options={"params": query})

    def _fetching(self, batch: str) -> Any:
        return self._sorting_faults(
            "use the key that submitted it, or delete the run's batches.jsonl to pay again", batch
        )

    @contextmanager
    def _sorting_faults(self, fix: str, sought: str = "Batch API") -> Iterator[None]:
        try:
            with self.provider.sorting_faults():
                yield
        except UnknownModelError:
            raise FatalError(f"{self.provider.endpoint} has no {sought}: {fix}") from None
