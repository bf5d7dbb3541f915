import asyncio
import re

import pytest

from tests.support.runs import WHOLE, replies, small_run, start, wait_until
from tests.support.servers import Answer, Broken, Error, Raw, Server, solver

solve = solver("inorder")
# A dollar for each thousand tokens written, so one call of this run can cost a dollar.
DEAR = ("--model", "gpt-4", "--price", "0,1000", "--max-tokens", 1000)


def counted(call):
    return Answer(
        solve(call), input_tokens=1000, output_tokens=100, cache_read=400, cache_write=200
    )


@pytest.mark.parametrize(
    ("flags", "millionths"),
    [
        (["--model", "gpt-4"], 1000 * 30 + 100 * 60),
        (["--model", "gpt-6-sol"], 400 * 2 + 400 * 0.2 + 200 * 2.5 + 100 * 10),
        (["--model", "claude-opus-5"], 400 * 5 + 400 * 0.5 + 200 * 6.25 + 100 * 25),
        (["--model", "claude-opus-5", "--batch"], (400 * 5 + 200 + 1250 + 2500) / 2),
        (["--model", "gpt-4", "--price", "1,2"], 800 * 1 + 200 * 1.25 + 100 * 2),
        (["--model", "openai/a", "--price", "openai/a=1,2,0,3", "--batch"], (400 + 600 + 200) / 2),
    ],
)
def test_each_reply_is_priced(quick_cli, tmp_path, flags, millionths):
    with Server(counted) as server:
        quick_cli(*small_run(*flags, problems=1), env=server.env)
    assert [sample.cost for sample in replies(tmp_path)] == [pytest.approx(millionths / 1e6)] * 2


def test_thinking_that_only_the_total_counts_is_output(quick_cli, tmp_path):
    choice = {"message": {"content": "= 1"}, "finish_reason": "MAX_TOKENS"}
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 905}
    with Server(lambda call: Raw({"choices": [choice], "usage": usage})) as server:
        quick_cli(*small_run("--model", "openai/a", problems=1, samples=1), env=server.env)
    reply = replies(tmp_path)[0].outcome
    assert (reply.usage.output, reply.usage.thinking, reply.finish) == (805, 800, "length")


@pytest.mark.parametrize("model", ["claude-new-9", "openai/gpt-oss-20b"])
def test_an_unknown_price_is_not_zero_and_can_be_given_later(quick_cli, tmp_path, model):
    flags = small_run("--model", model, problems=1)
    assert f"Cost of {model}: unknown" in quick_cli(*flags, "--dry-run").stdout
    with Server(counted) as server:
        assert "--price" in quick_cli(*flags, "--budget", 5, env=server.env, status=2).stderr
        assert server.count == 0
        quick_cli(*flags)
    assert [sample.cost for sample in replies(tmp_path)] == [None, None]
    quick_cli(*flags, "--price", "0,1000")
    quick_cli(*flags)
    assert [sample.cost for sample in replies(tmp_path)] == [0.1, 0.1]


def test_dry_run_estimates_the_cost_and_calls_nothing(quick_cli, tmp_path):
    with Server(solve) as server:
        printed = quick_cli(*small_run(*DEAR, "--dry-run"), env=server.env).stdout
        assert server.count == 0
        assert not list(tmp_path.iterdir())
        quick_cli(*small_run(*DEAR))
    likely, most = map(float, re.findall(r"\$([\d.]+)", printed))
    assert sum(sample.cost for sample in replies(tmp_path)) < likely < most == 8


@pytest.mark.parametrize("model", WHOLE.values(), ids=WHOLE)
def test_a_budget_holds_when_every_reply_takes_its_limit(quick_cli, tmp_path, model):
    def script(call):
        return Answer(solve(call), input_tokens=len(call.prompt), output_tokens=call.token_limit)

    flags = small_run(*model, "--concurrency", 64, problems=30, samples=5)
    with Server(script, latency=0.01) as server:
        for budget in (0.5, 0.5, 1):
            result = quick_cli(*flags, "--budget", budget, env=server.env, status=1)
            assert 0.7 * budget < sum(sample.cost for sample in replies(tmp_path)) <= budget
            assert "Raise --budget" in result.stderr
            assert server.count == len(replies(tmp_path))
        quick_cli(*flags, "--budget", 100)
    assert server.count == 150


def test_what_a_call_does_not_use_goes_back_to_the_budget(quick_cli):
    def script(call):
        return Error(500) if call.number % 3 == 0 else Answer(solve(call), output_tokens=125)

    with Server(script, latency=0.01) as server:
        quick_cli(*small_run(*DEAR, "--budget", 2), env=server.env)
    assert server.most_in_flight <= 2


@pytest.mark.parametrize(
    "result",
    [
        Broken("drop"),
        Answer("= 1", has_usage=False),
        Error(504),
        Error(200, "output blocked", "invalid_request_error"),
    ],
    ids=str,
)
def test_a_call_of_unknown_cost_counts_in_full(quick_cli, result):
    with Server(lambda call: result) as server:
        for _ in range(2):
            quick_cli(*small_run(*DEAR, "--budget", 3.5), env=server.env, status=1)
    assert server.count == 3


def test_calls_lost_to_a_kill_still_count(quick_cli, tmp_path):
    async def script(call):
        await asyncio.sleep(600 if call.number < 3 else 0)
        return Answer(solve(call), output_tokens=1000)

    flags = small_run(*DEAR, "--budget", 5, "--concurrency", 3)
    with Server(script) as server:
        process = start(tmp_path, flags, server.env)
        wait_until(lambda: server.count == 3)
        process.kill()
        process.communicate()
        result = quick_cli(*flags, env=server.env, status=1)
    assert server.count == 5
    assert "$2.00 is spent, up to $3.00 more" in result.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--price", "3"], "INPUT,OUTPUT"),
        (["--price", "3,-1"], "INPUT,OUTPUT"),
        (["--price", "other=3,15"], "gpt-4=3,15"),
        (["--price", "3,15", "--model", "gpt-4o"], "gpt-4=3,15"),
        (["--budget", "nan"], "budget"),
        (["--budget", "-1"], "budget"),
    ],
)
def test_bad_prices_and_budgets_are_refused(quick_cli, flags, words):
    assert words in quick_cli(*small_run("--model", "gpt-4", *flags), status=2).stderr
