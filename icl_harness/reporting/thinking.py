"""The report's part on thinking. Summaries are labelled, and never pooled with raw thinking."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from icl_harness.pages.figures import PANEL, Curve, curves, drawing, needs_log
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Link, Strong, counted, out_of, percent
from icl_harness.reporting.examples import example
from icl_harness.reporting.findings import Finding, withheld
from icl_harness.reporting.links import link, point
from icl_harness.reporting.taxonomy import meaning_of
from icl_harness.results.coverage import Coverage
from icl_harness.results.estimates import interval
from icl_harness.results.labels import Labelled, curves_of, grouped, label_columns, looks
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

    @property
    def subject(self) -> str:
        return "the summary of its thinking" if self.figures["is_summary"] else "its thinking"

    @property
    def coverage(self) -> Coverage:
        return Coverage(self.figures["with_claims"], self.figures["replies"])

    def filters(self, name: str) -> dict[str, Sequence[str]]:
        trait, answer = _WHICH[name]
        return {"trait": self.source + trait, "answer": answer}

    def link(self, name: str, text: str = "") -> Link:
        return link(text or f"{self.figures[name]:,}", self.cells, **self.filters(name))

    def count(self, name: str) -> str:
        return self.link(name) if self.figures[name] else "0"

    def share(self, name: str, whole: str) -> list[str]:
        part, total = self.figures[name], self.figures[whole]
        return [self.count(name), f" of those {total:,} ({percent(part / total)})"]


def _thoughts(cells: Sequence[Labelled]) -> list[_Thought]:
    """Over these cells together: raw thinking, and then summaries."""
    thinking = [cell.samples for cell in cells if cell.summary["thinking"]]
    sources = by_source(pd.concat(thinking)) if thinking else []
    return [_Thought(cells, thinking_figures(rows), rows["input"].nunique()) for rows in sources]


def thinking_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for curve in curves_of(cells):
        for thought in _thoughts(curve):
            if not thought.coverage.is_enough:
                question = f"how often {thought.subject} has a false step"
                yield withheld(curve, question, thought.coverage, "reply")
                continue
            yield Finding(curve, _slips(thought))
            if thought.figures["slips"]:
                yield Finding(curve, _commonest(thought))
            if thought.figures["answered"]:
                yield Finding(curve, _answer(thought))


def _slips(thought: _Thought) -> list[str]:
    figures, subject = thought.figures, thought.subject
    slips, replies = figures["slips"], figures["replies"]
    read = f" In {out_of(*thought.coverage, 'reply')}, {subject} has a step that could be checked."
    if not slips:
        steps = counted(figures["claims"], "checked step")
        some = thought.link("replies", counted(replies, "reply"))
        return [f"No false step was found in {subject}, among {steps} in ", some, ".", read]
    return [
        Strong(f"{subject.capitalize()} has a slip (a false step)"),
        " in ",
        thought.link("slips", out_of(slips, replies, "reply")),
        f" ({percent(slips / replies)}). It corrects the slip in ",
        *thought.share("corrected", "slips"),
        ", and its final answer is right in ",
        *thought.share("right_after_slip", "slips"),
        ".",
        read,
    ]


def _commonest(thought: _Thought) -> list[str]:
    (kind, count), *others = thought.figures["errors"].items()
    is_tied = any(other == count for _, other in others)
    key, source = (kind, thought.figures["is_summary"]), thought.source
    return [
        f"{'One of the commonest slips' if is_tied else 'The commonest slip'} "
        f"in {thought.subject} is ",
        Strong(kind),
        f" ({meaning_of(kind)}), in {out_of(count, thought.figures['slips'], 'reply')} "
        "with a slip.",
        *example(thought.cells, lambda e: e.slips.get(key), source, trait=f"{source} with a slip"),
    ]


def _answer(thought: _Thought) -> list[str]:
    figures = thought.figures
    return [
        f"{thought.subject.capitalize()} reaches the right answer in ",
        thought.link("answered", out_of(figures["answered"], figures["replies"], "reply")),
        f". Typically that is on line {figures['answer_line']:.0f}, and "
        f"{percent(figures['after_answer'])} of {thought.subject} comes after that line.",
    ]


def thinking_blocks(cells: Sequence[Labelled]) -> list[Block]:
    thoughts = [thought for cell in cells for thought in _thoughts([cell])]
    tasks = grouped(thoughts, lambda thought: (thought.cells[0].task, thought.cells[0].axis))
    return [
        "A slip is the first false step in a piece of thinking. It is corrected if the model's "
        "last word on that expression, or on a larger one that contains it, is right. Open a reply "
        "to see each step marked.",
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

    by_label, look = grouped(thoughts, label), looks(thought.cells[0] for thought in thoughts)
    log_x = needs_log([thought.cells[0].x for thought in thoughts])
    with drawing([f"{task}: {title.lower()}" for title in _SHARES], size=PANEL) as (figure, panels):
        for panel, (part, whole) in zip(panels, _SHARES.values(), strict=True):
            lines = [
                _curve(name, [t for t in own if t.figures[whole]], part, whole)
                for name, own in by_label.items()
            ]
            if set(by_label) <= set(look):
                lines = [replace(line, look=look[line.label], is_model=True) for line in lines]
            curves(panel, lines, axis.capitalize(), f"Share of {whole}", log_x=log_x)
    return Plot(f"thinking-{task}-by-{axis}", figure, "Each point has its 95% interval.")


def _curve(label: str, thoughts: list[_Thought], part: str, whole: str) -> Curve:
    rates = [t.figures[part] / t.figures[whole] for t in thoughts]
    sizes = (min(t.figures[whole], t.problems) for t in thoughts)
    bounds = list(map(interval, rates, sizes))
    links = [
        point(label, t.figures[part], t.figures[whole], t.cells, **t.filters(part))
        for t in thoughts
    ]
    places = [thought.cells[0].x for thought in thoughts]
    return Curve(
        label,
        places,
        rates,
        [b[0] for b in bounds],
        [b[1] for b in bounds],
        links=links,
        is_model=False,
    )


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
        source = "summary" if figures["is_summary"] else "in full"
        read = "–" if figures["read_share"] is None else percent(figures["read_share"])
        rows.append([*labels(thought.cells[0]), source, read, *counts, *when])
    return Table(
        "thinking",
        [
            *header,
            "Thinking",
            "Lines read",
            "Replies",
            "All",
            "Corrected",
            "Right answer",
            "Replies",
            "On line",
            "Text after it",
        ],
        rows,
        "Slips (false steps) in thinking, and where the right answer first appears in it. "
        "The line, and the share of the text that comes after it, are medians.",
        len(header) + 1,
        [""] * (len(header) + 3) + ["Replies with a slip"] * 3 + ["Right answer in thinking"] * 3,
    )
