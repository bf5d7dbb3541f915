"""An experiment, as the command line or a program states it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt

from icl_harness.checking.styles import known_style
from icl_harness.problems.cell import MAX_DEPTH, Depth, PromptOptions
from icl_harness.problems.task import Task
from icl_harness.providers import DEFAULT_MODEL, Connection, public_url
from icl_harness.running import by_model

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


ByModel = Annotated[tuple[str, ...], BeforeValidator(by_model.reader())]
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
    top_p: Annotated[tuple[str, ...], BeforeValidator(by_model.read_shares)] = ()
    param: Annotated[tuple[str, ...], BeforeValidator(by_model.read_params)] = ()
    max_tokens: PositiveInt | None = None
    base_url: ByModel = ()
    prompts: Path | None = None
    held_out: bool = False

    # These say how much is asked, and how, but not what: changing them resumes the same run.
    problems: int = Field(default=20, ge=1, le=MAX_PROBLEMS)
    samples: int = Field(default=5, ge=1, le=MAX_SAMPLES)
    api_key_env: ByModel = ()
    concurrency: int | None = Field(default=None, ge=1, le=MAX_CONCURRENCY)
    timeout: float = Field(default=Connection.timeout, gt=0, allow_inf_nan=False)
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    price: Annotated[tuple[str, ...], BeforeValidator(by_model.read_prices)] = ()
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
        url, key = (by_model.value_for(model, s) for s in (self.base_url, self.api_key_env))
        return Connection(url, key, self.timeout, self.device)

    def stored(self) -> dict[str, Any]:
        """For `run.json`: no key, and a plain value where there is only one size or server."""
        pairs = map(by_model.split, self.base_url)
        urls = [by_model.joined(model, public_url(url) or "") for model, url in pairs]
        lists: dict[str, list[Any]] = {"size": list(self.size), "base_url": urls}
        plain = {name: own if own[1:] else next(iter(own), None) for name, own in lists.items()}
        return self.model_dump(mode="json", exclude={"api_key_env"}) | plain
