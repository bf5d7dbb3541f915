"""A table of programs as a task, through every command that takes one."""

import csv
import json

import pytest

import icl_harness
from icl_harness import InputError, load_task
from icl_harness.languages.python import fuel
from icl_harness.problems import trust
from tests.support.servers import Server

COUNT = "def f(text):\n    n = 0\n    for c in text:\n        n += c == 'a'\n    return n"
GOOD = [
    {"id": "count", "code": COUNT, "input": "'aba'", "output": "2"},
    {"id": "whole", "code": "def g(a, b=1):\n    return a - b", "input": "g(b=2, a=7)"},
    {"id": "own", "code": "XS = [3, 1]\ndef f(xs):\n    xs.sort()", "input": "XS[:] + [2]"},
    {"id": "print", "code": "def f(n):\n    print(n, n)", "input": "4", "output": "4 4"},
    {"id": "lambda", "code": "def f(n, g):\n    return g(n)", "input": "3, lambda x: x + 1"},
]
BAD = {
    "its output is 3, and CPython gives 1": {"code": COUNT, "input": "'a'", "output": "3"},
    "its call raises TypeError at line 3": {"code": COUNT, "input": "5"},
    "a call of f takes too many steps": {
        "code": "def f():\n while 1: pass\n return 1",
        "input": "",
    },
    "its call gives two values": {
        "code": "import random\ndef f(): return random.random()",
        "input": "",
    },
    "its code is no Python at line 1": {"code": "def f(:", "input": "1"},
    "its input is no Python call": {"code": COUNT, "input": "'a"},
    "it repeats the row count": {"code": COUNT, "input": 'f("aba")'},
    "it has no `input`": {"code": COUNT},
}
REFERENCE = ("--model", "reference", "--samples", 1)


def saved(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def stranger(monkeypatch, tmp_path):
    """From when it is called, nothing is trusted."""

    def forget():
        monkeypatch.setattr(trust, "_known", set())
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "elsewhere"))

    return forget


def test_a_run_asks_each_good_row_and_names_the_others(quick_cli, tmp_path, monkeypatch, stranger):
    monkeypatch.setattr(fuel, "PROBLEM_FUEL", 20_000)
    # A run has a file of this name of its own.
    table = saved(tmp_path / "replies.jsonl", [*GOOD, *BAD.values()])
    command = ("run", "--task", table.name, *REFERENCE, "--out", "run")
    said = " ".join(quick_cli(*command).stderr.split())
    for line, cause in enumerate(BAD, len(GOOD) + 1):
        assert f"-{line}: {cause}" in said
    assert "8 of the 13 rows" in said
    stored = (tmp_path / "run/replies.jsonl").read_text()
    quick_cli(*command)
    assert (tmp_path / "run/replies.jsonl").read_text() == stored

    table.unlink()
    results = icl_harness.load_results(tmp_path / "run")
    assert results.trace_exact.all()
    assert sorted(results.depth) == [1, 1, 1, 1, 4]
    quick_cli("report", "run", "--html", "page.html")
    quick_cli("sheet", "export", "run", "sheet.csv")
    assert COUNT in (tmp_path / "sheet.csv").read_text()
    stranger()
    assert "--trust" in quick_cli("report", "run", status=2).stderr
    assert f"# count\n{COUNT}" in quick_cli("tasks", "run").stdout


def test_a_report_gives_one_rate_over_all_the_rows(quick_cli, tmp_path):
    saved(tmp_path / "t.jsonl", GOOD)
    with Server(lambda call: "= 2" if call.problem == "f('aba')" else "= 90") as server:
        flags = ("--style", "direct", "--samples", 2, "--out", "run")
        quick_cli("run", "--task", "t.jsonl", "--model", "gpt-4", *flags, env=server.env)
    said = " ".join(quick_cli("report", "run").stdout.split())
    assert "Over all 5 problems, it is right in 20% of 10 replies (95% interval: 4% to 62%)" in said


@pytest.mark.parametrize(
    ("reply", "kind"), [("= 3", "other"), ("n = 0\nn = 1\nn = 2\n= 3", "miscalculation")]
)
def test_a_bare_wrong_result_is_not_put_down_to_an_operation(tmp_path, reply, kind):
    problem = load_task(saved(tmp_path / "t.jsonl", GOOD)).problem("count")
    assert problem.check(reply).error.kind == kind


