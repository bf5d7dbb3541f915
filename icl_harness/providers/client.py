"""One server, reached through its protocol's SDK."""

import asyncio
import difflib
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import nullcontext, suppress
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl

from icl_harness.providers import Connection, credentials, faults
from icl_harness.providers.base import LostReplyError, PassingError, TimedOutError, UnreachableError
from icl_harness.providers.routes import Route
from icl_harness.providers.streams import read_events

_CLASSES = {"openai": "AsyncOpenAI", "anthropic": "AsyncAnthropic"}
_CONNECT_SECONDS = 5
_LOOK_UP_SECONDS = 5
_NAMES_OFFERED = 12
_PASTED_ROUTE = re.compile(r"/((chat/)?completions|responses|messages)$")


class Client:
    def __init__(
        self,
        protocol: str,
        url: str,
        key: str,
        connection: Connection,
        root: Callable[[str], str],
        is_usual: bool,
    ) -> None:
        """Only its usual server gets what else the SDK finds in its variables."""
        self._given, self._timeout = url, connection.timeout
        self.has_key = key != credentials.NO_KEY or bool(connection.headers)
        # In the SDKs' own letter case, so that one of the user's replaces theirs.
        own = {name.title(): value for name, value in connection.headers}
        self.secrets = credentials.Secrets(key, url, own.values())
        bare, login = credentials.split_login(url)
        bare, _, query = bare.partition("?")
        self.url = _PASTED_ROUTE.sub("", bare.rstrip("/"))
        self.sdk: Any = import_module(protocol)
        headers = credentials.key_headers(url, protocol, key) | own
        with nullcontext() if is_usual else credentials.hiding_variables(f"{protocol.upper()}_"):
            self.api = getattr(self.sdk, _CLASSES[protocol])(
                api_key=key,
                base_url=root(self.url),
                default_headers={name: value or self.sdk.omit for name, value in headers.items()},
                default_query=dict(parse_qsl(query, keep_blank_values=True)),
                max_retries=0,
                timeout=self.sdk.Timeout(self._timeout, connect=_CONNECT_SECONDS),
                http_client=self.sdk.DefaultAioHttpClient(auth=login, follow_redirects=False),
            )

    @property
    def endpoint(self) -> str | None:
        return credentials.public_url(self._given)

    async def post(self, address: str, body: Any) -> Any:
        # Skipping the SDK's typed models halves the cost of a call.
        return await self.api.post(address, body=body, cast_to=object)

    async def stream(
        self, address: str, body: Any, route: Route, started: asyncio.Event | None
    ) -> Any:
        """What `post` would have given. `started` is set when the reply begins."""
        stream = await self.api.post(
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

    def broken(self, error: Exception) -> PassingError:
        """What became of a call that gave neither a reply nor a server's error."""
        from aiohttp import ClientConnectorError, ClientError, ConnectionTimeoutError

        causes = faults.causes(error)

        def any_is(*kinds: type) -> bool:
            return any(isinstance(cause, kinds) for cause in causes)

        if any_is(ClientConnectorError, ConnectionTimeoutError):
            why = self.shown(str(causes[-1])) or "no answer"
            return UnreachableError(f"cannot reach {self.endpoint} ({why})")
        if any_is(TimeoutError):
            return TimedOutError(f"no reply within --timeout {self._timeout:g}")
        if any_is(ClientError, OSError, self.sdk.APIConnectionError):
            return LostReplyError("the connection was dropped")
        return LostReplyError(f"the server sent a body that is no reply ({type(error).__name__})")

    def shown(self, text: str) -> str:
        return self.secrets.hidden_in_message(text)

    async def offer(self, name: str) -> str:
        """The server's models whose names are closest to this one."""
        names: list[str] = []
        with suppress(Exception):  # a failed look-up must not hide the fault that led to it
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                names = [str(model.id) for model in (await self.api.models.list()).data]
        if not names:
            return "Check the model's name and the URL."
        closest = difflib.get_close_matches(name, names, _NAMES_OFFERED, cutoff=0)
        more = f" and {len(names) - len(closest)} more" if len(names) > len(closest) else ""
        return f"It offers {self.shown(', '.join(closest))}{more}."


async def _announcing(events: AsyncIterator[Any], started: asyncio.Event) -> AsyncIterator[Any]:
    async for event in events:
        started.set()
        yield event
