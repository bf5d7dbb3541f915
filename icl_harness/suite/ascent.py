"""The suite as an ordinary run, whose plan grows by one depth each round."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.results.metrics import load_results
from icl_harness.results.rows import sample_row
from icl_harness.results.scoring import score
from icl_harness.results.suite_scores import Marks, Score, mark_of, scores_from, scores_of
from icl_harness.running.folder_names import newest_folder
from icl_harness.running.plan import Plan
from icl_harness.running.rounds import RoundRunner
from icl_harness.running.run_folder import MANIFEST, RunFolder, Sample
from icl_harness.running.run_writer import RunWriter
from icl_harness.running.runner import Observer
from icl_harness.suite.definition import SUITE


class Ascent:
    def __init__(self, plan: Plan) -> None:
        """`plan` comes from `suite_plan`."""
        self.plan, self.scores = plan, list[Score]()
        self._cells = {(c.model, c.effort, c.task, c.depth): c for c in plan.cells()}
        self._marks: Marks = {}
        self.add(cell for cell in self._cells.values() if cell.depth == SUITE.depths[0])

    def add(self, cells: Iterable[Cell]) -> None:
        plan = self.plan
        for cell in cells:
            plan.add(cell, SUITE.problems)
            if why := plan.why_hopeless(cell, plan.problems[cell]):
                plan.leave_out(cell, why)

    @property
    def first_folder(self) -> Path:
        named = self.plan.first_folder
        model = re.sub(r"[^\w.]+", "-", Path(self.plan.spec.model[0]).name)
        return named.with_name(f"score-{model[:60]}-{named.name.rpartition('-')[2]}")

    def choose_folder(self, observer: Observer, *, is_gate: bool) -> None:
        """Where a name may stand for new weights, only an unfinished score is resumed.

        A gate must not pass on old replies, so it resumes only to collect a batch that is paid for.
        """
        plan = self.plan
        if plan.spec.out is not None:
            return
        folder = newest_folder(self.first_folder, plan.spec.fresh)
        is_fixed = all(provider.revision for provider in plan.providers.values())
        is_gate = is_gate and not any(map(RunFolder(folder).open_batches, plan.providers))
        if not is_fixed and (folder / MANIFEST).exists() and (is_gate or _is_finished(folder)):
            observer.note(
                f"{folder} has earlier replies, but the model may have changed since, so it is "
                f"asked again. To use those replies instead, add --out {folder}"
            )
            folder = newest_folder(self.first_folder, is_fresh=True)
        plan.spec = plan.spec.model_copy(update={"out": folder})

    def among(self, scores: Iterable[Score]) -> list[Score]:
        """Those of the plan's models. The folder may hold others too."""
        planned = {(model, effort) for model, effort, *_ in self._cells}
        return [own for own in scores if (own.model, own.effort) in planned]

    async def carry_out(
        self, observer: Observer, climbed: Callable[[list[Score]], None] = lambda scores: None
    ) -> Exception | None:
        """Returns what stopped it, if anything did. `scores` then says how far it has come."""
        async with RoundRunner.start(self.plan, observer, self._take_over) as runner:
            self._count(runner.writer, runner.writer.samples())
            while True:
                stopped_by = (await runner.ask_for_missing()).stopped_by
                self._count(runner.writer, runner.arrived)
                runner.arrived.clear()
                climbed(self.scores)
                if stopped_by is not None or not self._grow():
                    break
            if not runner.has_asked:
                runner.say_how_old()
        return stopped_by

    def _take_over(self, writer: RunWriter) -> None:
        """Put what the folder holds into the plan, so that a broken-off round is finished."""
        manifest = writer.manifest
        if manifest.cells and manifest.suite != SUITE:
            what = f"a score of the suite {manifest.suite.name}" if manifest.suite else "a run"
            raise InputError(
                f"{writer.path} holds {what}, and not a score of {SUITE.name}: choose another --out"
            )
        self.add(cell for cell in self._cells.values() if cell.id in manifest.cells)
        writer.refuse_other_experiment(self.plan)
        manifest.suite = SUITE

    def _count(self, run: RunFolder, samples: Iterable[Sample]) -> None:
        """By the verdicts that a report uses, so that the two agree on where a climb ends."""
        for scored in score(run, samples):
            self._marks[scored.sample.key] = mark_of(sample_row(scored))
        self.scores = self.among(scores_from(run, self._marks))

    def _grow(self) -> bool:
        reached = [
            self._cells[own.model, own.effort, task, climb.depth]
            for own in self.scores
            for task, climb in own.climbs.items()
        ]
        new = [cell for cell in reached if cell not in self.plan.problems]
        self.add(new)
        return bool(new)


def whole_plan(plan: Plan) -> Plan:
    """All that would be asked of models that reach the last depth of every task."""
    ascent = Ascent(replace(plan, problems={}, samples={}, warnings=[]))
    ascent.add(plan.cells())
    return ascent.plan


def _is_finished(folder: Path) -> bool:
    if not (folder / MANIFEST).exists():
        return False
    return all(own.is_finished for own in scores_of([load_results(folder)]))
