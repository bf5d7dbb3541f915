"""Streaming the rows of a file as people save it: JSON Lines, JSON or CSV."""

import csv
import io
import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

from icl_harness.errors import InputError
from icl_harness.files import lines_in, reading

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]\ufeff\x1a]|(?://|#)[^\n]*\n|```)*")
_JSON_START = re.compile(r'[\s\[\ufeff]*\{\s*"|\s*\[\s*\]?\s*$')
_NEXT_OBJECT = re.compile(r"\n(?=\ufeff?\{)")
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|ERROR!|DIV/0!)|Err:\d{3}")


@dataclass(frozen=True)
class Row:
    where: str  # such as "row 7", for messages
    cells: dict[str, Any]  # by column name, as `column_name` writes it
    fault: str | None = None  # why the row cannot be trusted


def column_name(header: object) -> str:
    """`Finish Reason`, `finish-reason` and `finishReason` are all `finish_reason`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", str(header))
    return "_".join(re.findall(r"[^\W_]+", spaced)).lower()


def read_rows(path: Path, required: Collection[str]) -> Iterator[Row]:
    """The rows of a file, or of standard input for `-`. A faulty row does not end the stream."""
    stdin = nullcontext(cast(io.BufferedReader, sys.stdin.buffer))
    with reading(path), stdin if str(path) == "-" else path.open("rb") as binary:
        if binary.peek(4).startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            raise InputError(f"{path} is a workbook or an archive: save it as CSV or JSON Lines")
        try:
            for row in _rows_in(lines_in(binary), required):
                missing = [name for name in required if name not in row.cells]
                yield (
                    Row(row.where, row.cells, f"it has no `{missing[0]}`")
                    if missing and not row.fault
                    else row
                )
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


def _rows_in(lines: Iterator[str], required: Collection[str]) -> Iterator[Row]:
    above: list[str] = []
    for line in islice(lines, _LINES_ABOVE_HEADER):
        if _JSON_START.match(line) or line.strip() == "{":
            return _json_rows(line, lines, len(above) + 1, required)
        for separator in _SEPARATORS:
            if _is_header(line.split(separator), required):
                return _csv_rows(chain([line], lines), separator, len(above) + 1, required)
        above.append(line)
    if not any(map(str.strip, above)):
        raise InputError("the file is empty")
    raise InputError(f"no header row or JSON object names {' and '.join(required)}: add one")


def _is_header(cells: Iterable[object], required: Collection[str]) -> bool:
    return set(required) <= set(map(column_name, cells))


def _csv_rows(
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
        if _is_header((cell for cell in cells if len(cell) < 100), required):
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


def _json_rows(
    buffer: str, lines: Iterator[str], line: int, required: Collection[str]
) -> Iterator[Row]:
    """Objects one after another, whether on lines of their own or in an array."""
    decoder, at = json.JSONDecoder(), 0
    while True:
        gap = _BETWEEN_OBJECTS.match(buffer, at)
        assert gap is not None
        start = gap.end()
        where = "line " + str(line + buffer.count("\n", at, start))
        try:
            value, end = decoder.raw_decode(buffer, start)
            rows = list(_objects_in(value, where, required))
        except (ValueError, RecursionError) as error:
            # The object is broken if another begins after it. If not, it may just be incomplete.
            following = _NEXT_OBJECT.search(buffer, start)
            if following is None and (more := [*islice(lines, buffer.count("\n", at) + 1)]):
                buffer, at = "".join([buffer[at:], *more]), 0
                continue
            if start == len(buffer):
                return
            end = following.end() if following else len(buffer)
            cause = getattr(error, "msg", "nested or long beyond reason").removesuffix(" at")
            rest = (
                ""
                if following or "\n" not in buffer[start:].strip()
                else ", and nothing after it was read"
            )
            rows = [Row(where, {}, f"it is not valid JSON ({cause}){rest}")]
        yield from rows
        line, at = line + buffer.count("\n", at, end), end


def _objects_in(value: Any, where: str, required: Collection[str]) -> Iterator[Row]:
    if not isinstance(value, dict):
        yield Row(where, {}, f"it is no object with {' and '.join(required)}")
        return
    cells = {column_name(name): cell for name, cell in value.items()}
    lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) != 1 or any(name in cells for name in required):
        yield Row(where, cells)
        return
    for number, item in enumerate(lists[0], 1):  # as in {"results": [...]}
        yield from _objects_in(item, f"item {number}", required)
