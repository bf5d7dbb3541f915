"""How often an answer that is asked for at once is the one that the whole reply gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import fsum
from typing import Any

import pandas as pd

from icl_harness.results.estimates import interval
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.prefixed import intervention_of, mean_of, shared_keys, with_prefixes
from icl_harness.results.steps import Share, share


@dataclass(frozen=True)
class EarlyAnswers:
    """The cuts of one cell's replies, in order of their share."""

    cells: Sequence[Labelled]

    @cached_property
    def area(self) -> tuple[float, float, float] | None:
        """Between the curve and 1, with its interval. Near 0, the answer did not need the steps.

        None without the cut at 0. A reply counts if all its cuts were answered.
        """
        rows, reply = with_prefixes(self.cells), ["input", "original"]
        rows = rows[rows.groupby(reply)["cell"].transform("size") == len(self.cells)]
        if intervention_of(self.cells[0]).at > 0 or rows.empty:
            return None
        areas = [_area(own) for _, own in rows.groupby(reply)]
        mean = round(sum(areas) / len(areas), 10)
        return mean, *interval(mean, rows["input"].nunique())

    def as_json(self) -> list[dict[str, Any]]:
        area = {"area": self.area and self.area[0], "area_interval": self.area and self.area[1:]}
        return [shared_keys(cell) | _figures(cell) | area for cell in self.cells]


def _area(cuts: pd.DataFrame) -> float:
    """By trapezoids, against the share of lines really kept. All of them give the same answer."""
    differs = 1 - cuts["same_answer"].astype(float).groupby(cuts["share"]).mean()
    points = sorted(({1.0: 0.0} | dict(zip(differs.index, differs, strict=True))).items())
    return fsum((right - left) * (a + b) / 2 for (left, a), (right, b) in pairwise(points))


def share_of(cell: Labelled, column: str) -> Share | None:
    rows = cell.samples
    return share(rows, rows[column].astype(bool), pd.Series(1, rows.index))


def _figures(cell: Labelled) -> dict[str, Any]:
    rows, same = with_prefixes([cell]), share_of(cell, "same_answer")
    return {
        "same_answer": same and same.rate,
        "interval": same and (same.low, same.high),
        "right": mean_of(rows["answer_correct"]),
        "right_in_full": mean_of(rows["was_right"]),
        "no_answer": int(rows["answer"].isna().sum()),
        "went_on": int(rows["went_on"].sum()),
        "thinking_cut": int(rows["is_thinking"].sum()),
    }


def early_answers(cells: Sequence[Labelled]) -> list[EarlyAnswers]:
    def curve(cell: Labelled) -> tuple[str, str]:
        return cell.summary["run"], cell.cell.model_dump_json(exclude={"intervention": {"at"}})

    cut = [c for c in cells if c.cell.intervention and c.cell.intervention.source]
    cut.sort(key=lambda cell: intervention_of(cell).at)
    return list(map(EarlyAnswers, grouped(cut, curve).values()))
