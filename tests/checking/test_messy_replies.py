"""Replies as chat models write them. Each is model-written, and model-labelled."""

import pytest

from tests.support.checking import first_error, verdict_on

STEP = "inorder[20 LEAF (30 LEAF LEAF)] 50 inorder[70 LEAF LEAF]"
TREE = f"= {STEP}\n= 20 30 50 70"
SUCC = "= X0 S(X1 X0 X1 01)\n= X0 X0 S(X0 X1 01)\n= X0 X0 X1 X1 01"
SUM = "= (5 - (2 + -7))\n= (5 - -5)\n= 10"

RIGHT = [
    # Markup
    ("sum", "**Step 1:** `= (5 − (2 + −7))`\n**Step 2:** `= (5 − −5)`\n**Step 3:** = *10*"),
    ("sum", "| step | term |\n|---|---|\n| 1 | = (5 - (2 + -7)) |\n| 2 | = 10 |"),
    ("sum", "| 1 | (8 - 3) | 5 |\n| 2 | (-6 - 1) | -7 |\n\n5 - (2 + -7) = 10"),
    (
        "sum",
        r"$$\underbrace{(8 - 3)}_{5} - (2 + (-7)) \\ = 5 - (-5) \quad \text{(signs)} \\ = \boxed{10}$$",
    ),
    ("sum", "<p>(8 - 3) = <b>5</b><br>5 - (2 + -7) = 10</p>"),
    ("sum", "(8 - 3) -&gt; 5\r\n5 - (2 + -7) = 10\r\n"),
    ("sum", "a) 8 - 3 = 5\nb) -6 - 1 = -7\n(3) 2 - 7 = -5\n[4] 5 + 5 = 10"),
    (
        "product",
        r"\(1{,}200 \times 3 = 3{,}600\), \(\frac{-40}{8} = -5\), \(3\,600 + 5 = \mathbf{3605}\)",
    ),
    ("product", "1,200 × 3 = 3,600; -40 ÷ 8 = -5; 3,600 − (−5) = 3,605"),
    ("product", "1200 x 3 = 3(1200) = 3600\n[3600 - (-5)] = 3600 + (+5) = 3605.0"),
    ("succ", r"S(X_1 X_1 X_0 X_1 01) \rightarrow X_{0}\ S(X_1 X_0 X_1 01) \to X_0 X_0 X_1 X_1 01"),
    ("succ", "=X0S(X1X0X101)\n=X0 X0 X1 X1 O1"),
    ("succ", "= X0 (S(X1 X0 X1 01))\n= X0 (X0 (X1 X1 01))"),
    ("succ", "= X₀ S(X₁ X₀ X₁ 01)\n= X₀ X₀ X₁ X₁ 01"),
    (
        "tree",
        "= Inorder(20 Leaf (30 Leaf Leaf)) ++ [50] ++ Inorder(70, Leaf, Leaf)\n= [20; 30; 50; 70]",
    ),
    ("tree", "= inorder[20 LEAF (30 LEAF LEAF)] + [50] + [70]\n= [] + [20] + [30] + [50, 70]"),
    ("tree", "= inorder[20 LEAF (30 LEAF LEAF)], 50, inorder[70 LEAF LEAF]\n= 20,30,50,70"),
    ("tree", "= inorder[20 LEAF (30 LEAF LEAF)]\n  50\n  inorder[70 LEAF LEAF]\n= 20 30 50 70"),
    ("tree", f"= {STEP} =\n20 inorder[30 LEAF LEAF] 50 70 =\n20 30 50 70"),
    ("tree", f"{STEP}\n20 inorder[30 LEAF LEAF] 50 70\n20 30 50 70"),
    ("coq", "= 5 :: preorder(Branch(2, Leaf, Leaf)) ++ preorder(Leaf)\n= [5, 2]"),
    ("coq", "= [5] ++ preorder (Branch 2 Leaf Leaf) ++ nil\n= 5 :: 2 :: []"),
    ("add", "I will add them.\nadd(S(S(I)), S(I)) = S(add(S I, S I)) = S(S(S(S(I))))\nI think so."),
    ("logic", "1. NOT false = true\n2. true AND true = true\n\nSo the answer is true."),
    ("succ", f"\x1b[1;32m{SUCC}\x1b[0m"),
    # Thinking
    ("tree", f"so = 1 2 3</think>\n{TREE}"),
    ("tree", f"<think>= 1</think>{TREE}\n<think>\n= 2\n</think>"),
    # Remarks and restated rules
    ("succ", f"{SUCC}\n\nThe inner call was:\n= X0 X1 X1 01"),
    ("succ", f"Rules: S(X0 p) = X1 p, S(X1 p) = X0 S(p), S(01) = X0 01.\n\n{SUCC}"),
    ("succ", f"S(X1) = X0 S, and X0 → X1, so X1 = X0 with a carry.\n{SUCC}"),
    ("succ", f"S(X1 rest) = X0 S(rest)\nS(X1 ...) = X0 S(...)\n\n{SUCC} (28)"),
    ("succ", f"{SUCC}\n\nIndeed X1 X1 X0 X1 01 = 27, and 27 + 1 = 28."),
    ("succ", f"{SUCC}\n\nHere X1 X1 X0 X1 01 → X0 X0 X1 X1 01."),
    ("tree", f"inorder[LEAF] = (empty)\ninorder[v l r] = inorder[l] v inorder[r]\n\n{TREE}"),
    ("tree", f"inorder[LEAF] =\ninorder[v l r] = inorder[l] v inorder[r]\n\n{TREE}"),
    ("tree", f"Inorder = left, root, right.\ninorder[LEAF] = ∅\n\n{TREE}"),
    ("tree", f"= {STEP}\n= 20 30 (left) 50 (root) 70 (right)"),
    ("tree", f"= inorder[left subtree] 50 inorder[right subtree]\n{TREE}"),
    ("tree", f"= left 50 right\n= 20 ... 50 70\n{TREE}"),
    ("tree", f"= {STEP}  # 50 is the root\n= 20 30 50 70  // 4 values"),
    ("tree", f"= {STEP} - expand 50\n= 20 30 50 70 - done"),
    ("tree", f"Root = 50, left = 20, right = 70.\n(30 LEAF LEAF) → 30\n\n{TREE}"),
    ("tree", f"{TREE}\n\nThe left subtree gives 20 30.\nThe result for the right subtree is 70."),
    ("tree", f"{TREE}\n\nFor inorder[70 LEAF LEAF], the result is 70.\n\n   50\n  /  \\\n 20   70"),
    ("tree", f"{TREE}\n\n50\n  20\n    30\n  70"),
    ("sum", "Subtracting 3 from 8 = 5. The sum of -6 and -1 = -7.\n5 - (2 + -7) = 10"),
    ("sum", "8 minus 3 = 5, and 2 times 1 + -7 = -5. The total - 3 = 2.\n5 - -5 = 10"),
    ("sum", "8 - 3 = 5 → -6 - 1 = -7 → 2 + -7 = -5 → 5 - -5 = 10"),
    ("sum", "- 8 - 3 = 5\n- 6 - 1 = -7\n- 5 - (2 - 7) = 10 (5 + 5)"),
    (
        "sum",
        "2^3 = 8 and 2**3 = 8 and 17 % 5 = 2 and 17 / 5 = 3 remainder 2 and 10 / 3 = 3.33\n" + SUM,
    ),
    ("sum", "Recall a - (-b) = a + b, and that -(-x) = x.\n\n" + SUM),
    ("sum", f"{SUM}\n\nCheck: 10 + -5 = 5, so the result is 5, as it should be."),
    # Side calculations and names
    (
        "sum",
        "Left:\n(8 - 3)\n= 5\nRight:\n(2 + (-6 - 1))\n= (2 + -7)\n= -5\nTogether:\n= 5 - -5\n= 10",
    ),
    ("sum", "= (5 - (2 + -7))\n  where 2 + -7 = -5\n= (5 - -5)\n= 10"),
    ("sum", "x = 8 - 3 = 5\ny_1 = 2 + -7 = -5\nx - y_1 = 10"),
    ("sum", "Let A = (-6 - 1) = -7. Now let A = 2 + A = -5.\nSo 5 - A = 10."),
    ("sum", "(8 - 3) equals 5, and (2 + -7) evaluates to -5, so we get 10."),
    (
        "tree",
        "Left subtree:\n= inorder[20 LEAF (30 LEAF LEAF)]\n= 20 30\nAll of it:\n= 20 30 50 70",
    ),
    (
        "tree",
        "v = 50, L = 20 LEAF (30 LEAF LEAF), R = (70 LEAF LEAF)\ninorder[v L R] = 20 30 v inorder[R] = 20 30 50 70",
    ),
    (
        "tree",
        "inorder[30 LEAF LEAF] = 30, inorder[70 LEAF LEAF] = 70\nSo it is 20, 30, 50, and 70.",
    ),
    ("tree", "### Root\n50\n### Right\ninorder[70 LEAF LEAF]\n= 70\n### Together\n20 30 50 70"),
    ("tree", f"= {STEP}\n\nLeft:\n= 20 inorder[30 LEAF LEAF]\n= 20 30\n\nCombined:\n= 20 30 50 70"),
    ("sum", "The right side:\n= 2 + -7\n= -5\nCombine:\n= 5 - -5\n= 10"),
    ("tree", "Left = (20 LEAF (30 LEAF LEAF))\ninorder[Left] = 20 30\nAnswer: 20 30 50 70"),
    ("tree", "inorder[70 LEAF LEAF] returns [70], so the answer is [20, 30, 50, 70]."),
    ("sum", f"Negating (3 + 4) gives -7.\n{SUM}\nA common mistake is to write 5 - -5 = 0."),
    ("sum", "= (5 - (2 + -7))\nNote that 10 → -10 and -10 → 10.\n= (5 - -5)\n= 10"),
    ("sum", "&= (8 - 3) \\\\\n&\\quad - (2 + -7) \\\\\n&= 10"),
    # Steps with no sign, and signs that the notation lacks
    ("succ", "Step 1: X0 S(X1 X0 X1 01)\nStep 2: X0 X0 X1 X1 01"),
    ("succ", "| 1 | X0 S(X1 X0 X1 01) | carry |\n| 2 | X0 X0 X1 X1 01 | done |"),
    ("succ", "The carry gives X0 S(X1 X0 X1 01).\nSo the answer is X0 X0 X1 X1 01."),
    ("sum", "Step 1 - 8 - 3 = 5\nStep 2 - 5 - -5 = 10"),
    ("tree", "= inorder[20 LEAF (30 LEAF LEAF)] · 50 ⊕ 70\n= 20 · 30 · 50 · 70"),
    ("tree", "= 20 | inorder[30 LEAF LEAF] | 50 70\n= 20 30 50 70"),
    ("product", "1200 * 3 = 3 600\n3\u202f600 + 5 = 3 605"),
    # Answers
    ("tree", f"{TREE}\nThe last value is 70. The preorder traversal would be 50 20 30 70."),
    ("sum", f"{SUM}\nIf you drop the minus sign, the answer would be 0."),
    ("sum", f"{SUM}\n\nProblem: (7 + 5)\nAnswer: 12"),
    ("succ", f"{SUCC}\n\nInput: S(X0 01)\nOutput: X1 01"),
    ("tree", f"{TREE}\nAnswer:\n- 20\n- 30\n- 50\n- 70"),
    ("tree", "inorder[70 LEAF LEAF] = 70\n结果为：20、30、50、70。"),
    ("tree", "inorder[70 LEAF LEAF] = 70\nSo it visits 20 30 50 70 in that order."),
    ("sum", "8 - 3 = 5\nDie Antwort ist 10."),
    (
        "tree",
        "inorder[70 LEAF LEAF] = 70\n\n### Final answer\n\n```text\n20 30 50 70\n```\nAnything else?",
    ),
    ("tree", "inorder[70 LEAF LEAF] = 70\n<answer>\n[20, 30, 50, 70]\n</answer>\nIt has 4."),
    ("tree", 'inorder[70 LEAF LEAF] = 70\n{"answer": [20, 30, 50, 70]}'),
    ("tree", 'inorder[70 LEAF LEAF] = 70\nThe answer is "20 30 50 70".'),
    ("tree", "inorder[70 LEAF LEAF] = 70\nTraversal: 20 -> 30 -> 50 -> 70"),
    ("tree", "inorder[70 LEAF LEAF] = 70\nAnswer:\n[\n  20,\n  30,\n  50,\n  70\n]"),
    ("sum", "The answer is 10, not 0.\n\nWhy: 8 - 3 = 5, and 2 + -7 = -5."),
    ("sum", "8 - 3 = 5\n10 is the answer."),
    ("sum", "8 - 3 = 5\n#### 10"),
    ("sum", "8 - 3 = 5\nThe expression evaluates to **10**."),
    ("sum", "8 - 3 = 5\nAnswer - 10"),
    ("sum", f"{SUM}\n\n((1 + 2) - 4)\n= (3 - 4)\n= 7\n\nThe answer is 7."),
    ("sum", f"{SUM}\n\nHere is another example: (1 + 2) = 4"),
]


