"""Our decoding against the models' own, and what batching must not change."""

import asyncio
import os
from collections import Counter
from dataclasses import asdict, replace
from threading import Event

import pytest
import torch
from transformers import AutoTokenizer, TopKLogitsWarper, TopPLogitsWarper

from icl_harness.providers.base import FatalError, ProviderError
from icl_harness.providers.local.shared_prefix import ARCHITECTURES
from tests.support.local_models import END, INPUTS, WORDS, ask, opened, requests, save_model, texts

EXPERTS = {"num_local_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 16}
SHARING = {kind: {} for kind in ARCHITECTURES} | {
    "mistral": {"sliding_window": None},
    "mixtral": EXPERTS,
    "qwen3_moe": EXPERTS,
}
PLAIN = {
    "mistral": {"sliding_window": 8},
    "gemma3_text": {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "mamba": {"state_size": 4},
    "minimax": EXPERTS | {"layer_types": ["linear_attention", "full_attention"], "block_size": 16},
    "bloom": {},
    "t5": {"d_ff": 32, "num_decoder_layers": 2, "initializer_factor": 1.0},
    "bart": {"decoder_layers": 1, "decoder_attention_heads": 4, "init_std": 0.3}
    | {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "forced_eos_token_id": None},
}


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    model, _ = save_model(folder)
    model.generation_config.update(do_sample=True, top_k=1, repetition_penalty=5.0)
    model.generation_config.eos_token_id = list(range(1, 12))  # rows end at different times
    model.save_pretrained(folder)
    return folder


def prompt_of(request, tokenizer):
    turns = [asdict(message) for message in request.problem.messages]
    laid_out = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
    return laid_out["input_ids"]


def watch(provider, hook):
    """Call `hook` with the shape of the tokens of every pass through the model."""
    embedding = provider.model.model.get_input_embeddings()
    embedding.register_forward_pre_hook(lambda _, given: hook(*given[0].shape))


@pytest.mark.parametrize(
    ("kind", "shares"), [(kind, True) for kind in SHARING] + [(kind, False) for kind in PLAIN]
)
def test_a_batch_says_what_the_model_says_to_each_prompt_alone(tmp_path, kind, shares):
    model, _ = save_model(tmp_path, kind, **(SHARING if shares else PLAIN)[kind])
    provider, tokenizer, shapes = opened(tmp_path), AutoTokenizer.from_pretrained(tmp_path), []
    watch(provider, lambda *shape: shapes.append(shape))
    # Limits differ, so rows are dropped, and the sampled ones beside them fork.
    greedy = [
        requests([text], limit=3 + 3 * index, temperature=0)[0] for index, text in enumerate(INPUTS)
    ]
    sampled = requests(INPUTS[:1], samples=3, limit=6, temperature=1)
    said = texts(provider, greedy + sampled)
    assert ([rows for rows, _ in shapes[:2]] == [1, 4]) == shares  # the prefix, then the problems
    for request, text in zip(greedy, said, strict=False):
        prompt = prompt_of(request, tokenizer)
        whole = model.generate(prompt, max_new_tokens=request.problem.max_tokens, do_sample=False)
        written = whole[0, 1 if model.config.is_encoder_decoder else prompt.shape[1] :]
        assert text == tokenizer.decode(written[written != END])
    assert len(set(said)) > 3
    assert said[-1:] == texts(provider, sampled[-1:])


@pytest.mark.parametrize("temperature", [0, 0.7])
def test_replies_do_not_depend_on_the_batch_or_its_order(llama, temperature):
    provider, asked = opened(llama), requests(samples=3, limit=20, temperature=temperature)
    together = ask(provider, asked)
    assert together == [ask(provider, [request])[0] for request in asked]
    assert together[::-2] == ask(opened(llama), asked[::-2])
    assert len({reply.usage.output for reply in together}) > 1


def test_long_replies_survive_the_growth_of_the_cache(tmp_path):
    model, tokenizer = save_model(tmp_path, ends=False)
    provider = opened(tmp_path)
    asked = requests(INPUTS[:1], limit=90, temperature=0)
    prompt = prompt_of(asked[0], tokenizer)
    whole = model.generate(prompt, max_new_tokens=90, eos_token_id=-1)[0, prompt.shape[1] :]
    forking = requests(INPUTS[:2], samples=8, limit=80, temperature=0.1)
    assert texts(provider, forking + asked)[-1] == tokenizer.decode(whole)


@pytest.mark.parametrize(("top_p", "top_k"), [(None, None), (0.5, None), (None, 5), (0.6, 20)])
def test_samples_follow_what_is_asked_whatever_the_checkpoint_prefers(tmp_path, top_p, top_k):
    model, tokenizer = save_model(tmp_path, ends=False)
    model.generation_config.update(do_sample=True, top_k=1, repetition_penalty=5.0)
    model.generation_config.save_pretrained(tmp_path)
    settings = {"temperature": 1.5, "top_p": top_p, "param": [f"top_k={top_k}"] * bool(top_k)}
    asked = requests(INPUTS[:1], samples=1000, limit=1, max_tokens=1, **settings)
    logits = model(prompt_of(asked[0], tokenizer)).logits[:, -1] / 1.5
    logits = TopPLogitsWarper(top_p or 1)(None, TopKLogitsWarper(top_k or 1000)(None, logits))
    drawn = Counter(texts(opened(tmp_path), asked))
    for word, chance in zip(WORDS, logits[0].softmax(-1).tolist(), strict=True):
        count = drawn[word.replace("<think>", "")]  # which is no part of the text
        assert abs(count - 1000 * chance) < 4 * (1000 * chance) ** 0.5 + 1
        assert count or chance < 0.01, word


def test_the_seed_chooses_the_samples(llama):
    provider = opened(llama)
    assert texts(provider, requests(seed=1)) != texts(provider, requests(seed=2))


def test_the_prefix_and_each_problem_are_read_once_and_finished_rows_are_dropped(llama):
    provider, shapes = opened(llama), []
    watch(provider, lambda *shape: shapes.append(shape))
    replies = ask(provider, requests(INPUTS[:2], samples=5, temperature=1))
    prefix = len("user:Add one.\nS(X0 01).assistant:= X1 01.user:")
    assert shapes[:2] == [(1, prefix), (2, len(INPUTS[1] + ".assistant:"))]
    for written, (rows, _) in enumerate(shapes[2:], 1):
        assert rows <= sum(reply.usage.output > written for reply in replies)
    shapes.clear()
    ask(provider, requests(INPUTS[:1], samples=5, temperature=0))
    assert shapes[0] == (1, len(INPUTS[0] + ".assistant:"))
    assert {rows for rows, _ in shapes} == {1}


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory."),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes."),
        MemoryError(),
    ],
)
def test_running_out_of_memory_shrinks_the_batch_and_changes_no_reply(llama, error):
    provider, asked = opened(llama), requests(samples=3)
    expected = ask(provider, asked)

    refused = []

    def hold_four_rows(rows, _):
        if rows > 4:
            refused.append(rows)
            raise error

    watch(provider, hold_four_rows)
    assert ask(provider, asked) == expected
    assert ask(provider, asked) == expected
    assert len(refused) == 1  # it keeps to the size that fitted


