"""Addresses within the page: each opens the replies behind a number."""

from collections.abc import Callable, Sequence
from urllib.parse import urlencode

import pandas as pd

from icl_harness.pages.text import Link
from icl_harness.results.labels import Labelled
from icl_harness.results.steps import false_steps

# What replies can be chosen by, besides their cell, their first error and their answer.
TRAITS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "cut by the token limit": lambda rows: rows["truncated"],
    "unread lines": lambda rows: rows["lines_unread"] > 0,
    "false step": lambda rows: false_steps(rows).notna(),
}


def facets(cell: Labelled) -> dict[str, str]:
    depth = "" if cell.summary[cell.axis] is None else f"{'size ' * (cell.axis == 'size')}{cell.x}"
    return {"task": cell.task, "style": cell.style, "model": cell.series, "depth": depth}


def link(text: str, cells: Sequence[Labelled], **filters: str | Sequence[str]) -> Link:
    """To these cells' replies, narrowed by `kind`, `answer` (right or wrong), `trait` or `step`.

    Several values of one filter are alternatives. `beside` names a model to show alongside.
    """
    every = list(map(facets, cells))
    where = {name: list(dict.fromkeys(own[name] for own in every)) for name in every[0]}
    if len(where["depth"]) > 1:
        del where["depth"]
    return Link(text, "#replies?" + urlencode(where | filters, doseq=True))


def count(number: int, cells: Sequence[Labelled], **filters: str | Sequence[str]) -> str:
    return link(f"{number:,}", cells, **filters) if number else "0"
