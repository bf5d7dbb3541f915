"""Simulated models with known habits. Like real ones, they see nothing but their messages."""

from functools import cache

import icl_harness as icl
from icl_harness.calculus.reducer import normal_form, trace
from icl_harness.problems.task import load_task


def given_lines(messages):
    """The lines of a trace in the model's own turn, or after the problem."""
    return [line for line in messages[-1]["content"].split("\n") if line.startswith("= ")]


@cache
def _language(name):
    task = load_task(name)
    return task, task.notation()


def steps(task, text):
    task, notation = _language(task)
    return [f"= {notation.show(term)}" for term in trace(task.read_term(text, notation))]


def value(task, text):
    task, notation = _language(task)
    return notation.show(normal_form(task.read_term(text, notation)))


def carries_on(task, problem, lines):
    return "\n".join(steps(task, lines[-1][2:]) or lines[-1:])


def starts_again(task, problem, lines):
    return "\n".join(steps(task, problem))


def ignores_its_trace(task, problem, lines):
    return f"The answer is {value(task, problem)}."


def is_rattled(task, problem, lines):
    """After a false line, and only then, it makes an error of its own."""
    if value(task, lines[-1][2:]) == value(task, problem):
        return carries_on(task, problem, lines)
    return f"= {value(task, lines[-1][2:])} 1000 1001"


def gives_up(task, problem, lines):
    return "I cannot go on."


def repeats_the_lines(task, problem, lines):
    return "\n".join(["```", *lines, carries_on(task, problem, lines), "```"])


class Model(icl.Provider):
    continues_turns = True

    def __init__(self, habit, task):
        self.name, self.habit, self.task = habit.__name__, habit, task

    async def complete(self, request):
        return self.habit(self.task, request.input, given_lines(request.messages))
