"""The grades in a sheet that comes back."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from icl_harness.errors import InputError
from icl_harness.pages.text import counted
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Reply
from icl_harness.reporting.sheets import columns
from icl_harness.reporting.sheets.columns import text_in
from icl_harness.results.human_grades import (
    ENDINGS,
    THINKING_GRADES,
    UNSURE,
    Entry,
    grades_for,
    reply_id,
    typed_id,
)
from icl_harness.results.scoring import score
from icl_harness.running.run_folder import RunFolder
from icl_harness.tables import Row, column_name, read_rows

_HEDGE = re.compile(r"[^\w\s.'\"-]")  # as in `correct?`, `~correct` and `(correct)`
_LINE = re.compile(r"'?(?:line|l|#)?\s*(\d{1,9})(?:[.,]0{0,2}|:)?", re.IGNORECASE)
_NO_LINE = re.compile(r"|[-–—]|-1|0|n/?a|nan|none|null", re.IGNORECASE)
_LIKE_A_GRADE = re.compile(r"human|grade|line(?![a-z])")
_WITHOUT_FALSE_LINE = ("correct", *ENDINGS)


class Sheet(NamedTuple):
    entries: dict[str, Entry]  # by id, of the rows that have a grade or a note
    ids: set[str]  # of all its rows
    is_blind: bool
    ignored: set[str]  # columns that seem to hold grades, but under a name that we do not know


class Overruled(NamedTuple):
    """Replies whose answer the checker read and found wrong, or whose rules it disproved."""

    called_correct: int
    graded: int


class _Gradable(NamedTuple):
    style: str
    lines: int
    thinking_lines: int


def read_sheet(run: RunFolder, path: Path) -> Sheet:
    """All of it, or else an error that names the first bad row."""
    replies = {
        reply_id(sample): _Gradable(sample.cell.style, *map(_line_count, parts_of(sample.outcome)))
        for sample in run.samples()
        if isinstance(sample.outcome, Reply)
    }
    entries: dict[str, Entry] = {}
    places: dict[str, str] = {}
    ids, filled = set[str](), set[str]()
    for row in read_rows(path, columns.REQUIRED):
        name = typed_id(text_in(row, "id"))
        # Editors drop the empty cells at the end of a row.
        fault = row.fault if row.fault != "it has no `human_grade`" else None
        is_graded = text_in(row, "human_grade") or text_in(row, "human_thinking_grade")
        if not (fault or is_graded or re.fullmatch(r"r[0-9a-f]{6,}", name)):
            continue  # a remark or a total under the table
        try:
            if fault or name not in replies:
                raise InputError(
                    fault or f"`{text_in(row, 'id')[:40]}` is no id of a reply in {run.path}"
                )
            entry = _entry(row, replies[name])
            if name in entries and entries[name].contradicts(entry):
                raise InputError(f"{places[name]} gives the same id another grade or line")
        except InputError as error:
            raise InputError(f"{path}, {row.where}: {error}. Nothing was imported.") from None
        ids.add(name)
        filled.update(column for column in row.cells if text_in(row, column))
        if entry != Entry():
            entries[name], places[name] = entries.get(name, Entry()).updated(entry), row.where
    if not entries:
        raise InputError(f"{path} has no grades: fill in the column human_grade, and save it")
    ignored = set(filter(_LIKE_A_GRADE.search, filled)) - set(columns.WIDTHS)
    return Sheet(entries, ids, "automatic_grade" not in filled, ignored)


def _line_count(text: str) -> int:
    return len(split_lines(text.rstrip())) if text.strip() else 0


def _entry(row: Row, reply: _Gradable) -> Entry:
    grade, line = _grade(row, *columns.OF_REPLY, grades_for(reply.style), reply.lines)
    entry = Entry(grade=grade, line=line, notes=text_in(row, "notes"))
    grade_column, line_column = columns.OF_THINKING
    grade, line = _grade(row, grade_column, line_column, THINKING_GRADES, reply.thinking_lines)
    if not reply.thinking_lines:  # a grade that was filled down the column says nothing of it
        return entry
    if grade not in (None, "correct", UNSURE) and line is None:
        raise InputError(
            f"the thinking is graded {grade}: give its first false line in {line_column}"
        )
    return entry.updated(Entry(thinking_grade=grade, thinking_line=line))


def _grade(
    row: Row, grade_column: str, line_column: str, allowed: Sequence[str], lines: int
) -> tuple[str | None, int | None]:
    written, written_line = text_in(row, grade_column), text_in(row, line_column)
    grade = column_name(written)
    if written and (grade not in allowed or _HEDGE.search(written)):
        meant = get_close_matches(grade, allowed, 1, 0.75) if len(allowed) > 3 else []
        raise InputError(
            f"`{written[:40]}` is no grade for {grade_column}: write {', '.join(meant or allowed)}"
        )
    # A 0 beside an error could be a line that was counted from 0.
    is_first_from_zero = written_line == "0" and grade not in ("", UNSURE, *_WITHOUT_FALSE_LINE)
    if _NO_LINE.fullmatch(written_line) and not is_first_from_zero:
        return grade or None, None
    if not (number := _LINE.fullmatch(written_line)):
        raise InputError(
            f"`{written_line[:40]}` in {line_column} is no line number: "
            "write the number of the first false line alone, such as 3"
        )
    line = int(number[1])
    if not grade:
        raise InputError(f"it has a {line_column} but no {grade_column}: give a grade too")
    if grade in _WITHOUT_FALSE_LINE:
        raise InputError(
            f"the grade {grade} says that no line is false, but {line_column} is {line}: "
            "change the grade, or empty that cell"
        )
    if not 1 <= line <= lines:
        raise InputError(
            f"{line_column} is {line}, but the text has {counted(lines, 'line')}, counted from 1: "
            "give the number that stands before the false line"
        )
    return grade, line


def overruled(run: RunFolder, entries: Mapping[str, Entry]) -> Overruled:
    if not any(entry.grade == "correct" for entry in entries.values()):
        return Overruled(0, 0)
    disproved = (
        reply_id(scored.sample)
        for scored in score(run)
        if (scored.rules and scored.rules.grade == "incorrect")
        or (scored.automatic and scored.automatic.answer and not scored.automatic.answer_correct)
    )
    grades = [entries[name].grade for name in disproved if name in entries and entries[name].grade]
    return Overruled(grades.count("correct"), len(grades))
