"""A recipe: every setting of one training run. Presets are recipes in TOML files."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt

from icl_harness.errors import InputError, validating
from icl_harness.files import read_text
from icl_harness.networks.card import Architecture, Language
from icl_harness.networks.split import Split
from icl_harness.problems.cell import Depth, Operators
from icl_harness.problems.settings import Strict
from icl_harness.problems.skeletons import Shape
from icl_harness.problems.sources import bundled_tasks, task_file
from icl_harness.problems.task import load_task

PRESETS = Path(__file__).parent / "presets"


def _read_levels(given: Any) -> Any:
    """`5`, `"3-6"` or `[3, 5, 8]`."""
    if isinstance(given, str) and (bounds := re.fullmatch(r"(\d{1,4})-(\d{1,4})", given)):
        return range(int(bounds[1]), int(bounds[2]) + 1)
    return [given] if isinstance(given, int) else given


Levels = Annotated[tuple[Depth, ...], BeforeValidator(_read_levels)]


class Draw(Strict):
    """`count` random problems at each depth and size. With neither, the `count` smallest."""

    depths: Levels = ()
    sizes: Levels = ()
    shape: Shape = "random"
    count: PositiveInt = 200


class Data(Split, Draw):
    count: PositiveInt = 10_000
    levels: tuple[PositiveFloat, ...] = ()  # a factor on `count` for each level
    repeats: bool = False  # allow a literal twice in a problem, even if the task does not
    max_steps: PositiveInt | None = None  # train only on problems with a trace this short
    # A factor for each kind of edge case. Kind 1 recurses down to the last constructor,
    # and kind 2 stops one before it.
    oversample: tuple[PositiveFloat, PositiveFloat] = (1, 1)
    upweight: tuple[PositiveFloat, PositiveFloat] = (1, 1)


class Test(Draw):
    operators: Operators | None = None
    edge: Literal[1, 2] | None = None


class Optimizer(Strict):
    steps: PositiveInt = 3_000
    batch: PositiveInt = 32
    # `linear` is flat for half the run, then falls to zero. For `vaswani`, `rate` is the factor C.
    schedule: Literal["linear", "constant", "vaswani"] = "linear"
    rate: PositiveFloat = 2e-3
    warmup: PositiveInt = 100
    beta2: float = Field(default=0.98, gt=0, lt=1)
    weight_decay: float = Field(default=0.01, ge=0)
    muon: bool = False  # for the matrices inside the layers, in place of AdamW
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    curriculum: float = Field(default=0, ge=0, le=1)  # the share of the steps that it lasts

    def reach_at(self, step: int) -> float:
        """The share of the data, shortest first, that a step draws from."""
        return min(0.1 + 0.9 * step / (self.steps * self.curriculum), 1) if self.curriculum else 1

    def rate_at(self, step: int, width: int) -> float:
        """Steps count from 1."""
        rate = self.rate * min(step / self.warmup, 1)
        if self.schedule == "vaswani":
            return float(rate * (width * max(step, self.warmup)) ** -0.5)
        if self.schedule == "linear":
            return rate * min(2 * (self.steps - step + 1) / self.steps, 1)
        return rate


class Recipe(Strict):
    version: Literal[1] = 1
    task: str
    seed: NonNegativeInt = 0
    language: Language = Language()
    data: Data = Data()
    network: Architecture = Architecture()
    optimizer: Optimizer = Optimizer()
    tests: dict[str, Test] = Field(default_factory=dict)

    def training_settings(self) -> dict[str, Any]:
        """All that decides the weights."""
        return self.model_dump(mode="json", exclude={"tests"})


def read_toml(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from error
    if content.get("version", 1) != 1:
        raise InputError(f"{path} is not of version 1: upgrade icl-harness to read it")
    return content


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later settings win, table by table. `tests` is replaced as a whole."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[key] = merged(result[key], value) if both_tables and key != "tests" else value
    return result


def read_assignment(text: str) -> dict[str, Any]:
    """`network.layers=4`, as a TOML line. A word needs no quotes."""
    key, sign, value = text.partition("=")
    for line in (text, f"{key}='{value.strip()}'") if sign else ():
        try:
            return tomllib.loads(line)
        except tomllib.TOMLDecodeError:
            continue
    raise InputError(f"cannot read --set {text}: write it like --set network.layers=4")


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def _settings(name: str) -> dict[str, Any]:
    path = PRESETS / f"{name}.toml" if name in preset_names() else Path(name).expanduser()
    if path.suffix.lower() == ".toml":
        content = read_toml(path)
        if task_file(str(content.get("task"))):
            content["task"] = str(path.parent / Path(content["task"]).expanduser())
        base = content.pop("extends", None)
        if base is not None and base not in preset_names():
            raise InputError(f"{path} extends `{base}`: choose from {', '.join(preset_names())}")
        return merged(_settings(base), content) if base else content
    if task_file(path) or name in bundled_tasks() or name.startswith("random:"):
        return {"task": name, "data": {"depths": "1-4", "count": 5_000}}
    raise InputError(
        f"there is no preset `{name}`: give a task, a .v or .toml file, "
        f"or one of {', '.join(preset_names())}"
    )


def load_recipe(name: str, *changes: Mapping[str, Any]) -> Recipe:
    """From a preset, a recipe file, or a task, which gets the defaults."""
    with validating(name):
        recipe = Recipe.model_validate(merged(_settings(name), *changes))
    load_task(recipe.task).needs_rules("training")
    return recipe
