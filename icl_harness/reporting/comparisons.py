"""The table of paired differences."""

from collections.abc import Sequence

from icl_harness.pages.text_tables import Table
from icl_harness.results.paired import Comparison, difference_interval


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
