"""The report's parts on errors: which kinds there are, and where in a trace they fall."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import ceil

import pandas as pd

from icl_harness.pages.figures import Curve, bars, curves, drawing, heatmap
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.records import ErrorKind
from icl_harness.reporting.accuracy import needs_log
from icl_harness.results.labels import Labelled, grouped, label_columns, looks
from icl_harness.results.steps import Share, error_rate, false_steps, hidden_errors, steps_at_risk

_MOST_BINS = 16
# Warm for a wrong rule, blue for a slip of the pen, green for the wrong amount of work, and grey
# for the unexplained. Neighbours differ in lightness, for readers who cannot tell the hues apart.
KINDS: dict[ErrorKind, tuple[str, str]] = {
    "non_termination": ("#882255", "Goes on after a case that ends the recursion, or loops."),
    "early_stop": ("#D55E00", "Drops a recursive call, or ends with calls left."),
    "wrong_case": ("#F0E442", "Applies the rule of another case."),
    "miscalculation": ("#CC79A7", "Gets a built-in operation wrong."),
    "wrong_order": ("#E69F00", "Has the right values in another order or grouping."),
    "token_drop": ("#0072B2", "Leaves tokens out."),
    "token_insert": ("#9AD3F2", "Puts tokens in."),
    "token_substitution": ("#332288", "Changes tokens."),
    "wrong_subproblem": ("#44AA99", "Takes true steps on something that is not the problem."),
    "no_progress": ("#BBDDAA", "Is true, but less than the one step asked for."),
    "overshoot": ("#117733", "Is true, but more than the one step asked for."),
    "malformed": ("#5B6470", "Uses the task's tokens, but is no term."),
    "other": ("#B8BEC7", "Is false, in a way that fits no known kind."),
    "truncated": ("#8C6D31", "Is cut by the token limit before its answer."),
    "refusal": ("#111111", "Is a refusal, as the provider says."),
    "no_answer": ("#E3D9C6", "Has nothing that reads as an answer."),
}


def _errors(cells: Sequence[Labelled]) -> Counter[str]:
    return sum((Counter(cell.summary["errors"]) for cell in cells), Counter[str]())


def _kinds(cells: Sequence[Labelled]) -> list[ErrorKind]:
    found = _errors(cells)
    return [kind for kind in KINDS if found[kind]]


def kind_blocks(cells: Sequence[Labelled]) -> list[Block]:
    cells = [cell for cell in cells if len(cell.samples) and not cell.is_ceiling]
    if not _errors(cells):
        return ["No reply has an error."] if cells else []
    tasks = grouped(cells, lambda cell: (cell.task, cell.axis))
    return [
        "Each reply counts once, under the kind of its first error, even if it later recovers.",
        *(_kinds_by_depth(*key, own) for key, own in tasks.items() if _errors(own)),
        _kinds_by_model(cells),
        _kinds_by_cell(cells),
        Table(
            "kinds-explained",
            ["Kind", "The line, or the reply"],
            [[kind, KINDS[kind][1]] for kind in _kinds(cells)],
            labels=2,
        ),
    ]


def _kinds_by_depth(task: str, axis: str, cells: list[Labelled]) -> Plot:
    by_series = grouped(cells, lambda cell: cell.series).values()
    groups = [own for same in by_series for own in grouped(same, lambda c: c.style).values()]
    titles = [f"{own[0].series}\n{task}, {own[0].style}" for own in groups]
    kinds, colours = _kinds(cells), {str(kind): colour for kind, (colour, _) in KINDS.items()}
    size = (3.8 if len(groups) > 2 else 5.7, 2.8)
    with drawing(titles, size=size) as (figure, panels):
        for panel, own in zip(panels, groups, strict=True):
            shares = {
                str(kind): [c.summary["errors"].get(kind, 0) / len(c.samples) for c in own]
                for kind in kinds
            }
            places, x_label = [str(cell.x) for cell in own], axis.capitalize()
            bars(panel, places, shares, x_label, "Share of replies", stacked=True, colours=colours)
    caption = f"First errors on {task}. The space above a bar is the replies with no error."
    return Plot(f"kinds-{task}-by-{axis}", figure, caption)


def _kinds_by_model(cells: Sequence[Labelled]) -> Plot:
    kinds = _kinds(cells)
    groups = grouped(cells, lambda cell: f"{cell.task}, {cell.style}: {cell.series}")
    found = {name: errors for name, own in groups.items() if (errors := _errors(own))}
    rows = [f"{name} ({errors.total():,})" for name, errors in found.items()]
    shares = [[e[kind] / e.total() or float("nan") for kind in kinds] for e in found.values()]
    width = 0.6 + 0.068 * max(map(len, rows)) + 0.8 * len(kinds)
    with drawing(["Kinds by model"], size=(width, 0.8 + 0.26 * len(rows))) as (figure, [panel]):
        columns = [kind.replace("_", "\n") for kind in kinds]
        heatmap(panel, shares, rows, columns, numbers="{:.0%}")
        panel.set_yticks(range(len(rows)), rows)
        panel.tick_params("x", rotation=0)
    caption = "Each kind's share of a model's errors, over all depths. Their number is in brackets."
    return Plot("kinds-by-model", figure, caption)


def _kinds_by_cell(cells: Sequence[Labelled]) -> Table:
    (header, labels), kinds = label_columns(cells), _kinds(cells)
    rows = []
    for cell in cells:
        errors, replies = _errors([cell]), len(cell.samples)
        counts = [replies, replies - errors.total(), *(errors[kind] for kind in kinds)]
        rows.append([*labels(cell), *(f"{count:,}" for count in counts)])
    columns = [*header, "Replies", "No error", *(kind.replace("_", " ") for kind in kinds)]
    return Table("kinds-by-cell", columns, rows, "Replies by their first error.", len(header))


def step_blocks(cells: Sequence[Labelled]) -> list[Block]:
    traces = [c for c in cells if c.shows_steps and len(c.samples) and not c.is_ceiling]
    if not traces:
        return []
    tasks = grouped(traces, lambda cell: (cell.task, cell.axis))
    return [
        "A step is an equation that the reply claims. The error rate per step divides the first "
        "false steps by the steps that could have been one: a trace counts up to its first false "
        "step, and no further.",
        *(
            _step_plot(*key, own, looks(cells))
            for key, own in tasks.items()
            if any(false_steps(cell.samples).notna().any() for cell in own)
        ),
        _step_table(traces),
    ]


def _curve(series: str, shares: Mapping[float, Share | None], look: int) -> Curve:
    known = {x: share for x, share in shares.items() if share}
    rates, lows, highs = ([getattr(s, n) for s in known.values()] for n in ("rate", "low", "high"))
    return Curve(series, list(known), rates, lows, highs, look)


def _step_plot(task: str, axis: str, cells: list[Labelled], look: dict[str, int]) -> Plot:
    longest = int(max(steps_at_risk(cell.samples).max() for cell in cells))
    width = ceil(longest / _MOST_BINS)
    bins = {
        first + (width - 1) / 2: (first, first + width - 1)
        for first in range(1, longest + 1, width)
    }
    places, by_step, by_depth = [], [], []
    for series, own in grouped(cells, lambda cell: cell.series).items():
        samples = pd.concat([cell.samples for cell in own], ignore_index=True)
        rates = {x: error_rate(samples, *steps) for x, steps in bins.items()}
        counts = {x: share.events for x, share in rates.items() if share}
        if total := sum(counts.values()):
            shares = [count / total for count in counts.values()]
            places.append(Curve(series, list(counts), shares, look=look[series]))
        by_step.append(_curve(series, rates, look[series]))
        by_depth.append(_curve(series, {c.x: error_rate(c.samples) for c in own}, look[series]))
    titles = [f"{task}: the first false step", "Error rate at each step", f"Error rate by {axis}"]
    step = "Step" if width == 1 else f"Step, in groups of {width}"
    with drawing(titles, size=(3.8, 2.6), share_y=False) as (figure, panels):
        curves(panels[0], places, step, "Share of false traces")
        curves(panels[1], by_step, step, "False, after only true steps")
        log_x = needs_log([cell.x for cell in cells])
        curves(panels[2], by_depth, axis.capitalize(), "False, per step", log_x=log_x)
        for panel, lines in zip(panels, (places, by_step, by_depth), strict=True):
            top = min(max(max(line.high or line.y, default=0) for line in lines), 1)
            panel.set_ylim(-0.03 * top, 1.03 * top)
    caption = f"The first two panels pool every {axis}. Intervals are 95%."
    return Plot(f"steps-{task}-by-{axis}", figure, caption)


def _step_table(cells: Sequence[Labelled]) -> Table:
    def figures(share: Share | None, digits: int) -> list[str]:
        if share is None:
            return ["0", "0", "–", "–"]
        rate, low, high = (f"{value:.{digits}f}" for value in (share.rate, share.low, share.high))
        return [f"{share.events:,}", f"{share.total:,}", rate, f"[{low}, {high}]"]

    header, labels = label_columns(cells, ["task", "depth"])
    rates = [error_rate(cell.samples) for cell in cells]
    digits = max(3, *(len(str(s.total // s.events)) + 1 if s and s.events else 0 for s in rates))
    return Table(
        "steps-by-cell",
        [*header, "False", "Steps", "Rate", "Interval", "Hiding", "Right", "Rate", "Interval"],
        [
            [*labels(cell), *figures(rate, digits), *figures(hidden_errors(cell.samples), 2)]
            for cell, rate in zip(cells, rates, strict=True)
        ],
        "For the 95% intervals, the replies to one problem count as one.",
        len(header),
        [""] * len(header) + ["Error per step"] * 4 + ["Right answers that hide a false step"] * 4,
    )
