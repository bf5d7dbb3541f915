"""A report's table in the terminal."""

from collections.abc import Sequence

from icl_harness.cli.console import plain_table, printable, stdout
from icl_harness.pages.text_tables import Table


def print_table(table: Table) -> None:
    """The columns under one heading become one column, since a terminal's cannot be spanned."""
    rows = [[printable(text) for text in row] for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    merged: list[tuple[str, Sequence[int]]] = []
    for group, span in table.spans() or [("", len(widths))]:
        start = merged[-1][1][-1] + 1 if merged else 0
        columns = range(start, start + span)
        merged += [(group, columns)] if group else [("", [column]) for column in columns]

    def joined(row: list[str], columns: Sequence[int]) -> str:
        return " ".join(row[c] if c < table.labels else row[c].rjust(widths[c]) for c in columns)

    shown = plain_table()
    for group, own in merged:
        header = f"{group}\n{joined(rows[0], own)}".removeprefix("\n")
        shown.add_column(header, overflow="fold", no_wrap=own[0] >= table.labels)
    for row in rows[1:]:
        shown.add_row(*(joined(row, own) for _, own in merged))
    stdout.print(printable(table.caption), style="bold", soft_wrap=True)
    stdout.print(shown)
