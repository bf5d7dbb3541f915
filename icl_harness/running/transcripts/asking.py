"""The plan of what a reader is asked, and carrying it out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.transcribing import TEMPLATE, pieces_to_read
from icl_harness.errors import InputError, LimitError, validating
from icl_harness.problems.cell import Cell, Setup, digest
from icl_harness.problems.questions import Question
from icl_harness.problems.task import Task
from icl_harness.problems.templates import Renderer, load_templates
from icl_harness.providers import create_provider
from icl_harness.providers.base import Request
from icl_harness.providers.turns import prompt_tokens
from icl_harness.reading.markup import split_lines
from icl_harness.reading.transcript import SCHEMA
from icl_harness.records import Problem, Reply, Usage
from icl_harness.running.conflicts import given_rates, refuse_conflicts, unclear_settings
from icl_harness.running.limits import default_limit
from icl_harness.running.plan import Plan
from icl_harness.running.run_folder import MANIFEST, RunFolder
from icl_harness.running.run_writer import RunWriter
from icl_harness.running.runner import Ending, Observer, Runner
from icl_harness.running.spec import RunSpec
from icl_harness.running.transcripts.store import (
    FOLDER,
    NO_TASK,
    Reader,
    Text,
    TranscriptStore,
    piece_name,
    texts_of,
)

# Of a transcript, for each character of its text. A strong model wrote about that much for 56 real
# replies, and twice as much for the densest.
_TOKENS_A_CHARACTER = 0.5
_PROMPT_TOKENS = 1_500  # of the instructions and a short program


def likely_usage(texts: int, tokens: int) -> Usage:
    """A rough count for texts that are not written yet, of so many tokens in all."""
    return Usage(texts * _PROMPT_TOKENS + tokens, tokens)


class ToRead(NamedTuple):
    """A reply, and what it was asked."""

    task: Task
    setup: Setup
    input: str
    problem: Term
    notation: Notation
    reply: Reply


@dataclass(frozen=True)
class _Wanted:
    text: Text
    lines: range
    question: Question


class ReaderPlan(Plan):
    cell: Cell
    replies = 0  # that were looked at
    unanswered: list[Problem]  # what `fit` found to be left to ask
    _wanted: dict[str, _Wanted]
    _task: Task | None = None

    @classmethod
    def empty(cls, spec: RunSpec) -> Self:
        """Refuses settings that cannot work, before anything is paid for."""
        (model,) = spec.model
        providers = {model: create_provider(model, spec.connection(model))}
        warnings = unclear_settings(spec)
        refuse_conflicts(spec, providers)
        templates, rates = load_templates(spec.prompts), given_rates(spec, providers)
        plan = cls(spec, {}, templates, providers, warnings=warnings, rates=rates)
        settings: dict[str, Any] = spec.call_options(model) | {
            "effort": next(iter(spec.effort), None),
            "temperature": spec.temperature,
            "max_tokens": spec.max_tokens,
            "base_url": (spec.connection(model).base_url and providers[model].endpoint) or None,
            "revision": providers[model].revision,
            "inputs": digest([plan.used_templates, SCHEMA]),  # the prompt's version
        }
        with validating():
            plan.cell = Cell(task=NO_TASK, model=model, examples_as="turns", **settings)
        providers[model].check(plan.cell)
        plan._wanted = {}
        return plan

    def template_names(self) -> list[str]:
        return [TEMPLATE]

    def request(self, cell: Cell, problem: Problem, sample: int) -> Request:
        assert self._task is not None  # any will do: no model that can read looks at it
        return Request(self._task, cell, problem, sample, SCHEMA)

    def read(self, run: Path, replies: Iterable[ToRead]) -> None:
        """Find the pieces of these replies that the patterns leave unread."""
        self.spec = self.spec.model_copy(update={"out": run / FOLDER})
        renderer, seen = Renderer(self.templates), set[str]()
        for own in replies:
            self._task, self.replies = own.task, self.replies + 1
            self._wanted |= {w.question.input: w for w in _new_pieces(own, seen, renderer)}
        self.fit()

    def fit(self) -> None:
        """Plan the stored problems of its cell, and then the pieces that are new."""
        store, cell = TranscriptStore(self.folder.parent), self.cell
        stored, answered = _stored(store.folder, cell)
        lacking = {
            name: wanted.question
            for name, wanted in self._wanted.items()
            if name not in answered
            and not store.has_whole(Reader.of(cell), wanted.text, wanted.lines)
        }
        known = {problem.input for problem in stored}
        new = (question for name, question in lacking.items() if name not in known)
        problems = stored + [self._problem(cell, i, own) for i, own in enumerate(new, len(stored))]
        self.problems = {cell: problems}
        self.unanswered = [problem for problem in problems if problem.input in lacking]

    def _problem(self, cell: Cell, index: int, question: Question) -> Problem:
        densest = replace(question, reference_tokens=2 * question.reference_tokens)
        limit = default_limit(self.providers[cell.model], densest, cell)
        return super()._problem(cell, index, replace(question, max_tokens=limit))

    @property
    def pieces(self) -> int:
        return len(self._wanted)

    def unusable(self, store: TranscriptStore) -> int:
        """How many pieces have no whole transcript by this reader."""
        reader = Reader.of(self.cell)
        return sum(not store.has_whole(reader, w.text, w.lines) for w in self._wanted.values())


def usage_of_reading(replies: Iterable[ToRead]) -> Iterator[Usage]:
    """Of each request that `read` would send, as its dry run counts them."""
    renderer, seen = Renderer(load_templates(None)), set[str]()
    for own in replies:
        for wanted in _new_pieces(own, seen, renderer):
            yield Usage(prompt_tokens(wanted.question.messages), wanted.question.reference_tokens)


def _new_pieces(own: ToRead, seen: set[str], renderer: Renderer) -> Iterator[_Wanted]:
    """A text that occurs twice is read once. Its hash is added to `seen`."""
    for text in texts_of(own.setup, own.input, own.reply):
        if text.content.strip() and text.hash not in seen:
            seen.add(text.hash)
            yield from _pieces(own, text, renderer)


def _pieces(own: ToRead, text: Text, renderer: Renderer) -> Iterator[_Wanted]:
    try:
        pieces = pieces_to_read(
            own.problem, text.content, own.notation, renderer, is_thinking=text.is_thinking
        )
    except LimitError:  # such a text gets no verdict, with or without a transcript
        return
    lines = split_lines(text.content)
    for piece in pieces:
        tokens = int(_TOKENS_A_CHARACTER * sum(len(lines[line - 1]) for line in piece.lines))
        question = Question(piece_name(text, piece.lines), "", piece.messages, tokens)
        yield _Wanted(text, piece.lines, question)


def _stored(folder: RunFolder, cell: Cell) -> tuple[list[Problem], set[str]]:
    """The cell's problems, and the names of those that have a reply, whole or not."""
    if not (folder.path / MANIFEST).exists():
        return [], set()
    problems = folder.problems.get(cell.id, {})
    if sorted(problems) != list(range(len(problems))):
        raise InputError(f"{folder.damage or f'{folder.path} is damaged'}: restore it from a copy")
    if cell.id not in folder.manifest.cells and folder.open_batches(cell.model):
        raise InputError(
            f"a batch for {cell.model} with other settings is still out: repeat the command that "
            "sent it, which collects it"
        )
    samples = (s for s in folder.samples() if s.cell == cell and isinstance(s.outcome, Reply))
    return [problems[i] for i in range(len(problems))], {s.problem.input for s in samples}


class _ReaderRunner(Runner):
    def pass_over(self, problems: Iterable[Problem]) -> None:
        self._answered.update((problem.cell, problem.index, 0) for problem in problems)

    def _warn_of_truncation(self, cells: Sequence[Cell]) -> None:
        """A cut transcript lowers no score. It is counted with the others that are of no use."""


async def transcribe(plan: ReaderPlan, observer: Observer) -> Ending:
    """To stop early, cancel it."""
    if not plan.pieces:
        return Ending(0, None)

    def take_over(writer: RunWriter) -> None:
        plan.fit()  # another process may have been here since
        if entry := writer.manifest.cells.pop(plan.cell.id, None):
            writer.manifest.cells[plan.cell.id] = entry  # the reader named last is the one in use

    async with _ReaderRunner.start(plan, observer, take_over) as runner:
        wanted = {problem.index for problem in plan.unanswered}
        runner.pass_over(p for p in plan.problems[plan.cell] if p.index not in wanted)
        return await runner.ask_for_missing()
