import json
import re
from itertools import islice
from pathlib import Path
from random import Random

import pytest

from icl_harness.calculus.reducer import instantiate, normal_form
from icl_harness.calculus.terms import Kind, Rule, occurrences, subterms, variable, variables
from icl_harness.problems.task import load_task
from icl_harness.rules.grades import grade_rules
from icl_harness.rules.own_rules import OwnRules
from icl_harness.rules.questions import examples_in
from tests.support.tasks import COQ_TASKS

PROGRAMS = Path(__file__).parents[1] / "calculus" / "programs"
TASKS = [name for name in COQ_TASKS if load_task(name).function] + ["random:7"]
OWN_FILES = ["parity", "count", "minimum_option", "as_pattern", "textbook_numbers"]
NAMES = ["rest", "T", "x1'", "left_part", "α", "w", "Q2", "sub"]


def notations(task):
    return [task.notation(n, s) for n in task.notation_names for s in ("original", "permuted")]


def disguised(rules, notation, random):
    """In another order, with other names for variables and functions, and with another sign."""
    lines = []
    for rule in random.sample(rules, len(rules)):
        old = variables(rule.lhs)
        new = {
            v: variable(n, v.sort) for v, n in zip(old, random.sample(NAMES, len(old)), strict=True)
        }
        sides = (notation.show(instantiate(side, new)) for side in (rule.lhs, rule.rhs))
        lines.append(random.choice([" = ", " -> ", " ⇒ ", " := "]).join(sides))
    text = "\n".join(lines)
    functions = [form.tokens[0] for s, form in notation.forms.items() if s.kind is Kind.FUNCTION]
    for old_name, new_name in zip(functions, random.sample(["F", "go", "Rec2"], 3), strict=False):
        text = re.sub(rf"\b{old_name}\b", new_name, text)
    return text


@pytest.mark.parametrize("name", TASKS)
def test_a_tasks_own_rules_are_correct_under_any_names_and_order(name):
    task, random = load_task(name), Random(name)
    for notation in notations(task):
        text = disguised(task.rules, notation, random)
        graded, _ = grade_rules(task, text, notation)
        assert (graded.grade, graded.recursive) == ("correct", True), (text, graded.explanation)


@pytest.mark.parametrize("name", OWN_FILES)
def test_the_rules_of_a_users_file_are_correct(name):
    task = load_task(PROGRAMS / f"{name}.v")
    for notation in notations(task):
        text = "\n".join(map(notation.show_rule, task.rules))
        assert grade_rules(task, text, notation)[0].grade == "correct"


def mutants(rules):
    """With a rule left out, or a part of a result replaced by another term that is in scope."""
    for index, rule in enumerate(rules):
        yield [*rules[:index], *rules[index + 1 :]]
        parts = dict.fromkeys(subterms(rule.lhs, *(other.rhs for other in rules)))
        usable = [part for part in parts if set(variables(part)) <= set(variables(rule.lhs))]
        for old, context in occurrences(rule.rhs):
            for new in (part for part in usable if part.sort == old.sort and part is not old):
                yield [*rules[:index], Rule(rule.lhs, context(new)), *rules[index + 1 :]]


@pytest.mark.parametrize("name", TASKS)
def test_a_mutant_is_incorrect_with_a_real_counterexample_unless_it_changes_nothing(name):
    task, random = load_task(name), Random(name)
    every, caught = list(mutants(task.rules)), 0
    for rules in random.sample(every, min(len(every), 6)):
        notation = random.choice(notations(task))
        text = "\n".join(map(notation.show_rule, rules))
        graded, _ = grade_rules(task, text, notation)
        # The mutant itself is the judge, and not the rules that were read from its text.
        mutant = OwnRules(rules, task.function, notation)
        if graded.grade == "correct":
            problems = islice(task.sampler().problems("unseen", depth=4), 30)
            assert all(mutant.result(p) is normal_form(p) for p in problems), text
            continue
        assert graded.grade == "incorrect", (text, graded.explanation)
        problem = task.read_term(graded.counterexample.input, notation)
        assert mutant.result(problem) is not normal_form(problem), text
        assert graded.counterexample.expected == notation.show(normal_form(problem))
        caught += 1
    assert caught >= 3


def graded(text, examples="", name="succ", finish="stop"):
    task = load_task(name)
    notation = task.notation()
    return grade_rules(task, text, notation, examples_in(examples, task, notation), finish)[0]


