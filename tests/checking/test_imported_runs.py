"""`check --out`: replies from anywhere become a run."""

import csv
import json

import pytest

from icl_harness import load_results, load_task
from tests.support.pages import packed_text

SUM, OTHER = "((9 - 2) + (3 + 8))", "(4 + (1 - 2))"
RIGHT, WRONG = "= (7 + 11)\n= 18", "= (6 + 11)\n= 17"
ROWS = [
    {"id": "a", "model": "small", "input": f"What is {SUM}?", "reply": RIGHT},
    {"id": "b", "model": "small", "input": f"What is {SUM}?", "reply": WRONG},
    {"id": "c", "model": "small", "input": OTHER, "reply": None},
    {"id": "d", "model": "large", "input": SUM, "reply": RIGHT, "thinking": "9 - 2 = 6"},
    {"id": "e", "model": "large", "input": SUM, "reply": "= (7", "finish_reason": "length"},
    {"id": "f", "model": "large", "task": "gcd", "input": "gcd(9, 6)", "reply": "gcd(9, 6) = 3"},
]


@pytest.fixture
def check(quick_cli, tmp_path):
    def run(rows, *args, file="replies.jsonl", status=None):
        lines = (json.dumps({"task": "arithmetic"} | row) + "\n" for row in rows)
        (tmp_path / file).write_text("".join(lines))
        return quick_cli("check", file, "--out", "run", *args, status=status)

    return run


def cells(quick_cli):
    report = json.loads(quick_cli("report", "run", "--json").stdout)
    return {(cell["task"], cell["model"], cell["depth"]): cell for cell in report["cells"]}


def stored(tmp_path):
    return {path.name: path.read_bytes() for path in (tmp_path / "run").glob("*.json*")}


def test_the_run_has_the_verdicts_that_check_printed(check, quick_cli, tmp_path):
    result = check(ROWS, "--json", status=2)
    assert "Added 6 of 6 rows" in result.stderr
    printed = {row["id"]: row for row in map(json.loads, result.stdout.splitlines())}
    table = load_results("run").set_index("row_id")
    assert table["status"].to_dict() == dict.fromkeys("abdef", "scored") | {"c": "failed"}
    for name in "abdef":
        assert table.loc[name, "answer_correct"] == printed[name]["answer_correct"]
        assert table.loc[name, "explanation"] == printed[name]["explanation"]
    assert table.loc["d", "thinking_error_line"] == 1

    found = cells(quick_cli)
    names = ("problems", "samples", "failed", "missing", "truncated", "shots", "token_limited")
    assert {key: [cell["hit"]["1"], *map(cell.get, names)] for key, cell in found.items()} == {
        ("arithmetic", "small", 2): [0.5, 2, 2, 1, 1, 0, None, False],
        ("arithmetic", "large", 2): [0.5, 1, 2, 0, 0, 1, None, True],
        ("gcd", "large", 3): [1.0, 1, 1, 0, 0, 0, None, False],
    }
    assert "unfinished" not in quick_cli("report", "run", "--html", "page.html").stdout
    assert f"What is {SUM}?" in packed_text(tmp_path / "page.html")


def test_sheets_and_labels_work_on_it(check, quick_cli, tmp_path):
    check(ROWS[:3])
    labelled = list(map(json.loads, quick_cli("export", "--labels", "run").stdout.splitlines()))
    assert [(row["row_id"], row["first_error"]) for row in labelled] == [("a", -1), ("b", 0)]
    assert f"What is {SUM}?" in labelled[0]["prompt"]
    quick_cli("sheet", "export", "run", "sheet.csv")
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as sheet:
        first, second = csv.DictReader(sheet)
    assert (first["automatic_grade"], second["automatic_grade"]) == ("correct", "miscalculation")
    assert (first["row_id"], second["row_id"]) == ("a", "b")
    (tmp_path / "graded.csv").write_text(f"id,human_grade\n{first['id']},incorrect\n")
    quick_cli("sheet", "import", "run", "graded.csv")
    check([{"model": "small", "input": "1 + 1", "reply": "2"}, *reversed(ROWS[:3])])
    assert cells(quick_cli)["arithmetic", "small", 2]["hit"]["1"] == 0  # the grade stays in place


