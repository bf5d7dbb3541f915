"""What goes on the wire, and where a key goes."""

import json
import re

import pytest

from tests.support.runs import WHOLE, replies, small_run
from tests.support.servers import KEY, Error, Server, solver

solve = solver("inorder")


@pytest.mark.parametrize("model", ["gpt-4", "claude-opus-5"])
def test_the_headline_command_gives_the_hit_at_k_worked_out_by_hand(quick_cli, tmp_path, model):
    order = {}

    def script(call):
        """Of its 5 samples, 5 problems each get 0, 1, 2 and 5 right."""
        right = [0, 1, 2, 5][order.setdefault(call.problem, len(order)) % 4]
        steps, _, answer = solve(call).rpartition("\n= ")
        return (
            solve(call) if call.repeat < right else f"{steps}\n= {' '.join(answer.split()[::-1])}"
        )

    with Server(script) as server:
        result = quick_cli(
            "run", "--task", "inorder", "--depth", 5, "--model", model, env=server.env
        )
    (folder,) = (tmp_path / "runs").iterdir()
    (cell,) = json.loads(quick_cli("report", folder, "--json").stdout)["cells"]
    assert (cell["problems"], cell["samples"], cell["failed"], server.count) == (20, 100, 0, 100)
    # Hit@3 is 1 - C(4, 3) / C(5, 3) = 0.6 with one right, and 1 - 1 / 10 = 0.9 with two.
    by_hand = {"1": (0.2 + 0.4 + 1) / 4, "3": (0.6 + 0.9 + 1) / 4, "5": 3 / 4}
    assert cell["hit"] == pytest.approx(by_hand)
    assert cell["errors"] == {"wrong_order": 60}
    assert "wrong_order" in result.stdout


def tokens_at_most(text):
    """In GPT-4's vocabulary, no token here is shorter than these pieces."""
    return len(re.findall(r"\d{1,3}| ?[A-Za-z]{1,2}|[\s\S]", text))


@pytest.mark.parametrize("flags", [[5], [6], [7], [7, "--shots", 20]], ids=str)
def test_prompt_and_default_limit_fit_a_small_window(quick_cli, flags):
    def script(call):
        assert tokens_at_most(call.prompt) + 4 * len(call.texts) + call.token_limit <= 8192
        return solve(call)

    with Server(script) as server:
        command = ("run", "--task", "inorder", "--model", "gpt-4", "--samples", 1)
        result = quick_cli(*command, "--depth", *flags, env=server.env)
    assert server.count == 20
    assert all(call.token_limit > tokens_at_most(solve(call)) for call in server.calls)
    assert "warning" not in result.stderr


@pytest.mark.parametrize(
    ("flags", "fix"),
    [
        (["--depth", 5, "--max-tokens", 50], "raise --max-tokens"),
        (["--depth", 7, "--shape", "full"], "gpt-4 has no more room"),
    ],
)
def test_a_reference_that_cannot_fit_is_warned_of(quick_cli, flags, fix):
    command = ("run", "--task", "inorder", "--model", "gpt-4", "--problems", 1, "--dry-run")
    assert fix in quick_cli(*command, *flags).stderr


@pytest.mark.parametrize(
    ("flags", "sent"),
    [
        (["gpt-4"], {"max_completion_tokens"}),
        (["openai/llama3", "--temperature", 0], {"max_tokens", "temperature"}),
        (["claude-haiku-4-5"], {"max_tokens"}),
        (
            ["claude-opus-5", "--effort", "low"],
            {"max_tokens", "output_config", "thinking", "stream"},
        ),
        (
            ["gpt-5.4", "--effort", "high"],
            {"max_completion_tokens", "reasoning_effort", "stream", "stream_options"},
        ),
    ],
)
def test_only_what_was_set_or_is_needed_is_sent(quick_cli, flags, sent):
    with Server(solve) as server:
        quick_cli(*small_run("--model", *flags, problems=1), env=server.env)
    assert [set(call.body) for call in server.calls] == [{"model", "messages", *sent}] * 2
    assert (server.calls[0].token_limit > 25_000) == ("--effort" in flags)


