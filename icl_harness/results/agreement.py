"""How far graders agree, with each other and with the checker."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from icl_harness.results.human_grades import AUTOMATIC, UNSURE

_DRAWS = 2_000


class Graded(NamedTuple):
    problem: Hashable  # replies to one problem are much alike
    grades: Mapping[str, str]  # by grader


def agreement(replies: Iterable[Graded]) -> list[dict[str, Any]]:
    """For each pair of graders, over the replies that both decided."""
    pairs: dict[tuple[str, str], list[tuple[str, str]]] = {}
    problems: dict[tuple[str, str], set[Hashable]] = {}
    for problem, grades in replies:
        decided = sorted(
            (g for g in grades if grades[g] != UNSURE), key=lambda g: (g == AUTOMATIC, g)
        )
        for one, other in combinations(decided, 2):
            pair = grades[one], grades[other]
            # `incorrect` names no kind, so it agrees with any.
            if "incorrect" in pair and "correct" not in pair:
                pair = ("incorrect", "incorrect")
            pairs.setdefault((one, other), []).append(pair)
            problems.setdefault((one, other), set()).add(problem)
    return [
        {
            "graders": list(names),
            "replies": len(both),
            "agreed": sum(a == b for a, b in both),
            "kappa": cohen_kappa(both),
            "interval": kappa_interval(both, len(problems[names])),
        }
        for names, both in sorted(pairs.items())
    ]


def cohen_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """None when both gave one and the same grade throughout, as chance alone would then agree."""
    ones, others = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance = sum(count * others[grade] for grade, count in ones.items())
    agreed, total = sum(a == b for a, b in pairs), len(pairs)
    return None if by_chance == total**2 else (agreed * total - by_chance) / (total**2 - by_chance)


def kappa_interval(pairs: Sequence[tuple[str, str]], problems: int) -> tuple[float, float] | None:
    """95%, from tables of paired grades that are drawn around the one that was seen.

    One more disagreement is imagined for the lower limit, and one more agreement for the upper,
    so that the interval does not collapse to a point where graders always agree.
    """
    kappa = cohen_kappa(pairs)
    if kappa is None:
        return None
    names = sorted({grade for pair in pairs for grade in pair})
    size = len(names)
    seen, random = np.zeros((size, size)), np.random.default_rng(0)
    for (one, other), count in Counter(pairs).items():
        seen[names.index(one), names.index(other)] = count * problems / len(pairs)

    def limit(quantile: float, imagined: np.ndarray) -> float:
        drawn = random.standard_gamma(seen + imagined / imagined.sum(), (_DRAWS, size, size))
        drawn /= drawn.sum(axis=(1, 2), keepdims=True)
        agreed = np.trace(drawn, axis1=1, axis2=2)
        by_chance = (drawn.sum(axis=1) * drawn.sum(axis=2)).sum(axis=1)
        return float(np.quantile((agreed - by_chance) / (1 - by_chance), quantile))

    return min(limit(0.025, 1 - np.eye(size)), kappa), max(limit(0.975, np.eye(size)), kappa)
