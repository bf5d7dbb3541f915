"""Thinking, in the JSON, the terminal and the table of samples."""

import json

import icl_harness
from icl_harness.records import Reply
from tests.support.scripted import right, scripted_run
from tests.support.thinking import SUMS, thinking_in_four_ways


def cell_of(quick_cli):
    [cell] = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    return cell


def test_slips_their_corrections_and_the_first_right_answer_are_counted(tmp_path, quick_cli):
    run = scripted_run(tmp_path / "run", {"m": thinking_in_four_ways}, **SUMS)
    thinking = cell_of(quick_cli)["thinking"]
    counts = ["replies", "slips", "corrected", "right", "right_after_slip", "answered"]
    assert [thinking[name] for name in counts] == [4, 3, 1, 3, 2, 2]
    assert (thinking["errors"], thinking["is_summary"]) == ({"miscalculation": 3}, False)
    assert thinking["answer_line"] == 2 and 0 < thinking["after_answer"] < 1

    printed = quick_cli("report", "run").stdout
    assert "has a slip (a false step) in 3 of 4 replies (75%). It corrects the slip in 1" in printed
    assert "in its thinking is miscalculation" in printed and "line 1 of this thinking" in printed
    assert "Replies with a slip" in printed

    samples = icl_harness.load_results(run)
    assert samples["thinking_error_line"].fillna(0).tolist() == [0, 1, 1, 1]
    assert samples["thinking_answer_line"].fillna(0).tolist() == [1, 3, 0, 0]
    assert samples["thinking_corrected"].mean() == 1 / 3
    assert samples["thinking"].str.contains("=").all()


def test_summaries_are_labelled_and_never_pooled_with_raw_thinking(tmp_path, quick_cli):
    def script(request):
        reply = thinking_in_four_ways(request)
        notes = {"thinking_is_summary": request.problem.index in (1, 2)}
        return Reply(reply.text, thinking=reply.thinking, notes=notes)

    scripted_run(tmp_path / "run", {"m": script}, **SUMS)
    raw = cell_of(quick_cli)["thinking"]
    figures = [(t["is_summary"], t["replies"], t["slips"]) for t in (raw, raw["summaries"])]
    assert figures == [(False, 2, 1), (True, 2, 2)]
    result = quick_cli("report", "run")
    assert (
        "The summary of its thinking has a slip (a false step) in 2 of 2 replies" in result.stdout
    )
    assert "Its thinking has a slip (a false step) in 1 of 2 replies" in result.stdout
    assert "only a summary" in result.stderr


def test_thinking_that_is_missing_or_is_all_there_is_gets_a_warning(tmp_path, quick_cli):
    scripts = {"silent": right, "parser": lambda request: Reply("", thinking=right(request))}
    scripted_run(tmp_path / "run", scripts, **SUMS, effort="high")
    result = quick_cli("report", "run", "--json")
    assert [c["thinking"] is None for c in json.loads(result.stdout)["cells"]] == [True, False]
    silent, parser = result.stderr.splitlines()
    assert silent.startswith("warning: silent") and "Thinking was asked for at depth 1" in silent
    assert parser.startswith("warning: parser") and "In 4 of them there is only" in parser


def test_a_reply_that_shows_no_step_gets_no_step_rate(tmp_path, quick_cli):
    def script(request):
        return f"The answer is {request.problem.answer}{'1' * request.problem.index}."

    scripted_run(tmp_path / "run", {"m": script}, **SUMS | {"depth": 3})
    [steps] = json.loads(quick_cli("report", "run", "--json", "--tables", "out").stdout)["steps"]
    assert (steps["error_per_step"], steps["hidden_errors"]) == (None, None)
    assert "m,4,0,,,,,,,,,," in (tmp_path / "out/steps-by-cell.csv").read_text()
