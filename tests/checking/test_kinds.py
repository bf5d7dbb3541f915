"""Every kind of error, on replies in the prompt's own format."""

import pytest

from tests.support.checking import PROBLEMS, first_error, verdict_on

TREE_STEP = "= inorder[20 LEAF (30 LEAF LEAF)] 50 inorder[70 LEAF LEAF]"
TREE_TRACE = [
    TREE_STEP,
    "= inorder[LEAF] 20 inorder[30 LEAF LEAF] 50 inorder[LEAF] 70 inorder[LEAF]",
    "= 20 inorder[LEAF] 30 inorder[LEAF] 50 70",
    "= 20 30 50 70",
]


def test_the_papers_figure_23_does_not_terminate():
    problem = ("succ", None, "S(X1 X1 X1 X1 X1 X1 X1 X0 X0 X0 X0 01)")
    reply = [
        problem[2],
        "= X0 S(X1 X1 X1 X1 X1 X1 X0 X0 X0 X0 01)",
        "= ...(correct steps)",
        "= X0 X0 X0 X0 X0 X0 X0 S(X0 X0 X0 X0 01)",
        "= X0 X0 X0 X0 X0 X0 X0 X1 S(X0 X0 X0 01) <- Error begins",
        "= X0 X0 X0 X0 X0 X0 X0 X1 X1 S(X0 X0 01)",
        "= X0 X0 X0 X0 X0 X0 X0 X1 X1 X1 S(X0 01)",
    ]
    verdict = verdict_on(problem, "\n".join(reply))
    assert first_error(verdict) == ("non_termination", 5)
    assert verdict.lines_unread == 0


def test_a_step_that_puts_the_root_first_is_in_the_wrong_order():
    subtree = "244 (329 LEAF LEAF) (684 LEAF LEAF)"
    problem = ("inorder", None, f"inorder[133 ({subtree}) LEAF]")
    error = verdict_on(problem, f"= 133 inorder[({subtree})]").error
    assert (error.kind, error.expected) == ("wrong_order", f"inorder[{subtree}] 133 inorder[LEAF]")


def test_a_step_that_swaps_the_subtrees_is_set_beside_the_next_step():
    subtree = "974 (617 LEAF LEAF) (257 LEAF LEAF)"
    problem = ("inorder", None, f"inorder[505 ({subtree}) LEAF]")
    error = verdict_on(problem, f"= inorder[LEAF] 505 inorder[({subtree})]").error
    assert (error.kind, error.expected) == ("wrong_order", f"inorder[{subtree}] 505 inorder[LEAF]")


@pytest.mark.parametrize(
    ("problem", "line"),
    [("-1 - (-9 + 7 - 2)", "= -1 (-2 - 2)"), ("((-4 + -1) - 4) - (3 - 1)", "= (-5 - 4) (3 - 1)")],
)
def test_a_lost_operator_is_a_drop_though_the_line_reads_as_a_product(problem, line):
    assert first_error(verdict_on(("arithmetic", None, problem), line)) == ("token_drop", 1)


def test_the_papers_figure_24_has_the_wrong_order():
    problem = ("inorder", None, "inorder[901 (907 LEAF (437 LEAF LEAF)) LEAF]")
    reply = [
        problem[2],
        "=inorder[907 LEAF (437 LEAF LEAF)] 901 inorder[LEAF]",
        "=inorder[LEAF (437 LEAF LEAF)] 907 inorder[LEAF] 901 <- Error begins",
        "... more steps",
    ]
    assert first_error(verdict_on(problem, "\n".join(reply))) == ("wrong_order", 3)


