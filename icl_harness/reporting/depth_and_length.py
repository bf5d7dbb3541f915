"""The report's part on whether it is depth that hurts, or only size."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from icl_harness.pages.figures import PANEL, Curve, curves, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong, counted
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link
from icl_harness.results.depth_and_length import DepthAndLength, depth_and_length
from icl_harness.results.labels import Labelled, grouped

_VERDICTS = {
    ("depth", "size"): "Both depth and size hurt",
    ("depth",): "Depth hurts, and size is not shown to",
    ("size",): "Size hurts, and depth is not shown to",
    (): "Neither depth nor size is shown to hurt",
}


def depth_and_length_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for fit in depth_and_length(cells):
        effects = {"a level more": fit.depth, "twice the size": fit.size}
        odds = " and ".join(f"{found} for {name}" for name, found in effects.items() if found)
        sentence = ["These replies cannot tell depth from size."]
        if odds:
            verdict = Strong(_VERDICTS[tuple(fit.hurt_by)])
            sentence = [verdict, f": the odds of a right answer are {odds}."]
        if fit.left_out:
            some = link(counted(len(fit.left_out), "cell"), fit.left_out)
            sentence += [" That leaves out ", some, " that the token limit could explain."]
        yield Finding(fit.cells, sentence)


def depth_and_length_blocks(cells: Sequence[Labelled]) -> list[Block]:
    if not (fits := depth_and_length(cells)):
        return []
    return [
        "Deeper problems are usually larger too. Here depth varies within each size, and size "
        "within each depth. If only size hurts, each curve is flat. If only depth, they coincide.",
        _plot(fits),
        *depth_and_length_tables(cells),
    ]


def _curve(size: int, cells: list[Labelled]) -> Curve:
    low, high = zip(*(cell.summary["interval"]["1"] for cell in cells), strict=True)
    rates, links = [c.summary["hit"]["1"] for c in cells], [link(c.name, [c]) for c in cells]
    return Curve(f"size {size}", [cell.x for cell in cells], rates, low, high, links=links)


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
    return Plot("depth-and-length", figure, "Hit@1, with 95% intervals over problems.")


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
        "Hurt by",
        "A level more",
        "Twice the size",
        "Cells left out",
    ]
    caption = "Each effect, with the other fixed. It multiplies the odds of a right answer."
    return [Table("depth-and-length", header, rows, caption, 4)] if rows else []
