"""The report on one or more runs: its sections, as a page and as files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from icl_harness.pages.figures import GREY, Curve, curves, drawing, to_bytes
from icl_harness.pages.page import Block, Plot, Section, Table, render_page, save
from icl_harness.pages.text_tables import FORMATS
from icl_harness.reporting.accuracy import accuracy_blocks, needs_log
from icl_harness.reporting.browser import Subset, browser_blocks
from icl_harness.reporting.comparisons import comparison_table
from icl_harness.reporting.rule_report import rule_tables
from icl_harness.reporting.taxonomy import kind_blocks, step_blocks
from icl_harness.results.labels import (
    SETTINGS,
    Labelled,
    grouped,
    label_cells,
    label_columns,
    show,
)
from icl_harness.results.metrics import Results
from icl_harness.results.paired import (
    Comparison,
    between_models,
    compare,
    difference_interval,
    unlike_prompts,
)
from icl_harness.running.budget import dollars

B = TypeVar("B", Plot, Table)

_MOST_PAIRED_PANELS = 18
_COUNTS = {
    "samples": "Scored",
    "failed": "Failed",
    "missing": "Missing",
    "unchecked": "Unchecked",
    "truncated": "Truncated",
    "trained_on": "Trained on",
    "lines_unread": "Lines unread",
}


class Report:
    def __init__(self, runs: Sequence[Results], subset: Subset) -> None:
        self.cells = cells = label_cells(runs)
        self.warnings = unlike_prompts(runs) + [
            f"{results.run.path} has damaged lines, which are left out."
            for results in runs
            if results.run.damaged_lines
        ]
        solving = [cell for cell in cells if not cell.states_rules]
        self.sections = [
            Section("Accuracy", accuracy_blocks(solving)),
            Section("Kinds of error", kind_blocks(solving)),
            Section("Step by step", step_blocks(solving)),
            Section("Rules and grades", rule_tables(runs)),
            Section("Paired differences", _paired_blocks(between_models(compare(cells)))),
            Section("Samples", browser_blocks(subset, runs, cells)),
            Section("Runs", [_counts(cells), _settings(cells)]),
        ]

    def save_page(self, path: Path) -> None:
        cells = self.cells
        tasks, models = (_listed([getattr(c, name) for c in cells]) for name in ("task", "model"))
        lead = f"Replies of {models}, checked by icl-harness {version('icl-harness')}."
        if any(cell.is_ceiling for cell in cells):
            lead += " The reference is the reducer itself, not a model: its score is a ceiling."
        lead = " ".join([lead, *self.warnings])
        save(path, render_page(f"Recursion on {tasks}", self.sections, lead, _facts(cells)))

    def save_figures(self, folder: Path) -> None:
        for name, plot in self._named(Plot):
            for suffix in ("svg", "pdf"):
                save(folder / f"{name}.{suffix}", to_bytes(plot.figure, suffix))

    def save_tables(self, folder: Path) -> None:
        for name, table in self._named(Table):
            for suffix, write in FORMATS.items():
                save(folder / f"{name}.{suffix}", write(table))

    def _named(self, kind: type[B]) -> Iterator[tuple[str, B]]:
        """A task's name is part of a file's, so it is made safe, and then kept distinct."""
        uses: Counter[str] = Counter()
        for block in (block for section in self.sections for block in section.blocks):
            if isinstance(block, kind):
                name = re.sub(r"[^a-z0-9]+", "-", block.name.lower())[:120]
                uses[name] += 1
                yield name if uses[name] == 1 else f"{name}_{uses[name]}", block


def _listed(names: Sequence[str]) -> str:
    *others, last = dict.fromkeys(names or ["nothing"])
    if len(others) > 3:
        return f"{', '.join(others[:3])} and {len(others) - 2} more"
    return f"{', '.join(others)} and {last}" if others else last


def _facts(cells: Sequence[Labelled]) -> list[tuple[str, str]]:
    meanings = {
        "samples": "replies scored",
        "failed": "calls failed, and not scored",
        "truncated": "cut by the token limit",
        "missing": "samples missing",
        "unchecked": "too large to check",
        "trained_on": "problems seen in training",
    }
    totals = {name: sum(cell.summary[name] for cell in cells) for name in meanings}
    facts = [(f"{n:,}", meanings[name]) for i, (name, n) in enumerate(totals.items()) if n or i < 3]
    if tokens := sum(c.summary["tokens"]["input"] + c.summary["tokens"]["output"] for c in cells):
        facts.append((f"{tokens:,}", "tokens"))
    costs = [cell.summary["cost"] for cell in cells]
    return [*facts, (dollars(None if None in costs else sum(costs)), "cost")]


def _counts(cells: Sequence[Labelled]) -> Table:
    header, labels = label_columns(cells)
    tokens = ["input", "output"]
    tokens += [n for n in ("cache_read", "thinking") if any(c.summary["tokens"][n] for c in cells)]
    rows = [
        [
            *labels(cell),
            *(f"{cell.summary[name]:,}" for name in _COUNTS),
            *(f"{cell.summary['tokens'][name]:,}" for name in tokens),
            "unknown" if cell.summary["cost"] is None else f"{cell.summary['cost']:.4f}",
        ]
        for cell in cells
    ]
    return Table(
        "counts",
        [*header, *_COUNTS.values(), *(n.replace("_", " ").capitalize() for n in tokens), "USD"],
        rows,
        "Failed calls and unchecked replies are left out of every rate. Missing includes failed. "
        "Truncated replies are scored. Trained on counts problems that a checkpoint has seen.",
        len(header),
        [""] * (len(header) + len(_COUNTS)) + ["Tokens"] * len(tokens) + [""],
    )


def _settings(cells: Sequence[Labelled]) -> Table:
    rows = []
    groups = grouped(cells, lambda cell: (cell.summary["run"], cell.summary["model"]))
    for (run, model), own in groups.items():
        values = {n: dict.fromkeys(show(cell.summary[n]) for cell in own) for n in SETTINGS}
        given = [f"{n} {' / '.join(found)}" for n, found in values.items() if list(found) != ["–"]]
        answered = sorted({name for cell in own for name in cell.summary["answered_by"]})
        rows.append([run, model, ", ".join(answered) or "–", ", ".join(given)])
    header = ["Run", "Model", "Answered by", "Settings"]
    return Table("settings", header, rows, "What was asked, and of whom.", len(header))


def _paired_blocks(comparisons: Sequence[Comparison]) -> list[Block]:
    if not comparisons:
        return []
    single = (comparison for comparison in comparisons if len(comparison.pairs) == 1)
    groups = grouped(
        single,
        lambda c: (c.first.task, c.first.style, c.first.series, c.second.series, c.first.axis),
    )
    shown = dict(list(groups.items())[:_MOST_PAIRED_PANELS])
    titles = [f"{task}, {style}\nA: {a}\nB: {b}" for task, style, a, b, _ in shown]
    with drawing(titles, size=(3.8, 2.8)) as (figure, panels):
        for panel, own in zip(panels, shown.values(), strict=True):
            places, means = [c.first.x for c in own], [c.mean("1") for c in own]
            low, high = zip(*(difference_interval(c.differences["1"]) for c in own), strict=True)
            line, axis = Curve("", places, means, low, high), own[0].first.axis.capitalize()
            panel.axhline(0, color=GREY, linewidth=0.8)
            curves(panel, [line], axis, "Hit@1 of A minus B", rates=False, log_x=needs_log(places))
    caption = "Above the line, A is better. Intervals are 95%."
    if len(shown) < len(groups):
        caption += f" These are the first {len(shown)} of {len(groups)} pairs: the table has all."
    return [
        "Each difference is taken problem by problem, so a problem's own difficulty cancels out. "
        "The intervals are not adjusted for the number of comparisons.",
        Plot("paired", figure, caption),
        comparison_table(comparisons),
    ]
