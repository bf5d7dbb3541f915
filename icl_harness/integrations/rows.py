"""Checking replies that come from anywhere, one row of a file at a time."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.checking.styles import STYLES, check_reply, known_style
from icl_harness.errors import InputError
from icl_harness.integrations.export import FACTS, read_facts
from icl_harness.integrations.prompts import problem_in
from icl_harness.problems.cell import STATING_RULES
from icl_harness.problems.task import Task, load_task
from icl_harness.providers.stop_reasons import finish_of
from icl_harness.records import Verdict
from icl_harness.rules.grades import RuleGrade, grade_rules
from icl_harness.rules.questions import examples_in
from icl_harness.tables import Row


@dataclass(frozen=True)
class RowChecker:
    task: Task | None  # None leaves it to each row
    given: dict[str, str]  # the style, notation, symbols and strategy, where the user set them
    _tasks: dict[str, Task] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A bad flag is one error, and not one a row."""
        known_style(self.given.get("style", "trace"))
        if self.task is not None:
            _asked(self.task, self.given)

    @property
    def states_rules(self) -> bool:
        return self.given.get("style") == STATING_RULES

    def check(self, row: Row, position: int) -> dict[str, Any]:
        """The line that `check --json` prints. A row that cannot be checked has `unchecked`."""
        name = row.cells.get("id")
        named = {"id": str(position if name in (None, "") else name).strip()}
        try:
            return named | self._verdict(row)
        except InputError as error:
            blank = (field.name for field in fields(RuleGrade if self.states_rules else Verdict))
            return named | dict.fromkeys(blank) | {"unchecked": f"{row.where}: {error}"}

    def _verdict(self, row: Row) -> dict[str, Any]:
        if row.fault is not None:
            raise InputError(row.fault)
        cells = row.cells
        finish = finish_of(str(cells.get("finish_reason")))
        thinking = _text(cells, "thinking") if cells.get("thinking") else ""
        # A reply that spent its limit on thinking is null too, but it is no failed call.
        if finish is None or (cells["reply"] is None and not (thinking and finish == "length")):
            raise InputError("the call gave no reply, so there is no verdict")
        reply = "" if cells["reply"] is None else _text(cells, "reply", "assistant")
        is_export = cells.get("task_toml") is not None  # it says how it was asked
        facts = {n: _text(cells, n) for n in FACTS if is_export and cells.get(n) is not None}
        settings = facts | self.given
        if is_export and self.task is None and not self.states_rules:
            version = int(facts["version"]) if facts.get("version", "").isdecimal() else 1
            problem, notation, style = read_facts(settings | {"version": version})
            known_style(style, or_rules=False)
            return asdict(check_reply(problem, reply, notation, style, finish, thinking))
        task, notation, style = _asked(self.task or self._named(_text(cells, "task")), settings)
        if self.states_rules:
            shown = _text(cells, "input") if cells.get("input") else ""
            examples = examples_in(shown, task, notation)
            return asdict(grade_rules(task, reply, notation, examples, finish)[0])
        problem = problem_in(_text(cells, "input"), task, notation, cells.get("target"))
        return asdict(check_reply(problem, reply, notation, style, finish, thinking))

    def _named(self, name: str) -> Task:
        """It is the file that names it and not the user, so Python in it needs their trust."""
        if not (name := name.strip()):
            raise InputError("its `task` is empty: fill it in, or give --task")
        if name not in self._tasks:
            self._tasks[name] = load_task(name, is_named=False)
        return self._tasks[name]


def _asked(task: Task, settings: dict[str, str]) -> tuple[Task, Notation, str]:
    task = task.reducing(settings.get("strategy"))
    style = known_style(settings.get("style", task.language.style))
    if style == STATING_RULES:
        task.needs_rules("finding rules")
    else:
        STYLES[style].check_suits(task)
    return task, task.notation(settings.get("notation"), settings.get("symbols")), style


def _text(cells: dict[str, Any], column: str, role: str = "user") -> str:
    """Of a list of chat messages, it is the last one in this role."""
    value = cells.get(column, "")
    if isinstance(value, list):
        messages = (m for m in reversed(value) if isinstance(m, dict) and m.get("role") == role)
        value = next(messages, {}).get("content")
        if isinstance(value, list):
            value = "".join(str(part.get("text", "")) for part in value if isinstance(part, dict))
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"its `{column}` must be text")
    return str(value)