def test_a_cpu_batch_shrinks_before_memory_runs_out(llama, monkeypatch):
    asked, shapes, sysconf = requests(samples=3), [], os.sysconf
    expected = ask(opened(llama), asked)
    pages = 4 * 200 * 256 // sysconf("SC_PAGE_SIZE")  # a quarter holds 200 tokens of 256 bytes
    monkeypatch.setattr(os, "sysconf", lambda n: pages if n == "SC_PHYS_PAGES" else sysconf(n))
    provider = opened(llama)
    watch(provider, lambda *shape: shapes.append(shape))
    assert ask(provider, asked) == expected
    assert max(rows for rows, _ in shapes) <= 4


def test_a_request_too_large_for_memory_fails_alone(llama):
    provider = opened(llama)

    def hold_short_prompts(_, columns):
        if columns > 60:
            raise MemoryError

    watch(provider, hold_short_prompts)
    small, medium, large = ask(provider, requests())
    assert small.usage.output and medium.usage.output
    assert type(large) is ProviderError and "out of memory" in str(large)


def test_broken_weights_stop_the_run_and_give_no_reply(tmp_path):
    model, _ = save_model(tmp_path)
    model.model.norm.weight.data.fill_(torch.nan)
    model.save_pretrained(tmp_path)
    for error in ask(opened(tmp_path), requests()):
        assert isinstance(error, FatalError) and "NaN" in str(error)


def test_a_reply_arrives_before_its_batch_ends_and_cancelling_stops_the_rest(tmp_path):
    save_model(tmp_path, ends=False)
    provider, passes, cancelled = opened(tmp_path), [], Event()
    (short,) = requests(INPUTS[:1], limit=1)
    long = replace(short, problem=replace(short.problem, max_tokens=500))

    def hold_the_second_token(_, columns):
        passes.append(columns)
        assert columns > 1 or cancelled.wait(60)

    async def cancel_midway():
        first, second = (asyncio.create_task(provider.complete(r)) for r in (short, long))
        await first
        second.cancel()
        await asyncio.wait([second])
        cancelled.set()
        await provider.close()
        return first.result()

    watch(provider, hold_the_second_token)
    assert asyncio.run(cancel_midway()).usage.output == 1
    assert passes.count(1) == 1
