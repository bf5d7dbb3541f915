"""Planted faults: what is planted, and what is said of models whose habits are known."""

import re
from collections import Counter

import pytest

import icl_harness as icl
from icl_harness.problems.task import load_task
from icl_harness.running.run_folder import RunFolder
from tests.support import habits
from tests.support.faults import RULE_KINDS, TOKEN_KINDS, wrong_lines
from tests.support.servers import Server
from tests.support.tasks import COQ_TASKS

SMALL = {"problems": 6, "samples": 1}
STAIRS = """
def stairs(n: int, first: int) -> int:
    return n + first if n < 2 else stairs(n - 1, first) + 2 * stairs(n - 2, first)

def inputs(rng, size):
    return size, rng.randrange(1, 90)
"""


def problems_of(folder, *, twins=False):
    run = RunFolder(folder)
    cells = (e.settings for e in run.manifest.cells.values())
    chosen = (cell for cell in cells if cell.intervention.is_twin == twins)
    return [(cell, problem) for cell in chosen for problem in run.problems[cell.id].values()]


@pytest.mark.parametrize("way", ["assistant", "user"])
@pytest.mark.parametrize(
    ("habit", "outcome", "went_back", "clean", "fresh"),
    [
        (habits.carries_on, "propagated", 0, 6, 0),
        (habits.repeats_the_lines, "propagated", 0, 6, 0),
        (habits.starts_again, "recovered", 6, 6, 0),
        (habits.ignores_its_trace, "recovered", 0, 6, 0),
        (habits.is_rattled, "derailed", 0, 6, 6),
        (habits.gives_up, "unfinished", 0, 0, 0),
    ],
)
def test_habits_are_told_apart(report, habit, outcome, went_back, clean, fresh, way):
    model = habits.Model(habit, "inorder")
    content = report(icl.intervene("inorder", 4, model=model, at=0.5, prefix_as=way, **SMALL))
    [entry] = content["interventions"]
    assert (entry["at"], entry["plant"], entry["prefix_as"]) == (0.5, "any", way)
    assert +Counter(entry["outcomes"]) == {outcome: 6}
    assert sum(counts[outcome] for counts in entry["by_kind"].values()) == 6
    assert (entry["went_back"], entry["clean"]) == (went_back, {"right": clean, "total": 6})
    assert entry["loss"] == (clean - entry["outcomes"]["recovered"]) / 6
    assert (entry["interval"][0] > 0) == (entry["loss"] == 1)
    assert (entry["fresh_errors"]["planted"], entry["fresh_errors"]["clean"]) == (fresh, 0)
    # The planted line is nowhere counted as the model's error.
    assert [cell["errors"] for cell in content["cells"]] == [{}, {}]
    assert content["steps"] == content["paired"] == []


@pytest.mark.parametrize("name", COQ_TASKS)
def test_only_the_last_line_differs_from_the_twin_and_it_changes_the_answer(tmp_path, name):
    folder = icl.intervene(name, 4, model="reference", at=[0.5, 1], out=tmp_path, **SMALL)
    pairs = list(zip(problems_of(folder), problems_of(folder, twins=True), strict=True))
    assert len(pairs) >= 6
    for (cell, planted), (_, twin) in pairs:
        *earlier, false = planted.messages[-1].content.splitlines()
        reference, at = habits.steps(name, planted.input), cell.intervention.at
        assert twin.messages[-1].content.splitlines() == reference[: len(earlier) + 1]
        assert (planted.input, planted.messages[:-1]) == (twin.input, twin.messages[:-1])
        assert earlier == reference[: len(earlier)]
        assert abs(len(earlier) + 1 - at * len(reference)) <= max(1, len(reference) / 8)
        assert [habits.value(name, false[2:])] == planted.prefix.leads_to != [planted.answer]


@pytest.mark.parametrize(
    ("name", "kind", "at"),
    [("succ", "non_termination", 1), ("succ", "early_stop", 0.5), ("succ", "wrong_case", 0.5)]
    + [("arithmetic", "miscalculation", 0.5)]
    + [("inorder", kind, 0.75) for kind in TOKEN_KINDS],
)
def test_a_fault_is_of_the_kind_that_was_asked_for(tmp_path, name, kind, at):
    folder = icl.intervene(name, 4, model="reference", at=at, plant=kind, out=tmp_path, **SMALL)
    task = load_task(name)
    for _, problem in problems_of(folder):
        lines = [f"= {problem.input}", *problem.prefix.text.split("\n")]
        before, false = (task.read_term(line[2:], task.notation()) for line in lines[-2:])
        due = habits.steps(name, lines[-2][2:])[0]
        wanted, found = (re.findall(r"\d+|LEAF", line) for line in (due, lines[-1]))
        if kind == "miscalculation":
            assert sum(a != b for a, b in zip(wanted, found, strict=True)) == 1
        elif kind == "non_termination":
            assert "S(" in lines[-1] and "S(" not in due
        elif kind in RULE_KINDS:
            assert false in wrong_lines(before, kind)
        else:
            lost, gained = Counter(wanted) - Counter(found), Counter(found) - Counter(wanted)
            assert bool(lost) == (kind in ("token_drop", "token_substitution"))
            assert bool(gained) == (kind in ("token_insert", "token_substitution"))
            assert wanted != found


