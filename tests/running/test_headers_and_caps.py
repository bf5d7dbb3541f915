"""Prompts and secrets go only where they were meant to, and no faster than was asked."""

import pytest

from icl_harness.running import pace
from tests.support.runs import STREAMED, WHOLE, replies, small_run
from tests.support.servers import KEY, Answer, Error, Server, solver

solve = solver("inorder")
TWO = ("--model", "gpt-4", "--model", "claude-haiku-4-5")


def everything(tmp_path, result):
    files = (file for file in tmp_path.rglob("*") if file.is_file())
    return "".join(file.read_text() for file in files) + result.stdout + result.stderr


@pytest.mark.parametrize("model", [WHOLE["openai"], STREAMED["anthropic-stream"]], ids=str)
def test_a_quoted_key_or_header_is_never_stored(quick_cli, tmp_path, model):
    def script(call):
        quoted = f"You sent {KEY} and hunter2=="
        return Answer(solve(call), thinking=quoted) if call.number % 2 else quoted

    headers = ("--header", "X-Gate=Bearer hunter2==", "--header", "X-Task=inorder")
    with Server(lambda c: script(c) if c.number else Error(400, "No hunter2==")) as server:
        result = quick_cli(*small_run(*model, *headers), env=server.env, status=1)
    assert {call.headers["x-gate"] for call in server.calls} == {"Bearer hunter2=="}
    written = everything(tmp_path, result)
    assert ("You sent [key] and [key]" in written, "No [key]" in written) == (True, True)
    assert (KEY in written, "hunter2" in written) == (False, False)
    # A header that is a word of the task must not spoil the replies.
    assert all("inorder" in s.outcome.text for s in replies(tmp_path) if s.outcome.thinking)


def test_a_header_goes_to_its_model_and_can_replace_the_key(quick_cli):
    own = ("--header", "gpt-4=authorization=Basic abc=", "--header", "claude-haiku-4-5=X-Team=b")
    with Server(solve) as server:
        command = small_run(*TWO, problems=1, samples=1)
        quick_cli(*command, *own, "--header", "X-Team=a", env=server.env)
        quick_cli(*command)  # it is no part of the experiment, so this resumes
    sent = {c.model: (c.headers["authorization"], c.headers["x-team"]) for c in server.calls}
    assert sent == {"gpt-4": ("Basic abc=", "a"), "claude-haiku-4-5": (f"Bearer {KEY}", "b")}
    assert server.count == 2


def test_a_doubtful_header_or_cap_is_refused_and_not_shown(quick_cli):
    elsewhere = ("--base-url", "gpt-4=http://127.0.0.1:2/v1")
    for flags, words in [
        (("--header", "X-Key=hunter2", *elsewhere), "would send one header"),
        (("--header", "X-Key: hunter2"), "NAME=VALUE"),
        (("--header", "X-Key=hunter2\nHost: a"), "cannot hold"),
        (("--header", "gpt-5=X-Key=hunter2"), "a model that the run lacks"),
        (("--rpm", "0"), "above 0"),
    ]:
        said = quick_cli(*small_run(*TWO, *flags), status=2).stderr
        assert (words in said, "hunter2" in said) == (True, False), said


def test_a_files_header_does_not_follow_a_flag_to_another_server(quick_cli, tmp_path):
    (tmp_path / "e.toml").write_text('model = "gpt-4"\nheader = {X-Key = "hunter2"}')
    command = ("run", "--task", "inorder", "--depth", 2, "--problems", 1, "--config", "e.toml")
    with Server(solve) as server:
        quick_cli(*command, "--samples", 1, env=server.env)
        quick_cli(*command, "--samples", 1, "--out", "other", "--base-url", f"{server.url}/v1")
    assert [call.headers.get("x-key") for call in server.calls] == ["hunter2", None]


def test_cutting_a_run_asks_its_server_or_stops(quick_cli):
    cut = ("intervene", "--from", "run", "--at", 0.5)
    with Server(solve) as first, Server(lambda call: "1 2") as second:
        quick_cli(*small_run("--model", "gpt-4", samples=1), env=first.env)
        assert first.url in quick_cli(*cut, env=second.env, status=2).stderr
        assert second.count == 0
        quick_cli(*cut, "--base-url", f"{second.url}/v1")
        first.script = second.script
        quick_cli(*cut, env=first.env)
    assert (first.count, second.count) == (8, 4)


@pytest.mark.parametrize(
    ("cap", "most_a_minute"), [(("--rpm", 4), 4), (("--tpm", "6,000"), 2), (("--tpm", 10), 1)]
)
def test_a_cap_holds_in_every_minute(quick_cli, monkeypatch, cap, most_a_minute):
    sent, wait_turn = [], pace.Pace.wait_turn

    async def noting(self, problem):
        sent.append(await wait_turn(self, problem))
        return sent[-1]

    monkeypatch.setattr(pace, "MINUTE", 0.1)
    monkeypatch.setattr(pace.Pace, "wait_turn", noting)
    with Server(lambda call: Answer(solve(call), input_tokens=2000, output_tokens=500)) as server:
        command = small_run("--model", "gpt-4", "--max-tokens", 2000, *cap)
        quick_cli(*command, env=server.env)
    spans = [b.time - a.time for a, b in zip(sent, sent[most_a_minute:], strict=False)]
    assert len(sent) == server.count == 8
    assert min(spans) > 0.0999
