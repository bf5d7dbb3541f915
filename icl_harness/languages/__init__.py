"""The languages that a task can be written in. A new one is a package and a row of `LANGUAGES`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict, model_serializer, model_validator

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.program import Program
from icl_harness.calculus.terms import Symbol, Term
from icl_harness.languages import coq, python


class Draws(Protocol):
    """Where a task's problems come from."""

    def problems(
        self, seed: str, depth: int | None, size: int | None = None, shape: Any = "random"
    ) -> Iterator[Term]:
        """Distinct problems, until none is left."""

    def smallest(self, seed: str) -> Iterator[Term]: ...

    def depth_of(self, problem: Term) -> int: ...


@dataclass(frozen=True)
class Language:
    name: str  # the key of a task's text, wherever one is stored
    suffix: str
    # What the named function, or the last one, needs, with the function that inputs must satisfy.
    read: Callable[[str, str | None, str | None], Program]
    # Of a program and its function, with these templates, flat lists and brackets.
    notation: Callable[[Program, Symbol | None, Mapping[str, str], bool, bool], Notation]
    style: str = "trace"  # the default
    strategies: tuple[str, ...] = ("name", "value")  # the first is the default
    is_run: bool = False  # reading a file runs it, so the file must be trusted
    # With this range of values and these sample calls, if any. None: drawn from datatypes.
    draws: Callable[[Program, tuple[int, int] | None, Sequence[Term]], Draws] | None = None
    failure: Callable[[Program], str] = lambda _: ""  # why a program that was read cannot be run
    # Gives a call this value from now on, where a value is found by running.
    assume: Callable[[Term, Term], None] = lambda call, value: None


PROGRAMS = "programs"  # a table of them, each with the call that is asked

_PYTHON = Language(
    "python",
    ".py",
    python.read_function,
    python.notation,
    style="calls",
    strategies=("value",),
    is_run=True,
    draws=python.sampler,
    failure=python.failure,
    assume=python.assume,
)
LANGUAGES = {
    language.name: language
    for language in [
        Language("coq", ".v", coq.read_function, coq.build_notation),
        _PYTHON,
        # This suffix is that of a run's copy, which must not take the name of the run's own files.
        replace(
            _PYTHON,
            name=PROGRAMS,
            suffix=".table.jsonl",
            read=lambda text, *_: python.Table(text),
            style="states",
        ),
    ]
}


def language_of(file: str | Path) -> Language | None:
    suffix = Path(file).suffix.lower()
    return next((language for language in LANGUAGES.values() if language.suffix == suffix), None)


class Source(BaseModel):
    """All that defines a task. It is stored as `{LANGUAGE: text, "toml": settings}`."""

    model_config = ConfigDict(frozen=True)

    language: str
    text: str
    settings: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_stored(cls, given: Any) -> Any:
        for name in LANGUAGES if isinstance(given, dict) else ():
            if name in given:
                settings = given.get("toml", "")
                return given | {"language": name, "text": given[name], "settings": settings}
        return given

    @model_serializer
    def _stored(self) -> dict[str, Any]:
        others = {name: value for name, value in self if name not in Source.model_fields}
        return others | {self.language: self.text, "toml": self.settings}

    @property
    def suffix(self) -> str:
        return LANGUAGES[self.language].suffix


def source_of_function(function: Callable[..., Any]) -> tuple[str, Source]:
    """The name and the source of the task that a function in a script or a notebook is."""
    name, text = python.gather(function)
    return name, Source(language="python", text=text, settings=f'function = "{name}"\n')
