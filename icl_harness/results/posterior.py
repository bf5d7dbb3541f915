"""Where Hit@1 crosses 50%, given the answers at each depth: a posterior over a grid of curves.

Each curve is a logistic in log depth, from a ceiling down to a floor, placed by its crossing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np
from numpy.typing import NDArray

Grid = NDArray[np.float32]  # (shape, crossing)

# From a decline over orders of magnitude to a step between two neighbouring depths.
_SLOPES = (0.7, 1.2, 2, 3, 5, 8, 14, 30, 100, 1000)
_CEILINGS = (0.995, 0.95, 0.85, 0.72, 0.6, 0.53)  # models slip even on easy problems
_FLOORS = (0.005, 0.05, 0.2, 0.35, 0.47)  # and guess well where there are few answers
_BEYOND = 4  # times the deepest depth allowed, up to which crossings are considered


@dataclass
class Tally:
    """The calls at one depth."""

    right: int = 0
    wrong: int = 0
    truncated: int = 0  # cut by the token limit with no false line, and so wrong for Hit@1
    failed: int = 0
    unchecked: int = 0  # past the checker's limits

    @property
    def scored(self) -> int:
        return self.right + self.wrong + self.truncated

    @property
    def calls(self) -> int:
        return self.scored + self.failed + self.unchecked


class Posterior:
    def __init__(
        self, tallies: Mapping[int, Tally], deepest: int, *, doubts_cuts: bool = False
    ) -> None:
        """With `doubts_cuts`, a truncated reply may have been either right or wrong."""
        self._edges = _edges(deepest)
        fit = np.zeros_like(_log_chances(1, deepest)[0])
        for depth, tally in tallies.items():
            log_right, log_wrong = _log_chances(depth, deepest)
            if doubts_cuts and tally.truncated:
                fit += _best_fit(tally, log_right, log_wrong)
            else:
                fit += tally.right * log_right + (tally.scored - tally.right) * log_wrong
        prior = np.diff(np.log1p(self._edges))
        weights = np.exp(np.maximum(fit - fit.max(), -50)).sum(axis=0) * prior
        self._shares = np.concatenate([[0], np.cumsum(weights) / weights.sum()])
        self.low, self.median, self.high = self.quantiles([0.025, 0.5, 0.975])

    def quantiles(self, shares: Sequence[float]) -> list[float]:
        return [float(depth) for depth in np.interp(shares, self._shares, self._edges)]


class Crossing:
    """What the answers show, and how much of it the token limit could explain."""

    def __init__(self, tallies: Mapping[int, Tally], deepest: int) -> None:
        answered = max((depth for depth, tally in tallies.items() if tally.scored), default=0)
        self.measured = measured = Posterior(tallies, deepest)
        uncut = Posterior(tallies, deepest, doubts_cuts=True)
        self.high = max(measured.high, uncut.high)
        # Had the cut replies been right, the crossing would lie deeper, or past all that was asked.
        self.is_cut = uncut.median > ceil(measured.high) or measured.high <= answered < uncut.high


def _best_fit(tally: Tally, log_right: Grid, log_wrong: Grid) -> Grid:
    """For each curve, as many of the truncated replies count as right as suits it best."""
    least, most = tally.right / tally.scored, 1 - tally.wrong / tally.scored
    rate = np.exp(log_right).clip(least, most)  # never 0 or 1, as some reply is truncated
    gap = rate * (np.log(rate) - log_right) + (1 - rate) * (np.log1p(-rate) - log_wrong)
    return np.asarray(-tally.scored * gap, np.float32)


def _edges(deepest: int) -> NDArray[np.float64]:
    """Of the cells that a crossing can lie in. No cell has a whole depth inside it below 100."""
    fine, coarse = np.arange(0, 40, 0.25), np.round(40 * 1.01 ** np.arange(700))
    edges = np.unique(np.concatenate([fine, coarse])).astype(np.float64)
    return edges[edges <= _BEYOND * deepest]


@lru_cache(maxsize=128)
def _log_chances(depth: int, deepest: int) -> tuple[Grid, Grid]:
    """Of a right answer and of a wrong one at this depth, on every curve."""
    edges = _edges(deepest)
    crossing = (edges[:-1] + edges[1:]) / 2
    slope, ceiling, floor = (a.reshape(-1, 1) for a in np.meshgrid(_SLOPES, _CEILINGS, _FLOORS))
    shift = np.log((0.5 - floor) / (ceiling - 0.5))  # which makes the curve 50% at the crossing
    logit = slope * np.log(crossing / depth) + shift
    chance = floor + (ceiling - floor) * (1 + np.tanh(logit / 2)) / 2
    return np.log(chance).astype(np.float32), np.log1p(-chance).astype(np.float32)
