"""Thinking gets a verdict of its own. Each piece is model-written, and model-labelled."""

import json
from random import Random

import pytest

import icl_harness
from icl_harness.checking.judgement import judge_thinking
from icl_harness.checking.marks import marked_claims
from icl_harness.problems.task import load_task
from icl_harness.reading.transcript import entries_in
from icl_harness.records import Transcript
from tests.support.checking import PROBLEMS, verdict_on

SUM = "= (5 - (2 + -7))\n= (5 - -5)\n= 10"
SLIPS = "Okay, inner parts first.\n8 - 3 is 5, and **-6 - 1 = -5**.\nSo 2 + -5 = -3."
MENDS = "\nWait, -6 - 1 is -7.\nThen 2 + -7 = -5, and 5 - -5 = 10.\nGood, the answer is 10."


def thinking_of(text, problem="sum", reply=SUM, **options):
    return verdict_on(problem, reply, thinking=text, **options).thinking


def test_a_slip_in_thinking_leaves_the_visible_verdict_alone():
    verdict = verdict_on("sum", SUM, thinking=SLIPS)
    assert (verdict.trace_exact, verdict.error) == (True, None)
    slip = verdict.thinking.error
    assert (slip.kind, slip.line, slip.expected, slip.found) == ("miscalculation", 2, "-7", "-5")
    assert (verdict.thinking.claims, verdict.thinking.false_claims) == (3, 1)
    assert (slip.corrected, verdict.thinking.answer_line) == (False, None)
    assert verdict_on("sum", SUM).thinking is None


@pytest.mark.parametrize(
    ("more", "corrected"),
    [
        ("\nAgain: -6 - 1 = -7.", True),
        ("\nAgain: 2 + (-6 - 1) = -5.", True),
        ("\nAgain: -6 - 1 = -(6 + 1).", True),
        ("\nIn the end the answer is 10.", True),
        ("\nWait, let me check. 8 - 3 = 5. Yes.", False),
        ("\nAgain: -6 - 1 = -7.\nNo, I was right at first: -6 - 1 = -5.", False),
        ("\nOr is -6 - 1 = -7?", False),
    ],
)
def test_a_slip_is_corrected_by_a_right_value_and_not_by_a_word(more, corrected):
    assert thinking_of(SLIPS + more).error.corrected is corrected


@pytest.mark.parametrize(
    ("lines", "corrected"),
    [
        (["misread", "misread", "solved"], True),
        (["misread", "solved", "misread"], False),
        (["misread", "misread"], False),
    ],
)
def test_a_misread_piece_of_the_input_is_corrected_by_a_later_right_answer(lines, corrected):
    words = {"misread": "Right of 20 there is only LEAF.", "solved": "The answer is 20 30 50 70."}
    claims = [
        {"line": number, "subject": "30 LEAF LEAF", "value": "LEAF"}
        for number, line in enumerate(lines, 1)
        if line == "misread"
    ]
    transcript = Transcript("reader", entries_in(claims))
    text = "\n".join(map(words.get, lines))
    slip = thinking_of(text, "tree", "= 20 30 50 70", thinking_transcript=transcript).error
    assert (slip.line, slip.corrected) == (1, corrected)


def test_the_right_answer_is_placed_where_it_first_appears():
    assert thinking_of(SLIPS + MENDS).answer_line == 5


def test_a_wrong_answer_is_followed_back_into_the_thinking():
    thought = "8 - 3 = 5\n6 - 1 = 5\n2 + 5 = 7\nand 5 - 7 = -2"
    slip = thinking_of(thought, reply="-2").error
    assert (slip.kind, slip.line) == ("wrong_subproblem", 2)


