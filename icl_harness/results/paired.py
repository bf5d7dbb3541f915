"""Differences in Hit@k between two models, problem by problem."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import fsum
from typing import Any

from icl_harness.results.estimates import difference_interval
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.metrics import Results, hits_by_problem


@dataclass(frozen=True)
class Comparison:
    """`first` minus `second`, at one depth or over several."""

    pairs: Sequence[tuple[Labelled, Labelled]]
    differences: dict[str, list[float]]  # for each k, of each problem that both have k verdicts on

    @property
    def first(self) -> Labelled:
        return self.pairs[0][0]

    @property
    def second(self) -> Labelled:
        return self.pairs[0][1]

    def mean(self, k: str) -> float:
        return round(fsum(self.differences[k]) / len(self.differences[k]), 10) + 0.0  # never -0

    def better(self, k: str) -> Labelled | None:
        """The side that is ahead by more than chance explains."""
        low, high = difference_interval(self.differences[k])
        return self.first if low > 0 else self.second if high < 0 else None

    def as_json(self) -> dict[str, Any]:
        def side(cells: Sequence[Labelled]) -> dict[str, Any]:
            where = [{name: cell.summary[name] for name in ("run", "cell")} for cell in cells]
            return {"model": cells[0].summary["model"], "label": cells[0].series, "cells": where}

        first, second = zip(*self.pairs, strict=True)
        return {
            "task": self.first.task,
            "style": self.first.style,
            "depths": [cell.summary["depth"] for cell in first],
            "first": side(first),
            "second": side(second),
            "problems": {k: len(values) for k, values in self.differences.items()},
            "difference": {k: self.mean(k) for k in self.differences},
            "interval": {k: difference_interval(d) for k, d in self.differences.items()},
        }


def compare(cells: Sequence[Labelled]) -> list[Comparison]:
    """Every two series with problems in common: at each depth, and then over all of them."""
    cells = [cell for cell in cells if cell.is_ordinary]
    hits = {c: {k: hits_by_problem(c.samples, int(k)) for k in c.summary["hit"]} for c in cells}

    def at_each_depth(first: list[Labelled], second: list[Labelled]) -> Iterator[Comparison]:
        for one, other in ((a, b) for a in first for b in second if a.x == b.x):
            both = ((k, mine, hits[other].get(k, {})) for k, mine in hits[one].items())
            found = {k: [a[p] - b[p] for p in a if p in b] for k, a, b in both}
            if any(found.values()):
                yield Comparison([(one, other)], {k: d for k, d in found.items() if d})

    comparisons = []
    for group in grouped(cells, lambda cell: (cell.task, cell.style, cell.axis)).values():
        for first, second in combinations(grouped(group, lambda cell: cell.series).values(), 2):
            comparisons += (parts := list(at_each_depth(first, second)))
            if len(parts) > 1:
                ks = dict.fromkeys(k for part in parts for k in part.differences)
                pooled = {k: [d for p in parts for d in p.differences.get(k, [])] for k in ks}
                comparisons.append(Comparison([part.pairs[0] for part in parts], pooled))
    return comparisons


def unlike_prompts(runs: Sequence[Results]) -> list[str]:
    """A warning for each file that differs between runs, since no setting would show that."""
    texts: dict[str, set[str]] = {}
    for manifest in (results.run.manifest for results in runs):
        files = {f"task {name}": s.text + s.settings for name, s in manifest.tasks.items()}
        files |= {f"template {name}": text for name, text in manifest.templates.items()}
        for name, text in files.items():
            texts.setdefault(name, set()).add(text)
    return [
        f"The runs have different texts of the {name}, so their prompts may differ too."
        for name, found in texts.items()
        if len(found) > 1
    ]


def between_models(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """A difference from the ceiling only repeats Hit@k."""
    return [c for c in comparisons if not (c.first.is_ceiling or c.second.is_ceiling)]
