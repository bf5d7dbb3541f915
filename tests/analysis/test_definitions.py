"""Depths, transition points, patterns and candidates, on examples worked out from the texts."""

from itertools import product

import numpy as np
import pytest

from icl_harness.analysis.attention import PATTERNS
from icl_harness.analysis.cases import read_case
from icl_harness.analysis.machines import Tape, candidates_for
from icl_harness.analysis.probe import balanced_accuracy
from icl_harness.analysis.subject import Run
from icl_harness.analysis.transitions import transitions
from icl_harness.networks.card import END, SPECIAL_TOKENS, Architecture, Card, Language, NamedSource
from icl_harness.problems.task import load_task
from tests.support.tasks import COQ_TASKS

TREE = "1 (2 (3 LEAF LEAF) (4 LEAF LEAF)) (5 LEAF LEAF)"


def case_of(name, text, layers=2, **language):
    task = load_task(name)
    card = Card(
        task_text=NamedSource.of(task),
        language=Language(**language),
        network=Architecture(layers=layers),
        vocabulary=SPECIAL_TOKENS,
    )
    return read_case(card, text)


def predict(case, name, turns=0, edited="", swapped=None):
    (chosen,) = [each for each in candidates_for(case.card) if each.name == name]
    tape = Tape(case.card, case.source, case.problem, swapped=swapped or {})
    tokens = chosen.run(tape, 50, turns, edited.split())
    return None if tokens is None else " ".join(tokens)


@pytest.mark.parametrize(
    ("notation", "text", "depths", "pivot"),
    [
        ("reverse", "X1 X1 X0 X1 01", [1, 2, 3, 0, 0], 2),
        ("natural", "S(01 X1 X1 X0 X1)", [0, 0, 0, 2, 1], 3),
    ],
)
def test_depths_in_a_chain(notation, text, depths, pivot):
    case = case_of("succ", text, notation=notation)
    assert case.source_depths == list(case.output_depths.values()) == depths
    assert (case.pivot, case.expected[pivot], case.origins) == (pivot, "X1", {})


def test_depths_in_trees_and_expressions():
    assert list(case_of("inorder", TREE).output_depths.values()) == [3, 2, 3, 1, 2]
    assert case_of("arithmetic", "(1 - (-2 + 3))").source_depths == [1, 1, 1, 2, 2, 2, 2, 2, 1]


def points(case):
    """The output's tokens at each point, for a network that is right."""
    written = [10 + index for index in range(len(case.expected))] + [END]
    tokens = [*case.expected, "<end>"]
    found = transitions(Run(case, [9] * len(case.source), written))
    return {point: [tokens[slot] for slot in sorted(each)] for point, each in found.items() if each}


def test_the_seven_transition_points():
    whole = {
        "copy initiation": ["3"],
        "midpoint of left tree": ["2"],
        "end of left tree": ["4"],
        "insertion of root": ["1"],
        "EOS": ["<end>"],
    }
    calls = {"insertion of REDUCE": ["inorder"] * 4, "resumption": ["3", "4", "LEAF", "LEAF"]}
    assert points(case_of("inorder", TREE)) == whole
    assert points(case_of("inorder", TREE, target=2)) == whole | calls
    assert "end of left tree" not in points(case_of("inorder", "1 LEAF (2 LEAF LEAF)"))


@pytest.mark.parametrize("name", [*COQ_TASKS, "random:3"])
def test_every_task_gets_depths_points_and_patterns_within_its_tokens(name):
    task = load_task(name)
    problem = next(task.sampler().problems("analysis", depth=2))
    for notation, target in product(task.notation_names, ["answer", "trace", 1]):
        text = task.notation(notation).show(problem)
        case = case_of(name, text, notation=notation, target=target)
        assert case.problem is problem
        assert len(case.source_depths) == len(case.source)
        assert points(case)["EOS"] == ["<end>"]
        lengths = {"source": len(case.source), "output": len(case.expected)}
        for pattern in PATTERNS:
            keys = [key for _, keys in pattern.links(case) for key in keys]
            assert all(0 <= key < lengths[pattern.reads] for key in keys)


def test_patterns():
    def links(name, case):
        (pattern,) = [each for each in PATTERNS if each.name == name]
        return list(pattern.links(case))

    expression = case_of("arithmetic", "(1 - (-2 + 3))")
    assert links("operator before", expression) == [(4, [2]), (6, [5])]
    assert links("operator before, not adjacent", expression) == [(4, [2])]
    assert links("operator after", expression) == [(1, [2]), (4, [5])]
    number = case_of("succ", "X1 X0 X1 X0 01")  # its successor is X0 X1 X1 X0 01
    assert links("recursion head, at the pivot", number) == [(4, [1]), (5, [1])]
    assert links("pivot or its like", number) == [(4, [1]), (5, [1, 2])]
    assert links("its like alone", number) == [(4, []), (5, [2])]
    assert links("values", number) == []


@pytest.mark.parametrize("notation", ["natural", "reverse"])
def test_each_shortcut_fails_on_all_ones_and_nowhere_else(notation):
    for number in range(1, 130):
        bits = ["01", *(f"X{bit}" for bit in f"{number:b}"[1:])]
        text = " ".join(bits if notation == "natural" else bits[::-1])
        case = case_of("succ", text, notation=notation)
        tokens = predict(case, f"{notation} shortcut").split()
        assert (tokens == case.expected) == ("X0" in bits)
        if notation == "natural" and "X0" not in bits:
            assert tokens == case.expected[:-1]


def test_the_shortcuts_predict_what_section_7_2_describes():
    reverse = case_of("succ", "X1 X1 X1 X0 X0 01")
    assert predict(reverse, "reverse shortcut", 1, "X1") == "X1 X1 X0 X0 01"
    assert predict(reverse, "true recursion", 1, "X1") == "X0 X0 X1 X0 01"
    natural, name = case_of("succ", "01 X0 X0 X1 X0 X1", notation="natural"), "natural shortcut"
    assert predict(natural, name, 2, "01 X1") == "X0 X1 X1 X0"
    assert predict(natural, name, 2, "01 X1 X0") == "X1 X1 X0"
    assert predict(natural, name, 1, "01", {1: 4, 4: 1}) == "X1 X0 X0 X0 X0"
    assert predict(natural, name, 2, "01 X0", {2: 6, 6: 2}) == ""


@pytest.mark.parametrize(
    ("text", "recursive", "counting"),
    [
        ("(2 - (1 - -1))", "0", "0"),
        ("(((1 - 2) - 3) - 4)", None, "-8"),
        ("(1 + (2 + (3 - 4)))", None, "2"),
        ("((1 - (2 - 3)) - (4 - 5))", None, "3"),
        ("(1 - (2 - (6 - 8)))", None, None),
    ],
)
def test_the_thesiss_strategies_with_two_layers(text, recursive, counting):
    case = case_of("arithmetic", text)
    assert predict(case, "recursive strategy") == recursive
    assert predict(case, "minus counting") == counting


def test_a_probe_cannot_score_by_recognising_a_problem():
    random = np.random.default_rng(0)
    problems = np.repeat(np.arange(60), 6)
    vectors, labels = random.normal(size=(60, 80))[problems], (problems % 2 == 0)
    score = balanced_accuracy(vectors, labels, problems, random)
    assert score.low < 0.5 < score.high
    assert score.count == 60
