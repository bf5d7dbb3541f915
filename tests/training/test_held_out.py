"""A checkpoint beside a model behind an API, on problems that it was not trained on."""

import json
import re
import shutil
from collections import defaultdict

import pytest

from icl_harness.networks.card import tokenize
from icl_harness.problems.task import load_task
from icl_harness.training.data import create_dataset
from icl_harness.training.recipe import load_recipe
from icl_harness.training.trainer import train
from tests.support.servers import Server, solver

ASK = ["run", "--task", "succ", "--depth", "1-2", "--size", 7, "--samples", 1, "--shots", 2]


def barely_train(folder, preset, **data):
    """Returns the sources that it was trained on."""
    tiny = {"network": {"width": 8}, "optimizer": {"steps": 1}, "tests": {}}
    recipe = load_recipe(preset, tiny, {"data": data})
    train(recipe, folder, "cpu")
    dataset = create_dataset(load_task(recipe.task), recipe.language, recipe.data)
    return {" ".join(example.source) for example in dataset.train}


def asked(run):
    """Each cell's arguments, as tokens."""
    cells = defaultdict(list)
    for line in (run / "problems.jsonl").read_text().splitlines():
        problem = json.loads(line)
        cells[problem["cell"]].append(" ".join(tokenize(problem["input"])[2:-1]))
    return list(cells.values())


def test_one_command_pairs_a_checkpoint_with_an_api_model(quick_cli, tmp_path):
    known = barely_train(tmp_path / "m", "succ-small", count=127, held_out=0.5)
    command = [*ASK, "--model", "checkpoint/m", "--model", "gpt-4", "--problems", 4]
    with Server(solver("succ")) as server:
        result = quick_cli(*command, "--held-out", "--out", "fair", env=server.env)
        quick_cli(*command, "--held-out", "--out", "fair")
        assert len(server.calls) == 8
        quick_cli(*command, "--out", "plain")
    assert known & {source for cell in asked(tmp_path / "plain") for source in cell}
    cells = asked(tmp_path / "fair")
    assert (len(cells), len(set(map(tuple, cells)))) == (4, 2)
    assert not known & {source for cell in cells for source in cell}
    report = json.loads(quick_cli("report", "fair", "--json").stdout)
    assert [cell["trained_on"] for cell in report["cells"]] == [0] * 4
    pooled = report["paired"][-1]
    assert (pooled["problems"]["1"], pooled["difference"]["1"]) == (8, -1)
    assert re.search(r"m +gpt-4 +all +8 +-100", result.stdout)


def test_no_checkpoint_of_the_run_has_seen_a_problem(quick_cli, tmp_path):
    known = set()
    for seed in (0, 1):
        known |= barely_train(
            tmp_path / f"m{seed}", "succ-small", count=127, held_out=0.7, seed=seed
        )
    models = ["--model", "checkpoint/m0", "--model", "checkpoint/m1"]
    result = quick_cli(*ASK, *models, "--held-out", "--problems", 99, "--out", "run")
    assert "distinct held-out problem(s)" in result.stderr
    sources = {source for cell in asked(tmp_path / "run") for source in cell}
    assert sources and not sources & known


def test_a_split_by_shape_keeps_back_whole_shapes(quick_cli, tmp_path):
    def shapes(sources):
        return {re.sub(r"\d+", "0", source) for source in sources}

    known = barely_train(tmp_path / "m", "inorder", depths=[3], count=200, held_out=0.3)
    command = ["run", "--task", "inorder", "--depth", 3, "--model", "checkpoint/m", "--samples", 1]
    quick_cli(*command, "--out", "plain")
    quick_cli(*command, "--held-out", "--out", "fair")
    ((plain,), (fair,)) = asked(tmp_path / "plain"), asked(tmp_path / "fair")
    assert shapes(plain) & shapes(known)
    assert len(fair) == 20 and not shapes(fair) & shapes(known)


def test_it_gives_up_where_every_shape_was_trained_on(quick_cli, tmp_path):
    barely_train(tmp_path / "m", "inorder", depths=[2], count=50, held_out=0)
    command = ["run", "--task", "inorder", "--depth", 2, "--model", "checkpoint/m", "--held-out"]
    assert "no held-out problem of depth 2" in quick_cli(*command, status=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--task", "succ"], "add --model checkpoint/DIR"),
        (["--task", "inorder", "--model", "checkpoint/m"], "--task succ"),
        (["--task", "succ", "--model", "checkpoint/m"], "damaged"),
    ],
)
def test_bad_input(quick_cli, tmp_path, stepper, flags, message):
    shutil.copytree(stepper, tmp_path / "m")
    (tmp_path / "m/model.safetensors").write_text("half")
    command = ["run", "--model", "reference", *flags, "--depth", 2, "--held-out"]
    assert message in quick_cli(*command, status=2).stderr
