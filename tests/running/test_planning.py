"""What is asked, in which layout, and what is refused or left out before any call."""

import json
import signal

import pytest

from icl_harness.cli import progress
from icl_harness.files import bundled
from icl_harness.running.run_folder import RunFolder
from tests.support.runs import replies, small_run, start, wait_until
from tests.support.servers import Server, solver

INORDER = ("run", "--task", "inorder", "--out", "run")


@pytest.fixture
def server():
    with Server(solver("inorder")) as server:
        yield server


def roles(server):
    return {tuple(message["role"] for message in call.body["messages"]) for call in server.calls}


def test_depths_and_sizes_are_one_run(quick_cli, tmp_path):
    flags = ("--model", "reference", "--problems", 1, "--samples", 1)
    result = quick_cli(*INORDER, *flags, "--depth", "3-4", "--size", "3,7-8")
    assert "no problem of: depth 3, size 8; depth 4, size 3\n" in result.stderr
    made = {(s.cell.depth, s.cell.size, s.problem.calls) for s in replies(tmp_path)}
    assert made == {(3, 3, 7), (3, 7, 15), (4, 7, 15), (4, 8, 17)}  # a call a node, and a leaf
    refusal = quick_cli(*INORDER, *flags, "--depth", "2-3", "--size", 9, status=2)
    assert "no problem of depth 2 and size 9" in refusal.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--problems", 10**9], "--problems: give at most 10,000,000"),
        (["--problems", 600_000, "--depth", 4], "1,000,000 problems, and this has 1,200,000"),
        (["--samples", 10**9], "--samples: give at most"),
        (["--samples", 10**6], "lower --samples"),
        (["--shots", 100_000], "--shots: the greatest number of shots is 10,000"),
        (["--depth", "1-1000"], "at most 500 depths"),
        (["--depth", "1-16", "--shape", "full"], "50,000 nodes): lower --depth"),
        (["--size", "1-999999999"], "--size: the greatest size"),
        (["--size", 0], "--size: give more than 0"),
        (["--max-tokens", 0], "--max-tokens: give more than 0, not `0`"),
        (["--problems", "1e3"], "--problems: give a whole number, not `1e3`"),
        (["--temperature", "nan"], "--temperature: give"),
        (["--shape", "round"], "--shape: give random, full, left or right, not `round`"),
        (["--prompts", "nowhere"], "nowhere is missing: give --prompts a folder"),
        (["--out", "x" * 300], "(File name too long): change --out"),
    ],
)
def test_a_bad_or_oversized_job_is_refused_by_its_flag(quick_cli, tmp_path, flags, words):
    refusal = quick_cli(*INORDER, "--model", "reference", "--depth", 3, *flags, status=2)
    assert words in refusal.stderr
    assert not (tmp_path / "run").exists()


