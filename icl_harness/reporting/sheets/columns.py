"""The columns of a grading sheet, and the reading of a cell that a person filled in."""

from icl_harness.tables import Row

REQUIRED = ("id", "human_grade")
OF_REPLY = ("human_grade", "human_line")
OF_THINKING = ("human_thinking_grade", "human_thinking_line")
TO_FILL = (*OF_REPLY, *OF_THINKING, "notes")
HIDDEN_WHEN_BLIND = (
    "other_grades",
    "automatic_grade",
    "counterexample",
    "explanation",
    "model",
    "row_id",
)
NUMBERED = ("numbered_reply", "numbered_thinking")  # a long text goes on in `NAME_2`, `NAME_3`, …

# Every column that a sheet can have, with its greatest width. What a grader needs comes first.
WIDTHS = {
    "id": 18,
    "examples": 48,
    "problem": 30,
    "reference": 36,
    "reply": 70,
    "numbered_reply": 70,
    "human_grade": 18,
    "human_line": 13,
    "numbered_thinking": 70,
    "human_thinking_grade": 23,
    "human_thinking_line": 22,
    "notes": 26,
    "other_grades": 36,
    "automatic_grade": 19,
    "counterexample": 24,
    "explanation": 40,
    "task": 18,
    "model": 24,
    "row_id": 18,
}


def first_column(name: str) -> str:
    """The column whose text this one continues, or else itself."""
    return name.rstrip("0123456789").removesuffix("_")


def in_order(names: set[str]) -> list[str]:
    order = list(WIDTHS)
    return sorted(names, key=lambda name: (order.index(first_column(name)), len(name), name))


def text_in(row: Row, column: str) -> str:
    value = row.cells.get(column)
    return "" if value is None else str(value).strip(" \t\r\n\xa0\u200b\ufeff\x1a")
