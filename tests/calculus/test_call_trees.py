from itertools import islice
from pathlib import Path

import pytest

from icl_harness.calculus.by_value import by_value
from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.reducer import normal_form, trace
from icl_harness.calculus.terms import literal
from icl_harness.checking.styles import STYLES
from icl_harness.problems.task import load_task
from tests.support.tasks import coq_task

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.v"))
FIB = """Fixpoint fib (n : nat) : nat :=
  match n with 0 => 0 | S p => match p with 0 => 1 | S q => fib p + fib q end end."""
MAXIMUM = """Fixpoint top (l : list nat) : nat :=
  match l with [] => 0 | x :: r => let m := top r in if m <? x then x else m end."""


def calls_of(task, text):
    notation = task.notation()
    return STYLES["calls"].reference(task.read_term(text, notation), notation).splitlines()


def test_a_call_opens_and_closes_around_those_that_it_makes():
    assert calls_of(coq_task("fib", FIB), "fib 3") == [
        "fib 3",
        "  fib 2",
        "    fib 1 = 1",
        "    fib 0 = 0",
        "  fib 2 = 1",
        "  fib 1 = 1",
        "fib 3 = 2",
    ]


def test_the_calls_of_arithmetic_are_its_sub_expressions():
    assert calls_of(load_task("arithmetic"), "(1 + 2) - 4") == [
        "((1 + 2) - 4)",
        "  (1 + 2) = 3",
        "((1 + 2) - 4) = -1",
    ]


def test_a_tree_that_repeats_itself_is_measured_without_being_unfolded():
    tree = CallTree(coq_task("fib", FIB).function(literal(80)))
    assert (tree.depth, len(tree.children), tree.size) == (80, 81, 2 * 37_889_062_373_143_906 - 1)


def test_what_a_let_names_is_called_once():
    task = coq_task("top", MAXIMUM)
    assert CallTree(task.read_term("top [1; 2; 3; 4]", task.notation())).size == 5


def test_by_value_a_let_is_worked_out_once_and_no_condition_shows():
    task = coq_task("top", MAXIMUM)
    numbers = task.read_term("top [5; 9; 7]", task.notation()).args
    steps = list(trace(by_value(task.program).last_fixpoint(*numbers)))
    assert [term.symbol.name for term in steps] == ["top_let"] * 6 + ["literal"]
    assert steps[-1] is literal(9)


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_both_strategies_give_the_same_value(path):
    task = load_task(path)
    function = by_value(task.program).functions[task.function.name]
    for problem in islice(task.sampler().problems("strategies", 3), 5):
        *_, last = trace(function(*problem.args))
        assert last is normal_form(problem)
