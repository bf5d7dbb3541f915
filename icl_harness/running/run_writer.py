"""Writing a run's folder: one process at a time, and every reply as soon as it arrives."""

from __future__ import annotations

import re
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from filelock import FileLock, Timeout

from icl_harness.errors import InputError
from icl_harness.files import write_atomically
from icl_harness.problems.cell import Cell
from icl_harness.providers.base import Request
from icl_harness.records import Failure, Reply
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

    def __enter__(self) -> RunWriter:
        path = self.path
        if path.is_file():
            raise InputError(f"{path} is a file: give --out a folder")
        path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as resources:
            try:
                resources.enter_context(FileLock(path / _LOCK, timeout=0))
            except Timeout:
                raise InputError(f"another process is running in {path}: wait for it") from None
            if not (path / MANIFEST).exists():
                if any(file.stat().st_size for file in path.glob("*.jsonl")):
                    raise InputError(f"{path} has files, but no {MANIFEST}: choose another --out")
                self.manifest = Manifest()
            self.manifest  # noqa: B018 - a folder in a newer format is refused before it is touched
            self._problem_journal, self._reply_journal = (
                Journal(path / PROBLEMS),
                Journal(path / REPLIES),
            )
            resources.callback(self._problem_journal.close)
            resources.callback(self._reply_journal.close)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def refuse_other_experiment(self, plan: Plan) -> None:
        """Replies are reused only for the very question that they answered."""
        stored = [entry.settings for entry in self.manifest.cells.values()]
        if not stored:
            return
        changed = [
            name
            for name in Cell.model_fields
            if {getattr(c, name) for c in stored} != {getattr(c, name) for c in plan.problems}
        ]
        if self.manifest.tasks != plan.sources and not changed:
            changed = ["task file"]
        if (
            any(self.manifest.templates.get(n) != text for n, text in plan.used_templates.items())
            and not changed
        ):
            changed.append("template")
        if changed:
            raise InputError(
                f"{self.path} holds a run with another {', '.join(changed).replace('_', '-')}: "
                "choose another --out, or repeat that run's command to resume it"
            )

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
        manifest.tasks, manifest.templates = plan.sources, plan.used_templates
        manifest.packages = manifest.packages or _package_versions()
        for cell in plan.problems:
            entry = manifest.cells.setdefault(cell.id, CellEntry(settings=cell, samples=0))
            entry.samples = max(entry.samples, plan.samples_of(cell))
        write_atomically(self.path / MANIFEST, manifest.model_dump_json(indent=2))
        for name, task in plan.tasks.items():
            file = self.path / (re.sub(r"\W", "_", name) + task.source.suffix)
            if not file.exists():
                write_atomically(file, task.source.text)
        for cell, drawn in plan.problems.items():
            stored = self.problems.setdefault(cell.id, {})
            known = {problem.input for problem in stored.values()}
            new = (problem for problem in drawn if problem.input not in known)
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
    ) -> None:
        problem = request.problem
        row = {"cell": problem.cell, "problem": problem.index, "sample": request.sample}
        row |= as_json(outcome) | {"cost": cost, "time": round(time.time(), 3)}
        self._reply_journal.append(row | {"batch": True} if in_batch else row)

    def sync(self) -> None:
        self._problem_journal.sync()
        self._reply_journal.sync()


def _package_versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
