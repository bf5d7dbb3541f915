"""The tables on rules and on human grades, for the terminal and for the page."""

from collections.abc import Iterator, Sequence
from typing import Any

from icl_harness.pages.text import counted, out_of, percent, percent_interval
from icl_harness.pages.text_tables import Table
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import count, link
from icl_harness.results.human_grades import UNSURE
from icl_harness.results.labels import Labelled, heading, label_columns, runs_of
from icl_harness.results.metrics import Results
from icl_harness.results.scoring import OWN_OUTCOMES

_COUNTS: dict[str, dict[str, Any]] = {  # and which replies they are
    "graded": {"kind": ["rules correct", "rules incorrect"]},
    "ungraded": {"kind": f"rules {UNSURE}"},
    "human_graded": {},
    "failed": {"kind": "failed"},
    "truncated": {"trait": "cut by the token limit"},
}


def rule_tables(cells: Sequence[Labelled]) -> list[Table]:
    stating = [cell for cell in cells if cell.states_rules]
    applying = [cell for cell in cells if "own_rules" in cell.summary]
    tables = [_accuracy(stating), _failures(stating), _own(applying), _agreement(runs_of(cells))]
    return [table for table in tables if table.rows]


def rule_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for cell in (cell for cell in cells if cell.states_rules):
        summary = cell.summary
        if summary["rule_accuracy"] is not None:
            right = link(percent(summary["rule_accuracy"]), [cell], kind="rules correct")
            bounds = " to ".join(map(percent, summary["rule_interval"]))
            graded = counted(summary["graded"], "graded reply")
            yield Finding(
                [cell],
                [
                    "It states the task's rules correctly in ",
                    right,
                    f" of {graded} (95% interval: {bounds}).",
                ],
            )
        if summary["ungraded"]:
            some = link(
                out_of(summary["ungraded"], summary["ungraded"] + summary["graded"], "reply"),
                [cell],
                **_COUNTS["ungraded"],
            )
            advice = (
                " could not be graded automatically, and are left out of that rate. To have a "
                f"person grade them, run: icl-harness sheet export {summary['run']} grades.xlsx"
            )
            yield Finding([cell], ["The rules in ", some, advice], True)


def _accuracy(cells: list[Labelled]) -> Table:
    def rate(summary: dict[str, Any]) -> str:
        if summary["rule_accuracy"] is None:
            return "–"
        return f"{percent(summary['rule_accuracy'])} {percent_interval(*summary['rule_interval'])}"

    header, labels = label_columns(cells, ("task",))
    return Table(
        "rule-accuracy",
        [*header, "Rule accuracy [95%]", *map(heading, _COUNTS)],
        [
            [
                *labels(c),
                rate(c.summary),
                *(count(c.summary[n], [c], **which) for n, which in _COUNTS.items()),
            ]
            for c in cells
        ],
        "Rule accuracy is the share of graded replies that state correct rules, with its 95% "
        "interval. To have a person grade the others, use `icl-harness sheet export`.",
        len(header),
    )


def _failures(cells: list[Labelled]) -> Table:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} ({count:,})" for name, count in counts.items() if count) or "–"

    header, labels = label_columns(cells, ("task",))
    header += ["Error on a counterexample", "Fault in the rules", "Right up to depth"]
    parts = ("errors", "rule_faults", "holds_to_depth")
    return Table(
        "rule-failures",
        header,
        [
            [*labels(c), *(listed(c.summary[p]) for p in parts)]
            for c in cells
            if c.summary["errors"]
        ],
        "What is wrong with the incorrect rules. The number of replies is in brackets.",
        len(header),
    )


def _own(cells: list[Labelled]) -> Table:
    header, labels = label_columns(cells)
    return Table(
        "own-rules",
        [*header, *(heading(outcome.split("_", 1)[-1]) for outcome in OWN_OUTCOMES)],
        [[*labels(cell), *map(str, cell.summary["own_rules"].values())] for cell in cells],
        "Replies that apply the model's own rules, by whether those rules were right, and by "
        "whether each line is true under them.",
        len(header),
        [""] * len(header) + ["Right rules"] * 2 + ["Wrong rules"] * 3 + [""],
    )


def _agreement(runs: Sequence[Results]) -> Table:
    rows = [
        [
            *[pair["run"]] * (len(runs) > 1),
            pair["on"],
            " and ".join(pair["graders"]),
            f"{pair['replies']:,}",
            f"{pair['agreed']:,}",
            *_kappa(pair),
        ]
        for results in runs
        for pair in results.agreement
    ]
    header = [*["Run"] * (len(runs) > 1), "Grades of", "Graders"]
    caption = (
        "Agreement between graders, over the replies that both decided. Kappa is 1 if they always "
        "agree, and 0 if they agree no more than by chance. Low and High are the ends of its 95% "
        "interval."
    )
    figures = ["Replies", "Agreed", "Cohen's kappa", "Low", "High"]
    return Table("agreement", [*header, *figures], rows, caption, len(header))


def _kappa(pair: dict[str, Any]) -> list[str]:
    if pair["kappa"] is None:
        return ["–"] * 3
    return [f"{value:.2f}" for value in (pair["kappa"], *pair["interval"])]
