"""What a search found: as JSON, in a sentence, and on a page with its curve."""

from collections import Counter
from typing import Any

from icl_harness.frontier.exploration import Exploration, Outcome
from icl_harness.frontier.search import Finding, Limit
from icl_harness.pages import figures
from icl_harness.pages.page import Plot, Section, Table, render_page, save
from icl_harness.pages.text import percent
from icl_harness.providers.window import way_to_more_room
from icl_harness.records import CAUTION, Reply
from icl_harness.results.estimates import interval
from icl_harness.running.run_folder import RunFolder

FORMAT_VERSION = 1
PAGE = "frontier.html"

_GUESSABLE, _ENOUGH_PROBLEMS = 0.35, 20
_LIMITS: dict[Limit, str] = {
    "model": "",
    "token_limit": "The limit met was the token limit, not the model: unless the cut replies "
    "run on without end, {more_room}.",
    "budget": "The limit met was the budget, not the model: raise --budget to resume.",
    "max_depth": "The limit met was the deepest depth allowed, not the model: raise --max-depth.",
    "max_calls": "The limit met was the number of calls: raise --max-calls to resume.",
    "failed_calls": "The limit met was failed calls, not the model: the same command resumes.",
}

Summary = dict[str, Any]


def summarize(exploration: Exploration, outcome: Outcome) -> Summary:
    """As `frontier --json` prints it."""
    plan, search, finding = exploration.plan, outcome.search, outcome.finding
    samples = list(RunFolder(plan.folder).samples())
    costs = [sample.cost for sample in samples]
    problems = {cell.depth: drawn for cell, drawn in plan.problems.items()}
    cautions = (s.outcome.notes.get(CAUTION) for s in samples if isinstance(s.outcome, Reply))
    advice = _LIMITS[finding.limit].format(more_room=way_to_more_room(cautions))
    if finding.limit == "max_depth" and search.deepest < search.max_depth:
        cause = exploration.refusals[search.deepest + 1]
        advice = f"The limit met was the deepest depth that can be asked, not the model: {cause}."
    return {
        "version": FORMAT_VERSION,
        "task": next(iter(plan.tasks)),
        "model": plan.spec.model[0],
        "style": plan.spec.style[0],
        "depth": finding.depth,
        "interval": finding.interval,
        "calls": search.calls,
        "limit": finding.limit,
        "explanation": " ".join(filter(None, [sentence(finding), advice, _guessing(exploration)])),
        "failed": sum(tally.failed for tally in search.tallies.values()),
        "cost": None if None in costs else sum(cost or 0.0 for cost in costs),
        "run": str(plan.folder),
        "plot": str(plan.folder / PAGE),
        "curve": [
            {
                "depth": depth,
                "problems": len(problems[depth]),
                "samples": tally.scored,
                "right": tally.right,
                "truncated": tally.truncated,
                "failed": tally.failed,
                "unchecked": tally.unchecked,
                "hit": tally.right / tally.scored if tally.scored else None,
            }
            for depth, tally in sorted(search.tallies.items())
        ],
    }


def sentence(finding: Finding) -> str:
    low, high = finding.interval
    if finding.depth is None:
        if low:
            return f"It did not break up to depth {low}: at least half of its answers are right."
        return "No breaking point was found."
    if finding.depth == 0:
        return f"It is already broken at depth {high}, the lowest: most answers are wrong."
    span = f"{low} or more" if high is None else f"{low} to {high}"
    return (
        f"It breaks at depth {finding.depth:g}, which is where its right answers fall to half "
        f"(95% interval: {span})."
    )


def _guessing(exploration: Exploration) -> str:
    answers = Counter(p.answer for drawn in exploration.plan.problems.values() for p in drawn)
    share = max(answers.values(), default=0) / max(answers.total(), 1)
    if share < _GUESSABLE or answers.total() < _ENOUGH_PROBLEMS:
        return ""
    return f"One answer fits {percent(share)} of the problems, so guessing keeps Hit@1 near 50%."


def curve_table(summary: Summary) -> Table:
    counts = ["problems", "samples", "right", "truncated", "failed"]
    counts += ["unchecked"] * any(point["unchecked"] for point in summary["curve"])
    rows = [
        [
            str(point["depth"]),
            "-" if point["hit"] is None else percent(point["hit"]),
            *(str(point[name]) for name in counts),
        ]
        for point in summary["curve"]
    ]
    return Table("frontier", ["depth", "Hit@1", *counts], rows, labels=0)


def title(summary: Summary) -> str:
    ceiling = " (the reducer: a ceiling)" if summary["model"] == "reference" else ""
    return f"{summary['model']}{ceiling} on {summary['task']}, style {summary['style']}"


def save_page(summary: Summary, exploration: Exploration) -> None:
    plot = _plot(summary)
    sections = [Section("The curve", [plot]), Section("Calls by depth", [curve_table(summary)])]
    page = render_page(f"Breaking point of {title(summary)}", sections, summary["explanation"])
    save(exploration.plan.folder / PAGE, page)
    save(exploration.plan.folder / "frontier.svg", figures.to_bytes(plot.figure, "svg"))


def _plot(summary: Summary) -> Plot:
    points = [point for point in summary["curve"] if point["samples"]]
    depths, hits = [point["depth"] for point in points], [point["hit"] for point in points]
    bounds = [interval(point["hit"], point["samples"]) for point in points]
    lines = [figures.Curve("Hit@1", depths, hits, [b[0] for b in bounds], [b[1] for b in bounds])]
    if any(point["truncated"] for point in points):
        cut = [point["truncated"] / point["samples"] for point in points]
        lines.append(figures.Curve("cut by the token limit", depths, cut))
    with figures.drawing(size=(6.4, 3.2)) as (figure, [panel]):
        figures.curves(panel, lines, "depth", "share of replies")
        panel.axhline(0.5, color=figures.GREY, linestyle="--", linewidth=0.8)
        if summary["depth"]:
            low, high = summary["interval"]
            colour = figures.COLOURS[2]
            panel.axvline(summary["depth"], color=colour, label="breaking point, 95% interval")
            panel.axvspan(low, high or max(depths), color=colour, alpha=0.15, linewidth=0)
    caption = "Calls gather near the crossing, so the 95% band is wide at other depths."
    return Plot("frontier", figure, caption)
