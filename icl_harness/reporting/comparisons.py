"""The report's part on paired differences."""

from collections.abc import Sequence

from icl_harness.pages.figures import GREY, Curve, curves, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.reporting.accuracy import needs_log
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.paired import Comparison, between_models, compare, difference_interval

_MOST_PAIRED_PANELS = 18


def comparison_blocks(cells: Sequence[Labelled]) -> list[Block]:
    comparisons = between_models(compare(cells))
    if not comparisons:
        return []
    single = (comparison for comparison in comparisons if len(comparison.pairs) == 1)
    groups = grouped(
        single,
        lambda c: (c.first.task, c.first.style, c.first.series, c.second.series, c.first.axis),
    )
    shown = dict(list(groups.items())[:_MOST_PAIRED_PANELS])
    titles = [f"{task}, {style}\nA: {a}\nB: {b}" for task, style, a, b, _ in shown]
    with drawing(titles, size=(3.8, 2.8)) as (figure, panels):
        for panel, own in zip(panels, shown.values(), strict=True):
            places, means = [c.first.x for c in own], [c.mean("1") for c in own]
            low, high = zip(*(difference_interval(c.differences["1"]) for c in own), strict=True)
            line, axis = Curve("", places, means, low, high), own[0].first.axis.capitalize()
            panel.axhline(0, color=GREY, linewidth=0.8)
            curves(panel, [line], axis, "Hit@1 of A minus B", rates=False, log_x=needs_log(places))
    caption = "Above the line, A is better. Intervals are 95%."
    if len(shown) < len(groups):
        caption += f" These are the first {len(shown)} of {len(groups)} pairs: the table has all."
    return [
        "Each difference is taken problem by problem, so a problem's own difficulty cancels out. "
        "The intervals are not adjusted for the number of comparisons.",
        Plot("paired", figure, caption),
        comparison_table(comparisons),
    ]


def comparison_table(comparisons: Sequence[Comparison], ks: Sequence[str] = "135") -> Table:
    ks = [k for k in ks if any(k in comparison.differences for comparison in comparisons)]
    rows = []
    for c in comparisons:
        place = f"{'size ' * (c.first.axis == 'size')}{c.first.x}" if len(c.pairs) == 1 else "all"
        row = [c.first.task, c.first.style, c.first.series, c.second.series, place]
        row.append(f"{len(c.differences['1']):,}")
        for k in ks:
            if k in c.differences:
                low, high = difference_interval(c.differences[k])
                row += [f"{c.mean(k):+.2f}", f"[{low:+.2f}, {high:+.2f}]"]
            else:
                row += ["–", "–"]
        rows.append(row)
    return Table(
        "paired",
        ["Task", "Style", "A", "B", "Depth", "Problems", *["A - B", "Interval"] * len(ks)],
        rows,
        "Paired differences on the problems that both answered, with 95% intervals.",
        5,
        [""] * 6 + [f"Hit@{k}" for k in ks for _ in range(2)],
    )
