"""The report's browser of replies: the data that its script works on."""

import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

import pandas as pd
from markupsafe import Markup

from icl_harness.pages.page import Block, Widget, templates
from icl_harness.pages.text import Link
from icl_harness.reporting.links import TRAITS, facets, sample_id
from icl_harness.reporting.selection import FILTERED_BY, catalogue, most_wanted
from icl_harness.reporting.taxonomy import KINDS
from icl_harness.reporting.views import Views
from icl_harness.results.labels import Labelled, runs_of
from icl_harness.results.scoring import Scorer
from icl_harness.running.run_folder import Sample

MOST_CHARACTERS = 8_000_000
_SCRIPTS = ("elements", "address", "filters", "listing", "tree", "sample", "browser")


def browser_blocks(cells: Sequence[Labelled]) -> list[Block]:
    cells = [draw for cell in cells for draw in cell.each_draw]
    every = catalogue(cells)
    if every.empty:
        return []
    views = Views()
    shown = list(_entries(most_wanted(every), cells, views))
    # Errors come first, and of those the ones that have a line and a name.
    shown.sort(key=lambda e: (not e.get("line"), e["kind"] == "other", e["place"], e["number"]))
    counts = every.groupby(FILTERED_BY).size().rename("count").reset_index()
    data = {
        "cells": [facets(cell) | {"draw": str(cell.cell.example_seed)} for cell in cells],
        "traits": list(TRAITS),
        "colours": {kind: colour for kind, (colour, _) in KINDS.items()},
        "counts": counts.to_numpy().tolist(),
        "samples": shown,
        "shared": [json.loads(text) for text in views.shared],
    }
    which = f"All {len(every):,} samples are in this file."
    if len(shown) < len(every):
        which = (
            f"This file holds {len(shown):,} of the {len(every):,} samples, drawn from each cell "
            "and kind in turn, so rare kinds are over-represented. Every figure counts them all."
        )
    html = templates(__package__).get_template("browser.html").render(data=data)
    folder = files(__package__) / "templates"
    script = "".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return [
        f"{which} The address of an open reply leads anyone who has the file to that reply.",
        Link("Browse the replies", "#replies"),
        Widget(Markup(html), script),
    ]


def _entries(
    wanted: pd.DataFrame, cells: Sequence[Labelled], views: Views
) -> Iterator[dict[str, Any]]:
    """As many as fit. Their texts are read again, since a large run's would not fit in memory."""
    rows: list[Any] = wanted.to_dict("records")
    where = [(cells[r["place"]].summary, r["problem"], r["sample"]) for r in rows]
    keys = [(cell["run"], cell["cell"], problem, sample) for cell, problem, sample in where]
    samples = _read(cells, set(keys))
    scorers = {str(results.run.path): Scorer(results.run) for results in runs_of(cells)}
    problems: dict[tuple[str, str], int] = {}
    for row, key in zip(rows, keys, strict=True):
        if views.characters >= MOST_CHARACTERS:
            return
        cell, sample = cells[row["place"]], samples.pop(key)
        run = cell.results.run
        scored = scorers[key[0]].scored(sample, None if pd.isna(row["judged"]) else row["judged"])
        entry = views.of(scored, run.task(cell.task)) | {name: row[name] for name in FILTERED_BY}
        if isinstance(outcome := row["own_rules"], str):
            entry["note"] += f" Its own rules: {outcome.replace('_', ', ', 1).replace('_', ' ')}."
        yield entry | {
            "id": sample_id(cell, *key[2:]),
            "number": key[2:],
            "problem": problems.setdefault((row["asked"], row["identity"]), len(problems)),
        }


def _read(cells: Sequence[Labelled], keys: set[tuple[Any, ...]]) -> dict[tuple[Any, ...], Sample]:
    return {
        key: sample
        for run in (results.run for results in runs_of(cells))
        for sample in run.samples()
        if (key := (str(run.path), *sample.key)) in keys
    }
