"""A network from `icl-harness train`. It sees the problem alone, and decodes greedily."""

from __future__ import annotations

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from icl_harness.calculus.reducer import trace
from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError, needs_extra
from icl_harness.networks.card import NEXT_LINE, WEIGHTS_FILE, read_card
from icl_harness.networks.split import Split
from icl_harness.problems.cell import Cell
from icl_harness.problems.task import Task
from icl_harness.providers import Connection
from icl_harness.providers.base import FatalError, Provider, ProviderError, Request
from icl_harness.records import Reply

if TYPE_CHECKING:
    from icl_harness.networks.checkpoint import Checkpoint


@dataclass
class _Answer:
    source: list[str] | None  # what the network reads next
    turns: int  # the most lines, or 0 when it is not fed its own
    trained_on: bool
    length: int  # of the right output
    lines: list[str] = field(default_factory=list)
    cut: bool = False


class CheckpointProvider(Provider):
    concurrency = 512
    checkpoint: Checkpoint

    def __init__(self, folder: Path, device: str | None) -> None:
        self.folder, self.device, self.card = folder, device, read_card(folder)
        try:
            with (folder / WEIGHTS_FILE).open("rb") as file:
                self.revision = hashlib.file_digest(file, "sha256").hexdigest()[:10]
        except OSError as error:
            raise InputError(f"{folder} has no weights yet: let its training finish") from error
        self._waiting: list[_Answer] = []
        self._split, self.holds_out = Split.of(self.card), self._holds_out

    @cached_property
    def _training_set(self) -> frozenset[int]:
        """Without the network, as a dry run needs it too."""
        with needs_extra("local", "a checkpoint"):
            from safetensors import SafetensorError, safe_open
        path = self.folder / WEIGHTS_FILE
        try:
            with safe_open(path, "numpy") as file:
                return frozenset(file.get_tensor("training_set").tolist())
        except SafetensorError as error:
            raise InputError(f"{path} is damaged: train again into a new folder") from error

    def _holds_out(self, problem: str) -> bool:
        source = self.card.source(self.card.task.read_term(problem, self.card.notation))
        return self._split.is_unseen(source, self._training_set)

    def preferred_options(self) -> dict[str, Any]:
        options = {"notation", "values", "operators"}
        return self.card.language.model_dump(include=options, exclude_none=True)

    def check(self, cell: Cell) -> None:
        task, language = self.card.task, self.card.language
        styles = ["trace", "direct", *(["step"] if language.target in (1, "trace") else [])]
        notation = language.notation or task.notation_names[0]
        known, asked = language.values, cell.values or task.settings.sampling.values
        if cell.task != task.name:
            needed = f"--task {task.name}"
        elif (cell.notation or task.notation_names[0]) != notation:
            needed = f"--notation {notation}"
        elif cell.symbols != "original":
            needed = "--symbols original"
        elif cell.strategy is not None:
            needed = "--strategy name"
        elif known and not known[0] <= asked[0] <= asked[1] <= known[1]:
            needed = f"--values {known[0]}..{known[1]}"
        elif cell.style not in styles:
            needed = f"--style {' or '.join(styles)}"
        else:
            return
        raise InputError(
            f"checkpoint/{self.folder} was trained for {needed}: run it with those settings"
        )

    async def open(self) -> None:
        with needs_extra("local", "a checkpoint"):
            from icl_harness.networks.checkpoint import load_checkpoint
            from icl_harness.networks.devices import pick_device

            self.checkpoint = load_checkpoint(self.folder, pick_device(self.device))

    async def complete(self, request: Request) -> Reply:
        card, style = self.card, request.cell.style
        is_same = request.task.source.text == card.task.source.text
        if not is_same and _rules(request.task) != _rules(card.task):
            raise FatalError(f"checkpoint/{self.folder} was trained on another {card.task.name}")
        try:
            problem = card.task.read_term(request.problem.input, card.notation)
            source = card.source(problem)
            self.checkpoint.encode(source)
        except InputError as error:
            raise ProviderError(str(error)) from error
        # A network that takes steps is fed its own lines, with room to take twice too many.
        goes_on = isinstance(card.language.target, int) and STYLES[style].asks_for_value
        turns = 2 * sum(1 for _ in trace(problem)) + 2 if goes_on else 0
        answer = _Answer(
            source, turns, self.checkpoint.trained_on(source), len(card.expected(problem))
        )
        self._waiting.append(answer)
        await asyncio.sleep(0)  # the other requests join the batch
        self._answer_all()
        lines = {"direct": answer.lines[-1:], "step": answer.lines[:1]}.get(style, answer.lines)
        return Reply(
            "\n".join(f"= {line}" for line in lines),
            finish="length" if answer.cut and lines[-1] is answer.lines[-1] else "stop",
            notes={"trained_on": answer.trained_on},
        )

    def _answer_all(self) -> None:
        while self._waiting:
            sources = list(dict.fromkeys(tuple(answer.source or ()) for answer in self._waiting))
            longest = max(answer.length for answer in self._waiting)
            outputs = dict(zip(sources, self.checkpoint.predict(sources, longest), strict=True))
            for answer in self._waiting:
                self._advance(answer, *outputs[tuple(answer.source or ())])
            self._waiting = [answer for answer in self._waiting if answer.source]

    def _advance(self, answer: _Answer, tokens: list[str], ended: bool) -> None:
        card, term = self.card, None
        for line in " ".join(tokens).split(f" {NEXT_LINE} "):
            try:
                term = card.notation.parse(line, card.task.sort)
            except InputError:
                term = None
            # Tidy the spacing, but never add or drop a token.
            tidy = line if term is None else card.notation.show(term)
            answer.lines.append(tidy if tidy.replace(" ", "") == line.replace(" ", "") else line)
        answer.source, answer.cut = None, not ended
        if ended and answer.turns and term is not None and not term.is_value:
            answer.cut = True  # unless there is a turn left, and room for the line
            with suppress(InputError):
                self.checkpoint.encode(card.source(term))
                if len(answer.lines) < answer.turns:
                    answer.source = card.source(term)


def _rules(task: Task) -> list[str]:
    return [task.notation("coq").show_rule(rule) for rule in task.rules]


def create(name: str, connection: Connection) -> Provider:
    return CheckpointProvider(Path(name).expanduser(), connection.device)
