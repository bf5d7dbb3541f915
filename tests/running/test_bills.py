"""What a run says it cost is what the server billed, and nothing that was paid for is dropped."""

import asyncio
import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.support.runs import failures, replies, small_run, wait_until
from tests.support.servers import Answer, Broken, Error, Raw, Server, solver
from tests.support.wire import whole_reply

solve = solver("inorder")


def counted(call, **changes):
    return Answer(**{"text": solve(call), "input_tokens": 1000, "output_tokens": 100} | changes)


def served_as(tier):
    def script(call):
        body = whole_reply(call, counted(call))
        body["usage"]["speed"] = body["service_tier"] = tier
        return Raw(body)

    return script


def reported_cost(quick_cli):
    return sum(c["cost"] for c in json.loads(quick_cli("report", "run", "--json").stdout)["cells"])


@pytest.mark.parametrize(
    ("flags", "given", "millionths"),
    [
        ("gpt-6-sol --param service_tier=priority", "priority", 2 * 3000),
        ("gpt-6-sol --param service_tier=priority", "default", 3000),  # it was downgraded
        ("gpt-6-sol --param service_tier=flex", None, 3000 / 2),
        ("gpt-6-sol --route responses", "priority", 2 * 3000),  # the account's own setting
        ("claude-opus-5 --param speed=fast", "fast", 2 * 7500),
        ("openai/a --price 1,2 --param service_tier=priority", "priority", 2 * 1200),
    ],
)
def test_a_reply_is_priced_at_its_tier(quick_cli, tmp_path, flags, given, millionths):
    with Server(served_as(given)) as server:
        quick_cli(*small_run("--model", *flags.split(), problems=1, samples=1), env=server.env)
    assert [sample.cost for sample in replies(tmp_path)] == [pytest.approx(millionths / 1e6)]


def test_a_budget_holds_at_a_dearer_tier(quick_cli):
    flags = small_run("--model", "gpt-4", "--price", "0,1000", "--max-tokens", 1000)
    flags += ("--param", "service_tier=priority")
    assert "at most $16.00" in quick_cli(*flags, "--dry-run").stdout
    with Server(lambda call: counted(call, output_tokens=1000), latency=0.01) as server:
        quick_cli(*flags, "--budget", 5, env=server.env, status=1)
    assert (server.count, reported_cost(quick_cli)) == (2, 4)


def test_a_gateways_cache_counts_are_priced(quick_cli, tmp_path):
    usage = {"prompt_tokens": 10_000, "completion_tokens": 100}
    usage |= {"cache_read_input_tokens": 2000, "cache_creation_input_tokens": 7000}
    flags = small_run("--model", "openai/a", "--price", "4,20,0.4,5", problems=1, samples=1)
    with Server(lambda call: Raw(whole_reply(call, counted(call)) | {"usage": usage})) as server:
        quick_cli(*flags, env=server.env)
    assert replies(tmp_path)[0].cost == pytest.approx(0.0418)


@pytest.mark.parametrize("flags", [[], ["--max-tokens", 5000], ["--batch"]], ids=str)
def test_attempts_that_were_billed_are_in_the_cost(quick_cli, tmp_path, flags):
    def script(call):
        return counted(call) if call.repeat else counted(call, finish="error")

    command = small_run("--model", "gpt-4", "--price", "0,1000", *flags, samples=1)
    with Server(script) as server:
        quick_cli(*command, env=server.env)
        quick_cli(*command)
    assert (server.count, len(replies(tmp_path)), failures(tmp_path)) == (8, 4, [])
    assert reported_cost(quick_cli) == pytest.approx(0.4 if "--batch" in flags else 0.8)


def test_billed_attempts_count_once_towards_the_budget_even_if_all_fail(quick_cli):
    flags = small_run("--model", "gpt-4", "--price", "0,1000", "--max-tokens", 1000, problems=1)
    with Server(lambda call: counted(call, text=None, output_tokens=500)) as server:
        for _ in range(2):
            said = quick_cli(*flags, "--budget", 2.2, env=server.env, status=1).stderr
            assert "$1.50 is spent, and" in said
    assert (server.count, reported_cost(quick_cli)) == (3, 1.5)


def test_attempts_of_unknown_cost_are_named(quick_cli):
    flags = small_run("--model", "gpt-4", "--price", "0,1000", "--max-tokens", 1000, samples=1)
    with Server(lambda call: counted(call) if call.repeat else Broken("drop")) as server:
        assert "up to $4.00" in quick_cli(*flags, env=server.env).stderr


@pytest.mark.parametrize("status", [400, 429])
def test_a_gateways_spent_budget_stops_the_run(quick_cli, status):
    def script(call):
        return Error(status, "Over the cap", "budget_exceeded") if call.number else solve(call)

    with Server(script) as server:
        command = small_run("--model", "gpt-4", "--concurrency", 1)
        assert "out of credit" in quick_cli(*command, env=server.env, status=1).stderr
    assert server.count == 2


def test_closing_the_terminal_loses_no_call_in_flight(tmp_path):
    released = []

    async def script(call):
        while not released:
            await asyncio.sleep(0.02)
        await asyncio.sleep(1.3)  # until the run has tried to say that it waits
        return solve(call)

    command = map(str, small_run("--model", "gpt-4", "--concurrency", 3))
    window, terminal = pty.openpty()
    with Server(script) as server:
        process = subprocess.Popen(
            [sys.executable, "-m", "icl_harness", *command],
            cwd=tmp_path,
            env=os.environ | server.env,
            stdout=terminal,
            stderr=terminal,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # even under nohup
        )
        os.close(terminal)
        wait_until(lambda: server.count == 3)
        os.close(window)
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: released.append(True) or len(released) > 10)
        process.send_signal(signal.SIGHUP)  # the shell passes on one of its own
        assert process.wait(60) == 1
    assert (server.count, len(replies(tmp_path))) == (3, 3)
