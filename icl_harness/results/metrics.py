"""A run as a table with a row a sample, and that table summed up cell by cell."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from icl_harness.checking.styles import STYLES
from icl_harness.problems.cell import Cell
from icl_harness.problems.questions import shots_of
from icl_harness.records import Reply, Usage
from icl_harness.results.controls import controls
from icl_harness.results.estimates import hit_at, interval
from icl_harness.results.human_grades import UNSURE
from icl_harness.results.rule_metrics import RuleTally, pooled_agreement
from icl_harness.results.scoring import Scored, score
from icl_harness.running.run_folder import RunFolder

KS = (1, 3, 5, 10, 100)
_MEASURES = {"hit": "answer_correct", "valid_hit": "trace_valid", "exact_hit": "trace_exact"}
_TOKENS = [field.name for field in fields(Usage)]
_token_counts = attrgetter(*_TOKENS)


class SampleRow(NamedTuple):
    """The columns of `Results.samples`. Replies are left out, so that large runs fit in memory."""

    cell: str
    problem: int
    sample: int
    input: str
    status: str  # "scored", "failed" or "unchecked"
    cost: float | None = None
    truncated: bool = False
    trained_on: bool = False
    answer_correct: bool | None = None
    trace_valid: bool | None = None
    trace_exact: bool | None = None
    steps_checked: int = 0
    lines_unread: int = 0
    error: str | None = None
    error_line: int | None = None
    error_step: int | None = None
    grade: str | None = None  # of rules, and of any reply that a person graded
    own_rules: str | None = None
    answer: str | None = None
    fresh_errors: int = 0
    inherited_errors: int = 0


@dataclass
class Results:
    run: RunFolder
    samples: pd.DataFrame
    cells: list[dict[str, Any]]  # as `report --json` prints them
    example: Scored | None  # a short wrong reply, with a false line if any has one
    agreement: list[dict[str, Any]]  # between graders, over all the cells


def load_results(path: Path | str, visit: Callable[[Scored], None] | None = None) -> Results:
    """Score a run in one pass. `visit` sees each sample, with its reply, on the way."""
    run = RunFolder(path)
    rows: list[SampleRow] = []
    tokens = {cell: [0] * len(_TOKENS) for cell in run.manifest.cells}
    answered_by: dict[str, set[str]] = {cell: set() for cell in run.manifest.cells}
    tallies = {cell: RuleTally(entry.settings) for cell, entry in run.manifest.cells.items()}
    example: Scored | None = None
    for scored in score(run):
        rows.append(sample_row(scored))
        reply, cell = scored.sample.outcome, scored.sample.problem.cell
        if isinstance(reply, Reply):
            used = _token_counts(reply.usage or Usage())
            tokens[cell] = [total + count for total, count in zip(tokens[cell], used, strict=True)]
            answered_by[cell].update([str(reply.model)] if reply.model else [])
            tallies[cell].add(scored)
        if scored.grade not in ("correct", UNSURE) and scored.grade == scored.automatic_grade:
            example = min(example or scored, scored, key=_how_telling)
        if visit is not None:
            visit(scored)
    # Arrow would copy each problem's text for every sample.
    with pd.option_context("mode.string_storage", "python"):
        samples = pd.DataFrame(rows, columns=SampleRow._fields)
    rows.clear()
    by_cell = dict(list(samples.groupby("cell")))
    cells = [
        _summary(run, cell, by_cell.get(cell, samples[:0]))
        | {"tokens": dict(zip(_TOKENS, tokens[cell], strict=True))}
        | {"answered_by": sorted(answered_by[cell])}
        | tallies[cell].summary()
        for cell in run.manifest.cells
    ]
    return Results(run, samples, cells, example, pooled_agreement(run, tallies.values()))


def _how_telling(scored: Scored) -> tuple[bool, bool, int, int]:
    verdict, sample = scored.verdict, scored.sample
    if verdict is None or verdict.error is None:  # wrong rules
        return False, False, sample.problem.index, sample.index
    is_vague = verdict.error.line is None or verdict.error.kind in ("other", "malformed")
    return verdict.answer_correct, is_vague, sample.problem.index, sample.index


def sample_row(scored: Scored) -> SampleRow:
    """What counts of a sample, once human grades have taken precedence."""
    sample, verdict, reply = scored.sample, scored.verdict, scored.sample.outcome
    where = (sample.problem.cell, sample.problem.index, sample.index, sample.problem.input)
    if not isinstance(reply, Reply):
        return SampleRow(*where, "failed", 0.0)
    call = (sample.cost, reply.finish == "length", bool(reply.notes.get("trained_on")))
    if scored.rules is not None:
        grade = scored.grade
        return SampleRow(
            *where,
            "scored",
            *call,
            answer_correct=None if grade == UNSURE else grade == "correct",
            error=(scored.rules.kind or "other") if grade == "incorrect" else None,
            grade=grade,
        )
    if verdict is None:
        return SampleRow(*where, "unchecked", *call)
    error = verdict.error
    row = SampleRow(
        *where,
        "scored",
        *call,
        verdict.answer_correct,
        verdict.trace_valid,
        verdict.trace_exact,
        verdict.steps_checked,
        verdict.lines_unread,
        error=error.kind if error else None,
        error_line=error.line if error else None,
        error_step=error.step if error else None,
        own_rules=scored.own_rules,
        answer=verdict.answer,
        fresh_errors=verdict.fresh_errors,
        inherited_errors=verdict.inherited_errors,
    )
    return _overruled(row._replace(grade=scored.grade)) if scored.human else row


def _overruled(row: SampleRow) -> SampleRow:
    """A person's grade on a trace. A kind names the first error, which the answer may survive."""
    if row.grade in (UNSURE, row.error or "correct"):
        return row
    is_right, is_trace = row.grade == "correct", row.trace_valid is not None
    if row.grade == "incorrect":
        row = row._replace(answer_correct=False, error=row.error or "other")
    elif is_right:
        row = row._replace(answer_correct=True, error=None, error_line=None, error_step=None)
    else:
        row = row._replace(error=row.grade)
    return row._replace(trace_valid=is_right, trace_exact=False) if is_trace else row


