"""The report's part on paired differences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from icl_harness.pages.figures import GREY, PANEL, Curve, curves, drawing, needs_log
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Link, Strong, counted
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link
from icl_harness.results.breaking import measured
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.metrics import PAPER_KS
from icl_harness.results.paired import Comparison, between_models, compare

_MOST_PAIRED_PANELS, _MOST_SENTENCES = 18, 3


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
    with drawing(titles, size=(PANEL[0], 2.8)) as (figure, panels):
        for panel, own in zip(panels, shown.values(), strict=True):
            places, means = [c.first.x for c in own], [c.mean("1") for c in own]
            low, high = zip(*(c.interval("1") for c in own), strict=True)
            links = [_side_by_side(f"{c.mean('1'):+.2f}", c) for c in own]
            line = Curve("", places, means, low, high, links=links)
            axis = own[0].first.axis.capitalize()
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


def comparison_table(comparisons: Sequence[Comparison], ks: Sequence[str] = PAPER_KS) -> Table:
    ks = [k for k in ks if any(k in comparison.differences for comparison in comparisons)]
    is_uneven = any(
        len({len(c.differences[k]) for k in ks if k in c.differences}) > 1 for c in comparisons
    )
    shared, own = ["Problems"] * (not is_uneven), ["Problems"] * is_uneven
    rows = []
    for c in comparisons:
        place = f"{'size ' * (c.first.axis == 'size')}{c.first.x}" if len(c.pairs) == 1 else "all"
        row = [c.first.task, c.first.style, c.first.series, c.second.series, place]
        row += [f"{len(c.differences['1']):,}" for _ in shared]
        for k in ks:
            if k in c.differences:
                low, high = c.interval(k)
                better = {c.first: "A", c.second: "B", None: "–"}[c.better(k)]
                row += [_side_by_side(f"{c.mean(k):+.2f}", c), f"[{low:+.2f}, {high:+.2f}]", better]
                row += [f"{len(c.differences[k]):,}" for _ in own]
            else:
                row += ["–"] * (3 + len(own))
        rows.append(row)
    return Table(
        "paired",
        [
            "Task",
            "Style",
            "A",
            "B",
            "Depth",
            *shared,
            *["A - B", "Interval", "Better", *own] * len(ks),
        ],
        rows,
        "Paired differences on the problems that both answered, with 95% intervals. "
        "Better names the side that is ahead beyond chance: its interval leaves out 0.",
        5,
        [""] * (5 + len(shared)) + [f"Hit@{k}" for k in ks for _ in range(3 + len(own))],
    )


def _side_by_side(text: str, comparison: Comparison) -> Link:
    """To the replies of the side that is behind, each beside the other's."""
    behind, ahead = zip(*comparison.pairs, strict=True)
    if comparison.mean("1") > 0:
        behind, ahead = ahead, behind
    return link(text, behind, beside=ahead[0].series)


def comparison_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    """Among many models, only the best one's lead over each of the others."""
    models = measured([cell for cell in cells if not cell.is_ceiling])
    for own in grouped(models, lambda cell: (cell.task, cell.style)).values():
        # Of a pair's comparisons, the last is over all its depths.
        pairs = {(c.first.series, c.second.series): c for c in between_models(compare(own))}
        leads: defaultdict[str, float] = defaultdict(float)
        for (first, second), comparison in pairs.items():
            leads[first] += comparison.mean("1")
            leads[second] -= comparison.mean("1")
        for names, comparison in pairs.items():
            if len(pairs) <= _MOST_SENTENCES or max(leads, key=leads.__getitem__) in names:
                yield Finding(own, _verdict(comparison))
        if not pairs and len({cell.model for cell in own}) > 1:
            sentence = "The models have no problem in common, so they cannot be compared."
            yield Finding(own, [sentence], is_warning=True)


def _verdict(comparison: Comparison) -> list[str]:
    ahead, behind, differences = comparison.first, comparison.second, comparison.differences["1"]
    lowest, highest = comparison.interval("1")
    if comparison.mean("1") < 0:
        ahead, behind, lowest, highest = behind, ahead, -highest, -lowest
    points = [100 * n for n in (abs(comparison.mean("1")), lowest, highest)]
    is_close = min(filter(None, map(abs, points))) < 1  # whole points would hide which side of 0
    lead, low, high = (f"{n:.{int(is_close)}f}".removesuffix(".0") for n in points)
    shared = counted(len(differences), "shared problem")
    bounds = f" (95% interval: {low} to {high}, on {shared})."
    if not points[0]:
        level = _side_by_side("are level in Hit@1", comparison)
        return [f"{ahead.series} and {behind.series} ", level, bounds]
    by = _side_by_side(f"{lead} point{'s' * (lead != '1')} of Hit@1", comparison)
    if comparison.better("1") is None:
        return [f"{ahead.series} leads {behind.series} by ", by, ", which could be chance", bounds]
    better = Strong(f"{ahead.series} is better than {behind.series}")
    return [better, " by ", by, ", which is beyond chance", bounds]
