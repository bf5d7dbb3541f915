"""Helpers for tests of `run`."""

import json
import os
import subprocess
import sys
import time

from icl_harness.records import Failure, Reply
from icl_harness.running.run_folder import RunFolder

# Both SDKs, each with a token limit that gets the reply whole and one that gets it streamed.
WHOLE = {"openai": ("--model", "gpt-4"), "anthropic": ("--model", "claude-haiku-4-5")}
STREAMED = {f"{name}-stream": (*flags, "--max-tokens", 5000) for name, flags in WHOLE.items()}
STREAMED["responses-stream"] = ("--model", "gpt-5.5", "--effort", "max", "--max-tokens", 5000)


def small_run(*flags, problems=4, samples=2):
    sizes = ("--problems", problems, "--samples", samples)
    return ("run", "--task", "inorder", "--depth", 3, "--out", "run", *sizes, *flags)


def replies(folder):
    return [s for s in RunFolder(folder / "run").samples() if isinstance(s.outcome, Reply)]


def failures(folder):
    return [s for s in RunFolder(folder / "run").samples() if isinstance(s.outcome, Failure)]


def texts(folder):
    return {(s.problem.index, s.index): s.outcome.text for s in replies(folder)}


def stored_rows(folder):
    return list(map(json.loads, (folder / "run/replies.jsonl").read_text().splitlines()))


def start(folder, args, env, **options):
    """The real command, in a process that the test can signal."""
    command = [sys.executable, "-m", "icl_harness", *map(str, args)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, env=os.environ | env, **pipes, **options)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
