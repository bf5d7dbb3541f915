import re
from collections import Counter

import numpy as np
import pytest

from icl_harness.networks.card import END, PAD, tokenize
from icl_harness.problems.task import load_task
from icl_harness.training.batches import Batches
from icl_harness.training.data import create_dataset
from icl_harness.training.recipe import Optimizer, load_recipe
from icl_harness.training.trainer import create_card
from tests.support.tasks import COQ_TASKS


def prepare(preset, **changes):
    recipe = load_recipe(preset, changes)
    return recipe, create_dataset(load_task(recipe.task), recipe.language, recipe.data)


def number(bits):
    return int("".join(bit[1] for bit in bits), 2)


def test_successor_data_is_the_numbers_from_one_with_their_edge_cases():
    _, dataset = prepare("succ-natural", data={"count": 300})
    examples = dataset.train + dataset.held_out
    assert sorted(number(e.source) for e in examples) == list(range(1, 301))
    assert all(number(e.target) == number(e.source) + 1 for e in examples)
    edges = {k: sorted(number(e.source) for e in examples if e.edge == k) for k in (1, 2)}
    assert edges == {1: [1, 3, 7, 15, 31, 63, 127, 255], 2: [2, 5, 11, 23, 47, 95, 191]}


def test_a_depth_limit_keeps_deep_problems_out_of_training_but_not_out_of_tests():
    tests = {"deep": {"sizes": 8, "depths": 6}}
    recipe, dataset = prepare("succ-natural", data={"count": 300, "max_steps": 3}, tests=tests)
    carries = {len(re.search("1*$", f"{number(e.source):b}"[1:])[0]) for e in dataset.train}
    assert carries == {0, 1, 2}
    assert {number(e.source) for e in dataset.test(recipe.tests["deep"])} == {
        0b10011111,
        0b11011111,
    }


def test_no_tested_tree_has_the_shape_of_one_trained_on():
    data, tests = {"depths": [3, 4], "count": 300}, {"again": {"depths": 4, "count": 30}}
    recipe, dataset = prepare("inorder", data=data, tests=tests)
    trained, *tested = (
        {re.sub(r"\d+", "", " ".join(e.source)) for e in examples}
        for examples in (dataset.train, dataset.held_out, dataset.test(recipe.tests["again"]))
    )
    assert all(shapes and not shapes & trained for shapes in tested)


@pytest.mark.parametrize("task", COQ_TASKS)
def test_any_task_gives_disjoint_examples_even_where_traces_share_lines(task):
    data = {"depths": "1-3", "sizes": [], "levels": [], "count": 25, "held_out": 0.3}
    _, dataset = prepare(task, data=data, language={"target": 1, "every_line": True})
    trained = {example.source for example in dataset.train}
    assert dataset.held_out
    assert not trained & {example.source for example in dataset.held_out}


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        ("answer", "X1 X1 X0 01", "X0 X0 X1 01"),
        (1, "S(X1 X1 X0 01)", "X0 S(X1 X0 01)"),
        (2, "S(X1 X1 X0 01)", "X0 X0 S(X0 01)"),
        ("trace", "S(X1 X1 X0 01)", "X0 S(X1 X0 01) = X0 X0 S(X0 01) = X0 X0 X1 01"),
    ],
)
def test_targets(target, source, expected):
    task = load_task("succ")
    language = load_recipe("succ-reverse", {"language": {"target": target}}).language
    term = task.read_term("S(X1 X1 X0 01)", task.notation())
    assert language.source(task, term) == tokenize(source)
    assert language.expected(task, term) == tokenize(expected)


def test_a_negative_numeral_is_one_token():
    assert tokenize("(-4 - (3 - -10))") == ["(", "-4", "-", "(", "3", "-", "-10", ")", ")"]


def test_batches_follow_the_shares_and_pad_uniformly():
    data = {"count": 7, "held_out": 0, "oversample": [4, 1], "upweight": [1, 3]}
    recipe, dataset = prepare("succ-natural", data=data, language={"pad_to": 4})
    card = create_card(recipe, dataset)
    batches, random, seen = (
        Batches(dataset.train, card, recipe.data),
        np.random.default_rng(0),
        Counter(),
    )
    for _ in range(3_000):
        for source, target, weight in zip(
            *(t.tolist() for t in batches.draw(4, random)), strict=True
        ):
            value, padding = number(card.decode(source)), source.count(PAD)
            assert source[:padding] == target[:padding] == [PAD] * target.count(PAD)
            assert number(card.decode(target)) == value + 1
            assert set(target[target.index(END) + 1 :]) <= {-1}
            assert weight == (3 if value in (2, 5) else 1)
            seen[value, padding] += 1
    for value in range(1, 8):
        paddings = 5 - value.bit_length()
        share = (4 if value in (1, 3, 7) else 1) / 16 / paddings
        for padding in range(paddings):
            assert seen[value, padding] == pytest.approx(12_000 * share, rel=0.25)


def test_the_papers_schedule():
    schedule = Optimizer(schedule="vaswani", rate=0.1, warmup=4_000)
    for step in (1, 3_999, 4_000, 50_000):
        expected = 0.1 * 128**-0.5 * min(step**-0.5, step * 4_000**-1.5)
        assert schedule.rate_at(step, 128) == pytest.approx(expected)


def test_a_curriculum_starts_with_the_shortest_and_ends_with_all():
    data, optimizer = {"count": 63, "held_out": 0}, {"steps": 100, "curriculum": 0.5}
    recipe, dataset = prepare("succ-small", data=data, language={"pad_to": 0}, optimizer=optimizer)
    batches = Batches(dataset.train, create_card(recipe, dataset), recipe.data)

    def lengths(step):
        reach, random = recipe.optimizer.reach_at(step), np.random.default_rng(0)
        return {batches.draw(1, random, reach).source.shape[1] for _ in range(500)}

    assert lengths(0) == {1, 2, 3}
    assert lengths(15) == {1, 2, 3, 4, 5}
    assert lengths(50) == lengths(100) == {1, 2, 3, 4, 5, 6}
