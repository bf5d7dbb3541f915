"""Transcripts that came with the replies, in the columns `claims` and `thinking_claims`."""

from collections.abc import Iterable
from pathlib import Path

from icl_harness.checking.transcribing import transcript_of
from icl_harness.files import write_atomically
from icl_harness.problems.cell import Cell
from icl_harness.reading.markup import split_lines
from icl_harness.records import Problem, Reply, Transcript
from icl_harness.running.journal import as_json
from icl_harness.running.run_folder import MANIFEST, CellEntry
from icl_harness.running.run_writer import RunWriter
from icl_harness.running.transcripts.store import FOLDER, GIVEN, NO_TASK, Text, piece_name

_CELL = Cell(task=NO_TASK, model=GIVEN)


def _all_lines(text: Text) -> range:
    return range(1, max(len(split_lines(text.content)), 1) + 1)


def as_transcript(text: Text, claims: str) -> Transcript:
    return transcript_of(GIVEN, [(_all_lines(text), Reply(claims))])


def store_given(run: Path, given: Iterable[tuple[Text, str]]) -> None:
    """Each text comes with its transcript as JSON. That replaces one that was given earlier."""
    if pieces := {piece_name(text, _all_lines(text)): claims for text, claims in given}:
        with _GivenWriter(run / FOLDER) as writer:
            writer.add(pieces)


class _GivenWriter(RunWriter):
    def add(self, pieces: dict[str, str]) -> None:
        self.manifest.cells.pop(_CELL.id, None)  # it becomes the reader that was named last
        self.manifest.cells[_CELL.id] = CellEntry(settings=_CELL, samples=1)
        write_atomically(self.path / MANIFEST, self.manifest.model_dump_json(indent=2))
        stored = {
            sample.problem.input: sample.outcome.text
            for sample in self.samples()
            if sample.cell == _CELL and isinstance(sample.outcome, Reply)
        }
        new = (name for name, claims in pieces.items() if stored.get(name) != claims)
        for index, name in enumerate(new, max(self.problems[_CELL.id], default=-1) + 1):
            self._problem_journal.append(Problem(_CELL.id, index, name, "", (), 0, 0))
            place = {"cell": _CELL.id, "problem": index, "sample": 0, "cost": 0.0}
            self._reply_journal.append(place | as_json(Reply(pieces[name])))
