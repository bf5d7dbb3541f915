"""The report's part on whether it is depth that hurts, or only size."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from icl_harness.pages.figures import PANEL, Curve, curves, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong, out_of, percent
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link, rate_point
from icl_harness.results.depth_and_length import DepthAndLength, depth_and_length
from icl_harness.results.labels import Labelled, grouped

_VERDICTS = {
    ("depth", "size"): "Both deeper and larger problems are harder for it",
    ("depth",): "Deeper problems are harder for it, and larger ones were not found to be",
    ("size",): "Larger problems are harder for it, and deeper ones were not found to be",
    (): "Neither deeper nor larger problems were found to be harder for it",
}


def depth_and_length_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for fit in depth_and_length(cells):
        effects = {
            "One more level of depth, at the same size,": fit.depth,
            "Twice the size, at the same depth,": fit.size,
        }
        odds = [
            f" {name} multiplies the odds of a right answer by {found.in_words}."
            for name, found in effects.items()
            if found
        ]
        sentence = ["These replies cannot show whether it is depth or size that matters."]
        if odds:
            sentence = [Strong(_VERDICTS[tuple(fit.hurt_by)]), ".", *odds]
        if fit.left_out:
            some = link(out_of(len(fit.left_out), len(fit.cells), "pairing"), fit.left_out)
            why = " of depth and size, where the token limit could explain the score."
            sentence += [" This leaves out ", some, why]
        yield Finding(fit.cells, sentence)


def depth_and_length_blocks(cells: Sequence[Labelled]) -> list[Block]:
    if not (fits := depth_and_length(cells)):
        return []
    return [
        "Deeper problems are usually larger too. Here depth varies within each size, and size "
        "within each depth. If only size matters, each curve is flat. If only depth matters, the "
        "curves lie on top of each other.",
        _plot(fits),
        *depth_and_length_tables(cells),
    ]


def _curve(size: int, cells: list[Labelled]) -> Curve:
    low, high = zip(*(cell.summary["interval"]["1"] for cell in cells), strict=True)
    places, rates = [cell.x for cell in cells], [cell.summary["hit"]["1"] for cell in cells]
    links = [rate_point(f"{c.name}: {percent(c.summary['hit']['1'])} right", [c]) for c in cells]
    return Curve(f"size {size}", places, rates, low, high, links=links, is_model=False)


def _plot(fits: list[DepthAndLength]) -> Plot:
    titles = [f"{fit.label}\n{fit.cells[0].task}, {fit.cells[0].style}" for fit in fits]
    sizes = sorted({cell.summary["size"] for fit in fits for cell in fit.cells})
    with drawing(titles, size=(PANEL[0], 2.8)) as (figure, panels):
        for panel, fit in zip(panels, fits, strict=True):
            by_size = sorted(grouped(fit.cells, lambda cell: cell.summary["size"]).items())
            lines = [replace(_curve(size, own), look=sizes.index(size)) for size, own in by_size]
            curves(panel, lines, "Depth", "Right answers")
            if marked := [(cell.x, cell.summary["hit"]["1"]) for cell in fit.left_out]:
                label = "the token limit could explain it"
                panel.plot(*zip(*marked, strict=True), "kx", markersize=9, label=label)
    return Plot("depth-and-length", figure, "The share of right answers, with 95% intervals.")


def depth_and_length_tables(cells: Sequence[Labelled]) -> list[Table]:
    rows = [
        [
            *(fit.cells[0].task, fit.cells[0].style, fit.label),
            " and ".join(fit.hurt_by) or "–",
            *(str(effect or "–") for effect in (fit.depth, fit.size)),
            f"{len(fit.left_out)} of {len(fit.cells)}",
        ]
        for fit in depth_and_length(cells)
    ]
    header = [
        "Task",
        "Style",
        "Model",
        "Harder with more",
        "One level deeper",
        "Twice the size",
        "Left out for the token limit",
    ]
    caption = (
        "What the odds of a right answer are multiplied by when only the depth grows, or only "
        "the size, with 95% intervals. Below 1, the problems get harder."
    )
    return [Table("depth-and-length", header, rows, caption, 4)] if rows else []
