"""In the terminal: the tables that say why a model fails, where a run was made to find that out."""

from collections.abc import Sequence
from dataclasses import replace

from icl_harness.cli.console import stdout
from icl_harness.cli.text_table import print_table
from icl_harness.pages.text_tables import Table
from icl_harness.reporting.depth_and_length import depth_and_length_tables
from icl_harness.reporting.early_answers import early_answer_findings, early_answer_tables
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.recovery import recovery_findings, recovery_tables
from icl_harness.results.labels import Labelled, cost_of
from icl_harness.running.budget import dollars


def intervention_findings(cells: Sequence[Labelled]) -> list[Finding]:
    return [*recovery_findings(cells), *early_answer_findings(cells)]


def show_causes(cells: Sequence[Labelled]) -> None:
    tables = [*depth_and_length_tables(cells), *recovery_tables(cells), *early_answer_tables(cells)]
    for index, table in enumerate(tables):
        stdout.print(end="\n" * bool(index or any(cell.is_ordinary for cell in cells)))
        print_table(_narrowed(table))
    if (cost := cost_of(cell for cell in cells if cell.cell.intervention)) != 0:
        stdout.print(f"\nCost of intervening: {dollars(cost)}")


def _narrowed(table: Table) -> Table:
    """A label that all the rows share moves to the caption, but for the last."""
    shared = [c for c in range(table.labels - 1) if len({row[c] for row in table.rows}) == 1]
    named = ", ".join(f"{table.header[c].lower()}: {table.rows[0][c]}" for c in shared)

    def kept(row: Sequence[str]) -> list[str]:
        return [text for column, text in enumerate(row) if column not in shared]

    return replace(
        table,
        header=kept(table.header),
        rows=list(map(kept, table.rows)),
        groups=kept(table.groups),
        labels=table.labels - len(shared),
        caption=f"{table.caption}\n{named}".strip(),
    )
