"""From a spec to its cells and their problems. Planning calls nothing and writes nothing."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import groupby, islice, product
from math import ceil
from pathlib import Path
from typing import Self

from jinja2 import Environment, TemplateError, meta

from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError, LimitError, validating
from icl_harness.languages import Source
from icl_harness.problems.cell import STATING_RULES, Cell, ExamplesAs, PromptOptions, digest
from icl_harness.problems.questions import Question
from icl_harness.problems.task import Task, load_task
from icl_harness.problems.templates import QUOTED, is_bundled, load_templates
from icl_harness.providers import create_provider, public_url
from icl_harness.providers.base import Provider
from icl_harness.providers.prices import Rates
from icl_harness.records import Problem, Usage
from icl_harness.rules.questions import questions_for
from icl_harness.running.by_model import params_for, value_for
from icl_harness.running.conflicts import (
    given_rates,
    refuse_conflicts,
    refuse_oversized,
    unclear_settings,
)
from icl_harness.running.held_out import only_held_out, trained_revisions
from icl_harness.running.layout import is_left_open, layout_for
from icl_harness.running.limits import default_limit, most_prompt_tokens, why_hopeless
from icl_harness.running.spec import RunSpec


class NoProblemError(InputError):
    pass


@dataclass
class Plan:
    spec: RunSpec
    tasks: dict[str, Task]
    templates: dict[str, str]
    providers: dict[str, Provider]
    problems: dict[Cell, list[Problem]] = field(default_factory=dict)
    samples: dict[Cell, int] = field(default_factory=dict)  # where that is not the spec's number
    warnings: list[str] = field(default_factory=list)
    rates: dict[str, Rates] = field(default_factory=dict)  # by model, where the user gave them
    layouts: dict[tuple[str, str | None], ExamplesAs] = field(default_factory=dict)  # as stored
    progress: Callable[[], None] = lambda: None  # called for each problem that is drawn

    def __post_init__(self) -> None:
        # What each cell has drawn, and the rest, so that a cell can grow without starting again.
        self._draws: dict[Cell, tuple[list[Problem], Iterator[Question]]] = {}

    @classmethod
    def of(cls, plan: "Plan") -> Self:
        """An empty plan, as one of this kind."""
        return cls(**{own.name: getattr(plan, own.name) for own in fields(plan)})

    @property
    def requests(self) -> int:
        return sum(
            len(problems) * self.samples_of(cell) for cell, problems in self.problems.items()
        )

    @property
    def sources(self) -> dict[str, Source]:
        return {name: task.source for name, task in self.tasks.items()}

    def problems_of(self, cell: Cell) -> int:
        return self.spec.problems

    def samples_of(self, cell: Cell) -> int:
        return self.samples.get(cell, self.spec.samples)

    @property
    def folder(self) -> Path:
        """`--out`, or a name that changes whenever what is asked, or of whom, does."""
        if self.spec.out is not None:
            return self.spec.out
        cells, templates = list(self.problems), self.used_templates
        if is_bundled(QUOTED, self.templates):  # runs from before there was one keep their names
            templates.pop(QUOTED, None)
        asked = [
            sorted(cell.id for cell in cells),
            {name: [source.text, source.settings] for name, source in self.sources.items()},
            templates,
            {model: provider.endpoint for model, provider in self.providers.items()},
        ]
        depths = "-".join(map(str, sorted({*self.spec.depth[:1], *self.spec.depth[-1:]})))
        words = [cells[0].task, depths and f"d{depths}", Path(cells[0].model).name]
        label = re.sub(r"[^\w.]+", "-", "-".join(filter(None, words)))
        return Path("runs") / f"{label[:80]}-{digest(asked)}"

    def template_names(self) -> list[str]:
        names = [STYLES[s].template if s in STYLES else "rules.jinja" for s in self.spec.style]
        if self.spec.rules == "own":
            names = ["rules.jinja", "own.jinja"]
        return names + [QUOTED] * any(self.layout_of(cell) == "quoted" for cell in self.problems)

    @property
    def used_templates(self) -> dict[str, str]:
        """Those of the run's styles, and all that they extend or include. No other one matters."""
        names = self.template_names()
        for name in names:
            try:
                source = Environment().parse(self.templates.get(name, ""))
            except TemplateError:
                continue  # rendering it says what is wrong
            for used in meta.find_referenced_templates(source):
                names += [n for n in ([used] if used else self.templates) if n not in names]
        return {name: text for name, text in self.templates.items() if name in names}

    def layout_of(self, cell: Cell) -> ExamplesAs:
        kept = self.layouts.get((cell.model, cell.effort)) if is_left_open(cell) else None
        return kept or layout_for(cell, self.templates)

    def cost(self, model: str, usage: Usage | None, in_batch: bool = False) -> float | None:
        pricing = self.rates.get(model) or self.providers[model]
        return pricing.cost(usage, in_batch=in_batch)

    def most_cost(self, model: str, problem: Problem, in_batch: bool = False) -> float | None:
        """If the reply takes its whole limit, and the cache saves nothing."""
        prompt, reply = most_prompt_tokens(problem.messages), problem.max_tokens
        plain = self.cost(model, Usage(prompt, reply), in_batch)
        cached = self.cost(model, Usage(prompt, reply, cache_write=prompt), in_batch)
        return None if plain is None or cached is None else max(plain, cached)

    def cells(self) -> Iterator[Cell]:
        """Every combination that the spec names. One cell asks for rules, whatever the depths."""
        cells: dict[Cell, None] = {}
        for cell in self._combinations():
            if cell.states_rules or cell.applies_own_rules:
                cells[cell.summarising()] = None
            if not cell.states_rules:
                unused = set() if cell.applies_own_rules else {"hints", "traces"}
                cells[Cell(**cell.model_dump(exclude=unused))] = None
        return iter(cells)

    def _combinations(self) -> Iterator[Cell]:
        spec = self.spec
        preferred = {
            k: v for p in self.providers.values() for k, v in p.preferred_options().items()
        }
        given = {name: getattr(spec, name) for name in PromptOptions.model_fields}
        options = preferred | {name: value for name, value in given.items() if value is not None}
        depths, sizes, efforts = spec.depth or [None], spec.size or [None], spec.effort or [None]
        combinations = product(self.tasks, spec.style, depths, sizes, self.providers, efforts)
        for task, style, depth, size, model, effort in combinations:
            provider, top_p = self.providers[model], value_for(model, spec.top_p)
            url = spec.connection(model).base_url if provider.endpoint else None
            with validating():
                yield Cell(
                    **options,
                    task=task,
                    style=style,
                    depth=depth,
                    size=size,
                    model=model,
                    effort=effort,
                    temperature=spec.temperature,
                    top_p=None if top_p is None else float(top_p),
                    param=params_for(model, spec.param),
                    max_tokens=spec.max_tokens,
                    base_url=public_url(url),
                    revision=provider.revision,
                    held_out=trained_revisions(self.providers) if spec.held_out else None,
                )

    def add(self, cell: Cell, count: int, summaries: Sequence[str] | None = None) -> None:
        """Draw a cell's first `count` problems, or as many as exist.

        `summaries` are the model's own rules. Until they are known, a stand-in takes their place.
        """
        drawn = self.draw(cell, count, summaries)
        if len(drawn) < count:
            self._note_shortage(cell, len(drawn))
        self.problems[cell] = drawn
        self._note_tight_limits(cell)

    def questions(self, cell: Cell, summaries: Sequence[str] | None = None) -> Iterator[Question]:
        setup = cell.model_copy(update={"examples_as": self.layout_of(cell)})
        questions = questions_for(self.tasks[cell.task], setup, self.templates, summaries)
        return only_held_out(questions, self.providers) if cell.held_out else questions

    def draw(self, cell: Cell, count: int, summaries: Sequence[str] | None = None) -> list[Problem]:
        for model, provider in self.providers.items():
            if model == cell.model or provider.holds_out:  # a checkpoint sets every cell's options
                provider.check(cell)
        if summaries is not None or cell not in self._draws:
            self._draws[cell] = ([], self.questions(cell, summaries))
        drawn, questions = self._draws[cell]
        try:
            for question in islice(questions, max(0, count - len(drawn))):
                drawn.append(self._problem(cell, len(drawn), question))
                self.progress()
        except LimitError as error:
            del self._draws[cell]
            fix = "lower --depth or --size"
            raise LimitError(f"{_name(cell)} is too large ({error}): {fix}") from error
        return drawn[:count]

    def keep_layouts(self, stored: Mapping[Cell, ExamplesAs]) -> None:
        """A model goes on with the layout that a folder's replies had, whatever today's choice."""
        planned = {cell: self.layout_of(cell) for cell in self._draws}
        self.layouts = {(c.model, c.effort): stored[c] for c in filter(is_left_open, stored)}
        for cell in (cell for cell in planned if planned[cell] != self.layout_of(cell)):
            del self._draws[cell]
            self.add(cell, len(self.problems[cell]))
            self.warn(
                f"{cell.model} keeps this run's examples as {self.layout_of(cell)}: to have them "
                f"as {planned[cell]}, add --examples-as {planned[cell]}"
            )

    def forget_problems(self) -> None:
        """Free their memory once the folder has them. The cells stay."""
        self.problems = {cell: [] for cell in self.problems}
        self._draws.clear()

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _problem(self, cell: Cell, index: int, question: Question) -> Problem:
        limit = cell.max_tokens or question.max_tokens
        limit = limit or default_limit(self.providers[cell.model], question, cell)
        asked = (question.input, question.answer, question.messages, question.reference_tokens)
        return Problem(cell.id, index, *asked, limit, calls=question.calls, prefix=question.prefix)

    def _note_tight_limits(self, cell: Cell) -> None:
        tight = [p for p in self.problems[cell] if p.reference_tokens > p.max_tokens]
        if not tight or why_hopeless(self.providers[cell.model], cell, tight):
            return
        worst = max(tight, key=lambda problem: problem.reference_tokens)
        fix = "raise --max-tokens" if cell.max_tokens else f"{cell.model} has no more room"
        self.warn(
            f"for {len(tight)} problem(s) of {_name(cell)}, even the reference reply may not "
            f"fit the token limit (about {worst.reference_tokens:,} tokens against "
            f"{worst.max_tokens:,}): {fix}"
        )

    def _note_shortage(self, setup: Cell, found: int) -> None:
        unit = self.tasks[setup.task].settings.sampling.size
        limits = {"depth": setup.depth, "size": setup.size and f"{setup.size} ({unit})"}
        where = " and ".join(
            f"{name} {value}" for name, value in limits.items() if value is not None
        )
        where = where or "this kind"
        kind = "held-out problem" if setup.held_out else "problem"
        if found == 0:
            raise NoProblemError(
                f"{setup.task} has no {kind} of {where}, with shape {setup.shape}, that is not "
                "among its examples: change --depth, --size, --shape or --shots"
            )
        self.warn(f"{setup.task} has only {found} distinct {kind}(s) of {where}: using those")


