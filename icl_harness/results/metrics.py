"""A run as a table with a row a sample, and that table summed up cell by cell."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.problems.examples import shots_of
from icl_harness.records import CAUTION, Reply, Usage
from icl_harness.results.audit import AuditTally
from icl_harness.results.controls import controls
from icl_harness.results.coverage import read_share
from icl_harness.results.draws import Scores, by_problem, rate
from icl_harness.results.estimates import hit_at
from icl_harness.results.examples import Examples
from icl_harness.results.rows import SampleRow, sample_row
from icl_harness.results.rule_metrics import RuleTally, pooled_agreement
from icl_harness.results.scoring import Scored, score
from icl_harness.results.thinking import thinking_summary
from icl_harness.results.transcription import TranscriptionTally
from icl_harness.running.imported import is_imported
from icl_harness.running.run_folder import CellEntry, RunFolder

KS = (1, 3, 5, 10, 100)
PAPER_KS = ("1", "3", "5")  # those that tables and figures show
_MEASURES = {"hit": "answer_correct", "valid_hit": "trace_valid", "exact_hit": "trace_exact"}
_TOKENS = [field.name for field in fields(Usage)]
_token_counts = attrgetter(*_TOKENS)


@dataclass
class Results:
    run: RunFolder
    samples: pd.DataFrame
    cells: list[dict[str, Any]]  # as `report --json` prints them
    examples: dict[str, Examples]  # by cell
    agreement: list[dict[str, Any]]  # between graders, over all the cells
    cautions: Counter[str]  # those that replies were stored with, and how many have each
    audit: list[dict[str, Any]]  # by model
    transcription: TranscriptionTally


def load_results(path: Path | str, visit: Callable[[Scored], None] | None = None) -> Results:
    """Score a run in one pass. `visit` sees each sample, with its reply, on the way."""
    run = RunFolder(path)
    rows: list[SampleRow] = []
    tokens = {cell: [0] * len(_TOKENS) for cell in run.manifest.cells}
    answered_by: dict[str, set[str]] = {cell: set() for cell in run.manifest.cells}
    tallies = {cell: RuleTally(entry.settings) for cell, entry in run.manifest.cells.items()}
    examples = {cell: Examples() for cell in run.manifest.cells}
    cautions, audit, transcription = Counter[str](), AuditTally(run), TranscriptionTally(run)
    for scored in score(run):
        rows.append(sample_row(scored))
        reply, cell = scored.sample.outcome, scored.sample.problem.cell
        if isinstance(reply, Reply):
            used = _token_counts(reply.usage or Usage())
            tokens[cell] = [total + count for total, count in zip(tokens[cell], used, strict=True)]
            answered_by[cell].update([str(reply.model)] if reply.model else [])
            cautions.update([str(reply.notes[CAUTION])] if CAUTION in reply.notes else [])
            tallies[cell].add(scored)
            examples[cell].add(scored)
            audit.add(scored)
            transcription.add(scored)
        if visit is not None:
            visit(scored)
    identities = cache(partial(_identity, run))
    # Arrow would copy each problem's text for every sample.
    with pd.option_context("mode.string_storage", "python"):
        samples = pd.DataFrame(rows, columns=SampleRow._fields)
        samples["identity"] = [identities(row.cell, row.input) for row in rows]
    rows.clear()
    by_cell = dict(list(samples.groupby("cell")))
    cells = [
        _summary(run, [cell], by_cell.get(cell, samples[:0]))
        | {"tokens": dict(zip(_TOKENS, tokens[cell], strict=True))}
        | {"answered_by": sorted(answered_by[cell])}
        | tallies[cell].summary()
        for cell in run.manifest.cells
    ]
    agreement = pooled_agreement(run, tallies.values())
    return Results(
        run, samples, cells, examples, agreement, cautions, audit.summary(), transcription
    )


def _identity(run: RunFolder, cell_id: str, text: str) -> str:
    """A problem in its task's own notation, so that it is the same however it was printed."""
    cell = run.manifest.cells[cell_id].settings
    if cell.states_rules or (cell.notation is None and cell.symbols == "original"):
        return text
    task = run.task(cell.task).reducing(cell.strategy)
    with suppress(InputError):  # a problem from elsewhere may be past reading
        return task.notation().show(task.notation_for(cell).parse(text, task.sort))
    return text


