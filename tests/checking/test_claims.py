"""What counts as a claim, and where a slip is found. Each reply is model-written and -labelled."""

import pytest

from tests.support.checking import first_error, verdict_on

TREE = "= inorder[20 LEAF (30 LEAF LEAF)] 50 inorder[70 LEAF LEAF]"
SUM = "= (5 - (2 + -7))\n= (5 - -5)\n= 10"
SIGNS = ("arithmetic", None, "(7 - -4) * (2 + 3)")
RUN = ("arithmetic", None, "((4 - 9 + -2) * (-3 * 0 - -6))")
ONE = ("arithmetic", None, "348 + 276")


@pytest.mark.parametrize(
    "aside",
    [
        "It is not the case that 8 - 3 = 6.",
        "Does 8 - 3 = 6? Surely not.",
        "8 - 3 = 6, no wait, 5.",
        "8 - 3 = 7 - 1 = 6? That looks off.",
        "Earlier I wrote 8 - 3 = 6.",
        "8 - 3 = 6 would be wrong.",
        "Suppose 8 - 3 = 6.",
        "That is roughly 31 * 19 = 600.",
        "t = 4\nNow the other one.\nt = 9",
        "38 + 17 = 38 + 10 = 48, then add 7.",
        "Adding up: 6 * 4 = 24 + 4 = 28",
        "Units: 3 - 9 = 4 (with a borrow)",
        "Here 6000 + 6000 = 12 thousand.",
        "Tens: 9 + 6 = 15 plus the carry",
        "17 / 5 = 3",
        "$$8 - 3 = 5 \\qquad 2 - 7 = -5$$",
        "40\n+ 12 (the tens)\n= 52",
        "The innermost part of 2 + (-6 - 1) is -6 - 1.",
    ],
)
def test_what_is_not_asserted_is_no_error(aside):
    verdict = verdict_on("sum", f"{aside}\n((8 - 3) - (2 + (-6 - 1)))\n{SUM}")
    assert (verdict.answer_correct, verdict.error) == (True, None)


@pytest.mark.parametrize(
    ("problem", "reply", "line"),
    [
        ("sum", "Fine.\nSo 8 - 3 = 6 this time.\nThe answer is 10.", 2),
        ("sum", "Take 8 - 3, which gives 6.\nThe answer is 11.", 1),
        ("sum", "Take -6 - 1. That equals -5.\nThe answer is 8.", 1),
        ("sum", "Well.\n8 minus 3 is 6.\nThe answer is 11.", 2),
        ("sum", "Subtracting 3 from 8 gives us 6.\nThe answer is 11.", 1),
        ("sum", "-6 - 1 is -7, and then plus 2 makes it -4.\nThe answer is 9.", 1),
        ("sum", "| part | value |\n|---|---|\n| (8 - 3) | 5 |\n| (-6 - 1) | -5 |\n\nSo 8.", 4),
        ("sum", "As I said, 8 - 3 = 4, which is not odd.\nThe answer is 9.", 1),
        ("sum", "First comes 8 - 3.\nThat is 4.\nThe answer is 9.", 2),
        ("sum", "8 - 3 == 4\nThe answer is 10.", 1),
        ("succ", "succ(X0 X1 01) becomes X0 succ(X1 01)\nAnswer: X0 X0 X1 X1 01", 1),
        ("tree", "The inorder of node 20 is 30, 20.\nAnswer: 20 30 50 70", 1),
        ("sum", "Write T for (2 + (-6 - 1)).\nT = -4\nThe answer is 10.", 2),
        # True sums on the wrong operands, and bad copies
        (SIGNS, "2 + 3 = 5\n7 - 4 = 3\n3 * 5 = 15\nThe answer is 15.", 2),
        (SIGNS, "We need (7 - 4) * (2 + 3) here.\n7 - 4 = 3\n3 * 5 = 15\nAnswer: 15", 1),
        (RUN, "4 - 9 = -5\n-5 - 2 = -7\n0 + -6 = -6\n-7 * -6 = 42\nThe answer is 42.", 3),
        ("tree", "The left one is (20 LEAF (31 LEAF LEAF)).\nAnswer: 20 31 50 70", 1),
        # Results whose subject is not named, or is named in short
        ("tree", "Start on the left.\nThat side flattens to 30, 20.\nAnswer: 30 20 50 70", 2),
        ("tree", "The left reads off as 30 followed by 20.\nAnswer: 30 20 50 70", 1),
        ("sum", "The first bracket is 4.\n2 + -7 = -5\n4 - -5 = 9\nThe answer is 9.", 1),
        ("tree", "inorder(50)\n├─ inorder(20)\n│  returns [30, 20]\nreturns [30, 20, 50, 70]", 3),
        ("tree", "I[70 LEAF LEAF] = 70\nino(20 LEAF (30 LEAF LEAF)) = 20\nSo 20 50 70", 2),
        ("succ", "The successor of X0 X1 01 is X1 01.\nAnswer: X0 X0 X1 01", 1),
        ("tree", "= inorder[20 LEAF\n    (30 LEAF LEAF)] 50\n    inorder[77 LEAF LEAF]", 3),
    ],
)
def test_the_slip_is_located(problem, reply, line):
    assert first_error(verdict_on(problem, reply))[1] == line