def follows_the_calls(*, remembers):
    """Works `stairs` out by hand, believing every line that it was given."""

    def model(request):
        given, lines, known = request.messages[-1]["content"].splitlines(), [], {}

        def write(line):
            lines.append(given[len(lines)] if len(lines) < len(given) else line)
            return [int(number) for number in re.findall(r"-?\d+", lines[-1])]

        def solve(n, first, level):
            call, is_given = "  " * level + f"stairs({n}, {first})", len(lines) < len(given)
            n, first, *closed = write(call + f" = {known.get((n, first), n + first)}" * (n < 2))
            if not closed:
                below = (solve(n - step, first, level + 1) for step in (1, 2))
                total = next(below) + 2 * next(below)
                call, is_given = "  " * level + f"stairs({n}, {first})", len(lines) < len(given)
                closed = write(f"{call} = {known.get((n, first), total)}")[2:]
            if remembers and is_given and len(lines) == len(given):
                known[n, first] = closed[0]
            return closed[0]

        solve(*map(int, re.findall(r"\d+", request.input)), 0)
        return "\n".join(lines[len(given) :])

    model.continues_turns = True
    return model


@pytest.mark.parametrize("remembers", [False, True])
def test_a_fault_in_the_calls_of_a_python_function_is_followed(tmp_path, report, remembers):
    (tmp_path / "stairs.py").write_text(STAIRS)
    model, kinds = follows_the_calls(remembers=remembers), ["miscalculation", "early_stop"]
    kinds += ["wrong_subproblem"] * (not remembers)
    folder = icl.intervene("stairs.py", 4, model=model, plant=kinds, at=0.25, **SMALL)
    entries = report(folder)["interventions"]
    assert {(e["style"], e["plant"]) for e in entries} == {("calls", kind) for kind in kinds}
    for entry in entries:
        assert (entry["outcomes"]["propagated"], entry["clean"]["right"]) == (6, 6)
        assert entry["fresh_errors"]["planted"] == 0


@pytest.mark.parametrize("name", ["succ", "inorder", "arithmetic"])
def test_the_reducer_goes_back_in_the_calls_of_a_coq_task(report, name):
    folder = icl.intervene(name, 4, model="reference", style="calls", at=0.6, **SMALL)
    [entry] = report(folder)["interventions"]
    assert (entry["outcomes"]["recovered"], entry["went_back"], entry["loss"]) == (6, 6, 0)


def test_it_is_an_ordinary_run_with_a_dry_run_a_budget_and_resuming(quick_cli, report, tmp_path):
    def script(call):
        problem = re.findall(r"^inorder\[\d.*", call.texts[-1], re.MULTILINE)[0]
        return habits.carries_on("inorder", problem, habits.given_lines(call.body["messages"]))

    command = ["intervene", "--task", "inorder", "--depth", 3, "--model", "gpt-4", "--samples", 1]
    command += ["--at", "25%, .75", "--out", "run", "--concurrency", 1]
    with Server(script) as server:
        dry = quick_cli(*command, "--problems", 3, "--dry-run", env=server.env).stdout
        assert "12 requests" in dry and "Here is the start of the solution" in dry
        assert not server.calls and not (tmp_path / "run").exists()
        quick_cli(*command, "--problems", 3, "--budget", 0.01, status=1)
        assert len(server.calls) < 12
        quick_cli(*command, "--problems", 3)
        shown = quick_cli(*command, "--problems", 4).stdout
        assert len(server.calls) == 16
    assert "never recovers from a planted fault that the user quotes. Of 8 replies" in shown
    assert [(e["at"], e["prefix_as"], e["loss"]) for e in report("run")["interventions"]] == [
        (0.25, "user", 1),
        (0.75, "user", 1),
    ]


def test_a_failed_call_is_no_outcome_and_the_two_ways_are_never_pooled(report, quick_cli):
    def flaky(request):
        if request.sample and request.messages[-1]["role"] == "user":
            raise ValueError("no reply")
        return habits.carries_on("succ", request.input, habits.given_lines(request.messages))

    flaky.continues_turns, ways = True, ["assistant", "user"]
    folder = icl.intervene("succ", 4, model=flaky, at=0.5, prefix_as=ways, problems=2, samples=2)
    entries = report(folder)["interventions"]
    assert [(sum(e["outcomes"].values()), e["failed"]) for e in entries] == [(4, 0), (2, 2)]
    shown = quick_cli("report", folder).stdout
    assert re.findall(r"the fault reaches the answer in (\d)", shown) == ["4", "2"]
    samples = icl.load_results(folder).query("status == 'scored'")
    assert set(samples[~samples["is_twin"]]["outcome"]) == {"propagated"}
    assert samples[samples["is_twin"]]["answer_correct"].all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--at 1.5", "--at: `1.5` is no share from 0 to 1"),
        ("--at half", "--at: `half` is no share"),
        ("--plant typo", "--plant: give any or one of non_termination"),
        ("--prefix-as system", "--prefix-as: give assistant or user"),
        ("--style direct", "use --style trace or calls"),
        ("--plant miscalculation", "give --plant one of wrong_order, token_drop"),
    ],
)
def test_what_cannot_be_planted_is_refused_with_the_fix(quick_cli, tmp_path, flags, message):
    command = ("intervene", "--task", "inorder", "--depth", 3, "--model", "reference")
    assert message in quick_cli(*command, *flags.split(), status=2).stderr
    assert not (tmp_path / "runs").exists()


def test_a_place_that_cannot_take_the_fault_is_skipped_with_a_note(quick_cli, report):
    flags = ["--task", "succ", "--depth", 4, "--plant", "non_termination", "--at", "0.25,1"]
    said = quick_cli("intervene", *flags, "--model", "reference", "--problems", 2, "--out", "run")
    assert "skipping non_termination at 0.25" in said.stderr
    assert [entry["at"] for entry in report("run")["interventions"]] == [1]
    assert "whole replies" in quick_cli("sheet", "export", "run", "s.csv", status=2).stderr
