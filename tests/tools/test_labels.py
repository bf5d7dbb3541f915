import json

import pytest

import icl_harness
from icl_harness import Reply

SUM = "((8 - 3) + (2 + 4))"


@pytest.fixture
def labelled(quick_cli, tmp_path):
    """The row of a reply to one problem, or None."""

    def label(reply, task="arithmetic", problem=SUM, **flags):
        (tmp_path / "inputs.txt").write_text(problem)
        run = icl_harness.run(task, model=lambda _: reply, inputs="inputs.txt", samples=1, **flags)
        result = quick_cli("export", "--labels", run, status=None)
        assert bool(result.returncode) == ("shows a step that can be labelled" in result.stderr)
        return json.loads(result.stdout or "null")

    return label


def steps_of(row):
    return list(zip(row["completions"], row["labels"], strict=True))


def test_a_row_ends_at_its_first_false_step(labelled):
    row = labelled("Sure!\n\n8 - 3 = 5\nNext:\n2 + 4 = 7\n5 + 7 = 12")
    assert steps_of(row) == [("Sure!\n\n8 - 3 = 5", True), ("Next:\n2 + 4 = 7", False)]
    assert (row["first_error"], row["kind"], row["answer_correct"]) == (1, "miscalculation", False)
    assert row["prompt"].endswith(f"{SUM}\n")


@pytest.mark.parametrize("task", ["inorder", "merge_sort"])
def test_the_reference_is_true_a_line_at_a_time(labelled, task):
    [problem] = icl_harness.load_task(task).problems(3, 1)
    row = labelled(problem.reference, task, problem.input)
    assert steps_of(row) == [(line, True) for line in problem.reference.splitlines()]
    assert (row["first_error"], row["kind"], row["ends_unread"]) == (-1, None, False)


@pytest.mark.parametrize("unread", ["= ???", "= (5 + foo)", "x = y + 3 = 9"])
def test_a_step_that_cannot_be_read_ends_the_row_unlabelled(labelled, unread):
    row = labelled(f"= (5 + (2 + 4))\n{unread}\n5 + 6 = 12")
    assert steps_of(row) == [("= (5 + (2 + 4))", True)]
    assert (row["first_error"], row["ends_unread"]) == (-1, True)


def test_a_line_that_the_token_limit_cut_is_not_labelled(labelled):
    row = labelled(Reply("= (5 + 6)\n= 1", finish="length"))
    assert steps_of(row) == [("= (5 + 6)", True)]


def test_raw_thinking_comes_first_and_a_summary_never(labelled):
    text, true, false = "= (5 + 6)\n= 11", "Hmm. 8 - 3 = 5.", "And 2 + 4 = 7."
    for reply in [Reply(text, thinking=true), f"<think>\n{true}\n</think>\n{text}"]:
        row = labelled(reply)
        assert row["completions"] == [true, *text.splitlines()] and row["thinking_steps"] == 1
    row = labelled(Reply("= 11", thinking=f"{true}\n{false}\nWait, 2 + 4 = 6."))
    assert steps_of(row) == [(true, True), (false, False)] and row["answer_correct"]
    row = labelled(Reply(text, thinking=false, notes={"thinking_is_summary": True}))
    assert steps_of(row) == [(line, True) for line in text.splitlines()]


@pytest.mark.parametrize("reply", ["= 11", "The answer is 12.", "I give up.", ""])
def test_a_reply_with_no_step_has_no_row(labelled, reply):
    assert labelled(reply) is None


def test_the_first_false_step_is_the_verdicts(quick_cli):
    problems = icl_harness.load_task("inorder").problems(4, 5)

    def slipping(request):
        at = [problem.input for problem in problems].index(request.input)
        lines = problems[at].reference.splitlines()
        lines[at] += " 5"
        return "\n".join(lines)

    run = icl_harness.run("inorder", 4, model=slipping, problems=5, samples=1)
    result = quick_cli("export", "--labels", run)
    rows = {row["input"]: row for row in map(json.loads, result.stdout.splitlines())}
    for sample in icl_harness.load_results(run).itertuples():
        row = rows[sample.input]
        assert (row["first_error"], row["kind"]) == (sample.problem, sample.error)
    assert "5 of 5 replies have steps to label. 5 end at a false step" in result.stderr


def test_mistaken_flags_are_refused_and_the_run_is_kept(quick_cli):
    quick_cli("run", "--task", "succ", "--depth", 2, "--model", "reference", "--out", "run")
    for flags, message in [
        ([], "give --task"),
        (["--labels", "none"], "not a run"),
        (["--labels", "run", "--depth", 2], "leave out --depth"),
        (["--labels", "run", "--format", "verl"], "leave out --format"),
        (["--labels", "run", "--out", "run/replies.jsonl"], "the run's own file"),
        (["--labels", "run", "--out", "steps.parquet"], ".jsonl"),
    ]:
        assert message in quick_cli("export", *flags, status=2).stderr
