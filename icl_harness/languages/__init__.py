"""The languages that a task can be written in. A new one is a package and a row of `LANGUAGES`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, model_serializer, model_validator

from icl_harness.calculus.program import Program
from icl_harness.languages import coq


@dataclass(frozen=True)
class Language:
    name: str  # the key of a task's text, wherever one is stored
    suffix: str
    read: Callable[[str, str | None], Program]  # what the named function, or the last one, needs


LANGUAGES = {language.name: language for language in [Language("coq", ".v", coq.read_function)]}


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