def test_a_shortcut_fits_its_examples_and_holds_to_a_depth():
    grade = graded(
        "S(01) = X0 01\nS(X0 t) = X1 t\nS(X1 01) = X0 X0 01\nS(X1 X0 t) = X0 X1 t\n"
        "S(X1 X1 t) = X0 X0 t",
        examples="S(X1 01) = X0 X0 01\nS(X0 01) = X1 01",
    )
    assert (grade.kind, grade.holds_to_depth) == ("wrong_value", 2)
    assert (grade.exhaustive, grade.recursive, grade.terminating) == (True, False, True)
    assert grade.fits_examples is True
    found = grade.counterexample
    assert (found.input, found.found, found.expected) == ("S(X1 X1 01)", "X0 X0 01", "X0 X0 X0 01")


def test_a_missing_case_and_a_loop_are_told_apart():
    stuck = graded("S(01) = X0 01\nS(X1 t) = X0 S(t)", examples="S(X0 01) = X1 01")
    assert (stuck.kind, stuck.exhaustive, stuck.fits_examples) == ("missing_case", False, False)
    assert (stuck.counterexample.input, stuck.holds_to_depth) == ("S(X0 01)", None)
    loop = graded("F(LEAF) = []\nF(v l r) = F(v r l)", name="inorder")
    assert (loop.kind, loop.terminating, loop.holds_to_depth) == ("non_termination", False, 0)
    assert loop.counterexample.found is None


def test_a_counterexample_beyond_the_listed_inputs_is_the_smallest(replies):
    ones = "X1 " * 20
    grade = graded(f"S({ones}t) = t\n{replies[0]}")
    assert (grade.counterexample.input, grade.holds_to_depth) == (f"S({ones}01)", 20)


def test_right_rules_that_are_slow_are_not_called_wrong():
    text = """add I m = S m
    add (S n) m = first (S (add n m)) (burn n m)
    burn I y = S y
    burn (S x) y = burn x (burn x y)
    first x I = x
    first x (S y) = first x y"""
    assert "too slow" in graded(text, name="add").explanation


def test_repeated_examples_are_no_rules():
    examples = "S(01) = X0 01\nS(X0 01) = X1 01"
    assert graded(examples, examples).grade == "needs_review"


@pytest.mark.parametrize("finish", ["length", "refusal"])
def test_a_reply_that_did_not_end_by_itself_is_not_graded(finish, replies):
    assert graded(replies[0], finish=finish).grade == "needs_review"


@pytest.mark.parametrize(
    "text",
    [
        "S(" * 5000 + "x" + ")" * 5000 + " = x",
        "S(X1 x) = " + "X0 " * 5000 + "x",
        "S(X1 x) = " + "S(" * 30 + "y" + ")" * 30,
        "S(x) = x\n" * 400 + "S(X0 x) = x",
        "match n with\n" * 100,
        "Fixpoint f x := " + "match x with | X0 x => " * 200 + "end " * 200,
        "= " * 3_000,
        "a " * 3_000 + "= b",
        "S(X1 x) = __import__('os').getcwd()",
        "x" * 300_000,
    ],
    ids=range(10),
)
def test_a_huge_or_senseless_reply_needs_review(text):
    assert graded(text).grade == "needs_review"


def test_damaged_replies_never_crash_the_reader():
    text = Path(__file__).with_name("replies.txt").read_text("utf-8")
    random = Random(0)
    for heading, reply in re.findall(r"(?m)^=== \w+ (succ|add):.*\n((?:[^=].*\n)+)", text)[::3]:
        pieces = re.findall(r"\w+|\W", reply)
        for _ in range(3):
            pieces[random.randrange(len(pieces))] = random.choice([*pieces, "", "(", "=", "|"])
        grade = graded("".join(pieces), name=heading)
        assert (grade.grade == "incorrect") == (grade.counterexample is not None)


def test_check_needs_no_input(quick_cli, tmp_path, replies):
    rows = [{"id": n, "reply": reply} for n, reply in enumerate(replies)]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    out = quick_cli("check", "in.jsonl", "--task", "succ", "--style", "rules", "--json").stdout
    lines = [json.loads(line) for line in out.splitlines()]
    assert [(line["id"], line["grade"]) for line in lines] == [
        ("0", "correct"),
        ("1", "incorrect"),
        ("2", "needs_review"),
    ]
    assert [line["counterexample"] and line["counterexample"]["input"] for line in lines] == [
        None,
        "S(X1 01)",
        None,
    ]
    refused = quick_cli("check", "in.jsonl", "--task", "arithmetic", "--style", "rules", status=2)
    assert "no Fixpoint" in refused.stderr
