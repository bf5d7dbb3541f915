"""Replies that come from anywhere: what each row of a file asked, and what came back."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.styles import STYLES, check_reply, known_style
from icl_harness.checking.transcribing import entries_of
from icl_harness.errors import InputError
from icl_harness.integrations.chats import prompt_in, reply_in, text_of
from icl_harness.integrations.columns import CLAIMS
from icl_harness.integrations.export import FACTS, task_in
from icl_harness.integrations.logs import WHOLE_PROMPT
from icl_harness.integrations.prompts import problem_in
from icl_harness.languages.python.table import AFTER_ID
from icl_harness.problems.cell import STATING_RULES, Setup
from icl_harness.problems.program_tables import table_of_one
from icl_harness.problems.sources import bundled_tasks, task_file
from icl_harness.problems.task import Task, load_task, task_from_source
from icl_harness.providers.stop_reasons import finish_of
from icl_harness.reading.thinking import MARKS, split_thinking
from icl_harness.records import Failure, Message, Reply, Verdict
from icl_harness.rules.grades import RuleGrade, grade_rules
from icl_harness.rules.questions import examples_in
from icl_harness.running.run_folder import Transcripts
from icl_harness.running.transcripts.given import as_transcript
from icl_harness.running.transcripts.store import Text, TranscriptStore, texts_of
from icl_harness.tables import Row

OWN_CODE = "programs"  # the name of the task, for rows that bring their `code`
_NAN = ("NaN", "nan")  # how pandas writes a missing value as text
_NATURAL_END = re.compile(r"stop|end|eos|complete", re.IGNORECASE)
_NO_REPLY = "the call gave no reply"
_EMPTY = "its reply is empty or NaN, and no `finish_reason` shows that the call succeeded"


@dataclass(frozen=True)
class Exchange:
    """One row: a problem, and the reply to it or the failed call."""

    task: Task
    setup: Setup  # only the task, style, notation, symbols and strategy are known
    input: str  # the problem in the task's notation; for the style `rules`, the examples
    problem: Term | None  # None for the style `rules`
    messages: tuple[Message, ...]
    outcome: Reply | Failure
    model: str | None  # as the row names it
    id: str | None
    claims: tuple[str | None, ...] = (None, None)  # as JSON, for the reply and for its thinking

    @property
    def notation(self) -> Notation:
        return self.task.notation_for(self.setup)

    @property
    def given_transcripts(self) -> list[tuple[Text, str]]:
        if not any(self.claims) or self.problem is None or isinstance(self.outcome, Failure):
            return []
        texts = texts_of(self.setup, self.input, self.outcome)
        return [(text, own) for text, own in zip(texts, self.claims, strict=True) if own]

    @property
    def has_malformed_claims(self) -> bool:
        return any(entries_of(Reply(own)) is None for _, own in self.given_transcripts)

    def verdict(self, store: TranscriptStore | None = None) -> Verdict | RuleGrade:
        """Raises `InputError` for a failed call, and for a reply past the checker's limits."""
        reply, notation = self.outcome, self.notation
        if isinstance(reply, Failure):
            raise InputError(f"{reply.error}, so there is no verdict")
        if self.problem is None:
            examples = examples_in(self.input, self.task, notation)
            return grade_rules(self.task, reply.text, notation, examples, reply.finish)[0]
        transcripts = list(
            store.of_reply(self.setup, self.input, reply) if store else Transcripts()
        )
        for text, claims in self.given_transcripts:
            if not (store and store.has_given(text, claims)):  # else it has had its turn there
                transcripts[text.is_thinking] = as_transcript(text, claims)
        how = (self.setup.style, reply.finish, reply.thinking)
        return check_reply(self.problem, reply.text, notation, *how, *transcripts)


