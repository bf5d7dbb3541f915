"""A run whose replies came from files. `docs/integrations.md` says which rows count as new."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from icl_harness.errors import InputError
from icl_harness.files import write_atomically
from icl_harness.languages import PROGRAMS, Source
from icl_harness.problems import trust
from icl_harness.problems.cell import Cell, digest
from icl_harness.problems.program_tables import joined
from icl_harness.problems.sources import code_of, may_run
from icl_harness.records import Failure, Problem, Reply
from icl_harness.running.journal import as_json
from icl_harness.running.run_folder import MANIFEST, REPLIES, CellEntry, Manifest, SampleKey
from icl_harness.running.run_writer import RunWriter

IMPORTED = "imported"  # the `inputs` of such a cell, so that no plan can name it or add to it
UNKNOWN_LIMIT = 0  # the `max_tokens` of its problems

_STANDARD_INPUT = "-"

_Line = dict[str, Any]  # of `replies.jsonl`


def is_imported(cell: Cell) -> bool:
    return cell.inputs == IMPORTED


def rows_left_out(manifest: Manifest) -> dict[str, int]:
    """By file: how many of its rows did not show what was asked."""
    return {file: count for file, count in manifest.spec.get("left_out", {}).items() if count}


@dataclass(frozen=True, slots=True)
class ImportedRow:
    cell: Cell
    problem: Problem  # its index is not settled yet
    outcome: Reply | Failure
    id: str | None
    position: int  # in its file, from 1


class ImportWriter(RunWriter):
    def add(
        self,
        file: str,
        rows: Sequence[ImportedRow],
        parts: Mapping[str, Iterable[Source]],
        left_out: int,
    ) -> int:
        """Store the rows that the run lacks, and say how many they were."""
        self._refuse_other_run()
        tasks = {name: self._whole_task(name, sources) for name, sources in parts.items()}
        new_problems: list[Problem] = []
        lines = self._lines(file, rows, new_problems)
        stored = [line for _, line in self._rows(REPLIES)]
        new, repeated = _not_stored(lines, stored, file)
        _number(new, stored, repeated)
        manifest = self.manifest
        manifest.tasks |= tasks
        by_file = manifest.spec.setdefault("left_out", {})
        if new or file in by_file:  # a mere copy of a file leaves no trace
            by_file[file] = left_out
        for row in rows:
            manifest.cells.setdefault(row.cell.id, CellEntry(settings=row.cell, samples=0))
        for line in new:
            entry = manifest.cells[line["cell"]]
            entry.samples = max(entry.samples, line["sample"] + 1)
        write_atomically(self.path / MANIFEST, manifest.model_dump_json(indent=2))
        for problem in new_problems:
            self._problem_journal.append(problem)
        for line in new:
            self._reply_journal.append(line)
        return len(new)

    def _refuse_other_run(self) -> None:
        if not all(is_imported(entry.settings) for entry in self.manifest.cells.values()):
            raise InputError(
                f"{self.path} holds replies that icl-harness asked for: choose another --out, "
                "and give both folders to `report` to compare them"
            )

    def _whole_task(self, name: str, parts: Iterable[Source]) -> Source:
        """Tables of programs are joined, with each other and with what the run holds."""
        stored = [self.manifest.tasks[name]] if name in self.manifest.tasks else []
        if (source := joined([*stored, *parts])) is None:
            raise InputError(f"{self.path} holds another task called {name}: change --out")
        if all(may_run(name, each) for each in stored) and source.language == PROGRAMS:
            trust.remember(code_of(name, source))
        return source

    def _lines(
        self, file: str, rows: Iterable[ImportedRow], new_problems: list[Problem]
    ) -> list[_Line]:
        """A line for each row, with no sample number yet. Another prompt is another problem."""
        indices = {
            (problem.cell, problem.input, problem.messages): index
            for problems in self.problems.values()
            for index, problem in problems.items()
        }
        counts = Counter({cell: max(own, default=-1) + 1 for cell, own in self.problems.items()})
        lines = []
        for row in rows:
            cell, asked = row.cell.id, (row.cell.id, row.problem.input, row.problem.messages)
            if asked not in indices:
                indices[asked] = counts[cell]
                new_problems.append(replace(row.problem, index=counts[cell]))
                counts[cell] += 1
            origin = {"file": file, "position": row.position, "row_id": row.id}
            place = {"cell": cell, "problem": indices[asked], "sample": None}
            lines.append(place | as_json(row.outcome) | origin | {"cost": 0.0})
        return lines


def _content(line: _Line) -> str:
    names = ("cell", "problem", "row_id", "text", "thinking", "finish")
    return digest([line.get(name) for name in names], 32)


def _key(line: _Line) -> SampleKey:
    return line["cell"], line["problem"], line["sample"]


def _replies(lines: Iterable[_Line]) -> Counter[str]:
    return Counter(_content(line) for line in lines if "error" not in line)


def _not_stored(
    lines: Sequence[_Line], stored: Sequence[_Line], file: str
) -> tuple[list[_Line], set[SampleKey]]:
    """The new lines, and the samples that the others repeat.

    Two files of one model can hold the same reply, most often a right one, and each must count.
    So a line only repeats one of the same file, or of a file that this one copies or extends.
    """
    by_file: dict[str, list[_Line]] = defaultdict(list)
    for line in stored:
        by_file[line["file"]].append(line)
    replies = _replies(lines)
    is_all_stored = replies <= _replies(stored)
    unmatched: dict[str, list[SampleKey]] = defaultdict(list)
    for name, own in by_file.items():
        is_same_file = name == file and file != _STANDARD_INPUT
        if is_same_file or is_all_stored or _replies(own) <= replies:
            for line in own:
                unmatched[_content(line)].append(_key(line))
    new, repeated = [], set()
    for line in lines:
        if equals := unmatched.get(_content(line)):
            repeated.add(equals.pop())
        else:
            new.append(line)
    return new, repeated


def _number(new: Iterable[_Line], stored: Sequence[_Line], repeated: set[SampleKey]) -> None:
    """Give each line its sample. A reply takes the place of a failed call that it makes up for."""
    taken = repeated | {_key(line) for line in stored if "error" not in line}
    counts = Counter[tuple[str, int]]()
    vacant: dict[tuple[str, int, str | None], list[int]] = defaultdict(list)
    for line in stored:
        cell, problem, sample = _key(line)
        counts[cell, problem] = max(counts[cell, problem], sample + 1)
        if _key(line) not in taken:
            vacant[cell, problem, line["row_id"]].append(sample)
    for line in new:
        cell, problem = line["cell"], line["problem"]
        if "error" not in line and (places := vacant[cell, problem, line["row_id"]]):
            line["sample"] = places.pop()
        else:
            line["sample"] = counts[cell, problem]
            counts[cell, problem] += 1
