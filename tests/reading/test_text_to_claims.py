"""From text to claims. Nothing here is judged."""

import pytest

from icl_harness.problems.task import load_task
from icl_harness.reading.reader import read
from tests.support.checking import python_problem

SUM = "((9 - 4) + (3 + 5))"


def reading_of(text, problem=SUM, **options):
    task = load_task("arithmetic")
    return read(text, task.read_term(problem, task.notation()), task.notation(), **options)


def firm_claims(reading):
    show = load_task("arithmetic").notation().show
    firm = (claim for claim in reading.claims if claim.is_firm and claim.subject)
    return [(claim.place.line, show(claim.subject), show(claim.value)) for claim in firm]


@pytest.mark.parametrize("value", ["5", "6"])
@pytest.mark.parametrize(
    "form",
    ["9 - 4 = {}", "**9 − 4 = {}**", "First, 9 minus 4 makes {}.", "$9 - 4 = {}$", "9 - 4 → {}"],
)
def test_a_true_and_a_false_equation_are_read_alike(form, value):
    reading = reading_of(form.format(value), is_thinking=True)
    assert firm_claims(reading) == [(1, "(9 - 4)", value)]


@pytest.mark.parametrize("text", ["Is 9 - 4 = 6?", "Suppose 9 - 4 = 6.", "9 - 4 is not 6."])
def test_what_is_not_asserted_is_no_firm_claim(text):
    assert firm_claims(reading_of(text, is_thinking=True)) == []


def test_a_chain_is_a_claim_for_each_link():
    assert firm_claims(reading_of("= (5 + 8)\n= 13")) == [(1, SUM, "(5 + 8)"), (2, "(5 + 8)", "13")]


def test_a_line_of_work_that_gives_nothing_is_unread():
    reading = reading_of("Here we go.\nTaking 4 away leaves me with about half of it.\nAnswer: 13")
    assert (reading.work, reading.unread) == ({2, 3}, {2})


@pytest.mark.parametrize(
    ("returns", "text", "answer"),
    [
        ("int", "[ANSWER]assert f(3) == 21[/ANSWER]", "21"),
        ("int", "f(3) = 21<|im_end|>", "21"),
        ("int", "It comes to 21.</s>", "21"),
        ("int", '```json\n{"reasoning": "7 each", "answer": 21}\n```', "21"),
        ("int", "The answer is 21,500.", "21500"),
        ("int", "The answer is ±21", None),
        ("int", "The answer is 21.\n\nQuestion: what is f(1)?\nThe answer is 7.", "21"),
        ("int", "The answer is 20.\nLet me put that in tags.\n<answer>21</answer>", "21"),
        ("int", "21 % 6 = 3\n6 % 3 = 0\nThe common factor is 6.", "6"),
        ("tuple", "\\boxed{21,500}", "(21, 500)"),
        ("list", "<answer>oak, elm, ash</answer>", "['oak', 'elm', 'ash']"),
        ("list", "Answer: 3 1 2", "[3, 1, 2]"),
        ("float", "\\boxed{1.25 \\times 10^{-3}}", "0.00125"),
        ("float", "f(3) = float('inf')", "inf"),
        ("str", "<answer>tac</answer>", "'tac'"),
        ("str", "Answer: tac", "'tac'"),
        ("str", "assert f(3) == 'tac' or 'act'", None),
        ("str", "tac or act or cta", None),
        ("str", "This one is too hard for me, so I pass.", None),
        ("str", "f(3) = 'tac'\nThe value is not 0, so that line will never be executed.", "'tac'"),
        ("int", "f(2) = 14\nf(3) = 21\nSo there are 22 ways.", "22"),
        ("int", "f(3) = 21\nSo it made 4 calls.", "21"),
        ("int", "14 + 7 = 21\nSo the digit sum is 22.", "22"),
        ("int", '{"reasoning": "7 each", "result": 21}', "21"),
        ("int", "The answer is $10^3$.", "1000"),
        ("tuple", "It returns (1, 2). The second item is the larger.", "(1, 2)"),
        ("tuple", "It returns the tuple (1, 2), as 1 comes first.", "(1, 2)"),
        ("str", "The function returns “tac”.", "'tac'"),
        ("str", "Nothing is added, so it returns an empty string.", "''"),
        ("bool", "**False** - the ends differ.", "False"),
        ("bool", "Answer: false", "False"),
    ],
)
def test_an_answer_is_read_as_people_write_its_type(returns, text, answer):
    source = f"def f(n: int) -> {returns}:\n    return {returns}() if n == 0 else f(n - 1)\n"
    problem, notation = python_problem(source, "f(3)")
    claim = read(text, problem, notation).answer
    assert (claim and claim.value and notation.show(claim.value)) == answer
