"""What a cell's summary says of rules, of following one's own, and of human grades."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from icl_harness.problems.cell import Cell
from icl_harness.results.agreement import Graded, agreement
from icl_harness.results.estimates import interval
from icl_harness.results.human_grades import AUTOMATIC, UNSURE
from icl_harness.results.scoring import OWN_OUTCOMES, Scored
from icl_harness.running.run_folder import RunFolder

FAULTS = {
    "not_exhaustive": "exhaustive",
    "not_recursive": "recursive",
    "not_terminating": "terminating",
    "contradicts_examples": "fits_examples",
}


class RuleTally:
    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self._counts: Counter[str] = Counter()  # of grades, faults and outcomes
        self._depths: Counter[int | None] = Counter()
        self._graded_problems: set[int] = set()
        self.graded_by_people: list[Graded] = []

    def add(self, scored: Scored) -> None:
        if scored.human:
            self._add_grades(scored)
        if scored.own_rules:
            self._counts[scored.own_rules] += 1
        if (rules := scored.rules) is None:
            return
        self._counts[scored.grade] += 1
        if scored.grade != UNSURE:
            self._graded_problems.add(scored.sample.problem.index)
        if scored.grade == rules.grade == "incorrect":
            self._counts.update(
                f for f, quality in FAULTS.items() if getattr(rules, quality) is False
            )
            self._depths[rules.holds_to_depth] += 1

    def _add_grades(self, scored: Scored) -> None:
        if grades := scored.human_grades:
            grades[AUTOMATIC] = scored.automatic_grade
            self.graded_by_people.append(Graded(scored.problem_key, grades))
        if scored.automatic and scored.verdict:
            was_right, is_right = scored.automatic.answer_correct, scored.verdict.answer_correct
        elif scored.rules and UNSURE not in (scored.rules.grade, scored.grade):
            was_right, is_right = scored.rules.grade == "correct", scored.grade == "correct"
        else:
            return
        self._counts["to_right" if is_right else "to_wrong"] += was_right != is_right

    def summary(self) -> dict[str, Any]:
        counts = self._counts
        summary: dict[str, Any] = {
            "human_graded": len(self.graded_by_people),
            "answers_overruled": {way: counts[way] for way in ("to_right", "to_wrong")},
            "agreement": agreement(self.graded_by_people),
        }
        if self.cell.applies_own_rules:
            summary["own_rules"] = {outcome: counts[outcome] for outcome in OWN_OUTCOMES}
        if not self.cell.states_rules:
            return summary
        graded = counts["correct"] + counts["incorrect"]
        accuracy = counts["correct"] / graded if graded else None
        depths = sorted(self._depths, key=lambda depth: -1 if depth is None else depth)
        return summary | {
            "rule_accuracy": accuracy,
            "rule_interval": None
            if accuracy is None
            else interval(accuracy, len(self._graded_problems)),
            "graded": graded,
            "ungraded": counts[UNSURE],
            "rule_faults": {fault: counts[fault] for fault in FAULTS},
            "holds_to_depth": {str(depth).lower(): self._depths[depth] for depth in depths},
        }


def pooled_agreement(run: RunFolder, tallies: Collection[RuleTally]) -> list[dict[str, Any]]:
    """Rules and traces have different grades, so pooling the two would inflate kappa."""
    return [
        {"run": str(run.path), "on": name} | pair
        for name in ("rules", "traces")
        for pair in agreement(
            grades
            for tally in tallies
            if (tally.cell.states_rules) == (name == "rules")
            for grades in tally.graded_by_people
        )
    ]
