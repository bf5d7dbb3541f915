"""Each prefix of `--model` that stands for a server: its address, its key and its quirks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

from icl_harness.problems.cell import Cell

Fields = dict[str, Any]  # of a request. One that is None is left out


def _no_fields(cell: Cell, wants_thinking: bool) -> Fields:
    return {}


def _gemini(cell: Cell, wants_thinking: bool) -> Fields:
    if not wants_thinking or cell.effort:  # it refuses the two together
        return {}
    return {"extra_body": {"google": {"thinking_config": {"include_thoughts": True}}}}


def _deepseek(cell: Cell, wants_thinking: bool) -> Fields:
    if cell.effort == "none":
        return {"thinking": {"type": "disabled"}, "reasoning_effort": None}
    return {"thinking": cell.effort and {"type": "enabled"}}


def _openrouter(cell: Cell, wants_thinking: bool) -> Fields:
    """Otherwise it may choose a host that lacks a setting, and drop that without a word."""
    return {"provider": {"require_parameters": True} if cell.sampling or cell.effort else None}


@dataclass(frozen=True)
class Service:
    url: str  # unless PREFIX_BASE_URL or --base-url gives another
    protocol: Literal["openai", "anthropic"] = "openai"
    needs_key: bool = True  # which is in PREFIX_API_KEY
    has_batches: bool = False
    seller: str | None = None  # its name in genai-prices
    fields: Callable[[Cell, bool], Fields] = _no_fields
    samples_while_thinking: bool = True  # else it then ignores a temperature and a top_p
    continues: Literal["text", "thinking too"] | None = None  # where that is known to work
    asked_to_continue_by: Literal["flags", "prefix"] | None = None
    url_to_continue: str | None = None
    appends_to_template: bool = False  # a begun turn follows even a `<think>` that it opened
    params: frozenset[str] | None = None  # where it drops any other field without a word
    overruns_window: bool = False  # it drops part of the prompt to make room, without a word


_OLLAMA_PARAMS = frozenset(
    {"seed", "stop", "temperature", "top_p", "frequency_penalty", "presence_penalty", "stream"}
    | {"stream_options", "response_format", "reasoning", "reasoning_effort", "tools", "suffix"}
    | {"logprobs", "top_logprobs"}
)


SERVICES = {
    "openai": Service("https://api.openai.com/v1", has_batches=True, asked_to_continue_by="flags"),
    "anthropic": Service("https://api.anthropic.com", "anthropic", has_batches=True),
    "gemini": Service(
        "https://generativelanguage.googleapis.com/v1beta/openai", seller="google", fields=_gemini
    ),
    "deepseek": Service(
        "https://api.deepseek.com",
        seller="deepseek",
        fields=_deepseek,
        samples_while_thinking=False,
        continues="thinking too",
        asked_to_continue_by="prefix",
        url_to_continue="https://api.deepseek.com/beta",
    ),
    "openrouter": Service("https://openrouter.ai/api/v1", seller="openrouter", fields=_openrouter),
    "ollama": Service(
        "http://localhost:11434/v1", needs_key=False, params=_OLLAMA_PARAMS, overruns_window=True
    ),
    "vllm": Service(
        "http://localhost:8000/v1", needs_key=False, continues="text", asked_to_continue_by="flags"
    ),
    "sglang": Service(
        "http://localhost:30000/v1",
        needs_key=False,
        continues="text",
        asked_to_continue_by="flags",
        appends_to_template=True,
    ),
    "llamacpp": Service(
        "http://localhost:8080/v1",
        needs_key=False,
        continues="thinking too",
        asked_to_continue_by="flags",
    ),
}


def service_at(url: str, prefix: str) -> Service:
    """A hosted service has its quirks under any prefix, such as openai/ with a --base-url."""
    named, host = SERVICES[prefix], urlsplit(url).hostname
    hosted = (s for s in SERVICES.values() if s.needs_key and s.protocol == named.protocol)
    return next((service for service in hosted if urlsplit(service.url).hostname == host), named)
