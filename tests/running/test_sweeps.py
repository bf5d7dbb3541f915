"""What a sweep asks: the same problems at every level, with the examples that its flags name."""

import json
from pathlib import Path

import pytest

import icl_harness as icl
from icl_harness.checking.styles import check_reply
from icl_harness.problems.examples import shown_by
from icl_harness.running.config import read_spec
from icl_harness.running.planning import make_plan
from icl_harness.running.run_writer import RunWriter
from icl_harness.running.spec import RunSpec
from tests.support.servers import Error, Server, solver

CONFIGS = sorted((Path(__file__).parents[2] / "examples/sweeps").glob("*.toml"))


def plan_of(task="inorder", depth=3, problems=3, **flags):
    return make_plan(RunSpec(task=task, depth=depth, problems=problems, model="reference", **flags))


def term(plan, cell, text):
    task = plan.tasks[cell.task]
    return task.notation_for(cell).parse(text.splitlines()[-1], task.sort)


def examples(plan, cell, index=0):
    """Each example that one prompt shows, with its solution."""
    texts = [message.content for message in plan.problems[cell][index].messages]
    turns = zip(texts[:-1:2], texts[1::2], strict=True)
    return [(term(plan, cell, asked), solution) for asked, solution in turns]


def test_every_variant_asks_the_default_problems_and_shows_none_of_them():
    """`succ` has so few shallow problems that examples and problems often meet."""
    default = plan_of("succ", 2, 20)
    [(cell, problems)] = default.problems.items()
    expected = [term(default, cell, problem.input) for problem in problems]
    variants = [
        {"shots": [0, 1, 12], "example_seed": "0-1"},
        {"symbols": ["original", "permuted"], "notation": "reverse,natural"},
        {"rules": ["shown", "hidden"], "examples": ["random", "sequential"]},
        {"example_depth": "1,3", "example_faults": [0, 1], "shots": 2},
    ]
    for flags, count in zip(variants, [5, 4, 4, 4], strict=True):
        plan = plan_of("succ", 2, 20, **flags)
        assert len(plan.problems) == count
        for cell, problems in plan.problems.items():
            assert [term(plan, cell, problem.input) for problem in problems] == expected
            for index, problem in enumerate(expected):
                assert problem not in shown_by(*(shown for shown, _ in examples(plan, cell, index)))


def test_the_examples_have_the_depth_the_order_and_the_draw_that_were_asked_for():
    def depths(plan):
        depth_of = plan.tasks["inorder"].sampler().depth_of
        return [[depth_of(shown) for shown, _ in examples(plan, cell)] for cell in plan.problems]

    assert depths(plan_of(example_depth="1,4")) == [[1] * 3, [4] * 3]
    ordered = plan_of(shots=4, example_order=["drawn", "easy-first", "hard-first"])
    assert depths(ordered) == [[1, 2, 3, 1], [1, 1, 2, 3], [3, 2, 1, 1]]
    assert len({frozenset(examples(ordered, cell)) for cell in ordered.problems}) == 1
    drawn = plan_of(shots=[2, 4], example_seed="0-1")
    two, other_two, four, _ = (examples(drawn, cell) for cell in drawn.problems)
    assert four[:2] == two and set(two).isdisjoint(other_two)


@pytest.mark.parametrize(
    ("task", "style", "kind"),
    [
        ("inorder", "trace", "wrong_order"),
        ("inorder", "calls", "early_stop"),
        ("inorder", "calls", "wrong_subproblem"),
        ("inorder", "direct", "token_drop"),
        ("succ", "step", "token_insert"),
        ("add", "calls", "non_termination"),
        ("gcd", "calls", "same"),
    ],
)
def test_a_share_of_the_examples_has_a_fault_that_reaches_its_answer(task, style, kind):
    flags = {"shots": 4, "example_faults": "0,25%,1", "example_fault": kind}
    plan = plan_of(task, 5, 1, style=style, **flags)
    for cell, count in zip(plan.problems, [0, 1, 4], strict=True):
        notation = plan.tasks[task].notation()
        verdicts = [check_reply(*shown, notation, style) for shown in examples(plan, cell)]
        faulty = [verdict for verdict in verdicts if verdict.error]
        assert (len(verdicts), len(faulty)) == (4, count)
        assert all(verdict.answer and not verdict.answer_correct for verdict in faulty)
        assert {verdict.error.kind for verdict in faulty} == plan.example_faults[cell]
    assert len(plan.example_faults[cell]) == 1 and kind in (*plan.example_faults[cell], "same")


