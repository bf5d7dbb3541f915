"""The cells of one or more runs, each named by the settings that tell it from the others."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from icl_harness.checking.styles import STYLE_NAMES, STYLES
from icl_harness.problems.cell import Cell
from icl_harness.results.metrics import Results

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

CEILING = "reference (a ceiling)"
MAIN = ("task", "style", "depth", "model")
SETTINGS = [name for name in Cell.model_fields if name not in (*MAIN, "intervention")]
_OF_THE_MODEL = ("base_url", "revision")


@dataclass(frozen=True, eq=False)
class Labelled:
    summary: dict[str, Any]
    samples: pd.DataFrame  # those with a verdict
    model: str  # shortened, where that is unambiguous
    settings: dict[str, str]  # the others that differ within its task
    axis: str  # "depth", or "size" where only that was given

    @property
    def task(self) -> str:
        return str(self.summary["task"])

    @property
    def style(self) -> str:
        return str(self.summary["style"])

    @property
    def states_rules(self) -> bool:
        return self.style not in STYLES

    @property
    def shows_steps(self) -> bool:
        return self.style in STYLES and STYLES[self.style].shows_steps

    @property
    def x(self) -> int:
        return int(self.summary[self.axis] or 0)

    @property
    def series(self) -> str:
        """Cells of one task and style with the same series form a curve."""
        return ", ".join([self.model, *(f"{n} {value}" for n, value in self.settings.items())])

    @property
    def name(self) -> str:
        place = [] if self.summary[self.axis] is None else [f"{self.axis} {self.x}"]
        return ", ".join([self.task, self.style, *place, self.series])

    @property
    def is_ceiling(self) -> bool:
        return bool(self.summary["model"] == "reference")


def label_cells(runs: Sequence[Results], *, intervened: bool = False) -> list[Labelled]:
    """Within a task, by style and depth, and then in the order given.

    Cells whose replies were begun for the model share no figure with the others.
    """
    summaries = [c for r in runs for c in r.cells if bool(c["intervention"]) == intervened]
    samples = {
        (str(results.run.path), cell): rows
        for results in runs
        for cell, rows in results.samples[results.samples["status"] == "scored"].groupby("cell")
    }
    models = _short_names(cell["model"] for cell in summaries)
    labelled = []
    # Asking for rules has its own settings, and shares no figure with solving.
    for cells in grouped(summaries, lambda c: (c["task"], c["style"] in STYLES)).values():
        axis = "size" if all(cell["depth"] is None for cell in cells) else "depth"
        differing = [name for name in SETTINGS if name != axis and _differs(cells, name)]
        same = grouped(cells, lambda cell: str([cell[name] for name in Cell.model_fields]))
        repeated = {own[0]["model"] for own in same.values() if len(own) > 1}
        for cell in sorted(cells, key=lambda c: (STYLE_NAMES.index(c["style"]), c[axis] or 0)):
            rows = samples.get((cell["run"], cell["cell"]), runs[0].samples[:0])
            names = differing + ["run"] * (cell["model"] in repeated)
            settings = {name: show(cell[name]) for name in names if cell[name] is not None}
            own_axis = "size" if cell["depth"] is None else "depth"
            settings.pop(own_axis, None)
            labelled.append(Labelled(cell, rows, models[cell["model"]], settings, own_axis))
    return labelled


def _differs(cells: list[dict[str, Any]], name: str) -> bool:
    groups = grouped(cells, lambda cell: cell["model"] if name in _OF_THE_MODEL else None)
    return any(len({str(cell[name]) for cell in group}) > 1 for group in groups.values())


def _short_names(models: Iterable[str]) -> dict[str, str]:
    short = {model: model.rstrip("/").rpartition("/")[2] for model in models}
    uses = Counter([*short.values(), "reference"])
    return {m: name if uses[name] == 1 else m for m, name in short.items()} | {"reference": CEILING}


def show(setting: Any) -> str:
    if isinstance(setting, list):
        return ("" if isinstance(setting[0], str) else "..").join(map(str, setting))
    return "–" if setting is None else str(setting)


def label_columns(
    cells: Sequence[Labelled], main: Sequence[str] = MAIN
) -> tuple[list[str], Callable[[Labelled], list[str]]]:
    """The headings that name these cells in a table, and a cell's text under them."""
    settings = dict.fromkeys(name for cell in cells for name in cell.settings)
    sized = ["size"] * any(cell.axis == "size" and cell.x for cell in cells)
    names = [name for name in dict.fromkeys([*main, *sized, *settings]) if name != "model"]
    names = [name for name in names if any(cell.summary[name] is not None for cell in cells)]
    header = [name.replace("_", " ").capitalize() for name in (*names, "model")]
    return header, lambda cell: [*(show(cell.summary[name]) for name in names), cell.model]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def looks(cells: Iterable[Labelled]) -> dict[str, int]:
    """A colour and marker for each series, the same in every figure."""
    series = dict.fromkeys(cell.series for cell in sorted(cells, key=lambda c: c.is_ceiling))
    return {name: place for place, name in enumerate(series)}
