"""Carrying out a plan: ask for the samples that its folder lacks, and store each as it comes."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Self

from icl_harness.problems.cell import Cell
from icl_harness.providers.base import FatalError, ProviderError, Request
from icl_harness.providers.prices import TIER, tier_of
from icl_harness.providers.window import WINDOW
from icl_harness.records import CAUTION, Failure, Reply
from icl_harness.running.batches import Batcher
from icl_harness.running.budget import Budget, dollars
from icl_harness.running.cells import cell_name
from icl_harness.running.earlier_releases import go_on_as_stored
from icl_harness.running.lane import Lane
from icl_harness.running.limits import is_too_long, uncut_if_right
from icl_harness.running.own_rules import SecondStage
from icl_harness.running.plan import Plan
from icl_harness.running.reuse import EarlierRuns, age
from icl_harness.running.run_folder import LEDGER, REUSED_FROM, Sample, SampleKey
from icl_harness.running.run_writer import RunWriter
from icl_harness.running.scheduler import Scheduler

_MANY_TRUNCATED = 0.1
_MOST_SHOWN = {"failure": 3, "note": 12, CAUTION: 12}

Opener = Callable[[Iterable[str]], Awaitable[None]]  # gets these models ready, each only once


class Observer:
    """Hears how a run goes. This one ignores it all."""

    grace: float | None = 4  # seconds that a cancelled run waits for paid calls in flight

    def started(self, stored: int, total: int) -> None: ...

    def finished(self, request: Request, outcome: Reply | Failure) -> None: ...

    def note(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...


@dataclass(frozen=True)
class Ending:
    missing: int  # samples that still have no reply
    stopped_by: Exception | None
    spent: float = 0.0  # the most that the folder's calls may have cost, by the budget's count


async def execute(plan: Plan, observer: Observer | None = None) -> Ending:
    """To stop early, cancel it."""
    second_stage = SecondStage(plan)

    def take_over(writer: RunWriter) -> None:
        nonlocal second_stage
        writer.refuse_other_experiment(plan)
        second_stage = SecondStage(plan)  # the folder may have changed the plan's problems
        second_stage.fill_in(writer)

    async with Runner.start(plan, observer or Observer(), take_over) as runner:
        runner.reuse_earlier_replies()
        ending = await runner.ask_for_missing()
        # Rules that come only at a later try release more problems.
        while (waiting := second_stage.waiting) and ending.stopped_by is None:
            second_stage.fill_in(runner.writer)
            if second_stage.waiting == waiting:
                break
            runner.reuse_earlier_replies()
            ending = await runner.ask_for_missing()
        if not (runner.has_asked or ending.missing):
            runner.say_how_old()
        return replace(ending, missing=ending.missing + second_stage.waiting)


class Runner:
    """To go on with a plan that has grown, call `ask_for_missing` again."""

    @classmethod
    @asynccontextmanager
    async def start(
        cls, plan: Plan, observer: Observer, take_over: Callable[[RunWriter], None]
    ) -> AsyncIterator[Self]:
        """`take_over` fits the plan to what the folder holds, or refuses, before it is written."""
        unopened, stack = dict(plan.providers), AsyncExitStack()

        async def open_models(models: Iterable[str]) -> None:
            for model in models:
                if (provider := unopened.pop(model, None)) is not None:
                    await provider.open()
                    stack.push_async_callback(provider.close)

        async with stack:
            writer = RunWriter(plan.folder)
            if not writer.exists:  # a missing key then leaves no empty run behind
                await open_models(plan.providers)
            stack.enter_context(writer)
            go_on_as_stored(plan, writer.manifest)
            take_over(writer)
            yield cls(plan, writer, observer, open_models)

    def __init__(self, plan: Plan, writer: RunWriter, observer: Observer, opener: Opener) -> None:
        self.plan, self.writer, self.observer, self._open = plan, writer, observer, opener
        writer.record_plan(plan)
        self.budget = Budget(plan.spec.budget, writer.path / LEDGER)
        self.budget.spent += plan.spent_elsewhere
        self._answered: set[SampleKey] = set()
        self._failed_before: set[SampleKey] = set()
        self._finishes: Counter[tuple[str, bool]] = Counter()  # by cell, and whether it was cut
        self._said: dict[str, set[str]] = {kind: set() for kind in _MOST_SHOWN}
        self._too_long: Counter[str] = Counter()  # the calls that failed for that, by cell
        self._oldest: float | None = None  # of the replies' times
        self.has_asked = False
        self._paces = {model: plan.spec.pace(model) for model in plan.providers}
        self._lost: list[float | None] = []  # the most that each attempt of unknown cost can be
        for sample in writer.samples():
            self._take_stock(sample)

    def reuse_earlier_replies(self) -> None:
        if self.writer.manifest.is_fresh:
            return
        self.writer.record_plan(self.plan)
        earlier = EarlierRuns(self.plan)
        for request, old in earlier.replies(self._answered):
            self.writer.record(request, old.outcome, old.cost, old.in_batch, old.time)
            self._take_stock(replace(old, cell=request.cell, problem=request.problem))
        if summary := earlier.summary():
            self.observer.note(summary)
        for doubt in earlier.doubts():
            self.observer.warn(doubt)

    def say_how_old(self) -> None:
        if self._oldest is not None:
            self.observer.note(
                f"Nothing was asked, since every reply is stored. The oldest was "
                f"{age(self._oldest)}. If the model has changed since, add --fresh to ask again"
                f"{', with a new --out' if self.plan.spec.out else ''}."
            )

    def missing(self, model: str) -> Iterator[Request]:
        """Those that failed before come last, so that they never keep the others from a turn."""
        unanswered = partial(self._unanswered, model)
        if not self._failed_before:
            return unanswered(have_failed=False)
        return chain(unanswered(have_failed=False), unanswered(have_failed=True))

    def _unanswered(self, model: str, have_failed: bool) -> Iterator[Request]:
        for cell, problems in self.plan.problems.items():
            samples = self.plan.samples_of(cell)
            for problem in problems if cell.model == model else []:
                for sample in range(samples):
                    key = (problem.cell, problem.index, sample)
                    if key not in self._answered and (key in self._failed_before) == have_failed:
                        yield self.plan.request(cell, problem, sample)

    def _count_missing(self) -> dict[str, int]:
        """In a time that grows with what is stored, and not with what is still to come."""
        plan, counts = self.plan, dict.fromkeys(self.plan.providers, 0)
        asked = {c.id: (c.model, len(ps), plan.samples_of(c)) for c, ps in plan.problems.items()}
        for model, problems, samples in asked.values():
            counts[model] += problems * samples
        for cell, problem, sample in self._answered:
            model, problems, samples = asked.get(cell, ("", 0, 0))
            if problem < problems and sample < samples:
                counts[model] -= 1
        return counts

    async def ask_for_missing(self) -> Ending:
        plan, observer = self.plan, self.observer
        self.writer.record_plan(plan)
        counts = self._count_missing()
        self.has_asked |= any(counts.values())
        for model, provider in plan.providers.items():
            provider.problems = sum(len(ps) for c, ps in plan.problems.items() if c.model == model)
        await self._open(m for m in counts if counts[m] or self.writer.open_batches(m))
        while plan.warnings:
            observer.warn(plan.warnings.pop(0))
        observer.started(plan.requests - sum(counts.values()), plan.requests)
        scheduler = Scheduler(
            self._record, self._note, self.budget, self._most_cost, self._record_attempt
        )
        batchers = self._batchers()
        # Batches that are out are paid for, with or without --batch, so nothing is sent before.
        for model, batcher in batchers.items():
            if batches := self.writer.open_batches(model):
                scheduler.start(batcher.collect(batches))
        await scheduler.finish(observer.grace)
        for model, provider in plan.providers.items() if scheduler.stopped_by is None else []:
            if plan.spec.batch and model in batchers:
                scheduler.start(batchers[model].send(partial(self.missing, model)))
            else:
                workers = min(counts[model], plan.spec.concurrency or provider.concurrency)
                lane = Lane(model, workers, self._paces[model])
                scheduler.send(provider, lane, self.missing(model), workers)
        await scheduler.finish(observer.grace)
        self._leave_out_too_long()
        self._warn_of_lost_attempts()
        self._warn_of_truncation([cell for cell in plan.problems if counts[cell.model]])
        spent = self.budget.spent + self.budget.lost - plan.spent_elsewhere
        return Ending(sum(self._count_missing().values()), _explained(scheduler.stopped_by), spent)

    def _batchers(self) -> dict[str, Batcher]:
        record = partial(self._record, in_batch=True)
        most_cost = partial(self._most_cost, in_batch=True)
        shared = (self.writer, self._request_named, record, self._note, self.budget, most_cost)
        return {
            model: Batcher(model, p.batches, *shared, partial(self._record_attempt, in_batch=True))
            for model, p in self.plan.providers.items()
            if p.batches is not None
        }

    def _request_named(self, name: str) -> Request:
        cell_id, problem, sample = name.split("-")
        cell = self.writer.manifest.cells[cell_id].settings
        stored = self.writer.problems[cell_id][int(problem)]
        return self.plan.request(cell, stored, int(sample))

    def _most_cost(self, request: Request, in_batch: bool = False) -> float:
        if self.plan.spec.budget is None:
            return 0.0
        return self.plan.most_cost(request.cell, request.problem, in_batch) or 0.0

    def _record(self, request: Request, outcome: Reply | Failure, in_batch: bool = False) -> None:
        cell, problem = request.cell, request.problem
        if (problem.cell, problem.index, request.sample) in self._answered:
            return  # a batch's results, read a second time
        if isinstance(outcome, Reply):
            outcome = uncut_if_right(outcome, request)
            cost = self.plan.cost(cell.model, outcome.usage, tier_of(outcome, in_batch))
            self.writer.record(request, outcome, cost, in_batch)
            self._take_stock(Sample(cell, problem, request.sample, outcome, cost))
        else:
            self.writer.record(request, outcome)
            if is_too_long(outcome):
                self._too_long[cell.id] += 1
            if self._is_news("failure", outcome.error):
                self.observer.warn(f"a call to {cell.model} failed: {outcome.error}")
        self._finished(request, outcome)

    def _record_attempt(
        self, request: Request, fault: ProviderError, in_batch: bool = False
    ) -> None:
        """One that gave no reply to score may have been billed all the same."""
        model, reply = request.cell.model, fault.billed
        if reply is not None:
            cost = self.plan.cost(model, reply.usage, tier_of(reply, in_batch))
            self.writer.record(request, reply, cost, in_batch, error=str(fault))
            most = self._most_cost(request, in_batch)
            self.budget.spent += most if cost is None else cost
        elif fault.may_be_billed:
            self._lost.append(self.plan.most_cost(request.cell, request.problem, in_batch))

    def _warn_of_lost_attempts(self) -> None:
        if priced := list(filter(None, self._lost)):
            self.observer.warn(
                f"{len(priced):,} attempt(s) broke off with no count of tokens, so they are not in "
                f"the cost: they may have been billed up to {dollars(sum(priced))}"
            )
        self._lost.clear()

    def _finished(self, request: Request, outcome: Reply | Failure) -> None:
        self.observer.finished(request, outcome)

    def _take_stock(self, sample: Sample) -> None:
        problem, reply, model = sample.problem, sample.outcome, sample.cell.model
        if isinstance(reply, Failure):
            self._failed_before.add(sample.key)
            self.budget.spent += sample.cost or 0.0
            return
        self._answered.add(sample.key)
        if model in self.plan.providers:
            self.plan.providers[model].keep_weights(reply.notes)
        self._oldest = min(filter(None, [self._oldest, sample.time]), default=None)
        if (caution := reply.notes.get(CAUTION)) and self._is_news(CAUTION, str(caution)):
            self.observer.warn(str(caution))
        self._finishes[problem.cell, reply.finish == "length" and WINDOW not in reply.notes] += 1
        if tier := reply.notes.get(TIER):  # an account may have a dearer one by default
            self.plan.tiers.setdefault(model, set()).add(tier)
        if REUSED_FROM in reply.notes:
            return  # another run paid for it
        if sample.cost is not None:
            self.budget.spent += sample.cost
        elif self.plan.spec.budget is not None and model in self.plan.providers:
            known = self.plan.cost(model, reply.usage, tier)
            self.budget.spent += known or self.plan.most_cost(sample.cell, problem) or 0.0

    def _is_news(self, kind: str, message: str) -> bool:
        said, gist = self._said[kind], re.sub(r"[\d.,]+", "", message)
        is_news = gist not in said and len(said) < _MOST_SHOWN[kind]
        said.update([gist] * is_news)
        return is_news

    def _note(self, message: str) -> None:
        if self._is_news("note", message):
            self.observer.note(message)

    def _leave_out_too_long(self) -> None:
        """A window that was not known beforehand shows itself by refusing a whole level."""
        plan = self.plan
        for cell, problems in plan.problems.items() if plan.spec.swept and self._answered else []:
            refused = self._too_long.pop(cell.id, 0)
            if refused and refused == len(problems) * plan.samples_of(cell):
                plan.samples[cell] = 0
                self.observer.warn(
                    f"skipping {cell_name(cell, plan.spec.swept)}: every prompt was refused as too "
                    f"long for {cell.model}, so none is scored"
                )

    def _warn_of_truncation(self, cells: list[Cell]) -> None:
        counts = [(self._finishes[c.id, True], self._finishes[c.id, False]) for c in cells]
        many = [(cut, whole) for cut, whole in counts if cut > _MANY_TRUNCATED * (cut + whole)]
        if many:
            self.observer.warn(
                f"the token limit cut {sum(cut for cut, _ in many):,} of {sum(map(sum, many)):,} "
                f"replies in {len(many)} cell(s), so their scores may be too low: see whether they "
                "loop, and if not, raise --max-tokens"
            )


def _explained(cause: BaseException | None) -> Exception | None:
    if isinstance(cause, OSError):
        return FatalError(f"cannot store replies ({cause.strerror}): make room, then resume")
    if cause is None or isinstance(cause, ProviderError):
        return cause
    raise cause  # bad input, or a bug; either way the calls in flight are stored by now