def test_thinking_that_was_cut_is_checked_up_to_its_last_term():
    assert thinking_of("8 - 3 = 5\n12 * 12 = 14", reply="", finish="length").false_claims == 0
    assert thinking_of("8 - 3 = 6\n12 * 12 = 14", reply="", finish="length").error.line == 1


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>\n", "\n</think>\n"),
        ("", "</think>"),
        ("[THINK]", "[/THINK]"),
        ("<seed:think>", "</seed:think>"),
        ("<mm:think>", "</mm:think>"),
        ("<reasoning>", "</reasoning>"),
        ("to=self<|message|>", "<|eom|>"),
        ("<|content_thinking|>", "<|content_text|>"),
        ("◁think▷", "◁/think▷"),
        ("<|channel>thought\n", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
    ],
)
def test_every_mark_sets_thinking_apart(opening, closing):
    verdict = verdict_on("sum", f"{opening}{SLIPS}{closing}{SUM}")
    assert (verdict.trace_exact, verdict.thinking) == (True, thinking_of(SLIPS))
    if opening:
        cut = verdict_on("sum", f"{opening}So:\n{SUM}\nOnce more", finish="length")
        assert (cut.answer_correct, cut.error.kind, cut.thinking.claims) == (False, "truncated", 3)


def test_a_mark_that_is_only_quoted_hides_nothing():
    verdict = verdict_on("sum", f"I write this outside any `<think>` block:\n{SUM}")
    assert (verdict.trace_exact, verdict.thinking) == (True, None)


def test_each_claim_is_marked_in_its_place():
    task = load_task("arithmetic")
    problem = task.read_term(PROBLEMS["sum"][2], task.notation())
    lines = (SLIPS + MENDS).split("\n")
    marks = marked_claims(judge_thinking(problem, SLIPS + MENDS, task.notation()), SLIPS + MENDS)
    found = [(lines[mark.line - 1][mark.start : mark.end], mark.state) for mark in marks]
    assert found[:4] == [("5", "true"), ("-5", "corrected"), ("-3", "inherited"), ("-7", "true")]


def test_check_and_the_api_take_thinking(quick_cli, tmp_path):
    row = {"input": PROBLEMS["sum"][2], "reply": SUM, "thinking": SLIPS + MENDS}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    printed = json.loads(quick_cli("check", "rows.jsonl", "--task", "arithmetic", "--json").stdout)
    assert printed["thinking"].pop("error").items() >= {"line": 2, "corrected": True}.items()
    expected = {"claims": 7, "false_claims": 1, "lines_unread": 0, "answer_line": 5}
    assert printed["thinking"] == expected | {"lines_of_work": 5, "transcript": None}
    problem = icl_harness.load_task("arithmetic").problem(row["input"])
    assert problem.check(SUM, thinking=row["thinking"]).thinking.error.line == 2


BEFORE = ["", "So ", "Hmm, ", "Is ", "If ", "Then we get ", "- ", "**", "Step 2: ", "3 from "]
BEFORE += ["Maybe ", "It is not true that ", "the total - ", "x = ", "Negating ", "\\(", "Half of "]
SIGNS = [" = ", "=", " is ", " equals ", ", which gives ", " → ", ". That makes ", " == ", ": "]
AFTER = [
    "",
    ".",
    " here.",
    "?",
    " thousand",
    ", no.",
    " (nice)",
    ", then add 1",
    " and so on",
    "...",
]
FILLERS = [
    "Let me think.",
    "",
    "Okay.",
    "Wait, no.",
    "8 - 3 = 5",
    "= 10",
    "Note:",
    "So far so good",
]


def _sentence(dice):
    a, b = dice.randint(31, 99), dice.randint(31, 99)
    words = f"{dice.choice(BEFORE)}{a} {dice.choice(['+', 'plus'])} {b}{dice.choice(SIGNS)}"
    after = dice.choice(AFTER)
    return [f"{words}{a + b + slip}{after}" for slip in (0, dice.choice([-1, 1, 10]))]


def test_twins_count_alike():
    dice, counted = Random(0), 0
    for _ in range(600):
        above = "\n".join(dice.choices(FILLERS, k=2))
        true, false = (thinking_of(f"{above}\n{twin}") for twin in _sentence(dice))
        assert (true.claims, true.lines_unread) == (false.claims, false.lines_unread)
        counted += false.false_claims - true.false_claims
    assert counted > 60


def test_more_text_never_takes_back_a_false_claim():
    dice = Random(1)
    for _ in range(100):
        lines, false_claims, first = [], 0, None
        for _ in range(8):
            lines.append(dice.choice([*_sentence(dice), dice.choice(FILLERS) or "Hm."]))
            thinking = thinking_of("\n".join(lines))
            assert thinking.false_claims >= false_claims, lines
            assert first is None or thinking.error.line <= first, lines
            false_claims, first = thinking.false_claims, thinking.error and thinking.error.line


