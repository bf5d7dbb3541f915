"""The depth at which a model's Hit@1 falls to 50%, from the cells of an ordinary run."""

from collections.abc import Mapping, Sequence
from math import ceil, floor
from typing import Any, Literal, NamedTuple

from icl_harness.results.labels import Labelled, curves_of
from icl_harness.results.posterior import Crossing, Tally


class BreakingPoint(NamedTuple):
    # Among the depths that were tried. With `token_limit`, cut replies hide where it is.
    place: Literal["before", "within", "past", "token_limit"]
    depth: float | None
    interval: tuple[int | None, int | None]  # an end that they cannot bound is None


def measured(curve: Sequence[Labelled]) -> list[Labelled]:
    return [cell for cell in curve if "1" in cell.summary["hit"]]


def breaking_point(curve: Sequence[Labelled]) -> BreakingPoint | None:
    """None with fewer than two depths."""
    scores = {c.x: (c.summary["hit"]["1"], c.summary["problems_at"]["1"]) for c in measured(curve)}
    scores.pop(0, None)  # the curves are in log depth
    cut = {
        cell.x: cell.summary["errors"].get("truncated", 0) / cell.summary["samples"]
        for cell in measured(curve)
    }
    return crossing(scores, cut) if len(scores) > 1 else None


def crossing(
    scores: Mapping[int, tuple[float, int]], cut: Mapping[int, float] | None = None
) -> BreakingPoint:
    """From each depth's Hit@1 and problems. Replies to one problem are alike, and count as one.

    `cut` is the share of each depth's replies that the token limit cut before any false line.
    """
    first, last, tallies = min(scores), max(scores), {}
    for depth, (rate, problems) in scores.items():
        right = round(rate * problems)
        truncated = min(round((cut or {}).get(depth, 0) * problems), problems - right)
        tallies[depth] = Tally(right, problems - right - truncated, truncated)
    bounds, holds = Crossing(tallies, last), [rate >= 0.5 for rate, _ in scores.values()]
    found = bounds.measured
    low = min(floor(found.low), last) if found.low >= first and any(holds) else None
    high = max(ceil(bounds.high), first) if bounds.high <= last and not all(holds) else None
    if bounds.is_cut:
        return BreakingPoint("token_limit", None, (low, None))
    if all(holds) or (any(holds) and found.median > last):
        return BreakingPoint("past", None, (low, high))
    if not any(holds) or found.median < first:
        return BreakingPoint("before", None, (low, high))
    return BreakingPoint("within", round(found.median, 1), (low, high))


def breaking_points(cells: Sequence[Labelled]) -> list[dict[str, Any]]:
    """For `report --json`."""
    return [
        {name: curve[0].summary[name] for name in ("task", "model", "style")}
        | {"label": curve[0].series, "axis": curve[0].axis}
        | point._asdict()
        for curve in curves_of(cell for cell in cells if cell.is_ordinary)
        if (point := breaking_point(curve))
    ]
