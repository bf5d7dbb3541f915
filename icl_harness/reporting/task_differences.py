"""How one model's accuracy differs from task to task."""

from collections.abc import Iterator, Sequence
from statistics import fmean, harmonic_mean

from icl_harness.pages.text import Strong, counted, listed, percent
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link
from icl_harness.results.estimates import interval
from icl_harness.results.labels import Labelled, grouped

Curve = Sequence[Labelled]


def task_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    """Only at the depths that all its tasks share, or the deepest task would seem the hardest."""
    for own in grouped(cells, lambda cell: (cell.series, cell.axis)).values():
        curves = list(grouped(own, lambda cell: (cell.task, cell.style)).values())
        shared = set.intersection(*({cell.x for cell in curve} for curve in curves))
        if shared and len({cell.task for cell in own}) > 1:
            alike = [[cell for cell in curve if cell.x in shared] for curve in curves]
            yield Finding(own, _easiest_and_hardest(alike))


def _accuracy(curve: Curve) -> float:
    return round(fmean(cell.summary["hit"]["1"] for cell in curve), 10)


def _interval(curve: Curve) -> tuple[float, float]:
    """Each depth weighs the same, so the one with the fewest problems limits the precision."""
    problems = len(curve) * harmonic_mean([cell.summary["problems_at"]["1"] for cell in curve])
    return interval(_accuracy(curve), problems)


def _easiest_and_hardest(curves: Sequence[Curve]) -> list[str]:
    has_styles = len(curves) > len({curve[0].task for curve in curves})

    def name(curve: Curve) -> str:
        return f"{curve[0].task} ({curve[0].style})" if has_styles else curve[0].task

    def score(curve: Curve) -> list[str]:
        replies = counted(sum(len(cell.samples) for cell in curve), "reply")
        depths = [str(c.x) if c.axis == "depth" else f"size {c.x}" for c in curve]
        text = f"{percent(_accuracy(curve))} of {replies}"
        return [link(text, curve, depth=depths, answer=["right", "wrong"]), f" on {name(curve)}"]

    worst, *_, best = sorted(curves, key=_accuracy)
    axis, places = best[0].axis, [str(cell.x) for cell in best]
    where = f"At {axis}{'s' if places[1:] else ''} {listed(places)}, which its tasks share"
    if _accuracy(best) == _accuracy(worst):
        rate = percent(_accuracy(best))
        return [f"It does equally well on every task. {where}, it is right in {rate} on each."]
    scores = [f". {where}, it is right in ", *score(best), ", and in ", *score(worst), "."]
    if _interval(best)[0] > _interval(worst)[1]:
        return [Strong(f"It does best on {name(best)}, and worst on {name(worst)}"), *scores]
    doubt = " That is the widest gap, and the two rates' 95% intervals overlap."
    return ["No task is clearly harder for it than another", *scores, doubt]
