"""Ollama's window. Its replies show nothing when it has dropped part of a prompt to make room."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from icl_harness.providers.client import Client
from icl_harness.records import CAUTION, Reply

_USUAL_WINDOW = 4_096  # its default on a machine with little memory


class OllamaWindow:
    def __init__(self, name: str, client: Client) -> None:
        self._name, self._client = name, client
        self._lock, self._has_asked = asyncio.Lock(), False
        self._tokens: int | None = None

    async def tokens(self) -> int | None:
        """None if the server does not say. A server that cannot be reached raises."""
        async with self._lock:
            if not self._has_asked:
                self._tokens = await self._ask()
                self._has_asked = True
        return self._tokens

    def doubted(self, reply: Reply) -> Reply:
        """With a caution, if it is long and the server has not said what its window is."""
        usage = reply.usage
        if self._tokens or usage is None or usage.input + usage.output < _USUAL_WINDOW:
            return reply
        caution = (
            f"Ollama did not tell the window of {self._name}, and may have dropped part of the "
            "prompt: update it, or check OLLAMA_CONTEXT_LENGTH"
        )
        return replace(reply, notes={**reply.notes, CAUTION: caution})

    async def _ask(self) -> int | None:
        client, name = self._client, self._name.lower()
        root = client.url.removesuffix("/v1")
        unusable = (client.sdk.APIStatusError, AttributeError, LookupError, TypeError, ValueError)
        with suppress(*unusable):  # only a loaded model has a window, and this loads it
            await client.post(f"{root}/api/generate", {"model": self._name, "stream": False})
        with suppress(*unusable):
            for model in (await client.api.get(f"{root}/api/ps", cast_to=object))["models"]:
                if model["name"].lower() in (name, f"{name}:latest"):
                    return int(model["context_length"]) or None
        return None
