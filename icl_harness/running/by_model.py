"""Settings written `[MODEL=]VALUE`: for the model that is named, or else for all the others."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from icl_harness.providers.credentials import holds_key
from icl_harness.providers.prices import read_rates

EVERY_MODEL = ""

_NAMED = re.compile(r"((?:(?!://)[^=?])*)=(.*)", re.DOTALL)  # a URL's query has `=` too
_KEY = re.compile(r"(?!reference$|o\d$)[A-Za-z_]\w*")  # of a request, and no model's name
_SET_BY_US = {
    "model": "--model",
    **dict.fromkeys(["messages", "input", "system"], "--prompts"),
    "n": "--samples",
    **dict.fromkeys(["max_tokens", "max_completion_tokens", "max_output_tokens"], "--max-tokens"),
    **dict.fromkeys(["max_new_tokens", "n_predict"], "--max-tokens"),
}


def split(setting: str) -> tuple[str, str]:
    """The model, and its value."""
    named = _NAMED.fullmatch(setting)
    return (named[1].strip(), named[2].strip()) if named else (EVERY_MODEL, setting.strip())


def split_param(setting: str) -> tuple[str, str]:
    """The model, and its `KEY=JSON`."""
    model, param = split(setting)
    return (EVERY_MODEL, setting) if _KEY.fullmatch(model) or "=" not in param else (model, param)


def joined(model: str, value: str) -> str:
    return f"{model}={value}" if model else value


def value_for(model: str, settings: Iterable[str]) -> str | None:
    values = dict(map(split, settings))
    return values.get(model, values.get(EVERY_MODEL))


def params_for(model: str, settings: Iterable[str]) -> tuple[str, ...]:
    """A key that is given for the model replaces the same key given for all."""
    ordered = sorted(map(split_param, settings), key=lambda pair: pair[0])
    params = {split(param)[0]: param for owner, param in ordered if owner in (EVERY_MODEL, model)}
    return tuple(sorted(params.values()))


def reader(check: Callable[[str], object] = str) -> Callable[[Any], list[str]]:
    """Of one setting, a list of them, or a config file's table by model."""

    def text(value: Any) -> str:
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

    def read(given: Any) -> list[str]:
        if isinstance(given, dict):
            given = [joined(model, text(value)) for model, value in given.items()]
        is_several = isinstance(given, list | tuple) and all(isinstance(s, str) for s in given)
        settings = list(given) if is_several else [] if given is None else [text(given)]
        for setting in settings:
            check(split(setting)[1])
        return settings

    return read


def _check_share(text: str) -> None:
    if not re.fullmatch(r"\d+\.?\d*(e-\d+)?|\.\d+", text) or not 0 < float(text) <= 1:
        raise ValueError(f"give a number above 0 and up to 1, not `{text}`")


read_prices, read_shares = reader(read_rates), reader(_check_share)


def read_params(given: Any) -> list[str]:
    """Each is `[MODEL=]KEY=JSON`. A table holds keys, or for a model a table of keys."""
    if isinstance(given, dict):
        given = [
            joined(EVERY_MODEL if is_key else name, f"{key}={json.dumps(value, default=str)}")
            for name, entry in given.items()
            for is_key in [_KEY.fullmatch(str(name)) or not isinstance(entry, dict)]
            for key, value in ({name: entry} if is_key else entry).items()
        ]
    settings = given if isinstance(given, list | tuple) else [given]
    pairs = (split_param(str(setting)) for setting in settings)
    return [joined(model, _plain_param(param)) for model, param in pairs]


def _plain_param(param: str) -> str:
    """One spelling for each meaning, since it is part of a cell's identity."""
    key, text = split(param)
    if not _KEY.fullmatch(key) or not text:
        raise ValueError("write KEY=JSON, such as top_k=20")
    if holds_key(f"{key}={text}"):
        raise ValueError(f"{key} seems to hold a key, which would be stored: use --api-key-env")
    if key in _SET_BY_US:
        raise ValueError(f"{key} is set by {_SET_BY_US[key]}: give that instead")
    try:
        return f"{key}={json.dumps(json.loads(text), sort_keys=True, allow_nan=False)}"
    except (ValueError, RecursionError):
        # A shell takes the quotes off a word, but what is meant as JSON must not pass as text.
        if re.fullmatch(r"(?i)(?!(true|false|none|nan|infinity)$)[a-z_][^\"'{}\[\]]*", text):
            return f"{key}={json.dumps(text)}"
    raise ValueError(
        f'the value of {key} is not JSON: write true, 20, or in quotes \'{key}={{"name": "x"}}\''
    )
