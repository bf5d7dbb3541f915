"""Rates of a whole run, estimated from the replies that an audit drew from its strata.

A rate is each stratum's audited share, weighted by the stratum's share of the run. Its interval
is the middle 95% of seeded draws of both kinds of share. `benchmarks/audit_coverage.py` tests it.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")

_DRAWS, _PRIOR = 2_000, 0.5


class Seen(NamedTuple, Generic[T]):
    problem: Hashable
    facts: T  # what the grader found in the reply, and what the checker did
    weight: float = 1.0  # a reply on which graders are tied is shared among their grades


class Sampled(NamedTuple, Generic[T]):
    """A stratum: how many replies it has, and at least one of them that was graded."""

    size: int
    seen: Sequence[Seen[T]]


class Estimate(NamedTuple):
    rate: float
    interval: tuple[float, float]


def estimate(
    strata: Sequence[Sampled[T]],
    problems: int,
    has: Callable[[T], bool],
    among: Callable[[T], bool] | None = None,
    certain: Sequence[bool | None] | None = None,
) -> Estimate | None:
    """The share that `has` a property, `among` some replies. None if no such reply was seen.

    `problems` counts those of the whole run. `certain` says for each stratum whether all of its
    replies have the property, or none, where that is known without an audit.
    """
    random = np.random.default_rng(0)
    sizes = np.array([stratum.size for stratum in strata])
    shares = sizes / sizes.sum()
    weights = random.dirichlet(problems * shares + _PRIOR, _DRAWS).T  # (stratum, draw)
    # Each stratum's replies fall into three classes: with the property, without it, and aside.
    seen = np.array([_classes(stratum, has, among) for stratum in strata])  # (stratum, class)
    counted = shares @ (seen / seen.sum(axis=1, keepdims=True))
    if not counted[:2].any():
        return None
    rate = float(counted[0] / counted[:2].sum())
    possible = np.ones_like(seen)
    if certain is not None and len(set(certain)) > 1:  # else the run may lack the others by chance
        possible[:, :2] = [(known is not False, known is not True) for known in certain]
    possible[:, 2] = among is not None
    real = np.zeros((*seen.shape, _DRAWS))  # (stratum, class, draw)
    real[seen > 0] = [random.standard_gamma(count, _DRAWS) for count in seen[seen > 0]]

    def limit(quantile: float, without: int) -> float:
        # Half a reply is imagined in each class, but only where that widens the interval.
        # Imagined in all, it would lift the lower limit of a rare kind above the truth.
        imagined = possible * (np.arange(3) != without)
        drawn = real + imagined[:, :, None] * _half_replies(len(strata))
        having, lacking, _ = np.einsum("sd,scd->cd", weights / drawn.sum(axis=1), drawn)
        return float(np.quantile(having / (having + lacking), quantile))

    return Estimate(rate, (min(limit(0.025, 0), rate), max(limit(0.975, 1), rate)))


@cache
def _half_replies(strata: int) -> np.ndarray:
    return np.random.default_rng(1).standard_gamma(_PRIOR, (strata, 3, _DRAWS))


def _classes(
    stratum: Sampled[T], has: Callable[[T], bool], among: Callable[[T], bool] | None
) -> np.ndarray:
    """Replies to one problem are much alike, so the counts add up to the distinct problems."""
    counts = np.zeros(3)
    for _, facts, weight in stratum.seen:
        counts[2 if among and not among(facts) else 0 if has(facts) else 1] += weight
    return counts * len({seen.problem for seen in stratum.seen}) / float(counts.sum())
