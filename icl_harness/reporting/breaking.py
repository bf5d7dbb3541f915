"""Where each model breaks: in a sentence, and at a glance."""

from collections.abc import Iterator, Sequence

from icl_harness.pages.page import Table
from icl_harness.pages.text import Strong, percent
from icl_harness.providers.window import way_to_more_room
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link
from icl_harness.results.breaking import BreakingPoint, breaking_point, measured
from icl_harness.results.labels import Labelled, curves_of, grouped, runs_of
from icl_harness.results.sweeps import varies_prompt_alone

_FEW = 2  # so many models' findings fit on the first screen


def breaking_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for curve in curves_of(measured(cells)):
        if not curve[0].is_ceiling:
            yield Finding(curve, _where_it_breaks(curve))
        elif all(cell.is_ceiling for cell in cells):
            yield Finding(
                curve, ["This is the reducer itself, not a model. ", *_scores(curve), "."]
            )


def _where_it_breaks(curve: Sequence[Labelled]) -> list[str]:
    axis = curve[0].axis
    if (point := breaking_point(curve)) is None:
        bounds = " to ".join(map(percent, curve[-1].summary["interval"]["1"]))
        more = f" (95% interval: {bounds}). It takes more {axis}s to see where it breaks."
        return [*_scores(curve[-1:]), more]
    if point.place == "token_limit":
        low, _ = point.interval
        advice = way_to_more_room(said for run in runs_of(curve) for said in run.cautions)
        return [
            Strong("The token limit hides where it breaks"),
            f" (95% interval: {axis} {low} or more)" if low else "",
            f": it cut replies that had no false line. Unless they run on without end, {advice}. ",
            *_scores(curve),
            ".",
        ]
    word, depth = _place(point, curve)
    edge = {"before": ", the lowest tried", "past": ", the highest tried, if at all"}
    return [
        Strong(f"Breaks {word} {axis} {depth}"),
        f"{edge.get(point.place, '')} (95% interval: {_span(point)}). ",
        *_scores(curve),
        ".",
    ]


def _place(point: BreakingPoint, curve: Sequence[Labelled]) -> tuple[str, str]:
    if point.depth is not None:
        return "at", f"{point.depth:g}"
    lowest = next(cell.x for cell in curve if cell.x)
    return ("by", str(lowest)) if point.place == "before" else ("past", str(curve[-1].x))


def _span(point: BreakingPoint) -> str:
    low, high = point.interval
    if low and high:
        return f"{low} to {high}"
    return f"{low} or more" if low else f"{high} or less" if high else "unbounded"


def _scores(curve: Sequence[Labelled]) -> list[str]:
    last = [" and ", _score(curve[-1])] * (len(curve) > 1)
    return ["Its Hit@1 is ", _score(curve[0]), *last]


def _score(cell: Labelled) -> str:
    place = f" at {cell.axis} {cell.x}" * (cell.summary[cell.axis] is not None)
    return link(percent(cell.summary["hit"]["1"]) + place, [cell])


def at_a_glance(cells: Sequence[Labelled]) -> list[Table]:
    """Models against tasks, where there are too many to read about on one screen."""
    curves = curves_of(measured([c for c in cells if c.is_ordinary and not c.is_ceiling]))
    if len(curves) <= _FEW or (len({c.task for c in cells}) == 1 and varies_prompt_alone(cells)):
        return []

    def entry(curve: Sequence[Labelled]) -> str:
        if (point := breaking_point(curve)) is None:
            return _score(curve[-1])
        if point.place == "token_limit":
            return link(f"hidden by the token limit ({_span(point)})", curve)
        word, depth = _place(point, curve)
        return link(f"{word} {curve[0].axis} {depth} ({_span(point)})", curve)

    asked = list(dict.fromkeys((c[0].task, c[0].style, c[0].axis) for c in curves))
    rows = []
    for series, own in grouped(curves, lambda curve: curve[0].series).items():
        entries = {(c[0].task, c[0].style, c[0].axis): entry(c) for c in own}
        rows.append([series, *(entries.get(column, "–") for column in asked)])
    header = ["Model", *(f"{task}, {style}" for task, style, _ in asked)]
    caption = "Where each model breaks, with its 95% interval. With one depth, this gives Hit@1."
    return [Table("breaking-points", header, rows, caption, len(header))]
