"""A run as a sheet for a person to grade, and the grades in a sheet that comes back."""

import csv
import io
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError
from icl_harness.files import write_atomically, writing
from icl_harness.records import Reply
from icl_harness.reporting.excerpts import clipped
from icl_harness.reporting.sheets import workbooks
from icl_harness.results.human_grades import Entry, grades_for, reply_id
from icl_harness.results.scoring import Scored, score
from icl_harness.running.run_folder import RunFolder
from icl_harness.tables import Row, column_name, read_rows

_REQUIRED = ("id", "human_grade")
_HIDDEN_WHEN_BLIND = ("model", "automatic_grade", "counterexample", "explanation")
_CELL_CHARACTERS = 15_000  # Excel's limit is 32,767, and it counts an emoji as two
_UNWRITABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)
_HEDGE = re.compile(r"[^\w\s.'\"-]")  # as in `correct?`, `~correct` and `(correct)`
# A spreadsheet reads a formula after one of these signs, and a number or a date in the rest.
_NOT_LEFT_AS_TEXT = re.compile(r"\s*(?:[=+\-@']|[\W\deE]+$|(?:true|false)\s*$)", re.IGNORECASE)


def export_sheet(run: RunFolder, path: Path, *, blind: bool = False) -> int:
    """Returns the number of rows."""
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"a sheet's name ends in .xlsx or .csv, and {path.name} does not")
    if any(entry.settings.intervention for entry in run.manifest.cells.values()):
        raise InputError("a sheet holds whole replies, and `intervene` began these: use `report`")
    _refuse_to_overwrite(path)
    cells = {cell: place for place, cell in enumerate(run.manifest.cells)}
    placed = {}
    for scored in score(run):
        if isinstance(reply := scored.sample.outcome, Reply):
            cell, problem, sample = scored.sample.key
            placed[cells[cell], problem, sample] = _row(scored, reply, run)
    if not placed:
        raise InputError(f"{run.path} has no replies yet")
    # An id is a hash, so its order is a shuffle that is the same for every grader.
    rows = [row for _, row in sorted(placed.items(), key=lambda p: p[1]["id"] if blind else p[0])]
    filled = {name for row in rows for name in row} - set(_HIDDEN_WHEN_BLIND if blind else ())
    header = [name for name in workbooks.WIDTHS if name in filled]
    grid = [[_writable(row.get(name, "")) for name in header] for row in rows]
    if path.suffix.lower() == ".csv":
        content = _as_csv([header, *grid])
    else:
        styles = {entry.settings.style for entry in run.manifest.cells.values()}
        content = workbooks.grading_workbook(header, grid, styles)
    with writing(path):
        write_atomically(path, content)
    return len(rows)


def _refuse_to_overwrite(path: Path) -> None:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        is_used = any(
            _text(row, "human_grade") or _text(row, "notes") or row.fault
            for row in read_rows(path, _REQUIRED)
        )
    except InputError as error:
        raise InputError(f"{path} exists, and is no grading sheet: choose another name") from error
    if is_used:
        raise InputError(f"{path} has grades or notes in it: choose another name")


def _row(scored: Scored, reply: Reply, run: RunFolder) -> dict[str, str]:
    cell, problem = scored.sample.cell, scored.sample.problem
    row = {
        "id": reply_id(scored.sample),
        "task": cell.task if cell.states_rules else f"{cell.task} ({cell.style})",
        "model": cell.model,
        "reply": reply.text + "\n[cut by the token limit]" * (reply.finish == "length"),
        "automatic_grade": scored.automatic_grade,
        "explanation": scored.explanation or "",
        "human_grade": "",
        "notes": "",
    }
    if scored.rules is not None:
        found = scored.rules.counterexample
        shown = {"examples": problem.input, "reference": problem.answer}
        return row | shown | {"counterexample": found.input if found else ""}
    reference = f"= {problem.answer}"
    if problem.reference_tokens < _CELL_CHARACTERS:
        task = run.task(cell.task)
        notation = task.notation_for(cell)
        reference = STYLES[cell.style].reference(task.read_term(problem.input, notation), notation)
    return row | {"problem": problem.input, "reference": reference}


def _writable(text: str) -> str:
    text = _UNWRITABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return clipped(text, _CELL_CHARACTERS)


def _as_csv(grid: Iterable[list[str]]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerows(["'" * bool(_NOT_LEFT_AS_TEXT.match(c)) + c for c in cells] for cells in grid)
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel assumes Windows text


def _text(row: Row, column: str) -> str:
    value = row.cells.get(column)
    return "" if value is None else str(value).strip(" \t\r\n\xa0\u200b\ufeff\x1a")


def read_grades(run: RunFolder, path: Path) -> dict[str, Entry]:
    """All of a sheet's grades and notes by id, or else an error that names the first bad row."""
    styles = {reply_id(s): s.cell.style for s in run.samples() if isinstance(s.outcome, Reply)}
    entries: dict[str, Entry] = {}
    places: dict[str, str] = {}
    for row in read_rows(path, _REQUIRED):
        written, notes = _text(row, "human_grade"), _text(row, "notes")
        name, grade = column_name(_text(row, "id")).replace("_", ""), column_name(written)
        # Editors drop the empty cells at the end of a row.
        fault = row.fault if row.fault != "it has no `human_grade`" else None
        if not (fault or written or name in styles or re.fullmatch(r"r[0-9a-f]{6,}", name)):
            continue  # a remark or a total under the table
        if name not in styles:
            fault = fault or f"`{_text(row, 'id')[:40]}` is no id of a reply in {run.path}"
        elif written and (grade not in grades_for(styles[name]) or _HEDGE.search(written)):
            allowed = grades_for(styles[name])
            meant = get_close_matches(grade, allowed, 1, 0.75) if len(allowed) > 3 else []
            fault = fault or f"`{written[:40]}` is no grade: write {', '.join(meant or allowed)}"
        elif written and name in places and entries[name].grade != grade:
            fault = fault or f"{places[name]} gives the same id another grade"
        if fault:
            raise InputError(f"{path}, {row.where}: {fault}. Nothing was imported.")
        if written or notes:
            old = entries.get(name, Entry())
            entries[name] = Entry(grade=grade or old.grade, notes=notes or old.notes)
            places |= {name: row.where} if written else {}
    if not entries:
        raise InputError(f"{path} has no grades: fill in the column human_grade, and save it")
    return entries
