"""A begun turn is continued, or the run stops. Only the new text is stored."""

import asyncio
from dataclasses import replace

import pytest

from icl_harness.providers import Connection, create_provider
from icl_harness.providers.base import FatalError, Request
from icl_harness.records import Message
from icl_harness.running.planning import make_plan
from icl_harness.running.spec import RunSpec
from tests.support.runs import replies
from tests.support.servers import Answer, Error, Server

SEQUEL = "= 1 2 3"


def chat_server(continues, *, counts=True, echoes=False, is_able=True):
    """Its model ends any trace at once, and begins a new turn with the first line of the last."""

    def script(call):
        is_begun = call.messages[-1]["role"] == "assistant"
        goes_on, start = is_begun and continues(call), call.texts[-1]
        turns = len(call.messages) - goes_on
        text = " seven" if is_able and start.endswith(" six") else SEQUEL
        repeats = echoes and not call.body.get("stream")  # as llama.cpp does
        text = start * repeats + text if goes_on else start.splitlines()[0].replace("one", "=")
        return Answer(text, input_tokens=len(call.prompt.split()) + 4 * turns, has_usage=counts)

    return script


def by_flags(call):
    return call.body.get("continue_final_message") and call.body["add_generation_prompt"] is False


def dropping(*, counts=True, opening=""):
    """It never sees a last message of the assistant's, and its model starts the trace."""

    def script(call):
        texts = call.texts[: -1 if call.messages[-1]["role"] == "assistant" else None]
        text = opening + call.texts[-1].splitlines()[0].replace("one", "=")
        return Answer(text, input_tokens=len(" ".join(texts).split()), has_usage=counts)

    return script


def intervene(quick_cli, script, model, *flags, status=0):
    asked = ("--task", "inorder", "--depth", 5, "--at", 0.75, "--problems", 2, "--samples", 2)
    with Server(script) as server:
        command = ("intervene", *asked, "--out", "run", "--model", model, *flags)
        return server, quick_cli(*command, env=server.env, status=status).stderr


@pytest.mark.parametrize(
    ("model", "script"),
    [
        ("vllm/m", chat_server(by_flags)),
        ("sglang/m", chat_server(by_flags, is_able=False)),
        ("llamacpp/m", chat_server(by_flags, echoes=True)),
        ("deepseek/m", chat_server(lambda call: call.messages[-1].get("prefix", False))),
        ("openai/m --prefix-as assistant", chat_server(by_flags, counts=False, is_able=False)),
        ("claude-haiku-4-5 --prefix-as assistant", chat_server(lambda c: c.texts[-1][-1] != "\n")),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_turn_is_continued(quick_cli, tmp_path, model, script):
    server, said = intervene(quick_cli, script, *model.split())
    assert said.count("--prefix-as user") == model.startswith("openai/")
    stored = [(s.problem.messages[-1].role, s.outcome.text) for s in replies(tmp_path)]
    assert stored == [("assistant", SEQUEL)] * 8
    assert server.count <= 8 + 2


@pytest.mark.parametrize(
    "script",
    [
        chat_server(lambda call: False),
        chat_server(lambda call: False, counts=False),
        dropping(opening="Sure.\n"),
        dropping(counts=False, opening="```text\n"),
        lambda call: Error(400, "The conversation must end with a user message."),
        lambda call: Error(500, "Assistant response prefill is incompatible with enable_thinking."),
    ],
    ids=["new turn", "new turn, no counts", "dropped", "fenced", "refused", "refused with a 500"],
)
def test_a_server_that_does_not_continue_stops_the_run(quick_cli, tmp_path, script):
    _, said = intervene(quick_cli, script, "openai/m", "--prefix-as", "assistant", status=1)
    assert "use --prefix-as user" in said
    assert not replies(tmp_path)


@pytest.mark.parametrize(
    "script",
    [
        dropping(counts=False, opening="Sure.\n"),
        lambda call: Answer(SEQUEL, input_tokens=100),
        lambda c: Answer(
            SEQUEL, input_tokens=len(c.prompt.split()) + 9 * (c.messages[-1]["role"] == "user")
        ),
    ],
    ids=["no counts", "constant counts", "a template that opens a turn at length"],
)
def test_a_doubt_is_one_warning(quick_cli, tmp_path, script):
    _, said = intervene(quick_cli, script, "vllm/m")
    assert (said.count("--prefix-as user"), len(replies(tmp_path))) == (1, 8)


@pytest.mark.parametrize("flags", [[], ["--max-tokens", 5000]], ids=["whole", "streamed"])
def test_a_model_that_starts_again_is_told_from_an_echo(quick_cli, tmp_path, flags):
    server = chat_server(by_flags, echoes=True)

    def script(call):
        answer = server(call)
        return replace(answer, text=answer.text.replace(SEQUEL, call.texts[-1]))

    intervene(quick_cli, script, "llamacpp/m", *flags)
    assert [s.outcome.text == s.problem.messages[-1].content for s in replies(tmp_path)] == [
        True
    ] * 8


def test_the_trial_waits_for_a_server_that_is_still_loading(quick_cli, tmp_path):
    loaded = chat_server(by_flags, echoes=True)
    intervene(quick_cli, lambda c: loaded(c) if c.number > 5 else Error(503), "llamacpp/m")
    assert {sample.outcome.text for sample in replies(tmp_path)} == {SEQUEL}


def complete(model, begun, script):
    plan = make_plan(RunSpec(task="inorder", depth=3, model="reference", problems=1))
    ((cell, (problem,)),) = plan.problems.items()
    problem = replace(problem, messages=(*problem.messages, Message("assistant", begun)))

    async def ask(provider):
        await provider.open()
        try:
            return await provider.complete(Request(plan.tasks["inorder"], cell, problem, 0))
        finally:
            await provider.close()

    with Server(script) as server:
        return asyncio.run(ask(create_provider(model, Connection(server.url)))), server.calls[-1]


def test_thinking_is_continued_only_where_the_server_takes_it():
    begun, script = "<think>\nLeft first\n</think>\n\nThe answer is", chat_server(lambda call: True)
    reply, call = complete("deepseek/m", begun, script)
    turn = {"role": "assistant", "reasoning_content": "Left first", "content": "The answer is"}
    assert (reply.text, call.messages[-1]) == (SEQUEL, turn | {"prefix": True})
    with pytest.raises(FatalError, match="--prefix-as user"):
        complete("vllm/m", begun, script)


def test_a_model_that_adds_nothing_has_replied():
    reply, _ = complete("vllm/m", "= 1\n", lambda call: Answer(None if call.number else " seven"))
    assert (reply.text, reply.finish) == ("", "stop")
