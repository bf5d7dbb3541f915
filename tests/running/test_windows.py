"""What a server's window does to a reply is never scored as the model's doing."""

import json

import pytest
from aiohttp import web

from tests.support.runs import failures, replies, small_run, stored_rows
from tests.support.servers import Answer, Error, Raw, Server, solver
from tests.support.wire import whole_reply

solve = solver("inorder")


def shortening(room):
    """As vLLM does: with 500 tokens of prompt, its window leaves this many for a rambling model."""
    return lambda call: Answer("= inorder", "length", input_tokens=500, output_tokens=room)


def cell_of(quick_cli):
    return json.loads(quick_cli("report", "run", "--json").stdout)["cells"][0]


@pytest.mark.parametrize("flags", [[], ["--max-tokens", 5000]], ids=str)
def test_a_reply_with_no_room_for_the_reference_is_kept_and_unscored(quick_cli, tmp_path, flags):
    command = small_run("--model", "vllm/m", "--concurrency", 1, *flags)
    with Server(shortening(12)) as server:
        said = quick_cli(*command, env=server.env, status=1).stderr
        assert "window of 512" in said
        assert "--max-tokens" not in said
        assert (server.count, cell_of(quick_cli)["samples"], len(failures(tmp_path))) == (4, 0, 8)
        assert sum(row.get("text") == "= inorder" for row in stored_rows(tmp_path)) == 4
        server.script = solve  # the server was given a larger window
        quick_cli(*command)
    assert cell_of(quick_cli)["hit"]["1"] == 1


def test_a_reply_that_had_room_is_scored_and_the_window_is_named(quick_cli, tmp_path):
    thinking = Answer(None, "length", "Hmm", input_tokens=500, output_tokens=700)
    with Server(lambda call: shortening(700)(call) if call.number else thinking) as server:
        result = quick_cli(*small_run("--model", "vllm/m"), env=server.env)
    assert "larger window" in result.stderr
    assert "--max-tokens" not in result.stdout + result.stderr
    assert [sample.outcome.notes["window"] for sample in replies(tmp_path)] == [1200] * 8


def test_sglang_tells_its_window_in_two_steps(quick_cli, tmp_path):
    def script(call):
        if call.token_limit > 4096:
            words = "max_completion_tokens is too large: {}.This model supports at most 4096 "
            return Error(400, words.format(call.token_limit) + "completion tokens.")
        if 500 + call.token_limit > 4096:
            words = "This model's maximum context length is 4096 tokens on this server. You "
            return Error(400, words + "requested 4596 tokens: 500 tokens from the input messages")
        return solve(call)

    with Server(script) as server:
        quick_cli(*small_run("--model", "sglang/qwen3"), env=server.env)
    assert [2500 < s.outcome.notes["max_tokens"] <= 3596 for s in replies(tmp_path)] == [True] * 8


def ollama(window):
    """Its model writes 5,000 tokens if it is let, and it makes room by dropping the prompt."""
    loaded = []

    async def load(request):
        loaded.append({"name": "m:latest", "context_length": window})
        return web.json_response({"done": True})

    async def list_loaded(request):
        return web.json_response({"models": loaded})

    def script(call):
        written = min(5000, call.token_limit)
        ending = "stop" if written == 5000 else "length"
        answer = Answer("= 1", ending, input_tokens=min(300, window // 2), output_tokens=written)
        return Raw(whole_reply(call, answer) | {"system_fingerprint": "fp_ollama"})

    routes = [web.post("/api/generate", load), web.get("/api/ps", list_loaded)]
    return Server(script, routes=routes if window < 10_000 else [])


@pytest.mark.parametrize("model", ["ollama/m", "openai/m"])
def test_ollama_never_gets_to_push_the_prompt_out(quick_cli, tmp_path, model):
    with ollama(4096) as server:
        quick_cli(*small_run("--model", model, "--max-tokens", 8000), env=server.env)
    used = [s.outcome.usage.input + s.outcome.usage.output for s in replies(tmp_path)]
    assert [3000 < tokens <= 4096 for tokens in used] == [True] * 8
    assert server.count == 8 or model == "openai/m"  # there, only a reply shows that it is Ollama


def test_a_prompt_that_ollama_would_shorten_is_not_sent(quick_cli, tmp_path):
    with ollama(256) as server:
        said = quick_cli(*small_run("--model", "ollama/m"), env=server.env, status=1).stderr
    assert ("window of 256" in said, server.count, len(failures(tmp_path))) == (True, 0, 8)


def test_an_ollama_that_hides_its_window_is_doubted(quick_cli):
    with ollama(10_000) as server:
        command = small_run("--model", "ollama/m", "--max-tokens", 8000, problems=1)
        assert "did not tell the window" in quick_cli(*command, env=server.env).stderr


@pytest.mark.parametrize("model", ["ollama/m", "openai/m"])
def test_a_param_that_ollama_ignores_is_refused(quick_cli, tmp_path, model):
    with ollama(4096) as server:
        command = small_run("--model", model, "--param", "seed=1", problems=1)
        said = quick_cli(*command, "--param", "top_k=20", env=server.env, status=2).stderr
        assert ("would ignore --param top_k" in said, replies(tmp_path)) == (True, [])
        quick_cli(*command)


def opening_template(has_parser, obeys=True):
    """SGLang puts a begun turn after the `<think>` that a template wrote."""

    def script(call):
        if call.texts[-1].endswith(" six"):
            return Answer(None, thinking=" seven") if has_parser else " seven"
        if obeys and "</think>" in call.texts[-1]:
            return "= 1 2"
        return Answer("afresh", thinking="= 1 2") if has_parser else "= 1 2\n</think>\nafresh"

    return script


@pytest.mark.parametrize(
    ("model", "script", "stored"),
    [
        ("sglang/m", opening_template(has_parser=True), 4),
        ("sglang/m", opening_template(has_parser=False), 4),
        ("sglang/qwq", opening_template(has_parser=True), 4),
        ("sglang/m", opening_template(has_parser=True, obeys=False), 0),
        ("vllm/m", opening_template(has_parser=False), 0),
    ],
)
def test_a_planted_fault_is_kept_out_of_thinking(quick_cli, tmp_path, model, script, stored):
    asked = ("--task", "inorder", "--depth", 4, "--at", 0.5, "--problems", 2, "--samples", 1)
    with Server(script) as server:
        command = ("intervene", *asked, "--out", "run", "--model", model)
        said = quick_cli(*command, env=server.env, status=0 if stored else 1).stderr
    assert [sample.outcome.text for sample in replies(tmp_path)] == ["= 1 2"] * stored
    assert ("--prefix-as user" in said) == (not stored)
    assert server.count == 1 + 4 or model != "sglang/qwq"  # its name tells, so no call is wasted
