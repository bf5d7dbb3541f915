"""What a run asks: its cells, their problems, and the folder that they belong in."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import islice
from pathlib import Path
from typing import Any, Self

from jinja2 import Environment, TemplateError, meta

from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError, LimitError
from icl_harness.languages import Source
from icl_harness.problems.cell import Cell, ExamplesAs, digest
from icl_harness.problems.examples import TooFewExamplesError
from icl_harness.problems.questions import Question
from icl_harness.problems.task import Task
from icl_harness.problems.templates import QUOTED
from icl_harness.providers.base import Provider, Request
from icl_harness.providers.prices import Rates, tier_in
from icl_harness.records import ErrorKind, Problem, Usage
from icl_harness.rules.questions import questions_for
from icl_harness.running.cells import cell_name, cells_of, levels_of, why_no_problem
from icl_harness.running.earlier_releases import naming_templates
from icl_harness.running.folder_names import RUNS, newest_folder
from icl_harness.running.held_out import only_held_out
from icl_harness.running.layout import is_left_open, layout_for
from icl_harness.running.limits import NoRoom, default_limit, most_prompt_tokens, why_hopeless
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
    # A fixed list of cells, as a published table and the score's suite are: each row narrows the
    # spec. With one empty row, the cells are all the combinations that the spec names.
    rows: Sequence[Mapping[str, Any]] = ({},)
    samples: dict[Cell, int] = field(default_factory=dict)  # where that is not the spec's number
    warnings: list[str] = field(default_factory=list)
    rates: dict[str, Rates] = field(default_factory=dict)  # by model, where the user gave them
    tiers: dict[str, set[str]] = field(default_factory=dict)  # by model, those seen in replies
    layouts: dict[tuple[str, str | None], ExamplesAs] = field(default_factory=dict)  # as stored
    with_own_problems: set[Cell] = field(default_factory=set)  # as stored: see `Questions`
    example_faults: dict[Cell, set[ErrorKind]] = field(default_factory=dict)  # those planted
    spent_elsewhere: float = 0.0  # in another folder, under the same budget
    progress: Callable[[], None] = lambda: None  # called for each problem that is drawn

    def __post_init__(self) -> None:
        # What each cell has drawn, and the rest, so that a cell can grow without starting again.
        self._draws: dict[Cell, tuple[list[Problem], Iterator[Question]]] = {}
        self._short_at: dict[str, list[str]] = {}  # one warning names all the places of a shortage
        self._folders: dict[Path, Path] = {}  # chosen once, since the run then makes the folder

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

    def request(self, cell: Cell, problem: Problem, sample: int) -> Request:
        return Request(self.tasks[cell.task], cell, problem, sample)

    def samples_of(self, cell: Cell) -> int:
        return self.samples.get(cell, self.spec.samples)

    @property
    def folder(self) -> Path:
        if self.spec.out is not None:
            return self.spec.out
        if (first := self.first_folder) not in self._folders:
            self._folders[first] = newest_folder(first, self.spec.fresh)
        return self._folders[first]

    @property
    def first_folder(self) -> Path:
        """A name that changes whenever what is asked, or of whom, does."""
        cells = list(self.problems)
        asked = [
            sorted(cell.id for cell in cells),
            {name: [source.text, source.settings] for name, source in self.sources.items()},
            naming_templates(self.used_templates, self.templates),
            {model: provider.endpoint for model, provider in self.providers.items()},
        ]
        depths = "-".join(map(str, sorted({*self.spec.depth[:1], *self.spec.depth[-1:]})))
        words = [cells[0].task, depths and f"d{depths}", Path(cells[0].model).name]
        label = re.sub(r"[^\w.]+", "-", "-".join(filter(None, words)))
        return RUNS / f"{label[:80]}-{digest(asked)}"

    def template_names(self) -> list[str]:
        styles = (style for task in self.tasks.values() for style in self.spec.styles_of(task))
        names = [STYLES[s].template if s in STYLES else "rules.jinja" for s in styles]
        if "own" in self.spec.rules:
            names = ["rules.jinja", "own.jinja", *(names if self.spec.rules != ("own",) else [])]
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

    def cost(self, model: str, usage: Usage | None, tier: str | None = None) -> float | None:
        return (self.rates.get(model) or self.providers[model]).cost(usage, tier)

    def most_cost(self, cell: Cell, problem: Problem, in_batch: bool = False) -> float | None:
        """If the reply takes its whole limit, the cache saves nothing, and the tier is dearest."""
        prompt, reply = most_prompt_tokens(problem.messages), problem.max_tokens
        usages = [Usage(prompt, reply), Usage(prompt, reply, cache_write=prompt)]
        asked = {None, tier_in(cell.request_params), *self.tiers.get(cell.model, ())}
        tiers = {"batch"} if in_batch else asked
        costs = [self.cost(cell.model, usage, tier) for usage in usages for tier in tiers]
        return None if None in costs else max(cost or 0.0 for cost in costs)

    def cells(self) -> Iterator[Cell]:
        for row in self.rows:
            spec = RunSpec.model_validate({**dict(self.spec), **row}) if row else self.spec
            tasks = {name: own for name, own in self.tasks.items() if row.get("task", name) == name}
            yield from cells_of(spec, tasks, self.providers)

    def add(self, cell: Cell, count: int, summaries: Sequence[str] | None = None) -> None:
        """Draw a cell's first `count` problems, or as many as exist.

        `summaries` are the model's own rules. Until they are known, a stand-in takes their place.
        """
        drawn = self.draw(cell, count, summaries)
        if len(drawn) < count and not cell.inputs:
            self._note_shortage(cell, len(drawn))
        self.problems[cell] = drawn
        self._note_tight_limits(cell)

    def questions(self, cell: Cell, summaries: Sequence[str] | None = None) -> Iterator[Question]:
        setup = cell.model_copy(update={"examples_as": self.layout_of(cell)})
        shares = cell not in self.with_own_problems
        questions = questions_for(self.tasks[cell.task], setup, self.templates, summaries, shares)
        return only_held_out(questions, self.providers) if cell.held_out else questions

    def draw(self, cell: Cell, count: int, summaries: Sequence[str] | None = None) -> list[Problem]:
        for model, provider in self.providers.items():
            if model == cell.model or provider.holds_out:  # a checkpoint sets every cell's options
                provider.check(cell)
        try:
            if summaries is not None or cell not in self._draws:
                self._draws[cell] = ([], self.questions(cell, summaries))
            drawn, questions = self._draws[cell]
            for question in islice(questions, max(0, count - len(drawn))):
                drawn.append(self._problem(cell, len(drawn), question))
                self.example_faults.setdefault(cell, set()).update(question.example_faults)
                self.progress()
        except TooFewExamplesError:
            self._draws.pop(cell, None)
            raise
        except LimitError as error:
            self._draws.pop(cell, None)
            is_lazy = self.tasks[cell.task].reducing(cell.strategy).strategy == "name"
            fix = "lower --depth" + " or --size" * (cell.size is not None)
            fix += ", or choose another --shape" * (cell.shape == "full")
            fix += ". Or try `--strategy value`, which works out arguments first" * is_lazy
            raise LimitError(f"{cell_name(cell)} is too large ({error}): {fix}") from error
        return drawn[:count]

    def why_hopeless(self, cell: Cell, problems: Sequence[Problem]) -> NoRoom | None:
        return why_hopeless(self.providers[cell.model], cell, problems)

    def leave_out(self, cell: Cell, why: NoRoom) -> str:
        """Ask no sample of the cell. Returns the note that says so."""
        self.samples[cell] = 0
        name = f"{cell_name(cell, self.spec.swept)}, style {cell.style},"
        return f"{name} cannot succeed and is not asked ({why.cause}): {why.fix}"

    @property
    def drawn_cells(self) -> list[Cell]:
        return list(self._draws)

    def draw_again(self, cell: Cell, count: int) -> None:
        found, where = len(self._draws.pop(cell)[0]), levels_of(self.tasks[cell.task], cell)
        shortage = _shortage(cell, found)
        self._say_shortage(shortage, [p for p in self._short_at.get(shortage, []) if p != where])
        self.add(cell, count)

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
        if not tight or self.why_hopeless(cell, tight):
            return
        worst = max(tight, key=lambda problem: problem.reference_tokens)
        fix = "raise --max-tokens" if cell.max_tokens else f"{cell.model} has no more room"
        self.warn(
            f"for {len(tight)} problem(s) of {cell_name(cell, self.spec.swept)}, even the "
            "reference reply may not fit the token limit "
            f"(about {worst.reference_tokens:,} tokens against {worst.max_tokens:,}): {fix}"
        )

    def _note_shortage(self, setup: Cell, found: int) -> None:
        task = self.tasks[setup.task]
        if found == 0:
            raise NoProblemError(why_no_problem(task, setup, _kind_of_problem(setup)))
        shortage = _shortage(setup, found)
        places = dict.fromkeys([*self._short_at.get(shortage, []), levels_of(task, setup)])
        self._say_shortage(shortage, list(places))

    def _say_shortage(self, shortage: str, places: list[str]) -> None:
        self._short_at[shortage] = places
        self.warnings[:] = [each for each in self.warnings if not each.startswith(shortage)]
        if places:
            self.warn(f"{shortage}{'; '.join(places)}: using those")


def _kind_of_problem(cell: Cell) -> str:
    return "held-out problem" if cell.held_out else "problem"


def _shortage(cell: Cell, found: int) -> str:
    return f"{cell.task} has only {found} distinct {_kind_of_problem(cell)}(s) of "
