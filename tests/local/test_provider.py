"""Prompts, replies and faults of local models, as a user meets them."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from safetensors.torch import load_file, save_file

from icl_harness.errors import InputError
from icl_harness.providers import Connection, create_provider
from icl_harness.providers.base import FatalError, ProviderError
from icl_harness.providers.local import loading
from icl_harness.providers.local import model as local_model
from icl_harness.records import Message, Usage
from tests.support.local_models import (
    CHAT,
    INPUTS,
    ask,
    opened,
    requests,
    save_model,
    save_reciter,
)
from tests.support.runs import replies, small_run, texts

THINKER = "{# <think> #}" + CHAT
THOUGHT = [":", "<think>", "h", "m", "</think>", "\n", "=", "7", "</s>"]


def one_reply(provider, **settings):
    return ask(provider, requests(INPUTS[:1], **settings))[0]


def prompt_text(provider, effort=None):
    chat = provider.model.chat
    return chat.tokenizer.decode(chat.prompt(requests()[0].problem, effort).tokens)


def test_a_reply_records_how_it_was_made(tmp_path):
    save_reciter(tmp_path, [":", "=", " ", "7", "</s>"])
    provider = opened(tmp_path)
    reply = one_reply(provider)
    assert (reply.text, reply.finish, reply.stop_reason) == ("= 7", "stop", "eos")
    assert (reply.model, reply.usage) == (str(tmp_path), Usage(input=62, output=4))
    assert reply.notes == {"temperature": 0.7, "device": "cpu", "dtype": "float32"}
    cut = one_reply(provider, limit=2)
    assert (cut.text, cut.finish, cut.stop_reason) == ("= ", "length", "max_tokens")
    assert ask(provider, requests(["S(é)"]))[0].notes["unknown_tokens"] == 1


def test_with_no_chat_template_turns_are_flattened_and_a_blank_line_ends_the_reply(tmp_path):
    save_reciter(tmp_path, ["\n", "=", "7", "\n\n", "S"], template=None)
    provider = opened(tmp_path)
    assert prompt_text(provider) == "Add one.\nS(X0 01)\n= X1 01\n\nS(01)\n"
    reply = one_reply(provider)
    assert (reply.text, reply.finish, reply.stop_reason) == ("=7", "stop", "next_example")
    chat = provider.model.chat
    prompt = chat.prompt(requests()[0].problem, None)
    written = chat.tokenizer.encode("\n\n= 1\n= 2\n\nS(")
    ends = [n for n in range(1, len(written)) if chat.starts_another_example(prompt, written[:n])]
    assert ends == [len("\n\n= 1\n= 2\n\n")]
    assert chat.read(prompt, written) == ("\n\n= 1\n= 2", "")


@pytest.mark.parametrize("template", [THINKER, CHAT, CHAT + "<think>"])
def test_thinking_is_kept_apart_and_has_room_beyond_the_default_limit(tmp_path, template):
    save_reciter(tmp_path, THOUGHT, template=template)
    provider = opened(tmp_path)
    reply = one_reply(provider, limit=2)
    assert (reply.text, reply.thinking, reply.finish) == ("=7", "hm", "stop")
    assert reply.usage.thinking == 2
    cut = one_reply(provider, limit=2, max_tokens=2)
    assert (cut.text, cut.thinking[0], cut.finish) == ("", "h", "length")


def test_thinking_that_never_ends_is_cut_and_is_no_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(local_model, "THINKING_TOKENS", 5)
    save_reciter(tmp_path, [":", "<think>", "m", "m"], template=THINKER)
    reply = one_reply(opened(tmp_path), limit=3)
    assert (reply.text, reply.thinking, reply.finish) == ("", "m" * 7, "length")


@pytest.mark.parametrize(
    ("template", "begun", "sent", "said"),
    [
        (CHAT, "= 1\n", "= 1\n", ("=7", "")),
        (THINKER, "= 1\n", "<think>\n\n</think>\n\n= 1\n", ("=7", "")),
        (CHAT + "<think>", "<think>\nh\n</think>\n\n=", "<think>h\n</think>\n\n=", ("7", "")),
        ("{# [THINK] #}" + CHAT, "<think>h</think>=", "[THINK]\nh\n[/THINK]\n\n=", ("7", "")),
        (THINKER, "<think>\nh", "<think>\nh", ("=7", "m")),
    ],
)
def test_a_begun_turn_is_continued(tmp_path, template, begun, sent, said):
    save_reciter(tmp_path, THOUGHT, template=template)
    provider, (asked,) = opened(tmp_path), requests(INPUTS[:1])
    messages = (*asked.problem.messages, Message("assistant", begun))
    problem, chat = replace(asked.problem, messages=messages), provider.model.chat
    assert chat.tokenizer.decode(chat.prompt(problem, None).tokens).endswith(f"assistant:{sent}")
    (reply,) = ask(provider, [replace(asked, problem=problem)])
    assert (reply.text, reply.thinking) == said


@pytest.mark.parametrize("param", ["seed=1", "top_k=0", 'top_k="5"'])
def test_a_param_that_would_be_ignored_is_refused(quick_cli, param):
    assert "top_k=N" in quick_cli(*small_run("--param", param, "--dry-run"), status=2).stderr


SWITCH = "{% if enable_thinking is false %}<think></think>{% endif %}"
FALLS_BACK = "Effort: {{ reasoning_effort if reasoning_effort in ['low', 'high'] else 'Max' }}"
CHECKS = "{{ raise_exception('no') if reasoning_effort not in [undefined, 'none', 'high'] }}"


@pytest.mark.parametrize(
    ("more", "honoured"),
    [
        ("", ""),
        (SWITCH, "none low medium high max"),
        ("{# enable_thinking #}<think>", "low medium high max"),
        ("Reasoning: {{ reasoning_effort }}", "low medium high"),  # as gpt-oss does
        (FALLS_BACK + "<think>", "low high max"),  # as GLM 5.3 does
        (FALLS_BACK + SWITCH, "none low high max"),
        (CHECKS + "{{ reasoning_effort }}", "none high"),
    ],
)
def test_an_effort_that_the_template_cannot_honour_is_refused(tmp_path, more, honoured):
    save_model(tmp_path, template=CHAT + more)
    provider = opened(tmp_path)
    levels = ("none", "low", "medium", "high", "max")
    outcomes = {level: one_reply(provider, effort=level, max_tokens=1, limit=1) for level in levels}
    refused = {level: str(o) for level, o in outcomes.items() if isinstance(o, FatalError)}
    assert [level for level in levels if level not in refused] == honoured.split()
    assert all("drop --effort" in message for message in refused.values())


def test_effort_reaches_the_template_or_stops_the_run(tmp_path, quick_cli):
    save_model(tmp_path / "takes", template=CHAT + "{{ enable_thinking }} {{ reasoning_effort }}")
    provider = opened(tmp_path / "takes")
    assert prompt_text(provider, "none").endswith("False none")
    assert prompt_text(provider, "high").endswith("True high")
    save_model(tmp_path / "thinks", template=CHAT + FALLS_BACK + "<think>")
    result = quick_cli(*small_run("--model", "hf/thinks", "--effort", "none"), status=1)
    assert "no effort `none`: choose from low, high, max" in result.stderr
    assert not replies(tmp_path)


def test_a_prompt_beyond_the_window_fails_alone_and_a_reply_stops_at_its_edge(tmp_path):
    save_reciter(tmp_path, [":", "m", "m"])
    change_config(tmp_path, max_position_embeddings=76)
    fits, no_room, too_long = ask(opened(tmp_path), requests(limit=50))
    assert (fits.text, fits.finish, fits.stop_reason) == ("m" * 14, "length", "context_window")
    for error in (no_room, too_long):
        assert type(error) is ProviderError and "window of 76" in str(error)


def change_config(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def ask_for_own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    change_config(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})


def drop_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: weight.clone() for name, weight in weights.items() if name != "lm_head.weight"}
    save_file(kept, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (ask_for_own_code, "never run"),
        (drop_a_weight, "lacks the weight lm_head.weight"),
        (lambda folder: (folder / "model.safetensors").write_text("torn"), "cannot load"),
        (lambda folder: (folder / "config.json").unlink(), "cannot load"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "tokenizer"),
        (lambda folder: folder.rename(folder.with_name("moved")), "no such folder"),
    ],
)
def test_a_model_that_cannot_be_used_is_one_line(tmp_path, spoil, cause):
    folder = tmp_path / "model"
    save_model(folder)
    spoil(folder)
    with pytest.raises(InputError, match=cause) as refusal:
        opened(folder)
    assert "\n" not in str(refusal.value)
    assert not (folder / "ran").exists()


def test_device_and_precision_can_be_chosen(tmp_path, monkeypatch):
    save_model(tmp_path)
    with pytest.raises(InputError, match="no device `cuda:99`"):
        opened(tmp_path, "cuda:99")
    monkeypatch.setenv("ICL_HARNESS_DTYPE", "bfloat16")
    assert one_reply(opened(tmp_path)).notes["dtype"] == "bfloat16"
    monkeypatch.setenv("ICL_HARNESS_DTYPE", "half")
    with pytest.raises(InputError, match="one of float32"):
        opened(tmp_path)


def test_new_weights_in_a_folder_are_a_new_revision(tmp_path):
    def revision():
        return create_provider(f"hf/{tmp_path}", Connection()).revision

    save_model(tmp_path)
    first = revision()
    assert first == revision()
    os.utime(tmp_path / "model.safetensors", (1, 1))
    assert first != revision()


def test_without_torch_a_dry_run_works_and_a_run_says_what_to_install(tmp_path):
    def run(*flags):
        code = "import sys; sys.modules['torch'] = None; from icl_harness.cli import main; main()"
        command = [sys.executable, "-c", code, *map(str, small_run(*flags))]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert run("--dry-run").returncode == 0
    refused = run()
    assert refused.returncode == 2
    assert refused.stderr.count("\n") == 1 and ".[local]" in refused.stderr


def test_a_run_stopped_by_ctrl_c_resumes_to_the_same_replies(tmp_path, quick_cli, monkeypatch):
    save_model(tmp_path / "tiny", max_position_embeddings=4096)
    command = small_run("--model", "hf/tiny", "--max-tokens", 10, "--concurrency", 3, "--shots", 1)
    quick_cli(*command)
    whole = texts(tmp_path)
    (tmp_path / "run").rename(tmp_path / "whole")
    answer, batches = local_model.LocalModel.answer, []

    def interrupt_the_second_batch(model, jobs, deliver):
        batches.append(jobs)
        if len(batches) == 2:
            os.kill(os.getpid(), signal.SIGINT)
            assert model.abandoned.wait(60)
        return answer(model, jobs, deliver)

    monkeypatch.setattr(local_model.LocalModel, "answer", interrupt_the_second_batch)
    quick_cli(*command, status=1)
    assert len(replies(tmp_path)) == 3
    quick_cli(*command)
    assert texts(tmp_path) == whole and len(whole) == 8


def test_a_real_model_answers(tmp_path, quick_cli):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    asked = ("--task", "preorder", "--depth", 1, "--shots", 1, "--rules", "hidden", "--out", "run")
    sizes = ("--problems", 1, "--samples", 1, "--temperature", 0, "--max-tokens", 6)
    result = quick_cli("run", "--model", f"hf/{name}", *asked, *sizes, status=None)
    if "cannot load" in result.stderr:
        pytest.skip(result.stderr)
    (sample,) = replies(tmp_path)
    value = sample.problem.input.removeprefix("preorder[")[:3]
    assert sample.outcome.text.startswith(f"= {value}")
    assert (sample.outcome.model, len(sample.outcome.notes["commit"])) == (name, 40)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_model_that_is_still_loading(quick_cli, monkeypatch, number):
    def load(*_):
        signal.raise_signal(number)
        pytest.fail("the loading went on")

    monkeypatch.setattr(loading, "load", load)
    assert "Interrupted" in quick_cli(*small_run(), status=1).stderr
