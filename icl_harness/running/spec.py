"""An experiment, as the command line or a program states it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field, PositiveInt

from icl_harness.checking.styles import known_style
from icl_harness.problems.cell import (
    MAX_DEPTH,
    ExampleOrder,
    Examples,
    ExamplesAs,
    PromptOptions,
    Rules,
    SharedOptions,
    Symbols,
)
from icl_harness.problems.task import Task
from icl_harness.providers import DEFAULT_MODEL, Connection, public_url
from icl_harness.providers.prices import Rates, read_rates
from icl_harness.running import by_model
from icl_harness.running.axes import Axis, example_fault_kinds, names, numbers, shares, words
from icl_harness.running.by_model import AS_WRITTEN, Setting, single, value_for, values_for
from icl_harness.running.pace import Pace

T = TypeVar("T")

MAX_SIZE = 100_000
MAX_SHOTS = 10_000
MAX_EXAMPLE_SEED = 9_999
MAX_PROBLEMS = MAX_SAMPLES = 10_000_000
MAX_CONCURRENCY = 100_000
_ALWAYS_LISTS = ("task", "style", "depth", "model", "effort")  # in `run.json`

ByModel = tuple[Setting[T], ...]
Levels = tuple[T, ...]

_read_depths = numbers("depth", MAX_DEPTH)
_read_shots = numbers("number of shots", MAX_SHOTS, "4, 0-8 or 0,1,2,4")
_read_seeds = numbers("example seed", MAX_EXAMPLE_SEED, "1, 0-4 or 0,3")


class RunSpec(SharedOptions):
    """Each field is the flag of that name."""

    # The axes. One with no level takes the task's choice, or else the default of `Cell`.
    task: Annotated[Levels[str], Axis(names)] = Field(min_length=1)
    style: Annotated[Levels[Annotated[str, AfterValidator(known_style)]], Axis(names)] = ()
    depth: Annotated[Levels[int], Axis(_read_depths)] = ()
    size: Annotated[Levels[PositiveInt], Axis(numbers("size", MAX_SIZE))] = ()
    model: Annotated[Levels[str], Axis(names)] = Field(default=(DEFAULT_MODEL,), min_length=1)
    effort: Annotated[Levels[str], Axis(names, "Reasoning effort", "effort {}")] = ()
    shots: Annotated[
        Levels[int],
        Axis(
            _read_shots,
            "Number of examples",
            "{} examples",
            {0: "no examples", 1: "1 example"},
            is_ordered=True,
        ),
    ] = ()
    rules: Annotated[
        Levels[Rules],
        Axis(words, "Treatment of the rules", "the rules {}", {"own": "its own rules"}),
    ] = ()
    symbols: Annotated[Levels[Symbols], Axis(words, "Naming of symbols", "{} symbols")] = ()
    notation: Annotated[Levels[str], Axis(words, "Notation", "the {} notation")] = ()
    examples: Annotated[Levels[Examples], Axis(words, "Choice of examples", "{} examples")] = ()
    examples_as: Annotated[
        Levels[ExamplesAs],
        Axis(words, "Layout of examples", "{} examples", {"turns": "examples as turns"}),
    ] = ()
    example_depth: Annotated[
        Levels[int],
        Axis(_read_depths, "Depth of examples", "examples of depth {}", is_ordered=True),
    ] = ()
    example_order: Annotated[
        Levels[ExampleOrder], Axis(words, "Order of examples", "the {} order")
    ] = ()
    example_faults: Annotated[
        Levels[float],
        Axis(
            shares,
            "Share of faulty examples",
            "a fault in {:.0%} of the examples",
            {0: "correct examples", 1: "a fault in every example"},
            is_ordered=True,
        ),
    ] = ()
    example_fault: Annotated[
        Levels[str],
        Axis(
            example_fault_kinds,
            "Kind of fault in the examples",
            "{} faults",
            {"any": "mixed faults", "same": "faults of one kind"},
        ),
    ] = ()
    example_seed: Annotated[Levels[int], Axis(_read_seeds)] = ()

    inputs: Path | None = None
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    top_p: Annotated[ByModel[float], single(by_model.read_share), AS_WRITTEN] = ()
    param: Annotated[ByModel[str], by_model.PARAMS, AS_WRITTEN] = ()  # each value is JSON
    max_tokens: PositiveInt | None = None
    base_url: Annotated[ByModel[str], single(str), AS_WRITTEN] = ()
    route: Annotated[ByModel[str], single(by_model.read_route), AS_WRITTEN] = ()
    prompts: Path | None = None
    held_out: bool = False

    # These say how much is asked, and how, but not what: changing them resumes the same run.
    problems: int = Field(default=20, ge=1, le=MAX_PROBLEMS)
    samples: int = Field(default=5, ge=1, le=MAX_SAMPLES)
    api_key_env: Annotated[ByModel[str], single(str), AS_WRITTEN] = ()
    header: Annotated[ByModel[str], by_model.HEADERS, AS_WRITTEN] = ()
    rpm: Annotated[ByModel[int], single(by_model.read_count), AS_WRITTEN] = ()
    tpm: Annotated[ByModel[int], single(by_model.read_count), AS_WRITTEN] = ()
    concurrency: int | None = Field(default=None, ge=1, le=MAX_CONCURRENCY)
    timeout: float = Field(default=Connection.timeout, gt=0, allow_inf_nan=False)
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    price: Annotated[ByModel[Rates], single(read_rates), AS_WRITTEN] = ()
    batch: bool = False
    device: str | None = None
    out: Path | None = None
    fresh: bool = False

    def combinations(self, task: Task) -> Iterator[dict[str, Any]]:
        """Every choice of a level on each axis that has any."""
        levels = {name: getattr(self, name) for name in AXES}
        levels |= {"task": [task.name], "style": self.styles_of(task)}
        levels |= {"depth": self.depths_of(task)}
        given = {name: own for name, own in levels.items() if own or name == "depth"}
        return (dict(zip(given, chosen, strict=True)) for chosen in product(*given.values()))

    @property
    def swept(self) -> list[str]:
        """The settings of the prompt that have several levels."""
        return [n for n in AXES if n in PromptOptions.model_fields and len(getattr(self, n)) > 1]

    def styles_of(self, task: Task) -> tuple[str, ...]:
        return self.style or (task.style,)

    def depths_of(self, task: Task) -> Sequence[int | None]:
        if task.inputs is None:
            return self.depth or [None]
        return [depth for depth in task.inputs if depth in self.depth or not self.depth]

    def connection(self, model: str) -> Connection:
        return Connection(
            base_url=value_for(model, self.base_url),
            api_key_env=value_for(model, self.api_key_env),
            timeout=self.timeout,
            device=self.device,
            route=value_for(model, self.route),
            headers=tuple(values_for(model, self.header).items()),
        )

    def pace(self, model: str) -> Pace | None:
        caps = value_for(model, self.rpm), value_for(model, self.tpm)
        return Pace(*caps) if any(caps) else None

    def call_options(self, model: str) -> dict[str, Any]:
        """The fields of `Cell` that each model has its own of."""
        params = values_for(model, self.param)
        return {
            "top_p": value_for(model, self.top_p),
            "param": tuple(sorted(f"{name}={value}" for name, value in params.items())),
            "route": value_for(model, self.route),
        }

    def stored(self) -> dict[str, Any]:
        """For `run.json`: no key, and a plain value where there is only one level or server."""
        urls = [str(replace(url, value=public_url(url.value) or "")) for url in self.base_url]
        lists: dict[str, list[Any]] = {"base_url": urls}
        lists |= {name: list(getattr(self, name)) for name in AXES if name not in _ALWAYS_LISTS}
        plain = {name: own if own[1:] else next(iter(own), None) for name, own in lists.items()}
        return self.model_dump(mode="json", exclude={"api_key_env", "header"}) | plain


AXES: dict[str, Axis] = {
    name: axis
    for name, field in RunSpec.model_fields.items()
    for axis in field.metadata
    if isinstance(axis, Axis)
}
