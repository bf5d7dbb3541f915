"""Python tasks through the commands, and the rule on trust."""

import json

import pytest

from icl_harness import InputError, load_results, trace_reward

REFERENCE = ("--model", "reference", "--samples", 1, "--problems", 2)
MARKING = """
from pathlib import Path
def mark(n: int):
    Path({!r}).touch()
    return n and mark(n - 1) + 2
"""


@pytest.fixture
def stranger(monkeypatch, tmp_path):
    """From here on, a user who has named no file."""
    return lambda: monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another"))


def columns_of(export):
    rows = [json.loads(line) for line in export.splitlines()]
    return {name: [row[name] for row in rows] for name in rows[0]}


def test_each_task_of_a_run_has_its_own_default_style(quick_cli):
    quick_cli("run", "--task", "gcd", "--task", "succ", "--depth", 3, *REFERENCE, "--out", "run")
    cells = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    assert {cell["task"]: cell["style"] for cell in cells} == {"gcd": "calls", "succ": "trace"}


def test_frontier_takes_a_python_task(quick_cli):
    flags = ("--model", "reference", "--max-depth", 3, "--max-calls", 6, "--json")
    assert json.loads(quick_cli("frontier", "--task", "gcd", *flags).stdout)["style"] == "calls"


@pytest.mark.parametrize(
    "command",
    [
        ("train", "gcd"),
        ("run", "--task", "gcd", "--style", "rules", *REFERENCE),
        ("run", "--task", "gcd", "--depth", 3, "--rules", "own", *REFERENCE),
    ],
)
def test_a_command_that_needs_rules_says_so_in_a_line(command, quick_cli):
    refused = quick_cli(*command, status=2).stderr
    assert "needs a task in Coq, and gcd is in Python: choose another" in refused
    assert refused.count("\n") == 1


def test_a_received_run_is_not_run_until_it_is_trusted(quick_cli, tmp_path, stranger):
    (tmp_path / "my.py").write_text(MARKING.format(str(ran := tmp_path / "ran")))
    quick_cli("run", "--task", "my.py", "--depth", 5, *REFERENCE, "--out", "run")
    quick_cli("run", "--task", "gcd", "--depth", 3, *REFERENCE, "--out", "bundled")
    quick_cli("report", "run")
    ran.unlink()
    stranger()
    quick_cli("report", "bundled")
    assert "--trust" in quick_cli("report", "run", status=2).stderr
    assert "--trust" in quick_cli("intervene", "--from", "run", status=2).stderr
    with pytest.raises(InputError, match="--trust"):
        load_results(tmp_path / "run")
    assert "def mark" in quick_cli("tasks", "run").stdout
    assert not ran.exists()
    quick_cli("report", "run", "--trust")
    assert load_results(tmp_path / "run").trace_exact.all()


def test_an_export_is_data_too_whatever_it_calls_its_task(quick_cli, tmp_path):
    export = quick_cli("export", "--task", "gcd", "--task", "succ", "--depth", 3, "--problems", 1)
    columns = columns_of(export.stdout)
    assert trace_reward(completions=columns["completion"], **columns) == [1.0, 1.0]
    altered = export.stdout.replace("def gcd(a, b):", "def gcd(a, b):  # altered")
    (tmp_path / "altered.jsonl").write_text(altered)
    with pytest.raises(InputError, match="--trust"):
        trace_reward(completions=columns["completion"], **columns_of(altered))
    quick_cli("tasks", "altered.jsonl", "--trust")
    assert trace_reward(completions=columns["completion"], **columns_of(altered)) == [1.0, 1.0]
