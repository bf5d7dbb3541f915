"""Anthropic, and any server that speaks its Messages API."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from typing import Any

from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.providers import Connection
from icl_harness.providers.base import Provider, ProviderError, Request
from icl_harness.providers.caching import chat_messages
from icl_harness.providers.faults import status_in
from icl_harness.providers.remote import RemoteProvider, count, ending
from icl_harness.providers.remote_batches import RemoteBatches
from icl_harness.records import Reply, Usage

_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}


class AnthropicProvider(RemoteProvider):
    maker, client_class = "anthropic", "AsyncAnthropic"
    default_url, path = "https://api.anthropic.com", "/v1/messages"
    fewest_cached_tokens = 512

    def check(self, cell: Cell) -> None:
        if cell.temperature is not None and self.is_own_model:
            raise InputError(f"Anthropic's API takes no temperature: for {self.name}, leave it out")

    async def open(self) -> None:
        self.url = self.url.rstrip("/").removesuffix("/v1")  # so one --base-url serves both SDKs
        await super().open()

    def body(self, request: Request, *, streams: bool = False) -> dict[str, Any]:
        cell = request.cell
        messages = chat_messages(request.problem, _CACHE_MARK if "cache" in self.extras else None)
        system = [_as_block(m["content"]) for m in messages if m["role"] == "system"]
        body = {
            "model": self.name,
            "max_tokens": request.problem.max_tokens,
            "system": system or None,
            "messages": [message for message in messages if message["role"] != "system"],
            "temperature": cell.temperature,
            "output_config": cell.effort and {"effort": cell.effort},
            "stream": streams or None,
        }
        return {name: value for name, value in body.items() if value is not None}

    async def assemble(self, events: AsyncIterator[Any]) -> dict[str, Any]:
        body: dict[str, Any] = {"stop_reason": None}
        pieces = defaultdict(list)
        try:
            async for event in events:
                part = event.get("delta") or event.get("content_block") or {}
                for kind in part.keys() & {"text", "thinking"}:
                    pieces[kind].append(part[kind])
                if event["type"] == "message_start":
                    body |= event["message"]
                elif event["type"] == "message_delta":
                    totals = {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
                    body |= part | {"usage": (body.get("usage") or {}) | totals}
        except Exception:
            if body["stop_reason"] is None:  # after it, nothing is missing
                raise
        return body | {"content": [{"type": k, k: "".join(parts)} for k, parts in pieces.items()]}

    def read(self, body: Any) -> Reply:
        blocks, reason = body["content"], body["stop_reason"]
        category = (body.get("stop_details") or {}).get("category")
        return Reply(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            finish=ending(reason),
            thinking="".join(block.get("thinking") or "" for block in blocks),
            stop_reason=reason,
            model=body.get("model"),
            usage=_read_usage(body.get("usage")),
            notes={"refusal_category": category} if category else {},
        )


def _as_block(content: Any) -> Any:
    return {"type": "text", "text": content} if isinstance(content, str) else content[0]


def _read_usage(usage: Any) -> Usage | None:
    read = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    if not (prompt := count(usage, "input_tokens") + read + written):
        return None
    thinking = count(usage, "output_tokens_details", "thinking_tokens")
    output = count(usage, "output_tokens")
    return Usage(prompt, output, cache_read=read, cache_write=written, thinking=thinking)


class AnthropicBatches(RemoteBatches):
    path, cursor = "/v1/messages/batches", "after_id"

    async def create(self, tag: str, bodies: dict[str, Any]) -> str:
        requests = [{"custom_id": name, "params": body} for name, body in bodies.items()]
        client = self.provider.client
        return str(
            (await client.post(self.path, body={"requests": requests}, cast_to=object))["id"]
        )

    def could_be(self, batch: Any, tag: str, size: int) -> bool:
        # A batch carries no label here. Only the ids in its results will tell.
        return bool(sum(batch["request_counts"].values()) == size)

    def is_over(self, batch: Any) -> bool:
        return bool(batch["processing_status"] == "ended")

    def result_paths(self, batch: Any) -> Iterator[str]:
        yield f"{self.path}/{batch['id']}/results"  # `results_url` could take the key elsewhere

    def outcome(self, row: Any, request: Request) -> Reply | ProviderError:
        result = row["result"]
        if result["type"] == "succeeded":
            return self.provider.reply_in(result["message"], request)
        if result["type"] == "errored":
            return self.provider.fault(status_in(result), result, {}, request)
        return self.unanswered(result["type"])


def create(name: str, connection: Connection) -> Provider:
    provider = AnthropicProvider(name, connection)
    provider.batches = AnthropicBatches(provider)
    return provider
