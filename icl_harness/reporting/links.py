"""Addresses within the page: each opens the replies behind a number."""

from collections.abc import Callable, Sequence
from math import prod
from urllib.parse import urlencode

import pandas as pd

from icl_harness.pages.text import Link, counted, out_of
from icl_harness.problems.cell import digest
from icl_harness.results.labels import Labelled
from icl_harness.results.steps import false_steps, stopped_early

NO_ERROR = "no error"  # a `kind`, as are "failed", "unchecked" and an intervention's outcomes

# What replies can be chosen by, besides their cell, their first error and their answer.
TRAITS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "cut by the token limit": lambda rows: rows["truncated"],
    "empty reply": lambda rows: rows["empty"],
    "unread lines": lambda rows: rows["lines_unread"].gt(0) | _unread_thinking(rows),
    "a checked step": lambda rows: rows["steps_checked"] > 0,
    "false step": lambda rows: false_steps(rows).notna(),
    "seen in training": lambda rows: rows["trained_on"],
    "thinking": lambda rows: rows["thinking_is_summary"].eq(False),
    "thinking with a slip": lambda rows: TRAITS["thinking"](rows) & rows["thinking_error"].notna(),
    "thinking with a corrected slip": lambda rows: TRAITS["thinking"](rows) & _corrected(rows),
    "thinking with the right answer": lambda rows: TRAITS["thinking"](rows) & _answered(rows),
    "summary": lambda rows: rows["thinking_is_summary"].eq(True),
    "summary with a slip": lambda rows: TRAITS["summary"](rows) & rows["thinking_error"].notna(),
    "summary with a corrected slip": lambda rows: TRAITS["summary"](rows) & _corrected(rows),
    "summary with the right answer": lambda rows: TRAITS["summary"](rows) & _answered(rows),
    "fresh error": lambda rows: rows["fresh_errors"] > 0,
    "inherited error": lambda rows: rows["inherited_errors"] > 0,
    "stopped early": stopped_early,
    "went back": lambda rows: rows["went_back"].eq(True),
    "same answer": lambda rows: rows["same_answer"].eq(True),
    "went on": lambda rows: rows["went_on"].eq(True),
}


def _corrected(rows: pd.DataFrame) -> pd.Series:
    return rows["thinking_corrected"].eq(True)


def _unread_thinking(rows: pd.DataFrame) -> pd.Series:
    return rows["thinking_lines_unread"].astype(float) > 0


def _answered(rows: pd.DataFrame) -> pd.Series:
    return rows["thinking_answer_line"].notna()


def cell_id(cell: Labelled) -> str:
    """It is the same in every report on the run, unless another run has this very cell."""
    run = digest(cell.summary["run"], 4) if "run" in cell.settings else ""
    return f"{cell.summary['cell']}{run}"


def sample_id(cell: Labelled, problem: int, sample: int) -> str:
    """For `open`."""
    return f"{cell_id(cell)}-{problem}-{sample}"


def facets(cell: Labelled) -> dict[str, str]:
    depth = "" if cell.summary[cell.axis] is None else f"{'size ' * (cell.axis == 'size')}{cell.x}"
    return {"task": cell.task, "style": cell.style, "model": cell.series, "depth": depth}


def link(text: str, cells: Sequence[Labelled], **filters: str | Sequence[str]) -> Link:
    """To the scored replies of just these cells, unless `kind` asks for failed or unchecked ones.

    They are narrowed by `kind`, `answer` (right or wrong), `trait`, `fault`, `step` (the first
    false one) or `true` (how many steps are true). Several values of one filter are alternatives.
    `open` picks one of the replies, and `beside` names a model to show alongside.
    """
    every = list(map(facets, cells))
    where = {name: list(dict.fromkeys(own[name] for own in every)) for name in every[0]}
    if prod(map(len, where.values())) > len({tuple(own.values()) for own in every}):
        # The menus alone would let in other cells.
        where["cell"] = [cell_id(draw) for cell in cells for draw in cell.each_draw]
    if not (filters.get("kind") or filters.get("answer")):
        where["status"] = ["scored"]
    return Link(text, "#replies?" + urlencode(where | filters, doseq=True))


def count(number: int, cells: Sequence[Labelled], **filters: str | Sequence[str]) -> str:
    return link(f"{number:,}", cells, **filters) if number else "0"


def point(
    about: str, number: int, total: int, cells: Sequence[Labelled], **filters: str | Sequence[str]
) -> str:
    """The tooltip of a bar or a point that counts some replies. With none, it opens nothing."""
    text = f"{about}: {out_of(number, total, 'reply')}"
    return link(text, cells, **filters) if number else text


def rate_point(about: str, cells: Sequence[Labelled], **filters: str | Sequence[str]) -> Link:
    """The tooltip of a point that rests on all the scored replies of these cells."""
    replies = counted(sum(len(cell.samples) for cell in cells), "reply")
    return link(f"{about}, from {replies}", cells, **filters)
