"""Results go to standard output and everything else to standard error, always as plain text."""

import sys
from collections.abc import Iterable

from rich.console import Console
from rich.table import Table

from icl_harness.pages.text import printable

__all__ = ["plain_table", "print_rows", "printable", "say", "stderr", "stdout"]

# Piped output is never folded to a width that nobody is looking at.
stdout = Console(
    markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(text: str) -> None:
    """Progress, a warning or an error."""
    stderr.print(printable(text), soft_wrap=True)


def plain_table(*headers: str) -> Table:
    return Table(*map(printable, headers), box=None, pad_edge=False)


def print_rows(header: Iterable[str], *rows: Iterable[str]) -> None:
    table = plain_table(*header)
    for row in rows:
        table.add_row(*map(printable, row))
    stdout.print(table)
