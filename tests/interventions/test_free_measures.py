"""What any stored run tells at no cost, on models whose habits are known."""

from random import Random

import pytest

from benchmarks.interval_coverage import coverage
from icl_harness.records import Reply
from tests.support.scripted import right, scripted_run

SUCC = {"task": "succ", "depth": 4, "problems": 4, "samples": 1}


def wrong_from(step, request):
    lines = right(request).split("\n")
    return "\n".join(lines[: step - 1] + [f"= X0{line[1:]}" for line in lines[step - 1 :]])


def chance(request):
    return Random(f"{request.problem.input}/{request.sample}").random


def by_index(*scripts):
    return {"m": lambda request: scripts[request.problem.index](request)}


def test_hazard_and_survival_of_a_case_worked_by_hand(tmp_path, report):
    scripts = by_index(lambda r: wrong_from(1, r), lambda r: wrong_from(3, r), right, right)
    [steps] = report(scripted_run(tmp_path / "run", scripts, **SUCC))["steps"]
    assert steps["hazard"] == {"1": 1 / 4, "2": 0, "3": 1 / 3, "4": 0}
    assert steps["survival"] == {"1": 0.75, "2": 0.75, "3": 0.5, "4": 0.5}
    assert (steps["horizon"], steps["horizon_interval"]) == (None, [1, None])
    assert (steps["fresh_errors"], steps["inherited_errors"]) == (
        2,
        0,
    )  # later links are true as written


def test_a_reply_that_stops_is_censored_and_a_bare_answer_is_in_no_step_rate(tmp_path, report):
    def stops(request):
        return right(request).split("\n")[0]

    scripts = by_index(stops, lambda r: wrong_from(2, r), lambda r: "The answer is 01.", stops)
    [steps] = report(scripted_run(tmp_path / "run", scripts, **SUCC))["steps"]
    assert (steps["at_risk"], steps["survival"]) == ({"1": 3, "2": 1}, {"1": 1, "2": 0})
    assert (steps["horizon"], steps["stopped_early"]) == (2, 2)


@pytest.mark.parametrize(
    ("hazard", "horizon", "rises"),
    [(lambda step: 0.12, 6, False), (lambda step: 0.004 * step**2, 8, True)],
)
def test_a_constant_and_a_rising_hazard_are_told_apart(tmp_path, report, hazard, horizon, rises):
    def script(request):
        draw = chance(request)
        return wrong_from(next((t for t in range(1, 13) if draw() < hazard(t)), 13), request)

    flags = SUCC | {"depth": 12, "problems": 15, "samples": 6}
    [steps] = report(scripted_run(tmp_path / "run", {"m": script}, **flags))["steps"]
    low, high = steps["horizon_interval"]
    assert horizon - 3 <= low <= horizon <= high <= horizon + 4
    low, high = steps["hazard_trend"]["interval"]
    assert (low > 1, high > 1) == (rises, True)


def test_depth_and_size_are_told_apart(tmp_path, report, quick_cli):
    def failing(rate):
        return lambda r: "= 1" if chance(r)() < rate(r.cell) else f"= {r.problem.answer}"

    scripts = {
        "deep": failing(lambda cell: 0.9 * (cell.depth > 5)),  # a cliff, which no line fits
        "large": failing(lambda cell: 0.7 if cell.size > 15 else 0.1),
        "even": failing(lambda cell: 0.4),
        "cut": lambda r: (
            Reply("", finish="length") if r.cell.size > 15 else f"= {r.problem.answer}"
        ),
    }
    grid = {"depth": "4-7", "size": "15,31", "problems": 12, "samples": 1}
    run = scripted_run(tmp_path / "run", scripts, task="inorder", style="direct", **grid)
    fits = {fit["model"]: fit for fit in report(run)["depth_and_length"]}
    assert {model: fit["hurt_by"] for model, fit in fits.items()} == {
        "deep": ["depth"],
        "large": ["size"],
        "even": [],
        "cut": [],
    }
    assert [(c["depth"], c["size"]) for c in fits["cut"]["left_out"]] == [(5, 31), (6, 31), (7, 31)]


def test_the_majority_and_the_constant(tmp_path, report):
    votes = [["R", "R", "01"], ["R", "01", "01"], ["R", "01", "?"], ["R", "?", "?"], ["?"] * 3]

    def script(request):
        vote = votes[request.problem.index][request.sample]
        return {"R": right(request), "?": "No idea."}.get(vote, f"= {vote}")

    flags = SUCC | {"problems": 5, "samples": 3}
    [cell] = report(scripted_run(tmp_path / "run", {"m": script}, **flags))["cells"]
    assert (cell["majority"], cell["constant"]) == ((1 + 0 + 0.5 + 1 + 0) / 5, 1 / 5)


def test_the_report_shows_that_a_constant_solves_height(quick_cli, report):
    flags = ["--task", "height", "--depth", 3, "--problems", 4, "--samples", 1]
    quick_cli("run", *flags, "--model", "reference", "--out", "run")
    assert report("run")["cells"][0]["constant"] == 1
    assert "to every problem would be right in 100%" in quick_cli("report", "run").stdout


@pytest.mark.parametrize(
    "case",
    ["horizon, rising hazard, uneven", "effect of size, hurt by depth, alike", "paired loss"],
)
def test_intervals_cover_the_truth(case):
    assert coverage(case, problems=20, samples=5, trials=100) >= 0.9
