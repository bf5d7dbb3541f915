"""The report's part on the runs themselves: what was asked, what came back and what it cost."""

from collections.abc import Sequence

from icl_harness.pages.page import Block, Table
from icl_harness.results.labels import SETTINGS, Labelled, grouped, label_columns, show

_COUNTS = {
    "samples": "Scored",
    "failed": "Failed",
    "missing": "Missing",
    "unchecked": "Unchecked",
    "truncated": "Truncated",
    "trained_on": "Trained on",
    "lines_unread": "Lines unread",
}


def run_blocks(cells: Sequence[Labelled]) -> list[Block]:
    return [_counts(cells), _settings(cells)]


def _counts(cells: Sequence[Labelled]) -> Table:
    header, labels = label_columns(cells)
    tokens = ["input", "output"]
    tokens += [n for n in ("cache_read", "thinking") if any(c.summary["tokens"][n] for c in cells)]
    rows = [
        [
            *labels(cell),
            *(f"{cell.summary[name]:,}" for name in _COUNTS),
            *(f"{cell.summary['tokens'][name]:,}" for name in tokens),
            "unknown" if cell.summary["cost"] is None else f"{cell.summary['cost']:.4f}",
        ]
        for cell in cells
    ]
    return Table(
        "counts",
        [*header, *_COUNTS.values(), *(n.replace("_", " ").capitalize() for n in tokens), "USD"],
        rows,
        "Failed calls and unchecked replies are left out of every rate. Missing includes failed. "
        "Truncated replies are scored. Trained on counts problems that a checkpoint has seen.",
        len(header),
        [""] * (len(header) + len(_COUNTS)) + ["Tokens"] * len(tokens) + [""],
    )


def _settings(cells: Sequence[Labelled]) -> Table:
    rows = []
    groups = grouped(cells, lambda cell: (cell.summary["run"], cell.summary["model"]))
    for (run, model), own in groups.items():
        values = {n: dict.fromkeys(show(cell.summary[n]) for cell in own) for n in SETTINGS}
        given = [f"{n} {' / '.join(found)}" for n, found in values.items() if list(found) != ["–"]]
        answered = sorted({name for cell in own for name in cell.summary["answered_by"]})
        rows.append([run, model, ", ".join(answered) or "–", ", ".join(given)])
    header = ["Run", "Model", "Answered by", "Settings"]
    return Table("settings", header, rows, "What was asked, and of whom.", len(header))
