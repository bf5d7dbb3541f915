"""The runs in runs/ still open, and give the counts that docs/study.md publishes."""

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
    ],
)
def test_a_kept_run_has_the_published_number_of_right_answers(name, right, replies, tmp_path):
    assert f"`{name}`" in STUDY
    results = load_results(shutil.copytree(ROOT / "runs" / name, tmp_path / name))
    assert (results.answer_correct.sum(), len(results)) == (right, replies)
