"""What `report` writes: the page's data, figures and tables."""

import csv
import io
import json
import re
import shutil
import subprocess
from random import Random
from typing import get_args
from xml.etree import ElementTree

import pytest

from icl_harness.calculus.forms import TOKEN
from icl_harness.pages.text_tables import Table, to_csv, to_latex, to_markdown
from icl_harness.problems.task import load_task
from icl_harness.providers.base import ProviderError
from icl_harness.records import ErrorKind
from icl_harness.reporting import excerpts, selection
from icl_harness.reporting.differences import as_written, differences
from icl_harness.reporting.taxonomy import KINDS
from icl_harness.reporting.trees import tree_nodes
from icl_harness.results.human_grades import Entry, reply_id, store_grades
from icl_harness.running.run_folder import RunFolder
from tests.support.pages import page_data
from tests.support.scripted import erring, right, scripted_run
from tests.support.tasks import COQ_TASKS


def test_saved_tables_and_figures_agree_with_the_json(tmp_path, quick_cli):
    scripts = {"=good": erring(0.1), "bad": erring(0.5)}
    grid = {"task": "succ", "style": ["trace", "direct"], "depth": "3,4"}
    scripted_run(tmp_path / "run", scripts, **grid, problems=4, samples=2)
    printed = quick_cli("report", "run", "--json", "--tables", "out/t", "--figures", "out/f").stdout
    cells = {(c["depth"], c["model"], c["style"]): c for c in json.loads(printed)["cells"]}

    def rows(name):
        return list(
            csv.DictReader((tmp_path / f"out/t/{name}.csv").read_text("utf-8").splitlines())
        )

    def cell_of(row, style):
        return cells[int(row["Depth"]), row["Model"].replace("'=", "="), style]

    assert [row["Model"] for row in rows("hit-succ-by-depth")] == ["'=good", "bad"] * 2
    for row in rows("hit-succ-by-depth"):
        for heading, style in (("No reduction", "direct"), ("Full trace", "trace")):
            assert abs(float(row[f"{heading} Hit@1"]) - cell_of(row, style)["hit"]["1"]) < 0.0051
    for row in rows("kinds-by-cell"):
        errors = cell_of(row, row["Style"])["errors"]
        assert {kind: int(row[kind.replace("_", " ")]) for kind in errors} == errors
        assert int(row["No error"]) == 8 - sum(errors.values())
    assert {file.suffix for file in (tmp_path / "out/t").glob("paired.*")} == {
        ".csv",
        ".md",
        ".tex",
    }
    names = [
        "hit-succ-by-depth",
        "kinds-by-model",
        "kinds-succ-by-depth",
        "overview",
        "paired",
        "steps-succ-by-depth",
        "survival-succ",
    ]
    assert sorted(file.stem for file in (tmp_path / "out/f").glob("*.pdf")) == names
    for name in names:
        assert (tmp_path / f"out/f/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert "=good" in "".join(
            ElementTree.parse(tmp_path / f"out/f/{name}.svg").getroot().itertext()
        )


def test_every_kind_has_a_colour_of_its_own():
    assert set(KINDS) == set(get_args(ErrorKind))
    assert len({colour for colour, _ in KINDS.values()}) == len(KINDS)


def test_text_stays_text_in_every_format():
    rows = [["=1+1", "-0.50"], ["[a](b) <i>|", "1,234"], ["50% & $x_1$ \\ ~^{#}\nnext", "–"]]
    table = Table("t", ["Model", "Hit@1"], rows, "A_caption", groups=["", "Trace"])
    assert list(csv.reader(io.StringIO(to_csv(table)))) == [
        ["Model", "Trace Hit@1"],
        ["'=1+1", "-0.50"],
        ["[a](b) <i>|", "1234"],
        ["50% & $x_1$ \\ ~^{#} next", ""],
    ]
    assert r"| [a]\(b) \<i\>\| | 1,234 |" in to_markdown(table).splitlines()
    assert {
        r"\begin{tabular}{lr}",
        r"\cmidrule(lr){2-2}",
        r"{[}a{]}(b) \textless{}i\textgreater{}\textbar{} & 1,234 \\",
        r"50\% \& \$x\_1\$ \textbackslash{} \textasciitilde{}\textasciicircum{}\{\#\} next & -- \\",
        r"\caption{A\_caption}",
    } <= set(to_latex(table).splitlines())


def test_a_csv_file_has_a_column_of_numbers_for_each_bound_of_an_interval():
    rows = [
        ["1 to 2", "[-0.25, +0.50]", "3 to 1,200", "×1.20 [0.90, 1.5e+02]"],
        ["b", "–", "4 or more", "–"],
        ["c", "5% to 10%", "only 7", "3"],
    ]
    table = Table("t", ["Model", "Interval", "Steps", "Trend"], rows)
    assert to_csv(table).splitlines() == [
        "Model,Interval low,Interval high,Steps low,Steps high,Trend,Trend low,Trend high",
        "1 to 2,-0.25,+0.50,3,1200,1.20,0.90,1.5e+02",
        "b,,,4,,,,",
        "c,0.05,0.10,7,7,3,,",
    ]


