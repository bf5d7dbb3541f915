"""A run's replies as a sheet for a person to grade."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from icl_harness.errors import InputError, LimitError
from icl_harness.files import write_atomically, writing
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Reply
from icl_harness.reporting.excerpts import clipped
from icl_harness.reporting.sheets import columns, workbooks
from icl_harness.results.human_grades import reply_id
from icl_harness.results.scoring import Scored, score
from icl_harness.results.stored_answers import as_asked
from icl_harness.running.run_folder import RunFolder
from icl_harness.tables import read_rows

_CELL_CHARACTERS = 15_000  # Excel's limit is 32,767, and it counts an emoji as two
_MOST_CELLS = 20  # for one numbered text
_CUT = "\n[cut by the token limit]"
_UNWRITABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)
# A spreadsheet reads a formula after one of these signs, and a number or a date in the rest.
_NOT_LEFT_AS_TEXT = re.compile(r"\s*(?:[=+\-@']|[\W\deE]+$|(?:true|false)\s*$)", re.IGNORECASE)


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(
            f"a sheet's name ends in .xlsx or .csv, and {path.name} does not: change its ending"
        )
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}. Make it first")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        is_used = any(
            row.fault or any(columns.text_in(row, name) for name in columns.TO_FILL)
            for row in read_rows(path, columns.REQUIRED)
        )
    except InputError as error:
        raise InputError(f"{path} exists, and is no grading sheet: choose another name") from error
    if is_used:
        raise InputError(
            f"{path} has grades or notes in it, which would be lost: choose another name"
        )


def gradable(run: RunFolder) -> list[Scored]:
    """The run's replies, in the order of its cells. A failed call has nothing to grade."""
    if any(entry.settings.intervention for entry in run.manifest.cells.values()):
        raise InputError(
            f"{run.path} was made by `intervene`, so the model wrote only a part of each reply. "
            "A sheet needs whole replies: use `report` on this run"
        )
    replies = [scored for scored in score(run) if isinstance(scored.sample.outcome, Reply)]
    if not replies:
        raise InputError(
            f"{run.path} has no replies yet: repeat the command that made it, to ask for them"
        )
    cells = {cell: place for place, cell in enumerate(run.manifest.cells)}
    return sorted(replies, key=lambda s: (cells[s.sample.problem.cell], s.sample.key))


def write_sheet(run: RunFolder, replies: Sequence[Scored], path: Path, *, blind: bool) -> None:
    rows = [_row(scored, run) for scored in replies]
    names = {name for row in rows for name in row}
    if blind:
        rows.sort(key=lambda row: row["id"])  # a hash, so every grader gets the same shuffle
        names -= set(columns.HIDDEN_WHEN_BLIND)
    header = columns.in_order(names)
    grid = [[_writable(row.get(name, "")) for name in header] for row in rows]
    if path.suffix.lower() == ".csv":
        content = _as_csv([header, *grid])
    else:
        styles = {scored.sample.cell.style for scored in replies}
        content = workbooks.grading_workbook(header, grid, styles)
    with writing(path):
        write_atomically(path, content)


def _row(scored: Scored, run: RunFolder) -> dict[str, str]:
    cell, problem, reply = scored.sample.cell, scored.sample.problem, scored.sample.outcome
    assert isinstance(reply, Reply)
    row = {
        "id": reply_id(scored.sample),
        "task": cell.task if cell.states_rules else f"{cell.task} ({cell.style})",
        "model": cell.model,
        "reply": reply.text + _CUT * (reply.finish == "length"),
        "automatic_grade": scored.automatic_grade,
        "explanation": _automatic_explanation(scored),
        "human_grade": "",
        "notes": "",
    }
    if scored.sample.row_id is not None:
        row["row_id"] = scored.sample.row_id
    if scored.human:
        row["other_grades"] = "\n".join(
            f"{grader}: {entry}. {entry.notes}".rstrip() for grader, entry in scored.human.items()
        )
    if scored.rules is not None:
        found = scored.rules.counterexample
        shown = {"examples": problem.input, "reference": problem.answer}
        return row | shown | {"counterexample": found.input if found else ""}
    posed, reference = problem.input, f"= {problem.answer}"
    if problem.reference_tokens < _CELL_CHARACTERS:
        with suppress(LimitError):
            asked = as_asked(run.task(cell.task), cell, problem.input, problem.answer)
            reference = asked.reference(cell.style)
            posed = asked.notation.pose(asked.term)
    return row | {"problem": posed, "reference": reference} | _lines_to_grade(reply)


def _automatic_explanation(scored: Scored) -> str:
    if (verdict := scored.automatic) is None:
        return scored.explanation or ""
    slip = verdict.thinking and verdict.thinking.error
    return verdict.explanation + (f"\nIn the thinking: {slip.explanation}" if slip else "")


def _lines_to_grade(reply: Reply) -> dict[str, str]:
    text, thinking = parts_of(reply)
    shown = _numbered(text) + _CUT * (reply.finish == "length")
    cells = dict(_spread("numbered_reply", shown)) | dict.fromkeys(columns.OF_REPLY, "")
    if thinking.strip():
        cells |= _spread("numbered_thinking", _numbered(thinking))
        cells |= dict.fromkeys(columns.OF_THINKING, "")
    return cells


def _numbered(text: str) -> str:
    """With the numbers that a verdict gives the lines. Empty ones are counted, but not shown."""
    lines = enumerate(split_lines(text), 1)
    return _escaped("\n".join(f"L{number}: {line}" for number, line in lines if line.strip()))


def _spread(column: str, text: str) -> Iterator[tuple[str, str]]:
    """Over as many cells as it takes, since a slip that a grader cannot see would bias an audit."""
    for number in range(1, _MOST_CELLS + 1):
        end = len(text)
        if end > _CELL_CHARACTERS and number < _MOST_CELLS:
            end = text.rfind("\n", _CELL_CHARACTERS // 2, _CELL_CHARACTERS) + 1 or _CELL_CHARACTERS
        yield column if number == 1 else f"{column}_{number}", text[:end]
        if not (text := text[end:]):
            return


def _escaped(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def _writable(text: str) -> str:
    return clipped(_escaped(text), _CELL_CHARACTERS, _CELL_CHARACTERS)


def _as_csv(grid: Iterable[list[str]]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerows(["'" * bool(_NOT_LEFT_AS_TEXT.match(c)) + c for c in cells] for cells in grid)
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel assumes Windows text
