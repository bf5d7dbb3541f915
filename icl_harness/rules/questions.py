"""Asking for the rules behind examples, and then for a model's own rules to be applied."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count, cycle, repeat

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.program import functions_used_by
from icl_harness.calculus.reducer import normal_form, trace
from icl_harness.calculus.terms import Term
from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError
from icl_harness.problems.cell import Setup
from icl_harness.problems.examples import shown_by
from icl_harness.problems.questions import Question, Questions, estimate_tokens
from icl_harness.problems.task import Task
from icl_harness.records import Message

STAND_IN = "[the model's reply goes here]"
_REPEATS_BEFORE_GIVING_UP = 20


class RuleQuestions(Questions):
    """A problem is one draw of examples, and its answer is the task's rules."""

    def __init__(self, task: Task, setup: Setup, templates: Mapping[str, str]) -> None:
        task.needs_rules("finding rules")
        if setup.strategy == "value":
            raise InputError(
                "--strategy cannot be changed when a model finds the rules itself: leave out "
                "--strategy"
            )
        super().__init__(task, setup, templates, STYLES["direct"], shares_problems=False)

    def __iter__(self) -> Iterator[Question]:
        return (question for question, _ in self.draws())

    def draws(self) -> Iterator[tuple[Question, list[Term]]]:
        task, setup, notation = self.task, self.setup, self.notation
        if task.function is None:
            raise InputError(
                f"{task.name} has no Fixpoint (a recursive function in Coq), so it has no "
                "rules to state: choose another task"
            )
        if self.shots == 0:
            raise InputError(
                "the model has to find the rules from examples, and would get none: raise --shots"
            )
        prompt = self.render(
            "rules.jinja",
            hints=setup.hints,
            traces=setup.traces,
            rule_count=len(task.rules),
            has_helpers=len(functions_used_by(task.function)) > 1,
            has_lists=notation.has_lists,
        )
        answer = "\n".join(map(notation.show_rule, task.rules))
        seen: set[str] = set()
        repeats = 0
        for index in count():
            examples = self.source.enough(self.source.draw(f"{setup.seed}/rules/{index}"))
            text = ("\n\n" if setup.traces == "shown" else "\n").join(map(self._worked, examples))
            repeats = repeats + 1 if text in seen else 0
            if repeats == _REPEATS_BEFORE_GIVING_UP:
                return
            if repeats == 0:
                seen.add(text)
                yield Question(text, answer, prompt(text), estimate_tokens(answer)), examples

    def _worked(self, example: Term) -> str:
        if self.setup.traces == "shown":
            return "\n= ".join(map(self.notation.show, [example, *trace(example)]))
        return " = ".join(map(self.notation.show, [example, normal_form(example)]))


def examples_in(text: str, task: Task, notation: Notation) -> list[Term]:
    """The calls in a draw's text. Any other line is passed over."""
    calls = []
    for line in text.splitlines():
        with suppress(InputError):
            calls.append(notation.parse(line.partition(" = ")[0], task.sort))
    return [c for c in calls if c.symbol is task.function and all(a.is_value for a in c.args)]


def own_rule_questions(
    questions: Questions, task: Task, templates: Mapping[str, str], summaries: Iterable[str] | None
) -> Iterator[Question]:
    """Each problem goes on from a draw and the model's reply to it. The draws take turns."""
    setup = questions.setup
    prompt = questions.render("own.jinja", style=setup.style)
    draws = cycle(RuleQuestions(task, setup.summarising(), templates).draws())
    problems, passed_over = questions.problems(), list[Term]()
    for (draw, examples), summary in zip(draws, summaries or repeat(STAND_IN), strict=False):
        shown = shown_by(*examples)
        problem = next((term for term in passed_over if term not in shown), None)
        if problem is not None:
            passed_over.remove(problem)
        else:
            for problem in problems:
                if problem not in shown:
                    break
                passed_over.append(problem)
            else:
                return
        earlier = (*draw.messages, Message("assistant", summary))
        yield questions.ask(problem, lambda text: (*earlier, *prompt(text)))  # noqa: B023


def questions_for(
    task: Task,
    setup: Setup,
    templates: Mapping[str, str],
    summaries: Iterable[str] | None = None,
    shares_problems: bool = True,
) -> Iterator[Question]:
    if setup.states_rules:
        return iter(RuleQuestions(task, setup, templates))
    questions = Questions(task, setup, templates, STYLES[setup.style], shares_problems)
    if setup.applies_own_rules:
        return own_rule_questions(questions, task, templates, summaries)
    return iter(questions)
