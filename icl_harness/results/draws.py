"""Rates and paired differences where each problem was asked with several draws of examples."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import fsum, hypot, sqrt
from statistics import fmean, stdev
from typing import NamedTuple

from icl_harness.results.estimates import ALPHA, difference_interval, interval, z_for

# By draw of examples, and then by problem: a mean over that problem's replies.
Scores = Mapping[Hashable, Mapping[Hashable, float]]


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def direction(self) -> int:
        """Of a difference: 1 or -1 if it is beyond chance, and else 0."""
        return (self.low > 0) - (self.high < 0)


def by_problem(scores: Scores) -> dict[Hashable, float]:
    """Each problem's mean over the draws."""
    return _means(scores.values())


def _means(tables: Iterable[Mapping[Hashable, float]]) -> dict[Hashable, float]:
    values = defaultdict(list)
    for table in tables:
        for problem, value in table.items():
            values[problem].append(value)
    return {problem: fsum(own) / len(own) for problem, own in values.items()}


def rate(scores: Scores) -> Estimate:
    """With its 95% interval, for other problems and other examples like these."""
    values = by_problem(scores).values()
    mean, reach = fmean(values), _reach_over_draws(scores)
    down = up = reach
    if reach and 0 < mean < 1:
        # Near 0 or 1, a draw that is far worse or better is rare, and may not have come up.
        # Wilson's interval of the same precision leans to that side.
        low, high = interval(mean, mean * (1 - mean) * (z_for(ALPHA) / reach) ** 2)
        down, up = max(reach, mean - low), max(reach, high - mean)
    low, high = _joined(mean, interval(mean, len(values)), down, up)
    return Estimate(round(mean, 10), max(low, 0.0), min(high, 1.0))


def difference(differences: Scores, alpha: float = ALPHA) -> Estimate:
    """The interval misses with a chance of `alpha`."""
    values = list(by_problem(differences).values())
    mean, reach = fmean(values), _reach_over_draws(differences) * z_for(alpha) / z_for(ALPHA)
    low, high = _joined(mean, difference_interval(values, alpha), reach, reach)
    return Estimate(round(mean, 10) + 0.0, max(low, -1.0), min(high, 1.0))  # never -0


def _reach_over_draws(scores: Scores) -> float:
    """Half of Student's 95% interval for the mean of the draws."""
    means = [fmean(own.values()) for own in scores.values() if own]
    if len(means) < 2:
        return 0.0
    from scipy.special import stdtrit  # slow to import, and most runs have one draw

    return float(stdtrit(len(means) - 1, 1 - ALPHA / 2)) * stdev(means) / sqrt(len(means))


def _joined(
    mean: float, over_problems: tuple[float, float], down: float, up: float
) -> tuple[float, float]:
    """The two sources of error are independent, so their squares add up."""
    if not (down or up):
        return over_problems
    low, high = over_problems
    return mean - hypot(mean - low, down), mean + hypot(high - mean, up)


def minus(first: Scores, second: Scores) -> Scores:
    """Problem by problem, and draw by draw. A side with none of the other's draws is averaged."""
    shared = [draw for draw in first if draw in second]
    if len(shared) < 2 and len(first) >= len(second):
        second, shared = dict.fromkeys(first, by_problem(second)), list(first)
    elif len(shared) < 2:
        first, shared = dict.fromkeys(second, by_problem(first)), list(second)
    tables = ((draw, first[draw], second[draw]) for draw in shared)
    differences = {draw: {p: a[p] - b[p] for p in a if p in b} for draw, a, b in tables}
    return {draw: own for draw, own in differences.items() if own}


def averaged(parts: Sequence[Scores]) -> Scores:
    """Over the parts that have each problem. A part with one draw stands for them all."""
    draws = dict.fromkeys(draw for part in parts if len(part) > 1 for draw in part) or {0: None}
    spread = [dict.fromkeys(draws, by_problem(p)) if len(p) == 1 else p for p in parts]
    return {draw: _means(part[draw] for part in spread if draw in part) for draw in draws}


def cochran_q(scores: Scores) -> tuple[float, int]:
    """How far the draws differ, and the degrees of freedom of that under chance alone."""
    tables = list(scores.values())
    problems = [p for p in tables[0] if all(p in table for table in tables)]
    means = by_problem(scores)
    within = fsum((table[p] - means[p]) ** 2 for table in tables for p in problems)
    if within < 1e-12:
        return 0.0, 0
    between = fsum(fsum(table[p] - means[p] for p in problems) ** 2 for table in tables)
    return (len(tables) - 1) * between / within, len(tables) - 1
