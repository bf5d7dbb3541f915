"""How often the intervals of the horizon, the trends and a paired loss cover the truth.

Replies are simulated from known rates. Problems differ in difficulty where a case says `uneven`.
The last cases count how often the verdict names the habit, which takes enough problems.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from icl_harness.results.estimates import difference_interval
from icl_harness.results.horizon import Survival, survival
from icl_harness.results.trends import Trend, trend

Random = np.random.Generator
STEPS = np.arange(1, 25)
# The odds of a false step are multiplied by the second number when the step's number doubles.
HAZARDS = {"constant": (-2.3, 1.0), "rising": (-4.5, 2.2), "low": (-3.8, 1.0)}
CAUSES = {"depth": (0.4, 1.0), "size": (1.0, 0.2)}  # what a level and a doubling do to the odds
GRID = [(depth, size) for size in (15, 31) for depth in range(4, 9) if 2**depth > size]


def _traces(random: Random, hazards: np.ndarray, samples: int) -> Survival:
    """`hazards` has a row for each problem. A fifth of the replies stop at a random step."""
    problem = np.arange(len(hazards)).repeat(samples)
    is_false = random.random((len(problem), len(STEPS))) < hazards[problem]
    first = np.where(is_false.any(axis=1), is_false.argmax(axis=1) + 1, np.inf)
    stops = random.random(len(problem)) < 0.2
    length = np.where(stops, random.choice(STEPS, len(problem)), len(STEPS))
    columns = (problem, np.minimum(first, length), first <= length)
    return survival(*map(pd.Series, columns))


def _hazard(name: str) -> np.ndarray:
    start, factor = HAZARDS[name]
    return expit(start + np.log(factor) * np.log2(STEPS))


def horizon(name: str, ease: list[float], problems: int, samples: int, random: Random) -> bool:
    kinds = np.outer(ease, _hazard(name)).clip(max=1)
    below = (1 - kinds).cumprod(axis=1).mean(axis=0) < 0.5
    truth = below.argmax() + 1 if below.any() else np.inf
    low, high = _traces(random, random.choice(kinds, problems), samples).horizon_interval
    return low <= truth <= (high or np.inf)


def hazard_trend(name: str, problems: int, samples: int, random: Random) -> bool:
    found = _traces(random, np.tile(_hazard(name), (problems, 1)), samples).trend
    return found is None or found.low <= HAZARDS[name][1] <= found.high


def _effects(
    factors: tuple[float, float], alike: bool, problems: int, samples: int, random: Random
) -> Callable[[int], Trend | None]:
    """Of depth (0) and size (1). With `alike`, a problem's samples agree, as at temperature 0."""
    depth, size = np.repeat(GRID, problems * samples, axis=0).T
    xs, problem = (depth - 6, np.log2(size) - 4.5), np.arange(len(depth)) // samples
    luck = random.random(len(depth))[problem if alike else ...]
    right = (luck < expit(0.3 + np.log(factors) @ xs)).astype(int)
    return lambda which: trend(xs[which], right, np.ones(len(depth)), problem, xs[1 - which])


def effect(which: int, factors: tuple[float, float], *trial: Any) -> bool:
    found = _effects(factors, *trial)(which)
    return found is None or found.low <= factors[which] <= found.high


def names_the_cause(factors: tuple[float, float], *trial: Any) -> bool:
    found = map(_effects(factors, False, *trial), (0, 1))
    return [bool(own and own.direction < 0) for own in found] == [factor < 1 for factor in factors]


def names_the_trend(name: str, problems: int, samples: int, random: Random) -> bool:
    found = _traces(random, np.tile(_hazard(name), (problems, 1)), samples).trend
    return (found.direction if found else 0) == (HAZARDS[name][1] > 1)


def loss(problems: int, samples: int, random: Random) -> bool:
    clean = random.beta(4, 1, problems)
    clean, planted = (random.binomial(samples, rate) / samples for rate in (clean, clean / 4))
    low, high = difference_interval(clean - planted)
    return low <= 0.8 - 0.2 <= high


CASES: dict[str, Callable[[int, int, Random], bool]] = {
    **{f"horizon, {name} hazard": partial(horizon, name, [1]) for name in HAZARDS},
    **{f"horizon, {name} hazard, uneven": partial(horizon, name, [0.3, 3]) for name in HAZARDS},
    **{f"trend of a {name} hazard": partial(hazard_trend, name) for name in HAZARDS},
    **{
        f"effect of {name}, hurt by {cause}{', alike' * alike}": partial(effect, which, true, alike)
        for which, name in enumerate(("depth", "size"))
        for cause, true in CAUSES.items()
        for alike in (False, True)
    },
    "paired loss": loss,
    **{f"told apart: {n} hazard": partial(names_the_trend, n) for n in ("constant", "rising")},
    **{f"told apart: hurt by {n}": partial(names_the_cause, true) for n, true in CAUSES.items()},
}


def coverage(case: str, problems: int, samples: int, trials: int = 200, seed: int = 0) -> float:
    random = np.random.default_rng([seed, problems, samples])
    return sum(CASES[case](problems, samples, random) for _ in range(trials)) / trials


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed, sizes = parser.parse_args().seed, [(8, 3), (20, 5)]
    print(f"{'problems × samples':40}", *(f"{p:>4}×{s}" for p, s in sizes))
    for case in CASES:
        print(f"{case:40}", *(f"{coverage(case, *size, seed=seed):6.1%}" for size in sizes))
