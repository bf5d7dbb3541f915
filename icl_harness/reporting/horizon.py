"""The report's part on how long a trace stays true, within one depth."""

from collections import Counter
from collections.abc import Iterator, Sequence

from icl_harness.pages.figures import GREY, PANEL, Curve, curves, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong, out_of, percent
from icl_harness.reporting.findings import Finding, withheld
from icl_harness.reporting.links import TRAITS, count, link, point
from icl_harness.results.coverage import with_steps
from icl_harness.results.horizon import Survival
from icl_harness.results.labels import Labelled, curves_of, grouped, label_columns
from icl_harness.results.steps import false_steps, survival_of, true_steps

_MOST_DEPTHS = 4  # in one panel
_FEWEST_TRACES = 10
_TRENDS = {
    1: " A later step is more likely to go wrong than an early one.",
    0: "",
    -1: " An early step is more likely to go wrong than a later one.",
}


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
        steps, place = with_steps(cell.samples), f"{cell.axis} {cell.x}"
        if not steps.is_enough:
            yield withheld(curve, f"how many steps it gets right at {place}", steps, "reply")
            continue
        low, high = found.horizon_interval
        span = f"only step {low}" if low == high else f"steps {_span(found)}"
        sentence = [
            link("Half of its replies", [cell], trait="false step"),
            " have gone wrong ",
            Strong(f"by step {found.horizon}"),
            f" at {place} (95% interval: {span}).",
            _TRENDS[found.trend.direction if found.trend else 0],
            f" This rests on the {out_of(*steps, 'reply')} in which a step could be checked.",
        ]
        yield Finding(curve, sentence)


def horizon_blocks(cells: Sequence[Labelled]) -> list[Block]:
    every = _survivals(cells)
    survivals = {cell: own for cell, own in every.items() if with_steps(cell.samples).is_enough}
    erring = [own for own in curves_of(survivals) if any(survivals[c].pooled_hazard for c in own)]
    if not erring:
        return []
    return [
        "Survival is the share of replies that have no false step so far. The hazard is the chance "
        "that a reply with no false step so far goes wrong at the next one. The horizon is the "
        "step at which survival falls below a half. A reply that ends with no false step counts "
        "only as far as it got. A depth is left out if a step could be checked in under half of "
        "its replies.",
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
                staying.append(_survival_curve(cell, survivals[cell], places.index(cell.x)))
                hazards.append(_hazard_curve(cell, survivals[cell], places.index(cell.x)))
            left.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8)
            curves(left, staying, "Step", "Replies with no false step yet")
            curves(right, hazards, "Step", "Chance that this step is false")
    caption = "Intervals are 95%. Late steps are less certain, because few replies reach them."
    return Plot(f"survival-{task}", figure, caption)


def _survival_curve(cell: Labelled, found: Survival, look: int) -> Curve:
    label, steps, true = (
        f"{cell.axis} {cell.x}",
        range(1, len(found.rates) + 1),
        true_steps(cell.samples),
    )
    links = []
    for step, rate in zip(steps, found.rates, strict=True):
        about = f"{label}: survival is {percent(rate)} at step {step}. True at least this far"
        links.append(point(about, int(true.ge(step).sum()), len(true), [cell], true=f"{step}-"))
    return Curve(
        label, steps, found.rates, found.low, found.high, look, links=links, is_model=False
    )


def _hazard_curve(cell: Labelled, found: Survival, look: int) -> Curve:
    label, steps = f"{cell.axis} {cell.x}", range(1, len(found.rates) + 1)
    false = Counter(false_steps(cell.samples).dropna())
    links = [
        point(f"{label}, first false at step {step}", false[step], at_risk, [cell], step=str(step))
        for step, at_risk in zip(steps, found.at_risk, strict=True)
    ]
    return Curve(label, steps, found.hazard, look=look, links=links, is_model=False)


def _spread(cells: list[Labelled]) -> list[Labelled]:
    """A few, from the first to the last."""
    places = {round(n * (len(cells) - 1) / (_MOST_DEPTHS - 1)) for n in range(_MOST_DEPTHS)}
    return [cells[place] for place in sorted(places)]


def _table(survivals: dict[Labelled, Survival]) -> Table:
    header, labels = label_columns(list(survivals))
    rows = [
        [
            *labels(cell),
            str(found.horizon or f"past {len(found.rates)}"),
            _span(found),
            str(found.horizon_if_constant or "–"),
            str(found.trend or "–"),
            *(
                count(int(TRAITS[trait](cell.samples).sum()), [cell], trait=trait)
                for trait in ("stopped early", "fresh error", "inherited error")
            ),
        ]
        for cell, found in survivals.items()
    ]
    figures = ["Step", "Interval", "Extrapolated", "Trend of the hazard", "Ended with no answer"]
    caption = (
        "The horizon is the step by which half of the replies have gone wrong, with its 95% "
        "interval. Extrapolated is where it would be if every step were equally risky. The trend "
        "is what the odds of a false step are multiplied by each time that the step's number "
        "doubles. Replies that ended with no answer are counted if they had no false step. "
        "An inherited error is false only because of an earlier one, and any other is new."
    )
    groups = [""] * len(header) + ["Horizon"] * 3 + ["", ""] + ["Replies with an error that is"] * 2
    columns = [*header, *figures, "New", "Inherited"]
    return Table("horizon", columns, rows, caption, len(header), groups)
