"""`reproduce table1`, `table2` and `table3`."""

import json

import pytest

from icl_harness.reporting.published import load_published
from tests.support.servers import Answer, Server, solver

SMALL = ("--problems", 2, "--samples", 1, "--out", "run")


@pytest.mark.parametrize(
    ("name", "rows", "unsure"), [("table1", 8, 0), ("table2", 12, 2), ("table3", 12, 4)]
)
def test_the_published_figures_are_consistent(name, rows, unsure):
    table = load_published(name)
    figures = [own for _, by_model in table.rows for own in by_model.values()]
    assert len({str(settings) for settings, _ in table.rows}) == rows == len(figures) / 2
    assert sum("?" in figure for own in figures for figure in own) == unsure
    for own in figures:
        twentieths = [round(20 * float(figure), 6) for figure in own if "?" not in figure]
        assert twentieths == sorted(map(round, twentieths))


def test_table1_is_one_run_of_the_papers_eight_setups(quick_cli):
    done = quick_cli(
        "reproduce", "table1", "--model", "reference", *SMALL, "--depth", "4,5", "--json"
    )
    rows = json.loads(done.stdout)["rows"]
    assert [row["ours"][0]["problems"] for row in rows] == [4] * 8
    assert rows[2] | {"ours": rows[2]["ours"][0]["hit"]} == {
        "notation": "reverse",
        "symbols": "original",
        "examples": "sequential",
        "style": "trace",
        "published": {
            "GPT-3.5-Turbo": {"1": "0.10", "3": "0.15", "5": "0.20"},
            "GPT-4": {"1": "0.45", "3": "0.55", "5": "0.60"},
        },
        "ours": {"1": 1.0},
    }
    cells = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    assert (len(cells), {cell["shots"] for cell in cells}) == (16, {10})


def test_table3_prints_ours_beside_theirs_and_resumes(quick_cli):
    command = ("reproduce", "table3", "--model", "gpt-4", *SMALL, "--depth", 4)
    # Whatever is asked, it gives the answer alone: right for direct, but no step and no trace.
    with Server(solver("inorder", "direct")) as server:
        assert "6 requests" in quick_cli(*command, "--dry-run", env=server.env).stdout
        assert server.calls == []
        printed = quick_cli(*command, env=server.env).stdout
        assert quick_cli(*command, env=server.env).stdout == printed
        assert len(server.calls) == 6
    assert [" ".join(line.split()) for line in printed.splitlines()[3:7]] == [
        "4 GPT-3.5-Turbo (paper) 20% 50% 55% 20%? 45% 70% 10% 20% 35%",
        "GPT-4 (paper) 75% 85% 90% ? 100% 100% 50% 80% 90%",
        "gpt-4 100% – – 0% – – 100% – –",
        "gpt-4, valid – – – – – – 0% – –",
    ]
    assert "arXiv:2401.12947" in printed and "had to guess" in printed


def test_one_budget_covers_the_whole_table(quick_cli):
    flags = ("--model", "gpt-4", *SMALL, "--max-tokens", 1000, "--price", "0,1000", "--budget", 3.5)
    with Server(lambda _: Answer("= 01", output_tokens=1000)) as server:
        done = quick_cli("reproduce", "table1", *flags, "--depth", 4, env=server.env, status=1)
    assert len(server.calls) == 3
    assert "incomplete: 13 samples are missing" in done.stdout


def test_a_depth_that_the_paper_lacks_is_refused(quick_cli):
    done = quick_cli("reproduce", "table2", "--model", "reference", "--depth", "6-7", status=2)
    assert "depths 3 to 6" in done.stderr
