"""For how many steps a trace stays true: hazard, survival and the horizon, within one cell."""

from dataclasses import dataclass
from math import ceil, log
from typing import Any

import numpy as np
import pandas as pd

from icl_harness.results.estimates import interval
from icl_harness.results.trends import Trend, trend

_HALF = 0.5 - 1e-9  # a product of rates that is exactly a half has not fallen below it
_RESAMPLES = 400


@dataclass(frozen=True)
class Survival:
    """Each list has an entry for every step, from 1."""

    at_risk: list[int]  # replies that write the step with no false one before
    hazard: list[float]
    rates: list[float]  # Kaplan and Meier's
    low: list[float]
    high: list[float]
    trend: Trend | None  # of the odds of a false step, each time that its number doubles
    pooled_hazard: float

    @property
    def horizon(self) -> int | None:
        """The first step after which fewer than half of the traces are true."""
        return _first_below_half(self.rates)

    @property
    def horizon_interval(self) -> tuple[int, int | None]:
        """Open above where the traces end too soon to tell."""
        return _first_below_half(self.low) or len(self.low) + 1, _first_below_half(self.high)

    @property
    def horizon_if_constant(self) -> int | None:
        """An extrapolation, which holds only if the hazard is flat."""
        if self.pooled_hazard in (0, 1):
            return int(self.pooled_hazard) or None
        return ceil(log(_HALF) / log(1 - self.pooled_hazard))


def survival_as_json(curve: Survival | None) -> dict[str, Any]:
    def by_step(name: str) -> dict[int, Any]:
        return dict(enumerate(getattr(curve, name, []), 1))

    return {
        "at_risk": by_step("at_risk"),
        "hazard": by_step("hazard"),
        "hazard_trend": curve and curve.trend and curve.trend.as_json(),
        "survival": by_step("rates"),
        "horizon": curve and curve.horizon,
        "horizon_interval": curve and curve.horizon_interval,
        "horizon_if_constant": curve and curve.horizon_if_constant,
    }


def survival(problems: pd.Series, steps: pd.Series, ends_false: pd.Series) -> Survival | None:
    """Each reply has its steps up to the first false one. One with none is censored at its end."""
    if not (longest := int(steps.to_numpy().max(initial=0))):
        return None
    which, names = pd.factorize(problems)
    ended, false = np.zeros((2, len(names), longest + 1))  # by problem and step
    np.add.at(ended, (which, steps.to_numpy(int)), 1)
    np.add.at(false, (which, steps.to_numpy(int)), ends_false.to_numpy(float))
    at_risk, false = ended[:, ::-1].cumsum(axis=1)[:, -2::-1], false[:, 1:]
    hazard = false.sum(axis=0) / at_risk.sum(axis=0)
    rates = (1 - hazard).cumprod()
    low, high = zip(*map(interval, rates, _worth(at_risk, false, rates)), strict=True)
    problem, step = at_risk.nonzero()
    return Survival(
        at_risk.sum(axis=0).astype(int).tolist(),
        hazard.tolist(),
        rates.round(10).tolist(),
        np.minimum.accumulate(low).tolist(),
        np.minimum.accumulate(high).tolist(),
        trend(np.log2(step + 1), false[problem, step], at_risk[problem, step], problem),
        float(false.sum() / at_risk.sum()),
    )


def _worth(at_risk: np.ndarray, false: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """How many independent replies each step's survival is worth, by resampling whole problems."""
    count = len(at_risk)
    drawn = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES)
    spread = (1 - drawn @ false / np.maximum(drawn @ at_risk, 1)).cumprod(axis=1).var(axis=0)
    before = np.concatenate([[1], rates[:-1]])
    # Where no resample differs, nothing shows that a problem's replies are worth more than one.
    least, most = (at_risk > 0).sum(axis=0) / before, at_risk.sum(axis=0) / before
    least = np.minimum(least, count)
    varies = (spread > 1e-12) & (rates > 0)
    worth = np.divide(rates * (1 - rates), spread, out=least, where=varies)
    return np.asarray(np.minimum(worth, most))


def _first_below_half(rates: list[float]) -> int | None:
    return next((step for step, rate in enumerate(rates, 1) if rate < _HALF), None)
