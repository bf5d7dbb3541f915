"""Reading the faults of both providers, and of servers that copy them."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

# Both providers send billing faults under statuses that otherwise mean "later" or "bad prompt".
OUT_OF_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|billing_(not_active|hard_limit|error)"
    r"|(spend|usage)_limit_(exceeded|reached)|spend(ing)? (limit|cap)|API usage limits"
    r"|credits? (are|is) depleted|insufficient (balance|credits)"
    r"|budget_exceeded|budget has been exceeded|ExceededBudget",  # a gateway's cap
    re.IGNORECASE,
)
UNKNOWN_MODEL = re.compile(
    r"model_not_found|\bmodel:? (\S+ )?(is |was |has been )?(not found|does not exist|deprecated)"
    r"|(invalid|unknown) model\b|not a valid model",
    re.IGNORECASE,
)
BAD_KEY = re.compile(
    r"(invalid|incorrect) api.key|api.key (is )?(not valid|invalid)", re.IGNORECASE
)
# No retry helps, though some servers say this with a 429 or a 500.
TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|prompt is too long|request.too.large", re.IGNORECASE
)
# Calls that ran together filled llama.cpp's one cache.
CROWDED = re.compile(r"Context size has been exceeded")
RATE_FIGURES = re.compile(r"Limit:? (\d+),.{0,20} Requested:? (\d+)")
# A filter turned the prompt down: no other try would fare better, and it is the model's answer.
FILTERED = re.compile(
    r"'(code|type)': '(invalid_prompt|content_filter"
    r"|\w*(bio|cyber|content|misalignment)_policy(_violation)?)'|requires moderation"
)
WINDOW = re.compile(
    r"(?:context length (?:is|of)|max_model_len(?:=max_total_tokens)?)\W+(\d[\d,]*)"
)
# Of SGLang this is the window, and of OpenAI the reply alone. It bounds the limit in both.
LONGEST_REPLY = re.compile(r"supports at most (\d[\d,]*) completion tokens")
PROMPT_TOKENS = re.compile(
    r"(?<!least )\b(\d+) (?:in the messages|input tokens|tokens from the input|of text input)"
)
# The most tokens that a refusal says are allowed, in a reply or in a whole request.
TOKEN_BOUND = re.compile(
    r"(?:at most|context length is|Limit|equal to|model_len|\[1,|\d >)\W+(\d(?:,?\d){2,9})\b"
)
# By the field of `Cell` that was refused.
SETTINGS = {
    "temperature": re.compile(r"temperature", re.IGNORECASE),
    "top_p": re.compile(r"top.?p\b", re.IGNORECASE),
    "effort": re.compile(r"effort|output_config|thinking", re.IGNORECASE),
    "max_tokens": re.compile(r"max_\w*tokens\W+is (too large|not supported)", re.IGNORECASE),
}
NO_PREFILL = re.compile(r"assistant \w+ prefill|continue_final_message", re.IGNORECASE)
NO_CHAT = re.compile(r"not a chat model|must provide a chat template|chat_template is not set")
NO_SCHEMA = re.compile(r"(?i)schema|response_format|\.format\b|structured.output|grammar")
NO_HOST_FOR_SETTINGS = re.compile(r"No endpoints found that .*parameters")  # OpenRouter
# What we chose unasked, and go on without.
EXTRA = re.compile(
    r"\b(?P<stream>stream(_options|ing)?\b)|(?P<cache>cache_control|prompt_cache)"
    r"|(?P<max_tokens>[Uu]se\W+max_completion_tokens)|(?P<chat>v1/responses|Responses API)"
    r"|(?P<summary>reasoning.summar|include_thoughts|extra_body|\bdisplay\b)"
    r"|(?P<thinking>\bthinking\b(?!\S*display))"
)
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}


def _innermost(body: Any) -> Any:
    while (isinstance(body, dict) and body.get("error")) or (isinstance(body, list) and body):
        body = body["error"] if isinstance(body, dict) else body[0]  # Gemini sends a list
    return body


def error_in(body: Any) -> Any:
    """The part of a 200 that reports an error, if any does."""
    if isinstance(body, list) or body.get("error"):
        return body
    return next(({"error": c["error"]} for c in body.get("choices") or () if c.get("error")), None)


def message_in(body: Any) -> str:
    error = _innermost(body)
    if isinstance(error, str) and error.lstrip().startswith("<"):
        return "a web page (HTML) came instead of a reply, so check the URL"
    return str(error.get("message") or error if isinstance(error, dict) else error or "no message")


def status_in(body: Any) -> int:
    """The status that an error stands for when it comes inside a 200, a stream or a batch."""
    error = _innermost(body)
    if not isinstance(error, dict):
        return 500
    code = str(error.get("code"))
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    return _STATUS_OF_TYPE.get(code) or _STATUS_OF_TYPE.get(str(error.get("type")), 500)


def requested_wait(headers: Mapping[str, str], text: str = "") -> float | None:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    said = re.search(r"(?:retry in|retryDelay\W+) ?(\d+(?:\.\d+)?)(m?)s\b", text)  # Gemini
    return float(said[1]) / (1000 if said[2] else 1) if said else None


def causes(error: BaseException | None) -> list[BaseException]:
    """The error and all that led to it. The SDKs call even a dropped connection a time-out."""
    chain = []
    while error is not None:
        chain.append(error)
        error = error.__cause__
    return chain
