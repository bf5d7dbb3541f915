"""The command `score`, through the real SDK, against mocks that are right up to a depth."""

import json
import shutil

import pytest

from icl_harness.pages.page import Section, render_page
from icl_harness.reporting.scores.part import score_blocks
from icl_harness.results.labels import label_cells
from icl_harness.results.metrics import load_results
from tests.support.climbers import asked, by_name, right_up_to
from tests.support.servers import Error, Server
from tests.support.wire import Answer


@pytest.fixture
def score(quick_cli):
    def run(server, *args, status=0):
        result = quick_cli("score", "--json", *args, status=status, env=server.env)
        return json.loads(result.stdout) | {"said": result.stderr}

    return run


def test_checkpoints_are_ranked_and_gated(quick_cli, score, tmp_path):
    with Server(by_name) as server:
        [before] = score(server, "--model", "openai/step-3", "--out", "before")["scores"]
        assert (before["score"], before["at_least"], server.count) == (3, False, 192)
        assert before["interval"][0] < 3 < before["interval"][1]
        assert {call.body["temperature"] for call in server.calls} == {0}
        gate = ("--baseline", "before", "--out")
        again = quick_cli("score", "--model", "openai/step-1", *gate, "after", status=3).stdout
        assert "Failed: step-1 is worse than the baseline" in again
        assert "icl-harness score (recursion-v1) of openai/step-1: 1.0 (95% interval" in again
        assert len(again.splitlines()) <= 24
        shutil.copytree(tmp_path / "before", tmp_path / "same")
        [pair] = score(server, "--model", "openai/step-3", *gate, "same")["baseline"]
        assert (pair["is_worse"], pair["p_value"], server.count) == (False, 1, 192 + 128)

        manifest = tmp_path / "same" / "run.json"
        manifest.write_text(manifest.read_text().replace("recursion-v1", "recursion-v0"))
        quick_cli("run", "--task", "succ", "--depth", 1, "--model", "reference", "--out", "plain")
        for flags, cause in [
            (("--baseline", "same"), "a score of the suite recursion-v0"),
            (("--baseline", "plain"), "a run, but not a score"),
            (("--out", "plain"), "choose another --out"),
            ((*gate, "before"), "compared with themselves"),
        ]:
            assert cause in quick_cli("score", "--model", "openai/step-3", *flags, status=2).stderr
        assert server.count == 192 + 128

    report = json.loads(quick_cli("report", "after", "before", "same", "--json").stdout)
    assert [own["score"] for own in report["scores"]] == [1, 3, 3]
    [pair], [curve] = report["score_pairs"], report["score_curves"]  # `same` is of another suite
    assert (pair["first"]["model"], pair["wins"], pair["is_better"]) == ("openai/step-3", 64, True)
    assert [(point["number"], point["score"]) for point in curve["points"]] == [(1, 1), (3, 3)]
    shown = quick_cli("report", "after", "before").stdout
    assert "step-3 is the best" in shown and "Along openai/step-N" in shown
    cells = label_cells([load_results(tmp_path / name) for name in ("before", "after")])
    page = render_page("Scores", [Section("Score", score_blocks(cells))])
    assert "score of openai/step-N" in page and "depth=1&amp;answer=right" in page


def test_failed_calls_give_no_score_and_finished_scores_are_asked_again(quick_cli, score):
    def flaky(call):
        cell, problem = asked(call.problem)
        fails = (cell.task, problem.index, call.repeat) == ("gcd", 0, 0)
        return Error(400, "try later") if fails else "I cannot say."

    with Server(flaky) as server:
        first = score(server, "--model", "openai/mine", status=1)
        [own] = first["scores"]
        assert (own["score"], own["interval"], own["failed"]) == (None, None, 1)
        assert "no score yet, because 1 of its 64 calls" in quick_cli("report", own["run"]).stdout
        gated = quick_cli("score", "--model", "openai/mine", "--baseline", own["run"], status=2)
        assert "has no score yet" in gated.stderr
        [resumed] = score(server, "--model", "openai/mine")["scores"]
        assert (resumed["score"], resumed["run"], server.count) == (0, own["run"], 65)
        [later] = score(server, "--model", "openai/mine")["scores"]
        assert later["run"] != own["run"] and server.count == 65 + 64


def test_a_limit_or_a_window_gives_a_lower_bound(quick_cli, score):
    def limited(call):
        cell, _ = asked(call.problem)
        if (cell.task, cell.depth) == ("reverse", 3):
            return Answer("= [1", finish="length")
        if (cell.task, cell.depth) == ("gcd", 3):
            return Error(400, "the prompt is too long")
        return right_up_to(1 if cell.task in ("reverse", "gcd") else 0, call.problem)

    with Server(limited) as server:
        [own] = score(server, "--model", "openai/small", "--out", "small")["scores"]
    limits = {task: found["limit"] for task, found in own["tasks"].items() if found["limit"]}
    assert own["at_least"] and limits == {"reverse": "cut", "gcd": "no_room"}
    assert own["score"] == pytest.approx(2 ** (2 / 8) - 1)
    assert "small scores at least 0.19" in quick_cli("report", "small").stdout


def test_a_budget_that_stops_the_run_gives_no_score(score):
    flags = ("--model", "openai/step-1", "--price", "1,10")
    with Server(by_name) as server:
        stopped = score(server, *flags, "--budget", 0.02, status=1)
        assert stopped["scores"][0]["score"] is None and "Raise --budget" in stopped["said"]
