"""Reading a stream of server-sent events.

Thinking comes as an event a token. The SDKs' own readers cost several times as much for each, and
fail on an event that has no data.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from typing import Any

_LAST_EVENTS = {"message_stop", "response.completed", "response.incomplete", "response.failed"}
_DRAIN_SECONDS = 0.5
_decode = json.JSONDecoder().decode


class StreamError(Exception):
    def __init__(self, body: Any) -> None:
        self.body = body


async def read_events(chunks: AsyncIterator[bytes]) -> AsyncIterator[dict[str, Any]]:
    data: list[bytes] = []
    rest = b""
    while (chunk := await anext(chunks, None)) is not None or rest or data:
        lines = (rest + (b"\n\n" if chunk is None else chunk)).splitlines(keepends=True)
        rest = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        for text in _texts(lines, data):
            is_last = text.startswith("[DONE]")
            if text.startswith(("{", "[{")):  # anything else only keeps the connection alive
                event = _decode(text)
                if type(event) is list or event.get("error") or event.get("type") == "error":
                    raise StreamError(event)
                yield event
                is_last = event.get("type") in _LAST_EVENTS
            if is_last:
                await _drain(chunks)
                return


def _texts(lines: Iterable[bytes], data: list[bytes]) -> Iterator[str]:
    """Those of the events that these lines end. `data` keeps the lines of one that is not ended."""
    for line in lines:
        if line.startswith(b"data:"):
            data.append(line[5:])
        elif data and line.isspace():
            yield b"".join(data).decode().strip()
            data.clear()


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """A connection is used again only if its body was read to the end."""
    with suppress(Exception):
        async with asyncio.timeout(_DRAIN_SECONDS):
            async for _ in chunks:
                pass
