"""The report's part on how long a trace stays true, within one depth."""

from collections.abc import Iterator, Sequence

from icl_harness.pages.figures import GREY, PANEL, Curve, curves, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import count, link
from icl_harness.results.horizon import Survival
from icl_harness.results.labels import Labelled, curves_of, grouped, label_columns
from icl_harness.results.steps import stopped_early, survival_of

_MOST_DEPTHS = 4  # in one panel
_FEWEST_TRACES = 10


def _survivals(cells: Sequence[Labelled]) -> dict[Labelled, Survival]:
    traces = (cell for cell in cells if cell.shows_steps and not cell.is_ceiling)
    return {cell: found for cell in traces if (found := survival_of(cell.samples))}


def _span(found: Survival) -> str:
    low, high = found.horizon_interval
    return f"{low} or more" if high is None else f"{low} to {high}" if low < high else f"only {low}"


def horizon_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    survivals = _survivals(cells)
    for curve in curves_of(survivals):
        cell, found = curve[-1], survivals[curve[-1]]
        if found.horizon_interval[1] is None or found.at_risk[0] < _FEWEST_TRACES:
            continue
        traces = link("half its traces", [cell], trait="false step")
        sentence = [f"At {cell.axis} {cell.x}, ", traces, " have gone wrong "]
        sentence.append(Strong(f"by step {found.horizon}"))
        direction = found.trend.direction if found.trend else 0
        trend = ["", ", and later steps are riskier", ", and earlier steps are riskier"][direction]
        yield Finding(curve, [*sentence, f" (95% interval: {_span(found)}){trend}."])


def horizon_blocks(cells: Sequence[Labelled]) -> list[Block]:
    survivals = _survivals(cells)
    erring = [own for own in curves_of(survivals) if any(survivals[c].pooled_hazard for c in own)]
    if not erring:
        return []
    return [
        "Survival is the share of traces that are still true after a step, and the hazard is the "
        "chance that a true one goes wrong there. The horizon is the step at which survival falls "
        "below a half. A reply that ends with no false step counts only as far as it got.",
        *(_plot(own, survivals) for own in grouped(erring, lambda own: own[0].task).values()),
        _table(survivals),
    ]


def _plot(models: list[list[Labelled]], survivals: dict[Labelled, Survival]) -> Plot:
    """A pair of panels for each model on one task."""
    task, names = models[0][0].task, (f"{own[0].series}, {own[0].style}" for own in models)
    titles = [f"{name}\n{what} on {task}" for name in names for what in ("Survival", "Hazard")]
    shown = [_spread(cells) for cells in models]
    places = sorted({cell.x for cells in shown for cell in cells})
    with drawing(titles, 2, (PANEL[0], 2.8)) as (figure, panels):
        for cells, left, right in zip(shown, panels[::2], panels[1::2], strict=True):
            staying, hazards = [], []
            for cell in cells:
                found, label, look = survivals[cell], f"{cell.axis} {cell.x}", places.index(cell.x)
                steps = range(1, len(found.rates) + 1)
                links = [link(f"{label}, step {step}", [cell], step=str(step)) for step in steps]
                staying.append(
                    Curve(label, steps, found.rates, found.low, found.high, look, links=links)
                )
                hazards.append(Curve(label, steps, found.hazard, look=look, links=links))
            left.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8)
            curves(left, staying, "Step", "Traces still true")
            curves(right, hazards, "Step", "False, after only true steps")
    caption = "Intervals are 95%, over problems. Late steps rest on the few traces that reach them."
    return Plot(f"survival-{task}", figure, caption)


def _spread(cells: list[Labelled]) -> list[Labelled]:
    """A few, from the first to the last."""
    places = {round(n * (len(cells) - 1) / (_MOST_DEPTHS - 1)) for n in range(_MOST_DEPTHS)}
    return [cells[place] for place in sorted(places)]


def _table(survivals: dict[Labelled, Survival]) -> Table:
    header, labels = label_columns(list(survivals))
    rows = [
        [
            *labels(cell),
            link(str(found.horizon or f"> {len(found.rates)}"), [cell], trait="false step"),
            _span(found),
            str(found.horizon_if_constant or "–"),
            str(found.trend or "–"),
            count(int(stopped_early(cell.samples).sum()), [cell], trait="stopped early"),
            count(int(cell.samples["fresh_errors"].sum()), [cell], trait="fresh error"),
            count(int(cell.samples["inherited_errors"].sum()), [cell], trait="inherited error"),
        ]
        for cell, found in survivals.items()
    ]
    figures = ["Step", "Interval", "Extrapolated", "Hazard's trend", "Stopped early"]
    caption = (
        "The horizon, in steps that the model wrote. The extrapolation assumes a flat hazard. The "
        "trend multiplies the odds of a false step each time that the step's number doubles. "
        "An inherited error is false only because of an earlier one."
    )
    groups = [""] * len(header) + ["Horizon"] * 3 + ["", ""] + ["False claims"] * 2
    columns = [*header, *figures, "Fresh", "Inherited"]
    return Table("horizon", columns, rows, caption, len(header), groups)
