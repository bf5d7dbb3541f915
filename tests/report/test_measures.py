"""The figures that the report adds to Hit@k, on cases small enough to work out by hand."""

import json
from random import Random

import pytest

from icl_harness.providers.base import ProviderError
from icl_harness.results.estimates import difference_interval
from icl_harness.results.labels import label_cells
from icl_harness.results.metrics import load_results
from icl_harness.results.steps import error_rate
from tests.support.scripted import right, scripted_run

SUCC = {"task": "succ", "depth": 4, "problems": 4, "samples": 1}


def slipping(at, recovers=()):
    """The trace of problem i has a token too many at step `at[i]`, if that is given."""

    def script(request):
        lines, index = right(request).split("\n"), request.problem.index
        if at.get(index) == "fails":
            raise ProviderError("no reply")
        if index in at:
            for step in range(at[index] - 1, at[index] if index in recovers else len(lines)):
                lines[step] = lines[step].replace("= ", "= X0 ")
        return "\n".join(lines)

    return script


def report(quick_cli, *runs):
    return json.loads(quick_cli("report", *runs, "--json").stdout)


def test_steps_after_the_first_false_one_are_not_in_the_denominator(tmp_path, quick_cli):
    run = scripted_run(tmp_path / "run", {"m": slipping({0: 1, 1: 3}, recovers=[1])}, **SUCC)
    [steps] = report(quick_cli, run)["steps"]
    assert (steps["error_per_step"]["events"], steps["error_per_step"]["total"]) == (
        2,
        1 + 3 + 4 + 4,
    )
    assert (steps["hidden_errors"]["events"], steps["hidden_errors"]["total"]) == (1, 3)
    assert steps["first_error_at"] == {"1": 1, "3": 1}
    [cell] = label_cells([load_results(run)])
    at_each = [error_rate(cell.samples, step, step)[:2] for step in range(1, 5)]
    assert at_each == [(1, 4), (0, 3), (1, 3), (0, 2)]
    assert error_rate(cell.samples, 5, 5) is None


def test_repeating_a_reply_does_not_narrow_the_interval_of_a_step(tmp_path, quick_cli):
    runs = [
        scripted_run(tmp_path / f"{n}", {"m": slipping({0: 2})}, **SUCC | {"samples": n})
        for n in (1, 6)
    ]
    once, often = (steps["error_per_step"] for steps in report(quick_cli, *runs)["steps"])
    assert (often["total"], often["interval"]) == (6 * once["total"], once["interval"])


def test_pairs_are_the_problems_that_both_models_answered(tmp_path, quick_cli):
    flags = SUCC | {"depth": "4,5"}
    one = scripted_run(tmp_path / "a", {"a": slipping({0: 1})}, **flags | {"problems": 6})
    other = scripted_run(tmp_path / "b", {"b": slipping({0: 1, 1: 2, 3: "fails"})}, **flags)
    paired = report(quick_cli, one, other)["paired"]
    assert [(p["depths"], p["problems"]["1"]) for p in paired] == [([4], 3), ([5], 3), ([4, 5], 6)]
    for pair in paired:
        assert (pair["first"]["model"], pair["second"]["model"]) == ("a", "b")
        assert pair["difference"]["1"] == pytest.approx(1 / 3)
    assert paired[2]["interval"]["1"] == list(difference_interval([0, 1, 0] * 2))
    assert "+33 [-21, +71]" in quick_cli("report", one, other).stdout


def test_other_problems_are_not_paired_and_a_run_is_not_paired_with_itself(tmp_path, quick_cli):
    trees = {"task": "inorder", "depth": 2, "problems": 2, "samples": 1}
    one = scripted_run(tmp_path / "a", {"a": right}, **trees)
    other = scripted_run(tmp_path / "b", {"b": right}, **trees, seed=1)
    content = report(quick_cli, one, other, "a")
    assert (len(content["cells"]), content["paired"]) == (2, [])


def test_runs_with_other_templates_are_compared_with_a_warning(tmp_path, quick_cli):
    (tmp_path / "trace.jinja").write_text('{% call message("user") %}{{ problem }}{% endcall %}')
    scripted_run(tmp_path / "a", {"a": right}, **SUCC)
    scripted_run(tmp_path / "b", {"b": right}, **SUCC, prompts=tmp_path)
    assert "different texts of the template trace.jinja" in quick_cli("report", "a", "b").stderr
    assert quick_cli("report", "a").stderr == ""


def test_cells_are_named_by_what_differs(tmp_path):
    def series(*runs):
        folders = [
            scripted_run(tmp_path / name, {model: right}, **SUCC | {"problems": 1} | flags)
            for name, model, flags in runs
        ]
        return [cell.series for cell in label_cells(list(map(load_results, folders)))]

    plain = ("plain", "hf/org/small", {})
    assert series(plain, ("tree", "hf/org/small", {"task": "inorder"})) == ["small", "small"]
    assert series(plain, ("two", "hf/org/small", {"shots": 2})) == [
        "small, shots 10",
        "small, shots 2",
    ]
    assert series(plain, ("fork", "hf/fork/small", {})) == ["hf/org/small", "hf/fork/small"]
    assert series(plain, ("again", "hf/org/small", {}))[1] == f"small, run {tmp_path / 'again'}"


def test_the_interval_of_a_difference_is_bonett_and_prices():
    # 7 wins and 2 losses in 20 become 8 and 3 in 22: 5/22 ± 1.96 sqrt((11/22 - (5/22)²) / 22).
    assert difference_interval([1] * 7 + [-1] * 2 + [0] * 11) == pytest.approx(
        (-0.05252, 0.50707), abs=1e-4
    )
    low, high = difference_interval([0] * 20)
    assert low == -high < -0.1


@pytest.mark.parametrize(("problems", "samples"), [(6, 5), (20, 1), (20, 5), (100, 1)])
@pytest.mark.parametrize(("first", "second"), [(0.5, 0.5), (0.9, 0.6), (1.0, 0.95), (0.95, 0.1)])
def test_the_interval_of_a_difference_covers_the_truth(problems, samples, first, second):
    random = Random(f"{problems}/{samples}/{first}")

    def hit(rate):
        return sum(random.random() < rate for _ in range(samples)) / samples

    trials = (
        difference_interval([hit(first) - hit(second) for _ in range(problems)]) for _ in range(400)
    )
    assert sum(low <= first - second <= high for low, high in trials) >= 0.92 * 400


def test_a_curve_is_not_renamed_by_rules_cells_or_by_another_models_repeat(tmp_path):
    def run(name, model, **grid):
        scripts = {model: lambda _: "No idea."}
        return load_results(
            scripted_run(tmp_path / name, scripts, task="inorder", problems=1, samples=1, **grid)
        )

    runs = [
        run("a", "m", depth=2, style=["trace", "rules"]),
        run("b", "m", depth=3),
        *(run(name, "twice", depth=2) for name in "cd"),
    ]
    repeats = {f"twice, run {tmp_path / name}" for name in "cd"}
    assert {cell.series for cell in label_cells(runs)} == {"m", *repeats}
