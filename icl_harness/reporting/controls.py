"""The report's part on what else could give a score: a vote, a constant, or the token limit."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from icl_harness.pages.page import Block, Table
from icl_harness.pages.text import counted, listed, percent
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import link
from icl_harness.results.breaking import measured
from icl_harness.results.labels import Labelled, curves_of, grouped, label_columns
from icl_harness.running.imported import UNKNOWN_LIMIT

_FEWEST_PROBLEMS = 3  # among fewer, a constant does well by chance
_NEARLY_ALWAYS, _CLEAR_GAIN = 0.9, 0.1


def _places(cells: Sequence[Labelled]) -> str:
    places = [str(x) for x in sorted({cell.x for cell in cells})]
    return f"{cells[0].axis}{'s' if places[1:] else ''} {listed(places)}"


def _constant_does_well(cell: Labelled) -> bool:
    bar = min(max(cell.summary["hit"]["1"], 0.5), _NEARLY_ALWAYS)
    return bool(cell.summary["problems"] >= _FEWEST_PROBLEMS and cell.summary["constant"] >= bar)


def _gain(cell: Labelled) -> float:
    return float(cell.summary["majority"] - cell.summary["hit"]["1"])


def control_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for own in grouped(filter(_constant_does_well, measured(cells)), lambda c: c.task).values():
        scores = sorted(cell.summary["constant"] for cell in own)
        score = " to ".join(dict.fromkeys(map(percent, (scores[0], scores[-1]))))
        sentence = (
            f"Guessing does well at {_places(own)}: giving one and the same answer to every "
            f"problem would be right in {score} of them. So a score there may not show recursion."
        )
        yield Finding(own, [sentence], True)
    for curve in curves_of(measured(cells)):
        if _gain(best := max(curve, key=_gain)) >= _CLEAR_GAIN:
            alone, voted = percent(best.summary["hit"]["1"]), percent(best.summary["majority"])
            place = link(_places([best]), [best])
            replies = counted(len(best.samples), "reply")
            problems = counted(best.samples["problem"].nunique(), "problem")
            gain = (
                f", {alone} of {replies} are right, but the commonest answer among "
                f"a problem's replies is right for {voted} of {problems}."
            )
            yield Finding(
                curve, ["A majority vote did better than single replies. At ", place, gain]
            )
        if limited := [cell for cell in curve if cell.summary["token_limited"]]:
            place = link(_places(limited), limited, answer="wrong")
            why = (
                ", because replies there need more room than they had, or nearly. "
                "To find out, raise --max-tokens."
            )
            yield Finding(curve, ["The token limit could explain its score at ", place, why], True)


def control_blocks(cells: Sequence[Labelled]) -> list[Block]:
    if not (cells := measured(cells)):
        return []
    header, labels = label_columns(cells)
    rows = [
        [
            *labels(cell),
            link(percent(cell.summary["hit"]["1"]), [cell]),
            link(percent(cell.summary["majority"]), [cell]),
            percent(cell.summary["constant"]),
            *(_mean(cell, name) for name in ("calls", "reference_tokens", "max_tokens")),
            link("yes", [cell], answer="wrong") if cell.summary["token_limited"] else "no",
        ]
        for cell in cells
    ]
    figures = ["Hit@1", "Majority vote", "Best fixed answer", "Recursive calls"]
    figures += ["Tokens needed", "Token limit", "Limit may explain the score"]
    caption = (
        "Other things that could explain a score. Majority vote is the share of problems whose "
        "commonest answer is right. Best fixed answer is what one answer would score if it were "
        "given to every problem. Recursive calls and tokens are averages over the problems, and "
        "the tokens needed are an estimate for a correct worked solution."
    )
    return [Table("controls", [*header, *figures], rows, caption, len(header))]


def _mean(cell: Labelled, name: str) -> str:
    values = [getattr(p, name) for p in cell.results.run.problems[cell.summary["cell"]].values()]
    is_unknown = None in values or (name == "max_tokens" and UNKNOWN_LIMIT in values)
    return "–" if is_unknown else f"{fmean(values):,.0f}"
