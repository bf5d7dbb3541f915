"""Settings written `[MODEL=]VALUE`: for the model that is named, or else for all the others.

Each is parsed once, into a `Setting`. `RunSpec` holds a tuple of them for each such flag.
"""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import PlainSerializer, PlainValidator

from icl_harness.providers.credentials import holds_key

T = TypeVar("T")

EVERY_MODEL = ""

_NAMED = re.compile(r"((?:(?!://)[^=?])*)=(.*)", re.DOTALL)  # a URL's query has `=` too
_PARAM = re.compile(r"(?!reference$|o\d$)[A-Za-z_]\w*")  # of a request, and no model's name
_HEADER = re.compile(r"(?!reference$|o\d$|(o\d|gpt|chatgpt|claude)-)[A-Za-z][A-Za-z\d_-]*")
_SET_BY_US = {
    "model": "--model",
    **dict.fromkeys(["messages", "input", "system", "prompt"], "--prompts"),
    "n": "--samples",
    **dict.fromkeys(["max_tokens", "max_completion_tokens", "max_output_tokens"], "--max-tokens"),
    **dict.fromkeys(["max_new_tokens", "n_predict"], "--max-tokens"),
}


@dataclass(frozen=True)
class Setting(Generic[T]):
    model: str
    value: T = field(repr=False)  # it may hold a key
    name: str = ""  # of the param or the header: a model can have several of those

    def __str__(self) -> str:
        """As it is written after its flag."""
        return "=".join(filter(None, [self.model, self.name, _text(self.value)]))


def values_for(model: str, settings: Iterable[Setting[T]]) -> dict[str, T]:
    """By name. One for the model replaces one for all, and a later one an earlier one."""
    applying = [setting for setting in settings if setting.model in (EVERY_MODEL, model)]
    applying.sort(key=lambda setting: setting.model != EVERY_MODEL)
    return {setting.name: setting.value for setting in applying}


def value_for(model: str, settings: Iterable[Setting[T]]) -> T | None:
    return values_for(model, settings).get("")


def single(read: Callable[[str], object]) -> PlainValidator:
    """Reads `[MODEL=]VALUE`, a list of them, or a config file's table by model."""

    def setting(model: str, text: str) -> Setting[object]:
        return Setting(model, read(text))

    def settings(given: Any) -> tuple[Setting[object], ...]:
        if isinstance(given, dict):
            return tuple(setting(model, _text(value)) for model, value in given.items())
        items = _listed(given)
        return tuple(i if isinstance(i, Setting) else setting(*_split(i)) for i in items)

    return PlainValidator(settings)


def _named(
    names: re.Pattern[str], read: Callable[[str, str], str], write: Callable[[Any], str]
) -> PlainValidator:
    """Reads `[MODEL=]NAME=VALUE`. A table holds names, or for a model a table of names."""

    def setting(model: str, name: str, text: str) -> Setting[str]:
        return Setting(model, read(name, text), name)

    def typed(text: str) -> Setting[str]:
        first, rest = _split(text)
        if names.fullmatch(first) or "=" not in rest:
            return setting(EVERY_MODEL, first, rest)
        return setting(first, *_split(rest))

    def settings(given: Any) -> tuple[Setting[str], ...]:
        if not isinstance(given, dict):
            return tuple(i if isinstance(i, Setting) else typed(i) for i in _listed(given))
        found = []
        for first, entry in given.items():
            if names.fullmatch(str(first)) or not isinstance(entry, dict):
                found.append(setting(EVERY_MODEL, str(first), write(entry)))
            else:
                found += [setting(first, str(name), write(own)) for name, own in entry.items()]
        return tuple(found)

    return PlainValidator(settings)


def _listed(given: Any) -> list[Any]:
    """A list of numbers, such as a price, is one setting."""
    if given is None:
        return []
    if isinstance(given, list | tuple) and all(isinstance(i, str | Setting) for i in given):
        return list(given)
    return [_text(given)]


def _text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _split(text: str) -> tuple[str, str]:
    named = _NAMED.fullmatch(text)
    return (named[1].strip(), named[2].strip()) if named else (EVERY_MODEL, text.strip())


def read_share(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*(e-\d+)?|\.\d+", text) or not 0 < float(text) <= 1:
        raise ValueError(f"give a number above 0 and up to 1, not `{text}`")
    return float(text)


def read_count(text: str) -> int:
    if not re.fullmatch(r"[1-9](\d{0,14}|\d{0,2}([,_]\d{3}){1,4})", text):
        raise ValueError(f"give a whole number above 0, not `{text[:40]}`")
    return int(text.replace(",", ""))


def read_route(text: str) -> str:
    if text.lower() not in ("chat", "responses", "completions"):
        raise ValueError(f"give chat, responses or completions, not `{text[:40]}`")
    return text.lower()


def _read_header(name: str, text: str) -> str:
    """No message shows what was given, since it may hold a key."""
    if not _HEADER.fullmatch(name) or not text:
        raise ValueError("write NAME=VALUE, such as X-Team=research")
    if not (text.isascii() and text.isprintable()):
        raise ValueError(f"the value of {name} has characters that a header cannot hold")
    return text


def _read_param(name: str, text: str) -> str:
    """Its JSON, in one spelling for each meaning, since it is part of a cell's identity."""
    if not _PARAM.fullmatch(name) or not text:
        raise ValueError("write KEY=JSON, such as top_k=20")
    if holds_key(f"{name}={text}"):
        raise ValueError(
            f"{name} seems to hold a key, which would be stored: use --api-key-env or --header"
        )
    if name in _SET_BY_US:
        raise ValueError(f"{name} is set by {_SET_BY_US[name]}: give that instead")
    try:
        return json.dumps(_in_order(json.loads(text)), allow_nan=False)
    except (ValueError, RecursionError):
        # A shell takes the quotes off a word, but what is meant as JSON must not pass as text.
        if re.fullmatch(r"(?i)(?!(true|false|none|nan|infinity)$)[a-z_][^\"'{}\[\]]*", text):
            return json.dumps(text)
    raise ValueError(
        f'the value of {name} is not JSON: write true, 20, or in quotes \'{name}={{"name": "x"}}\''
    )


def _in_order(value: Any, *, keeps_order: bool = False) -> Any:
    """With keys sorted, but for a schema's `properties`: a model writes those in their order."""
    if isinstance(value, list):
        return [_in_order(item) for item in value]
    if not isinstance(value, dict):
        return value
    keys = value if keeps_order else sorted(value)
    return {key: _in_order(value[key], keeps_order=key == "properties") for key in keys}


PARAMS = _named(_PARAM, _read_param, lambda value: json.dumps(value, default=str))
HEADERS = _named(_HEADER, _read_header, str)
AS_WRITTEN = PlainSerializer(lambda settings: list(map(str, settings)), when_used="json")
