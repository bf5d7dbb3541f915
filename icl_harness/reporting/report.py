"""The report on one or more runs: as a page, and as files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from icl_harness.pages.figures import to_bytes
from icl_harness.pages.page import Block, Card, Plot, Section, Table, render_page, save, slug
from icl_harness.pages.text import counted, listed
from icl_harness.pages.text_tables import FORMATS
from icl_harness.reporting import parts
from icl_harness.reporting.accuracy import overview
from icl_harness.reporting.breaking import at_a_glance
from icl_harness.reporting.browser import browser_blocks
from icl_harness.reporting.findings import by_subject
from icl_harness.reporting.predictions import prediction_findings, prediction_table
from icl_harness.reporting.reading import HEADING, reading_findings
from icl_harness.reporting.scores.part import score_blocks
from icl_harness.reporting.sweeps.figures import sweep_overview
from icl_harness.results.labels import Labelled

B = TypeVar("B", Plot, Table)


class Report:
    def __init__(self, cells: Sequence[Labelled], judge: dict[str, Any] | None = None) -> None:
        """`judge` is the score of a judge's predictions."""
        self.cells = cells
        said = [*parts.findings(cells), *(prediction_findings(judge) if judge else [])]
        cards = [
            Card(subject, [(finding.sentence, finding.is_warning) for finding in own])
            for subject, own in by_subject(said).items()
        ]
        figure = sweep_overview(cells) or overview(cells)
        reading = [(own.sentence, own.is_warning) for own in reading_findings(cells)]
        first = [Card(HEADING, reading)] if reading else []
        findings = Section("Findings", [*first, *at_a_glance(cells), *cards], figure)
        self.sections: list[Section] = [findings, *parts.sections(cells)]
        if blocks := score_blocks(cells):
            self.sections.insert(0, Section("Score", blocks))
        if judge:
            self.sections.append(Section("The judge's predictions", [prediction_table(judge)]))

    def save_page(self, path: Path) -> None:
        cells = self.cells
        tasks, models = (listed([getattr(c, name) for c in cells]) for name in ("task", "model"))
        replies = counted(sum(cell.summary["samples"] for cell in cells), "reply")
        lead = f"{replies} of {models}, checked by icl-harness {version('icl-harness')}."
        if any(cell.is_ceiling for cell in cells):
            lead += (
                " The reference is not a model: it is the task's own program, and is always right."
            )
        lead += " Click a count, a bar or a point to read the replies behind it."
        sections = [*self.sections, Section("Replies", browser_blocks(cells))]
        save(path, render_page(f"Recursion on {tasks}", sections, lead))

    def save_figures(self, folder: Path) -> None:
        for name, plot in self._named(Plot):
            for suffix in ("svg", "pdf"):
                save(folder / f"{name}.{suffix}", to_bytes(plot.figure, suffix))

    def save_tables(self, folder: Path) -> None:
        for name, table in self._named(Table):
            for suffix, write in FORMATS.items():
                save(folder / f"{name}.{suffix}", write(table))

    def _blocks(self) -> list[Block | None]:
        return [block for section in self.sections for block in (section.aside, *section.blocks)]

    def _named(self, kind: type[B]) -> Iterator[tuple[str, B]]:
        """A task's name is part of a file's, so it is made safe, and then kept distinct."""
        uses: Counter[str] = Counter()
        for block in self._blocks():
            if isinstance(block, kind):
                uses[name := slug(block.name)] += 1
                yield name if uses[name] == 1 else f"{name}_{uses[name]}", block
