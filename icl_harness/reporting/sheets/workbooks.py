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
from icl_harness.results.human_grades import grades_for

# Every column that a sheet can have, with its greatest width. What a grader needs comes first.
WIDTHS = {"id": 18, "examples": 48, "problem": 30, "reference": 36, "reply": 70}
WIDTHS |= {"human_grade": 18, "notes": 26, "automatic_grade": 19, "counterexample": 24}
WIDTHS |= {"explanation": 40, "task": 18, "model": 24}
_CODE, _TO_FILL = (
    ("id", "examples", "problem", "reference", "reply", "counterexample"),
    ("human_grade", "notes"),
)
_LINE_HEIGHT, _MOST_HEIGHT = 13, 409  # points; Excel allows no higher row

_INSTRUCTIONS = [
    ("How to grade", "Choose a grade in the column human_grade, and write what you like in notes."),
    ("", "You may sort, filter and skip rows. Leave the column id as it is."),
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
    return WIDTHS[name] if name in _TO_FILL else min(longest + 5, WIDTHS[name])


def _add_sheet(book: Workbook, title: str, widths: Sequence[int]) -> Any:
    sheet = book.create_sheet(title)
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    return sheet


def grading_workbook(header: list[str], grid: list[list[str]], styles: Collection[str]) -> bytes:
    book = Workbook(write_only=True)
    for style in _styles():
        book.add_named_style(style)
    columns = zip(header, zip(*grid, strict=True), strict=True)
    widths, has_traces = [_width(*column) for column in columns], set(styles) != {STATING_RULES}
    sheet = _add_sheet(book, "replies", widths)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{len(grid) + 1}"
    grades = ",".join(grades_for("trace" if has_traces else "rules"))
    choices = DataValidation("list", f'"{grades}"', allow_blank=True, showErrorMessage=True)
    choices.error = "Choose a grade from the list. The tab rubric explains them."
    column = get_column_letter(header.index("human_grade") + 1)
    choices.add(f"{column}2:{column}{len(grid) + 1}")
    sheet.data_validations.append(choices)
    _append(sheet, 1, header, ["heading"] * len(header), widths)
    looks = ["to fill" if n in _TO_FILL else "terms" if n in _CODE else "words" for n in header]
    for number, texts in enumerate(grid, 2):
        _append(sheet, number, texts, looks, widths)

    rubric, number = _add_sheet(book, "rubric", (28, 100)), 0
    for part in (
        _INSTRUCTIONS,
        _RULES * (STATING_RULES in styles),
        _trace_rubric() if has_traces else [],
    ):
        for index, texts_of_row in enumerate(part):
            number += 1
            _append(rubric, number, texts_of_row, ["words" if index else "heading"] * 2, (28, 100))
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
