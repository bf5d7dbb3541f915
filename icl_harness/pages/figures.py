"""One house style for every figure: legible in print, in grey, and to colour-blind readers."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

# Okabe and Ito's palette, then colours of Paul Tol's.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255")
# For curves that are not models, such as tasks or depths. Their markers are hollow too.
OTHER_COLOURS = ("#222222", "#9747FF", "#8F8F1F", "#8C564B", "#E0218A", "#7F8FA6")
GREY = "#6B7280"
PANEL = (3.8, 2.6)  # inches: three fit a wide page, and one a phone
MARKERS = "osD^vPX"  # one fewer than the colours, so that the pairs take long to repeat
_MOST_TICKS, _MOST_WHISKERS = 40, 12
_WIDE_RANGE = 50
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a `$` in a token or a model's name is only a `$`
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.06,
    "axes.axisbelow": True,
    "grid.color": "#E5E7EB",
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "icl-harness",  # the same figure gives the same bytes
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


@dataclass(frozen=True, eq=False)
class Curve:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] | None = None
    high: Sequence[float] | None = None
    look: int | None = None  # which colour and marker; by default, its place in the list
    is_baseline: bool = False  # grey and dashed: a ceiling, a control or chance
    links: Sequence[str] = ()  # on a page, each point's tooltip. A `Link` also leads somewhere
    is_model: bool = True  # if not, it takes no colour that stands for a model elsewhere


class Spot(Artist):
    """A point or a box of a panel that has a tooltip on a page, or is a link. It draws nothing."""

    def __init__(self, link: str, x: float, y: float, width: float = 0, height: float = 0) -> None:
        super().__init__()
        self.link, self.corners = link, [(x, y), (x + width, y + height)]
        self.set_in_layout(False)


@contextmanager
def drawing(
    titles: Sequence[str] = ("",),
    columns: int = 3,
    size: tuple[float, float] = (3.3, 2.6),
    share_y: bool = True,
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure with a panel of `size` inches for each title, and one legend for them all."""
    columns = min(columns, len(titles))
    rows = ceil(len(titles) / columns)
    with matplotlib.rc_context(_STYLE):
        figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
        grid = list(figure.subplots(rows, columns, sharey=share_y, squeeze=False).flat)
        panels = grid[: len(titles)]
        for unused in grid[len(titles) :]:
            unused.remove()
        for panel, title in zip(panels, titles, strict=True):
            letters = int((size[0] - 0.4) / 0.08)
            panel.set_title("\n".join(fill(line, letters) for line in title.split("\n")))
        yield figure, panels
        for place, panel in enumerate(panels):
            if share_y and place % columns and panel.images:
                panel.set_ylabel("")
        _add_legend(figure, panels)


