"""Hit@k, and the intervals of a rate and of a paired difference."""

from collections.abc import Sequence
from math import comb, fsum, sqrt
from statistics import NormalDist

ALPHA = 0.05  # the chance that an interval misses


def z_for(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha / 2)


_Z = z_for(ALPHA)


def hit_at(k: int, samples: int, right: int) -> float:
    """The chance that k of a problem's samples, drawn without replacement, include a right one."""
    return 1 - comb(samples - right, k) / comb(samples, k)


def interval(rate: float, count: float) -> tuple[float, float]:
    """Wilson's 95% interval for a mean of `count` values between 0 and 1.

    It takes the largest variance that such values can have, so it errs on the wide side,
    and it does not collapse to a point at 0 or 1.
    """
    weight = _Z**2 / count
    centre = (rate + weight / 2) / (1 + weight)
    reach = sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return (0.0 if rate == 0 else centre - reach, 1.0 if rate == 1 else centre + reach)


def difference_interval(differences: Sequence[float], alpha: float = ALPHA) -> tuple[float, float]:
    """Bonett and Price's interval: Wald's, after adding one win and one loss.

    It does not collapse to a point where the two models agree on every problem.
    """
    count, total = len(differences) + 2, fsum(differences)
    centre = total / count
    variance = (fsum(d * d for d in differences) + 2) / count - centre**2
    reach = z_for(alpha) * sqrt(variance / count)
    return max(centre - reach, -1.0), min(centre + reach, 1.0)
