"""Base models, structured output, and the fields that differ from route to route."""

import asyncio
import json

import pytest

from icl_harness.providers import Connection, create_provider
from icl_harness.providers.base import PassingError, Request
from icl_harness.running.planning import make_plan
from icl_harness.running.spec import RunSpec
from tests.support.runs import replies, small_run
from tests.support.servers import Answer, Error, Raw, Server, solver
from tests.support.wire import event

solve = solver("inorder")
BASE = ("--model", "vllm/qwen3-base", "--route", "completions")
SCHEMA = {"type": "object", "properties": {"steps": {}, "answer": {}}}


@pytest.mark.parametrize(
    "flags",
    [BASE, (*BASE, "--max-tokens", 5000), ("--model", "openai/m", *BASE[2:], "--batch")],
    ids=["whole", "streamed", "batch"],
)
def test_a_base_model_gets_one_text_and_ends_at_the_next_example(quick_cli, tmp_path, flags):
    with Server(lambda call: Answer(solve(call) + "\n \ninorder[LEAF]\n=", "length")) as server:
        quick_cli(*small_run(*flags), env=server.env)
    for call in server.calls:
        assert call.body["stop"] == ["\n\n"]
        assert call.prompt.endswith(f"\n\n{call.problem}\n")
        assert call.token_limit <= 5000  # no room to think, whatever its name
    (cell,) = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    assert (cell["samples"], cell["hit"]["1"], cell["truncated"]) == (8, 1, 0)


def test_a_base_model_continues_a_begun_trace_with_no_trial(quick_cli, tmp_path):
    with Server(solve) as server:
        quick_cli(*small_run("--model", "openai/m", *BASE[2:], samples=1), env=server.env)
        server.script = lambda call: " 1 2\n\nmore"
        quick_cli("intervene", "--from", "run", "--at", 0.5, "--out", "cut/run")
    stored = replies(tmp_path / "cut")
    assert (server.count, {sample.outcome.text for sample in stored}) == (8, {" 1 2"})
    begun = tuple(sample.problem.messages[-1].content for sample in stored)
    assert all(call.body["prompt"].endswith(begun) for call in server.calls[4:])


def test_a_route_that_does_not_fit_is_explained(quick_cli):
    for flags, words in [
        ((*BASE, "--effort", "low"), "drop --effort"),
        (("--model", "claude-opus-5", "--route", "chat"), "leave out --route"),
        (("--model", "reference", "--route", "chat"), "is for servers"),
        (("--model", "vllm/m", "--route", "complete"), "chat, responses or completions"),
    ]:
        assert words in quick_cli(*small_run(*flags), status=2).stderr
    with Server(lambda call: Error(400, "so you must provide a chat template")) as server:
        said = quick_cli(*small_run("--model", "vllm/m"), env=server.env, status=1).stderr
    assert "add --route completions" in said


@pytest.mark.parametrize("route", ["chat", "responses"])
def test_a_schema_in_a_param_keeps_its_order_on_either_route(quick_cli, route):
    named = {"name": "thinking", "description": "reasoning", "schema": SCHEMA}
    param = "response_format=" + json.dumps({"type": "json_schema", "json_schema": named})
    with Server(solve) as server:
        flags = ("--model", "gpt-4.1", "--route", route, "--param", param)
        quick_cli(*small_run(*flags, problems=1), env=server.env)
    body = server.calls[0].body
    sent = body["response_format"]["json_schema"] if route == "chat" else body["text"]["format"]
    assert list(sent["schema"]["properties"]) == ["steps", "answer"]
    assert ("response_format" in body) == (route == "chat")
    assert server.calls[0].token_limit < 4096


@pytest.mark.parametrize(
    ("model", "param", "has_room"),
    [
        ("qwen3", 'response_format={"reasoning": {"enum": ["none", "disabled"]}}', True),
        ("qwen3", 'reasoning_format="none"', True),
        ("qwen3", 'chat_template_kwargs={"enable_thinking": false}', False),
        ("qwen3", 'reasoning={"effort": "high", "summary": "none"}', True),
        ("qwen3", 'thinking={"type": "disabled"}', False),
        ("m", 'stop=["</think>"]', False),
        ("m", 'chat_template_kwargs={"thinking": true}', True),
    ],
)
def test_only_a_switch_changes_the_room_to_think(quick_cli, model, param, has_room):
    flags = small_run("--model", f"vllm/{model}", "--param", param, "--dry-run", problems=1)
    limit = quick_cli(*flags).stdout.partition("limit of up to ")[2].split()[0]
    assert (int(limit.replace(",", "")) > 25_000) == has_room


@pytest.mark.parametrize("kind", ["text", "summary"])
def test_thinking_that_comes_only_in_details_is_kept(quick_cli, tmp_path, kind):
    details = [{"type": f"reasoning.{kind}", kind: piece} for piece in ("Left ", "first")]

    def script(call):
        if call.number:
            message = {"content": "= 1", "reasoning_details": details}
            return Raw({"choices": [{"message": message, "finish_reason": "stop"}]})
        choices = [{"delta": {"reasoning_details": [detail]}} for detail in details]
        choices.append({"delta": {"content": "= 1"}, "finish_reason": "stop"})
        return Raw(tuple(event("openai", {"choices": [choice]}) for choice in choices))

    with Server(script) as server:
        quick_cli(*small_run("--model", "openrouter/qwen/qwen3", problems=1), env=server.env)
    stored = [sample.outcome for sample in replies(tmp_path)]
    assert [reply.thinking for reply in stored] == ["Left first"] * 2
    assert {reply.notes.get("thinking_is_summary", False) for reply in stored} == {kind != "text"}


@pytest.mark.parametrize(
    ("model", "route", "path"),
    [
        ("vllm/m", (), "response_format.json_schema"),
        ("gpt-4.1", "responses", "text.format"),
        ("claude-haiku-4-5", (), "output_config.format"),
    ],
)
@pytest.mark.parametrize("refusal", [Error(400, "Bad request"), Error(500, "bad grammar")], ids=str)
def test_a_requests_schema_is_sent_until_it_is_refused(model, route, path, refusal):
    plan = make_plan(RunSpec(task="inorder", depth=3, model=model, route=route, problems=1))
    ((cell, (problem,)),) = plan.problems.items()
    request = Request(plan.tasks["inorder"], cell, problem, 0, SCHEMA)

    async def ask(provider):
        await provider.open()
        with pytest.raises(PassingError):  # so the scheduler tries again
            await provider.complete(request)
        reply = await provider.complete(request)
        await provider.close()
        return reply

    with Server(lambda call: refusal if "properties" in str(call.body) else "{}") as server:
        assert asyncio.run(ask(create_provider(model, Connection(server.url)))).text == "{}"
    outer, inner = path.split(".")
    assert server.calls[0].body[outer][inner]["schema"] == SCHEMA
    assert outer not in server.calls[1].body
