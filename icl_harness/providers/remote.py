"""What the API providers share: from a request to its body, and from a body to a reply."""

import asyncio
import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar
from urllib.parse import urlsplit

from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.providers import Connection, credentials, faults
from icl_harness.providers.base import (
    FatalError,
    FilteredError,
    LostReplyError,
    Provider,
    ProviderError,
    Request,
    UnknownModelError,
)
from icl_harness.providers.caching import CacheWarmer
from icl_harness.providers.client import Client
from icl_harness.providers.continuation import Continuation
from icl_harness.providers.ignored import refuse_ignored_params, refuse_ignored_sampling
from icl_harness.providers.limits import LIMIT_SENT, TokenLimits
from icl_harness.providers.models import traits_of
from icl_harness.providers.ollama import OllamaWindow
from icl_harness.providers.open_blocks import BegunOutsideThinking
from icl_harness.providers.prices import TIER, Listing, tier_in
from icl_harness.providers.routes import Route, is_blank
from icl_harness.providers.services import SERVICES, Fields, service_at
from icl_harness.providers.streams import StreamError
from icl_harness.providers.triage import Triage
from icl_harness.providers.turns import begun_turn, cannot_continue
from icl_harness.reading.thinking import split_thinking
from icl_harness.records import IS_SUMMARY, Reply, Usage

STREAM_ABOVE = 4_096  # proxies cut a connection that stays silent while a long reply is written


