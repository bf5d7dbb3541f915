"""Mock models for the score, which are right up to a depth."""

from functools import cache

from icl_harness.checking.styles import STYLES
from icl_harness.suite.ascent import whole_plan
from icl_harness.suite.definition import suite_plan


@cache
def whole_suite():
    return whole_plan(suite_plan({"model": "reference"}))


@cache
def _problems():
    return {p.input: (cell, p) for cell, own in whole_suite().problems.items() for p in own}


def asked(text):
    """The cell and the problem of the suite that a prompt ends with."""
    return _problems()[text.splitlines()[-1]]


@cache
def right_reply(text):
    cell, problem = asked(text)
    task = whole_suite().tasks[cell.task]
    notation = task.notation_for(cell)
    return STYLES[cell.style].reference(task.read_term(problem.input, notation), notation)


def right_up_to(depth, text):
    return right_reply(text) if asked(text)[0].depth <= depth else "= -12345"


def by_name(call):
    """For a `Server`: the model `NAME-7` is right up to depth 7."""
    return right_up_to(int(call.model.rpartition("-")[2]), call.problem)