def _add_legend(figure: Figure, panels: Sequence[Axes]) -> None:
    entries = {
        label: handle
        for panel in panels
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if entries:
        width, height = figure.get_size_inches()
        entry_width = 0.6 + 0.068 * max(map(len, entries))
        columns = max(1, min(len(entries), int(width / entry_width)))
        figure.set_size_inches(max(width, entry_width), height + 0.2 * ceil(len(entries) / columns))
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def curves(
    panel: Axes,
    lines: Sequence[Curve],
    x_label: str,
    y_label: str,
    *,
    rates: bool = True,
    log_x: bool = False,
) -> None:
    """Lines with their intervals. `rates` fixes the y axis at 0 to 100%."""
    places = sorted({x for line in lines for x in line.x})
    # Bands that overlap turn to mud, so a few points get whiskers, moved apart a little.
    has_whiskers = len(places) <= _MOST_WHISKERS
    gap = min((after - before for before, after in pairwise(places)), default=1)
    ranged = [line for line in lines if line.low is not None and has_whiskers and not log_x]
    for place, line in enumerate(lines):
        look = place if line.look is None else line.look
        palette = COLOURS if line.is_model else OTHER_COLOURS
        colour = GREY if line.is_baseline else palette[look % len(palette)]
        is_plain = len(line.x) > _MOST_TICKS or (line.is_baseline and len(line.x) > 1)
        marker = "" if is_plain else MARKERS[look % len(MARKERS)]
        dashes = "--" if line.is_baseline else "-"
        x = np.asarray(line.x, dtype=float)
        if line in ranged:
            apart = min(0.015 * max(len(places), 4), 0.4 / len(ranged))
            x = x + gap * apart * (ranged.index(line) - (len(ranged) - 1) / 2)
        [drawn] = panel.plot(x, line.y, color=colour, marker=marker, linestyle=dashes)
        drawn.set(label=line.label or None, markerfacecolor=colour if line.is_model else "white")
        for link, *point in zip(line.links, x, line.y, strict=False):
            panel.add_artist(Spot(link, *point))
        if line.low is not None and line.high is not None:
            if has_whiskers:
                panel.vlines(x, line.low, line.high, color=colour, alpha=0.35, linewidth=2.5)
            else:
                panel.fill_between(x, line.low, line.high, color=colour, alpha=0.13, linewidth=0)
    if len(places) == 1 and not log_x:
        panel.set_xlim(places[0] - 0.5, places[0] + 0.5)
    if log_x:
        panel.set_xscale("log")
        panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        panel.xaxis.set_minor_formatter(NullFormatter())
    elif all(float(x).is_integer() for line in lines for x in line.x):
        panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    _label(panel, x_label, y_label, rates)


def needs_log(places: Sequence[int]) -> bool:
    return 0 < min(places) * _WIDE_RANGE <= max(places)


def bars(
    panel: Axes,
    categories: Sequence[str],
    series: Mapping[str, Sequence[float]],
    x_label: str,
    y_label: str,
    *,
    rates: bool = True,
    stacked: bool = False,
    colours: Mapping[str, str] | None = None,
    links: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """A bar for each series in each category, side by side or stacked."""
    places, floor = np.arange(len(categories)), np.zeros(len(categories))
    width = 0.75 if stacked else 0.8 / max(len(series), 1)
    for place, (label, heights) in enumerate(series.items()):
        colour = colours[label] if colours else COLOURS[place % len(COLOURS)]
        shift = 0 if stacked else (place - (len(series) - 1) / 2) * width
        # An outline keeps a pale bar in sight, on white paper and on a dark screen.
        edge: dict[str, Any] = {"edgecolor": GREY, "linewidth": [0.5 * bool(h) for h in heights]}
        drawn = panel.bar(places + shift, heights, width, floor, color=colour, label=label, **edge)
        for link, bar in zip(links[label] if links else (), drawn, strict=False):
            if bar.get_height():
                panel.add_artist(Spot(link, *bar.get_bbox().bounds))
        floor = floor + np.asarray(heights) * stacked
    margin = max(0.6, (4 - len(categories)) / 2)  # one bar should not fill the panel
    panel.set_xlim(-margin, len(categories) - 1 + margin)
    _name_ticks(panel, categories)
    _label(panel, x_label, y_label, rates)


def heatmap(
    panel: Axes,
    values: ArrayLike,
    rows: Sequence[str],
    columns: Sequence[str],
    x_label: str = "",
    y_label: str = "",
    *,
    limits: tuple[float, float] = (0, 1),
    numbers: str | Callable[[float], str] | None = None,
) -> None:
    """A grid of values, in two hues if the lower limit is negative, and blank where NaN.

    `numbers` is a format, such as "{:.2f}", or a function, for writing each value.
    """
    grid = np.asarray(values, dtype=float)
    hues = "RdBu_r" if limits[0] < 0 else "Blues"
    image = panel.imshow(grid, hues, vmin=limits[0], vmax=limits[1], aspect="auto")
    image.set_interpolation("none")
    _name_ticks(panel, columns)
    every = ceil(len(rows) / _MOST_TICKS)
    panel.set_yticks(range(0, len(rows), every), rows[::every])
    panel.set(xlabel=x_label, ylabel=y_label)
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
    if numbers:
        for (row, column), value in np.ndenumerate(grid):
            if not np.isnan(value):
                ink = "white" if abs(value) > 0.6 * max(map(abs, limits)) else "black"
                text = numbers.format(value) if isinstance(numbers, str) else numbers(value)
                panel.text(column, row, text, ha="center", va="center", color=ink, size=7.5)


def _name_ticks(panel: Axes, names: Sequence[str]) -> None:
    every = max(ceil(len(names) / _MOST_TICKS), 1)
    shown = names[::every]
    inches = panel.get_position().width * panel.figure.bbox.width / panel.figure.dpi
    is_crowded = len(shown) * (max(map(len, shown), default=0) + 1) * 0.07 > inches
    panel.set_xticks(range(0, len(names), every), shown, rotation=90 if is_crowded else 0)


def _label(panel: Axes, x_label: str, y_label: str, rates: bool) -> None:
    panel.set(xlabel=x_label, ylabel=y_label)
    panel.grid(axis="y")
    panel.tick_params(labelleft=True)  # on a narrow page, each panel stands alone
    if rates:
        panel.set_ylim(-0.03, 1.03)
        panel.yaxis.set_major_formatter(lambda rate, _: f"{100 * rate:.4g}%")


def to_bytes(figure: Figure, file_format: str) -> bytes:
    """The figure as an "svg", "pdf" or "png" file."""
    file = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts
        figure.savefig(file, format=file_format, metadata=undated, dpi=150)
    return file.getvalue()
