"""A finding about steps says what it rests on, and is withheld where too little was read."""

import json

import pytest

import icl_harness
from icl_harness.pages.text import percent, points
from icl_harness.records import Reply
from tests.support.scripted import right, scripted_run

SUMS = {"task": "arithmetic", "depth": 2, "problems": 30, "samples": 1}
PROSE = "I looked at the 2 and gave up on it.\nThe answer is 987654."


def false_at_once(request):
    return "= (1000 + 2000)\n= 3000"


def partly_in_prose(readable):
    return lambda request: false_at_once(request) if request.problem.index < readable else PROSE


def test_findings_on_steps_are_withheld_when_under_half_of_the_replies_were_read(
    tmp_path, quick_cli
):
    scripts = {"few": partly_in_prose(14), "half": partly_in_prose(15)}
    for name, script in scripts.items():
        scripted_run(tmp_path / name, {name: script}, **SUMS)
    few, half = (quick_cli("report", name, "--tables", f"{name}-tables").stdout for name in scripts)

    assert "Half of its replies have gone wrong by step 1" in half
    assert "This rests on the 15 of 30 replies in which a step could be checked" in half
    assert "of 15 replies with an error of a known kind" in half and "In 15 more" in half

    assert "gone wrong by" not in few and "Its commonest error" not in few
    assert "We cannot tell how many steps it gets right at depth 2" in few
    assert "checked in only 14 of 30 replies" in few
    assert "We cannot tell which kind of error is commonest. In 16 of 30 replies" in few
    assert "unlocated" not in few + half and "error not located" in few
    assert [(tmp_path / f"{name}-tables/horizon.csv").exists() for name in scripts] == [False, True]


def test_the_share_of_lines_read_and_the_basis_reach_the_json_and_the_api(tmp_path, quick_cli):
    run = scripted_run(tmp_path / "run", {"m": partly_in_prose(1)}, **SUMS | {"problems": 2})
    samples = icl_harness.load_results(run)
    assert samples["basis"].fillna("").tolist() == ["stated", ""]
    assert samples["read_share"].tolist() == [1, 0.5]
    document = json.loads(quick_cli("report", "run", "--json").stdout)
    assert document["cells"][0]["read_share"] == 0.75
    assert document["steps"][0]["replies_with_steps"] == 1


def test_thinking_that_was_mostly_unread_gets_no_rate_of_slips(tmp_path, quick_cli):
    def script(request):
        thinking = "Maybe the 2 matters." if request.problem.index else "2 + 2 = 5"
        return Reply(right(request), thinking=thinking)

    scripted_run(tmp_path / "run", {"m": script}, **SUMS | {"problems": 3})
    printed = quick_cli("report", "run").stdout
    assert "We cannot tell how often its thinking has a false step" in printed
    assert "only 1 of 3 replies" in printed and "has a slip" not in printed


def test_tasks_are_compared_only_at_the_depths_that_they_share(tmp_path, quick_cli):
    def script(request):
        return right(request) if request.cell.task == "preorder" else "No."

    for task, depth in [("preorder", "2-3"), ("inorder", "3-4")]:
        scripted_run(tmp_path / task, {"m": script}, task=task, depth=depth, problems=8, samples=1)
    printed = quick_cli("report", "preorder", "inorder").stdout
    assert "It does best on preorder, and worst on inorder. At depth 3, which its tasks" in printed
    assert "100% of 8 replies on preorder, and in 0% of 8 replies on inorder." in printed


@pytest.mark.parametrize(
    ("share", "text"),
    [(37 / 40, "93%"), (0, "0%"), (1, "100%"), (0.9996, "99.96%"), (0.0002, "0.02%")],
)
def test_a_rate_rounds_as_by_hand_but_never_to_none_or_all(share, text):
    assert percent(share) == text


def test_a_difference_just_off_zero_shows_its_side():
    assert [points(share) for share in (-0.0, 0.003, -0.003, 0.125)] == ["0", "+0.3", "-0.3", "+13"]
