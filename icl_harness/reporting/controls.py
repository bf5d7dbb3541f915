"""The report's part on what else could give a score: a vote, a constant, or the token limit."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from icl_harness.pages.page import Block, Table
from icl_harness.pages.text import listed, percent
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link
from icl_harness.results.breaking import measured
from icl_harness.results.labels import Labelled, curves_of, grouped, label_columns
from icl_harness.running.imported import UNKNOWN_LIMIT

_FEWEST_PROBLEMS = 3  # among fewer, a constant does well by chance
_NEARLY_ALWAYS, _CLEAR_GAIN = 0.9, 0.1


def _places(cells: Sequence[Labelled]) -> str:
    return f"{cells[0].axis} {listed([str(cell.x) for cell in cells])}"


def _constant_does_well(cell: Labelled) -> bool:
    bar = min(max(cell.summary["hit"]["1"], 0.5), _NEARLY_ALWAYS)
    return bool(cell.summary["problems"] >= _FEWEST_PROBLEMS and cell.summary["constant"] >= bar)


def _gain(cell: Labelled) -> float:
    return float(cell.summary["majority"] - cell.summary["hit"]["1"])


def control_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for own in grouped(filter(_constant_does_well, measured(cells)), lambda c: c.task).values():
        scores = sorted(cell.summary["constant"] for cell in own)
        score = " to ".join(dict.fromkeys(map(percent, (scores[0], scores[-1]))))
        sentence = f"A constant answer scores {score} at {_places(own)}, with no recursion at all."
        yield Finding(own, [sentence], True)
    for curve in curves_of(measured(cells)):
        if _gain(best := max(curve, key=_gain)) >= _CLEAR_GAIN:
            alone, voted = percent(best.summary["hit"]["1"]), percent(best.summary["majority"])
            place = link(_places([best]), [best])
            yield Finding(curve, [f"A majority vote lifts {alone} to {voted} at ", place, "."])
        if limited := [cell for cell in curve if cell.summary["token_limited"]]:
            place = link(_places(limited), limited, answer="wrong")
            yield Finding(curve, ["The token limit could explain its score at ", place, "."], True)


def control_blocks(cells: Sequence[Labelled]) -> list[Block]:
    if not (cells := measured(cells)):
        return []
    header, labels = label_columns(cells)
    rows = [
        [
            *labels(cell),
            link(f"{cell.summary['hit']['1']:.2f}", [cell]),
            link(f"{cell.summary['majority']:.2f}", [cell]),
            f"{cell.summary['constant']:.2f}",
            *(_mean(cell, name) for name in ("calls", "reference_tokens", "max_tokens")),
            link("yes", [cell], answer="wrong") if cell.summary["token_limited"] else "no",
        ]
        for cell in cells
    ]
    figures = ["Hit@1", "Majority", "Constant", "Calls", "Reference tokens", "Token limit"]
    caption = (
        "What else could give a score. Majority is the share of problems whose commonest answer is "
        "right, and constant the score of the best single answer. Calls and tokens are means."
    )
    return [Table("controls", [*header, *figures, "Limit may explain"], rows, caption, len(header))]


def _mean(cell: Labelled, name: str) -> str:
    values = [getattr(p, name) for p in cell.results.run.problems[cell.summary["cell"]].values()]
    is_unknown = None in values or (name == "max_tokens" and UNKNOWN_LIMIT in values)
    return "–" if is_unknown else f"{fmean(values):,.0f}"