@dataclass(frozen=True)
class RowReader:
    task: Task | None  # None leaves it to each row
    given: dict[str, str]  # the style, notation, symbols and strategy, where the user set them
    _tasks: dict[str, Task] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A bad flag is one error, and not one a row."""
        known_style(self.given.get("style", "trace"))
        if self.task is not None:
            _setup(self.task, self.given)

    @property
    def states_rules(self) -> bool:
        return self.given.get("style") == STATING_RULES

    def read(self, row: Row) -> Exchange:
        """Raises `InputError` if the row does not show what was asked."""
        if row.fault is not None:
            raise InputError(row.fault)
        cells = row.cells
        is_export = cells.get("task_toml") is not None  # it says how it was asked
        facts = {n: text_of(cells[n], n) for n in FACTS if is_export and cells.get(n) is not None}
        task = self.task or (task_in(facts) if is_export else self._own_task(cells))
        setup = _setup(task, facts | self.given)
        notation, problem = task.notation_for(setup), None
        messages = prompt_in("" if cells.get("input") is None else cells["input"], "input")
        text = next((m.content for m in reversed(messages) if m.role == "user"), "")
        whole = _whole_prompt(cells, text) or messages
        if task.table:
            problem = _problem_of_table(task, notation, text, label(cells, "id"))
            text = notation.show(problem)
        elif not setup.states_rules:
            reducing = task.reducing(setup.strategy)
            problem = problem_in(text, reducing, notation, label(cells, "target"))
            text = notation.show(problem)
        elif not self.states_rules:
            raise InputError("its style is `rules`: add --style rules")
        outcome, names = _outcome(cells, whole), (label(cells, "model"), label(cells, "id"))
        claims = tuple(_claims(cells, column) for column in CLAIMS)
        return Exchange(task, setup, text, problem, whole, outcome, *names, claims)

    def _own_task(self, cells: dict[str, Any]) -> Task:
        if brings_code(cells):
            return task_from_source(OWN_CODE, table_of_one(cells))
        return self._named(label(cells, "task"))

    def _named(self, name: str | None) -> Task:
        """It is the file that names it and not the user, so Python in it needs their trust."""
        if name is None:
            raise InputError("its `task` is empty: fill it in, or give --task")
        if name not in self._tasks:
            self._tasks[name] = load_task(name, is_named=False)
        return self._tasks[name]


def brings_code(cells: dict[str, Any]) -> bool:
    """A `task` that names one of ours, or a file, comes first."""
    name = (label(cells, "task") or "").lower().replace("_", "-")
    return "code" in cells and not (name in bundled_tasks() or task_file(name) or ":" in name)


def _problem_of_table(task: Task, notation: Notation, text: str, reply_id: str | None) -> Term:
    """The row's `input` starts with the id of a program, or its own `id` is one."""
    assert task.table is not None
    if text.strip().partition(AFTER_ID)[0] in task.table.rows:
        return task.read_term(text, notation)
    name = next(iter(task.table.rows)) if task.name == OWN_CODE else reply_id
    if name is None or name not in task.table.rows:
        raise InputError(
            f"neither its `id` nor the start of its `input` is an id in {task.name}: add "
            "a column `id` that names the program that the reply is about"
        )
    row = task.table.row(name)
    shown = (row.row.input, notation.about(row.checked_call).show(row.checked_call))
    if not any("".join(call.split()) in "".join(text.split()) for call in shown):
        raise InputError(
            f"its `input` is not that of the row {name} of {task.name}: correct the input or the id"
        )
    return row.checked_call


def label(cells: dict[str, Any], column: str) -> str | None:
    """A cell that names something, or None if it is missing or empty."""
    value = cells.get(column)
    return None if value is None or _is_nan(value) else str(value).strip() or None


def _claims(cells: dict[str, Any], column: str) -> str | None:
    own = cells.get(column)
    return json.dumps(own, default=str) if isinstance(own, list | dict) else label(cells, column)


def _is_nan(value: Any) -> bool:
    return isinstance(value, str | float) and str(value) in _NAN


def _setup(task: Task, settings: dict[str, str]) -> Setup:
    """A setting that is the task's own is left unset, as `run` leaves it."""
    strategy, name, symbols = map(settings.get, ("strategy", "notation", "symbols"))
    reducing = task.reducing(strategy)
    style = known_style(settings.get("style", task.style))
    if style == STATING_RULES:
        task.needs_rules("finding rules")
    else:
        STYLES[style].check_suits(reducing)
    reducing.notation(name, symbols)  # refuses one that the task lacks
    return Setup.model_validate(
        {
            "task": task.name,
            "style": style,
            "notation": None if name == task.notation_names[0] else name,
            "symbols": symbols or "original",
            "strategy": None if strategy == task.strategy else strategy,
        }
    )


def _whole_prompt(cells: dict[str, Any], asked: str) -> tuple[Message, ...]:
    """What the model was sent, where the row has that beside its `input`."""
    if WHOLE_PROMPT in cells:
        return prompt_in(cells[WHOLE_PROMPT], "prompt")
    try:
        messages = prompt_in(cells.get("prompt"), "prompt")
    except InputError:
        return ()
    return messages if any(asked in message.content for message in messages) else ()


def _outcome(cells: dict[str, Any], prompt: tuple[Message, ...]) -> Reply | Failure:
    text, thinking = reply_in(cells["reply"])
    if label(cells, "thinking"):
        thinking = text_of(cells["thinking"], "thinking")
    reason = label(cells, "finish_reason")
    finish = finish_of(reason or "")
    # A server also gives null for a reply that spent its limit on thinking, or that it refused.
    if finish is None or (text is None and finish == "stop"):
        return Failure(_NO_REPLY)
    if not text or _is_nan(text):
        if finish == "stop" and not _NATURAL_END.search(reason or ""):
            return Failure(_EMPTY)
        text = text if text and not isinstance(cells["reply"], float) else ""
    if not thinking and _opens_thinking(prompt):
        text, thinking = split_thinking(text, is_open=True)
    return Reply(text, finish=finish, thinking=thinking, stop_reason=reason)


def _opens_thinking(prompt: tuple[Message, ...]) -> bool:
    """Whether a chat template began the reply's block of thinking."""
    openings = tuple(marks.opening for marks in MARKS)
    return bool(prompt) and prompt[-1].content.rstrip().endswith(openings)
