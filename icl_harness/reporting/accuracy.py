"""The report's part on Hit@k: curves against depth, and tables laid out as the paper's are."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from icl_harness.checking.styles import STYLES
from icl_harness.pages.figures import GREY, PANEL, Curve, curves, drawing, needs_log
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import percent, percent_interval
from icl_harness.reporting.cautions import fewer_problems, is_uneven
from icl_harness.reporting.definitions import HIT_AT_K, VALID_AND_EXACT
from icl_harness.reporting.links import link, rate_point
from icl_harness.results.breaking import measured
from icl_harness.results.labels import Labelled, grouped, label_columns, looks
from icl_harness.results.metrics import PAPER_KS
from icl_harness.results.sweeps import varies_prompt_alone


def overview(cells: Sequence[Labelled]) -> Plot | None:
    """Hit@1 of every model on every task: in one chart, if there is one model or one task."""
    if not (cells := measured([cell for cell in cells if cell.is_ordinary])):
        return None
    if len({cell.series for cell in cells}) == 1:
        return _across("overview", cells, _series, _asked, 1)
    return _across("overview", cells, _asked, _series, 1)


def _series(cell: Labelled) -> str:
    return cell.series


def _asked(cell: Labelled) -> str:
    return f"{cell.task}, {cell.style}"


def _across(
    name: str,
    cells: Sequence[Labelled],
    title: Callable[[Labelled], str],
    label: Callable[[Labelled], str],
    columns: int = 3,
) -> Plot:
    """Hit@1, with a panel for each title and a curve for each label."""
    groups = grouped(cells, lambda cell: (title(cell), cell.axis))
    places = {name: place for place, name in enumerate(dict.fromkeys(map(label, cells)))}
    look = looks(cells) if label is _series else places
    titles = [f"Hit@1: {title}" for title, _ in groups]
    with drawing(titles, columns, PANEL) as (figure, panels):
        for panel, ((_, axis), own) in zip(panels, groups.items(), strict=True):
            lines = [_curve(c, "1", n, look[n]) for n, c in grouped(own, label).items()]
            lines = [replace(line, is_model=label is _series) for line in lines]
            log_x = needs_log([cell.x for cell in own])
            panel.axhline(0.5, color=GREY, linestyle=":", linewidth=0.8)
            curves(panel, lines, axis.capitalize(), "Right answers", log_x=log_x)
    caption = (
        "Hit@1 is the share of replies with the right answer. A model breaks at the depth where "
        "that falls to 50%. Each point has its 95% interval."
    )
    return Plot(name, figure, caption)


def accuracy_blocks(cells: Sequence[Labelled]) -> list[Block]:
    blocks: list[Block] = []
    scored = measured(cells)
    for (task, axis), own in grouped(scored, lambda cell: (cell.task, cell.axis)).items():
        if not varies_prompt_alone(own):
            blocks.append(_plot(task, axis, own, looks(cells)))
        blocks.append(_by_style(task, axis, own))
    models = [cell for cell in scored if not cell.is_ceiling]
    if min(len({cell.task for cell in models}), len({cell.series for cell in scored})) > 1:
        blocks.append(
            _across("hit-by-task", models, lambda c: f"{c.series}, {c.style}", lambda c: c.task)
        )
    return [*blocks, _by_cell(cells)] if scored else []


def _ks(cells: Sequence[Labelled]) -> list[str]:
    return sorted({k for cell in cells for k in cell.summary["hit"]}, key=int)


def _plot(task: str, axis: str, cells: list[Labelled], look: dict[str, int]) -> Plot:
    ks = [k for k in _ks(cells) if k in PAPER_KS]
    styles = list(grouped(cells, lambda cell: cell.style))
    shown = [(style, k) for style in styles for k in ks]
    if len(styles) >= len(ks):
        shown.sort(key=lambda panel: panel[1])
    titles = [f"{task}, {style}: Hit@{k}" for style, k in shown]
    columns = max(len(styles), len(ks))
    with drawing(titles, columns, PANEL) as (figure, panels):
        for panel, (style, k) in zip(panels, shown, strict=True):
            with_k = (c for c in cells if c.style == style and k in c.summary["hit"])
            by_series = grouped(with_k, lambda cell: cell.series)
            lines = [_curve(own, k, series, look[series]) for series, own in by_series.items()]
            log_x = needs_log([cell.x for cell in cells])
            curves(panel, lines, axis.capitalize(), "Problems solved", log_x=log_x)
    caption = (f"{HIT_AT_K} Each point has its 95% interval. {fewer_problems(cells)}").strip()
    return Plot(f"hit-{task}-by-{axis}", figure, caption)


def _curve(cells: list[Labelled], k: str, label: str, look: int) -> Curve:
    places, rates = [cell.x for cell in cells], [cell.summary["hit"][k] for cell in cells]
    links = [rate_point(f"{c.name}: Hit@{k} is {_rate(c, 'hit', k)}", [c]) for c in cells]
    if cells[0].is_ceiling:
        return Curve(label, places, rates, look=look, is_baseline=True, links=links)
    low, high = zip(*(cell.summary["interval"][k] for cell in cells), strict=True)
    return Curve(label, places, rates, low, high, look, links=links)


def _rate(cell: Labelled | None, measure: str, k: str) -> str:
    rates = (cell and cell.summary[measure]) or {}
    return link(percent(rates[k]), [cell]) if cell and k in rates else "–"


def _problems(cell: Labelled | None, k: str) -> str:
    return f"{cell.summary['problems_at'].get(k, 0):,}" if cell else "–"


def _by_style(task: str, axis: str, cells: list[Labelled]) -> Table:
    header, labels = label_columns(cells, [axis])
    styles = list(grouped(cells, lambda cell: cell.style))
    counted = [False, True] if any(map(is_uneven, cells)) else [False]
    columns = [(s, k, n) for s in styles for k in _ks(cells) if k in PAPER_KS for n in counted]
    rows = []
    for name, own in grouped(sorted(cells, key=lambda c: c.x), lambda c: tuple(labels(c))).items():
        cell = {cell.style: cell for cell in own}.get
        figures = (_problems(cell(s), k) if n else _rate(cell(s), "hit", k) for s, k, n in columns)
        rows.append([*name, *figures])
    caption = f"Hit@k on {task}, laid out as in Tables 2 and 3 of Zhang et al., 2024. {HIT_AT_K}"
    return Table(
        f"hit-{task}-by-{axis}",
        [*header, *(f"Problems with {k}+ replies" if n else f"Hit@{k}" for _, k, n in columns)],
        rows,
        f"{caption} {fewer_problems(cells)}".strip(),
        len(header),
        [""] * len(header) + [STYLES[style].title for style, *_ in columns],
        folded=True,
    )


def _by_cell(cells: Sequence[Labelled]) -> Table:
    header, labels = label_columns(cells)
    ks, has_own_counts = _ks(cells), any(map(is_uneven, cells))
    strict = {"valid_hit": "Valid", "exact_hit": "Exact"}
    strict = {name: text for name, text in strict.items() if any(c.summary[name] for c in cells)}
    shared, own = ["Problems"] * (not has_own_counts), ["Problems"] * has_own_counts
    rows = []
    for cell in cells:
        row = [*labels(cell), *(_problems(cell, "1") for _ in shared)]
        for k in ks:
            bounds = cell.summary["interval"].get(k)
            row += [_rate(cell, "hit", k), percent_interval(*bounds) if bounds else "–"]
            row += [_problems(cell, k) for _ in own]
        rows.append(row + [_rate(cell, name, "1") for name in strict])
    caption = f"Accuracy of each model. {HIT_AT_K} Each rate has its 95% interval."
    if strict:
        caption += f" {VALID_AND_EXACT}"
    return Table(
        "hit-by-cell",
        [*header, *shared, *["Rate", "Interval", *own] * len(ks), *strict.values()],
        rows,
        f"{caption} {fewer_problems(cells)}".strip(),
        len(header),
        [""] * len(header + shared)
        + [f"Hit@{k}" for k in ks for _ in range(2 + len(own))]
        + ["Share of replies"] * len(strict),
    )
