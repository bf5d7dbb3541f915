"""How often the 95% intervals of an audit, of kappa and of a judge's F1 cover the truth.

Runs are simulated from known rates, with five replies to each problem. In a `clustered` case a
problem's replies are mostly copies of one another. The product's own code then allocates the
audit and computes every figure. A trial in which a figure has no estimate, as recall has none if
no slip was drawn, is counted apart.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from icl_harness.results.agreement import cohen_kappa, kappa_interval
from icl_harness.results.audit import Checked, Facts, Texts, figures
from icl_harness.results.audit_draw import allocate
from icl_harness.results.predictions import Label, accuracy, f1

Random = np.random.Generator
SAMPLES, COPIES = 5, 0.8  # replies to a problem, and the share of copies in a clustered case
KINDS = {"common": 0.72, "uncommon": 0.2, "rare": 0.06, "very rare": 0.02}  # shares of the slips
SURVIVES = 0.15  # the share of slips after which the answer is right, which hides a missed one
MISREAD = 0.01  # the share of faultless replies whose answer the checker gets wrong
SAME_LINE, SAME_KIND = 0.85, 0.8  # of the slips that the checker locates


class Case(NamedTuple):
    slips: float
    recall: float
    false_alarms: float
    problems: int
    is_clustered: bool

    def truth(self) -> dict[str, float]:
        return {
            "recall": self.recall,
            "false_alarms": self.false_alarms,
            "same_line": SAME_LINE,
            "slip_rate": self.slips,
            "accuracy": 1 - self.slips * (1 - SURVIVES),
        } | {f"{kind} kind": self.slips * share for kind, share in KINDS.items()}


CHECKERS = [(0.3, 0.0), (0.6, 0.05), (0.9, 0.01), (0.98, 0.0)]  # recall, and false alarms
CASES = [
    Case(slips, *checker, *run)
    for slips in (0.05, 0.25, 0.6)
    for checker in CHECKERS
    for run in [(40, True), (200, False)]
]


def _either(chance: float) -> list[tuple[bool, float]]:
    return [(True, chance), (False, 1 - chance)]


def _outcomes(case: Case) -> Iterator[tuple[Facts, float]]:
    """Everything that a reply can be, with its chance."""
    for (is_alarm, p), (is_misread, q) in product(_either(case.false_alarms), _either(MISREAD)):
        grade = "common" if is_alarm else "unlocated" if is_misread else "correct"
        checked = Checked(grade, is_alarm, not is_misread)
        yield Facts(checked, "correct", None, False, None, True), (1 - case.slips) * p * q
    chances = map(_either, (case.recall, SURVIVES, SAME_LINE, SAME_KIND))
    for choices in product(KINDS.items(), *chances):
        kind, is_found, is_right, is_same_line, is_same_kind = (value for value, _ in choices)
        grade = "correct" if is_right else "unlocated"
        if is_found:
            grade = kind if is_same_kind else "common"
        checked, same_line = Checked(grade, is_found, is_right), is_same_line if is_found else None
        chance = case.slips * prod(chance for _, chance in choices)
        yield Facts(checked, kind, kind, True, same_line, is_right), chance


def _run(random: Random, case: Case) -> list[tuple[int, Facts]]:
    outcomes, chances = zip(*_outcomes(case), strict=True)
    drawn = random.choice(len(outcomes), (case.problems, SAMPLES + 1), p=chances)
    is_copy = random.random((case.problems, SAMPLES)) < (COPIES if case.is_clustered else 0)
    replies = np.where(is_copy, drawn[:, :1], drawn[:, 1:]).tolist()
    return [(problem, outcomes[n]) for problem, own in enumerate(replies) for n in own]


def _audit(random: Random, case: Case, size: int) -> dict[str, dict]:
    groups: dict[tuple[bool, bool], list[tuple[int, Facts]]] = {}
    for problem, facts in _run(random, case):
        stratum = facts.checked.is_located, facts.checked.grade == "correct"
        groups.setdefault(stratum, []).append((problem, facts))
    counts = allocate(size, [len(group) for group in groups.values()], [0] * len(groups))
    strata = [Texts() for _ in groups]
    for texts, group, count in zip(strata, groups.values(), counts, strict=True):
        for place, (problem, facts) in zip(random.permutation(len(group)), group, strict=True):
            texts.add(problem, facts.checked, [facts] if place < count else None)
    found = figures(strata)
    return found | {
        f"{kind} kind": found["kinds"].get(kind, found["unseen_kind"]) for kind in KINDS
    }


class Coverage:
    def __init__(self) -> None:
        self.by_figure: dict[str, dict[str, list[tuple[bool, float]]]] = {}
        self.without_estimate = Counter[str]()

    def add(self, figure: str, case: str, bounds: tuple[float, float] | None, truth: float) -> None:
        if bounds is None:
            self.without_estimate[figure] += 1
            return
        trials = self.by_figure.setdefault(figure, {}).setdefault(case, [])
        trials.append((bounds[0] <= truth <= bounds[1], bounds[1] - bounds[0]))

    def show(self) -> None:
        print(f"{'figure':16} cases  lowest   mean  width  no estimate  the lowest case")
        for figure, cases in self.by_figure.items():
            means = {case: np.mean(trials, axis=0) for case, trials in cases.items()}
            worst = min(means, key=lambda case: means[case][0])
            covered, width = np.mean(list(means.values()), axis=0)
            none = self.without_estimate[figure]
            share = none / (none + sum(map(len, cases.values())))
            print(
                f"{figure:16} {len(cases):5} {means[worst][0]:7.1%} {covered:6.1%} {width:6.2f} "
                f"{share:12.1%}  {worst}"
            )


def _audits(coverage: Coverage, random: Random, trials: int) -> None:
    for case, size in product(CASES, (30, 100)):
        for _ in range(trials):
            found = _audit(random, case, size)
            for figure, truth in case.truth().items():
                coverage.add(figure, f"{case}, audit of {size}", found[figure]["interval"], truth)


def _kappas(coverage: Coverage, random: Random, trials: int) -> None:
    """The second grader copies the first with a chance of kappa, and else draws a grade anew."""
    habits = [(0.5, 0.5), (0.85, 0.15), (0.6, 0.2, 0.1, 0.05, 0.05)]
    for shares, kappa, size in product(habits, (0.2, 0.5, 0.8, 0.95), (30, 60, 100)):
        for _ in range(trials):
            first, anew = random.choice(len(shares), (2, size), p=shares)
            second = np.where(random.random(size) < kappa, first, anew)
            pairs = [(str(one), str(other)) for one, other in zip(first, second, strict=True)]
            bounds = None if cohen_kappa(pairs) is None else kappa_interval(pairs, size)
            coverage.add("kappa", f"{shares}, kappa {kappa}, {size} replies", bounds, kappa)


def _judges(coverage: Coverage, random: Random, trials: int) -> None:
    for rates, size in product(product((0.1, 0.5, 0.9), (0.5, 0.95)), (15, 50, 200)):
        truth = 2 * rates[0] * rates[1] / sum(rates)
        labels = [Label(0, 2, ("task", str(problem))) for problem in range(size)]
        for _ in range(trials):
            steps = (random.random((2, size)) >= np.array(rates)[:, None]).astype(int)
            halves = [accuracy(list(zip(labels, own, strict=True))) for own in steps]
            coverage.add("F1", f"{rates}, {size} replies each", f1(*halves)["interval"], truth)


def main() -> None:
    parts = {"audits": _audits, "kappa": _kappas, "f1": _judges}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400, help="for each case")
    parser.add_argument("--only", choices=parts)
    arguments, coverage = parser.parse_args(), Coverage()
    for name, simulate in parts.items():
        if arguments.only in (None, name):
            simulate(coverage, np.random.default_rng(0), arguments.trials)
    coverage.show()


if __name__ == "__main__":
    main()