def test_running_it_again_adds_nothing_twice(check, tmp_path):
    rows = [{"model": "m", "input": SUM, "reply": reply} for reply in (RIGHT, RIGHT, None, WRONG)]
    assert "Added 4 of 4" in check(rows).stderr  # equal rows of one file are samples
    before = stored(tmp_path)
    for again, file in [(rows, "replies.jsonl"), (rows[::-1], "copy.jsonl"), (rows[:1], "part")]:
        assert "Added 0 of" in check(again, file=file).stderr
        assert stored(tmp_path) == before
    assert "Added 1 of 5" in check([*rows, rows[0]], file="grown.jsonl").stderr
    assert "Added 0 of 5" in check([*rows, rows[0]], file="grown.jsonl").stderr


def test_another_file_s_equal_reply_is_another_sample(check, quick_cli):
    """If it were not, right answers would leave the rate, since they are the most alike."""
    for seed in (1, 2):
        rows = [
            {"id": 0, "input": SUM, "reply": "18"},
            {"id": 1, "input": OTHER, "reply": 9 + seed},
        ]
        check(rows, "--model", "m", "--style", "direct", file=f"seed-{seed}.jsonl", status=0)
    [cell] = cells(quick_cli).values()
    assert (cell["samples"], cell["hit"]["1"]) == (4, 0.5)


def test_a_reply_makes_up_for_its_failed_call(check, quick_cli):
    failed = {"id": "a", "model": "m", "input": SUM, "reply": None}
    check([failed])
    check([failed | {"reply": RIGHT}], file="retried.jsonl")
    check([failed])
    [cell] = cells(quick_cli).values()
    assert (cell["samples"], cell["failed"]) == (1, 0)


def test_a_row_that_cannot_be_read_is_counted_until_it_is_mended(check, quick_cli):
    rows = [{"input": SUM, "reply": RIGHT}, {"input": "(1 +", "reply": "2"}]
    assert "It lacks 1" in check(rows, file="gpt-4.1.jsonl", status=2).stderr
    report = quick_cli("report", "run")
    assert "lacks 1 row of gpt-4.1.jsonl" in report.stdout + report.stderr
    check([rows[0], {"input": "(1 + 1)", "reply": "2"}], file="gpt-4.1.jsonl", status=0)
    report = quick_cli("report", "run")
    assert "lacks" not in report.stdout + report.stderr
    table = load_results("run")
    assert set(table["model"]) == {"gpt-4.1"} and set(table["row_id"]) == {"1", "2"}


def test_settings_are_kept_and_so_are_replies_about_rules(check, quick_cli):
    [problem] = load_task("succ").problems(2, 1, notation="natural", symbols="permuted")
    flags = ["--task", "succ", "--notation", "natural", "--symbols", "permuted"]
    check([{"input": problem.input, "reply": problem.reference}], *flags, status=0)
    rules = "S(01) = X0 01\nS(X0 p) = X1 p\nS(X1 p) = X0 S(p)"
    check([{"reply": rules}], "--task", "succ", "--style", "rules", file="r.jsonl", status=0)
    found = cells(quick_cli)
    assert found["succ", "replies", 2]["exact_hit"] == found["succ", "r", None]["hit"] == {"1": 1}


def test_a_problem_that_is_no_plain_call_is_stored_with_no_depth(check, quick_cli):
    row = {"task": "inorder", "model": "odd \ud800", "reply": "1 2"}
    inputs = ["inorder[1 LEAF LEAF] ++ inorder[2 LEAF LEAF]", "inorder[1 LEAF (2 LEAF LEAF)]"]
    check([row | {"input": text} for text in inputs], status=0)
    assert {key[2]: c["hit"]["1"] for key, c in cells(quick_cli).items()} == {None: 1, 2: 1}


def test_it_never_mixes_with_a_run_that_was_asked(check, quick_cli, tmp_path):
    asking = ["run", "--task", "arithmetic", "--depth", 2, "--model", "reference", "--problems", 1]
    quick_cli(*asking, "--out", "run")
    before = stored(tmp_path)
    assert "choose another --out" in check(ROWS[:1], status=2).stderr
    assert stored(tmp_path) == before
    (tmp_path / "run").rename(tmp_path / "asked")
    assert "no run was written" in check([{"input": "?", "reply": "1"}], status=2).stderr
    assert not (tmp_path / "run").exists()
    check(ROWS[:1], "--model", "reference", status=0)
    before = stored(tmp_path)
    quick_cli(*asking, "--out", "run", status=2)
    assert "came from files" in quick_cli("intervene", "--from", "run", status=2).stderr
    assert stored(tmp_path) == before
