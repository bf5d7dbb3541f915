"""Every fault, through both real SDKs."""

import asyncio
import json
from email.utils import formatdate
from random import Random

import pytest

from icl_harness.providers.faults import requested_wait
from icl_harness.providers.openai_api import OpenAIProvider
from tests.support.runs import STREAMED, WHOLE, failures, replies, small_run, texts
from tests.support.servers import KEY, Answer, Broken, Error, Server, solver

solve = solver("inorder")
both_sdks = pytest.mark.parametrize("model", WHOLE.values(), ids=WHOLE)
every_way = pytest.mark.parametrize("model", (WHOLE | STREAMED).values(), ids=WHOLE | STREAMED)

PASSING = [
    Error(429, "slow down", "rate_limit_error", {"retry-after-ms": "5"}),
    Error(429, "slow down", "ramp_limit_exceeded"),
    Error(408),
    Error(500),
    Error(503),
    Error(529, "overloaded", "overloaded_error"),
    Error(200, "overloaded", "overloaded_error"),
    Error(400, headers={"x-should-retry": "true"}),
    *map(Broken, ["drop", "stall", "trickle", "cut", "html", "empty"]),
]


@every_way
def test_each_passing_fault_is_ridden_out(quick_cli, tmp_path, model):
    left, seen = list(PASSING), set()

    def script(call):
        is_first = call.problem not in seen
        seen.add(call.problem)
        return left.pop() if is_first else solve(call)

    with Server(script) as server:
        flags = small_run(*model, "--timeout", 1, problems=len(PASSING), samples=1)
        quick_cli(*flags, env=server.env)
    assert not left
    assert bool(server.calls[0].body.get("stream")) == ("--max-tokens" in model)
    stored = replies(tmp_path)
    assert len(stored) == len(PASSING)
    assert all(sample.outcome.text.endswith(f"\n= {sample.problem.answer}") for sample in stored)
    assert all(sample.outcome.usage.input > 200 < sample.cost * 1e6 for sample in stored)


@every_way
def test_a_fifth_of_calls_failing_changes_no_score(quick_cli, tmp_path, model):
    random = Random(0)
    quick = [fault for fault in PASSING if fault not in map(Broken, ["stall", "trickle"])]

    def fallible(call):
        return solve(call) if len(call.problem) % 2 else "= 1 2 3"

    def faulty(call):
        return random.choice(quick) if random.random() < 0.2 else fallible(call)

    results = []
    for script in (fallible, faulty):
        with Server(script) as server:
            quick_cli(*small_run(*model, problems=20, samples=3), env=server.env)
        (cell,) = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
        results.append((texts(tmp_path), cell | {"cost": round(cell["cost"], 9)}))
        (tmp_path / "run").rename(tmp_path / script.__name__)
    assert server.count > 65
    assert results[0] == results[1]


@both_sdks
def test_retry_after_holds_back_every_request(quick_cli, model):
    def script(call):
        return Error(429, headers={"retry-after": "1"}) if call.number == 0 else solve(call)

    with Server(script, latency=0.5) as server:
        quick_cli(*small_run(*model, "--concurrency", 2, problems=2), env=server.env)
    first = server.calls[0].time
    assert sum(call.time < first + 1 for call in server.calls) <= 2


def test_wait_hints_in_order():
    assert requested_wait({"retry-after-ms": "1500", "retry-after": "9"}) == 1.5
    assert requested_wait({"retry-after": "0.5"}) == 0.5
    assert requested_wait({"retry-after": formatdate(0, usegmt=True)}) == 0
    assert requested_wait({"retry-after": formatdate(4e9, usegmt=True)}) > 1e6
    assert requested_wait({"retry-after": "soon"}) is None


@both_sdks
def test_concurrency_falls_under_a_rate_limit_and_recovers(quick_cli, model):
    refused, later = [], []

    def script(call):
        if call.number > 200:
            later.append(server.in_flight)
        elif server.in_flight > 3:
            refused.append(call)
            return Error(429)
        return solve(call)

    with Server(script, latency=0.03) as server:
        flags = small_run(*model, "--concurrency", 32, problems=10, samples=35)
        quick_cli(*flags, env=server.env)
    assert len(refused) < 90  # at an unchanged pace, nine calls in ten would be
    assert max(later) > 6


FATAL = {
    "refused the key": Error(401, f"Incorrect API key provided: {KEY}", "invalid_api_key"),
    "refused the key (HTTP 400": Error(400, "API key not valid. Please pass a valid API key."),
    "out of credit (HTTP 429: quota": Error(429, "quota", "insufficient_quota"),
    "out of credit (HTTP 429: cap": Error(429, "cap", "enforced_spend_limit_reached"),
    "out of credit (HTTP 400: Your": Error(400, "Your credit balance is too low"),
    "out of credit (HTTP 400: You have": Error(400, "You have reached your API usage limits"),
    "out of credit (HTTP 402": Error(402),
    "It offers gpt-6-sol.": Error(404, "no such model", "model_not_found"),
    "asks for a wait of 86400 s": Error(429, headers={"retry-after": "86400"}),
    "redirects": Error(307, headers={"location": "http://127.0.0.1:1/"}),
}


