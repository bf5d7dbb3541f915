"""The report's browser of samples, and the choice of those that it holds."""

import json
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from markupsafe import Markup

from icl_harness.pages.page import Block, Widget, templates
from icl_harness.records import Reply
from icl_harness.reporting import excerpts
from icl_harness.reporting.taxonomy import KINDS
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.metrics import Results
from icl_harness.results.rows import sample_row
from icl_harness.results.scoring import Scored
from icl_harness.running.run_folder import RunFolder

MOST_SAMPLES = 2_000
MOST_CHARACTERS = 8_000_000
_PROSE = 4_000  # characters kept of long thinking, or of a long message in a prompt


@dataclass(frozen=True, slots=True)
class _Kept:
    group: tuple[str, str, str]  # run, cell and kind
    lot: int  # drawn from which sample it is, so that the order of arrival does not matter
    scored: Scored  # without its text
    lines: list[excerpts.Line]


def _kind(scored: Scored) -> str:
    if scored.rules is not None:
        return f"rules {scored.grade}"
    row = sample_row(scored)
    return (row.error or "no error") if row.status == "scored" else row.status


def _note(scored: Scored) -> str:
    notes = [f"Not checked: {scored.unchecked}." if scored.unchecked else str(scored.explanation)]
    if scored.own_rules:
        notes.append(f"Its own rules: {scored.own_rules.replace('_', ', ', 1).replace('_', ' ')}.")
    graded = [f"Graded {grade} by {grader}." for grader, grade in (scored.human or {}).items()]
    return " ".join([*graded, *["The checker says:"] * bool(graded), *notes])


class Subset:
    """Takes samples from each cell and kind in turn, so that a rare kind is always shown."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str, str]] = Counter()
        self._kept: list[_Kept] = []

    def add(self, run: Path, scored: Scored) -> None:
        sample, reply = scored.sample, scored.sample.outcome
        group = (str(run), sample.problem.cell, _kind(scored))
        self.counts[group] += 1
        if isinstance(reply, Reply):
            error = scored.verdict and scored.verdict.error
            lines = excerpts.reply_lines(reply.text, error.line if error else None)
            light = replace(
                reply, text="", thinking=excerpts.clipped(reply.thinking, 2 * _PROSE, _PROSE)
            )
            scored = replace(scored, sample=replace(sample, outcome=light))
        else:
            lines = []
        lot = zlib.crc32(f"{sample.problem.input}/{sample.index}".encode())
        self._kept.append(_Kept(group, lot, scored, lines))
        if len(self._kept) >= 2 * MOST_SAMPLES:
            self._kept = self.in_turn()

    def in_turn(self) -> list[_Kept]:
        groups = grouped(sorted(self._kept, key=lambda kept: kept.lot), lambda kept: kept.group)
        turns = [(turn, kept) for group in groups.values() for turn, kept in enumerate(group)]
        turns.sort(key=lambda pair: (pair[0], pair[1].lot, pair[1].group))
        return [kept for _, kept in turns[:MOST_SAMPLES]]


class _Entries:
    """Samples as the page's script reads them. What several have in common is stored once."""

    def __init__(self) -> None:
        self.shared: dict[str, int] = {}
        self.characters = 0
        self._reference = lru_cache(MOST_SAMPLES)(excerpts.reference_lines)

    def _share(self, value: Any) -> int:
        text = json.dumps(value)
        self.characters += len(text) * (text not in self.shared)
        return self.shared.setdefault(text, len(self.shared))

    def entry(self, kept: _Kept, run: RunFolder, cell: int) -> dict[str, Any]:
        sample, verdict = kept.scored.sample, kept.scored.verdict
        problem, reply, error = sample.problem, sample.outcome, verdict and verdict.error
        task = run.task(sample.cell.task)
        notation = task.notation_for(sample.cell)
        tree, marked, reference = None, None, excerpts.reply_lines(problem.answer, None)
        if not sample.cell.states_rules:
            term = task.read_term(problem.input, notation)
            step, expected = (error.step or 0, error.expected) if error else (0, None)
            reference, marked = self._reference(term, notation, problem.answer, step, expected)
            tree = self._share(excerpts.tree_nodes(term, notation))
        if sample.cell.style == "step":
            reference = reference[:1]
        if not isinstance(reply, Reply):
            note = f"The call failed, and is not scored: {reply.error}"
        else:
            note = _note(kept.scored)
        prompt = [
            (m.role, excerpts.clipped(m.content, 2 * _PROSE, _PROSE)) for m in problem.messages
        ]
        entry = {
            "cell": cell,
            "kind": kept.group[2],
            "problem": problem.index,
            "sample": sample.index,
            "input": self._share(excerpts.clipped(problem.input)),
            "tree": tree,
            "prompt": [self._share(prompt[:-1]), self._share(prompt[-1:])],
            "reference": self._share(reference),
            "reply": self._share(kept.lines),
            "note": excerpts.clipped(note),
            "right": sample_row(kept.scored).answer_correct,
            "unread": verdict and verdict.lines_unread,
            "line": error and error.line,
            "expected": marked,
        }
        if isinstance(reply, Reply):
            entry |= {"thinking": reply.thinking, "cut": reply.finish == "length"}
        if error and error.expected and error.found:
            entry["diff"] = excerpts.token_diff(error.expected, error.found)
        self.characters += len(json.dumps(entry))
        return entry


def browser_blocks(
    subset: Subset, runs: Sequence[Results], cells: Sequence[Labelled]
) -> list[Block]:
    folders = {str(results.run.path): results.run for results in runs}
    places = {(cell.summary["run"], cell.summary["cell"]): n for n, cell in enumerate(cells)}
    entries, shown = _Entries(), []
    for kept in subset.in_turn():
        if entries.characters < MOST_CHARACTERS:
            shown.append(entries.entry(kept, folders[kept.group[0]], places[kept.group[:2]]))
    if not shown:
        return []
    # Errors come first, and of those the ones that have a name.
    shown.sort(
        key=lambda e: (not e["line"], e["kind"] == "other", e["cell"], e["problem"], e["sample"])
    )
    data = {
        "cells": [cell.name for cell in cells],
        "counts": [
            [places[run, cell], kind, n] for (run, cell, kind), n in sorted(subset.counts.items())
        ],
        "colours": {kind: colour for kind, (colour, _) in KINDS.items()},
        "samples": shown,
        "shared": [json.loads(text) for text in entries.shared],
    }
    total = subset.counts.total()
    which = f"All {total:,} samples are here."
    if len(shown) < total:
        which = (
            f"This page holds {len(shown):,} of the {total:,} samples, drawn from each cell and "
            "kind in turn, so rare kinds are over-represented. Every figure and table counts "
            "them all."
        )
    template = templates("icl_harness.reporting").get_template
    html = template("browser.html").render(data=data)
    return [which, Widget(Markup(html), template("browser.js").render())]