@pytest.mark.parametrize(
    ("problem", "reply", "kind", "line"),
    [
        ("succ", "= X0 X0 S(X0 X1 01)\n= X0 X0 X1 S(X1 01)", "non_termination", 2),
        ("natural", "= S(01 X1 X0) X0 X0\n= S(01 X1) X1 X0 X0", "non_termination", 2),
        ("add", "= S (S (add I (S I)))\n= S (S (S (add I (S I))))", "non_termination", 2),
        ("succ", "= X0 X1 X0 X1 01", "early_stop", 1),
        ("tree", "= (20 LEAF (30 LEAF LEAF)) 50 inorder[70 LEAF LEAF]", "early_stop", 1),
        ("succ", "= X0 X0 S(X0 X1 01)\n= X0 X0 X0 S(X1 01)", "wrong_case", 2),
        ("minus", "= (pos[4] + pos[(1 - 6)])", "wrong_case", 1),
        ("sum", "= (5 - (2 + -5))", "miscalculation", 1),
        ("sum", "= 4", "miscalculation", 1),
        ("sum", "= ((3 - 8) - (2 + (-6 - 1)))", "wrong_order", 1),
        ("sum", "= 8 - 3 - 2 + -6 - 1", "wrong_order", 1),
        ("tree", "= 50 inorder[20 LEAF (30 LEAF LEAF)] inorder[70 LEAF LEAF]", "wrong_order", 1),
        ("tree", "= inorder[20 (30 LEAF LEAF) LEAF] 50 inorder[70 LEAF LEAF]", "wrong_order", 1),
        ("tree", "= inorder[20 LEAF (30 LEAF)] 50 inorder[70 LEAF LEAF]", "token_drop", 1),
        ("tree", f"{TREE_STEP}\n= 20 50", "token_drop", 2),
        ("tree", f"{TREE_STEP} 50", "token_insert", 1),
        ("tree", f"{TREE_STEP}\n= 21 30 50 77", "token_substitution", 2),
        (
            "tree",
            "inorder[50 (20 LEAF (30 LEAF LEAF) (70 LEAF LEAF)]\n= 20 30 50 70",
            "token_drop",
            1,
        ),
        ("sum", "9 * 9 = 81\n81 / 3 + 2 = 29\nThe answer is 29.", "wrong_subproblem", 2),
        ("sum", "8 - 3 = 5\n6 - 1 = 5\n2 + 5 = 7\n5 - 7 = -2", "wrong_subproblem", 2),
        ("sum", "8 - 3 = 5\n2 + -7 = -5\n5 - -6 = 11", "token_substitution", 3),
        ("tree", "inorder[70 LEAF LEAF] = []", "token_drop", 1),
        ("tree", "= ] ] LEAF ( inorder ) ) [", "malformed", 1),
        ("tree", "= 1 2 3 4 5 6", "other", 1),
        ("tree", "\n".join([TREE_STEP] * 3), "non_termination", None),
        ("tree", TREE_STEP, "early_stop", None),
        ("sum", "(8 - 3) = 5", "early_stop", None),
        ("tree", "I would rather not.", "no_answer", None),
        ("tree", "", "no_answer", None),
    ],
)
def test_kinds(problem, reply, kind, line):
    assert first_error(verdict_on(problem, reply)) == (kind, line)


@pytest.mark.parametrize(
    ("reply", "finish", "error", "correct"),
    [
        (f"{TREE_STEP}\n= 20 30", "length", ("truncated", None), False),
        (f"{TREE_STEP}\n= 20 30 50 70", "length", ("truncated", None), False),
        (f"{TREE_STEP}\n= 20 inorder[LEAF] 30 inor", "length", ("truncated", None), False),
        (f"{TREE_STEP}\n= 20, 30,", "length", ("truncated", None), False),
        (f"{TREE_STEP}\n= 20 30 50 70\n\nI hope th", "length", None, True),
        (f"{TREE_STEP}\n= 20 30 50 70\n\ninorder[1 LEAF LEAF]\n= 2", "length", None, True),
        (f"{TREE_STEP}\n<answer>20 30 50 70</answer>", "length", None, True),
        (f"{TREE_STEP} 9\n= 20 30", "length", ("token_insert", 1), False),
        ("\n".join([TREE_STEP] * 4), "length", ("non_termination", None), False),
        (TREE_STEP + "\ninorder[LEAF LEAF] 20" * 12, "length", ("non_termination", None), False),
        (TREE_STEP + "\ninorder[LEAF LEAF] 20" * 4, "length", ("truncated", None), False),
        ("<think>It is 20 30 50 70. So the answer", "length", ("truncated", None), False),
        (
            "inorder[70 LEAF LEAF] = 70\nOutput so far: 70\nNow the",
            "length",
            ("truncated", None),
            False,
        ),
        ("The tree:\n50\nNow we visit the", "length", ("truncated", None), False),
        ("", "refusal", ("refusal", None), False),
    ],
)
def test_replies_that_did_not_end_by_themselves(reply, finish, error, correct):
    verdict = verdict_on("tree", reply, finish=finish)
    assert (first_error(verdict), verdict.answer_correct) == (error, correct)