@pytest.mark.parametrize(
    ("model", "mark"),
    [("claude-opus-5", "cache_control"), ("gpt-6-sol", "prompt_cache_breakpoint")],
)
@pytest.mark.parametrize("in_one_message", [False, True])
def test_the_shared_prefix_is_marked_and_sent_alone_first(
    quick_cli, tmp_path, model, mark, in_one_message
):
    (tmp_path / "trace.jinja").write_text("Be careful. " * 300 + "\n{{ problem }}")
    flags = ["--prompts", tmp_path] if in_one_message else ["--shots", 12]
    with Server(solve, latency=0.1) as server:
        quick_cli(*small_run("--model", model, *flags), env=server.env)
    assert server.calls[1].time - server.calls[0].time >= 0.1
    assert server.most_in_flight > 1
    for call in server.calls:
        wire = json.dumps(call.body["messages"])
        assert wire.count(mark) == 1
        assert re.findall(r'"(?:text|content)": "(.*?)"', wire.split(mark)[1]) == [call.problem]
    as_stored = {tuple(m.content for m in s.problem.messages) for s in replies(tmp_path)}
    assert {tuple(call.texts) for call in server.calls} == as_stored


def test_a_fatal_fault_in_the_first_call_keeps_back_those_that_wait_for_it(quick_cli):
    with Server(lambda call: Error(401)) as server:
        quick_cli(*small_run("--model", "claude-opus-5", "--shots", 12), env=server.env, status=1)
    assert server.count == 1


SECRETS = {
    "OPENAI_API_KEY": "secret-1",
    "OPENAI_ADMIN_KEY": "secret-2",
    "OPENAI_ORG_ID": "secret-3",
    "OPENAI_PROJECT_ID": "secret-4",
    "OPENAI_CUSTOM_HEADERS": "x-token: secret-5",
    "ANTHROPIC_API_KEY": "secret-6",
    "ANTHROPIC_AUTH_TOKEN": "secret-7",
    "ANTHROPIC_CUSTOM_HEADERS": "x-token: secret-8",
    "OWN_KEY": KEY,
}


@pytest.mark.parametrize("model", WHOLE.values(), ids=WHOLE)
@pytest.mark.parametrize("names_key", [False, True])
def test_base_url_gets_only_the_key_named_for_it(quick_cli, model, names_key):
    with Server(solve) as server:
        flags = ["--base-url", f"{server.url}/v1", *["--api-key-env", "OWN_KEY"] * names_key]
        quick_cli(*small_run(*model, *flags, problems=1), env=SECRETS)
    headers = str(server.calls[0].headers)
    assert "secret" not in headers
    assert (KEY in headers) == names_key


@pytest.mark.parametrize("model", WHOLE.values(), ids=WHOLE)
def test_no_key_reaches_a_file_or_the_terminal(quick_cli, tmp_path, model):
    def script(call):
        return solve(call) if call.number else Error(400, f"You sent {KEY} and secret-9")

    with Server(script) as server:
        url = server.url.replace("//", "//me:secret-9@") + "/v1"
        flags = small_run(*model, "--base-url", url, "--api-key-env", "OWN_KEY")
        result = quick_cli(*flags, env=SECRETS, status=1)
    written = "".join(file.read_text() for file in (tmp_path / "run").iterdir())
    assert "You sent [key]" in written
    assert not re.search(f"secret|{KEY}", written + result.stdout + result.stderr)


@pytest.mark.parametrize(
    ("flags", "env", "words"),
    [
        ([], {}, "set OPENAI_API_KEY"),
        ([], {"OPENAI_API_KEY": "secret\n1"}, "characters that no key has"),
        (["--api-key-env", "sk-secret1"], {}, "not the key"),
        (["--base-url", "localhost:8000"], {}, "must be a URL"),
        (["--model", "claude-opus-5", "--temperature", 1], {}, "no temperature"),
        (
            ["--model", "claude-opus-5", "--api-key-env", "OWN_KEY"],
            {"ANTHROPIC_BASE_URL": "http://127.0.0.1:2"},
            "would send one key to",
        ),
    ],
)
def test_a_bad_set_up_is_one_line_and_leaves_nothing(quick_cli, tmp_path, flags, env, words):
    result = quick_cli(*small_run("--model", "gpt-4", *flags), env=env, status=2)
    (line,) = result.stderr.splitlines()
    assert words in line
    assert "secret" not in line
    assert not list(tmp_path.iterdir())
