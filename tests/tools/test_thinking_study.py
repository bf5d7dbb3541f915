"""The study's script, against a server that knows the answers only when it thinks."""

import runpy
from pathlib import Path

import icl_harness
from tests.support.servers import Server, solver

SCRIPT = Path(__file__).parents[2] / "examples/thinking_study.py"
SOLVERS = {"inorder": solver("inorder"), "insert": solver("bst-insert", "calls")}


def right_if_it_thinks(call):
    if call.messages[-1]["role"] == "assistant":
        return " seven" if call.problem.endswith("six") else "= 1"
    if call.body["reasoning_effort"] == "none":
        return "= 1"
    solve = SOLVERS["inorder" if call.problem.startswith("inorder") else "insert"]
    return f"<think>Let me see.</think>{solve(call)}"


def test_one_command_asks_both_modes_the_same_problems_and_plants_errors(tmp_path, quick_cli):
    main = runpy.run_path(str(SCRIPT))["main"]
    main.__globals__["icl_harness"] = quick_cli  # six new processes would take much longer
    with Server(right_if_it_thinks) as server:
        flags = ["--model", "llamacpp/any", "--base-url", f"{server.url}/v1", "--problems", "2"]
        main([*flags, "--samples", "1"])
    study = tmp_path / "runs/thinking-study"
    for task in ("inorder", "bst-insert"):
        on, off = (icl_harness.load_results(study / f"{task}-{mode}") for mode in ("on", "off"))
        assert list(on["input"]) == list(off["input"])
        assert list(on["answer_correct"]) == [True, True]
        assert list(off["answer_correct"]) == [False, False]
    planted = icl_harness.load_results(study / "inorder-planted")
    assert list(planted["outcome"].dropna()) == ["derailed", "derailed"]
    assert (study / "report.html").exists()