@pytest.mark.parametrize(
    ("lines", "valid", "exact"),
    [
        (TREE_TRACE, True, True),
        ([PROBLEMS["tree"][2], *TREE_TRACE, "The answer is 20 30 50 70."], True, True),
        ([TREE_TRACE[0], TREE_TRACE[3]], True, False),
        ([TREE_TRACE[0], *TREE_TRACE], True, False),
        ([*TREE_TRACE, TREE_TRACE[3]], True, False),
        ([TREE_TRACE[3]], False, False),
        ([PROBLEMS["tree"][2], f"= {PROBLEMS['tree'][2]}", TREE_TRACE[3]], False, False),
        (["inorder[LEAF] = 7", PROBLEMS["tree"][2], *TREE_TRACE], False, False),
    ],
)
def test_valid_and_exact(lines, valid, exact):
    verdict = verdict_on("tree", "\n".join(lines))
    assert (verdict.answer_correct, verdict.trace_valid, verdict.trace_exact) == (
        True,
        valid,
        exact,
    )


def test_a_problem_of_one_step_needs_no_step_shown():
    assert verdict_on(("succ", None, "S(X0 01)"), "X1 01").trace_valid


@pytest.mark.parametrize(
    ("problem", "reply", "kind"),
    [
        ("tree", TREE_STEP, None),
        ("tree", TREE_STEP[2:], None),
        ("tree", f"{PROBLEMS['tree'][2]}\n{TREE_STEP}\n\ninorder[1 LEAF LEAF]\n= 1", None),
        ("tree", f"After one step we get:\n\n`{TREE_STEP[2:]}`", None),
        ("tree", f"{TREE_STEP}\n\nThis uses the rule for a node, so inorder[70 LEAF LEAF].", None),
        (("inorder", None, "inorder[5 LEAF (7 LEAF LEAF)]"), "= 5 inorder[7 LEAF LEAF]", None),
        ("tree", f"= {PROBLEMS['tree'][2]}", "no_progress"),
        ("tree", PROBLEMS["tree"][2], "no_progress"),
        ("sum", "= (5 - (2 + (-6 - 1)))", "no_progress"),
        ("sum", "= (5 - -5)", "overshoot"),
        ("tree", "\n".join(TREE_TRACE), "overshoot"),
        ("tree", "= 20 30 50 70", "overshoot"),
        ("tree", "= inorder[20 LEAF (30 LEAF LEAF)] 50", "token_drop"),
    ],
)
def test_one_step(problem, reply, kind):
    verdict = verdict_on(problem, reply, style="step")
    assert verdict.answer_correct is (kind is None)
    assert (verdict.error and verdict.error.kind) == kind
    assert verdict.trace_valid is verdict.trace_exact is None


def test_a_verdict_explains_itself():
    error = verdict_on("succ", "= X0 S(X1 X0 X1 01)\n= X0 X0 S(X0 01)").error
    assert (error.step, error.expected, error.found) == (2, "X0 X0 S(X0 X1 01)", "X0 X0 S(X0 01)")
    assert error.explanation == (
        "Line 2 leaves something out: expected `X0 X0 S(X0 X1 01)`, found `X0 X0 S(X0 01)`."
    )
