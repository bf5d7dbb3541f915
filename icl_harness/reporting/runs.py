"""The report's part on the runs themselves: what was asked, what came back and what it cost."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from icl_harness.pages.page import Block, Table
from icl_harness.pages.text import percent
from icl_harness.problems.cell import OF_EXAMPLES, Cell
from icl_harness.reporting.definitions import LINES_READ
from icl_harness.reporting.links import TRAITS, count
from icl_harness.results.labels import (
    SETTINGS,
    Labelled,
    cost_of,
    grouped,
    heading,
    label_columns,
    show,
)
from icl_harness.running.budget import dollars
from icl_harness.running.imported import is_imported

_KNOWN_OF_IMPORTS = ["inputs", "notation", "symbols", "strategy"]
_COUNTS: dict[str, tuple[str, dict[str, Any] | None]] = {  # a heading, and which replies they are
    "samples": ("Scored", {}),
    "failed": ("Failed", {"kind": "failed"}),
    "not_asked": ("Not asked yet", None),
    "unchecked": ("Unchecked", {"kind": "unchecked"}),
    "truncated": ("Cut off", {"trait": "cut by the token limit"}),
    "empty": ("Empty", {"trait": "empty reply"}),
    "trained_on": ("Trained on", {"trait": "seen in training"}),
    "unread": ("With unread lines", {"trait": "unread lines"}),
}


def run_blocks(cells: Sequence[Labelled]) -> list[Block]:
    tokens = sum(cell.summary["tokens"][way] for cell in cells for way in ("input", "output"))
    cost = dollars(cost_of(cells))
    return [f"Tokens: {tokens:,}. Cost: {cost}.", _counts(cells), _settings(cells)]


def _count(cell: Labelled, name: str) -> str:
    others = {
        "not_asked": cell.not_asked,
        "unread": int(TRAITS["unread lines"](cell.samples).sum()),
    }
    number = (cell.summary | others)[name]
    _, filters = _COUNTS[name]
    return f"{number:,}" if filters is None else count(number, [cell], **filters)


def _counts(cells: Sequence[Labelled]) -> Table:
    header, labels = label_columns(cells)
    tokens = ["input", "output"]
    tokens += [n for n in ("cache_read", "thinking") if any(c.summary["tokens"][n] for c in cells)]
    rows = [
        [
            *labels(cell),
            *(_count(cell, name) for name in _COUNTS),
            "–" if cell.summary["read_share"] is None else percent(cell.summary["read_share"]),
            *(f"{cell.summary['tokens'][name]:,}" for name in tokens),
            "unknown" if cell.summary["cost"] is None else f"{cell.summary['cost']:.4f}",
        ]
        for cell in cells
    ]
    return Table(
        "counts",
        [
            *header,
            *(title for title, _ in _COUNTS.values()),
            "Lines read",
            *map(heading, tokens),
            "Cost in US dollars",
        ],
        rows,
        "What came back from the model. Each count is a number of requests. "
        "Failed calls are not scored, and nor are unchecked "
        "replies, which are past the checker's limits. Replies that the token limit cut off are "
        "scored, and so are empty ones. Trained on counts the problems that a model saw in "
        f"training. {LINES_READ}",
        len(header),
        [""] * (len(header) + len(_COUNTS) + 1) + ["Tokens"] * len(tokens) + [""],
    )


def _sets(name: str, cell: Labelled) -> bool:
    return bool(getattr(cell.cell, name) != Cell.model_fields[name].default)


def _settings(cells: Sequence[Labelled]) -> Table:
    rows, cells = [], [draw for cell in cells for draw in cell.each_draw]
    groups = grouped(cells, lambda cell: (cell.summary["run"], cell.summary["model"]))
    for (run, model), own in groups.items():
        names = _KNOWN_OF_IMPORTS if is_imported(own[0].cell) else SETTINGS
        values = {n: dict.fromkeys(show(cell.summary[n]) for cell in own) for n in names}
        unset = (n for n in OF_EXAMPLES if not any(map(partial(_sets, n), own)))
        values |= {name: {"–": None} for name in unset}
        given = [f"{n} {' / '.join(found)}" for n, found in values.items() if list(found) != ["–"]]
        answered = sorted({name for cell in own for name in cell.summary["answered_by"]})
        rows.append([run, model, ", ".join(answered) or "–", ", ".join(given)])
    header = ["Run", "Model", "Answered by", "Settings"]
    return Table(
        "settings",
        header,
        rows,
        "The settings of each run, and the models that answered.",
        len(header),
    )
