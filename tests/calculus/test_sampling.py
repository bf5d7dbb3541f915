"""Depth, size and shape are exact, and no problem is repeated or given away."""

from itertools import islice
from pathlib import Path

import pytest

import icl_harness
from icl_harness.calculus.reducer import matching_rule, normal_form, trace
from icl_harness.calculus.terms import LITERAL, subterms
from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError
from icl_harness.problems.cell import Setup
from icl_harness.problems.questions import Questions
from icl_harness.problems.task import load_task
from icl_harness.problems.templates import load_templates
from tests.support.tasks import COQ_TASKS, coq_task

PROGRAMS = Path(__file__).parent / "programs"
FOREST = PROGRAMS / "forest.v"
TREES = ["inorder", "boolean", "arithmetic", "minus-counting", "random:3:constructors=6:calls=3"]


def draw(name, depth, size=None, shape="random", count=15, **options):
    problems = load_task(name).sampler(**options).problems("test", depth, size, shape)
    return list(islice(problems, count))


def inputs(name, *args, **options):
    problems = draw(name, *args, **options)
    assert problems
    return [p.args[0] for p in problems] if load_task(name).function else problems


def children(term):
    return [arg for arg in term.args if arg.sort in (term.sort, "tree", "forest")]


def depth_of(term):
    return max((1 + depth_of(child) for child in children(term)), default=0)


def nodes_of(term):
    return sum(bool(children(part)) for part in subterms(term))


def literals_of(term):
    return [part.value for part in subterms(term) if part.symbol is LITERAL]


def questions(name, **options):
    return Questions(
        load_task(name), Setup(task=str(name), **options), load_templates(), STYLES["trace"]
    )


@pytest.mark.parametrize("name", [*TREES, "add", FOREST])
@pytest.mark.parametrize("depth", [1, 3, 4, 12])
def test_depth_is_exact(name, depth):
    assert {depth_of(term) for term in inputs(name, depth)} == {depth}


@pytest.mark.parametrize("depth", [1, 2, 9])
def test_the_depth_of_succ_is_its_steps_and_its_size_its_bits(depth):
    assert {len(list(trace(problem))) for problem in draw("succ", depth)} == {depth}
    sized = draw("succ", depth, 12)
    assert {(len(list(trace(p))), p.args[0].size) for p in sized} == {(depth, 12)}


@pytest.mark.parametrize("name", [*TREES, FOREST])
@pytest.mark.parametrize(("depth", "nodes"), [(5, 5), (5, 9), (6, 13), (None, 9), (30, 201)])
def test_size_is_exact(name, depth, nodes):
    size = nodes + load_task(name).settings.sampling.size_offset
    for term in inputs(name, depth, size, count=5):
        assert nodes_of(term) == nodes
        assert depth in (None, depth_of(term))


@pytest.mark.parametrize("name", TREES)
@pytest.mark.parametrize(("shape", "side"), [("left", 0), ("right", -1)])
def test_a_one_sided_shape_grows_on_that_side_alone(name, shape, side):
    for term in inputs(name, 6, None, shape):
        assert nodes_of(term) == 6
        for _ in range(6):
            term = children(term)[side]


@pytest.mark.parametrize(
    ("name", "nodes"), [("inorder", 15), ("boolean", 15), ("arithmetic", 15), (TREES[-1], 40)]
)
def test_a_full_shape_has_every_node(name, nodes):
    size = nodes + load_task(name).settings.sampling.size_offset
    for term in inputs(name, 4, None, "full") + inputs(name, None, size, "full"):
        assert (depth_of(term), nodes_of(term)) == (4, nodes)


@pytest.mark.parametrize(
    ("name", "depth", "size", "shape"),
    [
        ("inorder", 5, 4, "random"),
        ("inorder", 5, 32, "random"),
        ("inorder", 0, 3, "random"),
        ("inorder", 19, 100, "full"),
        ("inorder", None, 100, "full"),
        ("arithmetic", 5, 20, "full"),
        ("boolean", 1000, 5, "left"),
        ("reverse", 3, 4, "random"),
        ("succ", 9, 4, "random"),
        ("succ", 0, None, "random"),
        (FOREST, 2, None, "random"),
        (PROGRAMS / "factorial.v", 3, 4, "random"),
    ],
)
def test_an_impossible_request_has_no_problem(name, depth, size, shape):
    assert draw(name, depth, size, shape) == []