@pytest.mark.parametrize(
    ("problem", "reply"),
    [
        ("sum", "For 8 - 3 I get 4.\nThe answer is 10."),
        ("tree", "The left side is 30 20.\nAnswer: 20 30 50 70"),
        ("succ", "So X0 X0 S(X0 X1 01).\nThe inner call gives X0 01.\nAnswer: X0 X0 X1 X1 01"),
    ],
)
def test_a_slip_in_prose_that_feeds_no_wrong_answer_is_left_unread(problem, reply):
    verdict = verdict_on(problem, reply)
    assert (verdict.answer_correct, verdict.error) == (True, None)
    assert verdict.lines_unread >= 1


@pytest.mark.parametrize(
    ("reply", "kind", "line", "basis"),
    [
        ("I looked at the 2 and gave up on it.\nThe answer is 3.", "unlocated", None, None),
        ("8 - 3 = 5\nThe answer is 3.", "miscalculation", 2, "stated"),
        ("Mind the 2.\n= (5 - -5)\n= 10\nThe answer is 3.", "miscalculation", 4, "stated"),
        ("The first bracket is 4.\nThe answer is 9.", "miscalculation", 1, "inferred"),
    ],
)
def test_the_answers_line_is_blamed_only_if_no_slip_can_hide_before_it(reply, kind, line, basis):
    error = verdict_on("sum", reply).error
    assert (error.kind, error.line, error.basis) == (kind, line, basis)
    if kind == "unlocated":
        assert (error.expected, error.found, error.step) == ("10", "3", None)


def test_a_listing_of_the_input_is_no_result():
    assert verdict_on("tree", "So we have 50 20 30 70.\nAnswer: 20 30 50 70").error is None


def test_a_check_by_another_method_is_no_slip():
    check = "Let me check: 348 + 300 = 648, and 648 - 24 = 624."
    assert verdict_on(ONE, f"348 + 276 = 624\n{check}\nThe answer is 624.").error is None
    backwards = "Going from right to left gives 70, 50, 30, 20, which is the same backwards."
    assert verdict_on("tree", f"{TREE}\n= 20 30 50 70\n{backwards}").error is None


@pytest.mark.parametrize(
    ("problem", "reply", "answer"),
    [
        ("tree", "= 20 30 50 70\nSay, inorder[1 LEAF LEAF] = 1\n\\boxed{20 50 70}", "20 50 70"),
        ("sum", "Then the answer is 10...", "10"),
        ("sum", "The numbers are: 8, 3, and 10.", None),
        ("sum", "结果等于10。", "10"),
        ("sum", "合計は10になります。", "10"),
        ("sum", "कुल 10 हुआ।", "10"),
        ("sum", "5 + 5 = 10\n所以答案是 12。", "12"),
        ("sum", "I had to mind the signs, and the answer is 10, which is not odd.", "10"),
        ("sum", "10\n\nBecause 8 - 3 = 5 and -6 - 1 = -7.", "10"),
        ("sum", "The answer is 10 (5 + 5).", "10"),
        ("sum", "It comes to 9.\nNote that 20 / 2 = 10.", "9"),
        ("sum", "The answer is minus 4.", "-4"),
        (ONE, "348 + 276 = 348 + 200 = 548, then add 76 gives 624.", "624"),
        (ONE, "348 + 276 = 624, minus 276 gives 348.", "624"),
        ("logic", "The result is false, since the negation is true.", "false"),
        ("tree", "This gives 20 30 50 70.\n\n- Left: 20 30\n- Right: 70", "20 30 50 70"),
        ("add", "S (S (S (S I))), which is 5", "S (S (S (S I)))"),
        ("sum", "\\boxed{\\$10}", "10"),
        ("sum", "\\boxed{x = 10}", "10"),
        ("product", "= 3600 + \\frac{40}{8}\n= 3601 + \\frac82\n= 3605", "3605"),
    ],
)
def test_the_answer(problem, reply, answer):
    assert verdict_on(problem, reply).answer == answer


def test_a_reply_that_shows_no_step_has_none_to_count():
    for reply in ("= 10", "The answer is 9."):
        verdict = verdict_on("sum", reply)
        assert (verdict.steps_checked, verdict.error and verdict.error.step) == (0, None)


def test_an_error_that_is_carried_on_is_inherited():
    carried = verdict_on("sum", "8 - 3 = 4\n2 + -7 = -5\nThe answer is 9.")
    assert (carried.fresh_errors, carried.inherited_errors) == (1, 1)
    again = verdict_on("sum", "8 - 3 = 4\n2 + -7 = -5\nThe answer is 3.")
    assert (again.fresh_errors, again.inherited_errors) == (2, 0)
