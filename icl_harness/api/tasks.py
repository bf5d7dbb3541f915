"""Tasks and problems, as plain text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import Any, get_args
from warnings import warn

from icl_harness.checking.styles import STYLES, check_reply, known_style
from icl_harness.errors import InputError, LimitError, validating
from icl_harness.languages import source_of_function
from icl_harness.problems import task as tasks
from icl_harness.problems.cell import SUITE_SEED, PromptOptions, Setup
from icl_harness.problems.questions import Question, Questions
from icl_harness.problems.templates import load_templates
from icl_harness.providers.turns import as_dicts
from icl_harness.records import Finish, Verdict
from icl_harness.running.cells import settings_of, why_no_problem
from icl_harness.running.conflicts import refuse_idle_settings, refuse_sweep
from icl_harness.running.given_inputs import read_problem, rows_left_out, with_inputs
from icl_harness.running.spec import MAX_PROBLEMS, RunSpec


@dataclass(frozen=True)
class Problem:
    """One question. Get it from a `Task`."""

    input: str  # such as "inorder[7 LEAF LEAF]"
    answer: str
    depth: int | None  # None for a problem of your own
    style: str
    messages: list[dict[str, str]] = field(repr=False, hash=False)  # each has a role and content
    _task: tasks.Task = field(repr=False, compare=False)
    _setup: Setup = field(repr=False, compare=False)

    @property
    def reference(self) -> str:
        """The reply that the prompt asks for."""
        notation = self._task.notation_for(self._setup)
        return STYLES[self.style].reference(self._task.read_term(self.input, notation), notation)

    def check(self, reply: str, finish: Finish = "stop", *, thinking: str = "") -> Verdict:
        """The verdict on a reply. Pass `finish="length"` for one that a token limit cut."""
        if not isinstance(reply, str):
            raise InputError(f"a reply is text, not {type(reply).__name__}")
        if finish not in get_args(Finish):
            raise InputError(f"finish is one of {', '.join(get_args(Finish))}, not `{finish}`")
        notation = self._task.notation_for(self._setup)
        problem = self._task.read_term(self.input, notation)
        return check_reply(problem, reply, notation, self.style, finish, thinking or "")


class Task:
    """A function or a table of programs, and its problems. Get it from `load_task`."""

    def __init__(self, source: str | Path | Callable[..., Any]) -> None:
        if callable(source):
            self._task = tasks.task_from_source(*source_of_function(source), is_named=True)
        else:
            self._task = tasks.load_task(str(source))

    def __repr__(self) -> str:
        return repr(self._task)

    @property
    def name(self) -> str:
        return self._task.name

    @property
    def program(self) -> str:
        """The text of its file."""
        return self._task.source.text

    def problems(
        self,
        depth: int | str | Iterable[int] | None = None,
        count: int | None = None,
        style: str | None = None,
        **options: Any,
    ) -> list[Problem]:
        """`count` distinct problems a depth, or 20: what `run` asks with these options."""
        return list(draw_problems(self._task, depth, count, style, options))

    def problem(self, input: str, style: str | None = None, **options: Any) -> Problem:
        """A problem of your own, written as in the first line of a trace."""
        questions, *_ = _questions(self._task, None, style, options)
        term = read_problem(self._task, input, questions.notation)
        if self._task.table:
            return replace(_problem(questions, questions.ask(term)), depth=None)
        try:
            return _problem(questions, questions.ask(term))
        except InputError:
            if self._task.has_rules:
                raise
        # Nothing in the file says how to draw examples, so they are drawn like this problem.
        text = self._task.notation().show(term)
        [questions] = _questions(self._task.with_inputs({0: [text]}), None, style, options)
        return replace(_problem(questions, questions.ask(term)), depth=None)


def load_task(name: str | Path | Callable[..., Any]) -> Task:
    """A bundled task, `"random:SEED"`, a `.py` or `.v` file, `"FILE:NAME"`, a function, or a
    table of programs."""
    return Task(name)


def draw_problems(
    task: tasks.Task,
    depth: Any,
    count: int | None,
    style: str | None,
    options: dict[str, Any],
    skip: int = 0,
) -> Iterator[Problem]:
    takes_all = count is None and (options.get("inputs") or task.table)
    count = (MAX_PROBLEMS if takes_all else 20) if count is None else count
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"the number of problems must be 1 or more, not {count!r}")
    if skip > MAX_PROBLEMS:
        raise InputError(f"no run or export has over {MAX_PROBLEMS:,} problems: lower --skip")
    asked = _questions(task, depth, style, options)
    for warning in rows_left_out(task):
        warn(warning, stacklevel=3)
    for questions in asked:
        found = 0
        try:
            for term in islice(questions.terms(), skip, skip + count):
                found += 1
                yield _problem(questions, questions.ask(term))
        except LimitError as error:
            raise LimitError(f"{error}: lower --depth or --size") from error
        where = "this size" if questions.setup.depth is None else f"depth {questions.setup.depth}"
        where += f" after the first {skip}" if skip else ""
        if found == 0 and skip:
            raise InputError(f"{task.name} has no problem of {where}: lower --skip")
        if found == 0:
            raise InputError(why_no_problem(task, questions.setup))
        if found < count and not takes_all and not task.table:
            warn(f"{task.name} has only {found} distinct problem(s) of {where}", stacklevel=3)


def _questions(
    task: tasks.Task, depth: Any, style: str | None, options: dict[str, Any]
) -> list[Questions]:
    style = known_style(style or task.style, or_rules=False)
    with validating():
        if unknown := options.keys() - {*PromptOptions.model_fields, "prompts", "size", "inputs"}:
            raise InputError(
                f"{min(unknown)}: there is no such setting. `icl-harness run --help` lists them"
            )
        spec = RunSpec.model_validate({"task": task.name, "depth": depth, "style": style} | options)
    refuse_sweep(spec, "a set of problems")
    if spec.seed == SUITE_SEED:
        raise InputError(
            f"the seed {SUITE_SEED} draws the problems of `icl-harness score`, and training on "
            "them would spoil that test: choose another"
        )
    refuse_idle_settings(spec)
    task = with_inputs(task, spec)
    templates = load_templates(spec.prompts)
    setups = (
        Setup(**{name: level for name, level in settings.items() if name in Setup.model_fields})
        for settings in settings_of(spec, task)
    )
    return [Questions(task, setup, templates, STYLES[style]) for setup in setups]


def _problem(questions: Questions, question: Question) -> Problem:
    setup, messages = questions.setup, as_dicts(question.messages)
    return Problem(
        question.input, question.answer, setup.depth, setup.style, messages, questions.task, setup
    )


def as_tuple(given: Any) -> tuple[Any, ...]:
    """None is nothing, and a text or a number is one thing."""
    if given is None:
        return ()
    is_several = isinstance(given, Iterable) and not isinstance(given, str) and not callable(given)
    return tuple(given) if is_several else (given,)
