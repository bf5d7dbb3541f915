"""Reading a run's folder. `docs/runs.md` describes the format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from icl_harness.errors import InputError
from icl_harness.files import read_stored
from icl_harness.languages import Source
from icl_harness.problems.cell import Cell, ExamplesAs
from icl_harness.problems.task import Task, task_from_source
from icl_harness.providers.open_blocks import as_thinking, may_be_in_open_block, shows_open_block
from icl_harness.providers.prices import Rates, tier_of
from icl_harness.records import Failure, Message, Prefix, Problem, Reply, Transcript, Usage

FORMAT_VERSION = 1
MANIFEST, PROBLEMS, REPLIES = "run.json", "problems.jsonl", "replies.jsonl"
BATCHES, LEDGER = "batches.jsonl", "unconfirmed.txt"
REUSED_FROM = "reused_from"  # a note on a reply that another run paid for: that run's folder

SampleKey = tuple[str, int, int]  # cell, problem, sample


class CellEntry(BaseModel):
    settings: Cell
    samples: int  # asked of each problem
    examples_as: ExamplesAs = "turns"  # as sent, which the settings may leave open
    shares_problems: bool = False  # with every variant of its prompt, as new cells do
    example_faults: list[str] = []  # the kinds that were planted in its examples


class Suite(BaseModel, frozen=True):
    """What a run of `score` climbs. It is stored, so that its score outlives that suite."""

    name: str
    tasks: tuple[str, ...]
    depths: tuple[int, ...]
    problems: int  # at each depth


class Manifest(BaseModel):
    version: int = FORMAT_VERSION
    spec: dict[str, Any] = {}
    cells: dict[str, CellEntry] = {}
    tasks: dict[str, Source] = {}
    templates: dict[str, str] = {}
    endpoints: dict[str, str | None] = {}
    prices: dict[str, Rates] = {}  # by model, where the user gave them
    packages: dict[str, str] = {}
    is_fresh: bool = False  # it takes no reply from another run
    suite: Suite | None = None


class Transcripts(NamedTuple):
    """A reader's, of the two texts of a reply."""

    reply: Transcript | None = None
    thinking: Transcript | None = None


