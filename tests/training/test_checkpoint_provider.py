import json
import shutil

import pytest

from icl_harness.providers import Connection, create_provider

ASK = ["--task", "succ", "--shots", 0, "--samples", 2, "--problems", 2, "--out", "run"]


def stored(folder, name):
    return [json.loads(line) for line in (folder / f"run/{name}.jsonl").read_text().splitlines()]


def test_a_stepping_network_is_judged_like_any_other_model(quick_cli, tmp_path, stepper):
    styles = ["--style", "trace", "--style", "step", "--style", "direct"]
    models = ["--model", f"checkpoint/{stepper}", "--model", "reference"]
    quick_cli("run", *ASK, *styles, *models, "--depth", 2, "--size", 4)
    cells = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    assert [cell["hit"]["1"] for cell in cells] == [1] * 6
    assert [cell["exact_hit"]["1"] for cell in cells if cell["style"] == "trace"] == [1, 1]
    notes = [reply["notes"] for reply in stored(tmp_path, "replies") if reply.get("notes")]
    # One of the two problems of this size is kept back, as the default prompt's example.
    assert notes == [{"trained_on": True}] * 6


def test_a_problem_that_is_too_long_fails_and_is_not_scored(quick_cli, stepper):
    result = quick_cli("run", *ASK, "--model", f"checkpoint/{stepper}", "--depth", 30, status=1)
    assert "too long for the checkpoint" in result.stderr
    (cell,) = json.loads(quick_cli("report", "run", "--json", status=None).stdout)["cells"]
    assert (cell["failed"], cell["errors"]) == (4, {})


def test_every_model_gets_the_checkpoints_values(quick_cli, tmp_path):
    flags = ["--set", "data.depths=[2]", "--set", "data.count=9", "--set", "language.values=11..19"]
    quick_cli("train", "inorder", *flags, "--steps", 1, "--out", "m")
    command = ["run", "--task", "inorder", "--depth", 3, "--problems", 3, "--samples", 1]
    command += ["--model", "reference", "--model", "checkpoint/m"]
    quick_cli(*command, "--out", "run")
    values = {int(v) for problem in stored(tmp_path, "problems") for v in problem["answer"].split()}
    assert values and values <= set(range(11, 20))
    notes = [reply["notes"] for reply in stored(tmp_path, "replies") if reply.get("notes")]
    assert notes == [{"trained_on": False}] * 3
    assert (
        "trained for --values 11..19" in quick_cli(*command, "--values", "50..99", status=2).stderr
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--task", "inorder"], "--task succ"),
        (["--task", "succ", "--notation", "natural"], "--notation reverse"),
        (["--task", "succ", "--symbols", "permuted"], "--symbols original"),
    ],
)
def test_a_cell_that_it_was_not_trained_for_is_refused(quick_cli, stepper, flags, message):
    result = quick_cli("run", *flags, "--depth", 2, "--model", f"checkpoint/{stepper}", status=2)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("checkpoint.json", '{"version": 2}', "upgrade"),
        ("checkpoint.json", "[", "damaged"),
        ("model.safetensors", "half", "damaged"),
    ],
)
def test_a_newer_or_damaged_checkpoint(quick_cli, tmp_path, stepper, name, content, message):
    shutil.copytree(stepper, tmp_path / "m")
    (tmp_path / "m" / name).write_text(content)
    assert (
        message in quick_cli("run", *ASK, "--depth", 2, "--model", "checkpoint/m", status=2).stderr
    )


def test_the_revision_follows_the_weights(tmp_path, stepper):
    def revision(folder):
        return create_provider(f"checkpoint/{folder}", Connection()).revision

    shutil.copytree(stepper, tmp_path / "m")
    assert revision(tmp_path / "m") == revision(stepper)
    weights = tmp_path / "m/model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    assert revision(tmp_path / "m") != revision(stepper)