def hits_by_problem(
    samples: pd.DataFrame, k: int, measure: str = "answer_correct"
) -> dict[str, float]:
    """Hit@k of each of one cell's problems that has k verdicts, by the problem's text."""
    judged = samples[samples[measure].notna()]
    counts = judged[measure].astype(bool).groupby(judged["input"]).agg(["count", "sum"])
    return {
        str(problem): hit_at(k, int(count), int(right))
        for problem, count, right in counts.itertuples()
        if count >= k
    }


def _summary(run: RunFolder, cell_id: str, samples: pd.DataFrame) -> dict[str, Any]:
    entry, problems = run.manifest.cells[cell_id], len(run.problems[cell_id])
    scored = samples[samples["status"] == "scored"]
    failed = int((samples["status"] == "failed").sum())
    summary = _settings(entry.settings, run) | {
        "run": str(run.path),
        "cell": cell_id,
        "problems": problems,
        "samples": len(scored),
        "failed": failed,
        "missing": max(problems * entry.samples - len(samples), 0) + failed,
        "unchecked": len(samples) - len(scored) - failed,
        "truncated": int(samples["truncated"].sum()),
        "trained_on": samples.loc[samples["trained_on"].astype(bool), "problem"].nunique(),
        "lines_unread": int(scored["lines_unread"].sum()),
    }
    style = STYLES.get(entry.settings.style)
    for name, measure in _MEASURES.items():
        hits = {str(k): hits_by_problem(scored, k, measure) for k in KS if k <= entry.samples}
        means = {k: fmean(values.values()) for k, values in hits.items() if values}
        applies = name in (style.measures if style else ("hit",))
        summary[name] = {k: round(mean, 10) for k, mean in means.items()} if applies else None
        if name == "hit":
            summary["interval"] = {k: interval(mean, len(hits[k])) for k, mean in means.items()}
            summary["problems_at"] = {k: len(hits[k]) for k in means}
    summary |= controls(run.problems[cell_id].values(), scored, solves=style is not None)
    errors = scored["error"].value_counts()
    return summary | {
        "errors": dict(
            sorted(((str(k), int(n)) for k, n in errors.items()), key=lambda e: (-e[1], e[0]))
        ),
        "cost": None if samples["cost"].isna().any() else round(float(samples["cost"].sum()), 9),
    }


def _settings(cell: Cell, run: RunFolder) -> dict[str, Any]:
    """A cell's settings, with the task's choices where the user made none."""
    task = run.task(cell.task)
    first = {name: getattr(cell, name) for name in ("task", "model", "style", "depth")}
    return (
        first
        | cell.model_dump(mode="json")
        | {
            "notation": cell.notation or task.notation_names[0],
            "shots": shots_of(task, cell),
        }
    )
