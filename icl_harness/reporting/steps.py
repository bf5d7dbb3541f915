"""The report's part on where in a trace its first false step falls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil

import pandas as pd

from icl_harness.pages.figures import PANEL, Curve, curves, drawing, needs_log
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import counted, out_of, percent, percent_interval
from icl_harness.reporting.findings import Finding, withheld
from icl_harness.reporting.links import count, link, point
from icl_harness.results.coverage import with_steps
from icl_harness.results.labels import Labelled, curves_of, grouped, label_columns, looks
from icl_harness.results.steps import Share, error_rate, false_steps, hidden_errors, steps_at_risk

_MOST_BINS = 16
_FALSE, _HIDDEN = {"trait": "false step"}, {"trait": "false step", "answer": "right"}


def step_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for curve in curves_of(cell for cell in cells if cell.shows_steps):
        shares = list(filter(None, (hidden_errors(cell.samples) for cell in curve)))
        if not (hidden := sum(share.events for share in shares)):
            continue
        samples = pd.concat(cell.samples for cell in curve)
        steps = with_steps(samples[samples["answer_correct"].astype(bool)])
        if not steps.is_enough:
            question = "how often it reaches the right answer through a false step"
            yield withheld(curve, question, steps, "right answer")
            continue
        some = link(out_of(hidden, steps.read, "right answer"), curve, **_HIDDEN)
        sentence = ["It can be right for the wrong reason: ", some]
        sentence.append(f" ({percent(hidden / steps.read)}) came after a false step.")
        if others := steps.total - steps.read:
            unread = counted(others, "more right answer")
            sentence.append(f" That leaves out {unread}, in which no step could be checked.")
        yield Finding(curve, sentence)


def step_blocks(cells: Sequence[Labelled]) -> list[Block]:
    traces = [c for c in cells if c.shows_steps and len(c.samples) and not c.is_ceiling]
    if not traces:
        return []
    if not any(with_steps(cell.samples).read for cell in traces):
        none = "No reply shows a step that could be checked. Steps in thinking do not count here."
        return [none, replace(_step_table(traces), folded=True)]
    read = (cell for cell in traces if with_steps(cell.samples).is_enough)
    tasks = grouped(read, lambda cell: (cell.task, cell.axis))
    return [
        "A step is an equation that the reply states. The error rate per step is the chance that a "
        "step is false when all the steps before it were true. So each reply counts up to its "
        "first false step, and no further.",
        *(
            _step_plot(*key, own, looks(cells))
            for key, own in tasks.items()
            if any(false_steps(cell.samples).notna().any() for cell in own)
        ),
        _step_table(traces),
    ]


def _curve(
    series: str, shares: Mapping[float, Share | None], look: int, links: Mapping[float, str]
) -> Curve:
    known = {x: share for x, share in shares.items() if share}
    rates, lows, highs = ([getattr(s, n) for s in known.values()] for n in ("rate", "low", "high"))
    return Curve(series, list(known), rates, lows, highs, look, links=[links[x] for x in known])


def _with_a_false_step(cell: Labelled) -> str:
    false = int(false_steps(cell.samples).notna().sum())
    return point(f"{cell.name}, with a false step", false, len(cell.samples), [cell], **_FALSE)


def _step_plot(task: str, axis: str, cells: list[Labelled], look: dict[str, int]) -> Plot:
    longest = int(max(steps_at_risk(cell.samples).max() for cell in cells))
    width = ceil(longest / _MOST_BINS)
    bins = {
        first + (width - 1) / 2: (first, first + width - 1)
        for first in range(1, longest + 1, width)
    }
    places, by_step, by_depth = [], [], []
    has_styles = len({cell.style for cell in cells}) > 1
    for place, own in enumerate(curves_of(cells)):
        series = own[0].series + f", {own[0].style}" * has_styles
        look = look | {series: place} if has_styles else look
        samples = pd.concat([cell.samples for cell in own], ignore_index=True)
        rates = {x: error_rate(samples, *steps) for x, steps in bins.items()}
        counts = {x: share.events for x, share in rates.items() if share}
        spans = {x: "-".join(map(str, dict.fromkeys(bins[x]))) for x in counts}
        links = {
            x: point(
                f"{series}, first false at step {span}", counts[x], len(samples), own, step=span
            )
            for x, span in spans.items()
        }
        if total := sum(counts.values()):
            shares = [events / total for events in counts.values()]
            places.append(
                Curve(series, list(counts), shares, look=look[series], links=list(links.values()))
            )
        by_step.append(_curve(series, rates, look[series], links))
        links = {cell.x: _with_a_false_step(cell) for cell in own}
        rates = {cell.x: error_rate(cell.samples) for cell in own}
        by_depth.append(_curve(series, rates, look[series], links))
    if has_styles:  # one model has several curves
        for lines in (places, by_step, by_depth):
            lines[:] = [replace(line, is_model=False) for line in lines]
    titles = [f"{task}: the first false step", "Error rate at each step", f"Error rate by {axis}"]
    step = "Step" if width == 1 else f"Step, in groups of {width}"
    with drawing(titles, size=PANEL, share_y=False) as (figure, panels):
        curves(panels[0], places, step, "Share of first false steps")
        curves(panels[1], by_step, step, "Chance that this step is false")
        log_x = needs_log([cell.x for cell in cells])
        curves(panels[2], by_depth, axis.capitalize(), "Chance that a step is false", log_x=log_x)
        for panel, lines in zip(panels, (places, by_step, by_depth), strict=True):
            top = min(max(max(line.high or line.y, default=0) for line in lines), 1)
            panel.set_ylim(-0.03 * top, 1.03 * top)
    caption = f"The first two charts take every {axis} together. Intervals are 95%."
    return Plot(f"steps-{task}-by-{axis}", figure, caption)


def _step_table(cells: Sequence[Labelled]) -> Table:
    def figures(share: Share | None, decimals: int, cell: Labelled, **filters: str) -> list[str]:
        if share is None:
            return ["–"] * 4
        counts = [count(share.events, [cell], **filters), f"{share.total:,}"]
        if not with_steps(cell.samples).is_enough:
            return [*counts, "–", "–"]
        bounds = percent_interval(share.low, share.high, decimals)
        return [*counts, percent(share.rate, decimals), bounds]

    header, labels = label_columns(cells)
    rates = [error_rate(cell.samples) for cell in cells]
    # Enough for two digits of the smallest rate.
    decimals = max(1, *(len(str(s.total // s.events)) - 1 if s and s.events else 0 for s in rates))
    per_step = ["First false steps", "Steps counted", "Rate", "Interval"]
    hidden = ["With a false step", "With any checked step", "Rate", "Interval"]
    return Table(
        "steps-by-cell",
        [*header, "All", "With a checked step", *per_step, *hidden],
        [
            [
                *labels(cell),
                count(len(cell.samples), [cell]),
                count(with_steps(cell.samples).read, [cell], trait="a checked step"),
                *figures(rate, decimals, cell, **_FALSE),
                *figures(hidden_errors(cell.samples), 0, cell, **_HIDDEN),
            ]
            for cell, rate in zip(cells, rates, strict=True)
        ],
        "How often a step is false, and how often a right answer comes after a false step, with "
        "95% intervals. Both count only the replies in which a step could be checked. Where those "
        "are under half of the replies, no rate is given, because it would mislead. Steps "
        "in thinking are not counted here.",
        len(header),
        [""] * len(header) + ["Replies"] * 2 + ["Error per step"] * 4 + ["Right answers"] * 4,
    )
