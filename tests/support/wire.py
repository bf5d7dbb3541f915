"""What OpenAI's and Anthropic's servers put on the wire, for `servers.py`."""

import json
from dataclasses import dataclass

_STOP_REASONS = {
    "openai": {"stop": "stop", "length": "length", "refusal": "content_filter"},
    "anthropic": {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"},
}


@dataclass(frozen=True)
class Answer:
    """A reply. Token counts left out are a quarter of the characters, or a cut one's limit."""

    text: str | None
    finish: str = "stop"  # or "length", "refusal", or a stop reason in the server's own word
    thinking: str = ""
    input_tokens: int | None = None  # includes the cached ones
    output_tokens: int | None = None
    cache_read: int = 0
    cache_write: int = 0
    has_usage: bool = True


def error_body(protocol, message, code):
    if protocol != "anthropic":
        return {"error": {"message": message, "type": code, "code": code}}
    return {"type": "error", "error": {"type": code, "message": message}}


def _usage(call, answer):
    if not answer.has_usage:
        return None
    prompt = answer.input_tokens or len(call.prompt) // 4
    output = len((answer.text or "") + answer.thinking) // 4 + 1
    output = answer.output_tokens or (answer.finish == "length" and call.token_limit) or output
    if call.protocol == "anthropic":
        return {
            "input_tokens": prompt - answer.cache_read - answer.cache_write,
            "cache_read_input_tokens": answer.cache_read,
            "cache_creation_input_tokens": answer.cache_write,
            "output_tokens": output,
        }
    return {
        "prompt_tokens": prompt,
        "completion_tokens": output,
        "total_tokens": prompt + output,
        "prompt_tokens_details": {
            "cached_tokens": answer.cache_read,
            "cache_write_tokens": answer.cache_write,
        },
    }


def _response(call, answer):
    """Thinking comes as a summary, if one was asked for."""
    usage = _usage(call, answer)
    usage = usage and {
        name.replace("prompt", "input").replace("completion", "output"): value
        for name, value in usage.items()
    }
    is_shown = answer.thinking and "summary" in call.body.get("reasoning", {})
    summary = [{"type": "summary_text", "text": answer.thinking}] if is_shown else []
    message = {"type": "message", "content": [{"type": "output_text", "text": answer.text}]}
    reason = {"length": "max_output_tokens", "refusal": "content_filter"}.get(answer.finish)
    return {
        "model": call.model,
        "status": "completed" if answer.finish == "stop" else "incomplete",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "output": [{"type": "reasoning", "summary": summary}, *[message] * bool(answer.text)],
        "usage": usage,
    }


def whole_reply(call, answer):
    if call.protocol == "responses":
        return _response(call, answer)
    reason = _STOP_REASONS[call.protocol].get(answer.finish, answer.finish)
    common = {"id": f"reply-{call.number}", "model": call.model, "usage": _usage(call, answer)}
    if call.protocol == "openai":
        message = {"role": "assistant", "content": answer.text}
        message |= {"reasoning_content": answer.thinking} if answer.thinking else {}
        choice = {"index": 0, "message": message, "finish_reason": reason}
        if "prompt" in call.body:
            choice = {"text": answer.text, "finish_reason": reason}
        choices = [choice | {"index": index} for index in range(call.body.get("n") or 1)]
        return common | {"object": "chat.completion", "created": 0, "choices": choices}
    blocks = [{"type": "thinking", "thinking": answer.thinking, "signature": ""}]
    blocks = blocks * bool(answer.thinking) + [{"type": "text", "text": answer.text}]
    content = blocks[:-1] if answer.text is None else blocks
    return common | {
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": reason,
    }


def event(protocol, data):
    if protocol == "responses" and "error" in data:
        data = data["error"] | {"type": "error"}
    name = "" if protocol == "openai" else f"event: {data['type']}\n"
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def streamed_reply(call, answer):
    """The events that come before the stop reason, and the rest."""
    whole, lines = whole_reply(call, answer), (answer.text or "").splitlines(keepends=True)
    if call.protocol == "openai":
        deltas = [{"role": "assistant"}, {"reasoning_content": answer.thinking or None}]
        deltas += [{"content": line} for line in lines]
        chunk = whole | {"object": "chat.completion.chunk", "usage": None}
        start = [chunk | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        if "prompt" in call.body:
            start = [chunk | {"choices": [{"index": 0, "text": line}]} for line in lines]
        last = {"index": 0, "delta": {}, "finish_reason": whole["choices"][0]["finish_reason"]}
        end = [chunk | {"choices": [last]}]
        if call.body.get("stream_options", {}).get("include_usage"):
            end.append(chunk | {"choices": [], "usage": whole["usage"]})
    elif call.protocol == "responses":
        start = [{"type": "response.created", "response": {"status": "in_progress", "output": []}}]
        start += [{"type": "response.output_text.delta", "delta": line} for line in lines]
        end = [{"type": f"response.{whole['status']}", "response": whole}]
    else:
        usage = whole["usage"] or {}
        empty = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        start = [{"type": "message_start", "message": whole | empty}, {"type": "ping"}]
        for index, block in enumerate(whole["content"]):
            kind, at = block["type"], {"index": index}
            start.append(at | {"type": "content_block_start", "content_block": block | {kind: ""}})
            for piece in block[kind].splitlines(keepends=True):
                delta = {"type": f"{kind}_delta", kind: piece}
                start.append(at | {"type": "content_block_delta", "delta": delta})
            start.append(at | {"type": "content_block_stop"})
        stop = {"stop_reason": whole["stop_reason"]}
        counts = {"output_tokens": usage.get("output_tokens"), "input_tokens": None}
        end = [{"type": "message_delta", "delta": stop, "usage": counts}, {"type": "message_stop"}]
    start, end = (b"".join(event(call.protocol, data) for data in part) for part in (start, end))
    return start, end + (b"data: [DONE]\n\n" if call.protocol == "openai" else b"")
