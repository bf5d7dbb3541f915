"""An experiment, as the command line or a program states it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt

from icl_harness.checking.styles import known_style
from icl_harness.problems.cell import MAX_DEPTH, Depth, PromptOptions
from icl_harness.problems.task import Task
from icl_harness.providers import DEFAULT_MODEL, Connection, public_url
from icl_harness.providers.prices import Rates, read_rates
from icl_harness.running import by_model
from icl_harness.running.by_model import AS_WRITTEN, Setting, single, value_for, values_for

T = TypeVar("T")

MAX_SIZE = 100_000
MAX_SHOTS = 10_000
MAX_PROBLEMS = MAX_SAMPLES = 10_000_000
MAX_CONCURRENCY = 100_000


def _distinct_items(given: Any) -> Any:
    items = list(given) if isinstance(given, list | tuple | range) else [given]
    return [item for index, item in enumerate(items) if item not in items[:index]]


def read_depths(given: Any, what: str = "depth", most: int = MAX_DEPTH) -> list[int]:
    """Numbers and ranges, as typed or as a program gives them."""
    items = given if isinstance(given, list | tuple | range) else [] if given is None else [given]
    levels: set[int] = set()
    for part in (part for item in items for part in str(item).split(",")):
        bounds = re.fullmatch(r"\s*(\d{1,30})\s*(?:(?:-|\.\.)\s*(\d{1,30})\s*)?", part)
        if bounds is None or int(bounds[1]) > int(bounds[2] or bounds[1]):
            raise ValueError(f"`{part}` is no {what}: write 5, 3-6 or 3,5,8")
        if int(bounds[2] or bounds[1]) > most:
            raise ValueError(f"the greatest {what} is {most:,}")
        levels.update(range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1))
    return sorted(levels)


def _read_sizes(given: Any) -> list[int]:
    return read_depths(given, "size", MAX_SIZE)


ByModel = tuple[Setting[T], ...]
Several = Annotated[tuple[T, ...], BeforeValidator(_distinct_items)]


class RunSpec(PromptOptions):
    """Each field is the flag of that name. Each combination of the lists is a cell."""

    task: Several[str] = Field(min_length=1)
    depth: Annotated[tuple[Depth, ...], BeforeValidator(read_depths)] = ()
    size: Annotated[tuple[PositiveInt, ...], BeforeValidator(_read_sizes)] = ()
    shots: int | None = Field(default=None, ge=0, le=MAX_SHOTS)
    model: Several[str] = Field(default=(DEFAULT_MODEL,), min_length=1)
    style: Several[Annotated[str, AfterValidator(known_style)]] = ()  # each task's own
    inputs: Path | None = None
    effort: Several[str] = ()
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

    def styles_of(self, task: Task) -> tuple[str, ...]:
        return self.style or (task.language.style,)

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
            headers=tuple(values_for(model, self.header).items()),
        )

    def call_options(self, model: str) -> dict[str, Any]:
        """The fields of `Cell` that each model has its own of."""
        params = values_for(model, self.param)
        return {
            "top_p": value_for(model, self.top_p),
            "param": tuple(sorted(f"{name}={value}" for name, value in params.items())),
            "route": value_for(model, self.route),
        }

    def stored(self) -> dict[str, Any]:
        """For `run.json`: no key, and a plain value where there is only one size or server."""
        urls = [str(replace(url, value=public_url(url.value) or "")) for url in self.base_url]
        lists: dict[str, list[Any]] = {"size": list(self.size), "base_url": urls}
        plain = {name: own if own[1:] else next(iter(own), None) for name, own in lists.items()}
        return self.model_dump(mode="json", exclude={"api_key_env", "header"}) | plain
