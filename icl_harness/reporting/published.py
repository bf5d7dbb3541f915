"""The paper's in-context tables: the run that repeats one, and its figures beside the new ones."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError, validating
from icl_harness.pages.text import percent, points
from icl_harness.pages.text_tables import Table
from icl_harness.results.estimates import interval
from icl_harness.results.labels import Labelled, grouped, label_cells
from icl_harness.results.metrics import PAPER_KS, Results, hits_by_problem
from icl_harness.running.plan import Plan
from icl_harness.running.planning import empty_plan
from icl_harness.running.spec import RunSpec

Row = dict[str, Any]


@dataclass(frozen=True)
class PublishedTable:
    name: str
    title: str
    source: str
    guesses: list[str]
    run: dict[str, Any]
    settings: list[str]  # those that vary from row to row
    across: str | None  # the one of them that the paper lays out as groups of columns
    rows: list[tuple[Row, dict[str, list[str]]]]  # settings, and each model's figures as printed

    def plan(self, flags: Mapping[str, Any]) -> Plan:
        """One ordinary run, so that it has one folder and one budget."""
        styles = [settings["style"] for settings, _ in self.rows]
        with validating(as_flags=True):
            spec = RunSpec.model_validate(self.run | {"style": styles, **flags})
        rows = [s for s, _ in self.rows if "depth" not in s or s["depth"] in spec.depth]
        depths = {settings["depth"] for settings, _ in self.rows if "depth" in settings}
        if depths and not depths.issuperset(spec.depth):
            raise InputError(
                f"{self.name} has depths {min(depths)} to {max(depths)}: for others, use "
                f"`icl-harness run --task {self.run['task']}`"
            )
        plan = empty_plan(spec)
        plan.rows = rows
        for cell in plan.cells():
            plan.add(cell, spec.problems)
        return plan

    def compare(self, results: Results) -> list[Row]:
        """For each row of the paper that was run: its figures, and ours over the same settings."""
        cells, compared = label_cells([results]), []
        for settings, figures in self.rows:
            own = [c for c in cells if all(c.summary[n] == value for n, value in settings.items())]
            if own:
                paper = {model: dict(zip(PAPER_KS, f, strict=True)) for model, f in figures.items()}
                models = grouped(own, lambda cell: (cell.model, cell.summary["effort"])).values()
                compared.append(settings | {"published": paper, "ours": list(map(_pooled, models))})
        return compared

    def beside(self, compared: Sequence[Row]) -> Table:
        down = [name for name in self.settings if name != self.across]
        groups = list(dict.fromkeys(row.get(self.across or "") for row in compared))
        rows = []
        for labels, own in grouped(compared, lambda row: tuple(str(row[n]) for n in down)).items():
            lines = {row.get(self.across or ""): dict(_lines(row)) for row in own}
            for model in dict.fromkeys(model for line in lines.values() for model in line):
                figures = (lines[g].get(model, {}).get(k, "–") for g in groups for k in PAPER_KS)
                rows.append([*labels, model, *figures])
                labels = ("",) * len(labels)
        header = [*(name.capitalize() for name in down), "Model"]
        above = [""] * len(header) + [
            STYLES[g].title if g in STYLES else "" for g in groups for _ in PAPER_KS
        ]
        columns = [*header, *(f"Hit@{k}" for _ in groups for k in PAPER_KS)]
        return Table(
            self.name, columns, rows, self.title, len(header), above if self.across else ()
        )

    def notes(self, compared: Sequence[Row]) -> Iterator[str]:
        ours = [model for row in compared for model in row["ours"]]
        widths = [high - low for model in ours for low, high in model["interval"].values()]
        if widths:
            widest = points(max(widths), is_signed=False)
            yield f"Our 95% intervals are up to {widest} points wide: --json lists them."
        if missing := sum(model["missing"] for model in ours):
            yield f"This is incomplete: {missing:,} samples are missing, and are left out."
        if truncated := sum(model["truncated"] for model in ours):
            yield f"The token limit cut {truncated:,} replies, which are scored as they stand."
        yield f"Rows marked (paper) are from {self.source}."
        yield "Where we had to guess at the paper's set-up:"
        yield from (f"- {guess}" for guess in self.guesses)


def load_published(name: str) -> PublishedTable:
    paper = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    table = paper[name]
    names = table["settings"]
    rows = [
        (
            dict(zip(names, row, strict=False)),
            dict(zip(paper["models"], map(str.split, row[len(names) :]), strict=True)),
        )
        for row in table["rows"]
    ]
    guesses = table["guesses"] + paper["guesses"]
    return PublishedTable(
        name,
        table["title"],
        paper["source"],
        guesses,
        table["run"],
        names,
        table.get("across"),
        rows,
    )


def _pooled(cells: Sequence[Labelled]) -> Row:
    """One model's scores over the problems of all these cells."""

    def hits(measure: str) -> dict[str, list[float]]:
        found = {k: [hits_by_problem(c.samples, int(k), measure) for c in cells] for k in PAPER_KS}
        return {k: [h for own in by for h in own.values()] for k, by in found.items() if any(by)}

    first, answers = cells[0], hits("answer_correct")
    effort = first.summary["effort"]
    return {
        "model": first.summary["model"],
        "label": f"{first.model}, effort {effort}" if effort else first.model,
        "problems": len(answers.get("1", [])),
        **{n: sum(cell.summary[n] for cell in cells) for n in ("samples", "missing", "truncated")},
        "hit": {k: round(fmean(values), 10) for k, values in answers.items()},
        "interval": {k: interval(fmean(values), len(values)) for k, values in answers.items()},
        "valid_hit": {k: round(fmean(v), 10) for k, v in hits("trace_valid").items()} or None,
    }


def _as_percent(figure: str) -> str:
    """A figure that is in doubt ends in a question mark, and one that is illegible is only that."""
    share, mark, _ = figure.partition("?")
    return percent(float(share)) + mark if share else mark


def _lines(row: Row) -> Iterator[tuple[str, dict[str, str]]]:
    for model, figures in row["published"].items():
        yield f"{model} (paper)", {k: _as_percent(figure) for k, figure in figures.items()}
    for ours in row["ours"]:
        for suffix, rates in (("", ours["hit"]), (", valid", ours["valid_hit"])):
            if rates is not None:
                yield ours["label"] + suffix, {k: percent(rate) for k, rate in rates.items()}