@dataclass(frozen=True, slots=True)
class Sample:
    cell: Cell
    problem: Problem
    index: int
    outcome: Reply | Failure
    cost: float | None = 0.0  # US dollars, of all its attempts; None when unknown
    time: float | None = None  # when the reply arrived, in seconds since 1970
    in_batch: bool = False
    row_id: str | None = None  # of a row that `check` stored: its own id, or else its position
    transcripts: Transcripts = Transcripts()  # filled in when it is scored  # noqa: RUF009

    @property
    def key(self) -> SampleKey:
        return self.problem.cell, self.problem.index, self.index

    def with_cost_of(self, earlier: "Sample") -> "Sample":
        if self.cost is None or earlier.cost is None:
            return replace(self, cost=None)
        return replace(self, cost=self.cost + earlier.cost)


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.damaged_lines: set[tuple[str, int]] = set()  # files and numbers, once they are read

    @property
    def damage(self) -> str:
        """In words, or empty."""
        if not self.damaged_lines:
            return ""
        (name, number), others = min(self.damaged_lines), len(self.damaged_lines) - 1
        more = f", with {others:,} more line(s)" if others else ""
        return f"line {number:,} of {self.path / name} is damaged and left out{more}"

    @cached_property
    def manifest(self) -> Manifest:
        file = self.path / MANIFEST
        if not file.exists():
            fix = f"give a folder that has a {MANIFEST}"
            if not self.path.exists():
                fix = "there is no such folder"
            elif inner := min(self.path.glob(f"*/{MANIFEST}"), default=None):
                fix = f"give the runs inside it, such as {inner.parent}"
            raise InputError(f"{self.path} is not a run: {fix}")
        return read_stored(file, Manifest, FORMAT_VERSION, "restore it from a copy")

    def task(self, name: str) -> Task:
        """The task as it was when the run was made."""
        if name not in self.manifest.tasks:
            raise InputError(
                f"{self.path} has no task called {name}: if it holds a run's transcripts, give "
                "the folder of that run"
            )
        return task_from_source(name, self.manifest.tasks[name], is_stored=True)

    @cached_property
    def problems(self) -> dict[str, dict[int, Problem]]:
        """By cell id and index."""
        problems: dict[str, dict[int, Problem]] = {cell: {} for cell in self.manifest.cells}
        shared: dict[Message, Message] = {}  # a cell's examples are kept once, not once a problem
        for number, row in self._rows(PROBLEMS):
            try:
                messages = (Message(**message) for message in row["messages"])
                row["messages"] = tuple(shared.setdefault(m, m) for m in messages)
                row["prefix"] = row.get("prefix") and Prefix(**_known(row["prefix"], Prefix))
                problems[row["cell"]][row["index"]] = Problem(**_known(row, Problem))
            except (KeyError, TypeError):
                self.damaged_lines.add((PROBLEMS, number))
        return problems

    def samples(self) -> Iterator[Sample]:
        """Each sample once: its reply, or its last failure if it has none. Replies are streamed."""
        for sample in self._as_stored():
            reply, cell = sample.outcome, sample.cell
            if (
                isinstance(reply, Reply)
                and may_be_in_open_block(reply, sample.problem)
                and self.manifest.endpoints.get(cell.model)
                and (cell.model, cell.effort) in self._opened
            ):
                sample = replace(sample, outcome=as_thinking(reply))
            yield sample

    @cached_property
    def _opened(self) -> set[tuple[str, str | None]]:
        """The reply that shows a template to open thinking may come after those that were cut."""
        return {
            (sample.cell.model, sample.cell.effort)
            for sample in self._as_stored()
            if isinstance(sample.outcome, Reply)
            and shows_open_block(sample.outcome, sample.problem)
        }

    def _as_stored(self) -> Iterator[Sample]:
        answered: set[SampleKey] = set()
        failed: dict[SampleKey, Sample] = {}
        problems = self.problems
        for number, row in self._rows(REPLIES):
            try:
                sample = self._sample(problems[row["cell"]][row["problem"]], row)
            except (KeyError, TypeError):
                self.damaged_lines.add((REPLIES, number))
                continue
            if (key := sample.key) in answered:
                continue
            if (earlier := failed.pop(key, None)) is not None:
                sample = sample.with_cost_of(earlier)
            if isinstance(sample.outcome, Failure):
                failed[key] = sample
            else:
                answered.add(key)
                yield sample
        yield from failed.values()

    def open_batches(self, model: str) -> list[dict[str, Any]]:
        """Those that were submitted, or about to be, and whose results are not yet stored."""
        batches: dict[str, dict[str, Any]] = {}
        for _, row in self._rows(BATCHES):
            batches.setdefault(row["tag"], {}).update(row)
        return [b for b in batches.values() if b.get("model") == model and not b.get("closed")]

    def _sample(self, problem: Problem, row: dict[str, Any]) -> Sample:
        cell = self.manifest.cells[problem.cell].settings
        if not isinstance(row["sample"], int) or not isinstance(row.get("text", ""), str):
            raise TypeError
        row_id = str(row["row_id"] or row["position"]) if "row_id" in row else None
        if "error" in row and "text" not in row:  # with a text, it was billed all the same
            return Sample(cell, problem, row["sample"], Failure(row["error"]), row_id=row_id)
        row["usage"] = Usage(**_known(row["usage"], Usage)) if row.get("usage") else None
        cost = row.get("cost", None if self.manifest.endpoints.get(cell.model) else 0.0)
        reply, in_batch = Reply(**_known(row, Reply)), row.get("batch", False)
        if (rates := self.manifest.prices.get(cell.model)) is not None:  # perhaps given later
            cost = rates.cost(reply.usage, tier_of(reply, in_batch))
        arrived = row["time"] if isinstance(row.get("time"), int | float) else None
        outcome = Failure(row["error"]) if "error" in row else reply
        return Sample(cell, problem, row["sample"], outcome, cost, arrived, in_batch, row_id)

    def _rows(self, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
        if not (self.path / name).exists():
            return
        with (self.path / name).open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    yield number, json.loads(line)
                except ValueError:
                    # A last line with no end is a write that has not been finished.
                    if line.endswith(b"\n") and line.strip():
                        self.damaged_lines.add((name, number))


_FIELDS = {record: [f.name for f in fields(record)] for record in (Prefix, Problem, Reply, Usage)}


def _known(row: dict[str, Any], record: type[Prefix | Problem | Reply | Usage]) -> dict[str, Any]:
    return {name: row[name] for name in _FIELDS[record] if name in row}
