"""Each sample is paid for once, unless the weights may have changed or the user says --fresh."""

import json

import pytest

from icl_harness.providers.weights import has_fixed_weights
from icl_harness.running.run_folder import RunFolder
from tests.support.servers import Server, solver

RUN = ("run", "--task", "inorder", "--problems", 2, "--samples", 2)


@pytest.fixture
def ask(quick_cli):
    """Runs a command, and gives the number of calls that it made and what it said."""
    with Server(solver("inorder")) as server:

        def run(*flags, command=RUN, **options):
            before = server.count
            result = quick_cli(*command, *flags, env=server.env, **options)
            return server.count - before, result.stderr + result.stdout

        yield run


def test_widening_a_run_asks_only_for_what_is_new(ask, tmp_path):
    one, two = ("--model", "gpt-4"), ("--model", "gpt-4", "--model", "claude-haiku-4-5")
    assert ask("--depth", "3-4", *one)[0] == 8
    assert "replies to 8 of them" in ask("--depth", "3-5", *one, "--dry-run")[1]
    calls, said = ask("--depth", "3-5", *one)
    assert calls == 4 and "Reusing 8 of 12 replies" in said
    assert ask("--depth", "3-5", *two)[0] == 12
    # The default number of shots gives the same prompt, and another temperature another call.
    assert ask("--depth", 3, *one, "--shots", "1,3")[0] == 4
    assert ask("--depth", 3, *one, "--temperature", 0)[0] == 4
    calls, said = ask("--depth", 4, *one, "--budget", 0)
    assert calls == 0 and "Nothing was asked" in said
    assert ask("--depth", 3, *one, "--out", "repeat")[0] == 4


def test_fresh_asks_again_and_old_replies_say_their_age(ask, tmp_path):
    flags = ("--depth", 3, "--model", "gpt-4")
    ask(*flags)
    [first] = tmp_path.glob("runs/*")
    rows = map(json.loads, (first / "replies.jsonl").read_text().splitlines())
    aged = (json.dumps(row | {"time": row["time"] - 3.5 * 86_400}) + "\n" for row in rows)
    (first / "replies.jsonl").write_text("".join(aged))
    calls, said = ask(*flags)
    assert calls == 0 and "stored 3 days ago" in said and "--fresh" in said
    assert ask(*flags, "--fresh", "--budget", 0, status=1)[0] == 0
    calls, said = ask(*flags)  # it resumes the fresh run, which takes nothing from the old one
    assert calls == 4 and f"{first.name}-2" in said
    assert ask(*flags, "--fresh")[0] == 4
    assert "needs a new folder" in ask(*flags, "--fresh", "--out", first, status=2)[1]


def test_a_name_that_may_have_new_weights_is_reused_only_in_its_own_folder(ask, tmp_path):
    model = ("--model", "openai/my-checkpoint")
    ask("--depth", 3, *model)
    [first] = (path.relative_to(tmp_path) for path in tmp_path.glob("runs/*"))
    calls, said = ask("--depth", "3-4", *model)
    assert calls == 8 and f"add --out {first}" in said
    assert ask("--depth", "3,5", *model, "--out", first)[0] == 4
    assert ask("--depth", 3, *model)[0] == 0
    assert len(list(RunFolder(first).samples())) == 8
    assert "another depth" in ask("--depth", 6, *model, "--out", first, status=2)[1]


def test_which_names_fix_their_weights(tmp_path):
    fixed = ["gpt-4", "claude-opus-5", "gemini/gemini-3-pro", f"hf/{tmp_path}", "checkpoint/a"]
    others = ["openai/mine", "vllm/gpt-4", "chatgpt-4o-latest", "hf/org/name", "own"]
    assert all(map(has_fixed_weights, fixed)) and not any(map(has_fixed_weights, others))
