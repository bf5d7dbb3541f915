"""The errors that reach a user. Each message names the cause and, where there is one, the fix."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError


class InputError(ValueError):
    """Something that the user gave cannot be used."""


class LimitError(InputError):
    """A text or a computation passed one of the limits in `docs/verdicts.md`."""


class OutOfFuel(LimitError):
    """A call that a model invented is too large to run, or does not end."""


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
def validating(source: str = "") -> Iterator[None]:
    """Turn pydantic's report on the block into one line about its first complaint."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(part for part in first["loc"] if isinstance(part, str))
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            cause = "there is no such setting"
        elif first["type"] == "too_short" and not first["input"]:
            cause = "give at least one"
        raise InputError(": ".join(filter(None, [source, where, cause]))) from error
