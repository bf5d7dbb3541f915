"""The transcripts that a run holds, found by the text that they are of."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from icl_harness.checking.transcribing import entries_of, transcript_of
from icl_harness.problems.cell import Cell, Setup, digest
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Reply, Transcript
from icl_harness.running.budget import Budget
from icl_harness.running.run_folder import (
    LEDGER,
    MANIFEST,
    PROBLEMS,
    RunFolder,
    Sample,
    Transcripts,
)

FOLDER = "transcripts"
NO_TASK = "transcripts"  # the `task` of a reader's cell, whose texts may be of many tasks
GIVEN = "the claims column"  # in the place of a reader's name
_PIECE = re.compile(r"(\w+):(\d{1,9})-(\d{1,9})")


class Text(NamedTuple):
    """The visible part of a reply, or its thinking."""

    hash: str
    content: str
    is_thinking: bool


def texts_of(setup: Setup, problem: str, reply: Reply) -> tuple[Text, Text]:
    """The same words say something else of another problem, so that is part of the hash."""
    about = [setup.task, setup.notation, setup.symbols, problem]
    visible, thinking = parts_of(reply)
    return (
        Text(digest([*about, "reply", visible], 32), visible, False),
        Text(digest([*about, "thinking", thinking], 32), thinking, True),
    )


def piece_name(text: Text, lines: range) -> str:
    return f"{text.hash}:{lines[0]}-{lines[-1]}"


class Reader(NamedTuple):
    """What a transcript is stored under, besides its text. Other settings of the call are not."""

    model: str
    prompt_version: str | None

    @classmethod
    def of(cls, cell: Cell) -> "Reader":
        return cls(cell.model, cell.inputs)


_Pieces = dict[range, Reply | None]  # by their lines; None for a failed call


class TranscriptStore:
    def __init__(self, run: Path) -> None:
        self.folder = RunFolder(run / FOLDER)
        self._texts: dict[tuple[str, Reader], _Pieces] = {}  # by the text's hash
        self._readers: list[Reader] = []  # the one that was named last comes first
        self.costs: dict[str, float | None] = {}  # by reader; None where it is unknown
        if (self.folder.path / MANIFEST).exists():
            cells = reversed(self.folder.manifest.cells.values())
            self._readers = list(dict.fromkeys(Reader.of(entry.settings) for entry in cells))
            for sample in self.folder.samples():
                self._add(sample)

    def __bool__(self) -> bool:
        return bool(self._texts)

    @property
    def most_spent(self) -> float:
        """As a budget counts it, with the calls that may have been billed and gave no reply."""
        return sum(filter(None, self.costs.values())) + Budget(None, self.folder.path / LEDGER).lost

    def _add(self, sample: Sample) -> None:
        so_far, cost = self.costs.get(sample.cell.model, 0.0), sample.cost
        self.costs[sample.cell.model] = None if so_far is None or cost is None else so_far + cost
        if not (named := _PIECE.fullmatch(sample.problem.input)):
            self.folder.damaged_lines.add((PROBLEMS, sample.problem.index + 1))
            return
        pieces = self._texts.setdefault((named[1], Reader.of(sample.cell)), {})
        lines = range(int(named[2]), int(named[3]) + 1)
        reply = sample.outcome if isinstance(sample.outcome, Reply) else None
        if lines not in pieces or entries_of(reply) is not None:
            pieces[lines] = reply

    def has_whole(self, reader: Reader, text: Text, lines: range) -> bool:
        return entries_of(self._texts.get((text.hash, reader), {}).get(lines)) is not None

    def has_given(self, text: Text, claims: str) -> bool:
        pieces = self._texts.get((text.hash, Reader(GIVEN, None)), {})
        return any(reply and reply.text == claims for reply in pieces.values())

    def of_reply(self, setup: Setup, problem: str, reply: Reply) -> Transcripts:
        if not self:
            return Transcripts()
        return Transcripts(*map(self.of_text, texts_of(setup, problem, reply)))

    def of_text(self, text: Text) -> Transcript | None:
        """That of the reader that was named last, unless an earlier one left less of it out."""
        return min(self._candidates(text), key=lambda own: len(own.missing_lines), default=None)

    def _candidates(self, text: Text) -> Iterator[Transcript]:
        for reader in self._readers:
            if not (pieces := self._texts.get((text.hash, reader))):
                continue
            lines = split_lines(text.content)
            own = [(range(r.start, min(r.stop, len(lines) + 1)), pieces[r]) for r in pieces]
            transcript = transcript_of(reader.model, sorted(own, key=lambda own: own[0].start))
            # A piece may never have been sent, as when the budget ran out.
            written = {number for number, line in enumerate(lines, 1) if line.strip()}
            unsent = written.difference(*(piece for piece, _ in own))
            yield replace(transcript, missing_lines=(transcript.missing_lines & written) | unsent)
