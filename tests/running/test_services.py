"""Each prefix, each cloud and each route, against a server on the loopback interface."""

import base64
import json
from urllib.parse import unquote

import pytest

from icl_harness.providers import credentials
from tests.support import batch_service
from tests.support.runs import replies, small_run
from tests.support.servers import KEY, Answer, Error, Raw, Server, solver
from tests.support.wire import whole_reply

solve = solver("inorder")
ONLY_RESPONSES = "This model is only supported in v1/responses and not in v1/chat/completions."


def think(call):
    return Answer(solve(call), thinking="Left, then the root.")


def sent(quick_cli, *flags, script=think, env=None):
    """The call of a run of one sample."""
    with Server(script) as server:
        flags = [str(flag).replace("URL", server.url) for flag in flags]
        quick_cli(*small_run(*flags, problems=1, samples=1), env=server.env | (env or {}))
    return server.calls[-1]


@pytest.mark.parametrize(
    "model",
    ["gemini/gemini-3.8-flash", "deepseek/deepseek-v4-pro", "openrouter/qwen/qwen3-32b"]
    + [f"{server}/qwen3:8b" for server in ("ollama", "vllm", "sglang", "llamacpp")],
)
def test_a_prefix_has_its_own_key_and_gives_room_to_think(quick_cli, tmp_path, model):
    prefix, _, name = model.partition("/")
    secrets = dict.fromkeys(["OPENAI_API_KEY", "OPENAI_ORG_ID"], "secret")
    call = sent(quick_cli, "--model", model, env=secrets)
    is_hosted = prefix in ("gemini", "deepseek", "openrouter")
    assert (call.model, call.body["max_tokens"] > 25_000) == (name, True)
    assert (KEY in call.headers["authorization"], "secret" in str(call.headers)) == (
        is_hosted,
        False,
    )
    (sample,) = replies(tmp_path)
    assert bool(sample.cost) == is_hosted
    assert sample.outcome.notes.get("thinking_is_summary", False) == (prefix == "gemini")


def test_a_missing_key_is_named(quick_cli):
    assert "set GEMINI_API_KEY" in quick_cli(*small_run("--model", "gemini/x"), status=2).stderr


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("flags", "fields"),
    [
        ("claude-opus-5-6", {"thinking": ADAPTIVE}),
        ("anthropic/us.anthropic.claude-opus-5-v1", {"thinking": ADAPTIVE}),
        ("claude-opus-4-8", {"thinking": None}),
        (
            "claude-opus-4-8 --effort low",
            {"thinking": ADAPTIVE, "output_config": {"effort": "low"}},
        ),
        ("claude-opus-5 --effort none", {"thinking": {"type": "disabled"}, "output_config": None}),
        ("claude-sonnet-5-5 --effort none", {"thinking": {"type": "between_tools"}}),
        (
            "claude-haiku-4-5 --effort low",
            {"thinking": {"type": "enabled", "budget_tokens": 4000}, "output_config": None},
        ),
        ('claude-opus-5 --param thinking={"type":"disabled"}', {"thinking": {"type": "disabled"}}),
        (
            "deepseek/deepseek-v4-pro --effort none --temperature 0",
            {"thinking": {"type": "disabled"}, "reasoning_effort": None, "temperature": 0},
        ),
        ("openrouter/a/b --top-p 0.9", {"top_p": 0.9, "provider": {"require_parameters": True}}),
        ("claude-opus-5 --temperature 1 --param temperature=null", {"temperature": None}),
        ("openai/m --param stream=true", {"stream": True}),
        (
            "openai/m --param stream=false --max-tokens 5000",
            {"stream": None, "stream_options": None},
        ),
        ("openai/m --param prompt_cache_key=a1", {"prompt_cache_key": "a1"}),
        ("gemini/gemini-2.5-pro --effort low", {"reasoning_effort": "low", "extra_body": None}),
        ('openai/llama --param top_k=20 --param stop=["Q"]', {"top_k": 20, "stop": ["Q"]}),
        ("gpt-6-sol --effort max", {"reasoning": {"effort": "max", "summary": "auto"}}),
        (
            'gpt-6-sol --effort low --param reasoning={"summary":"detailed"}',
            {"reasoning": {"effort": "low", "summary": "detailed"}, "store": False},
        ),
    ],
)
def test_settings_are_sent_in_each_service_s_words(quick_cli, flags, fields):
    body = sent(quick_cli, "--model", *flags.split()).body
    assert {name: body.get(name) for name in fields} == fields


