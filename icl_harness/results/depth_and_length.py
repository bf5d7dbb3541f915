"""Whether depth or size makes a problem hard, from cells that vary each with the other fixed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.trends import Trend, trend


@dataclass(frozen=True)
class DepthAndLength:
    """The odds of a right answer, for one task, style and model."""

    label: str  # the model, with the settings other than size that tell it from others
    cells: Sequence[Labelled]
    depth: Trend | None  # for each level more, at one size
    size: Trend | None  # for twice the size, at one depth

    @property
    def left_out(self) -> list[Labelled]:
        return [cell for cell in self.cells if cell.summary["token_limited"]]

    @property
    def hurt_by(self) -> list[str]:
        effects = {"depth": self.depth, "size": self.size}
        return [name for name, effect in effects.items() if effect and effect.direction < 0]

    def as_json(self) -> dict[str, Any]:
        def named(cells: Sequence[Labelled]) -> list[dict[str, Any]]:
            return [{n: c.summary[n] for n in ("run", "cell", "depth", "size")} for c in cells]

        return {name: self.cells[0].summary[name] for name in ("task", "style", "model")} | {
            "label": self.label,
            "cells": named(self.cells),
            "left_out": named(self.left_out),
            "depth": self.depth and self.depth.as_json(),
            "size": self.size and self.size.as_json(),
            "hurt_by": self.hurt_by,
        }


def depth_and_length(cells: Sequence[Labelled]) -> list[DepthAndLength]:
    """A fit for each model that met more than one depth and more than one size."""
    both = [c for c in cells if None not in (c.summary["depth"], c.summary["size"])]
    both = [cell for cell in both if len(cell.samples) and cell.is_ordinary and not cell.is_ceiling]
    groups = grouped(both, lambda cell: (cell.task, cell.style, cell.series_over("size")))
    return [
        _fit(label, own)
        for (_, _, label), own in groups.items()
        if all(len({cell.summary[name] for cell in own}) > 1 for name in ("depth", "size"))
    ]


def _fit(label: str, cells: list[Labelled]) -> DepthAndLength:
    """Cells that the token limit could explain say nothing of either, and are left out."""
    kept = [
        cell.samples.assign(depth=cell.summary["depth"], size=cell.summary["size"])
        for cell in cells
        if not cell.summary["token_limited"]
    ]
    if not kept:
        return DepthAndLength(label, cells, None, None)
    rows = pd.concat(kept, ignore_index=True)
    counts = (rows["answer_correct"].astype(int), np.ones(len(rows)), rows["input"])
    depth = trend(rows["depth"], *counts, fixed=rows["size"])
    size = trend(np.log2(rows["size"]), *counts, fixed=rows["depth"])
    return DepthAndLength(label, cells, depth, size)
