"""`--task random:SEED`. benchmarks/random_programs.py does the same for 200 programs."""

from itertools import product

import pytest

from benchmarks.planted_faults import measure
from icl_harness.calculus.reducer import normal_form, trace
from icl_harness.calculus.terms import subterms
from icl_harness.errors import InputError
from icl_harness.problems.cell import digest
from icl_harness.problems.random_task import invent_task
from icl_harness.problems.task import load_task
from tests.support.coq import coqc_complaint, needs_coqc, sample

DIALS = list(product((2, 3, 5, 12), (1, 2, 3, 4)))


def named(seed, constructors, calls):
    return f"random:{seed}:constructors={constructors}:calls={calls}"


def test_a_name_gives_the_same_program_for_ever():
    assert load_task("random:7").source.text == (
        "(* random:7 *)\n"
        "Inductive vrak :=\n"
        "| Tlab\n"
        "| Mvad (n : nat) (a b : vrak)\n"
        "| Fjit (n : nat) (a : vrak)\n"
        "| Hrup (n : nat) (a b : vrak).\n"
        "\n"
        "Fixpoint jvup (x : vrak) : vrak :=\n"
        "  match x with\n"
        "  | Tlab => Hrup 5 Tlab Tlab\n"
        "  | Mvad n a b => Hrup n (jvup b) (jvup a)\n"
        "  | Fjit n a => Mvad n (jvup a) Tlab\n"
        "  | Hrup n a b => Fjit n (Hrup n (jvup a) (jvup b))\n"
        "  end.\n"
    )
    invented = [invent_task(named(seed, *dials)) for seed in range(20) for dials in DIALS]
    assert digest([(name, each.text, each.settings) for name, each in invented]) == "4f0aab5c54"


def test_every_spelling_of_a_name_is_one_task():
    assert load_task("Random:007,calls=2, constructors=4") is load_task("random:7")
    assert load_task("random:7,calls=3,constructors=5").name == "random:7:constructors=5:calls=3"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("random", "random:SEED"),
        ("random:", "whole number"),
        ("random:x", "whole number"),
        ("random:7:depth=3", "no setting `depth`"),
        ("random:7:calls=0", "from 1 to 4"),
        ("random:7:constructors", "from 2 to 12"),
    ],
)
def test_a_bad_name_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        load_task(name)


@pytest.mark.parametrize(("constructors", "calls"), DIALS)
def test_the_dials_hold_and_no_function_is_trivial_or_explodes(constructors, calls):
    for seed in range(4):
        task = load_task(named(seed, constructors, calls))
        made = [sum(t.symbol is task.function for t in subterms(r.rhs)) for r in task.rules]
        assert (len(task.program.constructors), max(made)) == (constructors, calls)
        problems = sample(task, depths=[3], each=10)
        assert len({normal_form(problem) for problem in problems}) > 1
        assert any(normal_form(problem) is not problem.args[0] for problem in problems)
        (deep,) = sample(task, depths=[30], each=1)
        assert normal_form(deep).size < 20 * deep.size
    assert len(list(trace(deep))) == 31


@needs_coqc
@pytest.mark.parametrize(("constructors", "calls"), DIALS[::3])
def test_coqc_agrees(constructors, calls, tmp_path):
    task = load_task(named(1, constructors, calls))
    assert coqc_complaint(task, sample(task), tmp_path) == ""


@pytest.mark.parametrize(("constructors", "calls"), [(2, 1), (4, 2), (6, 3)])
def test_the_checker_names_faults_planted_in_an_invented_function(constructors, calls):
    counts = measure(load_task(named(2, constructors, calls)), 2)
    assert counts["planted"] == counts["line"] == counts["kind"] > 30
    assert counts["flagged"] == 0