def hits_by_cell(samples: pd.DataFrame, k: int, measure: str = "answer_correct") -> Scores:
    """Hit@k of each problem that has k verdicts, by its cell and then by its identity."""
    judged = samples[samples[measure].notna()]
    outcomes = judged[measure].astype(bool).groupby([judged["cell"], judged["identity"]])
    hits: dict[Hashable, dict[Hashable, float]] = {}
    for (cell, problem), count, right in outcomes.agg(["count", "sum"]).itertuples():
        if count >= k:
            hits.setdefault(cell, {})[problem] = hit_at(k, int(count), int(right))
    return hits


def hits_by_problem(
    samples: pd.DataFrame, k: int, measure: str = "answer_correct"
) -> dict[Hashable, float]:
    """The same for one cell, or as a mean over its draws of examples."""
    return by_problem(hits_by_cell(samples, k, measure))


def pooled_summary(results: Results, draws: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Of cells that differ in their draw of examples alone."""
    cells = [summary["cell"] for summary in draws]
    samples = results.samples[results.samples["cell"].isin(cells)]
    return (
        draws[0]
        | _summary(results.run, cells, samples)
        | {
            "example_seed": None,
            "tokens": {name: sum(own["tokens"][name] for own in draws) for name in _TOKENS},
            "answered_by": sorted({name for own in draws for name in own["answered_by"]}),
        }
    )


def _summary(run: RunFolder, cells: Sequence[str], samples: pd.DataFrame) -> dict[str, Any]:
    """Of one cell, or of several draws of examples under the first one's name."""
    cell_id, entries = cells[0], {cell: run.manifest.cells[cell] for cell in cells}
    entry, problems = entries[cell_id], len(run.problems[cell_id])
    asked = sum(len(run.problems[cell]) * own.samples for cell, own in entries.items())
    if is_imported(entry.settings):  # a file may have more samples of one problem than of another
        asked = len(samples)
    scored = samples[samples["status"] == "scored"]
    failed = int((samples["status"] == "failed").sum())
    summary = _settings(entry.settings, run) | {
        "run": str(run.path),
        "cell": cell_id,
        "problems": problems,
        "samples": len(scored),
        "failed": failed,
        "missing": max(asked - len(samples), 0) + failed,
        "unchecked": len(samples) - len(scored) - failed,
        "truncated": int(samples["truncated"].sum()),
        "empty": int(samples["empty"].sum()),
        "trained_on": samples.loc[samples["trained_on"].astype(bool), "problem"].nunique(),
        "lines_unread": int(scored["lines_unread"].sum()),
        "lines_of_work": int(scored["lines_of_work"].sum()),
        "read_share": read_share(scored),
    }
    style = STYLES.get(entry.settings.style)
    most_samples = max(own.samples for own in entries.values())
    for name, measure in _MEASURES.items():
        hits = {str(k): hits_by_cell(scored, k, measure) for k in KS if k <= most_samples}
        rates = {k: rate(scores) for k, scores in hits.items() if scores}
        applies = name in (style.measures if style else ("hit",))
        summary[name] = {k: own.mean for k, own in rates.items()} if applies else None
        if name == "hit":
            summary["interval"] = {k: (own.low, own.high) for k, own in rates.items()}
            summary["problems_at"] = {k: len(by_problem(hits[k])) for k in rates}
    summary["copied"] = _copied(entries, scored)
    summary |= controls(run.problems[cell_id].values(), scored, solves=style is not None)
    errors = scored["error"].value_counts()
    return summary | {
        "errors": dict(
            sorted(((str(k), int(n)) for k, n in errors.items()), key=lambda e: (-e[1], e[0]))
        ),
        "thinking": thinking_summary(scored),
        "cost": None if samples["cost"].isna().any() else round(float(samples["cost"].sum()), 9),
    }


def _copied(entries: dict[str, CellEntry], scored: pd.DataFrame) -> float | None:
    """The share of replies whose first error is of a kind that their examples show."""
    planted = {(cell, kind) for cell, entry in entries.items() for kind in entry.example_faults}
    if not planted or scored.empty:
        return None
    errors = zip(scored["cell"], scored["error"], strict=True)
    return round(fmean(error in planted for error in errors), 10)


def _settings(cell: Cell, run: RunFolder) -> dict[str, Any]:
    """A cell's settings, with the task's choices where the user made none."""
    task = run.task(cell.task)
    first = {name: getattr(cell, name) for name in ("task", "model", "style", "depth")}
    return (
        first
        | cell.model_dump(mode="json")
        | {
            "notation": cell.notation or task.notation_names[0],
            "shots": None if is_imported(cell) else shots_of(task, cell),
        }
    )
