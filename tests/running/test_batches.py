import pytest
from aiohttp import web

from icl_harness.providers import remote_batches
from tests.support.runs import WHOLE, failures, replies, small_run, start, stored_rows, wait_until
from tests.support.servers import Answer, Error, Server, solver

solve = solver("inorder")
both_sdks = pytest.mark.parametrize("model", WHOLE.values(), ids=WHOLE)


def sizes(server):
    return [len(batch["requests"]) for batch in server.batches.submitted]


def once(action):
    """A hook for the next creation of a batch only."""
    actions = [action]
    return lambda request: actions.pop()(request) if actions else None


def unavailable(request):
    return web.json_response({"error": {"message": "later"}}, status=503)


@both_sdks
def test_results_are_joined_to_their_requests(quick_cli, tmp_path, model, monkeypatch):
    monkeypatch.setattr(remote_batches, "_MOST_REQUESTS", 5)
    with Server(solve) as server:
        quick_cli(*small_run(*model, "--batch", "--max-tokens", 5000), env=server.env)
    assert sizes(server) == [5, 3]
    assert not any(call.body.get("stream") for call in server.calls)
    assert [s.outcome.text.endswith(s.problem.answer) for s in replies(tmp_path)] == [True] * 8


@both_sdks
def test_what_expired_or_met_a_passing_fault_goes_again(quick_cli, tmp_path, model):
    faults = {0: Error(500), 1: Error(400, "bad prompt", "invalid_request_error")}
    with Server(lambda call: faults.get(call.number) or solve(call)) as server:
        server.batches.expire_after = 5
        quick_cli(*small_run(*model, "--batch"), env=server.env, status=1)
        assert sizes(server) == [8, 4]
        assert [s.outcome.error for s in failures(tmp_path)] == ["HTTP 400: bad prompt"]
        quick_cli(*small_run(*model, "--batch"))
    assert sizes(server) == [8, 4, 1]


@both_sdks
def test_a_cancelled_batch_is_collected_and_not_submitted_again(quick_cli, tmp_path, model):
    with Server(solve) as server:
        server.batches.expire_after, server.batches.cancels = 3, True
        result = quick_cli(*small_run(*model, "--batch"), env=server.env, status=1)
    assert "cancelled" in result.stderr
    assert (sizes(server), len(replies(tmp_path))) == ([8], 3)


@both_sdks
def test_a_damaged_line_costs_its_own_reply_alone(quick_cli, tmp_path, model):
    flags = small_run(*model, "--batch", "--price", "0,2000", "--max-tokens", 1000, "--budget", 99)
    with Server(solve) as server:
        server.batches.damage = lambda lines: ["<html>"]
        assert "cannot be read" in quick_cli(*flags, env=server.env, status=1).stderr
        server.batches.damage = lambda lines: [
            {1: line[:20], 3: "[]"}.get(n, line) if len(lines) == 8 else line
            for n, line in enumerate(lines)
        ]
        assert "2 result(s) of batch-0 are damaged" in quick_cli(*flags).stderr
    assert (sizes(server), len(replies(tmp_path))) == ([8, 2], 8)
    assert float((tmp_path / "run/unconfirmed.txt").read_text()) == 2


@both_sdks
def test_resubmitting_has_an_end(quick_cli, tmp_path, model):
    with Server(lambda call: Error(500)) as server:
        quick_cli(*small_run(*model, "--batch"), env=server.env, status=1)
    assert (sizes(server), len(failures(tmp_path))) == ([8, 8, 8], 8)


@both_sdks
def test_a_kill_between_submitting_and_recording_submits_nothing_twice(quick_cli, tmp_path, model):
    with Server(solve) as server:
        server.batches.after_creation = once(lambda _: process.kill() or (process.wait() and None))
        process = start(tmp_path, small_run(*model, "--batch"), server.env)
        process.communicate()
        assert '"id"' not in (tmp_path / "run/batches.jsonl").read_text()
        quick_cli(*small_run(*model, "--batch"), env=server.env)
    assert (sizes(server), server.count, len(stored_rows(tmp_path))) == ([8], 8, 8)


def test_a_batch_that_is_out_is_collected_even_without_the_flag(quick_cli, tmp_path):
    with Server(solve) as server:
        server.batches.is_held = True
        process = start(tmp_path, small_run("--model", "gpt-4", "--batch"), server.env)
        assert "Waiting for batch-0" in process.stderr.readline()
        wait_until(lambda: sizes(server))
        process.terminate()
        process.communicate()
        server.batches.is_held = False
        quick_cli(*small_run("--model", "gpt-4", samples=3), env=server.env)
    assert (sizes(server), server.count) == ([8], 12)
    assert sum("batch" in row for row in stored_rows(tmp_path)) == 8


@both_sdks
@pytest.mark.parametrize("moment", ["before_creation", "after_creation"])
def test_a_submission_that_breaks_off_makes_one_batch(quick_cli, model, moment):
    with Server(solve) as server:
        setattr(server.batches, moment, once(unavailable))
        quick_cli(*small_run(*model, "--batch"), env=server.env)
    assert sizes(server) == [8]


@both_sdks
def test_a_twin_batch_of_another_run_is_not_taken_for_ours(quick_cli, tmp_path, model):
    def twin_instead(request):
        batch = server.batches.submitted[0]
        batch["requests"] = {f"other{name}": body for name, body in batch["requests"].items()}
        batch["metadata"] = {"icl-harness": "other"}
        return unavailable(request)

    with Server(solve) as server:
        server.batches.after_creation = once(twin_instead)
        quick_cli(*small_run(*model, "--batch"), env=server.env)
    assert (sizes(server), len(stored_rows(tmp_path))) == ([8, 8], 8)


def test_a_batch_too_large_for_the_queue_is_halved(quick_cli):
    with Server(solve) as server:
        server.batches.fail_with = ("token_limit_exceeded", "Enqueued token limit reached")
        quick_cli(*small_run("--model", "gpt-4", "--batch"), env=server.env)
    assert sizes(server) == [8, 4, 4]


def test_a_batch_that_is_turned_down_stops_the_run(quick_cli):
    flags = small_run("--model", "gpt-4", "--batch")
    with Server(solve) as server:
        server.batches.fail_with = ("model_not_found", "not supported by the Batch API")
        assert "not supported" in quick_cli(*flags, env=server.env, status=1).stderr
        server.batches.before_creation = once(lambda _: web.Response(status=404))
        assert "has no Batch API" in quick_cli(*flags, status=1).stderr
        quick_cli(*flags)
    assert sizes(server) == [8, 8]


@both_sdks
def test_batches_keep_to_the_budget(quick_cli, tmp_path, model):
    dear = ("--price", "0,2000", "--max-tokens", 1000, "--budget", 4, "--batch")
    with Server(lambda call: Answer(solve(call), output_tokens=500)) as server:
        quick_cli(*small_run(*model, *dear), env=server.env, status=1)
    assert sizes(server) == [4, 2, 1]
    assert sum(sample.cost for sample in replies(tmp_path)) == 3.5


def test_local_models_have_no_batches(quick_cli):
    assert "--batch" in quick_cli(*small_run("--model", "reference", "--batch"), status=2).stderr