def test_a_request_too_large_is_refused():
    with pytest.raises(InputError, match="lower --depth"):
        icl_harness.load_task("inorder").problems(40, shape="full")


def test_tree_values_are_distinct_and_in_range():
    for tree in inputs("inorder", 4, None, "full", values=(1, 15)):
        assert sorted(literals_of(tree)) == list(range(1, 16))
    with pytest.raises(InputError, match="widen --values"):
        draw("inorder", 4, None, "full", values=(1, 14))
    values = literals_of(draw("inorder", 10, None, "full", count=1)[0])
    assert len(set(values)) == len(values) == 1023


def test_the_thesis_has_662_expressions_of_two_numerals():
    found = draw("arithmetic", None, 2, count=1000)
    assert len(set(found)) == len(found) == 662


def test_arithmetic_stays_in_range_and_whole():
    for problem in draw("arithmetic", 5):
        assert all(abs(normal_form(part).value) <= 10 for part in subterms(problem))
    divided = draw("arithmetic", 4, count=40, operators="+-*/", values=(0, 9))
    assert {part.symbol.name for part in subterms(*divided)} == {*"+-*/", "literal"}
    for part in subterms(*divided):
        assert normal_form(part).symbol is LITERAL
        assert normal_form(part).value.denominator == 1


@pytest.mark.parametrize(
    ("name", "depth", "size", "total"),
    [("boolean", 1, None, 10), ("succ", 2, 5, 4), ("add", 3, None, 25), ("reverse", 1, None, 99)],
)
def test_a_small_depth_gives_all_that_exist_once(name, depth, size, total):
    found = draw(name, depth, size, count=1000)
    assert len(set(found)) == len(found) == total


@pytest.mark.parametrize("name", [*COQ_TASKS, PROGRAMS / "factorial.v"])
@pytest.mark.parametrize("examples", ["random", "sequential"])
def test_no_problem_is_among_its_examples_even_as_a_call(name, examples):
    for depth in (1, 2, 3):
        asked = questions(name, depth=depth, examples=examples)
        problems = list(islice(asked.terms(), 30))
        assert problems
        assert len(set(problems)) == len(problems)
        for problem in problems:
            turns = asked.ask(problem).messages[:-1:2]
            texts = (turn.content.splitlines()[-1] for turn in turns)
            shown = [asked.notation.parse(text, asked.task.sort) for text in texts]
            assert problem not in subterms(*shown, *(line for e in shown for line in trace(e)))


def test_a_function_with_one_problem_a_depth_keeps_it_back():
    path = PROGRAMS / "factorial.v"
    for depth, examples in [(6, [2, 3, 1]), (3, [2, 1, 0]), (1, [0]), (0, [])]:
        asked = questions(path, depth=depth)
        assert [question.input for question in asked] == [f"fact {depth}"]
        assert [example.args[0].value for example in asked.examples] == examples
    with pytest.raises(InputError, match=r"only 1 example.*lower --shots"):
        list(questions(path, depth=1, shots=3))


@pytest.mark.parametrize("name", ["succ", "boolean", "random:1", "random:2:constructors=12"])
def test_hidden_rules_are_all_used_by_some_example(name):
    for seed in range(4):
        asked = questions(name, depth=3, rules="hidden", seed=seed)
        calls = subterms(*(line for e in asked.examples for line in (e, *trace(e))))
        assert {found[0] for found in map(matching_rule, calls) if found} == {*asked.task.rules}
        assert len(asked.examples) == asked.shots


def test_a_function_that_looks_for_a_number_sometimes_finds_it():
    answers = {normal_form(p).symbol.name for p in draw(PROGRAMS / "search_tree.v", 3, count=30)}
    assert answers == {"true", "false"}


def test_depth_is_measured_on_the_argument_that_a_wrapper_hands_on():
    coq = (PROGRAMS / "count.v").read_text() + "Definition twice k s := 2 * count k s."
    task = coq_task("twice", coq, 'function = "twice"')
    assert {len(p.args[1].args) for p in islice(task.sampler().problems("0", 6), 5)} == {6}


@pytest.mark.parametrize("task", ["random:5", FOREST])
def test_another_process_with_another_hash_seed_gets_the_same_prompt(cli, task):
    command = ["run", "--task", task, "--depth", 4, "--model", "reference", "--rules", "hidden"]
    first, second = (cli(*command, "--dry-run", env={"PYTHONHASHSEED": s}).stdout for s in "12")
    assert first == second
    assert next(iter(questions(task, depth=4, rules="hidden"))).input in first
