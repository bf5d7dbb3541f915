"""Anthropic, and any server that speaks its Messages API."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from typing import Any

from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.providers import Connection
from icl_harness.providers.base import Provider, ProviderError, Request
from icl_harness.providers.caching import CACHE_MARKS, chat_messages
from icl_harness.providers.faults import status_in
from icl_harness.providers.remote import RemoteProvider
from icl_harness.providers.remote_batches import RemoteBatches
from icl_harness.providers.routes import Route, count, ending
from icl_harness.providers.services import Fields
from icl_harness.providers.streams import StreamError
from icl_harness.providers.turns import begun_turn
from icl_harness.records import Reply, Usage

# For the models that take a number of tokens to think with, and no word for it.
_BUDGETS = {"minimal": 1_024, "low": 4_000, "medium": 10_000, "high": 16_000, "max": 24_000}


class AnthropicProvider(RemoteProvider):
    fewest_cached_tokens = 512

    def check(self, cell: Cell) -> None:
        if cell.route:
            raise InputError(
                "--route chooses among the routes of OpenAI's API, and Anthropic's API has "
                f"one route: for {self.name}, leave out --route"
            )
        for name in cell.sampling:
            if self.name.startswith("claude-"):
                raise InputError(f"Anthropic's API takes no {name}: for {self.name}, leave it out")
        super().check(cell)

    def route(self, cell: Cell) -> Route:
        return _MESSAGES

    def reported_tier(self, body: Any) -> Any:
        return (body.get("usage") or {}).get("speed")

    def root(self, url: str) -> str:
        return url.removesuffix("/v1")  # so one --base-url serves both SDKs

    def fields(self, request: Request, streams: bool) -> Fields:
        mark = CACHE_MARKS["cache_control"] if "cache" in self.extras else None
        messages, effort = chat_messages(request.problem, mark), request.cell.effort
        if self.is_own_model and begun_turn(request.problem):  # it refuses blank space at the end
            messages[-1]["content"] = messages[-1]["content"].rstrip()
        system = [_as_block(m["content"]) for m in messages if m["role"] == "system"]
        takes_effort = effort not in (None, "none") and self.traits.thinking_on != "budget"
        output: Fields = {"effort": effort} if takes_effort else {}
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        return {
            "max_tokens": request.problem.max_tokens,
            "system": system or None,
            "messages": [message for message in messages if message["role"] != "system"],
            "thinking": self._thinking(effort, request.problem.max_tokens),
            "output_config": output or None,
        }

    def _thinking(self, effort: str | None, limit: int) -> Fields | None:
        traits = self.traits
        if effort == "none":
            return {"type": traits.thinking_off}
        if not effort and not (
            self.is_own_model and traits.thinks_unasked and "thinking" in self.extras
        ):
            return None
        if traits.thinking_on != "adaptive":
            budget = min(_BUDGETS.get(str(effort), _BUDGETS["max"]), limit * 3 // 4)
            return {"type": "enabled", "budget_tokens": max(budget, _BUDGETS["minimal"])}
        # Without `display`, thinking is billed, and comes back blank.
        return {
            "type": "adaptive",
            **({"display": "summarized"} if "summary" in self.extras else {}),
        }


async def _assemble(events: AsyncIterator[Any]) -> dict[str, Any]:
    body: dict[str, Any] = {"stop_reason": None}
    pieces = defaultdict(list)
    try:
        async for event in events:
            part = event.get("delta") or event.get("content_block") or {}
            for kind in ("text", "thinking"):
                if kind in part:
                    pieces[kind].append(part[kind])
            if event.get("type") == "message_start":
                body |= event["message"]
            elif event.get("type") == "message_delta":
                totals = {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
                body |= part | {"usage": (body.get("usage") or {}) | totals}
    except Exception as error:
        if body["stop_reason"] is None or isinstance(error, StreamError):  # else nothing is missing
            raise
    if body["stop_reason"] is None:  # only the start's counts have come, and more may be billed
        body["usage"] = None
    return body | {"content": [{"type": k, k: "".join(parts)} for k, parts in pieces.items()]}


def _read(body: Any) -> Reply:
    blocks, reason = body["content"], body["stop_reason"]
    category = (body.get("stop_details") or {}).get("category")
    return Reply(
        "".join(block["text"] for block in blocks if block["type"] == "text"),
        finish=ending(reason),
        thinking="".join(block.get("thinking") or "" for block in blocks),
        stop_reason=reason,
        model=body.get("model"),
        usage=_read_usage(body),
        notes={"refusal_category": category} if category else {},
    )


def _as_block(content: Any) -> Any:
    return {"type": "text", "text": content} if isinstance(content, str) else content[0]


def _read_usage(body: Any) -> Usage | None:
    usage = body.get("usage")
    read = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    if not (prompt := count(usage, "input_tokens") + read + written):
        return None
    thinking = count(usage, "output_tokens_details", "thinking_tokens")
    output = count(usage, "output_tokens")
    return Usage(prompt, output, cache_read=read, cache_write=written, thinking=thinking)


_MESSAGES = Route("/v1/messages", _assemble, _read, _read_usage)


class AnthropicBatches(RemoteBatches):
    path, cursor = "/v1/messages/batches", "after_id"

    async def create(self, tag: str, bodies: dict[str, Any]) -> str:
        requests = [{"custom_id": name, "params": body} for name, body in bodies.items()]
        client = self.provider.client
        return str((await client.post(self.path, {"requests": requests}))["id"])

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


def create(prefix: str, name: str, connection: Connection) -> Provider:
    provider = AnthropicProvider(prefix, name, connection)
    provider.batches = AnthropicBatches(provider)
    return provider
