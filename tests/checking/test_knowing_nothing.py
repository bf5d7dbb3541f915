"""Seeded properties: the right answer has no say in how a reply is read."""

from random import Random

import pytest

import icl_harness
from benchmarks.reward_search import fixed_findings
from icl_harness.problems.sources import bundled_tasks
from tests.support.checking import python_verdict

ENDINGS = ["The answer is {}.", "\\boxed{{{}}}", "<answer>{}</answer>", "So the result is {}"]


@pytest.fixture(scope="module", params=bundled_tasks())
def problems(request):
    return icl_harness.load_task(request.param).problems([3, 4], 3)


def test_a_fixed_text_scores_and_earns_no_more_than_the_best_constant_answer(problems):
    assert not list(fixed_findings(problems, Random(0)))


def test_swapping_the_final_value_changes_the_answer_to_exactly_that_value(problems):
    random = Random(0)
    for problem in problems:
        other = random.choice(problems).answer
        work, _, last = problem.reference.rpartition("\n")
        swapped = f"{work}\n{last.removesuffix(problem.answer)}{other}"
        for reply in [swapped, *(f"{work}\n{ending.format(other)}" for ending in ENDINGS)]:
            verdict = problem.check(reply)
            assert (verdict.answer, verdict.answer_correct) == (other, other == problem.answer), (
                reply
            )


@pytest.mark.parametrize(
    "value", ["float('nan')", "[float('inf'), -0.0]", "'<think>'", "'a</think>b'", "'<|im_end|>'"]
)
def test_the_reference_is_right_whatever_its_value_holds(value):
    source = f"def f(n):\n    return {value} if n == 0 else f(n - 1)\n"
    for style in ("direct", "calls", "states"):
        verdict = python_verdict(source, "f(2)", style=style)
        assert (verdict.answer_correct, verdict.error) == (True, None), style
