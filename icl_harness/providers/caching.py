"""Prompt caching reuses the work on a shared prefix. The samples stay independent."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from icl_harness.providers.base import Request
from icl_harness.providers.turns import as_dicts, shared_part
from icl_harness.records import Problem

_CHARACTERS_PER_TOKEN = 2
_LONGEST_WAIT = 20  # a model that thinks in silence has read its prompt long before it answers
CACHE_MARKS: dict[str | None, Mapping[str, Any]] = {
    "breakpoint": {"prompt_cache_breakpoint": {"mode": "explicit"}},
    "cache_control": {"cache_control": {"type": "ephemeral"}},
}


def chat_messages(problem: Problem, mark: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    """The prompt, with `mark` on the last part of it that the whole cell shares."""
    messages = as_dicts(problem.messages)
    if mark is None:
        return messages
    *earlier, opening = (message.content for message in shared_part(problem))
    at = len(earlier)
    if opening.strip() and len(opening) > sum(map(len, earlier)):
        own = {"type": "text", "text": messages[at]["content"].removeprefix(opening)}
        messages[at]["content"] = [{"type": "text", "text": opening, **mark}, own]
    elif earlier:
        messages[at - 1]["content"] = [{"type": "text", "text": earlier[-1], **mark}]
    return messages


class CacheWarmer:
    """Holds requests back until the first with their prefix has its reply begun.

    Requests that are sent together all miss the cache, and each pays to write it.
    """

    def __init__(self, fewest_tokens: int) -> None:
        self._fewest_characters = fewest_tokens * _CHARACTERS_PER_TOKEN
        self._written: dict[object, asyncio.Event] = {}

    async def wait_turn(self, request: Request) -> None:
        shared = shared_part(request.problem)
        if sum(len(message.content) for message in shared) < self._fewest_characters:
            return
        written = self._written.get((request.cell.effort, shared))
        if written is None:
            self._written[request.cell.effort, shared] = asyncio.Event()
        elif not written.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_WAIT):
                    await written.wait()
            written.set()

    def awaited(self, request: Request) -> asyncio.Event | None:
        """What others wait for, if they do. The call must set it, however it ends."""
        written = self._written.get((request.cell.effort, shared_part(request.problem)))
        return None if written is None or written.is_set() else written