def test_slow_planning_shows_progress(quick_cli, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_IN_SILENCE", 0.001)
    result = quick_cli(*small_run("--model", "reference", "--dry-run", problems=300))
    assert "of 300" in result.stderr


def test_the_largest_job_starts_and_heeds_sigterm(tmp_path):
    process = start(tmp_path, small_run("--model", "reference", problems=1, samples=10**7), {})
    stored = tmp_path / "run/replies.jsonl"
    wait_until(lambda: stored.exists() and stored.stat().st_size)
    process.send_signal(signal.SIGTERM)
    assert "the same command resumes" in process.communicate(timeout=60)[1]


def test_what_cannot_succeed_is_neither_sent_nor_scored(quick_cli, server):
    run = (*INORDER, "--model", "gpt-4", "--shape", "full", "--problems", 1, "--samples", 1)
    assert "cannot succeed" in quick_cli(*run, "--depth", 9, env=server.env, status=2).stderr
    assert "depth 9, style trace, cannot succeed" in quick_cli(*run, "--depth", "3,9").stderr
    cells = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    assert [cell["depth"] for cell in cells if cell["hit"].get("1") is not None] == [3]
    assert server.count == 1
    quick_cli(*run, "--depth", 9, "--max-tokens", 100, "--out", "insisting")
    assert server.count == 2


def test_a_damaged_line_is_named_and_filled_in(quick_cli, tmp_path):
    quick_cli(*small_run("--model", "reference"))
    file = tmp_path / "run/replies.jsonl"
    lines = file.read_text().splitlines(keepends=True)
    lines[2], lines[4] = "{torn\n", json.dumps(json.loads(lines[4]) | {"text": 7}) + "\n"
    file.write_text("".join(lines))
    warning = "line 3 of run/replies.jsonl is damaged and left out, with 1 more"
    assert warning in quick_cli("report", "run").stderr
    quick_cli(*small_run("--model", "reference"))
    assert len(replies(tmp_path)) == 8


@pytest.mark.parametrize("model", ["gpt-4", "claude-haiku-4-5"])
def test_a_template_may_put_words_after_the_problem(quick_cli, tmp_path, model):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/trace.jinja").write_text("Solve:\n{{ problem }}\nPut the answer in a box.")
    with Server(lambda call: "= 1") as server:
        quick_cli(*small_run("--model", model, "--prompts", "mine"), env=server.env)
    asked = {f"Solve:\n{s.problem.input}\nPut the answer in a box." for s in replies(tmp_path)}
    assert {call.prompt for call in server.calls} == asked
    assert len(asked) == 4


TURNS, QUOTED = ("user", "assistant") * 3 + ("user",), ("user",)


@pytest.mark.parametrize(
    ("flags", "layout"),
    [
        (["openai/plain"], TURNS),
        (["openai/plain", "--effort", "high"], QUOTED),
        (["openai/plain", "--examples-as", "quoted"], QUOTED),
        (["openai/plain", "--param", "enable_thinking=true"], QUOTED),
        (["openai/Qwen/Qwen3-8B"], QUOTED),
        (["openai/Qwen/Qwen3-8B", "--effort", "none"], TURNS),
        (["openai/Qwen/Qwen3-8B", "--examples-as", "turns"], TURNS),
        (["openai/Qwen/Qwen3-8B", "--prompts", "mine"], TURNS),
    ],
)
def test_a_model_that_thinks_sees_no_turn_without_thinking(
    quick_cli, tmp_path, server, flags, layout
):
    (tmp_path / "mine").mkdir()
    base = (bundled("prompts") / "base.jinja").read_text()
    (tmp_path / "mine/base.jinja").write_text(base.replace("The rules", "Rules"))
    quick_cli(*small_run("--model", *flags, problems=1), env=server.env)
    assert roles(server) == {layout}
    assert server.calls[0].prompt.count("\ninorder[") >= 4  # three examples, and the problem


def test_a_run_with_both_layouts_says_so(quick_cli):
    run = small_run("--model", "gpt-4", "--model", "gpt-5", "--dry-run")
    result = quick_cli(*run)
    assert "add --examples-as quoted" in result.stderr
    assert result.stdout.count("The rules:") == 2
    assert "--examples-as" not in quick_cli(*run, "--examples-as", "quoted").stderr


def test_a_run_keeps_its_layout_and_its_folder(quick_cli, tmp_path, server, monkeypatch):
    run = ("run", "--task", "inorder", "--depth", 3, "--model", "gpt-5", "--samples", 1)
    with monkeypatch.context() as before_it_was_known_to_think:
        before_it_was_known_to_think.setattr(
            "icl_harness.running.plan.layout_for", lambda *_: "turns"
        )
        quick_cli(*run, "--problems", 2, env=server.env)
    assert "keeps this run's examples as turns" in quick_cli(*run, "--problems", 3).stderr
    [folder] = (tmp_path / "runs").iterdir()
    assert (server.count, roles(server)) == (3, {TURNS})
    assert "quoted.jinja" not in RunFolder(folder).manifest.templates
