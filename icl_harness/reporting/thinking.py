"""The report's part on thinking. Summaries are labelled, and never pooled with raw thinking."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from icl_harness.pages.figures import PANEL, Curve, curves, drawing, needs_log
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Link, Strong, counted, percent
from icl_harness.reporting.examples import example
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link
from icl_harness.results.estimates import interval
from icl_harness.results.labels import Labelled, curves_of, grouped, label_columns
from icl_harness.results.thinking import by_source, thinking_figures

_WHICH = {  # the replies that a figure counts: the end of their trait, and their answer
    "replies": ("", ()),
    "slips": (" with a slip", ()),
    "corrected": (" with a corrected slip", ()),
    "right": ("", "right"),
    "right_after_slip": (" with a slip", "right"),
    "answered": (" with the right answer", ()),
}
_SHARES = {
    "Thinking with a slip": ("slips", "replies"),
    "Slips that are corrected": ("corrected", "slips"),
    "Right answers after a slip": ("right_after_slip", "slips"),
}


@dataclass(frozen=True)
class _Thought:
    cells: Sequence[Labelled]
    figures: dict[str, Any]
    problems: int

    @property
    def source(self) -> str:
        return "summary" if self.figures["is_summary"] else "thinking"

    def link(self, name: str, text: str = "") -> Link:
        trait, answer = _WHICH[name]
        text = text or f"{self.figures[name]:,}"
        return link(text, self.cells, trait=self.source + trait, answer=answer)

    def count(self, name: str) -> str:
        return self.link(name) if self.figures[name] else "0"


def _thoughts(cells: Sequence[Labelled]) -> list[_Thought]:
    """Over these cells together: raw thinking, and then summaries."""
    thinking = [cell.samples for cell in cells if cell.summary["thinking"]]
    sources = by_source(pd.concat(thinking)) if thinking else []
    return [_Thought(cells, thinking_figures(rows), rows["input"].nunique()) for rows in sources]


def thinking_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for curve in curves_of(cells):
        for thought in _thoughts(curve):
            yield Finding(curve, [*_slips(thought), *_answer(thought)])
            if thought.figures["slips"]:
                yield Finding(curve, _commonest(thought))


def _slips(thought: _Thought) -> list[str]:
    figures = thought.figures
    subject = "The summary of its thinking" if figures["is_summary"] else "Its thinking"
    replies = counted(figures["replies"], "reply")
    if not figures["slips"]:
        found = f"has no slip in {counted(figures['claims'], 'claim')} of "
        found = found if figures["claims"] else "makes no claim that could be checked in "
        return [f"{subject} {found}", thought.link("replies", replies), "."]
    return [
        Strong(f"{subject} slips"),
        " in ",
        thought.link("slips", f"{figures['slips']:,} of {replies}"),
        ". It corrects the slip in ",
        thought.count("corrected"),
        ", and a right answer follows in ",
        thought.count("right_after_slip"),
        ".",
    ]


def _commonest(thought: _Thought) -> list[str]:
    (kind, count), *others = thought.figures["errors"].items()
    is_tied = any(other == count for _, other in others)
    key, source = (kind, thought.figures["is_summary"]), thought.source
    return [
        "One kind of slip there is " if is_tied else "Its commonest slip there is ",
        Strong(kind),
        f" ({count:,} of {thought.figures['slips']:,}).",
        *example(thought.cells, lambda e: e.slips.get(key), source, trait=f"{source} with a slip"),
    ]


def _answer(thought: _Thought) -> list[str]:
    figures = thought.figures
    if not figures["answered"]:
        return []
    return [
        " It reaches the right answer in ",
        thought.link("answered", counted(figures["answered"], "reply")),
        f": typically on line {figures['answer_line']:.0f}, ",
        f"with {percent(figures['after_answer'])} of it still to come.",
    ]


def thinking_blocks(cells: Sequence[Labelled]) -> list[Block]:
    thoughts = [thought for cell in cells for thought in _thoughts([cell])]
    tasks = grouped(thoughts, lambda thought: (thought.cells[0].task, thought.cells[0].axis))
    return [
        "A slip is the first error in a piece of thinking. It is corrected if the model later "
        "gives the right value to that term, or to one that holds it. Open a reply to see each "
        "claim marked as true, false or corrected.",
        *(_plot(*key, own) for key, own in tasks.items() if any(t.figures["slips"] for t in own)),
        thinking_table(cells),
    ]


def _plot(task: str, axis: str, thoughts: list[_Thought]) -> Plot:
    has_styles = len({thought.cells[0].style for thought in thoughts}) > 1

    def label(thought: _Thought) -> str:
        cell = thought.cells[0]
        return (
            cell.series
            + f", {cell.style}" * has_styles
            + " (summary)" * (thought.source == "summary")
        )

    log_x = needs_log([thought.cells[0].x for thought in thoughts])
    with drawing([f"{task}: {title.lower()}" for title in _SHARES], size=PANEL) as (figure, panels):
        for panel, (part, whole) in zip(panels, _SHARES.values(), strict=True):
            lines = [
                _curve(name, [t for t in own if t.figures[whole]], part, whole)
                for name, own in grouped(thoughts, label).items()
            ]
            curves(panel, lines, axis.capitalize(), f"Share of {whole}", log_x=log_x)
    return Plot(f"thinking-{task}-by-{axis}", figure, "Intervals are 95%, over problems.")


def _curve(label: str, thoughts: list[_Thought], part: str, whole: str) -> Curve:
    rates = [t.figures[part] / t.figures[whole] for t in thoughts]
    sizes = (min(t.figures[whole], t.problems) for t in thoughts)
    bounds = list(map(interval, rates, sizes))
    links = [
        t.link(part, f"{label}: {t.figures[part]:,} of {t.figures[whole]:,}") for t in thoughts
    ]
    places = [thought.cells[0].x for thought in thoughts]
    return Curve(label, places, rates, [b[0] for b in bounds], [b[1] for b in bounds], links=links)


def thinking_table(cells: Sequence[Labelled]) -> Table:
    header, labels = label_columns(cells)
    rows = []
    for thought in (thought for cell in cells for thought in _thoughts([cell])):
        figures = thought.figures
        counts = map(
            thought.count, ("replies", "slips", "corrected", "right_after_slip", "answered")
        )
        when = ["–", "–"]
        if figures["answered"]:
            when = [f"{figures['answer_line']:g}", percent(figures["after_answer"])]
        source = "summary" if figures["is_summary"] else "raw"
        rows.append([*labels(thought.cells[0]), source, *counts, *when])
    return Table(
        "thinking",
        [
            *header,
            "Thinking",
            "Replies",
            "All",
            "Corrected",
            "End right",
            "Replies",
            "Line",
            "Text after",
        ],
        rows,
        "Slips in thinking, and where the right answer first appears in it. "
        "Line and Text after are medians.",
        len(header) + 1,
        [""] * (len(header) + 2) + ["Replies with a slip"] * 3 + ["Right answer in thinking"] * 3,
    )