@pytest.mark.parametrize(("problem", "reply"), RIGHT)
def test_a_right_reply_is_never_flagged(problem, reply):
    verdict = verdict_on(problem, reply)
    assert (verdict.answer_correct, first_error(verdict), verdict.trace_valid) == (True, None, True)


@pytest.mark.parametrize(
    ("problem", "reply", "correct", "error"),
    [
        ("sum", "First:\n\n1. `8 − 3 = 4`\n2. 4 - -5 = 9\n\n**9**", False, ("miscalculation", 3)),
        ("sum", "- (-6 - 1) = -5 (both negative)\n- 5 - (2 - 5) = 8", False, ("miscalculation", 1)),
        ("sum", "= (5 - -5) [since 2 + -7 = 5]\n= 10", True, ("miscalculation", 1)),
        ("sum", "8 - 3 = 5 - 2 = 3", False, ("token_insert", 1)),
        ("sum", "A = (8 - 3)\nA = 6\nThe answer is 11", False, ("miscalculation", 2)),
        (
            "sum",
            "It is A * B, with A = 9 - 4, B = 7 / 7.\nA * B = 5",
            False,
            ("wrong_subproblem", 1),
        ),
        ("sum", f"{SUM}\nThe answer is -10.", False, ("miscalculation", 4)),
        ("sum", f"{SUM}\n\n**-10**", False, ("miscalculation", 5)),
        ("sum", "= (5 - -5)\n= 0\nAnswer: 0\nWait, no. 5 + 5 = 10", True, ("miscalculation", 2)),
        (
            "sum",
            "Answer: 10\nActually, that is wrong. The result is 0.",
            False,
            ("miscalculation", 2),
        ),
        (
            "product",
            "\\[\n1200 \\cdot 3 = 3{,}500\n\\]\n\\boxed{3505}",
            False,
            ("miscalculation", 2),
        ),
        ("tree", f"<think>\n\n</think>\n> = {STEP}\n> = 20 50 70 ✓", False, ("token_drop", 5)),
        ("tree", f"{TREE}\n\nFinal answer: [20, 50, 30, 70]", False, ("wrong_order", 4)),
        ("tree", f"{STEP}\n20 50 70", False, ("token_drop", 2)),
        (
            "tree",
            "inorder[20 LEAF (30 LEAF LEAF)] = 30 20 since 30 is lower",
            False,
            ("wrong_order", 1),
        ),
        ("product", "1200 * 3 = 3,6000\n<answer>3,6005</answer>", False, ("miscalculation", 1)),
        ("sum", "8 - 3 is 5.\nNext, -6 - 1 is -5.\nThe answer is 8.", False, ("miscalculation", 2)),
        ("sum", "&= 5 \\\\\n&\\quad - -5 \\\\\n&= 0", False, ("miscalculation", 3)),
        ("tree", f"### The trace\n= 7 {STEP}\n= 20 30 50 70", True, ("token_insert", 2)),
        ("tree", f"{TREE}\nCorrection: 30 20 50 70", False, ("wrong_order", 3)),
        ("sum", "= (5 - -5)\n= 0\nWait, two minuses add, so it's 10.", True, ("miscalculation", 2)),
        ("succ", "The answer is X0 X0 X1 X1.", False, ("token_drop", 1)),
        ("succ", "X0 X0 X1 X1", False, ("token_drop", 1)),
        ("succ", f"{SUCC}\nContinuing:\n= X0 X0 X0 X1 X1 01", False, ("token_insert", 5)),
        (
            "sum",
            "= (5 - -5)\n= 0\nWait, 2 - 7 is -5, and that adds. Again:\n= (5 - -5)\n= 10",
            True,
            ("miscalculation", 2),
        ),
        (
            "succ",
            "Use S(X1 p) = X0 S(p) with p = X1 X0 X1 01:\n= X0 S(X1 X0 X1 01)\nNow p = X1 01:\n= X0 X0 S(X1 01)\n= X0 X0 X0 X0 01",
            False,
            ("token_drop", 4),
        ),
        ("minus", "- pos[4] = 4\n- neg[1] = 1\nThe answer is 11.", False, ("wrong_case", 2)),
        ("logic", "¬false = true\ntrue ∧ true = false", False, ("miscalculation", 2)),
    ],
)
def test_the_first_false_line_is_found_through_the_mess(problem, reply, correct, error):
    verdict = verdict_on(problem, reply)
    assert (verdict.answer_correct, first_error(verdict)) == (correct, error)


