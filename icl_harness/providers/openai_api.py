"""OpenAI, and any server that speaks Chat Completions, Responses or Completions."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.providers import Connection
from icl_harness.providers.base import (
    BatchRejectedError,
    LostReplyError,
    Provider,
    ProviderError,
    Request,
)
from icl_harness.providers.caching import CACHE_MARKS, chat_messages
from icl_harness.providers.completions import before_next_example, completion_fields
from icl_harness.providers.faults import EXTRA, message_in
from icl_harness.providers.ignored import refuse_ignored_params
from icl_harness.providers.openai_routes import CHAT, COMPLETIONS, RESPONSES, is_null
from icl_harness.providers.remote import RemoteProvider
from icl_harness.providers.remote_batches import RemoteBatches
from icl_harness.providers.routes import Route
from icl_harness.providers.services import SERVICES, Fields
from icl_harness.providers.turns import Begun, begun_turn
from icl_harness.records import CAUTION, Reply

_ONLY_IN_RESPONSES = {"reasoning", "text", "include", "instructions", "truncation"}
_ROUTES = {"chat": CHAT, "responses": RESPONSES, "completions": COMPLETIONS}
_ROUTE_WITH = {"messages": CHAT, "input": RESPONSES, "prompt": COMPLETIONS}


class OpenAIProvider(RemoteProvider):
    fewest_cached_tokens = 1_024

    @property
    def is_openai(self) -> bool:
        return self.service is SERVICES["openai"] and (self.is_own_model or self.is_direct)

    def check(self, cell: Cell) -> None:
        if cell.route == "completions" and cell.effort:
            raise InputError(
                "--route completions sends plain text, so it cannot ask a model to think: "
                "drop --effort"
            )
        super().check(cell)

    def reported_tier(self, body: Any) -> Any:
        return body.get("service_tier")

    def route(self, cell: Cell) -> Route:
        if cell.route:
            return _ROUTES[cell.route]
        # A gateway may serve by Chat what OpenAI does not, so there only a refusal decides.
        is_listed = self.is_openai and self.is_direct and self.traits.needs_responses
        if "chat" not in self.extras or is_listed:
            return RESPONSES
        needs_it = cell.effort == "max" or _ONLY_IN_RESPONSES & cell.request_params.keys()
        return RESPONSES if self.is_openai and needs_it else CHAT

    def root(self, url: str) -> str:
        """Azure's older URLs name a deployment, which Responses does not lie under."""
        return re.sub(r"/deployments/[^/]+$", "", url)

    def address(self, url: str, request: Request) -> str:
        route = self.route(request.cell)
        if begun_turn(request.problem) and self.is_direct:
            url = self.service.url_to_continue or url
        return (self.root(url) if route is RESPONSES else url) + route.path

    def body(self, request: Request, *, streams: bool = False) -> Fields:
        body = super().body(request, streams=streams)
        if "response_format" in body and self.route(request.cell) is RESPONSES:
            # There the same thing has another name, and one level fewer.
            form = body.pop("response_format")
            if isinstance(form, dict) and isinstance(form.get("json_schema"), dict):
                form = {"type": "json_schema", **form["json_schema"]}
            body["text"] = {"format": form} | body.get("text", {})
        return body

    def fields(self, request: Request, streams: bool) -> Fields:
        cell, problem = request.cell, request.problem
        counting = {"include_usage": True} if streams else None
        if self.route(cell) is COMPLETIONS:
            return completion_fields(problem) | {"stream_options": counting}
        wants_thinking = self.thinks(cell) and "summary" in self.extras
        mark = self.traits.cache_mark if "cache" in self.extras else None
        messages = chat_messages(problem, CACHE_MARKS.get(mark))
        fields: Fields = {
            "prompt_cache_options": {"mode": "explicit"} if mark == "breakpoint" else None,
            "response_format": request.schema and _structured(request.schema),
        }
        if self.route(cell) is RESPONSES:
            reasoning = {"effort": cell.effort, "summary": "auto" if wants_thinking else None}
            return fields | {
                "input": [_as_input(message) for message in messages],
                "max_output_tokens": problem.max_tokens,
                "reasoning": {name: value for name, value in reasoning.items() if value} or None,
                "store": False,
            }
        if begun := begun_turn(problem):
            fields |= self._continue(messages[-1], begun)
        # OpenAI's newer models refuse `max_tokens`, and Ollama ignores `max_completion_tokens`.
        is_renamed = self.is_openai or "max_tokens" not in self.extras
        return fields | {
            "messages": messages,
            "max_completion_tokens" if is_renamed else "max_tokens": problem.max_tokens,
            "reasoning_effort": cell.effort,
            "stream_options": counting,
            **self.service.fields(cell, wants_thinking),
        }

    def _continue(self, message: dict[str, Any], begun: Begun) -> Fields:
        if begun.thinking:
            message |= {"reasoning_content": begun.thinking, "content": begun.text or ""}
        if self.service.asked_to_continue_by == "prefix":
            message["prefix"] = True
        elif self.service.asked_to_continue_by == "flags":
            return {"continue_final_message": True, "add_generation_prompt": False}
        return {}

    def read(self, body: Any, request: Request) -> Reply:
        if "output" not in body:  # by its shape, since a batch may be from an earlier process
            reply = CHAT.read(body)
            if body.get("system_fingerprint") == "fp_ollama":  # whatever prefix it was given
                self.service = SERVICES["ollama"]
                refuse_ignored_params(self.name, self.service, request.cell)
            # A model may well have nothing to add to a turn that was begun for it.
            if is_null(body, reply) and not begun_turn(request.problem):
                raise LostReplyError("the server sent null for the reply")
            is_base = request.cell.route == "completions"
            return before_next_example(reply, request.problem) if is_base else reply
        reply = RESPONSES.read(body)
        for name, asked in request.cell.sampling.items():
            used = body.get(name)  # a response says what was really used
            if {type(asked), type(used)} <= {int, float} and abs(asked - used) > 1e-3:
                flag = request.cell.flag_for(name)
                self.stopped_by = f"{self.name} ignores {flag}, and used {used}: leave it out"
                reply = replace(reply, notes={**reply.notes, name: used, CAUTION: self.stopped_by})
        return reply


