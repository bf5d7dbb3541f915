import json
from itertools import combinations

import pytest

from icl_harness.results.estimates import hit_at, interval


def test_reduce_prints_the_reference_trace(quick_cli):
    result = quick_cli("reduce", "--task", "succ", "--notation", "natural", "S(01 X0 X1 X1)")
    assert result.stdout == "S(01 X0 X1 X1)\n= S(01 X0 X1) X0\n= S(01 X0) X0 X0\n= 01 X1 X0 X0\n"


@pytest.mark.parametrize(
    ("term", "last"), [("-3 + 4 * 2", "= 5"), ("7", "= 7"), ("1 / 2", "= 1/2")]
)
def test_reduce_ends_with_the_normal_form(quick_cli, term, last):
    assert quick_cli("reduce", "--task", "arithmetic", term).stdout.splitlines()[-1] == last


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["reduce", "--task", "succ", "S(X1 X1"], "A problem looks like: S(X1"),
        (["reduce", "--task", "sux", "S(01)"], "one of add, arithmetic"),
        (["reduce", "--task", "gone.v", "f 1"], "cannot read gone.v"),
        (["reduce", "--task", "succ", "--notation", "roman", "S(01)"], "reverse, natural"),
        (["run", "--task", "succ", "--model", "reference"], "give --depth"),
        (["run", "--task", "succ", "--depth", "2", "--model", "llama"], "openai/NAME"),
        (["run", "--task", "succ", "--depth", "2", "--model", "gpt-4,gpt-5"], "repeat --model"),
        (["run", "--task", "succ", "--depth", "2", "stray", "--dry-run"], "unexpected argument"),
        (["run", "--task", "succ", "--depth", "9", "--size", "2", "--dry-run"], "size 2 (bits)"),
        (["report", "."], "is not a run"),
        (["report", "nowhere"], "no such folder"),
    ],
)
def test_bad_input_gets_one_line(quick_cli, args, cause):
    result = quick_cli(*args, status=2)
    assert cause in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_a_newcomers_slips_get_their_fix(quick_cli, tmp_path):
    run = ["run", "--task", "succ", "--depth", 2, "--problems", 2]
    quick_cli(*run, "--model", "reference", "--out", "runs/one")
    assert "such as runs/one" in quick_cli("report", "runs", status=2).stderr
    (tmp_path / "trained").mkdir()
    (tmp_path / "trained" / "checkpoint.json").touch()
    assert "checkpoint/trained" in quick_cli(*run, "--model", "trained", status=2).stderr
    (tmp_path / "rows.csv").write_text("input,reply\nS(01),X0 01\nS(01),01\n")
    refusal = quick_cli("check", "rows.csv", status=2)
    assert (refusal.stdout, refusal.stderr.count("give --task")) == ("", 1)
    in_a_file = [*run, "--model", "reference", "--out", "rows.csv/run"]
    assert "a file is in the way" in quick_cli(*in_a_file, status=2).stderr


def test_the_terminal_shows_that_a_run_is_unfinished(quick_cli, tmp_path):
    quick_cli("run", "--task", "succ", "--depth", 2, "--model", "reference", "--out", "run")
    assert "missing" not in quick_cli("report", "run").stdout
    replies = tmp_path / "run" / "replies.jsonl"
    replies.write_text("".join(replies.read_text().splitlines(keepends=True)[:3]))
    assert "not yet asked for 97 of 100 replies" in quick_cli("report", "run").stdout


def test_tasks_lists_each_with_a_problem(quick_cli):
    assert "inorder[" in quick_cli("tasks").stdout


def test_succ_at_depth_1000(quick_cli):
    lines = quick_cli("reduce", "--task", "succ", f"S({'X1 ' * 999}01)").stdout.splitlines()
    assert (len(lines), lines[-1]) == (1001, f"= {'X0 ' * 1000}01")
    run = ["run", "--task", "succ", "--depth", "1000", "--model", "reference", "--out", "run"]
    assert "ceiling" in quick_cli(*run, "--problems", "1", "--samples", "1").stdout
    (cell,) = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    assert (cell["depth"], cell["exact_hit"]) == (1000, {"1": 1.0})


def test_hit_at_k_is_the_share_of_draws_with_a_right_sample():
    for right in range(7):
        samples = [True] * right + [False] * (6 - right)
        for k in range(1, 7):
            draws = list(combinations(samples, k))
            assert hit_at(k, 6, right) == pytest.approx(sum(map(any, draws)) / len(draws))


def test_intervals_are_wilsons_and_never_a_point():
    assert interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert interval(0.0, 20) == pytest.approx((0.0, 0.1611), abs=1e-4)
    assert interval(1.0, 20) == pytest.approx((0.8389, 1.0), abs=1e-4)
