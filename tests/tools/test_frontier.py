import json
from pathlib import Path

import pytest

from tests.support.servers import Answer, Error, Server, solver

PROGRAMS = Path(__file__).parents[1] / "calculus" / "programs"
FRONTIER = ["frontier", "--task", "reverse", "--style", "direct", "--model", "gpt-4", "--json"]


def depth_of(call):
    return call.problem.count(";") + 1


def breaking_after(limit, then="= [0]"):
    solve = solver("reverse", "direct")
    return lambda call: solve(call) if depth_of(call) <= limit else then


@pytest.fixture
def frontier(quick_cli):
    def run(server, *flags, status=0):
        return json.loads(quick_cli(*FRONTIER, *flags, env=server.env, status=status).stdout)

    return run


def test_a_sharp_limit_leaves_an_ordinary_run_that_costs_nothing_to_repeat(
    frontier, quick_cli, tmp_path
):
    with Server(breaking_after(27)) as server:
        found = frontier(server)
        assert frontier(server) == found
    assert (found["depth"], found["interval"], found["limit"]) == (27.5, [27, 28], "model")
    assert found["calls"] == len(server.calls) == len({call.problem for call in server.calls})
    cells = json.loads(quick_cli("report", found["run"], "--json").stdout)["cells"]
    assert {(c["depth"], c["samples"], c["hit"]["1"], c["missing"]) for c in cells} == {
        (point["depth"], point["samples"], point["hit"], 0) for point in found["curve"]
    }
    assert found["cost"] == pytest.approx(sum(cell["cost"] for cell in cells))
    page = (tmp_path / found["plot"]).read_text()
    assert "<svg" in page and "breaks at depth 27.5" in page


def test_a_budget_is_named_and_a_larger_one_resumes_to_the_same_end(frontier):
    solve = breaking_after(11)
    priced = ["--price", "0,1000", "--max-tokens", 100]  # at most 10 cents a call
    with Server(lambda call: Answer(solve(call), output_tokens=99)) as server:
        stopped = frontier(server, *priced, "--budget", 1.05, status=1)
        assert (stopped["limit"], stopped["depth"], len(server.calls)) == ("budget", None, 10)
        resumed = frontier(server, *priced, "--budget", 100)
        assert resumed["calls"] == len(server.calls)
        unbroken = frontier(server, *priced, "--out", "unbroken")
    assert resumed["curve"] == unbroken["curve"] and resumed["interval"] == [11, 12]


@pytest.mark.parametrize("limit", [0, 6])
def test_the_token_limit_is_not_the_models_here_or_in_the_report(frontier, quick_cli, limit):
    with Server(breaking_after(limit, Answer("= [", finish="length"))) as server:
        found = frontier(server)
        if not limit:  # the search asks one depth only, and a report needs two
            flags = ["--depth", "1-2", "--samples", 1, "--out", "two"]
            quick_cli("run", *FRONTIER[1:-1], *flags)
    assert (found["depth"], found["limit"]) == (None, "token_limit")
    assert found["interval"] == [limit, None] and "--max-tokens" in found["explanation"]
    folder = found["run"] if limit else "two"
    [point] = json.loads(quick_cli("report", folder, "--json").stdout)["breaking_points"]
    assert (point["depth"], point["place"]) == (None, "token_limit")
    assert point["interval"] == [limit or None, None]
    assert "The token limit hides where it breaks" in quick_cli("report", folder).stdout


def test_a_depth_with_no_room_for_its_reply_is_not_asked(quick_cli):
    solve = solver("succ", "direct")  # a right answer is enough, and is quick to check
    with Server(solve) as server:
        search = ["frontier", "--task", "succ", "--max-depth", 200, "--model", "gpt-4", "--json"]
        found = json.loads(quick_cli(*search, env=server.env).stdout)
    assert (found["depth"], found["limit"]) == (None, "max_depth")
    assert "gpt-4 has room for" in found["explanation"]


def test_failed_calls_are_no_wrong_answers_and_are_asked_again_only_on_resume(frontier):
    solve = breaking_after(9)
    with Server(lambda call: Error(400) if call.number % 3 == 2 else solve(call)) as server:
        found = frontier(server, status=1)
        assert found["interval"] == [9, 10] and found["failed"] == len(server.calls) // 3
        assert found["calls"] == len(server.calls)
        server.script = solve
        assert frontier(server)["failed"] == 0
    assert len(server.calls) == found["calls"] + found["failed"]


def test_a_server_that_refuses_everything_gives_no_depth(frontier):
    with Server(lambda call: Error(401)) as server:
        found = frontier(server, status=1)
    assert (found["depth"], found["interval"], found["limit"]) == (None, [0, None], "failed_calls")


def test_a_depth_with_one_problem_is_sampled_again(quick_cli):
    task = PROGRAMS / "factorial.v"
    solve = solver(task)
    with Server(lambda c: solve(c) if int(c.problem.split()[-1]) <= 6 else "= 0") as server:
        result = quick_cli("frontier", "--task", task, "--model", "gpt-4", "--json", env=server.env)
    found = json.loads(result.stdout)
    assert found["interval"] == [6, 7] and found["calls"] == len(server.calls)
    cells = json.loads(quick_cli("report", found["run"], "--json").stdout)["cells"]
    assert {(cell["problems"], cell["missing"]) for cell in cells} == {(1, 0)}
    assert sum(cell["samples"] for cell in cells) == found["calls"]


def test_the_deepest_depth_is_named_and_can_be_raised(quick_cli):
    command = ["frontier", "--task", "inorder", "--model", "reference", "--out", "run"]
    shown = quick_cli(*command, "--max-depth", 3).stdout
    assert "did not break up to depth 3" in shown and "--max-depth" in shown and "ceiling" in shown
    found = json.loads(quick_cli(*command, "--max-depth", 5, "--json").stdout)
    assert (found["depth"], found["interval"], found["limit"]) == (None, [5, None], "max_depth")
    assert "another seed" in quick_cli(*command, "--seed", 1, status=2).stderr


def test_bad_input_is_refused_before_anything_is_written(quick_cli, tmp_path):
    command = ["frontier", "--task", "inorder", "--model", "reference"]
    assert "no notation" in quick_cli(*command, "--notation", "x", status=2).stderr
    assert "--style" in quick_cli(*command, "--style", "rules", status=2).stderr
    assert "for `run`" in quick_cli(*command, "--rules", "own", status=2).stderr
    assert "one model" in quick_cli(*command, "--model", "gpt-4", status=2).stderr
    assert "OPENAI_API_KEY" in quick_cli(*FRONTIER, status=2).stderr
    assert not list(tmp_path.iterdir())
    quick_cli("run", *command[1:], "--depth", 2, "--problems", 1, "--out", "plain")
    assert "another --out" in quick_cli(*command, "--out", "plain", status=2).stderr
