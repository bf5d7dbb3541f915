"""Results in the terminal: tables by cell, and one wrong reply with its false line marked."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.table import Table
from rich.text import Text

from icl_harness.cli.console import printable, say, stdout
from icl_harness.cli.text_table import print_table
from icl_harness.records import Reply
from icl_harness.replies.markup import split_lines
from icl_harness.reporting.rule_report import rule_tables
from icl_harness.results.metrics import Results, load_results
from icl_harness.results.scoring import Scored
from icl_harness.running.budget import dollars

_ALWAYS = ("task", "model", "style", "depth")
_SETTINGS = ["effort", "notation", "symbols", "examples", "rules", "shots", "size", "shape"]
_SETTINGS += ["values", "operators", "temperature", "max_tokens", "seed", "hints", "traces"]
_LINES_AROUND, _LINE_LENGTH = 6, 400

Summary = dict[str, Any]


def show_run(folder: Path) -> None:
    show_results([load_results(folder)])


def show_results(runs: Sequence[Results]) -> None:
    if cells := [cell for results in runs for cell in results.cells if cell["style"] != "rules"]:
        _show_scores(cells)
    # Naming every cell costs time that a run without these tables need not spend.
    if any(c["style"] == "rules" or c["human_graded"] for results in runs for c in results.cells):
        for index, table in enumerate(rule_tables(runs)):
            stdout.print(end="\n" * bool(cells or index))
            print_table(table)
    costs = [c["cost"] for results in runs for c in results.cells if c["style"] == "rules"]
    if any(cost != 0 for cost in costs):
        stdout.print(
            f"\nCost of asking for rules: {dollars(None if None in costs else sum(costs))}"
        )
    example = next((results.example for results in runs if results.example), None)
    if example is not None:
        stdout.print()
        _show_wrong_reply(example)
    for results in runs:
        if results.run.damaged_lines:
            say(f"warning: {results.run.path} has damaged lines: run its command to fill them in")


def _show_scores(cells: list[Summary]) -> None:
    differing = [n for n in _ALWAYS if len({c[n] for c in cells}) > 1]
    tasks = {cell["task"] for cell in cells}  # each has its own defaults, which need no column
    differing += [n for n in _SETTINGS if len({(c["task"], str(c[n])) for c in cells}) > len(tasks)]
    if len({cell["cell"] for cell in cells}) < len(cells):
        differing.append("run")
    shared = [n for n in _ALWAYS if n not in differing and n != "depth"]
    labels = [n for n in (*_ALWAYS, *differing) if n not in shared]
    labels = list(dict.fromkeys(labels))
    if cells and shared:
        stdout.print(", ".join(f"{n} {_label(cells[0], n)}" for n in shared), style="bold")
    stdout.print(_scores(cells, labels))
    stdout.print()
    stdout.print(_counts(cells, labels))


def _label(cell: Summary, name: str) -> str:
    if name == "model" and cell[name] == "reference":
        return "reference (the reducer: a ceiling)"
    return "-" if cell[name] is None else printable(str(cell[name]))


def _table(labels: list[str], *headers: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for header in (*labels, *headers):
        table.add_column(header, overflow="fold")
    return table


def _scores(cells: list[Summary], labels: list[str]) -> Table:
    ks = [k for k in ("1", "3", "5") if k == "1" or any(k in cell["hit"] for cell in cells)]
    traces = ("valid_hit", "exact_hit") if any(cell["valid_hit"] for cell in cells) else ()
    table = _table(labels, *(f"Hit@{k} [95%]" for k in ks), *(name[:5] for name in traces))
    for cell in cells:
        hits = [
            "{:.2f} [{:.2f}, {:.2f}]".format(cell["hit"][k], *cell["interval"][k])
            if k in cell["hit"]
            else "-"
            for k in ks
        ]
        strict = [f"{cell[name]['1']:.2f}" if cell[name] else "-" for name in traces]
        table.add_row(*(_label(cell, name) for name in labels), *hits, *strict)
    return table


def _counts(cells: list[Summary], labels: list[str]) -> Table:
    counts = ["samples", "failed", "truncated"]
    counts += [n for n in ("unchecked", "trained_on", "lines_unread") if any(c[n] for c in cells)]
    counts += ["missing"] * any(cell["missing"] > cell["failed"] for cell in cells)
    is_paid = any(cell["cost"] != 0 for cell in cells)
    money = ["tokens in/out", "cost"] if is_paid else []
    table = _table(labels, *(name.replace("_", " ") for name in counts), *money, "first errors")
    for cell in cells:
        cost = "unknown" if cell["cost"] is None else f"${cell['cost']:.4f}"
        spent = ["{input:,}/{output:,}".format(**cell["tokens"]), cost] if is_paid else []
        errors = ", ".join(f"{kind} {count}" for kind, count in cell["errors"].items())
        numbers = (f"{cell[name]:,}" for name in counts)
        table.add_row(*(_label(cell, name) for name in labels), *numbers, *spent, errors or "-")
    return table


def _show_wrong_reply(scored: Scored) -> None:
    reply, error = scored.sample.outcome, scored.verdict and scored.verdict.error
    assert isinstance(reply, Reply)
    model = printable(scored.sample.cell.model)
    stdout.print(f"A reply of {model}: {scored.automatic_grade}", style="bold")
    if error:
        _show_line("     ", scored.sample.problem.input)
    lines, false_line = split_lines(reply.text), error.line if error else None
    centre = false_line or len(lines)
    for number in range(
        max(centre - _LINES_AROUND, 1), min(centre + _LINES_AROUND, len(lines)) + 1
    ):
        is_false = number == false_line
        _show_line(
            f"{'>' if is_false else ' '}{number:>3} ", lines[number - 1], "red" if is_false else ""
        )
    stdout.print(printable(scored.explanation or ""), soft_wrap=True)


def _show_line(margin: str, line: str, style: str = "") -> None:
    shortened = line if len(line) <= _LINE_LENGTH else f"{line[:_LINE_LENGTH]}…"
    stdout.print(Text(margin + printable(shortened), style), soft_wrap=True)
