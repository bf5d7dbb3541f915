"""What `report` writes: the page's data, figures and tables."""

import csv
import io
import json
import re
import shutil
import subprocess
from functools import partial
from random import Random
from typing import get_args
from xml.etree import ElementTree

import pytest

from icl_harness.calculus.forms import TOKEN
from icl_harness.pages.text_tables import Table, to_csv, to_latex, to_markdown
from icl_harness.problems.task import bundled_tasks, load_task
from icl_harness.providers.base import ProviderError
from icl_harness.records import ErrorKind
from icl_harness.reporting import browser, excerpts
from icl_harness.reporting.taxonomy import KINDS
from icl_harness.results.human_grades import Entry, reply_id, store_grades
from icl_harness.results.labels import label_cells
from icl_harness.results.metrics import load_results
from icl_harness.running.run_folder import RunFolder
from tests.support.scripted import erring, right, scripted_run


def page_data(file):
    return json.loads(re.search(r'id="data">(.*?)</script>', file.read_text("utf-8"), re.S)[1])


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
            assert row[f"{heading} Hit@1"] == f"{cell_of(row, style)['hit']['1']:.2f}"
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
        "paired",
        "steps-succ-by-depth",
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
    assert "succ, trace, size 9, b" in page_data(tmp_path / "b.html")["cells"]


def test_the_subset_keeps_rare_kinds_in_any_order_and_says_what_it_is(tmp_path, monkeypatch):
    def script(request):
        return "No." if (request.problem.index, request.sample) == (7, 3) else right(request)

    monkeypatch.setattr(browser, "MOST_SAMPLES", 5)
    run = scripted_run(tmp_path / "run", {"m": script}, task="succ", depth=4, problems=12)
    scored, forward, backward = [], browser.Subset(), browser.Subset()
    results = load_results(run, scored.append)
    for subset, order in ((forward, scored), (backward, reversed(scored))):
        list(map(partial(subset.add, run), order))
    assert forward.in_turn() == backward.in_turn()
    assert sorted(kept.group[2] for kept in forward.in_turn()) == ["no error"] * 4 + ["no_answer"]
    which, _ = browser.browser_blocks(forward, [results], label_cells([results]))
    assert "5 of the 60 samples" in which


def test_a_deep_sample_is_cut_down_to_its_false_line():
    task = load_task("succ")
    notation = task.notation()
    problem = task.read_term(f"S({'X1 ' * 1000}01)", notation)
    lines = [f"= {'X0 ' * n}S({'X1 ' * (1000 - n)}01)" for n in range(1, 1001)]
    expected, found = lines[59][2:], lines[59][2:].replace("X0 S", "S")
    reply = excerpts.reply_lines("\n".join(lines), 60)
    reference, marked = excerpts.reference_lines(problem, notation, "the answer", 60, expected)
    assert [number for number, _ in reply] == [1, 2, 3, 4, *range(57, 64), 998, 999, 1000]
    assert (marked, reference[-1]) == (60, (None, "= the answer"))
    diff, tree = excerpts.token_diff(expected, found), excerpts.tree_nodes(problem, notation)
    assert [side[1] for side in diff] == ["X0", ""]
    assert [label for label, _ in tree] == ["S", *["X1"] * 16, "…"]
    assert len(json.dumps([reply, reference, diff, tree])) < 12_000


def test_a_diff_loses_nothing_and_leaves_only_what_is_shared_unmarked():
    random = Random(0)
    for _ in range(300):
        lines = [
            " ".join(random.choices(["X0", "(", "12", "++"], k=random.randint(0, 8))) for _ in "ab"
        ]
        sides = excerpts.token_diff(*lines)
        assert ["".join(side) for side in sides] == lines
        one, other = ([TOKEN.findall(piece) for piece in side] for side in sides)
        assert one[::2] == other[::2]
        assert all(a != b for a, b in zip(one[1::2], other[1::2], strict=True))


@pytest.mark.parametrize("name", [*bundled_tasks(), "random:7"])
def test_every_tasks_tree_has_its_numbers_and_only_the_names_that_the_model_saw(name):
    task = load_task(name)
    notation = task.notation(symbols="permuted" if task.function else None)
    problem = next(task.sampler().problems("tree", depth=3))
    nodes, written = excerpts.tree_nodes(problem, notation), notation.tokens(problem)
    assert all(parent < place for place, (_, parent) in enumerate(nodes))
    drawn = [token for label, _ in nodes for token in TOKEN.findall(label)]
    assert sorted(filter(str.isdecimal, drawn)) == sorted(filter(str.isdecimal, written))
    assert set(drawn) <= {*written, "list", "…"}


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


def test_the_browser_files_a_reply_where_the_tables_count_it(tmp_path):
    grid = {"task": "succ", "style": ["trace", "rules"], "depth": 3, "problems": 1, "samples": 1}
    run = scripted_run(tmp_path / "run", {"m": lambda _: "No idea."}, **grid)
    grades = {reply_id(sample): Entry(grade="correct") for sample in RunFolder(run).samples()}
    store_grades(run, "ann", grades)
    subset = browser.Subset()
    results = load_results(run, partial(subset.add, run))
    _, widget = browser.browser_blocks(subset, [results], label_cells([results]))
    samples = json.loads(re.search(r'id="data">(.*?)</script>', widget.html, re.S)[1])["samples"]
    found = {(sample["kind"], sample["right"]) for sample in samples}
    assert found == {("no error", True), ("rules correct", True)}
