"""`--column`: a file's own names for our columns, which may be fields inside other fields."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from icl_harness.errors import InputError
from icl_harness.tables import by_column_name, column_name

COLUMNS = ("input", "reply", "thinking", "finish_reason", "id", "task", "model", "code")
CLAIMS = ("claims", "thinking_claims")  # transcripts of the reply and of its thinking

_INDEX = re.compile(r"-?[0-9]{1,9}")


@dataclass(frozen=True)
class Field:
    """A name such as `response`, or a path such as `choices.0.message` or `turns[-1]`."""

    path: str

    @property
    def flat_name(self) -> str:
        """That of the column which holds it, in a table with no nesting."""
        return column_name(self.path)

    def value_in(self, cells: Mapping[str, Any]) -> Any:
        """Raises `LookupError` if it is not there. All that lies inside a null is null."""
        if self.flat_name in cells:
            return cells[self.flat_name]
        value: Any = cells
        for step in re.findall(r"[^.\[\]]+", self.path):
            if isinstance(value, Mapping):
                value = by_column_name(value)[column_name(step)]
            elif isinstance(value, list) and _INDEX.fullmatch(step):
                value = value[int(step)]
            elif value is not None:
                raise LookupError(step)
        return value


def read_columns(given: Iterable[str]) -> dict[str, Field]:
    """The file's field for each of our columns that has another name there."""
    columns = {}
    for each in given:
        ours, _, theirs = each.partition("=")
        if column_name(ours) not in (*COLUMNS, *CLAIMS) or not column_name(theirs):
            raise InputError(
                f"--column takes OURS=THEIRS, as in input=question, not `{each}`. OURS is one "
                f"of {', '.join(COLUMNS)}, and THEIRS is the column's name in your file"
            )
        columns[column_name(ours)] = Field(theirs.strip())
    return columns
