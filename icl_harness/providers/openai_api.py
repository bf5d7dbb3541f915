"""OpenAI, and any server that speaks Chat Completions."""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from typing import Any

from icl_harness.providers import Connection
from icl_harness.providers.base import (
    BatchRejectedError,
    LostReplyError,
    Provider,
    ProviderError,
    Request,
)
from icl_harness.providers.caching import chat_messages
from icl_harness.providers.faults import message_in
from icl_harness.providers.remote import RemoteProvider, count, ending
from icl_harness.providers.remote_batches import RemoteBatches
from icl_harness.records import Reply, Usage

_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")
_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}


class OpenAIProvider(RemoteProvider):
    maker, client_class = "openai", "AsyncOpenAI"
    default_url, path = "https://api.openai.com/v1", "/chat/completions"
    fewest_cached_tokens = 1_024

    def body(self, request: Request, *, streams: bool = False) -> dict[str, Any]:
        cell, problem = request.cell, request.problem
        # OpenAI's newer models refuse `max_tokens`, and Ollama ignores `max_completion_tokens`.
        is_openai = self.is_own_model or self.url == self.default_url
        is_openai |= "max_tokens" not in self.extras  # under a name that a gateway gave it
        marks = "cache" in self.extras and self.traits.cache_mark == "breakpoint"
        body = {
            "model": self.name,
            "messages": chat_messages(problem, _BREAKPOINT if marks else None),
            "max_completion_tokens" if is_openai else "max_tokens": problem.max_tokens,
            "temperature": cell.temperature,
            "reasoning_effort": cell.effort,
            "prompt_cache_options": {"mode": "explicit"} if marks else None,
            "stream": streams or None,
            "stream_options": {"include_usage": True} if streams else None,
        }
        return {name: value for name, value in body.items() if value is not None}

    async def assemble(self, events: AsyncIterator[Any]) -> dict[str, Any]:
        body: dict[str, Any] = {}
        pieces, reason = defaultdict(list), None
        try:
            async for chunk in events:
                body |= {name: chunk[name] for name in ("model", "usage") if chunk.get(name)}
                for choice in chunk.get("choices") or []:
                    reason = choice.get("finish_reason") or reason
                    for name, piece in (choice.get("delta") or {}).items():
                        if name in _TEXTS and piece is not None:
                            pieces[name].append(_text(piece))
        except Exception:
            if reason is None:  # after it, only the usage is missing
                raise
        message = {name: "".join(parts) for name, parts in pieces.items()}
        return body | {"choices": [{"message": message, "finish_reason": reason}]}

    def read(self, body: Any) -> Reply:
        choice, usage = body["choices"][0], _read_usage(body.get("usage"))
        message, reason = choice["message"], choice["finish_reason"]
        finish = ending(reason)
        finish = "refusal" if message.get("refusal") else finish
        thinking = str(message.get("reasoning") or message.get("reasoning_content") or "")
        has_thought = thinking or (usage and usage.thinking)
        if message.get("content") is None and finish == "stop" and not has_thought:
            raise LostReplyError("the server sent null for the reply")
        text = _text(message.get("content") or message.get("refusal") or "")
        model = body.get("model")
        return Reply(
            text, finish=finish, thinking=thinking, stop_reason=reason, model=model, usage=usage
        )


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")


def _read_usage(usage: Any) -> Usage | None:
    if not (prompt := count(usage, "prompt_tokens")):
        return None
    return Usage(
        input=prompt,
        # Some servers bill thinking, yet count it in the total alone.
        output=max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt),
        cache_read=count(usage, "prompt_tokens_details", "cached_tokens"),
        cache_write=count(usage, "prompt_tokens_details", "cache_write_tokens"),
        thinking=count(usage, "completion_tokens_details", "reasoning_tokens"),
    )


class OpenAIBatches(RemoteBatches):
    path, cursor = "/batches", "after"

    async def create(self, tag: str, bodies: dict[str, Any]) -> str:
        client, url = self.provider.client, "/v1/chat/completions"
        rows = (
            json.dumps({"custom_id": name, "method": "POST", "url": url, "body": body}) + "\n"
            for name, body in bodies.items()
        )
        file = await client.files.create(
            file=(f"{tag}.jsonl", "".join(rows).encode()), purpose="batch"
        )
        batch = {
            "input_file_id": file.id,
            "endpoint": url,
            "completion_window": "24h",
            "metadata": {"icl-harness": tag},
        }
        return str((await client.post(self.path, body=batch, cast_to=object))["id"])

    def could_be(self, batch: Any, tag: str, size: int) -> bool:
        return (batch.get("metadata") or {}).get("icl-harness") == tag

    def is_over(self, batch: Any) -> bool:
        return batch["status"] in ("completed", "expired", "cancelled", "failed")

    def result_paths(self, batch: Any) -> Iterator[str]:
        if batch["status"] == "failed":
            error = ((batch.get("errors") or {}).get("data") or [{}])[0]
            raise BatchRejectedError(
                self.provider.shown(message_in(error)),
                is_too_large=error.get("code") == "token_limit_exceeded",  # for the account's queue
            )
        for file in filter(None, [batch.get("output_file_id"), batch.get("error_file_id")]):
            yield f"/files/{file}/content"
        if batch["status"] == "cancelled":
            raise BatchRejectedError("it was cancelled")

    def outcome(self, row: Any, request: Request) -> Reply | ProviderError:
        response = row.get("response")
        if not response:
            return self.unanswered(row["error"]["code"].removeprefix("batch_"))
        if response["status_code"] != 200:
            return self.provider.fault(response["status_code"], response["body"], {}, request)
        return self.provider.reply_in(response["body"], request)


def create(name: str, connection: Connection) -> Provider:
    provider = OpenAIProvider(name, connection)
    provider.batches = OpenAIBatches(provider)
    return provider
