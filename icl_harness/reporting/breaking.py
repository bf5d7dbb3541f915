"""Where each model breaks: in a sentence, and at a glance."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from icl_harness.pages.page import Table
from icl_harness.pages.text import Strong, counted, percent
from icl_harness.providers.window import way_to_more_room
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link
from icl_harness.results.breaking import BreakingPoint, breaking_point, measured
from icl_harness.results.estimates import interval
from icl_harness.results.labels import Labelled, curves_of, grouped, runs_of
from icl_harness.results.sweeps import varies_prompt_alone

_FEW = 2  # so many models' findings fit on the first screen
_NOT_A_MODEL = "This is not a model: these replies are icl-harness's own worked solutions. "


def breaking_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for curve in curves_of(measured(cells)):
        if not curve[0].is_ceiling:
            if curve[0].cell.inputs and len(curve) > 1:
                yield Finding(curve, _overall(curve))
            yield Finding(curve, _where_it_breaks(curve))
        elif all(cell.is_ceiling for cell in cells):
            yield Finding(curve, [_NOT_A_MODEL, *_scores(curve), "."])


def _overall(curve: Sequence[Labelled]) -> list[str]:
    """Only the user's own problems make one set. A mean over drawn ones depends on the flags."""
    counts = [cell.summary["problems_at"]["1"] for cell in curve]
    rate = fmean([cell.summary["hit"]["1"] for cell in curve], counts)
    bounds = " to ".join(map(percent, interval(rate, sum(counts))))
    return [
        f"Over all {counted(sum(counts), 'problem')}, it is right in ",
        _share(rate, curve),
        f" (95% interval: {bounds}).",
    ]


def _where_it_breaks(curve: Sequence[Labelled]) -> list[str]:
    axis = curve[0].axis
    if (point := breaking_point(curve)) is None:
        bounds = " to ".join(map(percent, curve[-1].summary["interval"]["1"]))
        more = f" (95% interval: {bounds}). To see where it breaks, run more {axis}s."
        return [*_scores(curve[-1:]), more]
    low, _ = point.interval
    headline = Strong(f"It {_outcome(point, curve)}")
    if point.place == "token_limit":
        advice = way_to_more_room(said for run in runs_of(curve) for said in run.cautions)
        opening = [
            Strong("The token limit hides where it breaks"),
            ", because it cut off replies that had no error so far. ",
            f"{advice[0].upper()}{advice[1:]}, unless those replies are looping. ",
            f"It breaks at {axis} {low} or later (95% interval). " if low else "",
        ]
    elif point.interval == (None, None):
        opening = [headline, ", but there are too few problems to be sure. "]
    elif point.place == "within":
        half = ", which is where its right answers fall to half"
        opening = [headline, f"{half} (95% interval: {_span(point)}). "]
    elif point.place == "before" and not any(_holds(curve)):
        opening = [headline, ", the lowest that was tried: under half of its answers are right. "]
    else:
        edge = "lowest" if point.place == "before" else "highest"
        opening = [headline, f", the {edge} that was tried. "]
    return [*opening, *_scores(curve), ".", _doubt(point, curve)]


def _outcome(point: BreakingPoint, curve: Sequence[Labelled]) -> str:
    """The fitted curve may pass a rate on the other side of a half, and then it says "probably"."""
    axis = curve[0].axis
    if point.depth is not None:
        verb = "may break" if point.interval == (None, None) else "breaks"
        return f"{verb} at {axis} {point.depth:g}"
    if point.place == "before":
        verb = "is probably" if any(_holds(curve)) else "is"
        return f"{verb} already broken at {axis} {_lowest(curve)}"
    verb = "did not" if all(_holds(curve)) else "probably did not"
    return f"{verb} break up to {axis} {curve[-1].x}"


def _holds(curve: Sequence[Labelled]) -> list[bool]:
    return [cell.summary["hit"]["1"] >= 0.5 for cell in curve if cell.x]


def _lowest(curve: Sequence[Labelled]) -> int:
    return next(cell.x for cell in curve if cell.x)


def _doubt(point: BreakingPoint, curve: Sequence[Labelled]) -> str:
    """Where it breaks outside the depths that were tried, but its interval reaches into them."""
    (low, high), axis = point.interval, curve[0].axis
    opening = " With this number of problems, it could still"
    if point.interval == (None, None):
        return ""
    if point.place == "past" and low != curve[-1].x:
        return f"{opening} break as early as {axis} {low or _lowest(curve)}."
    if point.place == "before" and high != _lowest(curve):
        return f"{opening} hold as far as {axis} {high or curve[-1].x}."
    return ""


def _span(point: BreakingPoint) -> str:
    low, high = point.interval
    if low and high:
        return f"{low} to {high}"
    return f"{low} or more" if low else f"{high} or less" if high else "no bound is known"


def _scores(curve: Sequence[Labelled]) -> list[str]:
    last = [", and in ", _score(curve[-1])] if len(curve) > 1 else []
    return ["It is right in ", _score(curve[0]), *last]


def _score(cell: Labelled) -> str:
    place = "" if cell.summary[cell.axis] is None else f" at {cell.axis} {cell.x}"
    return _share(cell.summary["hit"]["1"], [cell], place)


def _share(rate: float, cells: Sequence[Labelled], place: str = "") -> str:
    replies = sum(cell.summary["samples"] for cell in cells)
    right = sum(cell.samples["answer_correct"].astype(float).sum() for cell in cells)
    text = f"{percent(rate)} of {counted(replies, 'reply')}{place}"
    if percent(rate) != percent(right / replies):
        text += " (averaged by problem)"  # some have fewer replies
    return link(text, cells, answer=["right", "wrong"])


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
        return link(f"{_outcome(point, curve)} ({_span(point)})", curve)

    asked = list(dict.fromkeys((c[0].task, c[0].style, c[0].axis) for c in curves))
    rows = []
    for series, own in grouped(curves, lambda curve: curve[0].series).items():
        entries = {(c[0].task, c[0].style, c[0].axis): entry(c) for c in own}
        rows.append([series, *(entries.get(column, "–") for column in asked)])
    header = ["Model", *(f"{task}, {style}" for task, style, _ in asked)]
    caption = (
        "Where each model breaks: the depth at which its right answers fall to half. The 95% "
        "interval of that depth is in brackets. Where only one depth was run, the share of right "
        "answers is given instead."
    )
    return [Table("breaking-points", header, rows, caption, len(header))]
