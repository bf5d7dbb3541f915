"""What an analysis returns: its numbers, and the sections of its page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, NamedTuple

from scipy import stats

from icl_harness.pages.page import Section
from icl_harness.results.estimates import interval


class Findings(NamedTuple):
    numbers: dict[str, Any]
    sections: list[Section]
    right: list[bool]  # whether the network is right, for each problem that was drawn


@dataclass(frozen=True)
class Estimate:
    """With a 95% interval over `count` problems."""

    value: float
    low: float
    high: float
    count: int

    def __str__(self) -> str:
        value, low, high = (f"{100 * x:z.1f}" for x in (self.value, self.low, self.high))
        return f"{value}% [{low}, {high}]"


def rate(values: Sequence[float]) -> Estimate | None:
    """The mean of values between 0 and 1. None if there are none."""
    if not values:
        return None
    value = min(fmean(values), 1)
    return Estimate(value, *interval(value, len(values)), len(values))


def mean(values: Sequence[float]) -> Estimate:
    """The mean of two or more unbounded values, with Student's interval."""
    reach = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return Estimate(fmean(values), fmean(values) - reach, fmean(values) + reach, len(values))


def cell(estimate: Estimate | None) -> str:
    return "–" if estimate is None else str(estimate)


def plain(numbers: Any) -> Any:
    """As JSON can hold them."""
    if isinstance(numbers, Estimate):
        return plain(asdict(numbers))
    if isinstance(numbers, dict):
        return {key: plain(value) for key, value in numbers.items()}
    if isinstance(numbers, list | tuple):
        return [plain(value) for value in numbers]
    return round(numbers, 5) + 0.0 if isinstance(numbers, float) else numbers
