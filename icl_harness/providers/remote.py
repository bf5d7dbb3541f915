"""What the API providers share: making one call through an SDK, within a deadline."""

import asyncio
import difflib
import json
import os
import re
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, ClassVar
from urllib.parse import parse_qsl, urlsplit

from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.providers import Connection, credentials, faults
from icl_harness.providers.base import (
    FatalError,
    FilteredError,
    LostReplyError,
    PassingError,
    Provider,
    ProviderError,
    Request,
    TimedOutError,
    UnknownModelError,
    UnreachableError,
)
from icl_harness.providers.caching import CacheWarmer
from icl_harness.providers.continuation import Continuation
from icl_harness.providers.limits import TokenLimits
from icl_harness.providers.models import traits_of
from icl_harness.providers.prices import Listing
from icl_harness.providers.routes import IS_SUMMARY, Route
from icl_harness.providers.services import SERVICES, Fields, service_at
from icl_harness.providers.streams import StreamError, read_events
from icl_harness.providers.triage import Triage
from icl_harness.providers.turns import begun_turn, cannot_continue
from icl_harness.records import Reply, Usage
from icl_harness.replies.thinking import split_thinking

STREAM_ABOVE = 4_096  # proxies cut a connection that stays silent while a long reply is written
_CONNECT_SECONDS = 5
_LOOK_UP_SECONDS = 5
_NAMES_OFFERED = 12
_PASTED_ROUTE = re.compile(r"/(chat/completions|responses|messages)$")


