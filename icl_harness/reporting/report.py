"""The report on one or more runs: its sections, as a page and as files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from icl_harness.pages.figures import to_bytes
from icl_harness.pages.page import Plot, Section, Table, render_page, save
from icl_harness.pages.text_tables import FORMATS
from icl_harness.reporting.browser import Subset, browser_blocks
from icl_harness.reporting.parts import sections
from icl_harness.results.labels import (
    Labelled,
    label_cells,
)
from icl_harness.results.metrics import Results
from icl_harness.results.paired import (
    unlike_prompts,
)
from icl_harness.running.budget import dollars

B = TypeVar("B", Plot, Table)


class Report:
    def __init__(self, runs: Sequence[Results], subset: Subset) -> None:
        self.cells = cells = label_cells(runs)
        self.warnings = unlike_prompts(runs) + [
            f"In this run, {results.run.damage}." for results in runs if results.run.damaged_lines
        ]
        self.sections = [*sections(cells), Section("Samples", browser_blocks(subset, runs, cells))]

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
