"""Mocks with known habits are told apart, and a sweep's levels are paired."""

import json
from functools import partial
from math import sqrt
from random import Random

import pytest

import icl_harness as icl
from icl_harness.pages.text import plain
from icl_harness.reporting.report import Report
from icl_harness.reporting.sweeps.findings import sweep_findings
from icl_harness.results import draws
from icl_harness.results.estimates import interval
from icl_harness.results.labels import label_cells
from icl_harness.results.metrics import load_results
from tests.support.learners import Learners
from tests.support.scripted import scripted_run

MOCKS = Learners("inorder")


def script(habit, request):
    texts = [message.content for message in request.problem.messages]
    return MOCKS.reply(habit, texts, Random(request.id))


def sweep(folder, *habits, **flags):
    """Its cells, and each mock's findings."""
    scripts = {habit: partial(script, habit) for habit in habits}
    scripted_run(folder, scripts, **{"task": "inorder", "depth": 3, "samples": 1} | flags)
    cells = label_cells([load_results(folder)])
    found = list(sweep_findings(cells))
    said = (" ".join(plain(f.sentence) for f in found if f.cells[0].model == h) for h in habits)
    return cells, *said


def test_a_mock_that_improves_is_told_from_one_that_ignores_its_examples(tmp_path):
    cells, improves, ignores = sweep(tmp_path, "improves", "ignores", shots="0,8,16", problems=30)
    assert "Accuracy rises as the number of examples grows" in improves
    assert "No further gain was found past 8 examples" in improves
    assert "token_drop changes with the number of examples" in improves
    assert "No effect of the number of examples" in ignores and "beyond chance" not in ignores
    findings = Report(cells).sections[0]
    [panel] = findings.aside.figure.axes
    assert panel.get_xlabel() == "Number of examples"
    assert [tick.get_text() for tick in panel.get_xticklabels()] == ["0", "8", "16"]


def test_a_mock_that_fails_past_its_examples_has_its_reach_named(tmp_path):
    _, said = sweep(tmp_path, "shallow", depth="2-5", example_depth="1,3", problems=6)
    assert "It solves deeper problems when its examples are deeper" in said
    for shown in (1, 3):
        assert f"depth {shown}, it is right at least half the time up to depth {shown + 1}" in said


def test_a_mock_that_copies_a_fault_is_told_from_one_that_is_confused(tmp_path):
    flags = {"example_faults": "0,1", "example_fault": "token_insert", "problems": 12}
    cells, copies, confused = sweep(tmp_path, "copies", "confused", **flags)
    assert [cell.summary["copied"] for cell in cells] == [None, 1, None, 0]
    assert "It copies the token_insert fault" in copies and "12 of 12 replies" in copies
    assert "Accuracy falls" in confused and "not found to copy" in confused


def test_draws_of_examples_are_pooled_and_widen_the_interval(tmp_path):
    [cell], said = sweep(tmp_path, "fussy", example_seed="0-4")
    assert "Accuracy depends on which examples are drawn" in said
    assert (len(cell.draws), cell.summary["samples"], cell.summary["missing"]) == (5, 100, 0)
    (low, high), narrow = cell.summary["interval"]["1"], interval(cell.summary["hit"]["1"], 20)
    assert low < narrow[0] - 0.05 and high > narrow[1] + 0.05


def test_crossed_settings_are_paired_however_a_problem_is_printed(quick_cli):
    flags = {"symbols": ["original", "permuted"], "shots": [0, 2], "example_seed": range(2)}
    run = icl.run("inorder", 3, model="reference", problems=4, samples=1, **flags)
    report = json.loads(quick_cli("report", run, "--json").stdout)
    assert len(report["cells"]) == 6  # with no examples there is nothing to draw
    assert [pair["problems"] for pair in report["paired"]] == [{"1": 4}] * 4
    [study] = report["sweeps"]
    levels = {own["setting"]: [at["samples"] for at in own["levels"]] for own in study["settings"]}
    assert levels == {"shots": [8, 16], "symbols": [12, 12]}


def test_the_estimates_over_draws_match_figures_worked_by_hand():
    scores = {"a": {1: 1, 2: 1, 3: 0}, "b": {1: 1, 2: 0, 3: 0}, "c": {1: 0, 2: 0, 3: 0}}
    assert draws.cochran_q(scores) == (pytest.approx(3), 2)
    many = {draw: dict.fromkeys(range(100), hit) for draw, hit in enumerate([0.4, 0.5, 0.6])}
    reach = sqrt((interval(0.5, 100)[1] - 0.5) ** 2 + (4.3027 * 0.1) ** 2 / 3)
    assert draws.rate(many) == pytest.approx((0.5, 0.5 - reach, 0.5 + reach), abs=1e-4)
