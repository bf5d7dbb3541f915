"""Naming a Python file runs it. Python that a run folder or a data set holds is only data.

It is run if it is a bundled task's, if this user has named the same source, or after `--trust`.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_known: set[str] = set()  # to this process, which may be unable to write the state folder
_trusts_all = False


def code_of(text: str, function: str | None = None, require: str | None = None) -> object:
    """All that decides what is run."""
    return [text, function, require]


def _mark(code: object) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return state / "icl-harness" / "trusted" / hashlib.sha256(json.dumps(code).encode()).hexdigest()


def remember(code: object) -> None:
    mark = _mark(code)
    _known.add(str(mark))
    with suppress(OSError):
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def is_trusted(code: object) -> bool:
    if _trusts_all:
        remember(code)
    mark = _mark(code)
    return str(mark) in _known or mark.exists()


@contextmanager
def trusting(is_granted: bool = True) -> Iterator[None]:
    """Inside, whatever is loaded is trusted, and stays so."""
    global _trusts_all
    before, _trusts_all = _trusts_all, _trusts_all or is_granted
    try:
        yield
    finally:
        _trusts_all = before
