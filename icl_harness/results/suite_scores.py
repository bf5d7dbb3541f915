"""Each model's score, from the stored replies of a run of `score`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from icl_harness.problems.cell import Cell, digest
from icl_harness.records import Problem
from icl_harness.results.climbs import Climb, Mark, climb, interval_of, score_of
from icl_harness.results.labels import grouped, short_names
from icl_harness.results.metrics import Results
from icl_harness.results.rows import SampleRow
from icl_harness.running.run_folder import RunFolder, SampleKey, Suite

Marks = dict[SampleKey, Mark]


@dataclass(frozen=True, eq=False)
class Score:
    run: str
    suite: Suite
    settings: Cell  # of one of its cells: they all call the model in the same way
    climbs: dict[str, Climb]  # by task
    prompts: dict[tuple[str, int], str]  # a digest, by task and depth
    label: str = ""  # tells it from the others in a report
    cells: Sequence[Mapping[str, Any]] = field(default=(), repr=False)  # their summaries

    @property
    def model(self) -> str:
        return self.settings.model

    @property
    def effort(self) -> str | None:
        return self.settings.effort

    @property
    def is_finished(self) -> bool:
        """Until then it has no value, because a failed call is not a wrong answer."""
        return all(own.is_finished for own in self.climbs.values())

    @property
    def value(self) -> float:
        return score_of(list(self.climbs.values()))

    @property
    def interval(self) -> tuple[float, float]:
        return interval_of(list(self.climbs.values()), len(self.suite.depths))

    @property
    def at_least(self) -> bool:
        return any(own.limit for own in self.climbs.values() if own.is_finished)

    @property
    def counts(self) -> Counter[Mark]:
        return sum((own.counts for own in self.climbs.values()), Counter[Mark]())

    @property
    def calls(self) -> int:
        return sum(cell[n] for cell in self.cells for n in ("samples", "unchecked", "failed"))

    @property
    def cost(self) -> float | None:
        costs = [cell["cost"] for cell in self.cells]
        return None if None in costs else round(sum(costs), 9)

    def errors(self, task: str) -> Counter[str]:
        own = (Counter(cell["errors"]) for cell in self.cells if cell["task"] == task)
        return sum(own, Counter[str]())

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "effort": self.effort,
            "label": self.label,
            "run": self.run,
            "suite": self.suite.name,
            "score": self.value if self.is_finished else None,
            "interval": self.interval if self.is_finished else None,
            "at_least": self.at_least,
            "failed": self.counts["failed"],
            "calls": self.calls,
            "cost": self.cost,
            "tasks": {task: self._task_as_json(task, own) for task, own in self.climbs.items()},
        }

    def _task_as_json(self, task: str, own: Climb) -> dict[str, Any]:
        return {
            "score": score_of([own]) if own.is_finished else None,
            "limit": own.limit if own.is_finished else None,
            "depths": {str(depth): dict(Counter(marks)) for depth, marks in own.marks.items()},
            "errors": dict(self.errors(task).most_common()),
        }


def mark_of(row: SampleRow) -> Mark:
    if row.status == "failed":
        return "no_room" if row.too_long else "failed"
    if row.status == "unchecked":
        return "unchecked"
    if row.answer_correct:
        return "right"
    return "cut" if row.truncated else "wrong"


def digest_of_prompts(problems: Iterable[Problem]) -> str:
    return digest([[(m.role, m.content) for m in problem.messages] for problem in problems])


def scores_from(run: RunFolder, marks: Marks) -> Iterator[Score]:
    """One for each model and effort, if the run is one of `score`."""
    suite, entries = run.manifest.suite, run.manifest.cells
    if suite is None:
        return
    problems = range(suite.problems)

    def marks_at(names: Mapping[tuple[str, int], str], task: str, depth: int) -> list[Mark]:
        name = names.get((task, depth), "")
        is_left_out = name in entries and entries[name].samples == 0
        absent: Mark = "no_room" if is_left_out else "not_asked"
        return [marks.get((name, problem, 0), absent) for problem in problems]

    cells = {name: entry.settings for name, entry in entries.items()}
    for own in grouped(cells, lambda name: (cells[name].model, cells[name].effort)).values():
        names = {(cells[name].task, cells[name].depth or 0): name for name in own}
        climbs = {task: climb(suite.depths, partial(marks_at, names, task)) for task in suite.tasks}
        prompts = {
            place: digest_of_prompts(p for i, p in run.problems[name].items() if i in problems)
            for place, name in names.items()
        }
        yield Score(str(run.path), suite, cells[own[0]], climbs, prompts)


def scores_of(runs: Sequence[Results]) -> list[Score]:
    scores = []
    for results in (results for results in runs if results.run.manifest.suite):
        rows = map(SampleRow._make, results.samples[list(SampleRow._fields)].itertuples(False))
        marks = {(row.cell, row.problem, row.sample): mark_of(row) for row in rows}
        for own in scores_from(results.run, marks):
            cells = [
                c for c in results.cells if (c["model"], c["effort"]) == (own.model, own.effort)
            ]
            scores.append(replace(own, cells=cells))
    short = short_names(own.model for own in scores)
    names = [short[s.model] + (f" (effort {s.effort})" if s.effort else "") for s in scores]
    return [
        replace(own, label=name if names.count(name) == 1 else f"{name} in {own.run}")
        for own, name in zip(scores, names, strict=True)
    ]
