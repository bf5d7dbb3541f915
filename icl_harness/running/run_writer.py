"""Writing a run's folder: one process at a time, and every reply as soon as it arrives."""

from __future__ import annotations

import json
import os
import re
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from icl_harness.errors import InputError
from icl_harness.files import read_text, write_atomically
from icl_harness.problems.cell import Cell
from icl_harness.providers.base import Request
from icl_harness.records import Failure, Problem, Reply
from icl_harness.running.journal import Journal, as_json
from icl_harness.running.plan import Plan
from icl_harness.running.run_folder import (
    MANIFEST,
    PROBLEMS,
    REPLIES,
    CellEntry,
    Manifest,
    RunFolder,
)

_LOCK = ".lock"
_PACKAGES = ["icl-harness", "openai", "anthropic", "jinja2", "torch", "transformers"]


class RunWriter(RunFolder):
    """Holds the folder's lock from `with` to its end."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._resources = ExitStack()

    @property
    def exists(self) -> bool:
        return os.access(self.path, os.F_OK)  # `Path.exists` raises for an unusable name

    def __enter__(self) -> Self:
        path = self.path
        if self.exists and path.is_file():
            raise InputError(f"{path} is a file: give --out a folder")
        with ExitStack() as resources:
            try:
                path.mkdir(parents=True, exist_ok=True)
                resources.enter_context(FileLock(path / _LOCK, timeout=0))
            except Timeout:
                raise InputError(f"another process is running in {path}: wait for it") from None
            except OSError as error:
                in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
                cause = "a file is in the way" if in_the_way else error.strerror
                raise InputError(f"cannot write in {path} ({cause}): change --out") from error
            if not (path / MANIFEST).exists():
                if any(file.stat().st_size for file in path.glob("*.jsonl")):
                    raise InputError(
                        f"{path} has files, but no {MANIFEST}, so it is not a run that could be "
                        "resumed: choose another --out"
                    )
                self.manifest = Manifest()
            self.manifest  # noqa: B018 - a folder in a newer format is refused before it is touched
            self._open_journals()
            resources.callback(self._close_journals)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _open_journals(self) -> None:
        self._problem_journal = Journal(self.path / PROBLEMS)
        self._reply_journal = Journal(self.path / REPLIES)

    def _close_journals(self) -> None:
        with closing(self._problem_journal):
            self._reply_journal.close()

    def refuse_other_experiment(self, plan: Plan) -> None:
        """Replies are reused only for the very question that they answered.

        A run may be widened, or asked for in part. Otherwise, cells that have no reply make way,
        so that a flag can be corrected.
        """
        if not (changed := self._changes(plan)):
            return
        stored, planned = self.manifest.cells.keys(), {cell.id for cell in plan.problems}
        tasks = self.manifest.tasks
        has_same_tasks = all(tasks.get(name, own) == own for name, own in plan.sources.items())
        has_same_files = has_same_tasks and self._has_templates_of(plan)
        if not (outdated := stored - (planned if has_same_files else set())):
            return
        if not self._may_have_replies(outdated):
            self._forget(outdated)
        elif not (has_same_files and planned <= stored):
            raise InputError(
                f"{self.path} holds a run with another {', '.join(changed).replace('_', '-')}: "
                "choose another --out, or repeat that run's command to resume it"
            )

    def _may_have_replies(self, cells: set[str]) -> bool:
        models = {self.manifest.cells[cell].settings.model for cell in cells}
        stored = (s.problem.cell in cells and isinstance(s.outcome, Reply) for s in self.samples())
        return any(stored) or bool(self.damaged_lines) or any(map(self.open_batches, models))

    def _forget(self, cells: set[str]) -> None:
        self._close_journals()
        try:
            for name in (REPLIES, PROBLEMS):
                rows = (row for _, row in self._rows(name) if row["cell"] not in cells)
                write_atomically(self.path / name, (f"{json.dumps(r)}\n".encode() for r in rows))
        finally:
            self._open_journals()
        manifest = self.manifest
        for cell in cells:
            del manifest.cells[cell], self.problems[cell]
        models = {entry.settings.model for entry in manifest.cells.values()}
        manifest.endpoints = {m: url for m, url in manifest.endpoints.items() if m in models}

    def _has_templates_of(self, plan: Plan) -> bool:
        stored, used = self.manifest.templates, plan.used_templates
        return all(stored.get(name, text) == text for name, text in used.items())

    def _changes(self, plan: Plan) -> list[str]:
        stored = [entry.settings for entry in self.manifest.cells.values()]
        if not stored:
            return []
        changed = [
            name
            for name in Cell.model_fields
            if {getattr(c, name) for c in stored} != {getattr(c, name) for c in plan.problems}
        ]
        if self.manifest.tasks != plan.sources and not changed:
            changed = ["task file"]
        return changed or ["template"] * (not self._has_templates_of(plan))

    def record_plan(self, plan: Plan) -> None:
        """Store the cells and problems that are new. Stored problems stay as they were sent."""
        manifest = self.manifest
        for model, provider in plan.providers.items():
            before = manifest.endpoints.get(model, provider.endpoint)
            manifest.endpoints[model] = provider.endpoint
            if before != provider.endpoint:
                plan.warnings.append(
                    f"earlier replies of {model} in {self.path} came from {before}"
                )
        manifest.spec = plan.spec.stored()
        plan.rates = manifest.prices = manifest.prices | plan.rates
        earlier = manifest.tasks
        unplanned = manifest.cells.keys() - {cell.id for cell in plan.problems}
        kept = (manifest.tasks, manifest.templates) if unplanned else ({}, {})
        manifest.tasks, manifest.templates = kept[0] | plan.sources, kept[1] | plan.used_templates
        manifest.is_fresh |= plan.spec.fresh
        manifest.packages = manifest.packages or _package_versions()
        for cell in plan.problems:
            layout = plan.layout_of(cell)
            new_entry = CellEntry(
                settings=cell, samples=0, examples_as=layout, shares_problems=True
            )
            entry = manifest.cells.setdefault(cell.id, new_entry)
            entry.samples = max(entry.samples, plan.samples_of(cell))
            entry.example_faults = sorted(
                {*entry.example_faults, *plan.example_faults.get(cell, ())}
            )
        write_atomically(self.path / MANIFEST, manifest.model_dump_json(indent=2))
        for name, task in plan.tasks.items():
            file = self.path / (re.sub(r"\W", "_", name) + task.source.suffix)
            is_outdated = name in earlier and earlier[name].text != task.source.text
            if not file.exists() or (is_outdated and read_text(file) == earlier[name].text):
                write_atomically(file, task.source.text)
        for cell, drawn in plan.problems.items():
            stored = self.problems.setdefault(cell.id, {})
            known = set(map(_identity, stored.values()))
            new = (problem for problem in drawn if _identity(problem) not in known)
            for index in (index for index in range(len(drawn)) if index not in stored):
                stored[index] = replace(next(new), index=index)
                self._problem_journal.append(stored[index])
            plan.problems[cell] = [stored[index] for index in range(len(drawn))]

    def record(
        self,
        request: Request,
        outcome: Reply | Failure,
        cost: float | None = 0.0,
        in_batch: bool = False,
        arrived: float | None = None,
        error: str | None = None,
    ) -> None:
        """With an `error`, the reply is kept for its cost and its text, as a failed call."""
        problem = request.problem
        row = {"cell": problem.cell, "problem": problem.index, "sample": request.sample}
        row |= as_json(outcome) | {"cost": cost, "time": arrived or round(time.time(), 3)}
        if error is not None:
            row["error"] = error
        self._reply_journal.append(row | {"batch": True} if in_batch else row)

    def sync(self) -> None:
        self._problem_journal.sync()
        self._reply_journal.sync()


def _identity(problem: Problem) -> tuple[str, int | None]:
    """Where replies are cut, one input has a problem for each of them."""
    return problem.input, problem.prefix.sample if problem.prefix else None


def _package_versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
