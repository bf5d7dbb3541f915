import json
import os
import subprocess
import sys
from dataclasses import asdict

from inspect_ai.log import read_eval_log, write_eval_log

import icl_harness
from tests.support.servers import Answer, Error, Server


def inspect(folder, *command, env=()):
    # Whatever else Inspect might fetch would go to a closed loopback port.
    offline = {"HTTPS_PROXY": "http://127.0.0.1:1", "https_proxy": "http://127.0.0.1:1"}
    homes = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"], str(folder))
    return subprocess.run(
        [sys.executable, "-m", "inspect_ai", "eval", *command, "--ctl-server", "false"],
        cwd=folder,
        env=os.environ | dict(env) | offline | homes,
        capture_output=True,
        text=True,
        timeout=200,
    )


def test_a_bad_option_gets_one_line(tmp_path):
    result = inspect(tmp_path, "icl_harness/recursion", "-T", "task=no[b]", "--model", "none")
    said = result.stdout + result.stderr
    assert result.returncode != 0 and "there is no task `no[b]`" in said and "Traceback" not in said


def test_inspect_eval_gives_our_problems_and_our_verdicts(tmp_path, quick_cli):
    problems = {p.input: p for p in icl_harness.load_task("inorder").problems(depth=5)}
    replies = {}
    for index, problem in enumerate(problems.values()):
        first, *middle, last = problem.reference.splitlines()
        replies[problem.input] = [
            Error(400, "the prompt is too long", code="context_length_exceeded"),
            Answer(problem.reference, thinking=f"{problem.input}\n{first}"),
            Answer("\n".join([first, *middle[1:], last])),
            Answer("\n".join([first, last.rpartition(" ")[0]])),
            Answer(f"{first}\n{middle[0][:9]}", finish="length"),
        ][index % 5]
    command = ["icl_harness/recursion", "-T", "task=inorder", "-T", "depth=5"]
    command += ["--model", "openai/gpt-4", "-M", "responses_api=false", "--display", "none"]
    command += ["--epochs", "2", "--log-dir", "logs", "--log-format", "json"]
    with Server(lambda call: replies[call.problem]) as server:
        result = inspect(tmp_path, *command, env=server.env)
    assert result.returncode == 0, result.stdout + result.stderr
    path = next((tmp_path / "logs").glob("*recursion*.json"))
    log = json.loads(path.read_text())
    assert log["status"] == "success" and len(log["samples"]) == len(server.calls) == 40
    assert all(call.body["messages"] == problems[call.problem].messages for call in server.calls)
    for sample in log["samples"]:
        problem, score = problems[sample["metadata"]["input"]], sample["scores"]["steps"]
        if isinstance(reply := replies[problem.input], Answer):
            verdict = asdict(problem.check(reply.text, reply.finish, thinking=reply.thinking))
            assert score["metadata"] == verdict
    rates = {s["name"]: s["metrics"]["accuracy"]["value"] for s in log["results"]["scores"]}
    assert rates == {"answer_correct": 0.5, "trace_valid": 0.5, "trace_exact": 0.25}

    # The log goes through `check`: as it is, and as that of a task which knows nothing of us.
    theirs = read_eval_log(path)
    for sample in theirs.samples:
        sample.metadata = {}
    write_eval_log(theirs, tmp_path / "theirs.eval")
    scores = {
        f"{s['id']}.{s['epoch']}": s["scores"]["steps"].get("metadata") for s in log["samples"]
    }
    for args in ([path], ["theirs.eval", "--task", "inorder"]):
        lines = quick_cli("check", *args, "--json", status=2).stdout.splitlines()
        verdicts = {line.pop("id"): line for line in map(json.loads, lines)}
        assert {k: None if "unchecked" in v else v for k, v in verdicts.items()} == scores
