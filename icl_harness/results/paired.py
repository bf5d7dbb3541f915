"""Differences in Hit@k between two models or two levels of a setting, problem by problem."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

from icl_harness.results.draws import Estimate, Scores, averaged, by_problem, difference, minus
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.metrics import Results, hits_by_cell
from icl_harness.running.spec import AXES


@dataclass(frozen=True)
class Comparison:
    """`first` minus `second`, at one depth or over several."""

    pairs: Sequence[tuple[Labelled, Labelled]]
    scores: dict[str, Scores]  # for each k, of each problem that both have k verdicts on

    @cached_property
    def differences(self) -> dict[str, list[float]]:
        return {k: list(by_problem(own).values()) for k, own in self.scores.items()}

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {k: difference(own) for k, own in self.scores.items()}

    def interval(self, k: str) -> tuple[float, float]:
        return self.estimates[k].low, self.estimates[k].high

    @property
    def first(self) -> Labelled:
        return self.pairs[0][0]

    @property
    def second(self) -> Labelled:
        return self.pairs[0][1]

    def mean(self, k: str) -> float:
        return self.estimates[k].mean

    def better(self, k: str) -> Labelled | None:
        """The side that is ahead by more than chance explains."""
        low, high = self.interval(k)
        return self.first if low > 0 else self.second if high < 0 else None

    def as_json(self) -> dict[str, Any]:
        def side(cells: Sequence[Labelled]) -> dict[str, Any]:
            stored = (draw for cell in cells for draw in cell.each_draw)
            where = [{name: cell.summary[name] for name in ("run", "cell")} for cell in stored]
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
            "interval": {k: self.interval(k) for k in self.differences},
        }


def compare(cells: Sequence[Labelled]) -> list[Comparison]:
    """Every two series with problems in common: at each depth, and then over all of them."""
    cells = [cell for cell in cells if cell.is_ordinary]
    hits = {cell: {k: _hits(cell, int(k)) for k in cell.summary["hit"]} for cell in cells}

    def at_each_depth(first: list[Labelled], second: list[Labelled]) -> Iterator[Comparison]:
        for one, other in ((a, b) for a in first for b in second if a.x == b.x):
            found = {
                k: minus(own, hits[other][k]) for k, own in hits[one].items() if k in hits[other]
            }
            if any(found.values()):
                yield Comparison([(one, other)], {k: d for k, d in found.items() if d})

    comparisons = []
    for group in grouped(cells, lambda cell: (cell.task, cell.style, cell.axis)).values():
        for first, second in combinations(grouped(group, lambda cell: cell.series).values(), 2):
            if _are_confounded(first[0], second[0]):
                continue
            comparisons += (parts := list(at_each_depth(first, second)))
            if len(parts) > 1:
                ks = dict.fromkeys(k for part in parts for k in part.scores)
                pooled = {k: averaged([p.scores[k] for p in parts if k in p.scores]) for k in ks}
                comparisons.append(Comparison([part.pairs[0] for part in parts], pooled))
    return comparisons


def _hits(cell: Labelled, k: int) -> Scores:
    """By the seed of each draw of examples. The depth is part of a problem's name."""
    seeds = {draw.summary["cell"]: draw.cell.example_seed for draw in cell.each_draw}
    return {
        seeds[name]: {(cell.x, problem): hit for problem, hit in hits.items()}
        for name, hits in hits_by_cell(cell.samples, k).items()
    }


def _differing(one: Labelled, other: Labelled) -> set[str]:
    shared = one.settings.keys() & other.settings.keys()
    return {name for name in shared if one.settings[name] != other.settings[name]}


def _swept(one: Labelled, other: Labelled) -> set[str]:
    return {name for name in _differing(one, other) if name in AXES and AXES[name].title}


def _are_confounded(one: Labelled, other: Labelled) -> bool:
    """In a run that crosses settings, a pair differs in only one of them, or in its model."""
    swept = _swept(one, other)
    if "rules" in swept and one.cell.shots == other.cell.shots:  # the default follows the rules
        swept.discard("shots")
    return one.results is other.results and len(swept) + (one.model != other.model) > 1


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
    """A difference from the ceiling only repeats Hit@k, and a sweep has findings of its own."""

    def is_of_a_sweep(one: Labelled, other: Labelled) -> bool:
        swept = _swept(one, other)
        is_all = swept == _differing(one, other) and (
            len(swept) == 1 or one.results is other.results
        )
        return one.model == other.model and bool(swept) and is_all

    others = (c for c in comparisons if not is_of_a_sweep(c.first, c.second))
    return [c for c in others if not (c.first.is_ceiling or c.second.is_ceiling)]
