"""A grading sheet as an .xlsx workbook."""

import io
from collections.abc import Collection, Iterator, Sequence
from math import ceil
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, NamedStyle, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from icl_harness.problems.cell import STATING_RULES
from icl_harness.reporting.sheets.columns import NUMBERED, TO_FILL, WIDTHS, first_column
from icl_harness.results.human_grades import THINKING_GRADES, grades_for

_CODE = ("id", "examples", "problem", "reference", "reply", *NUMBERED, "counterexample")
_LINE_HEIGHT, _MOST_HEIGHT = 13, 409  # points; Excel allows no higher row
_LONGEST_LIST = 255  # characters; Excel takes a longer drop-down list only from cells

_INSTRUCTIONS = [
    ("How to grade", "Choose a grade in the column human_grade, and write what you like in notes."),
    ("", "You may sort, filter and skip rows. Leave the column id as it is."),
    ("", "In an audit, grade every row: skipping the hard ones would bias the result."),
    ("", "A row shows about 30 lines. Double-click a longer reply to read the rest."),
    ("", "Then save, and run: icl-harness sheet import RUN FILE --grader YOUR_NAME"),
]
_RULES = [
    ("Replies that state rules", "Prose counts, if it leaves no doubt about any case."),
    (
        "correct",
        "They give the reference's result on every input, in any names, order or notation.",
    ),
    ("incorrect", "Some input, shown or not, gets a wrong result, matches no rule, or never ends."),
    (
        "needs_review",
        "You cannot tell. The reply then counts as ungraded, unless another grader decides it.",
    ),
]
_THINKING = [
    ("Thinking", "Grade it apart from the reply. A long text goes on in the next column."),
    (
        "human_thinking_grade",
        "correct if it states nothing false. Otherwise the kind of its first false statement, "
        "even if the model corrects that later, or incorrect if you name no kind.",
    ),
    ("human_thinking_line", "The number of the line with that statement."),
]


def _trace_rubric() -> list[tuple[str, str]]:
    from icl_harness.reporting.taxonomy import KINDS  # slow, and reading a sheet has no use for it

    return [
        (
            "Replies that solve a problem",
            "Name the first error. Where several kinds fit, take the one listed first.",
        ),
        (
            "correct",
            "The answer is right, and no line is false. Skipped steps and another order are fine.",
        ),
        *((kind, meaning) for kind, (_, meaning) in KINDS.items()),
        ("incorrect", "The answer is wrong, and you name no kind."),
        ("needs_review", "You cannot tell."),
        (
            "human_line",
            "The number of the first false line: 3 for the line that begins with L3. "
            "Leave it empty if no line is false.",
        ),
    ]


def _styles() -> Iterator[NamedStyle]:
    line = Side("thin", color="D0D4D9")
    plain: dict[str, Any] = {
        "alignment": Alignment(wrap_text=True, vertical="top"),
        "border": Border(left=line, right=line, top=line, bottom=line),
    }
    dark, pale = PatternFill("solid", fgColor="1F3A5F"), PatternFill("solid", fgColor="FFF9E0")
    yield NamedStyle("heading", Font("Calibri", 10, bold=True, color="FFFFFF"), dark, **plain)
    yield NamedStyle("words", Font("Calibri", 10), **plain)
    yield NamedStyle("terms", Font("Consolas", 9), **plain)
    yield NamedStyle("to fill", Font("Calibri", 10), pale, number_format="@", **plain)


def _append(
    sheet: Any, number: int, texts: Sequence[str], styles: Sequence[str], widths: Sequence[int]
) -> None:
    cells, lines = [], 1
    for text, style, width in zip(texts, styles, widths, strict=True):
        cell = WriteOnlyCell(sheet, text or None)
        cell.style = style
        if text:
            cell.data_type, cell.quotePrefix = "s", True  # text, even after it is edited
        cells.append(cell)
        lines = max(lines, sum(ceil(len(line) * 1.1 / width) or 1 for line in text.split("\n")))
    sheet.row_dimensions[number].height = min(lines * _LINE_HEIGHT + 5, _MOST_HEIGHT)
    sheet.append(cells)


def _width(name: str, texts: Sequence[str]) -> int:
    longest = max(len(line) for text in (name, *texts) for line in text.split("\n"))
    return WIDTHS[name] if name in TO_FILL else min(longest + 5, WIDTHS[first_column(name)])


def _add_sheet(book: Workbook, title: str, widths: Sequence[int]) -> Any:
    sheet = book.create_sheet(title)
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    return sheet


def _offer(sheet: Any, grades: Sequence[str], column: str, rows: int) -> None:
    source = '"' + ",".join(grades) + '"'
    if len(source) > _LONGEST_LIST:
        tab = sheet.parent.create_sheet(f"choices_{column}")
        tab.sheet_state = "hidden"
        for grade in grades:
            tab.append([grade])
        source = f"{tab.title}!$A$1:$A${len(grades)}"
    choices = DataValidation("list", source, allow_blank=True, showErrorMessage=True)
    choices.error = "Choose a grade from the list. The tab rubric explains them."
    choices.add(f"{column}2:{column}{rows + 1}")
    sheet.data_validations.append(choices)


def grading_workbook(header: list[str], grid: list[list[str]], styles: Collection[str]) -> bytes:
    book = Workbook(write_only=True)
    for style in _styles():
        book.add_named_style(style)
    columns = zip(header, zip(*grid, strict=True), strict=True)
    widths, has_traces = [_width(*column) for column in columns], set(styles) != {STATING_RULES}
    sheet = _add_sheet(book, "replies", widths)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{len(grid) + 1}"
    letters = {name: get_column_letter(number) for number, name in enumerate(header, 1)}
    grades = grades_for("trace" if has_traces else "rules")
    _offer(sheet, grades, letters["human_grade"], len(grid))
    if has_thinking := "human_thinking_grade" in letters:
        _offer(sheet, THINKING_GRADES, letters["human_thinking_grade"], len(grid))
    if STATING_RULES not in styles:  # every row shows the same text with line numbers
        sheet.column_dimensions[letters["reply"]].hidden = True
    _append(sheet, 1, header, ["heading"] * len(header), widths)
    looks = [
        "to fill" if n in TO_FILL else "terms" if first_column(n) in _CODE else "words"
        for n in header
    ]
    for number, texts in enumerate(grid, 2):
        _append(sheet, number, texts, looks, widths)

    rubric, number = _add_sheet(book, "rubric", (28, 100)), 0
    for part in (
        _INSTRUCTIONS,
        _RULES * (STATING_RULES in styles),
        _trace_rubric() if has_traces else [],
        _THINKING if has_thinking else [],
    ):
        for index, texts_of_row in enumerate(part):
            number += 1
            _append(rubric, number, texts_of_row, ["words" if index else "heading"] * 2, (28, 100))
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
