import json

import pytest

from icl_harness.problems.task import load_task
from tests.support.pages import packed_text
from tests.support.servers import Error, solver


def prompt_of(quick_cli, *flags):
    return quick_cli("run", "--style", "rules", "--model", "reference", "--dry-run", *flags).stdout


def test_the_prompt_has_examples_and_gives_nothing_away(quick_cli):
    prompt = prompt_of(quick_cli, "--task", "succ", "--examples", "sequential", "--shots", 3)
    assert "Examples:\nS(01) = X0 01\nS(X0 01) = X1 01\nS(X1 01) = X0 X0 01\n" in prompt
    assert not any(word in prompt for word in ("successor", "binary", "S(p)", "Hint"))
    assert (
        "5 requests: 1 problem in 1 cell" in prompt
    )  # the smallest inputs can be drawn in one way only


def test_hints_traces_and_symbols_change_the_prompt(quick_cli):
    flags = ("--task", "succ", "--examples", "sequential", "--shots", 3, "--symbols", "permuted")
    prompt = prompt_of(quick_cli, *flags, "--hints", "both", "--traces", "shown")
    assert "f(b c)\n= a f(c)\n= a a c\n" in prompt
    assert "it takes 3 rules" in prompt and "the left-hand side" in prompt


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--task", "arithmetic", "--style", "rules"), "no Fixpoint"),
        (("--task", "succ", "--style", "rules", "--shots", 0), "raise --shots"),
        (("--task", "succ", "--depth", 2, "--hints", "count"), "--style rules"),
        (("--task", "succ", "--rules", "own"), "give --depth"),
        (("--task", "succ", "--rules", "own", "--style", "rules"), "add --style trace"),
    ],
)
def test_options_that_cannot_work_are_refused(quick_cli, flags, message):
    assert message in quick_cli("run", "--model", "reference", *flags, status=2).stderr


def test_depths_do_not_multiply_a_rules_cell(quick_cli, report):
    styles = ("--style", "rules", "--style", "direct", "--depth", "2-3", "--problems", 2)
    quick_cli("run", "--task", "mirror", *styles, "--model", "reference", "--out", "run")
    cells = report()["cells"]
    assert [(c["style"], c["depth"]) for c in cells] == [
        ("rules", None),
        ("direct", 2),
        ("direct", 3),
    ]
    assert (cells[0]["rule_accuracy"], cells[0]["graded"]) == (1, 10)


def test_accuracy_is_over_the_graded_replies(ask, report, replies, quick_cli, tmp_path):
    script = [*replies, replies[1], Error(400, "too long")]
    flags = ("--style", "rules", "--problems", 5, "--samples", 1, "--concurrency", 1)
    calls = ask(lambda call: script[call.number % 5], *flags, status=1)
    assert len({call.prompt for call in calls}) == 5
    [cell] = report()["cells"]
    assert cell["rule_accuracy"] == pytest.approx(1 / 3) == cell["hit"]["1"]
    assert (cell["graded"], cell["ungraded"], cell["failed"]) == (3, 1, 1)
    assert (cell["errors"], cell["holds_to_depth"]) == ({"wrong_value": 2}, {"1": 2})
    assert cell["rule_faults"]["not_recursive"] == cell["rule_faults"]["contradicts_examples"] == 2
    assert "On `S(X1 01)` the rules give `X0 01`" in quick_cli("report", "run").stdout
    quick_cli("report", "run", "--html", "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Rule accuracy" in page and "rules needs_review" in packed_text(tmp_path / "page.html")


def by_wrong_rules(problem):
    """What `S(X1 p) = X0 p` makes of a problem that starts with X1."""
    return "= X0 " + problem.removeprefix("S(X1 ").removesuffix(")")


OWN = ("--rules", "own", "--depth", 4, "--problems", 2, "--samples", 2)
SOLVE = solver("succ")


@pytest.mark.parametrize(
    ("rules", "apply", "outcome", "hit"),
    [
        (0, SOLVE, "right_followed", 1),
        (0, lambda call: by_wrong_rules(call.problem), "right_not_followed", 0),
        (1, lambda call: by_wrong_rules(call.problem), "wrong_followed", 0),
        (1, SOLVE, "wrong_not_followed", 1),
        ("S(01) = X0 01\nS(X1 p) = S(X1 p)", SOLVE, "wrong_not_runnable", 1),
        (2, SOLVE, "ungraded", 1),
    ],
)
def test_wrong_rules_are_told_from_rules_not_followed(
    ask, report, replies, rules, apply, outcome, hit
):
    stated = rules if isinstance(rules, str) else replies[rules]
    calls = ask(lambda call: apply(call) if len(call.body["messages"]) > 1 else stated, *OWN)
    assert [len(call.body["messages"]) for call in calls] == [1, 1, 3, 3, 3, 3]
    assert all(stated in json.dumps(c.body["messages"][1]).replace("\\n", "\n") for c in calls[2:])
    _, cell = report()["cells"]
    assert {name: count for name, count in cell["own_rules"].items() if count} == {outcome: 4}
    assert cell["hit"]["1"] == hit


def test_own_rules_resume_without_asking_twice(ask, report, replies, tmp_path):
    def script(call):
        return (
            SOLVE(call)
            if len(call.body["messages"]) > 1
            else f"<think>a secret</think>{replies[0]}"
        )

    flags = (*OWN, "--concurrency", 1)

    def refusing(call):
        is_later_rules = call.number > 0 and len(call.body["messages"]) == 1
        return Error(400, "no") if is_later_rules else script(call)

    first = ask(refusing, *flags, status=1)
    second = ask(script, *flags)
    assert len(first) + len(second) == 2 + 4 + 2  # the second rules are refused in both stages
    assert ask(script, *flags) == []
    assert len(ask(script, *flags, "--problems", 3)) == 1 + 2
    assert report()["cells"][1]["own_rules"]["right_followed"] == 6
    assert "a secret" not in (tmp_path / "run" / "problems.jsonl").read_text()


def test_rules_that_come_at_the_second_try_are_applied_too(ask, report, replies):
    def script(call):
        if call.number == 1:
            return Error(400, "no")
        return SOLVE(call) if len(call.body["messages"]) > 1 else replies[0]

    assert len(ask(script, *OWN, "--concurrency", 1)) == 2 + 4 + 1
    assert report()["cells"][1]["samples"] == 4


def test_a_problem_for_own_rules_is_not_among_its_examples(quick_cli, tmp_path):
    flags = ("--rules", "own", "--depth", 2, "--problems", 12, "--samples", 1, "--traces", "shown")
    quick_cli("run", "--task", "succ", *flags, "--model", "reference", "--out", "run")
    lines = (tmp_path / "run" / "problems.jsonl").read_text().splitlines()
    applying = [row for row in map(json.loads, lines) if len(row["messages"]) == 3]
    assert len({row["input"] for row in applying}) == 12
    assert not any(row["input"] in row["messages"][0]["content"] for row in applying)
    assert applying[0]["messages"][1]["content"].count("=") == len(load_task("succ").rules)
