"""Replies that other runs under `runs/` have paid for, and the age of stored ones."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell, Setup
from icl_harness.providers.base import Request
from icl_harness.providers.huggingface import BASE_COMMIT
from icl_harness.providers.weights import has_fixed_weights
from icl_harness.records import Problem, Reply
from icl_harness.running.folder_names import RUNS
from icl_harness.running.plan import Plan
from icl_harness.running.run_folder import MANIFEST, REUSED_FROM, RunFolder, Sample, SampleKey

# The other settings of a prompt count only by the messages that they make, so `--shots 3` finds
# the replies of a run that left the number to the task.
_OF_THE_PROMPT = Setup.model_fields.keys() - {"task", "style", "depth", "size", "seed"}
_UNITS = [(86_400, "day"), (3_600, "hour"), (60, "minute"), (1, "second")]

_Asked = tuple[object, ...]


@dataclass
class Findings:
    """Of the samples that a plan lacks, those that earlier runs have."""

    reusable: Counter[Path] = field(default_factory=Counter)
    # By model, for those whose name may stand for other weights by now.
    doubtful: defaultdict[str, Counter[Path]] = field(default_factory=lambda: defaultdict(Counter))
    oldest: float | None = None


class EarlierRuns:
    """A reply is reused only for the same messages, sent to the same model in the same way."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self.found = plan, Findings()

    def replies(self, answered: Set[SampleKey]) -> Iterator[tuple[Request, Sample]]:
        """One for each sample that is not `answered`, from the newest run that has it."""
        plan, self.found = self._plan, Findings()
        wanted: defaultdict[_Asked, list[Cell]] = defaultdict(list)
        # A run that is given a folder may be meant as an independent repeat.
        if plan.spec.out is None and not plan.spec.fresh:
            for cell in plan.problems:
                if plan.samples_of(cell) and cell.model != "reference" and not cell.intervention:
                    wanted[_call(cell, plan.providers[cell.model].endpoint)].append(cell)
        taken, is_fixed = set(answered), cache(has_fixed_weights)
        for run in self._runs_with(wanted.keys()):
            for request, sample in self._matches(run, wanted):
                key = (request.problem.cell, request.problem.index, request.sample)
                if key in taken:
                    continue
                if not is_fixed(request.cell.model) or _has_moving_base(sample):
                    self.found.doubtful[request.cell.model][run.path] += 1
                    continue
                taken.add(key)
                self.found.reusable[run.path] += 1
                self.found.oldest = min(
                    filter(None, [self.found.oldest, sample.time]), default=None
                )
                yield request, _marked(sample, run.path)

    def _runs_with(self, calls: Set[_Asked]) -> Iterator[RunFolder]:
        manifests = RUNS.glob(f"*/{MANIFEST}") if calls else []
        for manifest in sorted(manifests, key=lambda file: -file.stat().st_mtime):
            run = RunFolder(manifest.parent)
            with suppress(InputError, OSError):  # a damaged run is no reason to stop this one
                cells, endpoints = run.manifest.cells.values(), run.manifest.endpoints
                held = {_call(e.settings, endpoints.get(e.settings.model)) for e in cells}
                if run.path != self._plan.folder and held & calls:
                    yield run

    def _matches(
        self, run: RunFolder, wanted: dict[_Asked, list[Cell]]
    ) -> Iterator[tuple[Request, Sample]]:
        plan = self._plan
        same: defaultdict[tuple[str, int], list[tuple[Cell, Problem]]] = defaultdict(list)
        for name, entry in run.manifest.cells.items():
            call = _call(entry.settings, run.manifest.endpoints.get(entry.settings.model))
            stored = {_sent(problem): index for index, problem in run.problems[name].items()}
            for cell in wanted.get(call, []):
                for problem in plan.problems[cell]:
                    if (index := stored.get(_sent(problem))) is not None:
                        same[name, index].append((cell, problem))
        for sample in run.samples() if same else ():
            for cell, problem in same.get(sample.key[:2], []):
                if isinstance(sample.outcome, Reply) and sample.index < plan.samples_of(cell):
                    yield Request(plan.tasks[cell.task], cell, problem, sample.index), sample

    def summary(self) -> str | None:
        """What the last search reused, in words."""
        found = self.found
        if not found.reusable:
            return None
        when = f" The oldest was {age(found.oldest)}." if found.oldest else ""
        return (
            f"Reusing {found.reusable.total():,} of {self._plan.requests:,} replies from "
            f"{' and '.join(map(str, found.reusable))}, at no cost.{when} "
            "To ask for them again, add --fresh."
        )

    def doubts(self) -> Iterator[str]:
        for model, counts in self.found.doubtful.items():
            [(folder, count)] = counts.most_common(1)
            planned = {cell.id for cell in self._plan.problems}
            fits = RunFolder(folder).manifest.cells.keys() <= planned
            fix = f" If the weights are the same, add --out {folder} to reuse them." if fits else ""
            yield (
                f"{folder} already has {count:,} of these replies of {model}. They are not reused, "
                f"because that name may stand for other weights by now.{fix}"
            )


def _has_moving_base(sample: Sample) -> bool:
    """An adapter's own revision does not fix a base model that it takes from the Hub."""
    return isinstance(sample.outcome, Reply) and BASE_COMMIT in sample.outcome.notes


def _call(cell: Cell, endpoint: str | None) -> _Asked:
    return endpoint, cell.model_dump_json(exclude={*_OF_THE_PROMPT, "base_url", "held_out"})


def _sent(problem: Problem) -> _Asked:
    return problem.messages, problem.max_tokens


def _marked(sample: Sample, folder: Path) -> Sample:
    assert isinstance(sample.outcome, Reply)
    notes = {REUSED_FROM: str(folder), **sample.outcome.notes}
    return replace(sample, outcome=replace(sample.outcome, notes=notes))


def age(stored: float) -> str:
    """As in "stored 3 days ago, on 2026-03-01"."""
    seconds = max(time.time() - stored, 1)
    count, unit = next((int(seconds // size), unit) for size, unit in _UNITS if seconds >= size)
    day = time.strftime("%Y-%m-%d", time.localtime(stored))
    return f"stored {count:,} {unit}{'' if count == 1 else 's'} ago, on {day}"
