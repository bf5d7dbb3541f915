import json

import pytest

from icl_harness import trace_reward


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("layout", ["chat", "text"])
def test_datasets_loads_an_export_whose_completions_earn_the_full_reward(
    quick_cli, tmp_path, offline_datasets, layout
):
    own = tmp_path / "own.v"
    own.write_text("Fixpoint sum (l : list nat) := match l with [] => 0 | x :: r => x + sum r end.")
    flags = ["--task", "arithmetic", "--task", own, "--task", "random:7", "--depth", "2-3"]
    flags += ["--style", "trace", "--style", "step", "--problems", 2, "--format", layout]
    quick_cli("export", *flags, "--out", "data/train.jsonl")
    own.unlink()
    data = offline_datasets.load_dataset("json", data_files="data/train.jsonl", split="train")
    columns = data[:]
    assert len(data) == 24 and isinstance(columns["prompt"][0], list if layout == "chat" else str)
    prompts, completions = columns.pop("prompt"), columns.pop("completion")
    extras = {"completion_ids": [], "trainer_state": None, "log_metric": print}
    assert trace_reward(prompts=prompts, completions=completions, **columns, **extras) == [1] * 24


def test_an_export_has_the_prompts_of_a_run_unless_it_skips_them(quick_cli, tmp_path):
    flags = ["--task", "succ", "--depth", 3, "--problems", 4, "--symbols", "permuted", "--seed", 5]
    quick_cli("run", *flags, "--model", "reference", "--out", "run")
    asked = [*map(json.loads, (tmp_path / "run/problems.jsonl").read_text().splitlines())]
    assert [row["prompt"] for row in rows(quick_cli("export", *flags))] == [
        problem["messages"] for problem in asked
    ]
    later = {row["input"] for row in rows(quick_cli("export", *flags, "--skip", 4))}
    assert len(later) == 4 and not later & {problem["input"] for problem in asked}


def test_a_shortage_is_said_and_a_refusal_leaves_the_old_file(quick_cli, tmp_path):
    few = quick_cli("export", "--task", "succ", "--depth", 1, "--size", 3)
    assert len(rows(few)) == 1 and "only 1 distinct" in few.stderr
    (tmp_path / "old.jsonl").write_text("kept")
    for flags in (["--depth", "2,9", "--size", 3], ["--style", "rules"], ["--format", "csv"], []):
        quick_cli("export", "--task", "inorder", *flags, "--out", "old.jsonl", status=2)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]


@pytest.mark.parametrize(
    ("flags", "fix"),
    [
        (["--task", "inorder", "--depth", 2, "--skip", 10**9], "lower --skip"),
        (["--task", "succ", "--depth", 1, "--size", 3, "--skip", 9], "lower --skip"),
        (["--task", "once.py", "--depth", 9], "lower --depth, give --inputs FILE"),
    ],
)
def test_a_problem_out_of_reach_is_refused_with_its_fix(quick_cli, tmp_path, flags, fix):
    (tmp_path / "once.py").write_text("def once(b: bool):\n    return b or once(True)\n")
    assert fix in quick_cli("export", *flags, status=2).stderr
