"""Results in the terminal: findings, tables by cell, warnings and one wrong reply."""

from collections.abc import Sequence
from typing import Any

from rich.table import Table

from icl_harness.cli.console import plain_table, printable, say, stdout
from icl_harness.cli.example import show_example
from icl_harness.cli.text_table import print_table
from icl_harness.pages.text import percent, percent_interval, plain
from icl_harness.reporting.audit import audit_tables
from icl_harness.reporting.cautions import fewer_problems, unseen_in_tables
from icl_harness.reporting.definitions import HIT_AT_K, VALID_AND_EXACT
from icl_harness.reporting.findings import Finding, by_subject
from icl_harness.reporting.rule_report import rule_tables
from icl_harness.results.coverage import UNLOCATED, known_kinds
from icl_harness.results.examples import how_telling
from icl_harness.results.labels import Labelled, cost_of, label_names
from icl_harness.results.metrics import PAPER_KS
from icl_harness.results.paired import Comparison, between_models, compare
from icl_harness.running.budget import dollars

_IN_THE_TITLE = ("task", "model", "style")  # where all the cells agree on them
_COUNTS = {"samples": "scored replies", "failed": "failed calls", "truncated": "cut off"}
_RARE_COUNTS = {
    "empty": "empty",
    "unchecked": "unchecked",
    "trained_on": "problems trained on",
    "not_asked": "not asked yet",
    UNLOCATED: "error not located",
}


def show_run(cells: Sequence[Labelled]) -> None:
    if any(cell.cell.intervention for cell in cells):
        from icl_harness.cli.causes import intervention_findings  # loads matplotlib

        show_findings(intervention_findings(cells))
    if any(cell.settings or cell.draws or cell.cell.example_faults for cell in cells):
        from icl_harness.reporting.sweeps.findings import sweep_findings  # loads matplotlib

        show_findings(list(sweep_findings([cell for cell in cells if cell.is_ordinary])))
    show_results(cells)
    if len({cell.model for cell in cells}) > 1:
        show_comparisons(compare(cells))


def show_comparisons(comparisons: Sequence[Comparison]) -> None:
    if comparisons := between_models(comparisons):
        from icl_harness.reporting.comparisons import comparison_table  # loads matplotlib

        stdout.print()
        print_table(comparison_table(comparisons, ["1"]))


def warn(cells: Sequence[Labelled]) -> None:
    for subject, own in by_subject(unseen_in_tables(cells)).items():
        for finding in own:
            say(f"warning: {f'{subject}: ' * bool(finding.cells)}{plain(finding.sentence)}")


def show_findings(findings: Sequence[Finding]) -> None:
    for subject, own in by_subject(findings).items():
        show_under(subject, own)


def show_under(heading: str, findings: Sequence[Finding]) -> None:
    stdout.print(printable(heading), style="bold", soft_wrap=True)
    for finding in findings:
        mark, style = ("!", "yellow") if finding.is_warning else ("-", "")
        stdout.print(f"{mark} {printable(plain(finding.sentence))}", style=style, soft_wrap=True)
    stdout.print()


def show_results(cells: Sequence[Labelled]) -> None:
    if solving := [cell for cell in cells if cell.is_ordinary]:
        _show_scores(solving)
    for index, table in enumerate([*audit_tables(cells), *rule_tables(cells)]):
        stdout.print(end="\n" * bool(solving or index))
        print_table(table)
    if (cost := cost_of(cell for cell in cells if cell.states_rules)) != 0:
        stdout.print(f"\nCost of asking for rules: {dollars(cost)}")
    if any(cell.cell.intervention or "size" in cell.settings for cell in cells):
        from icl_harness.cli.causes import show_causes

        show_causes(cells)
    own = (cell for cell in cells if not cell.cell.intervention)
    if examples := [example for cell in own for example in cell.examples.all()]:
        stdout.print()
        show_example(min(examples, key=how_telling))


def _show_scores(cells: Sequence[Labelled]) -> None:
    first = cells[0]
    shared = [n for n in _IN_THE_TITLE if len({cell.label(n) for cell in cells}) == 1]
    labels = [n for n in dict.fromkeys([*_IN_THE_TITLE, *label_names(cells)]) if n not in shared]
    title = {
        name: first.label(name) if first.is_ceiling else first.summary[name] for name in shared
    }
    if title:
        stdout.print(printable(", ".join(map(" ".join, title.items()))), style="bold")
    stdout.print(_scores(cells, labels))
    key = [HIT_AT_K, "95% intervals are in brackets."]
    if any(cell.summary["valid_hit"] for cell in cells):
        key.append(VALID_AND_EXACT)
    stdout.print(" ".join([*key, fewer_problems(cells)]).strip(), soft_wrap=True)
    stdout.print()
    stdout.print(_counts(cells, labels))
    if thinking := [cell for cell in cells if cell.summary["thinking"]]:
        from icl_harness.reporting.thinking import thinking_table  # it loads matplotlib

        stdout.print()
        print_table(thinking_table(thinking))


def _table(labels: list[str], *headers: str) -> Table:
    table = plain_table()
    for header in (*labels, *headers):
        table.add_column(header, overflow="fold")
    return table


def _add_row(table: Table, cell: Labelled, labels: list[str], *figures: str) -> None:
    table.add_row(*(printable(cell.label(name)) for name in labels), *figures)


def _scores(cells: Sequence[Labelled], labels: list[str]) -> Table:
    ks = [k for k in PAPER_KS if k == "1" or any(k in c.summary["hit"] for c in cells)]
    traces = ("valid_hit", "exact_hit") if any(c.summary["valid_hit"] for c in cells) else ()
    table = _table(labels, *(f"Hit@{k}" for k in ks), *(name[:5] for name in traces))
    for cell in cells:
        summary = cell.summary
        hits = [
            f"{percent(summary['hit'][k])} {percent_interval(*summary['interval'][k])}"
            if k in summary["hit"]
            else "-"
            for k in ks
        ]
        strict = [percent(summary[name]["1"]) if summary[name] else "-" for name in traces]
        _add_row(table, cell, labels, *hits, *strict)
    return table


def _counts(cells: Sequence[Labelled], labels: list[str]) -> Table:
    summaries: list[dict[str, Any]] = [
        cell.summary
        | {"not_asked": cell.not_asked, UNLOCATED: cell.summary["errors"].get(UNLOCATED, 0)}
        for cell in cells
    ]
    rare = {name: text for name, text in _RARE_COUNTS.items() if any(s[name] for s in summaries)}
    counts = _COUNTS | rare
    has_unread = any(summary["lines_unread"] for summary in summaries)
    is_paid = any(summary["cost"] != 0 for summary in summaries)
    extras = (["lines read"] if has_unread else []) + (["tokens in/out", "cost"] if is_paid else [])
    table = _table(labels, *counts.values(), *extras, "replies by first error")
    for cell, summary in zip(cells, summaries, strict=True):
        figures = [f"{summary[name]:,}" for name in counts]
        if has_unread:
            figures.append("-" if summary["read_share"] is None else percent(summary["read_share"]))
        if is_paid:
            cost = "unknown" if summary["cost"] is None else f"${summary['cost']:.4f}"
            figures += ["{input:,}/{output:,}".format(**summary["tokens"]), cost]
        errors = ", ".join(f"{kind} {n}" for kind, n in known_kinds(summary["errors"]).items())
        _add_row(table, cell, labels, *figures, errors or "-")
    return table
