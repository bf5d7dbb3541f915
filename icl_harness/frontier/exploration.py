"""A search as an ordinary run, whose plan grows by a few problems each round."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import ceil

from icl_harness.checking.styles import check_reply
from icl_harness.errors import InputError, LimitError
from icl_harness.frontier.search import Finding, Limit, Search
from icl_harness.problems.cell import Cell
from icl_harness.records import Failure
from icl_harness.running.budget import BudgetReached
from icl_harness.running.folder_names import newest_folder
from icl_harness.running.plan import Plan
from icl_harness.running.rounds import RoundRunner
from icl_harness.running.run_folder import Sample, SampleKey
from icl_harness.running.run_writer import RunWriter
from icl_harness.running.runner import Observer


@dataclass(frozen=True)
class Outcome:
    finding: Finding
    search: Search
    stopped_by: Exception | None


class Exploration:
    def __init__(self, plan: Plan, max_depth: int, max_calls: int) -> None:
        """`plan` has one task, model and style, a sample a problem, and no depth or cell yet."""
        self.plan, [self._settings] = plan, plan.cells()
        self.search = Search(self._length, max_depth, max_calls)
        self._marks: dict[SampleKey, tuple[int, str]] = {}  # the depth, and the field of its tally
        self.refusals: dict[int, InputError] = {}  # why a depth cannot be asked
        if self.search.first_depth is None:
            raise self.refusals[1]
        if plan.spec.out is None:  # named before any depth is chosen, so that it never changes
            folder = replace(plan, problems={self._settings: []}).first_folder
            out = newest_folder(folder.with_name(f"frontier-{folder.name}"), plan.spec.fresh)
            plan.spec = plan.spec.model_copy(update={"out": out})

    def _cell(self, depth: int | None) -> Cell:
        return Cell.model_validate(self._settings.model_dump() | {"depth": depth})

    def _length(self, depth: int) -> int | None:
        trial, cell = replace(self.plan, problems={}, warnings=[]), self._cell(depth)
        try:
            trial.add(cell, 1)
        except InputError as error:
            self.refusals[depth] = error
            return None
        [problem] = trial.problems[cell]
        if why := trial.why_hopeless(cell, [problem]):
            self.refusals[depth] = InputError(f"depth {depth} cannot succeed, as {why.cause}")
            return None
        return problem.reference_tokens + len(problem.input)

    async def carry_out(self, observer: Observer, progress: Callable[[Search], None]) -> Outcome:
        model, stopped_by = self._settings.model, None
        async with RoundRunner.start(self.plan, observer, self._take_over) as runner:
            self._count(runner.writer.samples())
            while stopped_by is None and (any(runner.missing(model)) or self._grow()):
                stopped_by = (await runner.ask_for_missing()).stopped_by
                self._count(runner.arrived)
                runner.arrived.clear()
                progress(self.search)
        limit: Limit = "budget" if isinstance(stopped_by, BudgetReached) else "failed_calls"
        return Outcome(self.search.finding(limit if stopped_by else None), self.search, stopped_by)

    def _take_over(self, writer: RunWriter) -> None:
        """Put what the folder holds into the plan, so that a broken-off round is finished."""
        plan, manifest = self.plan, writer.manifest
        if manifest.spec.get("depth") or manifest.spec.get("samples", 1) != 1:
            raise InputError(
                f"{writer.path} holds a run of `run`, and a search needs a folder of its own: "
                "choose another --out"
            )
        for name, entry in manifest.cells.items():
            cell = self._cell(entry.settings.depth)
            plan.add(cell, max(writer.problems[name], default=0) + 1)
            plan.samples[cell] = entry.samples
        writer.refuse_other_experiment(plan)

    def _grow(self) -> bool:
        """Plan a round: a fresh problem for each call, or once they run out, all of them again."""
        plan, before = self.plan, self.plan.requests
        for depth, calls in self.search.next_round().items():
            cell, room = self._cell(depth), self.search.max_calls - plan.requests
            drawn, samples = len(plan.problems.get(cell, [])), plan.samples_of(cell)
            if samples == 1 and room > 0:
                plan.add(cell, drawn + min(calls, room))
            if drawn and len(plan.problems[cell]) == drawn:
                plan.samples[cell] = samples + max(0, min(ceil(calls / drawn), room // drawn))
        return plan.requests > before

    def _count(self, samples: Iterable[Sample]) -> None:
        for sample in samples:
            self._marks[sample.key] = (sample.cell.depth or 0, self._mark(sample))
        tallies = self.search.tallies
        tallies.clear()
        for (depth, mark), count in Counter(self._marks.values()).items():
            tallies[depth] = replace(tallies[depth], **{mark: count})

    def _mark(self, sample: Sample) -> str:
        cell, reply = sample.cell, sample.outcome
        if isinstance(reply, Failure):
            return "failed"
        task = self.plan.tasks[cell.task]
        notation = task.notation_for(cell)
        problem = task.read_term(sample.problem.input, notation)
        try:
            verdict = check_reply(problem, reply.text, notation, cell.style, reply.finish)
        except LimitError:
            return "unchecked"
        if verdict.answer_correct:
            return "right"
        return "truncated" if verdict.error and verdict.error.kind == "truncated" else "wrong"
