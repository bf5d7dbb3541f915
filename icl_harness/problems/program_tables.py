"""A table of programs, from a user's file to the text that a run stores. Nothing is run."""

import hashlib
import re
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from icl_harness.errors import InputError
from icl_harness.languages import PROGRAMS, Source
from icl_harness.languages.python.rows import ProgramRow
from icl_harness.languages.python.table import AFTER_ID, rows_in, text_of
from icl_harness.problems import trust
from icl_harness.tables import read_rows

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".parquet", ".gz")
MOST_ROWS = 20_000
_FUNCTION = ("function", "function_name", "entry_point")
_SETTINGS = "[examples]\ndepths = [3, 4]\n"


def read_table(path: Path) -> Source:
    rows: dict[str, ProgramRow] = {}
    for number, row in enumerate(read_rows(path, ["code", "input"]), 1):
        if number > MOST_ROWS:
            raise InputError(f"{path} has more than {MOST_ROWS:,} rows: split it")
        name = " ".join(_text(row.cells.get("id")).replace(AFTER_ID, ":").split())
        name = name or row.where.replace(" ", "-")
        while name in rows:
            name += f"#{number}"
        rows[name] = ProgramRow(id=name, fault=row.fault) if row.fault else row_of(row.cells, name)
    if not rows:
        raise InputError(f"{path} has no rows: give a table with the columns `code` and `input`")
    if all(row.fault for row in rows.values()):
        first = next(iter(rows.values()))
        raise InputError(
            f"{path}, {first.id}: {first.fault}. A table of programs has the columns `code` and "
            "`input`"
        )
    return _source(rows.values())


def row_of(cells: Mapping[str, Any], name: str) -> ProgramRow:
    code, given, output = cells.get("code"), cells.get("input"), cells.get("output")
    if not isinstance(code, str) or not code.strip():
        return ProgramRow(id=name, fault="its `code` is empty")
    if isinstance(given, list | dict):
        fault = 'its `input` could be one argument or several: write it as text, such as "[1], 2"'
        return ProgramRow(id=name, fault=fault)
    fenced = re.fullmatch(r"\s*```\w*\r?\n(.*)```\s*", code, re.DOTALL)
    return ProgramRow(
        id=name,
        code=_unindented((fenced[1] if fenced else code).replace("\r\n", "\n")),
        input=_text(given).strip(),
        output=_text(output) or None,
        function=next(filter(None, (_text(cells.get(n)).strip() for n in _FUNCTION)), None),
    )


def _unindented(code: str) -> str:
    return textwrap.dedent(code) if code.lstrip("\n")[:1].isspace() else code


def _text(cell: Any) -> str:
    return "" if cell is None or cell != cell else str(cell)  # pandas writes NaN for nothing


def _source(rows: Iterable[ProgramRow]) -> Source:
    return Source(language=PROGRAMS, text=text_of(rows), settings=_SETTINGS)


def table_of_one(cells: Mapping[str, Any]) -> Source:
    """For a reply that brings its own code. Its `id` is the reply's, and not the program's."""
    row = row_of({**cells, "output": None}, "")
    name = hashlib.sha256(row.model_dump_json().encode()).hexdigest()[:10]
    return _source([row.model_copy(update={"id": name})])


def part_of(source: Source, row: ProgramRow) -> Source:
    """One row of a trusted table, for an export. It is trusted too."""
    part = source.model_copy(update={"text": text_of([row])})
    trust.remember(trust.code_of(part.text))
    return part


def joined(sources: Iterable[Source]) -> Source | None:
    """Sources of one name, as one. None unless they are equal, or tables that fit."""
    first, *others = distinct = list(dict.fromkeys(sources))
    if not others:
        return first
    if any(source.language != PROGRAMS for source in distinct):
        return None
    rows = dict.fromkeys(row for source in distinct for row in rows_in(source.text))
    if len({row.id for row in rows}) < len(rows):
        return None
    return first.model_copy(update={"text": text_of(rows)})
