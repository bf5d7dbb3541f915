"""The replies of OpenAI's routes: Chat Completions, Responses, and Completions for base models."""

from collections import defaultdict
from collections.abc import AsyncIterator
from typing import Any

from icl_harness.providers.base import LostReplyError
from icl_harness.providers.routes import Route, count, ending
from icl_harness.providers.streams import StreamError
from icl_harness.records import IS_SUMMARY, Reply, Usage

_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")
_THINKING_PARTS = ("thinking", "reasoning", "reasoning_text")


async def _assemble_chat(events: AsyncIterator[Any]) -> dict[str, Any]:
    model = usage = reason = first = last = None
    pieces = defaultdict(list)
    details: list[Any] = []
    try:
        async for chunk in events:
            model, usage = chunk.get("model") or model, chunk.get("usage") or usage
            first, last = first or chunk, chunk
            for choice in chunk.get("choices") or ():
                if choice.get("error"):
                    raise StreamError({"error": choice["error"]})
                reason = choice.get("finish_reason") or reason
                for name, piece in (choice.get("delta") or {"content": choice.get("text")}).items():
                    if name in _TEXTS and type(piece) is str:
                        pieces[name].append(piece)
                    elif name == "content" and piece:
                        pieces[name].append(_text(piece))
                        pieces["reasoning"].append(_text(piece, _THINKING_PARTS))
                    elif name == "reasoning_details":
                        details += piece or ()
    except Exception as error:
        if reason is None or isinstance(error, StreamError):  # else only the usage is missing
            raise
    message: dict[str, Any] = {name: "".join(parts) for name, parts in pieces.items()}
    message["reasoning_details"] = details
    choices = [{"message": message, "finish_reason": reason}]
    told = {name: v for chunk in (first, last) for name, v in (chunk or {}).items() if v}
    return told | {"model": model, "usage": usage, "choices": choices}


def _chat_usage(body: Any) -> Usage | None:
    return _usage(body.get("usage"), "prompt", "completion")


def _response_usage(body: Any) -> Usage | None:
    return _usage(body.get("usage"), "input", "output")


def _read_chat(body: Any) -> Reply:
    message, reason = _message(body), body["choices"][0]["finish_reason"]
    finish, content = ending(reason), message.get("content")
    finish = "refusal" if message.get("refusal") else finish
    thinking = _text(message.get("reasoning") or message.get("reasoning_content"))
    if isinstance(content, list):
        thinking = thinking or _text(content, _THINKING_PARTS)
    details = message.get("reasoning_details") or ()  # OpenRouter's, which gateways copy
    thinking = thinking or _detailed(details, "text") or _detailed(details, "summary")
    kinds = {detail.get("type") for detail in details}
    is_summary = thinking and kinds & {"reasoning.summary", "reasoning.encrypted"}
    return Reply(
        _text(content) or _text(message.get("refusal")),
        finish=finish,
        thinking=thinking,
        stop_reason=reason,
        model=body.get("model"),
        usage=_chat_usage(body),
        notes={IS_SUMMARY: True} if is_summary else {},
    )


def _message(body: Any) -> Any:
    """Completions has a bare text where Chat has a message."""
    choice = body["choices"][0]
    return choice.get("message") or {"content": choice.get("text")}


def _detailed(details: Any, field: str) -> str:
    return "".join(_text(detail.get(field)) for detail in details)


def is_null(body: Any, reply: Reply) -> bool:
    """Whether a chat's reply ends as if whole, with null for its text and no sign of thinking."""
    has_text = _message(body).get("content") is not None
    has_thought = reply.thinking or (reply.usage and reply.usage.thinking)
    return reply.finish == "stop" and not (has_text or has_thought)


def _text(content: Any, kinds: tuple[str, ...] = ("text",)) -> str:
    """Of a string, or of the parts of these kinds in a list. Mistral nests a list in a part."""
    if not isinstance(content, list):
        return str(content or "")
    parts = (part for part in content if part["type"] in kinds)
    return "".join(_text(part.get(part["type"]) or part.get("text")) for part in parts)


def _usage(usage: Any, sent: str, written: str) -> Usage | None:
    if not (prompt := count(usage, f"{sent}_tokens")):
        return None
    output = count(usage, f"{written}_tokens")
    # Some servers bill thinking, yet count it in the total alone.
    hidden = max(0, count(usage, "total_tokens") - prompt - output)
    return Usage(
        input=prompt,
        output=output + hidden,
        cache_read=count(usage, f"{sent}_tokens_details", "cached_tokens")
        or count(usage, "prompt_cache_hit_tokens")  # DeepSeek
        or count(usage, "cache_read_input_tokens"),  # LiteLLM, as are the last two below
        cache_write=count(usage, f"{sent}_tokens_details", "cache_write_tokens")
        or count(usage, f"{sent}_tokens_details", "cache_creation_tokens")
        or count(usage, "cache_creation_input_tokens"),
        thinking=count(usage, f"{written}_tokens_details", "reasoning_tokens") or hidden,
    )


async def _assemble_response(events: AsyncIterator[Any]) -> dict[str, Any]:
    """The last event holds the whole response, so the pieces are not needed."""
    response: dict[str, Any] = {"output": []}
    async for event in events:
        response = event.get("response") or response
    return response


def _read_response(body: Any) -> Reply:
    status = body.get("status")
    reason = (body.get("incomplete_details") or {}).get("reason") or status
    finish = ending(reason)
    if finish == "stop" and status != "completed":
        raise LostReplyError(f"the reply broke off before its end ({reason})")
    messages = [item for item in body["output"] if item["type"] == "message"]
    # Remarks made on the way are no part of the reply, unless there is nothing else.
    messages = [item for item in messages if item.get("phase") != "commentary"] or messages
    text = "\n".join(_text(item["content"], ("output_text", "text")) for item in messages)
    refusal = "".join(_text(item["content"], ("refusal",)) for item in messages)
    thoughts = [item for item in body["output"] if item["type"] == "reasoning"]
    raw, summary = (
        "\n\n".join(part["text"] for item in thoughts for part in item.get(kind) or ())
        for kind in ("content", "summary")
    )
    return Reply(
        text or refusal,
        finish="refusal" if refusal else finish,
        thinking=raw or summary,
        stop_reason=reason,
        model=body.get("model"),
        usage=_response_usage(body),
        notes={IS_SUMMARY: True} if summary and not raw else {},
    )


CHAT = Route("/chat/completions", _assemble_chat, _read_chat, _chat_usage)
COMPLETIONS = CHAT._replace(path="/completions")
RESPONSES = Route("/responses", _assemble_response, _read_response, _response_usage)
