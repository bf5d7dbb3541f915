"""What the report says in words, and what it warns of."""

import csv
import json
import subprocess
import sys
from random import Random

import pytest

from icl_harness.providers.base import ProviderError
from icl_harness.records import Reply
from icl_harness.results import verdicts
from icl_harness.results.breaking import crossing
from tests.support.scripted import erring, right, scripted_run


def breaking_at(depth):
    def script(request):
        return right(request) + " 5" * (request.cell.depth >= depth)

    return script


def findings(printed):
    """The sentences under each heading."""
    found = [part.split("\n") for part in printed.split("\n\n")]
    return {lines[0]: " ".join(lines[1:]) for lines in found if lines[1:] and lines[1][0] in "-!"}


def test_the_report_opens_with_where_each_model_breaks_and_which_is_better(tmp_path, quick_cli):
    scripts = {"weak": breaking_at(4), "strong": breaking_at(9), "twin": breaking_at(9)}
    scripted_run(tmp_path / "run", scripts, task="inorder", depth="2-5", problems=20, samples=1)
    printed = quick_cli("report", "run", "--tables", "out").stdout
    assert printed.startswith("The models on inorder (trace)\n")
    said = findings(printed)
    assert "strong is better than weak. On the 80 problems that both answered" in printed
    assert "ahead in right answers by 50 percentage points, which is more than chance" in printed
    assert "strong is better than weak at depths 4 and 5. Its widest lead is 100 points" in printed
    assert "At depths 2 and 3, any difference could be chance." in printed
    assert "strong and twin are right equally often" in printed and "\n!" not in printed
    assert "It breaks at depth 3.5, which" in said["weak on inorder (trace)"]
    assert "It did not break up to depth 5, the highest" in said["strong on inorder (trace)"]
    glance = (tmp_path / "out/breaking-points.csv").read_text().splitlines()
    assert glance[1:3] == [
        "weak,breaks at depth 3.5 (3 to 4)",
        "strong,did not break up to depth 5 (5 or more)",
    ]
    paired = csv.DictReader((tmp_path / "out/paired.csv").read_text().splitlines())
    better = [row["Hit@1 Better"] for row in paired if (row["A"], row["B"]) == ("weak", "strong")]
    assert better == ["", "", "B", "B", "B"]
    points = json.loads(quick_cli("report", "run", "--json").stdout)["breaking_points"]
    assert [(p["model"], p["depth"], p["interval"]) for p in points[:2]] == [
        ("weak", 3.5, [3, 4]),
        ("strong", None, [5, None]),
    ]


def test_the_commonest_error_comes_with_a_real_example(tmp_path, quick_cli):
    def script(request):
        return "No." if request.problem.index == 0 else "= 5" + right(request)[1:]

    scripted_run(tmp_path / "run", {"m": script}, task="inorder", depth=1, problems=4, samples=1)
    [said] = findings(quick_cli("report", "run").stdout).values()
    assert "error is token_insert (it adds" in said and "3 of 4 replies with an error (75%)" in said
    assert "line 1 of this reply has `5 inorder[LEAF] " in said
    assert "run more depths" in said and "only 4 problems" in said


def test_every_reason_for_caution_is_counted_once(tmp_path, quick_cli):
    def script(request):
        if request.problem.index > 1 and request.sample == 4:
            raise ProviderError("no reply")
        odd = {(0, 0): " \n", (0, 1): Reply("= X0", finish="length")}
        return odd.get((request.problem.index, request.sample)) or right(request)

    run = scripted_run(tmp_path / "run", {"m": script}, task="succ", depth=4, problems=5, samples=5)
    lines = (run / "replies.jsonl").read_text().splitlines(keepends=True)
    kept = [
        line for line in lines if [json.loads(line)[n] for n in ("problem", "sample")] != [1, 0]
    ]
    (run / "replies.jsonl").write_text("".join(kept))
    result = quick_cli("report", "run", "--tables", "out")
    [said] = findings(result.stdout).values()
    for caution in ["3 of 24 calls", "asked for 1 of 25", "no text in 1 of 21", "cut off 1 of 21"]:
        assert caution in said
    assert "no text in 1 of 21 replies" in result.stderr

    def row(name):
        return next(csv.DictReader((tmp_path / f"out/{name}.csv").read_text().splitlines()))

    assert [row("counts")[name] for name in ("Failed", "Not asked yet", "Empty")] == ["3", "1", "1"]
    assert [row("hit-by-cell")[f"Hit@{k} Problems"] for k in (1, 3, 5)] == ["5", "5", "1"]
    assert row("hit-succ-by-depth")["Full trace Problems with 5+ replies"] == "1"
    for text in (result.stdout, (tmp_path / "out/hit-by-cell.tex").read_text()):
        assert "Hit@5 rests on as few as 1 of 5 problems" in text


def test_a_reply_that_cannot_be_checked_gets_a_warning(tmp_path, quick_cli, monkeypatch):
    def refusing(*_):
        raise verdicts.LimitError("it is too large")

    scripted_run(tmp_path / "run", {"m": right}, task="succ", depth=4, problems=2, samples=1)
    monkeypatch.setattr(verdicts, "check_reply", refusing)
    assert "2 of 2 replies could not be checked" in quick_cli("report", "run", "--json").stderr


@pytest.mark.parametrize("steepness", [1.5, 6])
def test_the_interval_of_a_breaking_point_covers_the_truth(steepness):
    random, covered = Random(steepness), 0
    for _ in range(100):
        truth = random.uniform(1.5, 9)
        chances = {depth: 1 / (1 + (depth / truth) ** steepness) for depth in range(2, 8)}
        hits = {d: sum(random.random() < p for _ in range(20)) / 20 for d, p in chances.items()}
        low, high = crossing({depth: (hit, 20) for depth, hit in hits.items()}).interval
        covered += (low or 0) <= truth <= (high or truth)
    assert covered >= 93


def test_all_cores_give_the_same_results_to_a_script_with_no_main_guard(tmp_path):
    grid = {"task": "succ", "depth": "3,4", "problems": 8, "samples": 2}
    scripted_run(tmp_path / "run", {"m": erring(0.2)}, **grid)
    (tmp_path / "script.py").write_text(
        "import loky, icl_harness\n"
        "from icl_harness.results import verdicts\n"
        "print('started')\n"
        "alone = icl_harness.load_results('run')\n"
        "verdicts.BYTES_A_WORKER, verdicts.BATCH_SAMPLES, loky.cpu_count = 1, 3, lambda: 2\n"
        "verdicts.check_reply = None  # only a worker can give a verdict now\n"
        "print(icl_harness.load_results('run').equals(alone), alone['error'].any())\n"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("started\nTrue True\n", "")
