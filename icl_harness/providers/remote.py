"""What the API providers share: limits, deadlines, and telling one kind of fault from another."""

import asyncio
import difflib
import json
import os
import re
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from importlib import import_module
from typing import Any, ClassVar
from urllib.parse import urlsplit

from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.providers import Connection, faults, public_url
from icl_harness.providers.base import (
    FatalError,
    LostReplyError,
    PassingError,
    Provider,
    ProviderError,
    Request,
    TimedOutError,
    UnreachableError,
)
from icl_harness.providers.caching import CacheWarmer
from icl_harness.providers.credentials import (
    NO_KEY,
    fit_to_show,
    hiding_variables,
    read_key,
    split_login,
)
from icl_harness.providers.models import traits_of
from icl_harness.providers.prices import Listing
from icl_harness.providers.stop_reasons import finish_of
from icl_harness.records import Finish, Reply, Usage

THINKING_ROOM = 25_000
STREAM_ABOVE = 4_096  # proxies cut a connection that stays silent while a long reply is written
_CONNECT_SECONDS = 5
_LOOK_UP_SECONDS = 5
_NAMES_OFFERED = 12


class UnknownModelError(FatalError):
    pass


class RemoteProvider(Provider):
    maker: ClassVar[str]  # also the name of its SDK, and the prefix of the SDK's variables
    client_class: ClassVar[str]
    default_url: ClassVar[str]
    path: ClassVar[str]
    fewest_cached_tokens: ClassVar[int]

    client: Any  # the SDK's
    sdk: Any

    def __init__(self, name: str, connection: Connection) -> None:
        self.name, self.connection = name, connection
        variable = f"{self.maker.upper()}_BASE_URL"
        self.url = (connection.base_url or os.environ.get(variable) or self.default_url).strip()
        if not _is_url(self.url):
            source = "--base-url" if connection.base_url else variable
            raise InputError(f"{source} must be a URL such as http://localhost:8000/v1")
        self.endpoint = public_url(self.url)
        self.traits = traits_of(name)
        self.is_own_model = self.traits.maker == self.maker
        self._listing = Listing(name, self.endpoint, self.maker if self.is_own_model else None)
        self.window = self._listing.window
        self._key = NO_KEY
        self.extras = {"stream", "cache", "max_tokens"}  # our choices, until the server refuses one

    @abstractmethod
    def body(self, request: Request, *, streams: bool = False) -> dict[str, Any]: ...

    @abstractmethod
    async def assemble(self, events: AsyncIterator[Any]) -> dict[str, Any]:
        """The body that a streamed reply would have had, had it come whole."""

    @abstractmethod
    def read(self, body: Any) -> Reply:
        """A body of the wrong shape may raise whatever it raises."""

    def token_limit(self, reference_tokens: int, cell: Cell) -> int:
        limit = super().token_limit(reference_tokens, cell)
        if cell.effort != "none" and (cell.effort or self.traits.thinks_unasked):
            limit = 2 * limit + THINKING_ROOM  # thinking often goes through the trace again
        return min(limit, self.traits.longest_reply)

    def cost(self, usage: Usage | None, *, in_batch: bool = False) -> float | None:
        return self._listing.cost(usage, in_batch)

    async def open(self) -> None:
        connection, prefix = self.connection, f"{self.maker.upper()}_"
        usual = None if connection.base_url else f"{prefix}API_KEY"
        self._key = read_key(connection.api_key_env or usual, self.name)
        self._warmer = CacheWarmer(self.fewest_cached_tokens)
        url, login = split_login(self.url)
        # Given in full, it keeps a query, and the SDK need not put it together for each call.
        root, mark, query = url.partition("?")
        self._address = root.rstrip("/") + self.path + mark + query
        self.sdk = import_module(self.maker)
        with hiding_variables(prefix) if connection.base_url else nullcontext():
            self.client = getattr(self.sdk, self.client_class)(
                api_key=self._key,
                base_url=root,
                max_retries=0,
                timeout=self.sdk.Timeout(connection.timeout, connect=_CONNECT_SECONDS),
                http_client=self.sdk.DefaultAioHttpClient(auth=login, follow_redirects=False),
            )

    async def close(self) -> None:
        await self.client.close()

    async def wait_turn(self, request: Request) -> None:
        await self._warmer.wait_turn(request)

    async def complete(self, request: Request) -> Reply:
        cache_written = self._warmer.awaited(request)
        # The SDK's time-out bounds each read, and a trickling reply outlasts it.
        length = max(1, request.problem.max_tokens / STREAM_ABOVE)
        try:
            with self.sorting_faults(request):
                async with asyncio.timeout(self.connection.timeout * length):
                    body = await self._ask(request, length > 1, cache_written)
                return self.reply_in(body, request)
        except UnknownModelError as error:
            raise FatalError(f"{error}. {await self._offer()}") from None
        finally:
            if cache_written is not None:
                cache_written.set()

    def reply_in(self, body: Any, request: Request) -> Reply:
        if body.get("error"):  # a gateway's way to report a fault upstream
            raise self.fault(200, body, {}, request)
        reply = self.read(body)
        has_written = reply.text or reply.thinking or (reply.usage and reply.usage.output)
        if reply.finish == "stop" and not has_written:  # and this is its other way
            raise LostReplyError("the server sent an empty reply, and counted no token of it")
        return reply

    async def _ask(self, request: Request, is_long: bool, begun: asyncio.Event | None) -> Any:
        # Skipping the SDK's typed models halves the cost of a call.
        if not (is_long and "stream" in self.extras):
            return await self.client.post(self._address, body=self.body(request), cast_to=object)
        stream = await self.client.post(
            self._address,
            body=self.body(request, streams=True),
            cast_to=object,
            stream=True,
            stream_cls=self.sdk.AsyncStream[object],
        )
        async with stream:
            if "json" in stream.response.headers.get("content-type", ""):  # it does not stream
                with suppress(json.JSONDecodeError):
                    return json.loads(await stream.response.aread())
            return await self.assemble(stream if begun is None else _announcing(stream, begun))

    @contextmanager
    def sorting_faults(self, request: Request | None = None) -> Iterator[None]:
        """Turn whatever a call through the SDK raises into a `ProviderError`."""
        try:
            yield
        except ProviderError:
            raise
        except self.sdk.APIStatusError as error:
            headers = error.response.headers
            raise self.fault(error.status_code, error.body, headers, request) from None
        except Exception as error:
            if isinstance(error, self.sdk.APIError) and error.body:
                raise self.fault(200, error.body, {}, request) from None
            raise self._broken(faults.causes(error)) from None

    def _broken(self, causes: list[BaseException]) -> PassingError:
        from aiohttp import ClientConnectorError, ClientError, ConnectionTimeoutError

        def any_is(*kinds: type) -> bool:
            return any(isinstance(cause, kinds) for cause in causes)

        if any_is(ClientConnectorError, ConnectionTimeoutError):
            why = self.shown(str(causes[-1])) or "no answer"
            return UnreachableError(f"cannot reach {self.endpoint} ({why})")
        if any_is(TimeoutError):
            return TimedOutError(f"no reply within --timeout {self.connection.timeout:g}")
        if any_is(ClientError, OSError, self.sdk.APIConnectionError):
            return LostReplyError("the connection was dropped")
        return LostReplyError(
            f"the server sent a body that is no reply ({type(causes[0]).__name__})"
        )

    def fault(
        self, status: int, body: Any, headers: Mapping[str, str], request: Request | None
    ) -> ProviderError:
        error = self._sort(
            faults.status_in(body) if status == 200 else status, body, headers, request
        )
        error.may_be_billed = status in (200, 504, 524)  # it had begun, or a gateway gave up on it
        return error

    def _sort(
        self, status: int, body: Any, headers: Mapping[str, str], request: Request | None
    ) -> ProviderError:
        text, wait = str(body), faults.requested_wait(headers)
        cause = f"HTTP {status}: {self.shown(faults.message_in(body))}"
        if faults.OUT_OF_CREDIT.search(text) or (status == 402 and wait is None):
            return FatalError(f"{self.name} is out of credit ({cause}): add some, then resume")
        if status == 404 or (status < 429 and faults.UNKNOWN_MODEL.search(text)):
            return UnknownModelError(f"{self.endpoint} does not serve {self.name} ({cause})")
        is_barred = status == 403 and not re.search("moderation|flagged", text)
        if status == 401 or is_barred or (status == 400 and faults.BAD_KEY.search(text)):
            fix = "name one with --api-key-env" if self._key == NO_KEY else "check the key"
            return FatalError(f"{self.endpoint} refused the key ({cause}): {fix}")
        if status < 400:
            return FatalError(
                f"{self.endpoint} redirects, and a key does not follow: give the new URL"
            )
        is_invalid, is_too_long = status in (400, 422), faults.TOO_LONG.search(text)
        extra = faults.EXTRA.search(text)
        if is_invalid and extra and not is_too_long:
            self.extras.discard(str(extra.lastgroup))
            return PassingError(cause)
        if request and (is_invalid or is_too_long) and (flag := self._flag_to_blame(text, request)):
            fix = "give a lower one" if flag == "--max-tokens" else "change it, or leave it out"
            return FatalError(f"{self.name} refuses this run's {flag} ({cause}): {fix}")
        if is_too_long:
            return ProviderError(f"{cause} (try a lower --max-tokens or fewer --shots)")
        passes = status in (402, 408, 409, 429) or status >= 500
        if not {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passes):
            return ProviderError(cause)
        return PassingError(cause, wait=wait, throttled=status in (429, 529))

    def _flag_to_blame(self, text: str, request: Request) -> str | None:
        """None if the cell's other requests may fare better than this one, which was refused."""
        cell = request.cell
        if bound := faults.TOKEN_BOUND.search(text):
            # A default limit grows with the problem, so it may be too high for long ones alone.
            least = min(request.problem.max_tokens, cell.max_tokens or self.token_limit(0, cell))
            return "--max-tokens" if int(bound[1].replace(",", "")) <= least else None
        for name, pattern in faults.SETTINGS.items():
            if getattr(cell, name) is not None and pattern.search(text):
                return f"--{name.replace('_', '-')}"
        return None

    def shown(self, text: str) -> str:
        return fit_to_show(text, self._key, self.url)

    async def _offer(self) -> str:
        names: list[str] = []
        with suppress(Exception):  # a failed look-up must not hide the fault that led to it
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                names = [str(model.id) for model in (await self.client.models.list()).data]
        if not names:
            return "Check the model's name and the URL."
        closest = difflib.get_close_matches(self.name, names, _NAMES_OFFERED, cutoff=0)
        more = f" and {len(names) - len(closest)} more" if len(names) > len(closest) else ""
        return f"It offers {self.shown(', '.join(closest))}{more}."


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


async def _announcing(events: AsyncIterator[Any], begun: asyncio.Event) -> AsyncIterator[Any]:
    async for event in events:
        begun.set()
        yield event


def ending(stop_reason: str | None) -> Finish:
    finish = finish_of(stop_reason) if stop_reason else None
    if finish is None:
        raise LostReplyError("the reply broke off before its end")
    return finish


def count(usage: Any, *path: str) -> int:
    """A number of tokens. An odd value in a reply's usage must not cost the reply."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage) if isinstance(usage, int | float) and 0 <= usage < 1e12 else 0
