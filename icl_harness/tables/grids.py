"""Rows of cells under a header, as CSV files and spreadsheets hold them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from icl_harness.errors import InputError

_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|ERROR!|DIV/0!)|Err:\d{3}")


@dataclass(frozen=True)
class Row:
    where: str  # such as "row 7", for messages
    cells: dict[str, Any]  # by column name, as `column_name` writes it
    fault: str | None = None  # why the row cannot be trusted


class NoHeaderError(InputError):
    """No row names the required columns."""

    def __init__(self, required: Collection[str], grid: Iterable[Iterable[str]] = ()) -> None:
        rows = ([name for name in map(column_name, cells) if name] for cells in grid)
        likeliest = next((names for names in rows if len(names) > 1), [])
        found = ", ".join(name[:30] for name in likeliest[:20])
        self.missing = [name for name in required if name not in likeliest] or list(required)
        self.cause = f"no header row or JSON object names {' and '.join(self.missing)}"
        self.cause += f" (found: {found})" if found else ""


def column_name(header: object) -> str:
    """`Finish Reason`, `finish-reason` and `finishReason` are all `finish_reason`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", str(header))
    return "_".join(re.findall(r"[^\W_]+", spaced)).lower()


def is_header(cells: Iterable[object], required: Collection[str]) -> bool:
    return set(required) <= set(map(column_name, cells))


def csv_rows(
    lines: Iterator[str], separator: str, first: int, required: Collection[str]
) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=True)
    return named_rows(_csv_cells(reader, first), required, first)


def _csv_cells(reader: Iterator[list[str]], number: int) -> Iterator[list[str]]:
    try:
        for cells in reader:
            yield cells
            number += 1
    except csv.Error as error:
        raise InputError(
            f'row {number} has a stray or unclosed quote: inside a quoted cell, write " as ""'
        ) from error


def named_rows(
    grid: Iterable[list[str]], required: Collection[str], first: int = 1
) -> Iterator[Row]:
    """Rows of cells under the first row that names the required columns."""
    names: list[str] | None = None
    for number, cells in enumerate(grid, first):
        if is_header((cell for cell in cells if len(cell) < 100), required):
            names = [column_name(cell) for cell in cells]
            if twice := [name for name in required if names.count(name) > 1]:
                raise InputError(f"row {number} names two columns `{twice[0]}`: remove one")
        elif names is not None and any(cell.strip(" \t\n\x1a\xa0`") for cell in cells):
            # An apostrophe before `=` is how a spreadsheet is told that a cell is no formula.
            values = [cell[1:] if re.match(r"'[=+\-@]", cell) else cell for cell in cells]
            named = dict(zip(names, values, strict=False))
            fault = None
            if any(map(str.strip, cells[len(names) :])):
                fault = (
                    "it has more cells than the header: put quotes around a cell with a separator"
                )
            elif any(_SPREADSHEET_ERROR.fullmatch(named.get(name, "")) for name in required):
                fault = "a spreadsheet took a cell for a formula: import that column as text"
            yield Row(f"row {number}", named, fault)
