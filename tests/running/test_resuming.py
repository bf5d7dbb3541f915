"""Whatever stops a run, no finished reply is lost, and none is used for another question."""

import asyncio
import json
import resource
import shutil
import signal

import pytest

from icl_harness.files import bundled
from icl_harness.running.run_writer import RunWriter
from tests.support.runs import WHOLE, replies, small_run, start, stored_rows, texts, wait_until
from tests.support.servers import Broken, Server, solver

solve = solver("inorder")


@pytest.mark.parametrize("model", WHOLE.values(), ids=WHOLE)
def test_after_kill_9_only_calls_in_flight_are_paid_twice(quick_cli, tmp_path, model):
    flags = small_run(*model, "--concurrency", 4, problems=10, samples=3)
    with Server(lambda call: Broken("stall") if 10 <= call.number < 14 else solve(call)) as server:
        process = start(tmp_path, flags, server.env)
        wait_until(lambda: server.count == 14)
        assert "another process" in quick_cli(*flags, env=server.env, status=2).stderr
        process.kill()
        process.communicate()
        assert len(replies(tmp_path)) == 10
        assert "10 of 30 samples are stored" in quick_cli(*flags, env=server.env).stderr
    assert server.count == 30 + 4
    assert len(stored_rows(tmp_path)) == 30


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_signal_lets_calls_in_flight_finish_and_a_second_drops_them(tmp_path, stop):
    released = []

    async def script(call):
        while call.number >= 5 and call.number not in released:
            await asyncio.sleep(0.01)
        return solve(call)

    with Server(script) as server:
        flags = small_run("--model", "gpt-4", "--concurrency", 3, problems=10)
        hearing = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        process = start(tmp_path, flags, server.env, **hearing)
        wait_until(lambda: server.count == 8)
        process.send_signal(stop)
        # On a slow machine, lines of progress come too.
        said = (line for line in process.stderr if not line.endswith(" of 20 samples\n"))
        assert "Waiting for 3 paid call(s)" in next(said)
        released += [5, 6]
        wait_until(lambda: len(replies(tmp_path)) == 7)
        process.send_signal(stop)
        (line,) = said
        process.communicate()
    assert "the same command resumes" in line
    assert (process.returncode, server.count) == (1, 8)


def test_a_full_disk_stops_the_sending(quick_cli, tmp_path):
    flags = small_run("--model", "gpt-4", "--concurrency", 4, problems=2, samples=60)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    with Server(solve) as server:
        env = server.env | {"PYTHONDONTWRITEBYTECODE": "1"}
        process = start(tmp_path, flags, env, preexec_fn=small_disk)
        (line,) = process.communicate()[1].splitlines()
        assert process.returncode == 1
        assert "cannot store replies" in line
        assert 10 < len(stored_rows(tmp_path)) < server.count <= len(stored_rows(tmp_path)) + 4
        quick_cli(*flags, env=server.env)
    assert len(stored_rows(tmp_path)) == 120


def test_a_cut_at_any_byte_loses_at_most_that_line(quick_cli, tmp_path):
    quick_cli(*small_run("--model", "reference", problems=1))
    file = tmp_path / "run/replies.jsonl"
    whole = file.read_bytes()
    for length in [*range(0, len(whole), 37), len(whole) - 1, whole.index(b"\n")]:
        file.write_bytes(whole[:length])
        with RunWriter(tmp_path / "run"):
            kept = whole[: length + 1].count(b"\n")
            assert file.read_bytes() == b"".join(whole.splitlines(keepends=True)[:kept])


def test_more_problems_and_samples_add_to_a_run(quick_cli, tmp_path):
    with Server(solve) as server:
        quick_cli(*small_run("--model", "gpt-4"), env=server.env)
        first = texts(tmp_path)
        with (tmp_path / "run/replies.jsonl").open("a") as file:
            file.write('{"cell": "torn')
        quick_cli(*small_run("--model", "gpt-4", problems=5, samples=3))
    assert server.count == len(stored_rows(tmp_path)) == 15
    assert first.items() < texts(tmp_path).items()
    quick_cli(*small_run("--model", "gpt-4"), env={"OPENAI_API_KEY": ""})  # done, so needs no key


@pytest.mark.parametrize("change", [("--seed", 1), ("--max-tokens", 999), ("--style", "direct")])
def test_another_question_never_reuses_replies(quick_cli, tmp_path, change):
    flags = ("run", "--task", "inorder", "--depth", 2, "--model", "reference", "--problems", 2)
    quick_cli(*flags, "--out", "run")
    result = quick_cli(*flags, *change, "--out", "run", status=2)
    assert f"another {change[0][2:]}:" in result.stderr
    quick_cli(*flags)
    quick_cli(*flags, *change)
    quick_cli(*flags, "--samples", 6)
    assert len(list((tmp_path / "runs").iterdir())) == 2


def test_only_templates_in_use_tie_a_folder(quick_cli, tmp_path):
    prompts = shutil.copytree(bundled("prompts"), tmp_path / "prompts")
    flags = small_run("--model", "reference", "--prompts", prompts)
    quick_cli(*flags)
    manifest = json.loads((tmp_path / "run/run.json").read_text())
    manifest["templates"] |= {"direct.jinja": "as it once was", "gone.jinja": ""}
    (tmp_path / "run/run.json").write_text(json.dumps(manifest))
    (prompts / "step.jinja").write_text("{% broken")
    quick_cli(*flags)
    (prompts / "base.jinja").write_text("Solve {{ problem }}")
    assert "another template" in quick_cli(*flags, status=2).stderr


def test_a_newer_format_is_refused_untouched(quick_cli, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/run.json").write_text('{"version": 2}')
    assert "upgrade" in quick_cli(*small_run("--model", "reference"), status=2).stderr
    assert not list((tmp_path / "run").glob("*.jsonl"))
