"""From claims to rulings and blame. The claims are made by hand, and no text is read."""

import pytest

from icl_harness.claims import Claim, Place, Reading
from icl_harness.judging.blame import in_reply
from icl_harness.judging.judge import judge, judge_all
from icl_harness.judging.truth import truth_of
from tests.support.checking import python_problem

EVENS = """def evens(xs: list[int]) -> int:
    total = 0
    for x in xs:
        if x % 2 == 0:
            total += x
    return total
"""
CALL = "evens([4, 7, 10])"


@pytest.fixture(scope="module")
def truth():
    return truth_of(*python_problem(EVENS, CALL))


def claim(truth, subject, value, line=1, where=(), **fields):
    def term(text):
        return truth.notation.parse(text, truth.problem.sort, truth.notation.variables)

    moment = tuple((term(name), term(value)) for name, value in dict(where).items())
    subject = term(subject)
    return Claim(Place(line, "", 0, 0), subject, term(value), start=subject, where=moment, **fields)


@pytest.mark.parametrize(
    ("subject", "value", "where", "is_true"),
    [
        ("divmod(47, 5)", "(9, 2)", {}, True),
        ("divmod(47, 5)", "(9, 3)", {}, False),
        ("bin(10)[2:]", "'1010'", {}, True),
        ("'a-b'.split('-')[::-1]", "['a', 'b']", {}, False),
        ("all(91 % d for d in range(2, 10))", "True", {}, False),
        ("evens([2, 3])", "2", {}, True),
        ("total", "4", {}, True),
        ("total", "11", {}, False),
        ("total", "14", {"x": "7"}, False),
        ("x % 2 == 0", "True", {"x": "7"}, False),
        ("1 // 0", "0", {}, None),
        ("9 ** 9 ** 9", "1", {}, None),
        ("'a' * 10 ** 12", "'a'", {}, None),
    ],
)
def test_a_claim_is_true_false_or_undecided(truth, subject, value, where, is_true):
    assert judge(claim(truth, subject, value, where=where), truth).is_true is is_true


@pytest.mark.parametrize("fields", [{"stance": "supposed"}, {"basis": "inferred"}])
def test_only_a_firm_claim_is_an_error_or_in_a_rate(truth, fields):
    ruling = judge(claim(truth, "4 + 10", "15", **fields), truth)
    assert (ruling.is_true, ruling.is_error, ruling.counts) == (False, False, False)


@pytest.mark.parametrize(
    ("work", "answer", "unread", "blamed"),
    [
        ([("4 + 10", "15")], "15", set(), (1, "stated")),
        ([("4 + 10", "15")], "14", set(), (1, "stated")),
        ([("4 + 10", "14")], "14", {2}, None),
        ([("4 + 10", "14")], "41", set(), (3, "stated")),
        ([("0 + 4", "4")], "21", {2}, None),
    ],
)
def test_an_answer_is_blamed_only_if_no_slip_can_hide_before_it(
    truth, work, answer, unread, blamed
):
    last = claim(truth, CALL, answer, line=3, is_conclusion=True)
    claims = (*(claim(truth, *sides) for sides in work), last)
    reading = Reading(claims, last, (last,), frozenset({1, 2, 3}), frozenset(unread), frozenset())
    blame = in_reply(judge_all(claims, truth), reading, unread, truth)
    assert (blame and (blame.ruling.line, blame.basis)) == blamed
