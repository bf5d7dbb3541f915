"""Reading what users bring, and writing so that a crash leaves no half of a file."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from icl_harness.errors import InputError, validating

Stored = TypeVar("Stored", bound=BaseModel)

_PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    """`tasks` or `prompts`: inside the package in a wheel, and beside it in a clone."""
    packaged = _PACKAGE / "bundled" / folder
    return packaged if packaged.is_dir() else _PACKAGE.parent / folder


def decoded(data: bytes) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows text, with every line end as a newline."""
    from bs4 import UnicodeDammit  # slow to import, and only users' own files need it

    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    with reading(path):
        return decoded(path.read_bytes())


def read_bundled(path: Path) -> str:
    """A file of this package, whose encoding is known."""
    with reading(path):
        return path.read_text("utf-8-sig")


def read_stored(path: Path, model: type[Stored], version: int, fix: str) -> Stored:
    """A JSON file of ours, in a format up to `version`. `fix` says what to do if it is damaged."""
    with reading(path):
        data = path.read_bytes()
    try:
        content = json.loads(data)
        is_newer = content["version"] > version
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {fix}") from error
    if is_newer:
        raise InputError(
            f"{path} has format version {content['version']}, so a newer icl-harness "
            "wrote it: upgrade icl-harness to read it"
        )
    with validating(str(path)):
        return model.model_validate(content)


def write_atomically(path: Path, content: str | bytes | Iterable[bytes]) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            data = content.encode() if isinstance(content, str) else content
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
