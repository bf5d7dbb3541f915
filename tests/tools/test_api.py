import asyncio
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import icl_harness as icl
from icl_harness.running import scheduler
from tests.support.servers import Server, solver

INORDER = icl.load_task("inorder")
SMALL = {"problems": 4, "samples": 2}


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scheduler, "FIRST_PAUSE", 0.001)


def perfect(request):
    return INORDER.problem(request.input).reference


def test_importing_the_package_imports_nothing_else_and_checking_needs_no_pandas():
    program = """
import sys, icl_harness
assert [name for name in sys.modules if name.startswith("icl_harness.")] == []
icl_harness.load_task, icl_harness.trace_reward
assert not {"pandas", "torch", "openai", "matplotlib", "inspect_ai"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_every_public_name_exists_and_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    assert all(getattr(icl, name).__doc__ and f"`{name}" in page for name in icl.__all__)
    assert not hasattr(icl, "Term")


def test_a_run_asks_the_problems_that_a_task_draws_and_resumes(monkeypatch):
    with Server(solver("succ", notation="natural")) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        for _ in range(2):
            folder = icl.run("succ", range(2, 4), model="gpt-4", notation="natural", **SMALL)
    problems = icl.load_task("succ").problems("2-3", 4, notation="natural")
    samples = icl.load_results(folder)
    assert list(samples["input"][::2]) == [problem.input for problem in problems]
    assert len(server.calls) == len(samples) == 16 and samples["trace_exact"].all()
    assert list(icl.load_results(folder, per="cell")["hit.1"]) == [1, 1]


def test_functions_and_providers_work_inside_a_running_loop():
    both_are_in = threading.Barrier(2, timeout=20)

    class Paired(icl.Provider):
        concurrency = 2

        def complete(self, request):
            both_are_in.wait()
            return icl.Reply("= 1", finish="length", usage=icl.Usage(5, 7))

    async def notebook():
        loop = asyncio.get_running_loop()

        async def bound(request):
            return perfect(request) if asyncio.get_running_loop() is loop else ""

        models = [perfect, Paired(), lambda request: asyncio.sleep(0, "= 5"), "reference"]
        first = icl.run(INORDER, 3, model=models, **SMALL)
        return first, await icl.run_async(INORDER, 3, model=bound, **SMALL)

    samples = icl.load_results(*asyncio.run(notebook()))
    assert samples.groupby("model")["answer_correct"].mean().to_dict() == {
        "custom/perfect": 1,
        "custom/Paired": 0,
        "custom/lambda": 0,
        "reference": 1,
        "custom/bound": 1,
    }
    assert samples["truncated"].sum() == 8 and samples["cost"].isna().sum() == 32


def test_an_edited_function_never_gets_the_old_ones_replies():
    before = icl.run(INORDER, 2, model=lambda request: "= 0", **SMALL)
    after = icl.run(INORDER, 2, model=lambda request: perfect(request), **SMALL)
    assert [icl.load_results(run)["answer_correct"].mean() for run in (before, after)] == [0, 1]


def test_a_failed_call_is_in_no_mean_and_is_asked_again(caplog):
    faults = [ConnectionError("retried at once"), ValueError("boom"), StopIteration(), None]

    def flaky(request):
        if not faults:
            return perfect(request)
        if fault := faults.pop(0):
            raise fault
        return None

    samples = icl.load_results(icl.run(INORDER, 2, model=flaky, out="run", **SMALL))
    assert list(samples["status"]).count("failed") == 3 and samples["answer_correct"].mean() == 1
    assert "boom" in samples["explanation"][0] and "3 samples are missing" in caplog.text
    resumed = icl.load_results(icl.run(INORDER, 2, model=flaky, out="run", **SMALL))
    assert set(resumed["status"]) == {"scored"}


@pytest.mark.parametrize("problems", [1, 20])
def test_a_model_that_never_works_raises_with_its_own_error(problems):
    with pytest.raises(icl.ProviderError) as caught:
        icl.run(INORDER, 2, model=lambda request: 1 / 0, problems=problems)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_interrupting_a_notebook_stops_the_run_and_keeps_its_replies():
    calls = []

    async def interrupted(request):
        calls.append(request)
        if len(calls) == 3:
            os.kill(os.getpid(), signal.SIGINT)
        await asyncio.sleep(0.05)
        return "= 1"

    async def notebook():
        icl.run(INORDER, 2, model=interrupted, concurrency=1, problems=200, out="run")

    loop = asyncio.new_event_loop()
    with pytest.raises(KeyboardInterrupt):
        loop.run_until_complete(notebook())
    loop.close()
    assert 3 <= len(icl.load_results("run")) == len(calls) < 1000


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: INORDER.problems(), "depth"),
        (lambda: INORDER.problems(3, shap="full"), "shap"),
        (lambda: INORDER.problems(3, rules="own"), "own"),
        (lambda: INORDER.problems(3, count=0), "1 or more"),
        (lambda: INORDER.problem("inorder[1 LEAF]"), "cannot be read as a problem"),
        (lambda: INORDER.problem("inorder[LEAF]").check(None), "text"),
        (lambda: INORDER.problem("inorder[LEAF]").check("", "max_tokens"), "finish"),
        (lambda: icl.run(INORDER, 3, model=icl.Provider), "a model is"),
        (lambda: icl.run(INORDER, 3, model=[perfect, perfect]), "same name"),
        (lambda: icl.run(INORDER, 3, model=perfect, budget=1), "price"),
        (lambda: icl.run(INORDER, 3, model="reference", sample=1), "sample"),
        (lambda: icl.load_results("nowhere"), "not a run"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(icl.InputError, match=message):
        mistake()


def test_depths_stay_whole_and_a_kind_that_a_cell_lacks_is_zero():
    folder = icl.run(
        INORDER,
        2,
        model=[lambda _: "No.", "reference"],
        style=["trace", "rules"],
        problems=1,
        samples=1,
    )
    cells = icl.load_results(folder, per="cell")
    assert cells["depth"].dtype == icl.load_results(folder)["depth"].dtype == "Int64"
    assert cells["errors.no_answer"].mean() == 0.25
