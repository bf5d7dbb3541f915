"""The score's interval and its gate, for simulated models, through the real climb and test.

python -m benchmarks.score_coverage [TRIALS]
"""

import sys
from collections.abc import Callable
from math import exp, log
from random import Random
from statistics import fmean

from icl_harness.problems.cell import Cell
from icl_harness.results.climbs import Mark, climb, depth_for
from icl_harness.results.ranking import tested
from icl_harness.results.suite_scores import Score
from icl_harness.suite.definition import SUITE

# The chance of a right answer, from the depth as a multiple of the one at which the model breaks.
FAMILIES: dict[str, Callable[[float], float]] = {
    "compounding errors": lambda ratio: 0.5**ratio,
    "errors by length": lambda ratio: 0.5 ** (ratio**2),
    "slow decline": lambda ratio: 1 / (1 + ratio**1.5),
    "careless, at most 80%": lambda ratio: 0.8 * 0.5**ratio,
    "sharp step": lambda ratio: float(ratio <= 1),
}
BREAKING_DEPTHS = (0.4, 1, 1.5, 2, 4, 10, 30, 100)
_SPREAD = log(2)  # each task breaks at a depth of its own, typically within a factor of 2
_SETTINGS = Cell(task="any", model="simulated")

Chances = dict[str, dict[int, float]]  # by task and depth


def chances(curve: Callable[[float], float], breaks: dict[str, float], loss: float = 1) -> Chances:
    return {task: {d: curve(loss * d / at) for d in SUITE.depths} for task, at in breaks.items()}


def true_score(model: Chances, *, stops: bool = True) -> float:
    """In the long run. Without `stops`, even the depths that a climb does not reach count."""
    levels = 0.0
    for own in model.values():
        reached = 1.0
        for chance in own.values():
            levels += reached * chance
            reached *= 1 - (1 - chance) ** SUITE.problems if stops else 1
    return depth_for(levels / len(model))


def simulated(model: Chances, random: Random, problems: int, shared: float) -> Score:
    """With the chance `shared`, a problem's own hardness decides it, and is the same for all."""
    hardness = Random(problems)

    def marks(chance: float) -> list[Mark]:
        draws = [(hardness.random(), random.random()) for _ in range(SUITE.problems)]
        luck = [fixed if random.random() < shared else own for fixed, own in draws]
        return ["right" if own < chance else "wrong" for own in luck]

    every = {task: {d: marks(p) for d, p in own.items()} for task, own in model.items()}
    climbs = {task: climb(SUITE.depths, own.__getitem__) for task, own in every.items()}
    return Score("", SUITE, _SETTINGS, climbs, {})


def case(family: str, at: float, shared: float, trials: int) -> dict[str, float]:
    random, curve = Random(f"{family}/{at}/{shared}"), FAMILIES[family]
    truths, covered, unstopped, alarms, found, calls = [], [], [], [], [], []
    for _ in range(trials):
        breaks = {task: at * exp(random.gauss(0, _SPREAD)) for task in SUITE.tasks}
        model, problems = chances(curve, breaks), random.getrandbits(64)
        before, same, halved = (
            simulated(own, random, problems, shared)
            for own in (model, model, chances(curve, breaks, loss=2))
        )
        truths.append(truth := true_score(model))
        low, high = before.interval
        covered.append(low <= truth <= high)
        unstopped.append(low <= true_score(model, stops=False) <= high)
        alarms.append(tested([(same, before)])[0].is_worse)
        calls.append(before.counts.total())
        if truth > 1:
            found.append(tested([(halved, before)])[0].is_worse)
    return {
        "score": fmean(truths),
        "coverage": fmean(covered),
        "with no stop": fmean(unstopped),
        "false alarms": fmean(alarms),
        "above 1": len(found),
        "halving found": fmean(found) if found else float("nan"),
        "calls": fmean(calls),
    }


def main(trials: int) -> None:
    rows = []
    for family in FAMILIES:
        for at in BREAKING_DEPTHS:
            for shared in (0, 0.7):
                rows.append(row := case(family, at, shared, trials))
                figures = "  ".join(f"{name} {value:.4g}" for name, value in row.items())
                print(f"{family:22} breaks at {at:<4} shared {shared:<4} {figures}", flush=True)
    powers = [row["halving found"] for row in rows if row["above 1"] >= trials / 10]
    print(
        f"\n{len(rows)} cases of {trials} trials. "
        f"Lowest coverage: {min(row['coverage'] for row in rows):.1%}. "
        f"Of the score with no stop: {min(row['with no stop'] for row in rows):.1%}. "
        f"Most false alarms: {max(row['false alarms'] for row in rows):.1%}. "
        f"Fewest halvings found, for true scores above 1: {min(powers):.1%}."
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
