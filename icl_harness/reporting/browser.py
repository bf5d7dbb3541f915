"""The report's browser of replies: the data that its script works on."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

import pandas as pd
from markupsafe import Markup

from icl_harness.pages.page import Block, Widget, templates
from icl_harness.pages.text import Link
from icl_harness.reporting.links import TRAITS, cell_id, facets
from icl_harness.reporting.packing import Pack
from icl_harness.reporting.recovery import OUTCOME_COLOURS
from icl_harness.reporting.selection import FILTERED_BY, LEADING, catalogue, most_wanted
from icl_harness.reporting.taxonomy import KINDS
from icl_harness.reporting.views import Views
from icl_harness.results.labels import Labelled, runs_of
from icl_harness.results.scoring import Scorer
from icl_harness.results.verdicts import with_transcripts
from icl_harness.running.run_folder import RunFolder, Sample

MOST_CHARACTERS = 10_000_000  # of compressed samples
_SCRIPTS = ("elements", "address", "filters", "search", "listing", "tree", "sample", "browser")


def browser_blocks(cells: Sequence[Labelled]) -> list[Block]:
    cells = [draw for cell in cells for draw in cell.each_draw]
    every = catalogue(cells)
    if every.empty:
        return []
    pack, wanted = Pack(), most_wanted(every)
    # Long texts fill the page within the first round, and then the others are never read.
    rounds = (wanted[:LEADING], wanted[LEADING:])
    shown = [pack.add(entry) for entry in _entries(rounds, cells, pack)]
    counts = every.groupby(FILTERED_BY).size().rename("count").reset_index()
    pack.add(
        {
            "cells": [
                facets(c) | {"draw": str(c.cell.example_seed), "cell": cell_id(c)} for c in cells
            ],
            "traits": list(TRAITS),
            "colours": {kind: colour for kind, (colour, _) in KINDS.items()} | OUTCOME_COLOURS,
            "columns": list(counts.columns),
            "counts": counts.to_numpy().tolist(),
            "samples": shown,
        }
    )
    which = f"This file holds all {len(every):,} samples. A sample is one request to a model."
    if len(shown) < len(every):
        which = (
            f"This file holds {len(shown):,} of the {len(every):,} samples, where a sample is one "
            f"request to a model. The other {len(every) - len(shown):,} did not fit, so you cannot "
            "open or search them here: they are in the run's replies.jsonl. Every figure and count "
            "includes them. Rare kinds of error were kept first, so they are commoner here than in "
            "the run."
        )
    html = templates(__package__).get_template("browser.html").render(data=pack.finish())
    folder = files(__package__) / "templates"
    script = "".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return [
        f"{which} To show someone a reply, open it, and send them this file and the address.",
        Link("Browse the replies", "#replies"),
        Widget(Markup(html), script),
    ]


def _entries(
    rounds: Sequence[pd.DataFrame], cells: Sequence[Labelled], pack: Pack
) -> Iterator[dict[str, Any]]:
    """As many as fit. Their texts are read again, since a large run's would not fit in memory."""
    views = Views(pack)
    scorers = {str(results.run.path): Scorer(results.run) for results in runs_of(cells)}
    problems: dict[tuple[str, str], int] = {}
    for row, sample in (pair for wanted in rounds for pair in _with_samples(wanted, cells)):
        cell = cells[row["place"]]
        judged = None if pd.isna(row["judged"]) else row["judged"]
        scored = scorers[cell.summary["run"]].scored(sample, judged)
        entry = views.of(scored, cell.results.run.task(cell.task))
        if isinstance(outcome := row["own_rules"], str):
            entry["note"] += f" Its own rules: {outcome.replace('_', ', ', 1).replace('_', ' ')}."
        yield entry | {
            "facts": [row[name] for name in FILTERED_BY],
            "number": (row["problem"], row["sample"]),
            "problem": problems.setdefault((row["asked"], row["identity"]), len(problems)),
        }
        if len(pack) >= MOST_CHARACTERS:
            return


def _with_samples(wanted: pd.DataFrame, cells: Sequence[Labelled]) -> Iterator[tuple[Any, Sample]]:
    rows: list[Any] = wanted.to_dict("records")
    where = [(cells[r["place"]].summary, r["problem"], r["sample"]) for r in rows]
    keys = [(cell["run"], cell["cell"], problem, sample) for cell, problem, sample in where]
    samples = _read(cells, set(keys)) if keys else {}
    return ((row, samples.pop(key)) for row, key in zip(rows, keys, strict=True))


def _read(cells: Sequence[Labelled], keys: set[tuple[Any, ...]]) -> dict[tuple[Any, ...], Sample]:
    def wanted(run: RunFolder) -> Iterator[Sample]:
        return (sample for sample in run.samples() if (str(run.path), *sample.key) in keys)

    return {
        (str(run.path), *sample.key): sample
        for run in (results.run for results in runs_of(cells))
        for sample in with_transcripts(run, wanted(run))
    }
