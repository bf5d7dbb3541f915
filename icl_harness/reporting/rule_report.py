"""The tables on rules and on human grades, for the terminal and for the page."""

from collections.abc import Sequence
from typing import Any

from icl_harness.pages.text_tables import Table
from icl_harness.results.labels import Labelled, heading, label_columns, runs_of
from icl_harness.results.metrics import Results
from icl_harness.results.scoring import OWN_OUTCOMES


def rule_tables(cells: Sequence[Labelled]) -> list[Table]:
    stating = [cell for cell in cells if cell.states_rules]
    applying = [cell for cell in cells if "own_rules" in cell.summary]
    tables = [_accuracy(stating), _failures(stating), _own(applying), _agreement(runs_of(cells))]
    return [table for table in tables if table.rows]


def _accuracy(cells: list[Labelled]) -> Table:
    def rate(summary: dict[str, Any]) -> str:
        if summary["rule_accuracy"] is None:
            return "–"
        return "{:.2f} [{:.2f}, {:.2f}]".format(summary["rule_accuracy"], *summary["rule_interval"])

    header, labels = label_columns(cells, ("task",))
    counts = ("graded", "ungraded", "human_graded", "failed", "truncated")
    return Table(
        "rule-accuracy",
        [*header, "Rule accuracy [95%]", *map(heading, counts)],
        [[*labels(c), rate(c.summary), *(f"{c.summary[n]:,}" for n in counts)] for c in cells],
        "Rule accuracy is over the graded replies alone. The sheet command gives the ungraded "
        "ones to a person.",
        len(header),
    )


def _failures(cells: list[Labelled]) -> Table:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} ({count:,})" for name, count in counts.items() if count) or "–"

    header, labels = label_columns(cells, ("task",))
    header += ["Counterexamples", "Faults", "Hold to depth"]
    parts = ("errors", "rule_faults", "holds_to_depth")
    return Table(
        "rule-failures",
        header,
        [
            [*labels(c), *(listed(c.summary[p]) for p in parts)]
            for c in cells
            if c.summary["errors"]
        ],
        "Incorrect rules, with the number of replies in brackets.",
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
            "–" if pair["kappa"] is None else f"{pair['kappa']:.2f}",
        ]
        for results in runs
        for pair in results.agreement
    ]
    header = [*["Run"] * (len(runs) > 1), "Grades of", "Graders"]
    caption = "Agreement between graders, over the replies that both decided."
    return Table(
        "agreement", [*header, "Replies", "Agreed", "Cohen's kappa"], rows, caption, len(header)
    )