def _name(cell: Cell) -> str:
    return " at ".join(filter(None, [cell.task, _place(cell)]))


def _place(cell: Cell) -> str:
    levels = {"depth": cell.depth, "size": cell.size}
    return ", ".join(f"{name} {level}" for name, level in levels.items() if level is not None)


def empty_plan(
    spec: RunSpec, providers: Mapping[str, Provider] | None = None, loaded: Sequence[Task] = ()
) -> Plan:
    """A plan with no cell yet. `providers` stand in for models, and `loaded` for the tasks."""
    refuse_oversized(spec)
    tasks: dict[str, Task] = {}
    for task in loaded or map(load_task, spec.task):
        if tasks.setdefault(task.name, task) is not task:
            raise InputError(f"two different tasks are called {task.name}: rename one file")
    own, warnings = providers or {}, unclear_settings(spec)
    chosen = {
        model: own.get(model) or create_provider(model, spec.connection(model))
        for model in spec.model
    }
    refuse_conflicts(spec, chosen)
    plan = Plan(spec, tasks, load_templates(spec.prompts), chosen, rates=given_rates(spec, chosen))
    plan.warnings += warnings
    if spec.style == (STATING_RULES,) and (spec.depth or spec.size or spec.shape != "random"):
        plan.warn("--style rules shows shallow examples: it ignores depth, size and shape")
    return plan


