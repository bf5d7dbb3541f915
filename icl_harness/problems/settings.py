"""A task's TOML file: what its program cannot say. `docs/tasks.md` describes each key."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, field_validator

Sign = Literal["+", "-", "*", "/"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class NotationSettings(Strict):
    flat_lists: bool = False
    bracketed: bool = False
    templates: dict[str, str] = {}


class SamplingSettings(Strict):
    depth: Literal["nesting", "steps"] = "nesting"
    size: str = "nodes"
    size_offset: NonNegativeInt = 0
    spare: int = Field(default=4, ge=0, le=1_000)
    values: tuple[int, int] = (1, 99)
    distinct: bool = True
    characters: str = Field(default="", pattern="^[ -~]*$")
    operators: tuple[Sign, ...] = ()
    signs: dict[str, Sign] = {}
    require: str | None = None

    @field_validator("values")
    @classmethod
    def _ascending(cls, values: tuple[int, int]) -> tuple[int, int]:
        if values[0] > values[1]:
            raise ValueError("the range must go from low to high")
        return values


class ExampleSettings(Strict):
    shots: NonNegativeInt = 3
    depths: tuple[NonNegativeInt, ...] = Field(default=(2, 3), min_length=1)


class TaskSettings(Strict):
    version: Literal[1] = 1
    summary: str = ""
    description: str = ""
    function: str | None = None
    sampling: SamplingSettings = SamplingSettings()
    examples: ExampleSettings = ExampleSettings()
    notations: dict[str, NotationSettings] = {}
