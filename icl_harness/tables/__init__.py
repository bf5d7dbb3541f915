"""The rows of a file as people save it: JSON Lines, JSON, CSV, .xlsx or Parquet."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

from icl_harness.errors import InputError
from icl_harness.files import decoded, reading
from icl_harness.tables.binary import parquet_rows, workbook_rows
from icl_harness.tables.grids import NoHeaderError, Row, column_name, csv_rows, is_header
from icl_harness.tables.objects import by_column_name, json_rows

__all__ = ["Row", "by_column_name", "column_name", "complete", "read_rows", "rows_as_found"]

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_LINE = re.compile(r".*\n|.+")
_JSON_START = re.compile(r'[\s\[\ufeff]*\{\s*"|\s*\[\s*\]?\s*$')


def read_rows(path: Path, required: Collection[str]) -> Iterator[Row]:
    """The rows of a file, or of standard input for `-`. A faulty row does not end the stream."""
    return (complete(row, required) for row in rows_as_found(path, required))


def complete(row: Row, required: Collection[str]) -> Row:
    missing = [] if row.fault else [name for name in required if name not in row.cells]
    return Row(row.where, row.cells, f"it has no `{missing[0]}`") if missing else row


def rows_as_found(
    path: Path,
    header: Collection[str],
    fix: Callable[[Collection[str]], str] = lambda missing: "add one",
    *,
    as_typed: bool = False,
) -> Iterator[Row]:
    """Objects need not have the names by which a header is found. Content decides the format."""
    stdin = nullcontext(cast(io.BufferedReader, sys.stdin.buffer))
    with reading(path), stdin if str(path) == "-" else path.open("rb") as binary:
        if binary.peek(2).startswith(b"\x1f\x8b"):
            binary = io.BufferedReader(cast(Any, gzip.GzipFile(fileobj=binary)))
        try:
            if binary.peek(4).startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                yield from workbook_rows(binary.read(), header, as_typed=as_typed)
            elif binary.peek(4).startswith(b"PAR1"):
                yield from parquet_rows(binary)
            else:
                lines = (line[0] for line in _LINE.finditer(decoded(binary.read())))
                yield from _text_rows(lines, header)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path} is damaged or cut short: compress it again") from error
        except NoHeaderError as error:
            raise InputError(f"{path}: {error.cause}: {fix(error.missing)}") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


def _text_rows(lines: Iterator[str], header: Collection[str]) -> Iterator[Row]:
    above: list[str] = []
    for line in islice(lines, _LINES_ABOVE_HEADER):
        if _JSON_START.match(line) or line.strip() == "{":
            return json_rows(line, lines, len(above) + 1, header)
        for separator in _SEPARATORS:
            if is_header(line.split(separator), header):
                return csv_rows(chain([line], lines), separator, len(above) + 1, header)
        above.append(line)
    if not any(map(str.strip, above)):
        raise InputError("the file is empty")
    if "\0" in above[0]:
        raise InputError("it is not text that can be read: save it as UTF-8")
    raise NoHeaderError(header, (re.split(f"[{_SEPARATORS}]", line) for line in above))