def test_a_prompt_has_its_own_program_after_other_ones(tmp_path):
    with (tmp_path / "t.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows(
            [["ID", "Code", "Input"], *([r["id"], r["code"], r["input"]] for r in GOOD)]
        )
    task = load_task(tmp_path / "t.csv")
    assert {problem.input: problem.answer for problem in task.problems()} == {
        "count: f('aba')": "2",
        "whole: g(7, 2)": "5",
        "own: f([3, 1, 2])": "[1, 2, 3]",
        "print: f(4)": "'4 4'",
        "lambda: f(3, lambda x: x + 1)": "4",
    }
    *examples, asked = (message["content"] for message in task.problem("count").messages)
    assert asked == f"```python\n{COUNT}\n```\nf('aba')"
    assert len({text[text.index("```") :] for text in examples[::2]}) == 3
    assert COUNT not in "".join(examples)
    [renamed] = task.problems(4, symbols="permuted")
    assert "for c in a:" in renamed.messages[-1]["content"]
    assert renamed.check(renamed.reference).trace_exact
    assert not renamed.check("f('aba') = 3").answer_correct
    for options in ({"style": "trace"}, {"rules": "hidden"}, {"depth": 2}, {"shots": 50}):
        with pytest.raises(InputError, match=r"use |leave out|lower --shots"):
            task.problems(**options)


def test_an_export_holds_one_program_a_row_and_can_be_checked(quick_cli, tmp_path):
    saved(tmp_path / "t.jsonl", GOOD)
    exported = quick_cli("export", "--task", "t.jsonl", "--format", "text").stdout
    rows = [json.loads(line) for line in exported.splitlines()]
    assert [row["task_programs"].count("\n") for row in rows] == [1] * len(GOOD)
    saved(tmp_path / "back.jsonl", [row | {"reply": row["completion"]} for row in rows])
    assert "5 right" in quick_cli("check", "back.jsonl", "--out", "run").stderr
    assert icl_harness.load_results(tmp_path / "run").trace_exact.sum() == 5
    assert (
        "only its rows"
        in quick_cli("frontier", "--task", "t.jsonl", *REFERENCE[:2], status=2).stderr
    )


def test_check_runs_a_code_column_only_on_trust(quick_cli, tmp_path, stranger):
    stranger()
    ran = tmp_path / "ran"
    marking = f"import pathlib\ndef f(n):\n    return pathlib.Path({str(ran)!r}).touch() or n"
    saved(tmp_path / "a.jsonl", [{"code": marking, "input": "1", "reply": "f(1) = 1"}])
    assert "--trust" in quick_cli("check", "a.jsonl", status=2).stderr
    assert "pathlib" in quick_cli("tasks", "a.jsonl").stdout
    assert not ran.exists()
    quick_cli("check", "a.jsonl", "--trust", "--out", "run")
    replies = [GOOD[0] | {"reply": "So f('aba') = 1"}, GOOD[1] | {"reply": "g(7, 2) = 5"}]
    saved(tmp_path / "b.jsonl", replies)
    quick_cli("check", "b.jsonl", "--trust", "--out", "run")
    assert sorted(icl_harness.load_results(tmp_path / "run").answer_correct) == [False, True, True]

    saved(tmp_path / "t.jsonl", GOOD)
    assert "1 right" in quick_cli("check", "b.jsonl", "--task", "t.jsonl").stderr
    saved(tmp_path / "c.jsonl", [{"id": "count", "input": "'abb'", "reply": "1"}])
    assert "not that of" in quick_cli("check", "c.jsonl", "--task", "t.jsonl", status=2).stderr


@pytest.mark.parametrize(
    ("call", "reply", "answer"),
    [
        ("'pear'", "= raep", "'raep'"),
        ("'pear'", "= reap", "'reap'"),
        ("'a pear'", "= raep a", "'raep a'"),
        ("'x-1'", "<think>Turn it round.</think>\n= 1-x", "'1-x'"),
        ("'pear'", "= raep or reap", None),
        ("'pear'", "= turn it round\nAnswer: 'raep'", "'raep'"),
    ],
)
def test_a_string_after_the_sign_needs_no_quotes(tmp_path, call, reply, answer):
    row = {"id": "turn", "code": "def f(text) -> str:\n    return text[::-1]", "input": call}
    problem = load_task(saved(tmp_path / "t.jsonl", [row])).problem("turn")
    assert problem.check(reply).answer == answer


@pytest.mark.parametrize(("quoted", "line"), [("= 2", None), ("= 3", 1)])
def test_thinking_may_quote_the_line_that_it_will_write(tmp_path, quoted, line):
    problem = load_task(saved(tmp_path / "t.jsonl", GOOD)).problem("count")
    slip = problem.check(f'<think>So the answer is "{quoted}".</think>= 2').thinking.error
    assert (slip and slip.line) == line