def test_a_slip_in_a_flag_replaces_nothing(tmp_path, quick_cli):
    run = scripted_run(tmp_path / "run", {"m": right}, task="succ", depth=4, problems=1, samples=1)
    before = {file: file.read_bytes() for file in run.iterdir()}
    for flag, path, cause in [
        ("--html", "run/replies.jsonl", "would replace"),
        ("--html", "run", "is a folder"),
        ("--tables", "run/run.json", "is a file"),
        ("--html", "run/run.json/page.html", "cannot write"),
    ]:
        assert cause in quick_cli("report", "run", flag, path, status=2).stderr
    assert {file: file.read_bytes() for file in run.iterdir()} == before


def test_a_run_with_nothing_scored_and_one_with_no_depth_have_pages(tmp_path, quick_cli):
    def failing(_):
        raise ProviderError("no reply")

    scripted_run(tmp_path / "a", {"a": failing}, task="succ", depth=4, problems=2, samples=1)
    scripted_run(tmp_path / "b", {"b": erring(1)}, task="succ", size=9, problems=2, samples=1)
    quick_cli("report", "a", "--html", "a.html")
    assert [sample["kind"] for sample in page_data(tmp_path / "a.html")["samples"]] == [
        "failed"
    ] * 2
    assert "Hit@" not in (tmp_path / "a.html").read_text("utf-8")
    quick_cli("report", "a", "b", "--html", "b.html")
    assert [cell["depth"] for cell in page_data(tmp_path / "b.html")["cells"]] == ["size 9", "4"]


def test_a_large_runs_page_keeps_rare_kinds_and_their_rivals_in_any_order(
    tmp_path, quick_cli, monkeypatch
):
    def script(request):
        return "No." if (request.problem.index, request.sample) == (7, 3) else right(request)

    monkeypatch.setattr(selection, "MOST_SAMPLES", 7)
    run = scripted_run(
        tmp_path / "run", {"m": script, "n": right}, task="succ", depth=4, problems=12
    )
    quick_cli("report", "run", "--html", "forward.html")
    lines = (run / "replies.jsonl").read_text().splitlines(keepends=True)
    (run / "replies.jsonl").write_text("".join(reversed(lines)))
    quick_cli("report", "run", "--html", "backward.html")
    data = page_data(tmp_path / "forward.html")
    assert data == page_data(tmp_path / "backward.html")
    [rare] = [sample for sample in data["samples"] if sample["kind"] == "no_answer"]
    assert {s["place"] for s in data["samples"] if s["problem"] == rare["problem"]} == {0, 1}
    assert "7 of the 120 samples" in (tmp_path / "forward.html").read_text("utf-8")


def test_a_deep_sample_is_cut_down_to_its_false_line(tmp_path, quick_cli):
    def script(request):
        lines = right(request).split("\n")
        lines[199] = lines[199].replace("X0 S", "S")
        return "\n".join(lines)

    scripted_run(tmp_path / "run", {"m": script}, task="succ", depth=300, problems=1, samples=1)
    printed = quick_cli("report", "run", "--html", "page.html").stdout
    found, expected = re.search("has `(.*)` instead of `(.*)`", printed).groups()
    assert found.count("X0") + 1 == expected.count("X0") and len(expected) < 70
    data = page_data(tmp_path / "page.html")
    [sample] = data["samples"]
    reply, reference = dict(sample["reply"]["lines"]), dict(sample["reference"])
    assert list(reference)[-11:] == [*range(197, 204), *range(297, 301)]
    assert set(reference) <= set(reply) and len(reply) < len(reference) + 5
    assert (sample["reply"]["line"], sample["due"]) == (200, 200)
    assert [piece for piece in reply[200] if piece[1]] == [["", "wrong"]]
    expected = dict(sample["reply"]["asides"]["200"])["expected"]
    assert [piece for piece in expected if piece[1]] == [["X0", "due"]]
    assert [label for label, _ in sample["tree"]] == ["S", *["X1"] * 16, "…"]
    assert len(json.dumps([reply, reference])) < 70_000


