"""Traces worked out on paper, and the round trip between terms and their text."""

from itertools import islice, pairwise

import pytest

from icl_harness.calculus.reducer import normal_form, step, trace
from icl_harness.errors import InputError
from icl_harness.problems.task import load_task
from tests.support.tasks import COQ_TASKS

WORKED = {
    ("succ", "reverse"): "S(X1 X1 X0 01) = X0 S(X1 X0 01) = X0 X0 S(X0 01) = X0 X0 X1 01",
    ("succ", "natural"): "S(01 X0 X1 X1) = S(01 X0 X1) X0 = S(01 X0) X0 X0 = 01 X1 X0 X0",
    ("succ", "coq"): "succ (X1 O1) = X0 (succ O1) = X0 (X0 O1)",
    ("arithmetic", "infix"): "((1 + 2) - (3 - (-4 + 2))) = (3 - (3 - -2)) = (3 - 5) = -2",
    ("add", "coq"): "add (S I) I = S (add I I) = S (S I)",
    ("inorder", "paper"): """inorder[901 (907 LEAF (437 LEAF LEAF)) LEAF]
        = inorder[907 LEAF (437 LEAF LEAF)] 901 inorder[LEAF]
        = inorder[LEAF] 907 inorder[437 LEAF LEAF] 901
        = 907 inorder[LEAF] 437 inorder[LEAF] 901
        = 907 437 901""",
    ("preorder", "paper"): """preorder[1 (2 LEAF LEAF) LEAF]
        = 1 preorder[2 LEAF LEAF] preorder[LEAF] = 1 2 preorder[LEAF] preorder[LEAF] = 1 2""",
    ("postorder", "coq"): """postorder (Branch 1 Leaf (Branch 2 Leaf Leaf))
        = postorder Leaf ++ postorder (Branch 2 Leaf Leaf) ++ [1]
        = postorder Leaf ++ postorder Leaf ++ [2; 1] = [2; 1]""",
    ("minus-counting", "infix"): """pos[(5 - (2 - -1))] = (pos[5] + neg[(2 - -1)])
        = (5 + (neg[2] + pos[-1])) = (5 + (-(2) + -1)) = (5 + (-2 + -1)) = (5 + -3) = 2""",
    ("mirror", "coq"): """mirror (Branch 1 (Branch 2 Leaf Leaf) Leaf)
        = Branch 1 (mirror Leaf) (mirror (Branch 2 Leaf Leaf))
        = Branch 1 Leaf (Branch 2 (mirror Leaf) (mirror Leaf))
        = Branch 1 Leaf (Branch 2 Leaf Leaf)""",
    ("reverse", "coq"): "reverse [1; 2] = reverse [2] ++ [1] = reverse [] ++ [2; 1] = [2; 1]",
    ("reverse", "flat"): "reverse(1 2) = reverse(2) 1 = reverse([]) 2 1 = 2 1",
    ("height", "coq"): """height (Branch 7 Leaf Leaf)
        = 1 + max (height Leaf) (height Leaf) = 1 + max 0 0 = 1 + 0 = 1""",
    ("boolean", "coq"): """eval (Or (Const false) (Not (Const false)))
        = eval (Const false) || eval (Not (Const false)) = false || negb (eval (Const false))
        = false || negb false = false || true = true""",
}


@pytest.mark.parametrize(("name", "written"), WORKED)
def test_the_reference_trace_is_the_worked_one(name, written):
    task = load_task(name)
    notation = task.notation(written)
    first, *lines = [line.strip() for line in WORKED[name, written].split("=")]
    problem = task.read_term(first, notation)
    assert notation.show(problem) == first
    assert [notation.show(term) for term in trace(problem)] == lines
    assert notation.show(normal_form(problem)) == lines[-1]


def test_permuted_symbols_are_the_papers():
    task = load_task("succ")
    problem = task.read_term("S(X1 X0 01)", task.notation())
    permuted = task.notation(symbols="permuted")
    assert [permuted.show(term) for term in (problem, *trace(problem))] == [
        "f(b a c)",
        "a f(a c)",
        "a b c",
    ]


@pytest.mark.parametrize("name", COQ_TASKS)
def test_every_line_reads_back_in_every_notation(name):
    task = load_task(name)
    problems = [p for d in range(6) for p in islice(task.sampler().problems("round trip", d), 4)]
    lines = [line for problem in problems for line in (problem, *trace(problem))]
    for written in task.notation_names:
        for symbols in ("original", "permuted") if task.function else ("original",):
            notation = task.notation(written, symbols)
            for line in lines:
                assert notation.parse(notation.show(line), task.sort) is line


@pytest.mark.parametrize("name", COQ_TASKS)
def test_depth_1000(name):
    task = load_task(name)
    problem = next(task.sampler().problems("deep", 1000))
    lines = [problem, *islice(trace(problem), 2)]
    answer = normal_form(problem)
    assert answer.is_value
    assert all(step(line) is following for line, following in pairwise(lines))
    assert normal_form(lines[-1]) is answer
    for written in task.notation_names:
        notation = task.notation(written)
        for term in (lines[-1], answer):
            assert notation.parse(notation.show(term), task.sort) is term


def test_reduce_prints_a_thousand_steps(quick_cli):
    lines = quick_cli("reduce", "--task", "succ", f"S({'X1 ' * 999}01)").stdout.splitlines()
    assert len(lines) == 1001
    assert lines[-1] == f"= {'X0 ' * 1000}01"


def test_a_list_may_be_typed_with_cons_and_nil():
    task = load_task("reverse")
    read = task.read_term("reverse (1 :: 2 :: nil)", task.notation())
    assert task.notation().show(read) == "reverse [1; 2]"


def test_a_text_that_is_no_term_gets_an_example():
    task = load_task("inorder")
    with pytest.raises(InputError, match=r"`\]` is out of place\. A problem looks like: inorder\["):
        task.read_term("inorder[5 LEAF]", task.notation())