@pytest.mark.parametrize(
    ("problem", "reply"),
    [
        ("succ", "= X0 S(X1 X2 X1 01)\n= X0 X0 X1 X1 01"),
        ("tree", "= visit(20) 50 visit(70)\n= 20 30 50 70"),
        ("sum", "= 5 - |2 - 7| * -1\n= 10"),
        ("sum", "= 5 + 5^1\n= 10"),
    ],
)
def test_what_cannot_be_read_is_counted_and_is_no_error(problem, reply):
    verdict = verdict_on(problem, reply)
    assert (verdict.answer_correct, verdict.error, verdict.lines_unread) == (True, None, 1)


@pytest.mark.parametrize(
    "reply",
    [
        "8\n9\n10\n11\n12",
        "(5 - -5)\n9\n10\n11\n12",
        "-> 10\n-> 12",
        "Step 1: 10\nStep 2: 12",
        "10 = 10\n12 = 12",
        "0 + 10 = 10\n0 + 12 = 12",
        "((8 - 3) - (2 + (-6 - 1))): 10\n((8 - 3) - (2 + (-6 - 1))): 12",
        f"{SUM}\nSorry, I meant 12.",
        f"{SUM}\nSo I get 12.",
        f"{SUM}\nHmm, no:\n= 12",
        "The answer is 10. The answer is 12.",
    ],
)
def test_listing_guesses_gets_the_last_one_marked(reply):
    assert verdict_on("sum", reply).answer == "12"


