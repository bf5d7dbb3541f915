"""What the suite asks, and the arithmetic of its score."""

from collections import Counter

import pytest

from icl_harness.problems.cell import digest
from icl_harness.providers.turns import ends_at_blank_line
from icl_harness.results.climbs import climb, interval_of, score_of
from icl_harness.results.suite_scores import digest_of_prompts
from icl_harness.suite.definition import SUITE, suite_plan
from tests.support.climbers import whole_suite

# Scores are published under these names. If this test fails, undo the change to the task, the
# template or the sampler, or else give the suite a new name and a new hash. Never edit a hash.
HASHES = {"recursion-v1": "8f8b6c419a531dac"}


def test_the_suite_is_frozen():
    def sampling(flags):
        cell = next(suite_plan(flags).cells())
        return cell.sampling, cell.examples_as

    assert sampling({"model": "gpt-4"}) == ({"temperature": 0}, "quoted")
    for model in ("gpt-5", "claude-sonnet-4-5"):
        assert sampling({"model": model}) == ({}, "quoted")
    asked = [
        [cell.task, cell.style, cell.depth, digest_of_prompts(own), [p.answer for p in own]]
        for cell, own in whole_suite().problems.items()
    ]
    assert digest([asked, whole_suite().spec.samples], 16) == HASHES[SUITE.name]


def test_every_task_grows_linearly_and_has_no_constant_answer():
    for task in SUITE.tasks:
        cells = {c.depth: own for c, own in whole_suite().problems.items() if c.task == task}
        assert [len(cells[depth]) for depth in SUITE.depths] == [8] * 7
        size = {d: sum(len(p.input) + p.reference_tokens for p in cells[d]) for d in (31, 127)}
        assert size[127] < 6 * size[31]  # a square would be 17 times as large
        answers = Counter(problem.answer for own in cells.values() for problem in own)
        assert max(answers.values()) < 0.15 * answers.total()


def test_a_base_model_is_stopped_where_it_would_invent_another_example():
    assert all(ends_at_blank_line(own[0]) for own in whole_suite().problems.values())


def up_to(deepest):
    return climb(SUITE.depths, lambda depth: ["right" if depth <= deepest else "wrong"] * 8)


@pytest.mark.parametrize("depth", [0, 3, 15, 63, 127])
def test_a_model_that_is_right_up_to_a_depth_scores_that_depth(depth):
    assert score_of([up_to(depth)] * 8) == depth
    assert up_to(depth).limit == ("last_depth" if depth == 127 else None)


def test_the_interval_of_a_case_worked_by_hand():
    """Depths 1 and 3 are right and 7 wrong: the variance is 8 * 3 * (17 / 324) / 7 / 64."""
    assert interval_of([up_to(3)] * 8, 7) == pytest.approx((2.722, 3.299), abs=0.001)
