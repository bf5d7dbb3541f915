"""The text in a cell, which may be a chat's messages in any of the shapes that tools save."""

from typing import Any, NamedTuple

from icl_harness.errors import InputError
from icl_harness.records import Message

_ROLES: dict[str, Any] = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "bot", "gpt", "model"], "assistant"),
}
_ROLE_KEYS = ("role", "from")
_CONTENT_KEYS = ("content", "prompt", "value")
_THINKING_KEYS = ("reasoning_content", "reasoning", "thinking")
_THINKING_PARTS = ("reasoning", "thinking", "reasoning_text")


class Said(NamedTuple):
    text: str | None  # None where a tool stored no text at all
    thinking: str = ""


def text_of(value: Any, column: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"its `{column}` must be text")
    return str(value)


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and any(key in value for key in _ROLE_KEYS)


def prompt_in(value: Any, column: str) -> tuple[Message, ...]:
    """Plain text is one message from the user."""
    if not isinstance(value, list | dict):
        return (Message("user", text_of(value, column)),)
    turns = _turns(value, column)
    return tuple(Message(role, said.text or "") for role, said in turns)


def reply_in(value: Any) -> Said:
    """Of a chat, it is what the assistant said last."""
    if not isinstance(value, list | dict):
        return Said(None if value is None else text_of(value, "reply"))
    turns = _turns(value, "reply")
    if not turns or turns[-1][0] != "assistant":
        raise InputError(
            "its `reply` is a chat that does not end with the assistant's message: add "
            "that message, or leave the row out"
        )
    return turns[-1][1]


def _turns(value: list[Any] | dict[str, Any], column: str) -> list[tuple[Any, Said]]:
    messages = value if isinstance(value, list) else [value]
    if not all(map(is_message, messages)):
        raise InputError(
            f"its `{column}` must be text or a chat: name a field inside it, "
            f"as in --column {column}=response.text"
        )
    roles = (_ROLES.get(str(_first(message, _ROLE_KEYS)).lower()) for message in messages)
    return [(role, _said(message)) for role, message in zip(roles, messages, strict=True) if role]


def _said(message: dict[str, Any]) -> Said:
    content, thoughts = _first(message, _CONTENT_KEYS), [_first(message, _THINKING_KEYS)]
    if isinstance(content, list):
        texts = []
        for part in content:
            if not isinstance(part, dict):
                texts.append(str(part))
            elif part.get("type") in _THINKING_PARTS:
                thoughts.append(_first(part, ("text", *_THINKING_KEYS)))
            else:
                texts.append(str(part.get("text") or ""))
        content = "".join(texts)
    thinking = "\n".join(thought for thought in thoughts if thought and isinstance(thought, str))
    return Said(None if content is None else text_of(content, "content"), thinking)


def _first(message: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((message[key] for key in keys if message.get(key) is not None), None)
