"""An experiment's page: each published claim above our figures, the plots, and the models."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from icl_harness.pages import page
from icl_harness.pages.figures import Curve, bars, curves, drawing, heatmap
from icl_harness.training.experiment import Plot
from icl_harness.training.results import MEASURES, Reproduction, figures, measure


def _in_order(labels: Iterable[Any]) -> list[Any]:
    """Numbers go upward, and names as they first came."""
    found = list(dict.fromkeys(labels))
    return found if any(isinstance(label, str) for label in found) else sorted(found)


def _draw_panel(panel: Axes, plot: Plot, part: pd.DataFrame, whole: pd.DataFrame) -> None:
    x, series = plot.by[:2]
    xs, names = _in_order(part[x]), _in_order(whole[series])
    value, low, high = (
        part.pivot(index=series, columns=x, values=column).reindex(index=names, columns=xs)
        for column in ("value", "low", "high")
    )
    is_rate, measured = plot.measure != "mse", MEASURES[plot.measure]
    labels = [name if isinstance(name, str) else f"{series} {name}" for name in names]
    if plot.kind == "heatmap":
        limits = (0, 1 if is_rate else whole["value"].max())
        rows, columns = list(map(str, names)), list(map(str, xs))
        numbers = "{:.0%}" if is_rate else "{:.1f}"
        heatmap(panel, value, rows, columns, x, series, limits=limits, numbers=numbers)
    elif isinstance(xs[0], str):
        heights = dict(zip(labels, value.to_numpy().tolist(), strict=True))
        bars(panel, xs, heights, x, measured, rates=is_rate)
    else:
        grids = (grid.to_numpy().tolist() for grid in (value, low, high))
        lines = [Curve(label, xs, *ys) for label, *ys in zip(labels, *grids, strict=True)]
        curves(panel, lines, x, measured, rates=is_rate, log_x=xs[-1] > 15 * xs[0] > 15)


def draw(rows: pd.DataFrame, plot: Plot) -> page.Plot | str:
    whole = measure(rows, plot)
    if whole.empty:
        return f"{plot.title}: no test has such examples."
    parts = {"": whole}
    for column in plot.by[2:]:
        parts = {
            name if isinstance(name, str) else f"{column} {name}": whole[whole[column] == name]
            for name in _in_order(whole[column])
        }
    with drawing(list(parts), size=(4.6 if len(parts) < 3 else 3.1, 3.0)) as (figure, panels):
        for panel, part in zip(panels, parts.values(), strict=True):
            _draw_panel(panel, plot, part, whole)
    has_bands = plot.kind == "lines" and whole["seeds"].max() > 1
    bands = " Shading spans the seeds." if has_bands else ""
    return page.Plot(plot.title, figure, f"{plot.title}: {MEASURES[plot.measure]}.{bands}")


def render(name: str, done: Reproduction) -> str:
    claims: list[page.Block] = []
    for claim in done.experiment.claims:
        header, *rows = figures(done.rows, claim)
        claims += [
            f"Claim: {claim.title}",
            page.Table(claim.title, header, rows, labels=len(claim.by)),
        ]
    pairs = list(zip(done.runs, done.results, strict=True))
    models = [
        [
            run.description,
            run.name,
            f"{run.recipe.optimizer.steps:,}",
            f"{results['train_examples']:,}",
            f"{results['seconds'] / 60:.1f}",
        ]
        for run, results in pairs
    ]
    header = ["run", "checkpoint", "steps", "examples", "minutes"]
    seconds = {run.name: results["seconds"] for run, results in pairs}
    return page.render_page(
        f"{name}, at {done.scale} scale",
        [
            page.Section("Published claims, and our figures", claims),
            page.Section("Plots", [draw(done.rows, plot) for plot in done.experiment.plots]),
            page.Section("Models", [page.Table("models", header, models, labels=2)]),
        ],
        lead=done.experiment.summary,
        facts=[(str(len(seconds)), "models"), (f"{sum(seconds.values()) / 60:.1f}", "minutes")],
    )
