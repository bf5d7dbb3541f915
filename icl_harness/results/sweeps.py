"""The levels of each swept setting, side by side on the same problems."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from icl_harness.results import draws
from icl_harness.results.draws import Estimate, Scores
from icl_harness.results.labels import Labelled, grouped
from icl_harness.running.spec import AXES

Level = Any
Context = tuple[tuple[str, Any], ...]  # a depth, and a level of each other setting that differs
Measure = Callable[[pd.DataFrame], pd.Series]  # true or false for each reply


def is_right(replies: pd.DataFrame) -> pd.Series:
    return replies["answer_correct"].astype(bool)


def scores_of(cell: Labelled, measure: Measure = is_right) -> Scores:
    """Problems are told apart by their depth too, so that several depths can be pooled."""
    scores: dict[Hashable, dict[Hashable, float]] = {}
    for draw in cell.each_draw:
        means = measure(draw.samples).groupby(draw.samples["identity"]).mean()
        scores[draw.cell.example_seed] = {(cell.x, p): float(v) for p, v in means.items()}
    return {draw: own for draw, own in scores.items() if own}


@dataclass(frozen=True, eq=False)
class Sweep:
    """One setting, for one model on one task. Every level has a cell in each of the contexts."""

    setting: str
    contexts: Sequence[Context]
    cells: Mapping[Level, Sequence[Labelled]]  # by level, and then in the order of the contexts
    _scores: dict[tuple[Level, Measure], Scores] = field(default_factory=dict, init=False)

    @property
    def levels(self) -> list[Level]:
        return list(self.cells)

    @property
    def first(self) -> Labelled:
        return self.cells[self.levels[0]][0]

    @cached_property
    def every_cell(self) -> list[Labelled]:
        return list(dict.fromkeys(cell for own in self.cells.values() for cell in own))

    def at(self, level: Level) -> list[Labelled]:
        """Each once, though a cell with no examples stands in several contexts."""
        return list(dict.fromkeys(self.cells[level]))

    def replies(self, level: Level) -> int:
        return sum(len(cell.samples) for cell in self.at(level))

    def scores(self, level: Level, measure: Measure = is_right) -> Scores:
        if (level, measure) not in self._scores:
            parts = [scores_of(cell, measure) for cell in self.cells[level]]
            self._scores[level, measure] = draws.averaged(parts)
        return self._scores[level, measure]

    def rate(self, level: Level, measure: Measure = is_right) -> Estimate:
        return draws.rate(self.scores(level, measure))

    def change(
        self, before: Level, after: Level, alpha: float, measure: Measure = is_right
    ) -> Estimate | None:
        """None if the two levels have no problem in common."""
        differences = draws.minus(self.scores(after, measure), self.scores(before, measure))
        return draws.difference(differences, alpha) if differences else None

    def split(self, key: Callable[[dict[str, Any]], Hashable]) -> dict[Any, "Sweep"]:
        """A sweep for each group of its contexts."""
        groups = grouped(range(len(self.contexts)), lambda at: key(dict(self.contexts[at])))
        return {
            name: Sweep(
                self.setting,
                [self.contexts[at] for at in places],
                {level: [own[at] for at in places] for level, own in self.cells.items()},
            )
            for name, places in groups.items()
        }


def by_model(cells: Sequence[Labelled]) -> list[list[Labelled]]:
    """The cells that have a score, for each model on each task."""
    scored = (cell for cell in cells if cell.is_ordinary and "1" in cell.summary["hit"])
    return list(grouped(scored, lambda c: (c.task, c.style, c.axis, c.model)).values())


def sweeps_of(cells: Sequence[Labelled]) -> list[Sweep]:
    names = [name for name, axis in AXES.items() if axis.title]
    found = (_sweep(name, own) for own in by_model(cells) for name in names)
    return [sweep for sweep in found if sweep is not None]


def varies_prompt_alone(cells: Sequence[Labelled]) -> bool:
    """If so, a figure by depth would have one tick, and the sweep's own figures replace it."""
    return len({cell.x for cell in cells}) == 1 and bool(sweeps_of(cells))


def _sweep(name: str, cells: list[Labelled]) -> Sweep | None:
    varied = [cell for cell in cells if name in cell.settings]
    levels = list(dict.fromkeys(cell.summary[name] for cell in varied))
    if len(levels) < 2:
        return None
    if AXES[name].is_ordered:
        levels.sort()
    at = {(_context(cell, name), cell.summary[name]): cell for cell in varied}
    # A prompt with no examples is the same at every level of what concerns examples.
    partial = [cell for cell in varied if cell.cell.idle_settings]
    contexts = list(dict.fromkeys(context for context, _ in at))
    for cell in partial:
        for context in _standing_for(cell, name, contexts):
            at.setdefault((context, cell.summary[name]), cell)
    # A level that was skipped at some depths is compared at the others, or else left out.
    counts = Counter(level for _, level in at)
    while len(levels) > 1:
        if shared := [c for c in contexts if all((c, level) in at for level in levels)]:
            return Sweep(name, shared, {level: [at[c, level] for c in shared] for level in levels})
        levels.remove(min(reversed(levels), key=counts.__getitem__))
    return None


def _context(cell: Labelled, name: str) -> Context:
    others = {other: text for other, text in cell.settings.items() if other != name}
    if name == "rules" and cell.cell.shots is None:  # finding rules takes more examples by default
        others.pop("shots", None)
    return (cell.axis, cell.x), *others.items()


def _standing_for(cell: Labelled, name: str, contexts: list[Context]) -> Iterator[Context]:
    idle, own = cell.cell.idle_settings, _context(cell, name)
    return (c for c in contexts if tuple(pair for pair in c if pair[0] not in idle) == own)
