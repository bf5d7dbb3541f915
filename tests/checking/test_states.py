"""The style `states`: a program's variables and conditions, line by line."""

from random import Random

import pytest

import icl_harness
from benchmarks.planted_states import FOLLOWED_TO_A_STOP, trials
from icl_harness.problems.task import load_task
from tests.support.checking import first_error, python_verdict
from tests.support.tasks import PYTHON_TASKS

COUNT = """def count(xs: list[int]) -> int:
    n = 0
    for x in xs:
        if x:
            n += len(str(x))
    return n
"""
LINES = ["n = 0", "x = 7", "bool(x) is True", "n = 1", "x = 0", "bool(x) is False", "x = 45"]
LINES += ["bool(x) is True", "n = 3"]


def verdict_of(lines, answer=3):
    call = "count([7, 0, 45])"
    reply = "\n".join([call, *(f"  {line}" for line in lines), f"{call} = {answer}"])
    return python_verdict(COUNT, call, reply, "states")


def test_a_whole_trace_is_exact_and_a_shortened_one_is_valid():
    whole, short = verdict_of(LINES), verdict_of(LINES[::3])
    assert (whole.trace_exact, short.trace_valid, short.trace_exact) == (True, True, False)


def test_a_slip_shows_its_source_line_and_what_follows_from_it_is_inherited():
    verdict = verdict_of([*LINES[:3], "n = 2", *LINES[4:-1], "n = 4"], answer=4)
    assert verdict.explanation == "Line 5 takes `n` for `2`, and it is `1`."
    assert verdict.error.moment.code == "n += len(str(x))"
    assert (verdict.fresh_errors, verdict.inherited_errors) == (1, 2)


def test_a_wrong_outcome_of_a_test_is_a_wrong_branch():
    lines = [*LINES[:5], "bool(x) is True", "n = 2", *LINES[6:-1], "n = 4"]
    assert first_error(verdict_of(lines, answer=4)) == ("wrong_branch", 7)


def test_state_is_read_under_a_heading():
    reply = "Iteration 1 (x=7): n = 0 + 1 = 1\nIteration 3 (x=45): n = 1 + 1 = 2\nAnswer: 2"
    assert python_verdict(COUNT, "count([7, 0, 45])", reply, "states").error.line == 2


@pytest.mark.parametrize(
    "work",
    [
        "For example, say xs = [100].\nThen n = 9.\n\nHere n = 3.",
        "n = 3\nThe loop ends before x = 46.",
        "| x | n + 2 | n |\n|--|--|--|\n| 45 | 3 | 3 |",
        "n = 7 / 2 = 3",
        "11 = 2 + 1",
    ],
)
def test_a_right_account_of_a_loop_is_not_flagged(work):
    verdict = python_verdict(COUNT, "count([7, 0, 45])", f"{work}\nAnswer: 3", "states")
    assert (verdict.answer_correct, verdict.error) == (True, None)


def test_restating_an_argument_that_is_about_to_change_is_no_slip():
    source = "def f(xs):\n    xs.pop()\n    return xs\n"
    reply = "f([1, 2])\n  xs = [1, 2]\nf([1, 2]) = [1, 2]"
    assert python_verdict(source, "f([1, 2])", reply, "states").error.line == 3


@pytest.mark.parametrize(
    ("body", "reply"),
    [
        ("xs.sort()", "After the call, xs is [1, 2]. The function itself returns None."),
        ("for x in xs: print(x)", "It prints these lines.\n\n2\n1"),
    ],
)
def test_the_answer_of_a_function_that_returns_nothing(body, reply):
    assert python_verdict(f"def f(xs):\n    {body}\n", "f([2, 1])", reply, "states").answer_correct


@pytest.mark.parametrize(("more", "is_corrected"), [("n = 3", False), ("No, wait.\nn = 1", True)])
def test_only_the_value_that_was_due_corrects_a_slip_in_a_variable(more, is_corrected):
    thinking = f"n = 0\nn = 2\n{more}\ncount([7, 0, 45]) = 3"
    verdict = python_verdict(COUNT, "count([7, 0, 45])", "3", "states", thinking=thinking)
    assert (verdict.thinking.error.line, verdict.thinking.error.corrected) == (2, is_corrected)


def test_a_repeated_key_in_a_call_keeps_its_last_value():
    source = "def f(d):\n    e = d.copy()\n    return e\n"
    assert python_verdict(source, "f({1: 2, 1: 3})", style="states").trace_exact


@pytest.mark.parametrize("name", [n for n in PYTHON_TASKS if load_task(n).style == "states"])
def test_a_changed_value_is_found_and_lines_may_be_left_out(name):
    task, random = load_task(name), Random(0)
    for drawn in icl_harness.load_task(name).problems(4, 3):
        problem = task.read_term(drawn.input, task.notation())
        for trial, is_right, reply in trials(problem, task.notation(), random):
            assert is_right or trial == FOLLOWED_TO_A_STOP, reply
