"""Where a task's text and settings come from, and whether it may be run."""

import re
import tomllib
from functools import cache
from pathlib import Path

from icl_harness.errors import InputError, validating
from icl_harness.files import bundled, read_bundled, read_text
from icl_harness.languages import LANGUAGES, Source, language_of
from icl_harness.problems import program_tables, trust
from icl_harness.problems.settings import TaskSettings


@cache
def bundled_tasks() -> dict[str, Path]:
    programs = filter(language_of, sorted(bundled("tasks").iterdir()))
    return {path.stem.replace("_", "-"): path for path in programs}


def task_file(name: str | Path) -> tuple[Path, str] | None:
    """The file, and the function or nothing, in `FILE` or `FILE:NAME`. None for a task's name."""
    named = re.fullmatch(r"(.*?):+([\w']+)", str(name))
    file, function = named.groups() if named else (str(name), "")
    is_file = language_of(file) or Path(file).suffix.lower() in program_tables.SUFFIXES
    return (Path(file).expanduser(), function) if is_file else None


def read_source(path: Path) -> Source:
    language, toml = language_of(path), path.with_suffix(".toml")
    if language is None:
        return program_tables.read_table(path)
    read = read_bundled if path.parent == bundled("tasks") else read_text
    text, settings = read(path), read(toml) if toml.exists() else ""
    return Source(language=language.name, text=text, settings=settings)


def read_settings(name: str, source: Source) -> TaskSettings:
    try:
        with validating(f"{name}.toml"):
            return TaskSettings.model_validate(tomllib.loads(source.settings))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name}.toml: {error}") from error


def code_of(name: str, source: Source, function: str | None = None) -> object:
    settings = read_settings(name, source)
    return trust.code_of(source.text, function or settings.function, settings.sampling.require)


def may_run(name: str, source: Source) -> bool:
    is_harmless = not LANGUAGES[source.language].is_run or _is_bundled(source)
    return is_harmless or trust.is_trusted(code_of(name, source))


@cache
def _is_bundled(source: Source) -> bool:
    return any(source == read_source(path) for path in bundled_tasks().values())