def test_what_is_unmarked_in_a_false_line_is_what_it_shares_with_the_true_one():
    def unmarked(text, stretches):
        cut = excerpts.pieces(text, [(*stretch, "mark") for stretch in stretches])
        assert "".join(piece for piece, _ in cut) == text
        return TOKEN.findall(" ".join(piece for piece, mark in cut if not mark))

    random = Random(0)
    for _ in range(300):
        expected, found, left = (
            " ".join(random.choices(["X0", "(", "12", "++"], k=random.randint(1, 8))) for _ in "abc"
        )
        line = f"So {left} = {found.replace(' ', '  ')}"
        missing, wrong = differences(expected, found, line, TOKEN)
        assert unmarked(line, wrong) == TOKEN.findall(f"So {left} =") + unmarked(expected, missing)


def test_the_wrong_token_is_found_in_a_line_that_spells_the_term_its_own_way():
    line = r"**Step 2:** $3 \times 4 + 5 = \left(13\right) + 5$"
    _, [(start, end)] = differences("12 + 5", "13 + 5", line, TOKEN)
    assert line[start:end] == "13"
    assert as_written("13 + 5", line) == r"13\right) + 5"
    assert as_written("[1, 2]", "So x = [1,2].") == "[1,2]"
    assert as_written("12", "That makes twelve.") is None


@pytest.mark.parametrize("name", [*COQ_TASKS, "random:7"])
def test_every_tasks_tree_has_its_numbers_and_only_the_names_that_the_model_saw(name):
    task = load_task(name)
    notation = task.notation(symbols="permuted" if task.function else None)
    problem = next(task.sampler().problems("tree", depth=3))
    nodes, written = tree_nodes(problem, notation), notation.tokens(problem)
    assert all(parent < place for place, (_, parent) in enumerate(nodes))
    drawn = [token for label, _ in nodes for token in TOKEN.findall(label)]
    assert sorted(filter(str.isdecimal, drawn)) == sorted(filter(str.isdecimal, written))
    assert set(drawn) <= {*written, "list", "…"}


def test_a_python_task_has_its_call_tree_and_its_styles_reference(tmp_path, quick_cli):
    (tmp_path / "fib.py").write_text(
        "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)"
    )
    (tmp_path / "calls.txt").write_text("fib(3)")
    scripts = {"m": lambda request: "Sure.\n" + right(request).replace("(2) = 1", "(2) = 7")}
    given = {"task": str(tmp_path / "fib.py"), "inputs": tmp_path / "calls.txt"}
    scripted_run(tmp_path / "run", scripts, **given, samples=1)
    quick_cli("report", "run", "--html", "page.html")
    data = page_data(tmp_path / "page.html")
    [sample] = data["samples"]
    tree, reference, reply = (sample[n] for n in ("tree", "reference", "reply"))
    assert tree == [["fib(3)", -1], ["fib(2)", 0], ["fib(1)", 0], ["fib(1)", 1], ["fib(0)", 1]]
    assert dict(reference)[sample["due"]] == "  fib(2) = 1"
    assert dict(reply["lines"])[reply["line"]] == [["  fib(2) = ", ""], ["7", "wrong"]]
    assert reply["asides"][str(reply["line"])] == [
        ["expected", [["  fib(2) = ", ""], ["1", "due"]]],
        ["", [["This is corrected on line 8.", ""]]],
    ]


def awkward_table():
    names = ["my_model%50&co#1 ~^$\\{", "[org]--x*", "setting value, " * 20]
    rows = [[name, *["[-0.25, +0.50]"] * 12] for name in names * 40]
    return Table("t", ["Model", *["Interval"] * 12], rows)


def test_a_long_latex_table_is_split_and_keeps_its_signs():
    latex = to_latex(awkward_table())
    assert latex.count(r"\begin{table}") - 1 == latex.count(r"\caption{Continued.}") > 0
    assert latex.count(r"{[}org{]}-{}-x{*} & {[}$-$0.25, +0.50{]}") == 40
    assert r"\caption{}" not in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")
def test_latex_compiles_and_stays_on_the_page(tmp_path):
    if subprocess.run(["kpsewhich", "booktabs.sty"], capture_output=True).returncode:
        pytest.skip("LaTeX has no booktabs")
    narrow = Table("t", ["Settings"], [["setting value, " * 10]] * 30)
    tables = to_latex(awkward_table()) + to_latex(narrow)
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{start}\n{tables}\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "t.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert not re.search(b"Overfull|too large", log)


def test_the_browser_files_a_reply_where_the_tables_count_it(tmp_path, quick_cli):
    grid = {"task": "succ", "style": ["trace", "rules"], "depth": 3, "problems": 1, "samples": 1}
    run = scripted_run(tmp_path / "run", {"m": lambda _: "No idea."}, **grid)
    grades = {reply_id(sample): Entry(grade="correct") for sample in RunFolder(run).samples()}
    store_grades(run, "ann", grades)
    quick_cli("report", "run", "--html", "page.html")
    found = {(s["kind"], s["verdict"]) for s in page_data(tmp_path / "page.html")["samples"]}
    assert found == {("no error", "right"), ("rules correct", "right")}
