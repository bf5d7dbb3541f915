"""Results go to standard output and everything else to standard error, always as plain text."""

import sys

from rich.console import Console

from icl_harness.pages.text import printable

__all__ = ["printable", "say", "stderr", "stdout"]

# Piped output is never folded to a width that nobody is looking at.
stdout = Console(
    markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(text: str) -> None:
    """Progress, a warning or an error."""
    stderr.print(printable(text), soft_wrap=True)
