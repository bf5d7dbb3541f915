"""An experiment, as the command line or a program states it."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt

from icl_harness.checking.styles import known_style
from icl_harness.problems.cell import MAX_DEPTH, Depth, PromptOptions
from icl_harness.providers import DEFAULT_MODEL, Connection
from icl_harness.providers.prices import read_rates

T = TypeVar("T")


def _distinct_items(given: Any) -> Any:
    items = list(given) if isinstance(given, list | tuple | range) else [given]
    return [item for index, item in enumerate(items) if item not in items[:index]]


def read_depths(given: Any) -> list[int]:
    depths: list[int] = []
    for part in (
        ",".join(map(str, _distinct_items(given))).split(",") if _distinct_items(given) else []
    ):
        bounds = re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:-|\.\.)\s*(\d{1,9})\s*)?", part)
        if bounds is None or int(bounds[1]) > int(bounds[2] or bounds[1]):
            raise ValueError(f"`{part}` is no depth: write 5, 3-6 or 3,5,8")
        if int(bounds[2] or bounds[1]) > MAX_DEPTH:
            raise ValueError(f"the greatest depth is {MAX_DEPTH:,}")
        depths += range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1)
    return sorted(set(depths))


def _read_prices(given: Any) -> list[str]:
    """Each is `INPUT,OUTPUT` or `MODEL=INPUT,OUTPUT`. A file may also use numbers and a table."""

    def as_text(rates: Any) -> str:
        return ",".join(map(str, rates)) if isinstance(rates, list | tuple) else str(rates)

    if isinstance(given, dict):
        given = [f"{model}={as_text(rates)}" for model, rates in given.items()]
    is_several = isinstance(given, list | tuple) and all(isinstance(item, str) for item in given)
    prices = list(given) if is_several else [as_text(given)]
    for price in prices:
        read_rates(price.rpartition("=")[2])
    return prices


Several = Annotated[tuple[T, ...], BeforeValidator(_distinct_items)]


class RunSpec(PromptOptions):
    """Each field is the flag of that name. Each combination of the lists is a cell."""

    task: Several[str] = Field(min_length=1)
    depth: Annotated[tuple[Depth, ...], BeforeValidator(read_depths)] = ()
    model: Several[str] = Field(default=(DEFAULT_MODEL,), min_length=1)
    style: Several[Annotated[str, AfterValidator(known_style)]] = Field(
        default=("trace",), min_length=1
    )
    effort: Several[str] = ()
    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    max_tokens: PositiveInt | None = None
    base_url: str | None = None
    prompts: Path | None = None
    held_out: bool = False

    # These say how much is asked, and how, but not what: changing them resumes the same run.
    problems: PositiveInt = 20
    samples: PositiveInt = 5
    api_key_env: str | None = None
    concurrency: PositiveInt | None = None
    timeout: float = Field(default=Connection.timeout, gt=0, allow_inf_nan=False)
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    price: Annotated[tuple[str, ...], BeforeValidator(_read_prices)] = ()
    batch: bool = False
    device: str | None = None
    out: Path | None = None

    @property
    def connection(self) -> Connection:
        return Connection(self.base_url, self.api_key_env, self.timeout, self.device)
