"""The cells of one or more runs, each named by the settings that tell it from the others."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from icl_harness.checking.styles import STYLE_NAMES, STYLES
from icl_harness.problems.cell import Cell, Intervention
from icl_harness.results.examples import Examples
from icl_harness.results.metrics import Results, pooled_summary
from icl_harness.running.run_folder import CellEntry

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

CEILING = "reference (a ceiling)"
MAIN = ("task", "style", "depth", "model")
SETTINGS = [name for name in Cell.model_fields if name not in MAIN]
_OF_THE_MODEL = ("base_url", "revision")


@dataclass(frozen=True, eq=False)
class Labelled:
    results: Results  # of its run
    summary: dict[str, Any]
    samples: pd.DataFrame  # those with a verdict
    model: str  # shortened, where that is unambiguous
    settings: dict[str, str]  # the others that differ within its task
    axis: str  # "depth", or "size" where only that was given
    draws: Sequence["Labelled"] = ()  # the cells that it pools, if there are several example seeds
    look: int = 0  # of its series: see `looks`

    @property
    def each_draw(self) -> Sequence["Labelled"]:
        return self.draws or [self]

    @property
    def entry(self) -> CellEntry:
        return self.results.run.manifest.cells[self.summary["cell"]]

    @property
    def cell(self) -> Cell:
        return self.entry.settings

    @property
    def examples(self) -> Examples:
        return self.results.examples[self.summary["cell"]]

    @property
    def task(self) -> str:
        return str(self.summary["task"])

    @property
    def style(self) -> str:
        return str(self.summary["style"])

    @property
    def states_rules(self) -> bool:
        return self.cell.states_rules

    @property
    def is_ordinary(self) -> bool:
        """The model was given a problem to solve, and left to it."""
        return not any(_family(self.cell))

    @property
    def shows_steps(self) -> bool:
        return not self.states_rules and STYLES[self.style].shows_steps

    @property
    def x(self) -> int:
        return int(self.summary[self.axis] or 0)

    @property
    def series(self) -> str:
        """Cells of one task and style with the same series form a curve."""
        return self.series_over()

    def series_over(self, varied: str = "") -> str:
        """The same for all the cells that differ in this setting alone."""
        settings = (f"{name} {value}" for name, value in self.settings.items() if name != varied)
        return ", ".join([self.model, *settings])

    @property
    def name(self) -> str:
        place = [] if self.summary[self.axis] is None else [f"{self.axis} {self.x}"]
        return ", ".join([self.task, self.style, *place, self.series])

    @property
    def is_ceiling(self) -> bool:
        return bool(self.summary["model"] == "reference")

    @property
    def not_asked(self) -> int:
        return int(self.summary["missing"] - self.summary["failed"])

    def label(self, name: str) -> str:
        if name in self.cell.idle_settings:
            return show(None)
        return self.model if name == "model" else show(self.summary[name])


def _family(cell: Cell) -> tuple[bool, ...]:
    """Each has settings of its own, and shares no figure with the others."""
    asked = cell.intervention
    return cell.states_rules, bool(asked and asked.plant), bool(asked and asked.source)


def label_cells(runs: Sequence[Results]) -> list[Labelled]:
    """Within a task, by style and depth, and then in the order given.

    A run's cells that differ only in their draw of examples are pooled into one.
    """
    by_path = {str(results.run.path): results for results in runs}
    samples = {
        (path, cell): rows
        for path, results in by_path.items()
        for cell, rows in results.samples[results.samples["status"] == "scored"].groupby("cell")
    }

    def cell_of(summary: dict[str, Any]) -> Cell:
        return by_path[summary["run"]].run.manifest.cells[summary["cell"]].settings

    def rows_of(summary: dict[str, Any]) -> pd.DataFrame:
        return samples.get((summary["run"], summary["cell"]), by_path[summary["run"]].samples[:0])

    draws = {(own[0]["run"], own[0]["cell"]): own for run in runs for own in _by_draws(run)}
    summaries = [
        pooled_summary(by_path[run], own) if own[1:] else own[0] for (run, _), own in draws.items()
    ]
    models = short_names(cell["model"] for cell in summaries)
    labelled = []
    for cells in grouped(summaries, lambda c: (c["task"], _family(cell_of(c)))).values():
        axis = "size" if all(cell["depth"] is None for cell in cells) else "depth"
        differing = [
            name
            for name in SETTINGS
            if name != axis
            and _differs([c for c in cells if name not in cell_of(c).idle_settings], name)
        ]
        same = grouped(cells, lambda cell: str([cell[name] for name in (*MAIN, *SETTINGS)]))
        repeated = {own[0]["model"] for own in same.values() if len(own) > 1}
        for cell in sorted(cells, key=lambda c: (STYLE_NAMES.index(c["style"]), c[axis] or 0)):
            names = [name for name in differing if name not in cell_of(cell).idle_settings]
            names += ["run"] * (cell["model"] in repeated)
            settings = {name: show(cell[name]) for name in names if cell[name] not in (None, [])}
            own_axis = "size" if cell["depth"] is None else "depth"
            settings.pop(own_axis, None)
            results, model = by_path[cell["run"]], models[cell["model"]]
            whole = Labelled(results, cell, rows_of(cell), model, settings, own_axis)
            if len(own := draws[cell["run"], cell["cell"]]) > 1:
                parts = [replace(whole, summary=draw, samples=rows_of(draw)) for draw in own]
                whole = replace(whole, samples=pd.concat(p.samples for p in parts), draws=parts)
            labelled.append(whole)
    in_turn = sorted(labelled, key=lambda cell: (cell.is_ceiling, not cell.is_ordinary))
    places = {name: n for n, name in enumerate(dict.fromkeys(cell.series for cell in in_turn))}
    return [replace(cell, look=places[cell.series]) for cell in labelled]


def _by_draws(results: Results) -> Iterable[list[dict[str, Any]]]:
    def but_for_draw(summary: dict[str, Any]) -> Cell:
        cell = results.run.manifest.cells[summary["cell"]].settings
        return cell if cell.intervention else cell.with_defaults("example_seed")

    return grouped(results.cells, but_for_draw).values()


def _differs(cells: list[dict[str, Any]], name: str) -> bool:
    if name == "intervention":  # it also differs from the model's ordinary cells
        return True
    groups = grouped(cells, lambda cell: cell["model"] if name in _OF_THE_MODEL else None)
    return any(len({str(cell[name]) for cell in group}) > 1 for group in groups.values())


def short_names(models: Iterable[str]) -> dict[str, str]:
    short = {model: model.rstrip("/").rpartition("/")[2] for model in models}
    uses = Counter([*short.values(), "reference"])
    return {m: name if uses[name] == 1 else m for m, name in short.items()} | {"reference": CEILING}


def show(setting: Any) -> str:
    if setting in (None, []):
        return "–"
    if isinstance(setting, dict):
        return str(Intervention(**setting))
    if isinstance(setting, list):
        return (" " if isinstance(setting[0], str) else "..").join(map(str, setting))
    return str(setting)


def label_names(cells: Sequence[Labelled], main: Sequence[str] = MAIN) -> list[str]:
    """The settings that name these cells in a table."""
    settings = dict.fromkeys(name for cell in cells for name in cell.settings)
    sized = ["size"] * any(cell.axis == "size" and cell.x for cell in cells)
    names = [name for name in dict.fromkeys([*main, *sized, *settings]) if name != "model"]
    return [*(n for n in names if any(cell.summary[n] is not None for cell in cells)), "model"]


def label_columns(
    cells: Sequence[Labelled], main: Sequence[str] = MAIN
) -> tuple[list[str], Callable[[Labelled], list[str]]]:
    """Their headings, and a cell's text under them."""
    names = label_names(cells, main)
    return list(map(heading, names)), lambda cell: list(map(cell.label, names))


def heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def curves_of(cells: Iterable[Labelled]) -> list[list[Labelled]]:
    """The cells of each model on each task, in order of depth."""
    return list(grouped(cells, lambda c: (c.task, c.style, c.axis, c.series)).values())


def runs_of(cells: Iterable[Labelled]) -> list[Results]:
    return list({cell.summary["run"]: cell.results for cell in cells}.values())


def looks(cells: Iterable[Labelled]) -> dict[str, int]:
    """A colour and marker for each series, the same in every figure."""
    return {cell.series: cell.look for cell in cells}


def cost_of(cells: Iterable[Labelled]) -> float | None:
    """US dollars, or None if any of it is unknown."""
    costs = [cell.summary["cost"] for cell in cells]
    return None if None in costs else sum(costs)