@pytest.mark.parametrize("problem", ["sum", "tree", ("merge-sort", None, "merge_sort([3, 1, 2])")])
def test_no_run_of_anything_makes_the_reader_raise(problem):
    pieces = ["(", ")", "1 = ", "A = A * A\n", "| 1 ", "[\n1,\n", "\\frac{", "'", "1 plus ", "9"]
    pieces += ["merge_sort([", "inorder[", "→ 1 ", "\treturns 1\n", "1 / 0 = ", "2 ** ", "\ud800"]
    for piece in pieces:
        text = f"A = 9\n{piece * 400}"
        assert verdict_on(problem, text, thinking=text).thinking.claims >= 0


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("The example was inorder[665 LEAF LEAF].\nSo the final result is 665.", None),
        ("The example was inorder[665 LEAF LEAF].\nSo the final result is 20 665.", 2),
        ("The example was inorder[665 LEAF LEAF].\ninorder[70 LEAF LEAF] = 665", 2),
        ("The example is inorder[665 LEAF LEAF].\nThe entire expression becomes [] 665 [].", None),
        ("The example is inorder[665 LEAF LEAF].\nThe final result is 665.\nThe answer is 50.", 3),
        ("So the final result is 665.", 1),
        ("The left subtree is 20 with a right child.\nSo the final result is 20 50 70.", 2),
        ("The entire tree is 50 with left child 20 and right child 70.", None),
        ("The inorder of the entire tree is 50.", 1),
        (
            "left_side is 20, l_l is LEAF, r_r is 30 LEAF LEAF.\nSo inorder[left_side] is 20 30.",
            None,
        ),
        ("The entire traversal is:\n[20] + [50] + [70] = [20, 50, 70]", 2),
        ("The entire traversal is:\n[20, 30] + [50] + [70] = [20, 30, 50, 70]", None),
        ("So the inorder for 20 is [empty] + 30 + [empty] = [30].", 1),
        ("So the inorder for 30 is [empty] + 30 + [empty] = [30].", None),
        ("The whole expression has the root 50, and its left child is 20.", None),
        ("The whole expression has the root 50, and its value is 20.", 1),
        ("Since 30 is a leaf, inorder[30] is [].", 1),
        ("Since 30 is a leaf, inorder[30] is [30].", None),
        ("For node 70, inorder[70] gives 70 70.", 1),
        ("inorder[50] = inorder[20, 30] + [50] + inorder[70]", None),
        ("inorder[50] = inorder[20, 30] + [50] + inorder[70] = [20, 50, 70]", 1),
    ],
)
def test_talk_of_an_example_or_of_a_shape_is_told_from_a_result(text, line):
    slip = thinking_of(text, "tree", reply="").error
    assert (slip and slip.line) == line


def test_a_reply_that_ends_with_the_value_of_the_example_is_wrong():
    verdict = verdict_on("tree", "The example was inorder[665 LEAF LEAF].\nThe answer is 665.")
    assert (verdict.answer_correct, verdict.answer) == (False, "665")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Note that S(X1 X1 X0 X1 X1 X0 01) = X0 X0 X1 X1 X1 X0 01.", None),
        ("Similarly, S(X1 X1 X0 X1 X1 X0 01) = X0 X0 X1 X1 X1 X0 01.", None),
        ("Note that S(X1 X1 X0 X1 X1 X0 01) = X0 X1 X1 X1 X1 X0 01.", 1),
    ],
)
def test_an_aside_on_a_like_problem_is_no_bad_copy_but_must_be_true(text, line):
    problem = icl_harness.load_task("succ").problem("S(X1 X0 X1 X0 01)")
    error = problem.check(f"{text}\n{problem.reference}").error
    assert (error and error.line) == line


def test_an_aside_that_gives_the_answer_is_a_bad_copy():
    problem = icl_harness.load_task("succ").problem("S(X1 X0 X1 X0 01)")
    aside = "Note that S(X1 X1 X0 X1 X1 X0 01) = X0 X0 X1 X1 X1 X0 01."
    verdict = problem.check(f"{aside}\nThe answer is X0 X0 X1 X1 X1 X0 01.")
    assert (verdict.answer_correct, verdict.error.line) == (False, 1)
