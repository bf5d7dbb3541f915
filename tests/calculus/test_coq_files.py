"""Bundled tasks, and files as Coq users write them, against Coq itself."""

import re
from pathlib import Path

import pytest

import icl_harness
from icl_harness.calculus.reducer import normal_form, trace
from icl_harness.calculus.terms import literal
from icl_harness.problems.task import load_task
from tests.support.coq import coqc_complaint, needs_coqc, sample
from tests.support.tasks import COQ_TASKS, coq_task

FOLDER = Path(__file__).parent / "programs"
PROGRAMS = {path.stem: path for path in sorted(FOLDER.glob("*.v"))}
FILES = COQ_TASKS | PROGRAMS


@needs_coqc
@pytest.mark.parametrize("name", FILES)
def test_coqc_compiles_the_file_and_agrees_with_the_reducer(name, tmp_path):
    task = load_task(FILES[name])
    problems = sample(task)
    assert len(problems) >= 5
    assert coqc_complaint(task, problems, tmp_path) == ""


@needs_coqc
def test_coqc_would_notice_a_wrong_answer(tmp_path):
    task = load_task("height")
    assert "Unable to unify" in coqc_complaint(task, sample(task), tmp_path, lambda _: literal(1))


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_bare_file_samples_prints_parses_and_reduces(name):
    task = load_task(PROGRAMS[name])
    for problem in sample(task, depths=range(5), each=2):
        lines = [problem, *trace(problem)]
        assert lines[-1].is_value
        assert lines[-1] is normal_form(problem)
        for notation in (task.notation(), task.notation(symbols="permuted")):
            for line in lines:
                assert notation.parse(notation.show(line), task.sort) is line


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("factorial", ["fact 0 = 1", "fact (S n') = S n' * fact n'"]),
        ("positive_successor", ["succ p~1 = (succ p)~0", "succ p~0 = p~1", "succ 1 = 1~0"]),
        ("string_reversal", ['reverse "" = ""', "reverse ([c] ++ rest) = reverse rest ++ [c]"]),
        ("list_maximum", ["max [] = 0", "max [0] = 0", "max ([x] ++ r) = std_max x (max r)"]),
        (
            "minimum_option",
            [
                "minimum [] = None",
                "minimum ([x] ++ r) = minimum_case (minimum r) x",
                "minimum_case None x = Some x",
                "minimum_case (Some m) x = Some (if x <? m then x else m)",
            ],
        ),
    ],
)
def test_matches_become_these_rules(name, rules):
    task = load_task(PROGRAMS[name])
    assert [task.notation().show_rule(rule) for rule in task.rules] == rules


def test_a_file_saved_on_windows_is_the_same_task(tmp_path):
    text = PROGRAMS["dinosaurs"].read_text(encoding="utf-8")
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "My Task.V").write_text(text, encoding=encoding, newline="\r\n")
        assert load_task(tmp_path / "My Task.V").source.text == text


def test_the_toml_file_may_name_another_function():
    task = coq_task("rev", PROGRAMS["accumulator"].read_text(), 'function = "fast_rev"')
    notation = task.notation()
    assert notation.show(normal_form(task.read_term("fast_rev [1; 2]", notation))) == "[2; 1]"


@pytest.mark.parametrize("name", [n for n in PROGRAMS if re.match("string|positive|character_", n)])
def test_reference_replies_with_quotes_and_tildes_are_right(name):
    task = icl_harness.load_task(PROGRAMS[name])
    for style in ("trace", "direct", "calls"):
        for problem in task.problems(2, 3, style, shots=0):
            verdict = problem.check(problem.reference)
            assert verdict.answer_correct and verdict.trace_exact is not False, problem.reference


def test_characters_suit_the_function():
    def drawn(name, toml=""):
        task = coq_task(name, PROGRAMS[name].read_text(), toml)
        return [[c.value for c in p.args[0].args] for p in sample(task, [4], 20)]

    assert len({c for string in drawn("string_reversal") for c in string}) > 20
    assert {c for string in drawn("string_tests") for c in string} == set("([)x")
    assert {c for s in drawn("string_reversal", 'sampling.characters = "01"') for c in s} == {*"01"}
