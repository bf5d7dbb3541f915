"""JSON objects as rows."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

from icl_harness.tables.grids import Row, column_name

_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]\ufeff\x1a]|(?://|#)[^\n]*\n|```)*")
_NEXT_OBJECT = re.compile(r"\n(?=\ufeff?\{)")


def json_rows(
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


def by_column_name(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {column_name(name): cell for name, cell in cells.items()}


def _objects_in(value: Any, where: str, required: Collection[str]) -> Iterator[Row]:
    if not isinstance(value, dict):
        yield Row(where, {}, f"it is no object with {' and '.join(required)}")
        return
    cells = by_column_name(value)
    # A required name may be that of a field inside a cell, as `choices_0_text` is.
    is_row = any(f"{name}_".startswith(f"{key}_") for name in required for key in cells)
    lists = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if not is_row and len(lists) == 1 and "role" not in lists[0][0]:  # as in {"results": [...]}
        for number, item in enumerate(lists[0], 1):
            yield from _objects_in(item, f"item {number}", required)
    elif not is_row and _holds_rows_by_id(value):
        for name, item in value.items():
            yield Row(f"item {name}", {"id": name} | by_column_name(item))
    else:
        yield Row(where, cells)


def _holds_rows_by_id(value: dict[str, Any]) -> bool:
    """As in {"0": {...}, "1": {...}}, where the objects have a key in common."""
    items = list(value.values())
    if not items or not all(isinstance(item, dict) for item in items):
        return False
    return bool(set(items[0]).intersection(*items))