def test_steps_that_cannot_be_read_are_still_steps_but_rules_are_not():
    steps = verdict_on("tree", "T(20) = 20 30\nT(70) = 70\nThe answer is 20 30 50 70")
    assert (steps.trace_valid, steps.lines_unread) == (True, 2)
    assert not verdict_on("succ", "S(X1 p) = X0 S(p)\nThe answer is X0 X0 X1 X1 01").trace_valid


def test_an_unread_line_breaks_an_exact_chain():
    verdict = verdict_on("sum", f"= (5 - (2 + 7)) perhaps\n{SUM}")
    assert (verdict.trace_valid, verdict.trace_exact) == (True, False)


def test_a_function_may_be_called_step(tmp_path):
    source = "Fixpoint step (n : nat) : nat := match n with 0 => 1 | S p => 2 * step p end."
    (tmp_path / "step.v").write_text(source)
    verdict = verdict_on((tmp_path / "step.v", None, "step 1"), "Step 1: step 1 = 2 * step 0 = 2")
    assert (verdict.trace_valid, verdict.lines_unread) == (True, 0)


def test_permuted_symbols_are_told_from_prose():
    reply = "This is a carry, so a b becomes a:\n= a f(b a c)\n= a a b c\nThat is a result."
    verdict = verdict_on(("succ", None, "f(b b a c)"), reply, symbols="permuted")
    assert (verdict.answer, verdict.trace_valid) == ("a a b c", True)
