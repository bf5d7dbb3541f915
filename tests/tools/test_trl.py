"""The real TRL, on a one-layer random model."""

import json
import runpy
from pathlib import Path

import pytest

import icl_harness
from tests.support.local_models import save_model

SCRIPT = Path(__file__).parents[2] / "examples/train_with_trl.py"


@pytest.fixture
def model(tmp_path, monkeypatch, offline_datasets):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    save_model(tmp_path / "tiny", num_hidden_layers=1)
    return str(tmp_path / "tiny")


def test_the_script_trains_and_measures_on_held_out_problems(model, tmp_path, capsys):
    flags = ["--model", model, "--sft-steps", "2", "--grpo-steps", "2", "--held-out", "1"]
    runpy.run_path(str(SCRIPT))["main"](flags)
    printed = capsys.readouterr().out
    assert printed.count("of 2 held-out answers") == 3
    assert printed.count("rewards/trace_reward/mean") == 2
    lines = (tmp_path / "trained/train.jsonl").read_text().splitlines()
    asked = icl_harness.load_results(*(tmp_path / "trained/runs").iterdir())
    assert asked["model"].nunique() == 3
    assert not {json.loads(line)["input"] for line in lines} & set(asked["input"])


def test_labels_load_and_train_a_reward_model(model, quick_cli, offline_datasets):
    """TRL's reward trainer compares two replies, so a right row is paired with a wrong one."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer
    from trl import RewardConfig, RewardTrainer

    def wrong_every_other_time(request):
        return (
            icl_harness.load_task("succ").problem(request.input).reference + " X1" * request.sample
        )

    run = icl_harness.run("succ", 3, model=wrong_every_other_time, problems=2, samples=2, shots=0)
    quick_cli("export", "--labels", run, "--out", "steps.jsonl")
    rows = offline_datasets.load_dataset("json", data_files="steps.jsonl", split="train")
    assert rows.features["labels"].feature.dtype == "bool"
    pairs = {prompt: {"prompt": prompt} for prompt in rows["prompt"]}
    for row in rows:
        side = "chosen" if all(row["labels"]) else "rejected"
        pairs[row["prompt"]][side] = "\n".join(row["completions"])
    network = AutoModelForSequenceClassification.from_pretrained(model, num_labels=1)
    before = network.score.weight.clone()
    RewardTrainer(
        network,
        RewardConfig("scorer", max_steps=1, use_cpu=True, bf16=False, report_to="none"),
        train_dataset=offline_datasets.Dataset.from_list(list(pairs.values())),
        processing_class=AutoTokenizer.from_pretrained(model),
    ).train()
    assert not network.score.weight.equal(before)
