"""How the odds of an event change with one quantity, while another is held fixed."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, stdtrit

_PRIOR_SPREAD = 10.0  # of log odds: it only keeps a fit finite where a rate is 0 or 1
_USELESS_REACH = np.log(100)  # an interval that holds 1, and is wider than this each way
_MOST_ROUNDS = 100


class Trend(NamedTuple):
    """What the odds are multiplied by, with its 95% interval."""

    factor: float
    low: float
    high: float

    @property
    def direction(self) -> int:
        """1 for a rise and -1 for a fall, or 0 where it could be chance."""
        return (self.low > 1) - (self.high < 1)

    def __str__(self) -> str:
        return "×{} [{}, {}]".format(*self._shown())

    @property
    def in_words(self) -> str:
        return "{} (95% interval: {} to {})".format(*self._shown())

    def _shown(self) -> list[str]:
        return [f"{x:.2f}" if 0.1 <= x < 100 else f"{x:.2g}" for x in self]

    def as_json(self) -> dict[str, Any]:
        return {"odds_ratio": self.factor, "interval": [self.low, self.high]}


def trend(
    x: ArrayLike, events: ArrayLike, chances: ArrayLike, problems: ArrayLike, fixed: ArrayLike = 0
) -> Trend | None:
    """A logistic slope, with a level of its own for each value of `fixed`.

    None where the rows cannot tell: `x` never varies by itself, every chance ends alike, or
    they are too few.
    """
    rows = pd.DataFrame({"x": x, "events": events, "chances": chances, "fixed": fixed})
    rows = rows.assign(problem=np.asarray(problems))[rows["chances"] > 0]
    rows = rows[rows.groupby("fixed")["x"].transform("nunique") > 1]
    count = rows["problem"].nunique()
    if count < 2 or rows["events"].sum() in (0, rows["chances"].sum()):
        return None
    centred = rows["x"] - rows.groupby("fixed")["x"].transform("mean")
    design = np.column_stack([centred / centred.std(), pd.get_dummies(rows["fixed"], dtype=float)])
    weights, residuals, covariance = _fit(design, rows[["events", "chances"]].to_numpy(float))
    # A problem's samples may be much alike, so their pulls on the slope count as one.
    pulls = pd.Series(design @ covariance[0] * residuals).groupby(rows["problem"].to_numpy()).sum()
    variance = max((pulls**2).sum() * count / (count - 1), covariance[0, 0])
    reach = stdtrit(count - 1, 0.975) * np.sqrt(variance)
    if reach > max(abs(weights[0]), _USELESS_REACH * centred.std()):
        return None
    return Trend(*np.exp((weights[0] + reach * np.array([0, -1, 1])) / centred.std()).tolist())


def _fit(design: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By Newton's method: the weights, each row's residual, and the weights' covariance."""
    events, chances = counts.T
    weights, prior = np.zeros(design.shape[1]), np.eye(design.shape[1]) / _PRIOR_SPREAD**2
    for _ in range(_MOST_ROUNDS):
        rates = expit(design @ weights)
        residuals = events - chances * rates
        covariance = np.linalg.inv((design.T * (chances * rates * (1 - rates))) @ design + prior)
        change = covariance @ (design.T @ residuals - prior @ weights)
        if (longest := np.abs(change).max()) < 1e-8:
            break
        weights += change / max(longest, 1)
    return weights, residuals, covariance
