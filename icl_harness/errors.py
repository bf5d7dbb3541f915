"""The errors that reach a user. Each message names the cause and, where there is one, the fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

# By the type of pydantic's complaint, or by its first word.
_WANTED = {
    "greater_than": "more than {gt}",
    "greater_than_equal": "{ge} or more",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le}",
    "literal": "{expected}",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "string": "text",
    "path": "a path",
    **dict.fromkeys(["tuple", "list"], "a list"),
    **dict.fromkeys(["dict", "model"], "a table"),
}


class InputError(ValueError):
    """Something that the user gave cannot be used."""


class LimitError(InputError):
    """A text or a computation passed one of the limits in `docs/verdicts.md`."""


class OutOfFuel(LimitError):
    """A term that a model wrote takes too much work, or does not end."""


class NotRun(OutOfFuel):
    """It has a call that is larger than any of the problem's, and so may well end."""


def flag_of(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into one line that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs {error.name}, which is not installed. "
            f'In a clone of icl-harness, run: pip install ".[{extra}]"'
        ) from error


@contextmanager
def validating(source: str = "", *, as_flags: bool = False) -> Iterator[None]:
    """Turn pydantic's report on the block into one line about its first complaint."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(part for part in first["loc"] if isinstance(part, str))
        if where and as_flags:
            where = flag_of(where)
        cause = _cause(first)
        parts = [source, "" if cause.startswith(f"{where} ") else where, cause]
        raise InputError(": ".join(filter(None, parts))) from error


def _cause(complaint: Any) -> str:
    kind, given, context = complaint["type"], complaint["input"], complaint.get("ctx", {})
    if kind == "extra_forbidden":
        return "there is no such setting"
    if kind == "missing" or (kind == "too_short" and not given):
        return "it is missing" if kind == "missing" else "give at least one"
    wanted = _WANTED.get(kind) or _WANTED.get(kind.partition("_")[0])
    if wanted is None:
        return str(complaint["msg"]).removeprefix("Value error, ")
    bounds = {n: f"{v:,.10g}" if isinstance(v, int | float) else v for n, v in context.items()}
    return f"give {wanted.format_map(bounds)}".replace("'", "") + f", not `{str(given)[:40]}`"