def make_plan(spec: RunSpec, providers: Mapping[str, Provider] | None = None) -> Plan:
    return filled(empty_plan(spec, providers))


def filled(plan: Plan, progress: Callable[[int, int], None] = lambda done, total: None) -> Plan:
    """The plan, with all its cells and their problems."""
    spec, cells, drawn = plan.spec, list(plan.cells()), itertools.count(1)
    total = sum(map(plan.problems_of, cells))
    plan.progress = lambda: progress(next(drawn), total)
    for deepest in {cell.task: cell for cell in cells}.values():
        plan.draw(deepest, 1)  # what is too large is refused before the rest is drawn
    skipped: dict[Cell, NoProblemError] = {}
    for cell in cells:
        try:
            plan.add(cell, plan.problems_of(cell))
        except NoProblemError as error:
            if not spec.size or cell.states_rules:
                raise
            skipped[cell] = error
            continue
        if cell.applies_own_rules:  # each problem gets rules of its own, and no more are paid for
            source = cell.summarising()
            needed = ceil(len(plan.problems[cell]) / len(plan.problems[source]))
            asked = spec.samples if STATING_RULES in spec.style else 0
            plan.samples[source] = max(needed, asked, plan.samples.get(source, 0))
    _note_skipped(plan, skipped)
    _leave_out_hopeless(plan)
    solving = (c for c in plan.problems if not c.states_rules and c.model != "reference")
    if spec.shots != 0 and len(set(map(plan.layout_of, solving))) > 1:
        plan.warn(
            "examples are quoted where a model thinks, and turns of the chat elsewhere: for the "
            "same prompts throughout, add --examples-as quoted"
        )
    return plan


def _note_skipped(plan: Plan, skipped: Mapping[Cell, NoProblemError]) -> None:
    for task, cells in groupby(skipped, lambda cell: cell.task):
        first, *others = cells
        if not any(cell.task == task and not cell.states_rules for cell in plan.problems):
            raise skipped[first]
        places = "; ".join(dict.fromkeys(map(_place, [first, *others])))
        plan.warn(f"skipping what {task} has no problem of: {places}")


def _leave_out_hopeless(plan: Plan) -> None:
    """Such a cell stays, with no sample, so that the folder's name does not depend on estimates."""
    for cell, problems in plan.problems.items():
        if why := why_hopeless(plan.providers[cell.model], cell, problems):
            plan.samples[cell] = 0
            message = (
                f"{_name(cell)}, style {cell.style}, cannot succeed and is not asked ({why}): "
                "lower --depth or --size, or set --max-tokens to ask all the same"
            )
            if not plan.requests:
                raise InputError(message)
            plan.warn(message)
