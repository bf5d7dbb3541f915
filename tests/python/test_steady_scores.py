"""A problem has one answer in every process, and a stored run keeps the answers that it had."""

import json
import subprocess
import sys

import pytest

from icl_harness import load_results
from tests.support.pages import packed_text

REFERENCE = ("--model", "reference", "--samples", 1, "--problems", 3, "--out", "run")
HEAD = "import itertools, os\ndef f(s: str):\n    if not s: return ''\n    u = set(s)\n"


@pytest.mark.parametrize(
    "use",
    [
        *("u.pop()", "hash(s) % 2", "hash((s, 1))", "id(s) % 7", "[*u]", "[x for x in u]"),
        *("next(iter(u))", "''.join(u)", "max(u, key=len)", "sorted(u, key=len)", "f'{u}'"),
        *("list(zip(u, s))", "dict.fromkeys(u)", "list(itertools.permutations(u))", "str(u)"),
    ],
)
def test_a_value_that_depends_on_the_process_is_refused(use, quick_cli, tmp_path):
    (tmp_path / "my.py").write_text(f"{HEAD}    return {use}, f(s[1:])")
    refused = quick_cli("reduce", "--task", "my.py", "f('abc')", status=2).stderr
    assert "differs from one Python process to the next" in refused


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        ("u.pop()", "differs from one Python process"),
        ("open('data.txt').read()", "reads a file at line 5"),
        ("os.environ['HOME']", "reads the environment at line 5"),
    ],
)
def test_no_such_problem_is_asked(use, cause, quick_cli, tmp_path):
    (tmp_path / "data.txt").write_text("a")
    (tmp_path / "my.py").write_text(f"{HEAD}    return {use} + f(s[1:])")
    assert cause in quick_cli("run", "--task", "my.py", "--depth", 5, *REFERENCE, status=2).stderr
    assert not (tmp_path / "run").exists()


def test_sets_hashes_and_addresses_that_leave_no_mark_on_the_value_are_welcome(task_of):
    code = """
def f(s: str):
    todo, total, seen = set(s), 0, {id(s): hash(s)}
    while todo:
        total += ord(todo.pop())
    pairs = list({(len(s), 1), (10, 2), (9, 3)})
    return total + pairs[0][0] + (seen[id(s)] == hash(s)) + sum(f(s.replace(c, '')) for c in {*s})
"""
    exec(code, names := {})
    problem = task_of(code).problem("f('cab')", shots=0)
    assert problem.answer == str(names["f"]("cab"))
    assert problem.reference.startswith("f('cab')\n  f('cb')\n")


def earlier_run(quick_cli, tmp_path, made_with, stored, *flags):
    """A run with the answers of `made_with`, and the code `stored`, which is no longer asked."""
    code = "def inputs(rng, size): return 'abcdefgh'[rng.randrange(4):][:size]\n{}\n"
    code += "def f(s):\n    return f(s[1:]) + unit(s) if s else ''\n"
    (tmp_path / "my.py").write_text(code.format(made_with))
    quick_cli("run", "--task", "my.py", "--depth", 4, *REFERENCE, *flags)
    manifest = json.loads((file := tmp_path / "run/run.json").read_text())
    manifest["tasks"]["my"]["python"] = code.format(stored)
    file.write_text(json.dumps(manifest))
    first, *others = map(json.loads, (tmp_path / "run/replies.jsonl").read_text().splitlines())
    first["text"] = first["text"].removesuffix("'") + "?'"
    (tmp_path / "run/replies.jsonl").write_text(
        "".join(f"{json.dumps(row)}\n" for row in (first, *others))
    )


@pytest.mark.parametrize(
    "stored",
    [
        "def unit(s): return set(s).pop()",
        "def unit(s): return open('edited.txt').read()",
        "DATA = open('deleted.txt').read()\ndef unit(s): return DATA",
        "import uninstalled\ndef unit(s): return uninstalled.unit(s)",
        "def unit(s): return s[0]",  # as if a library had changed
    ],
)
def test_a_stored_run_is_held_to_its_stored_answers(stored, quick_cli, tmp_path):
    earlier_run(quick_cli, tmp_path, "def unit(s): return s[-1]", stored)
    (tmp_path / "edited.txt").write_text("z")
    [cell] = json.loads(quick_cli("report", "run", "--json", "--trust").stdout)["cells"]
    assert (cell["hit"], cell["valid_hit"]) == ({"1": pytest.approx(2 / 3)}, {})
    assert list(load_results(tmp_path / "run").answer_correct) == [False, True, True]


def test_such_a_run_has_a_page_a_sheet_and_no_labels(quick_cli, tmp_path):
    stored = "DATA = open('deleted.txt').read()\ndef unit(s): return DATA"
    earlier_run(quick_cli, tmp_path, "def unit(s): return s[-1]", stored)
    said = quick_cli("report", "run", "--html", "page.html", "--trust").stdout
    assert "In 3 of 3 replies, only the answer was checked" in " ".join(said.split())
    assert "No step was checked" in packed_text(tmp_path / "page.html")
    quick_cli("sheet", "export", "run", "sheet.csv")
    assert "= 'ccc'" in (tmp_path / "sheet.csv").read_text()
    assert not quick_cli("export", "--labels", "run", status=None).stdout


@pytest.mark.parametrize("start", ["-m", "script"])
def test_no_module_is_imported_from_the_folder_of_a_large_run(start, quick_cli, tmp_path):
    (tmp_path / "select.py").write_text("def select(n: int): return n and select(n - 1) + 2")
    quick_cli("run", "--task", "select.py", "--depth", 5, *REFERENCE)
    for name in ("select", "loky", "multiprocessing", "signal", "typer"):
        (tmp_path / "run" / f"{name}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with (tmp_path / "run/replies.jsonl").open("a") as replies:
        replies.write(" " * 7_000_000 + "\n")  # enough for two workers
    (tmp_path / "bin").mkdir()
    (script := tmp_path / "bin/icl-harness").write_text("from icl_harness.cli import main\nmain()")
    command = [sys.executable, *(["-m", "icl_harness"] if start == "-m" else [script])]
    done = subprocess.run(
        [*command, "report", ".", "--json"], cwd=tmp_path / "run", capture_output=True, text=True
    )
    assert not (tmp_path / "ran").exists()
    assert (done.stderr, json.loads(done.stdout)["cells"][0]["hit"]) == ("", {"1": 1.0})
