"""The runs in runs/ still open, and give the counts that docs/study.md publishes."""

import json
import shutil
from pathlib import Path

import pytest

from icl_harness import load_results

ROOT = Path(__file__).parents[2]
STUDY = (ROOT / "docs" / "study.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "right", "replies"),
    [
        ("reverse-by-depth", 19 + 3 + 1 + 0 + 0, 100),
        ("reverse-shots", 0 + 4 + 1 + 12 + 11, 100),
        ("reverse-faulty-examples", 40 + 38 + 10, 180),
        ("reverse-faulty-examples-again", 91 + 51, 288),
        ("reverse-planted-errors", 4 + 16 + 0 + 28, 120),
        ("reverse-planted-errors-360m", 2 + 30 + 4 + 30, 120),
        ("reverse-example-depth", (7 + 0 + 1) + (4 + 4 + 0) + (0 + 0 + 2), 180),
        ("inorder-thinking", 13, 24),
        ("inorder-no-thinking", 1, 24),
    ],
)
def test_a_kept_run_has_the_published_number_of_right_answers(name, right, replies, tmp_path):
    assert f"`{name}`" in STUDY
    results = load_results(shutil.copytree(ROOT / "runs" / name, tmp_path / name))
    assert (results.answer_correct.sum(), len(results)) == (right, replies)


@pytest.mark.parametrize(
    ("left_out", "blamed", "same"), [("transcripts", 11, 6), ("nothing", 12, 12)]
)
def test_the_audit_of_thinking_is_as_published(left_out, blamed, same, quick_cli, tmp_path):
    kept = ROOT / "runs" / "inorder-thinking"
    shutil.copytree(kept, tmp_path / "run", ignore=shutil.ignore_patterns(left_out))
    [audit] = json.loads(quick_cli("report", "run", "--json").stdout)["audit"]
    rates = [audit["thinking"][name]["rate"] for name in ("recall", "false_alarms", "same_line")]
    assert rates == pytest.approx([blamed / 13, 0, same / blamed])
    assert f"| {blamed} of 13 | 0 of 11 | {same} of {blamed} |" in STUDY


def test_the_kept_runs_stay_small():
    kept = [name for name in (ROOT / "runs").iterdir() if f"`{name.name}`" in STUDY]
    assert 0 < sum(file.stat().st_size for run in kept for file in run.rglob("*")) < 5_000_000


def test_a_comparison_of_one_model_s_settings_comes_before_each_setting(quick_cli):
    runs = (ROOT / "runs" / name for name in ("inorder-thinking", "inorder-no-thinking"))
    said = " ".join(quick_cli("report", *runs, "--full").stdout.split())
    assert said.index("by 50 percentage points") < said.index("It is right in 54% of 24")
    assert "(95% interval: 22 to 71 points)" in said
