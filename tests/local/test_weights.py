"""Which weights answer: adapters, revisions on the Hub, and models that also take images."""

import json
import shutil
import sys

import pytest
import torch
from huggingface_hub import constants
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForImageTextToText

from tests.support.local_models import CHAT, END, save_model, save_reciter
from tests.support.runs import replies, small_run

OLD, NEW = "a" * 40, "b" * 40
IN_PARTS = CHAT.replace("{{ m.content }}", "{% for p in m.content %}{{ p.text }}{% endfor %}")


@pytest.fixture
def ask(quick_cli, tmp_path):
    def run(model, *flags, problems=2, keep=False, status=0):
        if not keep:
            shutil.rmtree(tmp_path / "run", ignore_errors=True)
        settings = ("--model", f"hf/{model}", "--shots", 0, "--max-tokens", 6, "--temperature", 0)
        result = quick_cli(
            *small_run(*settings, *flags, problems=problems, samples=1), status=status
        )
        return result.stderr if status else sorted(replies(tmp_path), key=lambda s: s.key)

    return run


def said(samples):
    return [sample.outcome.text for sample in samples]


def generated(model, tokenizer, samples):
    """What Transformers itself writes for these prompts."""
    texts = []
    for sample in samples:
        turns = "".join(f"{m.role}:{m.content}</s>" for m in sample.problem.messages)
        prompt = tokenizer(turns + "assistant:", return_tensors="pt")["input_ids"]
        written = model.generate(input_ids=prompt, max_new_tokens=6, do_sample=False)[0]
        texts.append(tokenizer.decode([t for t in written[prompt.shape[1] :] if t != END]))
    return texts


def test_an_adapter_answers_alone_or_beside_its_base(ask, tmp_path, monkeypatch):
    model, tokenizer = save_model(tmp_path / "base")
    settings = LoraConfig(target_modules=["v_proj", "up_proj"], init_lora_weights=False)
    model.name_or_path = "base"
    tuned = get_peft_model(model, settings).eval()
    tuned.save_pretrained(tmp_path / "alone", save_embedding_layers=False)
    for part in ("base", "alone"):
        shutil.copytree(tmp_path / part, tmp_path / "both", dirs_exist_ok=True)
    alone = ask("alone")
    assert said(alone) == said(ask("both")) == generated(tuned, tokenizer, alone)
    assert said(alone) != said(ask("base"))

    save_model(tmp_path / "base", initializer_range=0.2)
    assert ask("alone")[0].cell.revision != alone[0].cell.revision
    file = tmp_path / "alone/adapter_model.safetensors"
    save_file({f"other.{name}": weight.clone() for name, weight in load_file(file).items()}, file)
    assert "lacks the weight" in ask("alone", status=2)
    monkeypatch.setitem(sys.modules, "peft", None)
    assert "needs peft" in ask("both", status=2)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The Hub's cache, offline, with two commits of one model. Returns the folder of its refs."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "hub/models--org--tiny"
    for commit, digit in ((OLD, "1"), (NEW, "2")):
        save_reciter(repository / "snapshots" / commit, [":", digit, "</s>"])
    (repository / "refs").mkdir()
    for name in ("main", "first"):
        (repository / "refs" / name).write_text(OLD)
    return repository / "refs"


def test_a_run_keeps_to_the_commit_that_it_began_with(ask, hub):
    assert said(ask("org/tiny")) == ["1", "1"]
    (hub / "main").write_text(NEW)
    grown = ask("org/tiny", problems=3, keep=True)
    assert [(s.outcome.text, s.outcome.notes["commit"]) for s in grown] == [("1", OLD)] * 3
    shutil.rmtree(hub.parent / "snapshots" / OLD)
    assert f"cannot load hf/org/tiny@{OLD}" in ask("org/tiny", problems=4, keep=True, status=2)
    assert said(ask("org/tiny")) == ["2", "2"]


def test_a_revision_can_be_named(ask, hub, tmp_path):
    (hub / "main").write_text(NEW)
    assert said(ask("org/tiny@first")) == ["1", "1"]
    [sample] = ask(f"org/tiny@{OLD}", problems=1)
    assert (sample.outcome.text, sample.cell.revision) == ("1", OLD)
    assert "cannot load hf/org/tiny@last" in ask("org/tiny@last", status=2)
    (tmp_path / "folder").mkdir()
    assert "has no revisions" in ask("folder@first", status=2)


@pytest.mark.parametrize(
    ("kind", "text", "vision"),
    [("mistral3", "mistral", "pixtral"), ("llava", "llama", "siglip_vision_model")],
)
def test_a_model_that_also_takes_images_answers_from_text(ask, tmp_path, kind, text, vision):
    language, tokenizer = save_model(tmp_path / "model", text, CHAT if kind == "mistral3" else None)
    if kind == "llava":  # its processor has the template, which reads only lists of parts
        (tmp_path / "model/chat_template.json").write_text(json.dumps({"chat_template": IN_PARTS}))
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = AutoConfig.for_model(
        kind,
        text_config=language.config.to_dict(),
        vision_config=sizes | {"model_type": vision, "num_attention_heads": 1},
        tie_word_embeddings=False,
    )
    torch.manual_seed(0)
    model = AutoModelForImageTextToText.from_config(config).eval()
    model.save_pretrained(tmp_path / "model")
    samples = ask("model", problems=3)
    assert said(samples) == generated(model, tokenizer, samples) and len(set(said(samples))) > 1


def test_minimax_answers_several_samples_at_once(quick_cli, tmp_path):
    layers = {"layer_types": ["linear_attention", "full_attention"], "num_local_experts": 2}
    save_model(tmp_path / "model", "minimax", **layers)
    quick_cli(*small_run("--model", "hf/model", "--shots", 0, "--max-tokens", 4, problems=2))
    assert len(replies(tmp_path)) == 4


def test_another_run_s_replies_are_reused_only_for_a_named_commit(quick_cli, hub):
    def reuses(model):
        flags = ["--task", "succ", "--model", f"hf/{model}", "--problems", 1, "--samples", 1]
        quick_cli("run", *flags, "--shots", 0, "--depth", 1)
        return "Reusing" in quick_cli("run", *flags, "--shots", 0, "--depth", "1-2").stderr

    assert reuses(f"org/tiny@{OLD}") and not reuses("org/tiny")
