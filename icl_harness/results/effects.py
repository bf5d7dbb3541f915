"""What a sweep shows beyond chance: in accuracy, in kinds of error, and in copied faults.

All the findings on one model and task share one 5% chance of being false. Each gets an equal part
of it, and divides that among its comparisons (Bonferroni's correction).
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, takewhile
from statistics import fmean
from typing import Any, NamedTuple

from scipy.special import chdtrc

from icl_harness.results import draws
from icl_harness.results.coverage import known_kinds
from icl_harness.results.draws import Estimate, Scores
from icl_harness.results.estimates import ALPHA
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.sweeps import Level, Measure, Sweep, by_model, scores_of, sweeps_of

_MOST_LEVELS = 16  # of more, so many are compared, evenly spaced
_NEAR = 0.05


@cache
def has_error(*kinds: str) -> Measure:
    return lambda replies: replies["error"].isin(kinds)


@cache
def _has_other_error(*kinds: str) -> Measure:
    return lambda replies: replies["error"].notna() & ~replies["error"].isin(kinds)


class Change(NamedTuple):
    before: Level
    after: Level
    by: Estimate

    def as_json(self) -> dict[str, Any]:
        mean, *bounds = self.by
        levels = {"from": self.before, "to": self.after}
        return levels | {"difference": mean, "interval": bounds, "direction": self.by.direction}


def _changes(
    sweep: Sweep, pairs: Sequence[tuple[Level, Level]], alpha: float, *measure: Measure
) -> list[Change]:
    found = ((pair, sweep.change(*pair, alpha / len(pairs), *measure)) for pair in pairs)
    return [Change(*pair, by) for pair, by in found if by is not None]


@dataclass(frozen=True)
class Effect:
    """Of one setting."""

    sweep: Sweep
    alpha: float  # of each of its findings

    @cached_property
    def _levels(self) -> list[Level]:
        levels = self.sweep.levels
        count = min(len(levels), _MOST_LEVELS)
        return [levels[round(at * (len(levels) - 1) / (count - 1))] for at in range(count)]

    @cached_property
    def changes(self) -> list[Change]:
        """In Hit@1, between every two levels."""
        return _changes(self.sweep, list(combinations(self._levels, 2)), self.alpha)

    def greatest(self, direction: int) -> Change | None:
        """The greatest rise, or fall, that is beyond chance."""
        clear = (change for change in self.changes if change.by.direction == direction)
        return max(clear, key=lambda change: abs(change.by.mean), default=None)

    @property
    def plateau(self) -> Level | None:
        """After a rise: the first level that is near the mean of the later ones.

        No later level beats it beyond chance, but with few problems that alone would say little.
        """
        rises = [change for change in self.changes if change.by.direction > 0]
        if not rises:
            return None
        last_beaten = max(self._levels.index(change.before) for change in rises)
        *others, last = self._levels[last_beaten + 1 :]
        rates = [self.sweep.rate(level).mean for level in (*others, last)]
        near = (v for at, v in enumerate(others) if fmean(rates[at + 1 :]) - rates[at] <= _NEAR)
        return next(near, last)

    @cached_property
    def shifts(self) -> dict[str, Change]:
        """By kind of first error: its greatest change from the first level, if beyond chance."""
        errors = (Counter(cell.summary["errors"]) for cell in self.sweep.every_cell)
        kinds = list(known_kinds(sum(errors, Counter[str]())))
        pairs, shifts = [(self._levels[0], level) for level in self._levels[1:]], {}
        for kind in kinds:
            changes = _changes(self.sweep, pairs, self.alpha / len(kinds), has_error(kind))
            if clear := [change for change in changes if change.by.direction]:
                shifts[kind] = max(clear, key=lambda change: abs(change.by.mean))
        return dict(sorted(shifts.items(), key=lambda item: -abs(item[1].by.mean)))


class Copying(NamedTuple):
    """Examples with one choice of fault, at their greatest share, against correct examples."""

    sweep: Sweep
    kinds: tuple[str, ...]  # those that were planted
    change: Change  # in the share of replies whose first error has one of them
    other_errors: float  # the change in the share with any other first error

    @property
    def is_copied(self) -> bool:
        """A model that faulty examples only confuse makes more errors of every kind."""
        return self.change.by.direction > 0 and self.change.by.mean > self.other_errors


class Spread(NamedTuple):
    """Between draws of examples."""

    widest: Sequence[Labelled]  # the cells of the variant whose draws differ most
    rates: dict[Any, float]  # its Hit@1, by draw
    p_value: float  # over all the variants
    is_beyond_chance: bool


class Study:
    """The sweeps of one model on one task."""

    def __init__(self, cells: Sequence[Labelled]) -> None:
        self.cells, sweeps = cells, sweeps_of(cells)
        self._faults = next((s for s in sweeps if s.setting == "example_faults"), None)
        self._drawn = [cell for cell in cells if len(cell.draws) > 1]
        findings = 2 * len(sweeps) + bool(self._faults) + bool(self._drawn)
        self._alpha = ALPHA / max(findings, 1)
        self.effects = [Effect(sweep, self._alpha) for sweep in sweeps]

    @cached_property
    def copying(self) -> list[Copying]:
        if self._faults is None or self._faults.levels[0] != 0:
            return []
        found, most = [], self._faults.levels[-1]
        sweeps = self._faults.split(lambda context: context.get("example_fault")).values()
        for sweep in sweeps:
            kinds = planted_in(sweep.at(most))
            alpha = self._alpha / len(sweeps)
            own = sweep.change(0, most, alpha, has_error(*kinds))
            other = sweep.change(0, most, alpha, _has_other_error(*kinds))
            if own and other:
                found.append(Copying(sweep, kinds, Change(0, most, own), other.mean))
        return found

    @cached_property
    def spread(self) -> Spread | None:
        variants = list(grouped(self._drawn, lambda cell: cell.series).values())
        tables = [draws.averaged([scores_of(cell) for cell in own]) for own in variants]
        drawn = [
            (own, table) for own, table in zip(variants, tables, strict=True) if len(table) > 1
        ]
        if not drawn:
            return None
        statistic, freedom = map(sum, zip(*(draws.cochran_q(t) for _, t in drawn), strict=True))
        p_value = float(chdtrc(freedom, statistic)) if freedom else 1.0
        rates = [(own, _by_draw(table)) for own, table in drawn]
        widest = max(rates, key=lambda pair: max(pair[1].values()) - min(pair[1].values()))
        return Spread(*widest, p_value, p_value < self._alpha)

    @cached_property
    def by_example_depth(self) -> dict[int, dict[int, list[Labelled]]]:
        """The cells at each depth of examples, by the depth of their problems."""
        given = (c for c in self.cells if c.cell.example_depth is not None and c.axis == "depth")
        groups = grouped(sorted(given, key=lambda c: c.x), lambda c: c.cell.example_depth or 0)
        curves = {depth: grouped(groups[depth], lambda c: c.x) for depth in sorted(groups)}
        return {depth: curve for depth, curve in curves.items() if len(curve) > 1}

    @cached_property
    def reach(self) -> dict[int, int | None]:
        """By depth of examples: the depth up to which Hit@1 stays at 50% or more."""

        def last_held(curve: dict[int, list[Labelled]]) -> int | None:
            return max(takewhile(lambda x: pooled_rate(curve[x]).mean >= 0.5, curve), default=None)

        return {depth: last_held(curve) for depth, curve in self.by_example_depth.items()}

    def as_json(self) -> dict[str, Any]:
        first, spread = self.cells[0], self.spread
        return {name: first.summary[name] for name in ("task", "model", "style")} | {
            "settings": list(map(_effect_as_json, self.effects)),
            "copying": [
                {"kinds": found.kinds, "is_copied": found.is_copied} | found.change.as_json()
                for found in self.copying
            ],
            "draws": spread
            and {
                "label": spread.widest[0].series,
                "hit": spread.rates,
                "p_value": spread.p_value,
                "is_beyond_chance": spread.is_beyond_chance,
            },
            "reach": self.reach,
        }


def planted_in(cells: Sequence[Labelled]) -> tuple[str, ...]:
    entries = (draw.entry for cell in cells for draw in cell.each_draw)
    return tuple(sorted({kind for entry in entries for kind in entry.example_faults}))


def pooled_rate(cells: Sequence[Labelled]) -> Estimate:
    return draws.rate(draws.averaged([scores_of(cell) for cell in cells]))


def _by_draw(scores: Scores) -> dict[Any, float]:
    return {draw: round(fmean(own.values()), 10) for draw, own in scores.items()}


def _effect_as_json(effect: Effect) -> dict[str, Any]:
    sweep = effect.sweep

    def levels() -> Iterator[dict[str, Any]]:
        for level in sweep.levels:
            hit, *bounds = sweep.rate(level)
            ids = [draw.summary["cell"] for cell in sweep.at(level) for draw in cell.each_draw]
            counts = {"samples": sweep.replies(level), "cells": ids}
            yield {"level": level, "hit": hit, "interval": bounds} | counts

    return {
        "setting": sweep.setting,
        "levels": list(levels()),
        "changes": [change.as_json() for change in effect.changes],
        "plateau": effect.plateau if sweep.setting == "shots" else None,
        "kinds": {kind: change.as_json() for kind, change in effect.shifts.items()},
    }


def studies_of(cells: Sequence[Labelled]) -> list[Study]:
    """For each model and task in which the prompt was varied."""
    studies = map(Study, by_model(cells))
    return [study for study in studies if study.effects or study.spread or study.reach]