@both_sdks
@pytest.mark.parametrize("words", FATAL)
def test_a_fatal_fault_stops_the_run_with_one_line(quick_cli, tmp_path, model, words):
    with Server(lambda call: FATAL[words]) as server:
        result = quick_cli(*small_run(*model, problems=20), env=server.env, status=1)
    (line,) = result.stderr.splitlines()
    assert words in line
    assert KEY not in line
    assert server.count <= 8
    assert not result.stdout
    assert not failures(tmp_path)


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        ("gpt-6-sol", ["--temperature", 0], "Unsupported value: 'temperature' does not support 0"),
        ("gpt-6-sol", ["--effort", "none", "--batch"], "Unsupported value: 'reasoning_effort'"),
        (
            "claude-haiku-4-5",
            ["--effort", "low"],
            "This model does not support the effort parameter",
        ),
        ("claude-haiku-4-5", ["--max-tokens", 70000], "max_tokens: 70000 > 64000, the maximum"),
        ("gpt-4o", ["--max-tokens", 20000], "max_tokens is too large"),
        ("gpt-4", ["--max-tokens", 9000], "This model's maximum context length is 8192 tokens"),
        ("openai/qwen3", [], "max_tokens is too large. This model supports at most 8192 tokens"),
    ],
)
def test_a_refused_flag_stops_the_run_and_is_named(quick_cli, tmp_path, model, flags, message):
    with Server(lambda call: Error(400, message, "invalid_request_error")) as server:
        command = small_run("--model", model, *flags, "--concurrency", 1)
        result = quick_cli(*command, env=server.env, status=1)
    assert f"refuses this run's {[*flags, '--max-tokens'][0]} (" in result.stderr.splitlines()[-1]
    assert server.count == 1 or "--batch" in flags
    assert not failures(tmp_path)


@pytest.mark.parametrize(
    ("flags", "messages"),
    [
        ([], ["max_tokens is too large. This model supports at most 1030 tokens"]),
        (
            ["--max-tokens", 4000, "--effort", "low"],
            [
                "input length and `max_tokens` exceed context limit: 198000 + 4000 > 200000",
                "'max_tokens' is too large: 4000. This model's maximum context length is 128,000",
                "Could not finish the message because max_tokens was reached",
                "Your prompt was flagged: see /guides/reasoning, or try another temperature",
            ],
        ),
    ],
    ids=["default limit", "given limit"],
)
def test_a_refusal_that_only_mentions_a_flag_fails_alone(quick_cli, tmp_path, flags, messages):
    faults = {number: Error(400, message) for number, message in enumerate(messages)}
    with Server(lambda call: faults.get(call.number) or solve(call)) as server:
        quick_cli(*small_run("--model", "gpt-4o", *flags), env=server.env, status=1)
    assert (len(failures(tmp_path)), len(replies(tmp_path))) == (len(faults), 8 - len(faults))


def test_a_call_that_always_times_out_is_not_paid_for_over_and_over(quick_cli):
    with Server(lambda call: Broken("stall")) as server:
        flags = small_run("--model", "gpt-4", "--timeout", 0.2, problems=1, samples=1)
        quick_cli(*flags, env=server.env, status=1)
    assert server.count <= 2


@both_sdks
def test_calls_in_flight_outlast_a_fatal_fault(quick_cli, tmp_path, model):
    async def script(call):
        while server.count < 4:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.5 if call.number else 0)
        return solve(call) if call.number else Error(402)

    with Server(script) as server:
        quick_cli(*small_run(*model, "--concurrency", 4), env=server.env, status=1)
    assert (server.count, len(replies(tmp_path))) == (4, 3)


@both_sdks
@pytest.mark.parametrize(
    "fault",
    [
        Error(400, "This model's maximum context length is 8192 tokens"),
        Error(429, "Request too large for tokens per min"),
        Error(413),
        Error(500, headers={"x-should-retry": "false"}),
    ],
    ids=lambda fault: str(fault.status),
)
def test_a_refused_request_fails_alone_and_is_tried_on_resume(quick_cli, tmp_path, model, fault):
    with Server(lambda call: fault if call.number < 3 else solve(call)) as server:
        result = quick_cli(*small_run(*model), env=server.env, status=1)
        assert result.stderr.count(f"failed: HTTP {fault.status}") == 1
        assert (server.count, len(replies(tmp_path)), len(failures(tmp_path))) == (8, 5, 3)
        quick_cli(*small_run(*model), env=server.env)
    assert (server.count, len(replies(tmp_path)), len(failures(tmp_path))) == (11, 8, 0)