def test_a_stored_cell_keeps_the_problems_that_its_own_examples_left(quick_cli, tmp_path):
    """In 0.1, this prompt's examples hid 2 of the 5 problems that it would get today."""
    flags = {"task": "boolean", "depth": 1, "shots": 8, "problems": 9, "samples": 1}
    plan = make_plan(RunSpec(model="reference", out="old", **flags))
    [cell] = plan.with_own_problems = set(plan.problems)
    plan.draw_again(cell, 9)
    with RunWriter(plan.folder) as writer:
        writer.record_plan(plan)
    manifest = tmp_path / "old/run.json"
    manifest.write_text(manifest.read_text().replace('"shares_problems": true,', ""))
    command = ["run", "--model", "reference", *(f"--{name}={v}" for name, v in flags.items())]
    for folder, count in [("old", 3), ("new", 5)]:
        said = quick_cli(*command, "--out", folder).stderr
        assert said.count("distinct") == 1 and f"only {count} distinct" in said
        assert len(icl.load_results(folder)) == count


def test_own_inputs_are_asked_in_each_notation(tmp_path):
    (tmp_path / "inputs.txt").write_text("S(01 X0 X1)\n")
    plan = plan_of("succ", None, inputs=tmp_path / "inputs.txt", notation=["natural", "reverse"])
    assert [problems[0].input for problems in plan.problems.values()] == [
        "S(01 X0 X1)",
        "S(X1 X0 01)",
    ]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_a_shipped_design_is_planned_whole(config):
    flags = {"task": ["arithmetic"], "model": ["reference"], "problems": 1, "example_seed": 1}
    plan = make_plan(read_spec(config, flags))
    assert len(plan.problems) >= 3 and not plan.warnings


def test_a_level_with_too_few_examples_is_skipped_with_a_note():
    plan = plan_of("succ", 4, 1, shots=[2, 50], example_depth=1)
    assert [cell.shots for cell in plan.problems] == [2]
    assert "shots 50, because succ has only" in plan.warnings[0]


def test_a_flag_that_would_change_nothing_or_cannot_be_met_is_refused(quick_cli):
    for flags, fix in [
        (["--example-fault", "token_drop"], "add --example-faults 1"),
        (["--example-faults", 2], "no share from 0 to 1"),
        (["--example-faults", 1, "--example-fault", "wrong_case"], "one of token_drop"),
        (["--example-seed", "0-2", "--shots", 0], "needs examples"),
        (["--example-seed", 1, "--rules", "own"], "leave it out"),
        (["--example-depth", 2, "--examples", "sequential"], "leave out either"),
        (["--example-order", "random"], "easy-first or hard-first"),
        (["--shots", "2,048"], "write 2048"),
        (["--shots", "0-9999", "--example-seed", "0-9"], "give --shots fewer"),
    ]:
        command = ["run", "--task", "inorder", "--depth", 3, "--model", "reference", *flags]
        assert fix in quick_cli(*command, status=2).stderr
    with pytest.raises(icl.InputError, match="one value of --shots"):
        icl.load_task("inorder").problems(3, shots=[0, 4])


def test_a_prompt_that_cannot_fit_is_skipped_and_never_scored(quick_cli):
    solve = solver("inorder")
    refusal = Error(400, "This request is past the model's context length", "invalid_request_error")
    command = ["run", "--task", "inorder", "--depth", 3, "--problems", 2, "--samples", 1]
    with Server(lambda call: refusal if len(call.prompt) > 9000 else solve(call)) as server:
        for model, calls, note in [("gpt-4", 2, "window of 8,192"), ("openai/own", 6, "too long")]:
            flags = ["--shots", "2,200", "--model", model, "--out", model]
            said = quick_cli(*command, *flags, env=server.env).stderr
            assert "shots 200" in said and note in said and server.count == calls
            cells = json.loads(quick_cli("report", model, "--json").stdout)["cells"]
            assert [(cell["samples"], cell["hit"]) for cell in cells] == [(2, {"1": 1}), (0, {})]