class RemoteProvider(Provider):
    client_class: ClassVar[str]
    fewest_cached_tokens: ClassVar[int]

    client: Any  # the SDK's
    sdk: Any

    def __init__(self, prefix: str, name: str, connection: Connection) -> None:
        self.prefix, self.name, self.connection = prefix, name, connection
        variable = f"{prefix.upper()}_BASE_URL"
        self.url = (connection.base_url or os.environ.get(variable) or SERVICES[prefix].url).strip()
        if not credentials.is_url(self.url):
            source = "--base-url" if connection.base_url else variable
            raise InputError(f"{source} must be a URL such as http://localhost:8000/v1")
        self.endpoint = credentials.public_url(self.url)
        self.service, self.traits = service_at(self.url, prefix), traits_of(name)
        self.is_direct = urlsplit(self.url).hostname == urlsplit(self.service.url).hostname
        self.is_own_model = self.traits.maker == self.service.protocol
        self.continues_turns = self.service.continues is not None
        self.continues_thinking = self.service.continues == "thinking too"
        self._listing = Listing(name, self.endpoint, self.service.seller or self.traits.maker)
        self.window = self._listing.window
        self._limits = TokenLimits(name, self.traits)
        self.thinks = self.traits.thinks
        self._key = credentials.NO_KEY
        self.extras = set(faults.EXTRA.groupindex)  # our choices, until the server refuses one

    @abstractmethod
    def route(self, cell: Cell) -> Route: ...

    @abstractmethod
    def root(self, url: str) -> str:
        """What the SDK is given, and its batches lie under."""

    @abstractmethod
    def fields(self, request: Request, streams: bool) -> Fields:
        """Those of the request's body that depend on the protocol."""

    def address(self, url: str, request: Request) -> str:
        return self.root(url) + self.route(request.cell).path

    def read(self, body: Any, request: Request) -> Reply:
        return self.route(request.cell).read(body)

    def body(self, request: Request, *, streams: bool = False) -> Fields:
        cell = request.cell
        body = {"model": self.name, "temperature": cell.temperature, "top_p": cell.top_p}
        body |= self.fields(request, streams) | {"stream": streams or None}
        for name, value in cell.request_params.items():
            ours = body.get(name)
            merges = isinstance(ours, dict) and isinstance(value, dict) and "type" not in value
            body[name] = ours | value if merges else value
        return {name: value for name, value in body.items() if value is not None}

    def token_limit(self, reference_tokens: int, cell: Cell) -> int:
        return self._limits.default(reference_tokens, cell)

    def cost(self, usage: Usage | None, *, in_batch: bool = False) -> float | None:
        return self._listing.cost(usage, in_batch)

    def keep_endpoint(self, stored: Iterable[str | None]) -> None:
        whole = credentials.public_url(self.url, keeps_path=True)
        if whole != self.endpoint and whole in stored:
            self.endpoint = whole

    def check(self, cell: Cell) -> None:
        if self.prefix not in ("openai", "anthropic"):  # a finished run of these must still resume
            self._refuse_ignored(cell)

    def _refuse_ignored(self, cell: Cell) -> None:
        while_thinking = not self.service.samples_while_thinking and self.thinks(cell)
        for flag, value in {"--temperature": cell.temperature, "--top-p": cell.top_p}.items():
            if value is not None and (self.traits.ignores_sampling or while_thinking):
                when = " while it thinks (--effort none stops that)" * while_thinking
                raise InputError(f"{self.name} would ignore {flag}{when}: leave it out")

    def admit(self, request: Request) -> Request:
        """The request as it is to be sent, unless its reply is sure to mislead."""
        self._refuse_ignored(request.cell)
        begun = begun_turn(request.problem)
        if begun and begun.thinking and not self.continues_thinking:
            raise cannot_continue(self.name, "its server is not known to take thinking")
        if begun and self.is_direct and self.service is SERVICES["openai"]:
            raise cannot_continue(self.name, "OpenAI has no way to")
        return self._limits.fit(request)

    async def open(self) -> None:
        connection, protocol = self.connection, self.service.protocol
        usual = None if connection.base_url else f"{self.prefix.upper()}_API_KEY"
        is_needed = bool(connection.api_key_env) or SERVICES[self.prefix].needs_key
        self._key = credentials.read_key(
            connection.api_key_env or usual, self.name, is_needed=is_needed
        )
        self._warmer = CacheWarmer(self.fewest_cached_tokens)
        # By whether the reply is streamed: llama.cpp repeats the begun text only when it is not.
        self._continuations = {
            streams: Continuation(self.name, partial(self._call, streams=streams))
            for streams in (False, True)
        }
        has_key = self._key != credentials.NO_KEY
        self._triage = Triage(
            self.name, str(self.endpoint), has_key, self.shown, self.extras, self._limits
        )
        url, login = credentials.split_login(self.url)
        url, _, query = url.partition("?")
        self._base = _PASTED_ROUTE.sub("", url.rstrip("/"))
        self.sdk = import_module(protocol)
        headers = credentials.key_headers(self.url, protocol, self._key)
        is_elsewhere = connection.base_url or self.prefix != protocol
        with (
            credentials.hiding_variables(f"{protocol.upper()}_") if is_elsewhere else nullcontext()
        ):
            self.client = getattr(self.sdk, self.client_class)(
                api_key=self._key,
                base_url=self.root(self._base),
                default_headers={name: key or self.sdk.omit for name, key in headers.items()},
                default_query=dict(parse_qsl(query, keep_blank_values=True)),
                max_retries=0,
                timeout=self.sdk.Timeout(connection.timeout, connect=_CONNECT_SECONDS),
                http_client=self.sdk.DefaultAioHttpClient(auth=login, follow_redirects=False),
            )

    async def close(self) -> None:
        await self.client.close()

    async def wait_turn(self, request: Request) -> None:
        await self._warmer.wait_turn(request)

    async def complete(self, request: Request) -> Reply:
        cache_written, begun = self._warmer.awaited(request), begun_turn(request.problem)
        try:
            sent = self.admit(request)
            streams = sent.problem.max_tokens > STREAM_ABOVE and "stream" in self.extras
            if begun:
                await self._continuations[streams].try_once(sent)
            reply = await self._call(sent, streams, cache_written)
        except FilteredError as error:
            return error.reply
        except UnknownModelError as error:
            raise FatalError(f"{error}. {await self._offer()}") from None
        finally:
            if cache_written is not None:
                cache_written.set()
        if sent is not request:
            reply = replace(reply, notes={**reply.notes, "max_tokens": sent.problem.max_tokens})
        return self.finished(reply, sent, streamed=streams)

    async def _call(
        self, request: Request, streams: bool, started: asyncio.Event | None = None
    ) -> Reply:
        # The SDK's time-out bounds each read, and a trickling reply outlasts it.
        length = max(1, request.problem.max_tokens / STREAM_ABOVE)
        with self.sorting_faults(request):
            async with asyncio.timeout(self.connection.timeout * length):
                body = await self._ask(request, streams, started)
            return self.reply_in(body, request)

    async def _ask(self, request: Request, streams: bool, started: asyncio.Event | None) -> Any:
        # A full address, and none of the SDK's typed models, halve the cost of a call.
        address, route = self.address(self._base, request), self.route(request.cell)
        body = self.body(request, streams=streams)
        if not streams:
            return await self.client.post(address, body=body, cast_to=object)
        stream = await self.client.post(
            address, body=body, cast_to=object, stream=True, stream_cls=self.sdk.AsyncStream[object]
        )
        async with stream:
            response = stream.response
            if re.search("json|html", response.headers.get("content-type", "")):  # no stream
                await response.aread()
                with suppress(json.JSONDecodeError):
                    return response.json()
                if response.text.lstrip().startswith("<"):
                    return response.text
            events = read_events(response.aiter_bytes())
            return await route.assemble(events if started is None else _announcing(events, started))

    def reply_in(self, body: Any, request: Request) -> Reply:
        if isinstance(body, str):
            raise LostReplyError(f"HTTP 200: {self.shown(faults.message_in(body))}")
        if isinstance(body, list) or body.get(
            "error"
        ):  # a gateway's way to report a fault upstream
            raise self.fault(200, body, {}, request)
        reply = self.read(body, request)
        has_written = reply.text or reply.thinking or (reply.usage and reply.usage.output)
        if reply.finish == "stop" and not has_written:
            raise LostReplyError("the server sent an empty reply, and counted no token of it")
        self._triage.has_answered = True
        return reply

    def finished(self, reply: Reply, request: Request, *, streamed: bool = False) -> Reply:
        """The reply as it is stored."""
        if begun := begun_turn(request.problem):
            reply = self._continuations[streamed].new_part(reply, begun)
        if self.traits.summarises_thinking:
            text, marked = split_thinking(reply.text if reply.text.startswith("<thought>") else "")
            if marked:  # Gemini's
                reply = replace(reply, text=text.lstrip(), thinking=marked)
            if reply.thinking:
                reply = replace(reply, notes={**reply.notes, IS_SUMMARY: True})
        return self._limits.judge(reply, request)

    @contextmanager
    def sorting_faults(self, request: Request | None = None) -> Iterator[None]:
        """Turn whatever a call through the SDK raises into a `ProviderError`."""
        try:
            yield
        except (ProviderError, InputError):
            raise
        except self.sdk.APIStatusError as error:
            headers = error.response.headers
            raise self.fault(error.status_code, error.body, headers, request) from None
        except StreamError as error:
            raise self.fault(200, error.body, {}, request) from None
        except Exception as error:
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
        meant = faults.status_in(body) if status == 200 else status
        error = self._triage.sort(meant, body, headers, request)
        error.may_be_billed = status in (200, 504, 524)  # it had begun, or a gateway gave up on it
        return error

    def shown(self, text: str) -> str:
        return credentials.fit_to_show(text, self._key, self.url)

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


async def _announcing(events: AsyncIterator[Any], started: asyncio.Event) -> AsyncIterator[Any]:
    async for event in events:
        started.set()
        yield event