@pytest.mark.parametrize(
    "flags",
    [
        "gemini/gemini-3.6-flash --temperature 0",
        "openai/gemini-3.5-flash-lite --temperature 0",
        "gemini/gemini-3.6-flash --param temperature=0",
        "deepseek/deepseek-flash --top-p 0.5",
        "openrouter/anthropic/claude-opus-4.8 --temperature 1",
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(quick_cli, flags):
    with Server(solve) as server:
        result = quick_cli(*small_run("--model", *flags.split()), env=server.env, status=2)
    assert f"would ignore {flags.split()[1]}" in result.stderr
    assert server.count == 0


@pytest.mark.parametrize("given", [("--temperature", 0), ("--param", "temperature=0")])
def test_a_response_that_shows_another_temperature_stops_the_run(quick_cli, tmp_path, given):
    with Server(lambda call: Raw(whole_reply(call, think(call)) | {"temperature": 1})) as server:
        flags = small_run("--model", "gpt-5.5", "--effort", "max", *given, problems=20)
        assert f"ignores {given[0]}" in quick_cli(*flags, env=server.env, status=1).stderr
    stored = [(s.outcome.notes["temperature"], s.cost > 0) for s in replies(tmp_path)]
    assert stored == [(1, True)] * server.count and server.count < 20
    assert "and used 1" in quick_cli("report", "run").stdout


def test_a_batch_that_shows_another_temperature_is_kept(quick_cli, tmp_path, monkeypatch):
    monkeypatch.setattr(batch_service, "whole_reply", lambda *a: whole_reply(*a) | {"top_p": 1})
    with Server(think) as server:
        flags = small_run("--model", "gpt-5.5", "--effort", "max", "--top-p", 0.5, "--batch")
        assert quick_cli(*flags, env=server.env).stderr.count("ignores --top-p") == 1
    assert [sample.cost > 0 for sample in replies(tmp_path)] == [True] * 8


def test_claude_s_cache_is_marked_through_a_gateway(quick_cli):
    call = sent(quick_cli, "--model", "openrouter/anthropic/claude-haiku-4.5")
    assert json.dumps(call.messages).count("cache_control") == 1


def test_gemini_s_summary_is_asked_for_and_kept_apart(quick_cli, tmp_path):
    def script(call):
        return f"<thought>Left first.</thought>{solve(call)}"

    call = sent(quick_cli, "--model", "gemini/gemini-3.1-pro-preview", script=script)
    assert call.body["extra_body"]["google"]["thinking_config"]["include_thoughts"]
    reply = replies(tmp_path)[0].outcome
    assert (reply.text, reply.thinking) == (solve(call), "Left first.")
    assert reply.notes == {"thinking_is_summary": True}


@pytest.mark.parametrize("flags", [[], ["--max-tokens", 4000], ["--batch"]], ids=str)
def test_a_model_that_is_only_on_responses_is_asked_there(quick_cli, tmp_path, flags):
    def script(call):
        return think(call) if call.protocol == "responses" else Error(404, ONLY_RESPONSES)

    call = sent(quick_cli, "--model", "gpt-5.5-pro", *flags, script=script)
    (sample,) = replies(tmp_path)
    assert (sample.outcome.text, sample.outcome.thinking) == (solve(call), think(call).thinking)
    assert sample.outcome.notes == {"thinking_is_summary": True}
    assert sample.cost > 0


def test_a_batch_holds_one_route_and_one_that_is_turned_down_changes_it(quick_cli, tmp_path):
    with Server(solve) as server:
        efforts = ("--effort", "low", "--effort", "max")
        quick_cli(*small_run("--model", "gpt-6-sol", *efforts, "--batch"), env=server.env)
        assert (len(server.batches.submitted), len(replies(tmp_path))) == (2, 16)
        (tmp_path / "run").rename(tmp_path / "first")
        server.batches.fail_with = ("invalid_url", ONLY_RESPONSES)
        quick_cli(*small_run("--model", "gpt-5.5-pro", "--batch"), env=server.env)
    assert [call.protocol for call in server.calls[16:]] == ["responses"] * 8


@pytest.mark.parametrize(
    ("model", "word", "refusal"),
    [
        ("gpt-6-sol --effort max", "summary", "Be verified to generate reasoning summaries"),
        ("claude-opus-5", "thinking", "thinking: Extra inputs are not permitted"),
        ("claude-opus-5 --effort low", "display", "thinking.adaptive.display: Extra inputs"),
    ],
)
def test_a_summary_that_is_refused_is_done_without(quick_cli, model, word, refusal):
    def script(call):
        return Error(400, refusal) if f"'{word}'" in str(call.body) else solve(call)

    assert sent(quick_cli, "--model", *model.split(), script=script).number == 1


@pytest.mark.parametrize(
    ("model", "url", "asked", "header"),
    [
        ("openai/mine", "/openai/v1/", "/openai/v1/chat/completions", "api-key"),
        (
            "openai/mine",
            "/openai/deployments/mine/chat/completions?api-version=2026-01-01",
            "/openai/deployments/mine/chat/completions?api-version=2026-01-01",
            "api-key",
        ),
        ("claude-opus-5", "/anthropic/", "/anthropic/v1/messages", "x-api-key"),
        ("anthropic.claude-opus-5", "/anthropic", "/anthropic/v1/messages", "authorization"),
    ],
)
def test_a_cloud_works_by_its_url(quick_cli, tmp_path, model, url, asked, header):
    flags = ("--base-url", f"URL{url}", "--api-key-env", "OPENAI_API_KEY")
    call = sent(quick_cli, "--model", model, *flags)
    assert (call.url, KEY in call.headers[header]) == (asked, True)
    assert bool(replies(tmp_path)[0].cost) == ("claude" in model)


@pytest.mark.parametrize("model", ["gpt-4", "claude-haiku-4-5"])
def test_batches_keep_a_url_s_query(quick_cli, model):
    with Server(solve) as server:
        url = f"{server.url}/v1?api-version=1"
        quick_cli(*small_run("--model", model, "--batch", "--base-url", url))
    assert server.batches.submitted[0]["url"].endswith("?api-version=1")
    assert server.calls[0].url.endswith("?api-version=1")


@pytest.mark.parametrize(
    "key", ["sk-proj-abcdefgh", "9f8e7d6c5b4a39281706f5e4", "1b4e28ba-2fa1-11d2-883f-0016d3cca427"]
)
def test_a_key_in_a_path_or_a_quoted_header_is_kept_out(quick_cli, tmp_path, key):
    def script(call):
        quoted = f"{call.url} with {call.headers['authorization']} is odd"
        return solve(call) if call.number else Error(400, quoted)

    with Server(script) as server:
        url = server.url.replace("//", "//me:pass%40word@") + f"/{key}/llama-3.1-70b-instruct/v1"
        result = quick_cli(*small_run("--model", "gpt-4", "--base-url", url), status=1)
        quick_cli(*small_run("--model", "gpt-4", "--base-url", url))
    assert (server.count, key in server.calls[0].url) == (9, True)
    written = result.stderr + "".join(file.read_text() for file in (tmp_path / "run").iterdir())
    assert "with Basic [key] is odd" in written and "]/llama-3.1-70b-instruct/v1" in written
    assert key not in written and base64.b64encode(b"me:pass@word").decode() not in written


@pytest.mark.parametrize("query", ["code=hush%2Fdef%3D%3D", "code=hush+d/ef==", "hush%2fdef"])
def test_a_key_in_a_query_is_kept_out_however_it_is_escaped(quick_cli, tmp_path, query):
    with Server(lambda call: Error(400, f"{call.url} or {unquote(call.url)} is odd")) as server:
        flags = ("--model", "gpt-4", "--base-url", f"{server.url}/v1?{query}")
        written = quick_cli(*small_run(*flags, problems=1), status=1).stderr
    written += "".join(file.read_text() for file in (tmp_path / "run").iterdir())
    assert "[key]" in written and "hush" not in written


def test_a_run_that_stored_an_id_in_its_path_still_resumes(quick_cli, tmp_path, monkeypatch):
    with Server(solve) as server:
        url = f"{server.url}/0123456789abcdef0123456789abcdef/v1"
        command = ("run", "--task", "inorder", "--depth", 3, "--model", "gpt-4", "--base-url", url)
        with monkeypatch.context() as first_release:
            first_release.setattr(credentials, "public_url", lambda url, **_: url)
            quick_cli(*command, "--problems", 1)
        quick_cli(*command, "--problems", 1)
    assert (server.count, len(list((tmp_path / "runs").iterdir()))) == (5, 1)
