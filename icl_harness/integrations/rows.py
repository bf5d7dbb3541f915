"""Checking replies that come from anywhere, one row of a file at a time."""

from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from typing import Any

from icl_harness.checking.styles import check_reply
from icl_harness.errors import InputError
from icl_harness.problems.cell import STATING_RULES
from icl_harness.problems.task import Task, bundled_tasks, load_task
from icl_harness.providers.stop_reasons import finish_of
from icl_harness.records import Verdict
from icl_harness.replies.markup import plain_term
from icl_harness.rules.grades import RuleGrade, grade_rules
from icl_harness.rules.questions import examples_in
from icl_harness.tables import Row


@dataclass(frozen=True)
class RowChecker:
    task: Task | None  # None leaves it to each row's `task`
    style: str = "trace"
    notation: str | None = None
    symbols: str | None = None

    @property
    def required(self) -> list[str]:
        return ["reply"] if self.style == STATING_RULES else ["input", "reply"]

    def check(self, row: Row, position: int) -> dict[str, Any]:
        """The line that `check --json` prints. A row that cannot be checked has `unchecked`."""
        name = row.cells.get("id")
        named = {"id": str(position if name in (None, "") else name).strip()}
        try:
            return named | self._verdict(row)
        except InputError as error:
            record = RuleGrade if self.style == STATING_RULES else Verdict
            blank = dict.fromkeys(field.name for field in fields(record))
            return named | blank | {"unchecked": f"{row.where}: {error}"}

    def _verdict(self, row: Row) -> dict[str, Any]:
        if row.fault is not None:
            raise InputError(row.fault)
        finish = finish_of(str(row.cells.get("finish_reason")))
        if row.cells["reply"] is None or finish is None:
            raise InputError("the call gave no reply, so there is no verdict")
        task, reply = self.task or _named_task(_text(row, "task").strip()), _text(row, "reply")
        notation = task.notation(self.notation, self.symbols)
        if self.style == STATING_RULES:
            examples = examples_in(str(row.cells.get("input") or ""), task, notation)
            return asdict(grade_rules(task, reply, notation, examples, finish)[0])
        problem = task.read_term(plain_term(_text(row, "input")), notation)
        return asdict(check_reply(problem, reply, notation, self.style, finish))


@lru_cache(maxsize=64)
def _named_task(name: str) -> Task:
    """A row may name a bundled task, but no file: data does not get to choose what is opened."""
    if name.lower() not in bundled_tasks():
        raise InputError(
            f"give --task, or a `task` column with one of {', '.join(bundled_tasks())}"
        )
    return load_task(name)


def _text(row: Row, column: str) -> str:
    value = row.cells.get(column, "")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"its `{column}` must be text")
    return str(value)