def _structured(schema: Mapping[str, Any]) -> Fields:
    return {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": schema},
    }


def _as_input(message: dict[str, Any]) -> dict[str, Any]:
    """Responses has its own name for a part, and takes no cache mark in an assistant's."""
    parts = message["content"]
    if isinstance(parts, str):
        return message
    if message["role"] == "assistant":
        return message | {"content": "".join(part["text"] for part in parts)}
    return message | {"content": [part | {"type": "input_text"} for part in parts]}


class OpenAIBatches(RemoteBatches):
    path, cursor = "/batches", "after"

    async def create(self, tag: str, bodies: dict[str, Any]) -> str:
        first = next(iter(bodies.values()))
        route = next(route for field, route in _ROUTE_WITH.items() if field in first)
        client, url = self.provider.client, f"/v1{route.path}"
        rows = (
            json.dumps({"custom_id": name, "method": "POST", "url": url, "body": body}) + "\n"
            for name, body in bodies.items()
        )
        file = await client.api.files.create(
            file=(f"{tag}.jsonl", "".join(rows).encode()), purpose="batch"
        )
        batch = {
            "input_file_id": file.id,
            "endpoint": url,
            "completion_window": "24h",
            "metadata": {"icl-harness": tag},
        }
        return str((await client.post(self.path, batch))["id"])

    def could_be(self, batch: Any, tag: str, size: int) -> bool:
        return (batch.get("metadata") or {}).get("icl-harness") == tag

    def is_over(self, batch: Any) -> bool:
        return batch["status"] in ("completed", "expired", "cancelled", "failed")

    def result_paths(self, batch: Any) -> Iterator[str]:
        if batch["status"] == "failed":
            error = ((batch.get("errors") or {}).get("data") or [{}])[0]
            if (extra := EXTRA.search(str(error))) and extra.lastgroup in self.provider.extras:
                self.provider.extras.remove(str(extra.lastgroup))
                return  # the next batch goes without it
            raise BatchRejectedError(
                self.provider.client.shown(message_in(error)),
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


def create(prefix: str, name: str, connection: Connection) -> Provider:
    provider = OpenAIProvider(prefix, name, connection)
    provider.batches = OpenAIBatches(provider) if SERVICES[prefix].has_batches else None
    return provider
