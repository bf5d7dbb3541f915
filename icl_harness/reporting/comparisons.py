"""The report's part on paired differences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from icl_harness.pages.figures import GREY, PANEL, Curve, curves, drawing, needs_log
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Link, Strong, counted, points, points_interval
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link
from icl_harness.reporting.task_differences import task_findings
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
            places, means = [c.first.x for c in own], [100 * c.mean("1") for c in own]
            low, high = ([100 * c.interval("1")[end] for c in own] for end in (0, 1))
            links = [_side_by_side(_tooltip(comparison), comparison) for comparison in own]
            line = Curve("", places, means, low, high, links=links, is_model=False)
            axis = own[0].first.axis.capitalize()
            panel.axhline(0, color=GREY, linewidth=0.8)
            curves(
                panel,
                [line],
                axis,
                "Hit@1 of A minus B, in points",
                rates=False,
                log_x=needs_log(places),
            )
    caption = "Above the line, model A is right more often. Each point has its 95% interval."
    if len(shown) < len(groups):
        caption += f" These are the first {len(shown)} of {len(groups)} pairs. The table has all."
    return [
        "Two models are compared problem by problem, so it does not matter that some problems are "
        "harder than others. Each comparison is judged by itself: among many, about 1 in 20 can "
        "look like a real difference by chance.",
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
                row += [_side_by_side(points(c.mean(k)), c), points_interval(low, high), better]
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
            *["A minus B, in points", "Interval", "Better", *own] * len(ks),
        ],
        rows,
        "Model A against model B, on the problems that both answered, in percentage points. "
        "A model is named as better only if the 95% interval leaves out 0.",
        5,
        [""] * (5 + len(shared)) + [f"Hit@{k}" for k in ks for _ in range(3 + len(own))],
    )


def _behind_and_ahead(comparison: Comparison) -> tuple[Sequence[Labelled], Sequence[Labelled]]:
    first, second = zip(*comparison.pairs, strict=True)
    return (second, first) if comparison.mean("1") > 0 else (first, second)


def _tooltip(comparison: Comparison) -> str:
    behind, _ = _behind_and_ahead(comparison)
    replies = counted(sum(len(cell.samples) for cell in behind), "reply")
    return f"{points(comparison.mean('1'))} points. Open the {replies} of {behind[0].series}."


def _side_by_side(text: str, comparison: Comparison) -> Link:
    """To the replies of the side that is behind, each beside the other's."""
    behind, ahead = _behind_and_ahead(comparison)
    return link(text, behind, beside=ahead[0].series)


def comparison_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    """Among many models, only the best one's lead over each of the others."""
    models = measured([cell for cell in cells if not cell.is_ceiling])
    for own in grouped(models, lambda cell: (cell.task, cell.style)).values():
        # Of a pair's comparisons, the last is over all its depths.
        by_pair = grouped(between_models(compare(own)), lambda c: (c.first.series, c.second.series))
        pairs = {names: comparisons[-1] for names, comparisons in by_pair.items()}
        leads: defaultdict[str, float] = defaultdict(float)
        for (first, second), comparison in pairs.items():
            leads[first] += comparison.mean("1")
            leads[second] -= comparison.mean("1")
        for names, comparison in pairs.items():
            if len(pairs) <= _MOST_SENTENCES or max(leads, key=leads.__getitem__) in names:
                yield Finding(own, _verdict(comparison))
                if sentence := _by_depth(by_pair[names][:-1]):
                    yield Finding(own, sentence)
        if not pairs and len({cell.model for cell in own}) > 1:
            warning = (
                "The models cannot be compared, because they were asked different problems. "
                "Run them with the same --depth and --seed."
            )
            yield Finding(own, [warning], is_warning=True)
    yield from task_findings(models)


def _verdict(comparison: Comparison) -> list[str]:
    ahead, behind, differences = comparison.first, comparison.second, comparison.differences["1"]
    lowest, highest = comparison.interval("1")
    if comparison.mean("1") < 0:
        ahead, behind, lowest, highest = behind, ahead, -highest, -lowest
    lead, low, high = (points(n, False) for n in (abs(comparison.mean("1")), lowest, highest))
    shared = f"the {counted(len(differences), 'problem')} that both answered"
    bounds = f" (95% interval: {low} to {high} points)."
    if lead == "0":
        level = _side_by_side("are right equally often", comparison)
        return [f"{ahead.series} and {behind.series} ", level, f" on {shared}{bounds}"]
    by = _side_by_side(f"{lead} percentage point{'' if lead == '1' else 's'}", comparison)
    if comparison.better("1") is None:
        return [
            f"Neither {ahead.series} nor {behind.series} is clearly better. On {shared}, "
            f"{ahead.series} is ahead in right answers by ",
            by,
            f", which could be chance{bounds}",
        ]
    return [
        Strong(f"{ahead.series} is better than {behind.series}"),
        f". On {shared}, it is ahead in right answers by ",
        by,
        f", which is more than chance explains{bounds}",
    ]


def _by_depth(comparisons: Sequence[Comparison]) -> list[str]:
    """At which depths each of two models is better. It is empty if neither is at any."""

    def winner(comparison: Comparison) -> str:
        better = comparison.better("1")
        return better.series if better else ""

    def places(own: Sequence[Comparison]) -> str:
        *others, last = (str(comparison.first.x) for comparison in own)
        axis = own[0].first.axis
        return f"{axis}s {', '.join(others)} and {last}" if others else f"{axis} {last}"

    by_winner = grouped(comparisons, winner)
    unclear = by_winner.pop("", [])
    sentence: list[str] = []
    for series, own in by_winner.items():
        widest = max(own, key=lambda comparison: abs(comparison.mean("1")))
        other = ({widest.first.series, widest.second.series} - {series}).pop()
        lead = _side_by_side(f"{points(abs(widest.mean('1')), False)} points", widest)
        sentence += [f"{' ' if sentence else ''}{series} is better than {other} at {places(own)}"]
        if len(own) > 1:
            sentence += [". Its widest lead is ", lead, f", at {places([widest])}."]
        else:
            sentence += [", by ", lead, "."]
    if sentence and unclear:
        sentence.append(f" At {places(unclear)}, any difference could be chance.")
    return sentence
