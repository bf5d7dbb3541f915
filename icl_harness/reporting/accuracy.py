"""The report's part on Hit@k: curves against depth, and tables laid out as the paper's are."""

from collections.abc import Sequence

from icl_harness.checking.styles import STYLES
from icl_harness.pages.figures import Curve, curves, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.results.labels import Labelled, grouped, label_columns, looks

_PAPER_KS = ("1", "3", "5")
_WIDE_RANGE = 50


def accuracy_blocks(cells: Sequence[Labelled]) -> list[Block]:
    blocks: list[Block] = []
    scored = [cell for cell in cells if cell.summary["hit"]]
    for (task, axis), own in grouped(scored, lambda cell: (cell.task, cell.axis)).items():
        blocks += [_plot(task, axis, own, looks(cells)), _by_style(task, axis, own)]
    return [*blocks, _by_cell(cells)] if scored else []


def needs_log(places: Sequence[int]) -> bool:
    return 0 < min(places) * _WIDE_RANGE <= max(places)


def _ks(cells: Sequence[Labelled]) -> list[str]:
    return sorted({k for cell in cells for k in cell.summary["hit"]}, key=int)


def _plot(task: str, axis: str, cells: list[Labelled], look: dict[str, int]) -> Plot:
    ks = [k for k in _ks(cells) if k in _PAPER_KS]
    styles = list(grouped(cells, lambda cell: cell.style))
    shown = [(style, k) for style in styles for k in ks]
    if len(styles) >= len(ks):
        shown.sort(key=lambda panel: panel[1])
    titles = [f"{task}, {style}: Hit@{k}" for style, k in shown]
    columns = max(len(styles), len(ks))
    with drawing(titles, columns, (3.8 if columns > 2 else 5.7, 2.6)) as (figure, panels):
        for panel, (style, k) in zip(panels, shown, strict=True):
            measured = (c for c in cells if c.style == style and k in c.summary["hit"])
            by_series = grouped(measured, lambda cell: cell.series)
            lines = [_curve(own, k, look[series]) for series, own in by_series.items()]
            log_x = needs_log([cell.x for cell in cells])
            curves(panel, lines, axis.capitalize(), "Problems solved", log_x=log_x)
    caption = (
        "Hit@k is the chance that at least one of k replies has the right answer. "
        "Intervals are 95%, over problems."
    )
    return Plot(f"hit-{task}-by-{axis}", figure, caption)


def _curve(cells: list[Labelled], k: str, look: int) -> Curve:
    series, places = cells[0].series, [cell.x for cell in cells]
    rates = [cell.summary["hit"][k] for cell in cells]
    if cells[0].is_ceiling:
        return Curve(series, places, rates, look=look, is_baseline=True)
    low, high = zip(*(cell.summary["interval"][k] for cell in cells), strict=True)
    return Curve(series, places, rates, low, high, look)


def _rate(cell: Labelled | None, measure: str, k: str) -> str:
    rates = (cell and cell.summary[measure]) or {}
    return f"{rates[k]:.2f}" if k in rates else "–"


def _by_style(task: str, axis: str, cells: list[Labelled]) -> Table:
    header, labels = label_columns(cells, [axis])
    styles = list(grouped(cells, lambda cell: cell.style))
    columns = [(style, k) for style in styles for k in _ks(cells) if k in _PAPER_KS]
    rows = []
    for name, own in grouped(sorted(cells, key=lambda c: c.x), lambda c: tuple(labels(c))).items():
        by_style = {cell.style: cell for cell in own}
        rows.append([*name, *(_rate(by_style.get(style), "hit", k) for style, k in columns)])
    return Table(
        f"hit-{task}-by-{axis}",
        [*header, *(f"Hit@{k}" for _, k in columns)],
        rows,
        f"Hit@k on {task}, laid out as Tables 2 and 3 of Zhang et al. (2024).",
        len(header),
        [""] * len(header) + [STYLES[style].title for style, _ in columns],
    )


def _by_cell(cells: Sequence[Labelled]) -> Table:
    header, labels = label_columns(cells)
    ks = _ks(cells)
    strict = {"valid_hit": "Valid", "exact_hit": "Exact"}
    strict = {name: text for name, text in strict.items() if any(c.summary[name] for c in cells)}
    rows = []
    for cell in cells:
        row = [*labels(cell), f"{cell.summary['problems_at'].get('1', 0):,}"]
        for k in ks:
            bounds = cell.summary["interval"].get(k)
            row += [_rate(cell, "hit", k), "[{:.2f}, {:.2f}]".format(*bounds) if bounds else "–"]
        rows.append(row + [_rate(cell, name, "1") for name in strict])
    caption = "Every cell with its 95% intervals, laid out as Table 1 of Zhang et al. (2024)."
    if strict:
        caption += (
            " A valid trace has the right answer and no false equation. In an exact one, each line"
            " also contracts redexes of the line before."
        )
    return Table(
        "hit-by-cell",
        [*header, "Problems", *["Rate", "Interval"] * len(ks), *strict.values()],
        rows,
        caption,
        len(header),
        [""] * (len(header) + 1)
        + [f"Hit@{k}" for k in ks for _ in range(2)]
        + ["Trace Hit@1"] * len(strict),
    )