class RemoteProvider(Provider):
    fewest_cached_tokens: ClassVar[int]

    client: Client
    stopped_by: str | None = None  # what a reply has shown to be wrong with every request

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
        self.continues_turns = (
            self.service.continues is not None or connection.route == "completions"
        )
        self.continues_thinking = (
            self.service.continues == "thinking too" and connection.route != "completions"
        )
        self._listing = Listing(name, self.endpoint, self.service.seller or self.traits.maker)
        self.window = self._listing.window
        self._limits = TokenLimits(name, self.traits)
        self.thinks = self.traits.thinks
        self.extras = {*faults.EXTRA.groupindex, "schema"}  # ours, until the server refuses one

    @abstractmethod
    def route(self, cell: Cell) -> Route: ...

    @abstractmethod
    def root(self, url: str) -> str:
        """What the SDK is given, and its batches lie under."""

    @abstractmethod
    def fields(self, request: Request, streams: bool) -> Fields:
        """Those of the request's body that depend on the protocol."""

    @abstractmethod
    def reported_tier(self, body: Any) -> Any:
        """The server's word for how it served a reply, if it gave one."""

    def address(self, url: str, request: Request) -> str:
        return self.root(url) + self.route(request.cell).path

    def read(self, body: Any, request: Request) -> Reply:
        return self.route(request.cell).read(body)

    def body(self, request: Request, *, streams: bool = False) -> Fields:
        cell = request.cell
        body = {"model": self.name, "temperature": cell.temperature, "top_p": cell.top_p}
        body |= self.fields(request, streams)
        for name, value in cell.request_params.items():
            ours = body.get(name)
            merges = isinstance(ours, dict) and isinstance(value, dict) and "type" not in value
            body[name] = ours | value if merges else value
        body["stream"] = streams or None  # as the reply will be read
        return {name: value for name, value in body.items() if value is not None}

    def token_limit(self, reference_tokens: int, cell: Cell) -> int:
        return self._limits.default(reference_tokens, cell)

    def cost(self, usage: Usage | None, tier: str | None = None) -> float | None:
        return self._listing.cost(usage, tier)

    def check(self, cell: Cell) -> None:
        if self.prefix not in ("openai", "anthropic"):  # a finished run of these must still resume
            refuse_ignored_sampling(self.name, self.service, cell)

    def admit(self, request: Request) -> Request:
        """The request as it is to be sent, unless its reply is sure to mislead."""
        if self.stopped_by:
            raise FatalError(self.stopped_by)
        refuse_ignored_sampling(self.name, self.service, request.cell)
        refuse_ignored_params(self.name, self.service, request.cell)
        if request.schema and "schema" not in self.extras:
            request = replace(request, schema=None)
        begun = begun_turn(request.problem)
        if begun and begun.thinking and not self.continues_thinking:
            raise cannot_continue(self.name, "its server is not known to take thinking")
        is_openai = self.is_direct and self.service is SERVICES["openai"]
        if begun and is_openai and request.cell.route != "completions":
            raise cannot_continue(self.name, "OpenAI has no way to")
        return self._limits.fit(request)

    async def open(self) -> None:
        connection, protocol = self.connection, self.service.protocol
        usual = None if connection.base_url else f"{self.prefix.upper()}_API_KEY"
        is_needed = bool(connection.api_key_env) or SERVICES[self.prefix].needs_key
        key = credentials.read_key(connection.api_key_env or usual, self.name, is_needed=is_needed)
        is_usual = not connection.base_url and self.prefix == protocol
        self.client = Client(protocol, self.url, key, connection, self.root, is_usual)
        self._triage = Triage(
            self.name, self.client, self.extras, self._limits, lambda: self.problems
        )
        self._warmer = CacheWarmer(self.fewest_cached_tokens)
        self._ollama_window = OllamaWindow(self.name, self.client)
        self._begun = BegunOutsideThinking(
            self.name,
            can_close=self.service.appends_to_template,
            is_open=self.traits.opens_thinking,
        )
        # By whether the reply is streamed: llama.cpp repeats the begun text only when it is not.
        self._continuations = {
            streams: Continuation(self.name, partial(self._call, streams=streams))
            for streams in (False, True)
        }

    async def close(self) -> None:
        await self.client.api.close()

    async def wait_turn(self, request: Request) -> None:
        await self._warmer.wait_turn(request)

    async def complete(self, request: Request) -> Reply:
        cache_written = self._warmer.awaited(request)
        try:
            await self._learn_window(request)
            sent = self.admit(request)
            streams = sent.problem.max_tokens > STREAM_ABOVE and "stream" in self.extras
            streams = bool(request.cell.request_params.get("stream", streams))
            if _is_begun_in_chat(request):
                await self._continuations[streams].try_once(sent)
                sent = self._begun.closed(sent)
            reply = await self._call(sent, streams, cache_written)
            await self._learn_window(request)  # the reply may be the first to name its server
        except FilteredError as error:
            return error.reply
        except UnknownModelError as error:
            raise FatalError(f"{error}. {await self.client.offer(self.name)}") from None
        finally:
            if cache_written is not None:
                cache_written.set()
        if sent.problem.max_tokens != request.problem.max_tokens:
            reply = _noted(reply, LIMIT_SENT, sent.problem.max_tokens)
        return self.finished(reply, sent, streamed=streams)

    async def _learn_window(self, request: Request) -> None:
        if self.service.overruns_window:
            with self.sorting_faults(request):
                if tokens := await self._ollama_window.tokens():
                    self._limits.window.keep_within(tokens)

    async def _call(
        self, request: Request, streams: bool, started: asyncio.Event | None = None
    ) -> Reply:
        address, body = self.address(self.client.url, request), self.body(request, streams=streams)
        # The SDK's time-out bounds each read, and a trickling reply outlasts it.
        length = max(1, request.problem.max_tokens / STREAM_ABOVE)
        with self.sorting_faults(request):
            async with asyncio.timeout(self.connection.timeout * length):
                if streams:
                    body = await self.client.stream(
                        address, body, self.route(request.cell), started
                    )
                else:
                    body = await self.client.post(address, body)
            return self.reply_in(body, request)

    def reply_in(self, body: Any, request: Request) -> Reply:
        if isinstance(body, str):
            raise LostReplyError(f"HTTP 200: {self.client.shown(faults.message_in(body))}")
        try:
            # A gateway's way to report a fault upstream.
            if error := faults.error_in(body):
                raise self.fault(200, error, {}, request)
            reply = self.read(body, request)
            if is_blank(reply):
                raise LostReplyError("the server sent an empty reply, and counted no token of it")
        except ProviderError as fault:
            if isinstance(body, dict) and (usage := self.route(request.cell).usage(body)):
                fault.billed = self._with_tier(Reply("", usage=usage), body, request)
            raise
        self._triage.has_answered = True
        reply = self.client.secrets.hidden_in_reply(reply, request.problem)
        return self._with_tier(reply, body, request)

    def _with_tier(self, reply: Reply, body: Any, request: Request) -> Reply:
        """A server may give another tier than was asked for, and bills the one that it gave."""
        reported = self.reported_tier(body)
        tier = tier_in({"service_tier": reported} if reported else request.cell.request_params)
        return _noted(reply, TIER, tier) if tier else reply

    def finished(self, reply: Reply, request: Request, *, streamed: bool = False) -> Reply:
        """The reply as it is stored."""
        try:
            return self._limits.judge(self._own_part(reply, request, streamed), request)
        except ProviderError as fault:
            fault.billed = reply
            raise

    def _own_part(self, reply: Reply, request: Request, streamed: bool) -> Reply:
        """What the model wrote, with its thinking set apart."""
        if _is_begun_in_chat(request) and (begun := begun_turn(request.problem)):
            reply = self._continuations[streamed].new_part(reply, begun)
            if begun.text is not None:
                self._begun.check(reply, request.problem)
        if self.traits.summarises_thinking:
            text, marked = split_thinking(reply.text if reply.text.startswith("<thought>") else "")
            if marked:  # Gemini's
                reply = replace(reply, text=text.lstrip(), thinking=marked)
            if reply.thinking:
                reply = _noted(reply, IS_SUMMARY, True)
        if self.service.overruns_window:
            reply = self._ollama_window.doubted(reply)
        return reply

    @contextmanager
    def sorting_faults(self, request: Request | None = None) -> Iterator[None]:
        """Turn whatever a call through the SDK raises into a `ProviderError`."""
        try:
            yield
        except (ProviderError, InputError):
            raise
        except self.client.sdk.APIStatusError as error:
            headers = error.response.headers
            raise self.fault(error.status_code, error.body, headers, request) from None
        except StreamError as error:
            raise self.fault(200, error.body, {}, request) from None
        except Exception as error:
            raise self.client.broken(error) from None

    def fault(
        self, status: int, body: Any, headers: Mapping[str, str], request: Request | None
    ) -> ProviderError:
        meant = faults.status_in(body) if status == 200 else status
        error = self._triage.sort(meant, body, headers, request)
        error.may_be_billed = status in (200, 504, 524)  # it had begun, or a gateway gave up on it
        return error


def _is_begun_in_chat(request: Request) -> bool:
    """A base model always goes on from the end of its prompt. Only a chat may fail to."""
    return request.cell.route != "completions" and begun_turn(request.problem) is not None


def _noted(reply: Reply, name: str, note: Any) -> Reply:
    return replace(reply, notes={**reply.notes, name: note})
