"""Scores side by side: their order, paired tests, and series of checkpoints."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any

from icl_harness.results.estimates import ALPHA
from icl_harness.results.labels import grouped
from icl_harness.results.suite_scores import Score

_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


@dataclass(frozen=True)
class Pair:
    first: Score
    second: Score
    wins: int  # problems that only the first got right
    losses: int  # and only the second
    p_value: float  # two-sided, and corrected for the other pairs that were tested with it

    @property
    def is_better(self) -> bool:
        return self.p_value < ALPHA and self.wins > self.losses

    @property
    def is_worse(self) -> bool:
        return self.p_value < ALPHA and self.wins < self.losses

    def as_json(self) -> dict[str, Any]:
        def side(own: Score) -> dict[str, Any]:
            return {"model": own.model, "effort": own.effort, "run": own.run, "score": own.value}

        tests = ("wins", "losses", "p_value", "is_better", "is_worse")
        sides = {"first": side(self.first), "second": side(self.second)}
        return sides | {name: getattr(self, name) for name in tests}


def tested(pairs: Sequence[tuple[Score, Score]]) -> list[Pair]:
    """Every problem weighs the same in a score, so a sign test on them tests the difference.

    A problem at a depth that a model never reached counts as wrong. By Holm's correction, the
    chance of any false alarm among all the pairs stays under ALPHA.
    """
    counts = [(_only(first, second), _only(second, first)) for first, second in pairs]
    raw = [_sign_test(*own) for own in counts]
    corrected, highest = {}, 0.0
    for passed, place in enumerate(sorted(range(len(raw)), key=raw.__getitem__)):
        corrected[place] = highest = max(highest, min(1.0, raw[place] * (len(raw) - passed)))
    return [Pair(*pair, *counts[place], corrected[place]) for place, pair in enumerate(pairs)]


def _only(one: Score, other: Score) -> int:
    return sum(len(own.solved - other.climbs[task].solved) for task, own in one.climbs.items())


def _sign_test(wins: int, losses: int) -> float:
    tail = sum(comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << (wins + losses)))


def rankings(scores: Sequence[Score]) -> list[list[Score]]:
    """The finished ones, best first, in groups that were asked the same prompts."""
    groups: list[list[Score]] = []
    for own in sorted((s for s in scores if s.is_finished), key=lambda s: -s.value):
        alike = next((g for g in groups if all(_were_asked_alike(own, s) for s in g)), None)
        if alike is None:
            groups.append([own])
        else:
            alike.append(own)
    return groups


def _were_asked_alike(one: Score, other: Score) -> bool:
    shared = one.prompts.keys() & other.prompts.keys()
    return one.suite == other.suite and all(one.prompts[p] == other.prompts[p] for p in shared)


def pairs_of(ranking: Sequence[Score]) -> list[Pair]:
    return tested(list(combinations(ranking, 2)))


@dataclass(frozen=True)
class Series:
    name: str  # what the models' names share, with N for their number
    points: Sequence[tuple[float, Score]]  # by that number

    def as_json(self) -> dict[str, Any]:
        points = [{"number": n, "model": s.model, "score": s.value} for n, s in self.points]
        return {"name": self.name, "points": points}


def series_of(ranking: Sequence[Score]) -> list[Series]:
    """Models whose names differ by one number, as checkpoints do. Each joins its longest series."""
    found: defaultdict[str, list[tuple[float, Score]]] = defaultdict(list)
    for own in ranking:
        parts = _NUMBER.split(own.model.rstrip("/"))
        effort = f", effort {own.effort}" if own.effort else ""
        for place in range(1, len(parts), 2):
            name = "".join([*parts[:place], "N", *parts[place + 1 :], effort])
            found[name].append((float(parts[place]), own))
    series, taken = [], set[Score]()
    for name, points in sorted(found.items(), key=lambda item: -len(item[1])):
        free = sorted(((n, own) for n, own in points if own not in taken), key=lambda p: p[0])
        if len(grouped(free, lambda point: point[0])) > 1:
            series.append(Series(name, free))
            taken.update(own for _, own in free)
    return series


def scores_as_json(scores: Sequence[Score]) -> dict[str, Any]:
    groups = rankings(scores)
    return {
        "scores": [own.as_json() for own in scores],
        "score_pairs": [pair.as_json() for group in groups for pair in pairs_of(group)],
        "score_curves": [series.as_json() for group in groups for series in series_of(group)],
    }