@pytest.mark.parametrize("concurrency", [1, 8])
def test_problems_that_upset_the_server_do_not_stop_the_rest(quick_cli, tmp_path, concurrency):
    order = {}

    def script(call):
        return solve(call) if order.setdefault(call.problem, len(order)) % 4 > 1 else Error(500)

    with Server(script) as server:
        flags = small_run("--model", "gpt-4", "--concurrency", concurrency, problems=12, samples=4)
        quick_cli(*flags, env=server.env, status=1)
    assert (len(replies(tmp_path)), len(failures(tmp_path))) == (24, 24)


@both_sdks
def test_a_closed_port_ends_the_run(quick_cli, tmp_path, model):
    keys = {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    with Server(solve) as gone:
        pass
    result = quick_cli(*small_run(*model, problems=50), env=gone.env | keys, status=1)
    (line,) = result.stderr.splitlines()
    assert f"cannot reach {gone.url}" in line
    assert not failures(tmp_path)


@pytest.mark.parametrize("fault", [Error(502), Broken("html")], ids=["502", "html"])
@pytest.mark.parametrize("good_calls", [0, 20])
def test_a_server_that_fails_everything_ends_the_run(quick_cli, tmp_path, fault, good_calls):
    with Server(lambda call: solve(call) if call.number < good_calls else fault) as server:
        flags = small_run("--model", "gpt-4", problems=200, samples=5)
        result = quick_cli(*flags, env=server.env, status=1)
    assert "every call to gpt-4 fails" in result.stderr.splitlines()[-1]
    assert server.count < 200
    assert len(replies(tmp_path)) == good_calls


def test_a_bug_in_one_call_costs_that_sample_alone(quick_cli, tmp_path, monkeypatch):
    complete = OpenAIProvider.complete

    async def buggy(self, request):
        if (request.problem.index, request.sample) == (1, 0):
            raise ZeroDivisionError("oops")
        return await complete(self, request)

    monkeypatch.setattr(OpenAIProvider, "complete", buggy)
    with Server(solve, latency=0.05) as server:
        quick_cli(*small_run("--model", "gpt-4"), env=server.env, status=1)
    assert len(replies(tmp_path)) == 7
    assert [s.outcome.error for s in failures(tmp_path)] == ["ZeroDivisionError: oops"]


@both_sdks
def test_what_no_model_finished_is_no_answer_to_score(quick_cli, tmp_path, model):
    broken = [Answer("", has_usage=False), Answer("= 1", "network_error"), Answer("= 1", "")]
    broken += [Answer(None)] * (model == WHOLE["openai"])
    with Server(lambda call: broken.pop() if broken else solve(call)) as server:
        quick_cli(*small_run(*model), env=server.env)
    assert [s.outcome.text.endswith(s.problem.answer) for s in replies(tmp_path)] == [True] * 8


@pytest.mark.parametrize("model", STREAMED.values(), ids=STREAMED)
def test_a_whole_reply_to_a_request_for_a_stream_is_kept(quick_cli, model):
    def script(call):
        del call.body["stream"]
        return solve(call)

    with Server(script) as server:
        quick_cli(*small_run(*model), env=server.env)
    assert server.count == 8


@every_way
def test_cut_and_refused_replies_are_stored_as_such(quick_cli, tmp_path, model):
    answers = [
        Answer(None, "length", thinking="Let me\nthink"),
        Answer("= 1\n= 2", "length"),
        Answer("No.", "refusal"),
        Answer("= \ud83d é", has_usage=False),
    ]
    with Server(lambda call: answers[call.number]) as server:
        result = quick_cli(*small_run(*model, "--concurrency", 1, samples=1), env=server.env)
    stored = [(s.outcome.text, s.outcome.finish, s.outcome.thinking) for s in replies(tmp_path)]
    assert stored == [(answer.text or "", answer.finish, answer.thinking) for answer in answers]
    assert replies(tmp_path)[-1].cost is None
    assert "the token limit cut 2 of 4 replies" in result.stderr


@pytest.mark.parametrize(
    ("model", "extra"),
    [("gpt-6-sol", "stream"), ("gpt-6-sol", "prompt_cache"), ("claude-opus-5", "cache_control")],
)
def test_what_we_add_unasked_is_dropped_when_refused(quick_cli, tmp_path, model, extra):
    def script(call):
        return Error(400, f"Unsupported: '{extra}'") if extra in str(call.body) else solve(call)

    with Server(script) as server:
        quick_cli(*small_run("--model", model), env=server.env)
    assert server.count > len(replies(tmp_path)) == 8


def test_the_limit_is_sent_under_the_name_that_the_server_asks_for(quick_cli, tmp_path):
    refusal = Error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    with Server(lambda call: refusal if "max_tokens" in call.body else solve(call)) as server:
        quick_cli(*small_run("--model", "openai/my-deployment"), env=server.env)
    assert "max_completion_tokens" in server.calls[-1].body and len(replies(tmp_path)) == 8
