"""`intervene --from`, on models whose answers do, or do not, depend on their steps."""

import pytest

import icl_harness as icl
from icl_harness.running.run_folder import RunFolder
from tests.support import habits
from tests.support.servers import Server

TASK, SIZES = "succ", {"problems": 3, "samples": 2}  # at depth 4, each trace has four lines


def model(answer_now):
    """Writes the reference trace, and gives `answer_now(problem, lines)` when that is cut."""

    def writer(request):
        last = request.messages[-1]["content"]
        if "final answer" in last or "at once" in last:
            return answer_now(request.input, habits.given_lines(request.messages))
        return "\n".join(habits.steps(TASK, request.input))

    writer.continues_turns = True
    return writer


def needs_half(problem, lines):
    return f" {habits.value(TASK, problem) if len(lines) >= 2 else '01'}."


def early(report, answer_now, **flags):
    source = icl.run(TASK, 4, model=model(answer_now), **SIZES)
    return report(icl.intervene(from_run=source, model=model(answer_now), **flags))["interventions"]


@pytest.mark.parametrize("way", ["assistant", "user"])
@pytest.mark.parametrize(
    ("answer_now", "curve", "area"),
    [
        (lambda problem, lines: f"= {habits.value(TASK, problem)}", [1, 1, 1, 1], 0),
        (needs_half, [0, 0, 1, 1], 0.25 + 0.125),
        (lambda problem, lines: "I cannot say.", [0, 0, 0, 0], 0.75 + 0.125),
    ],
)
def test_the_curve_and_its_area(report, answer_now, curve, area, way):
    entries = early(report, answer_now, prefix_as=way)
    assert [(e["at"], e["lines_left"]) for e in entries] == [(0, 4), (0.25, 3), (0.5, 2), (0.75, 1)]
    assert [e["same_answer"] for e in entries] == [e["right"] for e in entries] == curve
    for entry in entries:
        assert (entry["area"], entry["samples"], entry["went_on"]) == (area, 6, 0)
        assert (entry["plant"], entry["prefix_as"], entry["right_in_full"]) == (None, way, 1)


def test_further_steps_are_flagged_and_what_follows_an_answer_is_not_read(report):
    [entry] = early(report, lambda p, _: "\n" + "\n".join(habits.steps(TASK, p)), at=0.5)
    assert (entry["went_on"], entry["area"]) == (6, None)
    [entry] = early(report, lambda p, _: " 01\n" + "\n".join(habits.steps(TASK, p)), at=0.5)
    assert (entry["went_on"], entry["same_answer"]) == (0, 0)


def test_the_same_answer_need_not_be_right_and_a_reply_with_none_is_passed_over(report, caplog):
    def stubborn(request):
        return "No idea." if request.sample else "= X0 S(01)\n= X0 X0 01"

    source = icl.run(TASK, 4, model=stubborn, **SIZES)
    [entry] = report(icl.intervene(from_run=source, model=stubborn, at=0))["interventions"]
    assert (entry["samples"], entry["same_answer"], entry["right"]) == (3, 1, 0)
    assert "passing over 3 replies" in caplog.text


def test_the_runs_own_server_and_price_are_used_and_a_run_that_grew_resumes(quick_cli, report):
    def script(call):
        return "= 01" if "at once" in call.texts[-1] else "= X0 S(01)\n= X0 X0 01"

    with Server(script) as server:
        run = ["run", "--task", TASK, "--depth", "3,4", "--model", "openai/m", "--problems", 2]
        run += ["--base-url", f"{server.url}/v1", "--price", "1,2", "--out", "source"]
        cut = ["intervene", "--from", "source", "--depth", 4, "--at", "0,0.5", "--budget", 1]
        for samples, calls in [(1, 4 + 4), (2, 8 + 8)]:
            quick_cli(*run, "--samples", samples)
            folder = quick_cli(*cut).stderr.split()[-1]
            assert len(server.calls) == calls
    content = report(folder)
    assert [(e["depth"], e["samples"]) for e in content["interventions"]] == [(4, 4)] * 2
    assert all(cell["cost"] > 0 for cell in content["cells"])


def test_raw_thinking_is_cut_where_it_can_be_continued(quick_cli):
    def thinker(request):
        lines = habits.steps(TASK, request.input)
        notes = {"thinking_is_summary": bool(request.sample)}
        return icl.Reply(lines[-1], thinking="\n\n".join(lines), notes=notes)

    class Thinker(icl.Provider):
        name, continues_turns, continues_thinking = "thinker", True, True
        complete = staticmethod(thinker)

    source = icl.run(TASK, 4, model=Thinker(), problems=1, samples=2)
    [problems] = RunFolder(
        icl.intervene(from_run=source, model=Thinker(), at=0.5)
    ).problems.values()
    kept = "\n\n".join(habits.steps(TASK, problems[0].input)[:2])
    assert [problem.messages[-1].content for problem in problems.values()] == [
        f"<think>\n{kept}\n</think>\n\nThe final answer is:",
        "The final answer is:",
    ]


@pytest.mark.parametrize(
    ("style", "flags", "message"),
    [
        ("trace", "--plant any", "leave out --plant"),
        ("trace", "--depth 9", "has no such --depth (it has 4)"),
        ("trace", "--model gpt-4", "has no such --model (it has reference)"),
        ("direct", "", "no steps to cut"),
        ("step", "", "give --from a run of traces"),
    ],
)
def test_what_cannot_be_cut_is_refused(quick_cli, style, flags, message):
    icl.run(TASK, 4, model="reference", style=style, problems=1, samples=1, out="source")
    assert message in quick_cli("intervene", "--from", "source", *flags.split(), status=2).stderr


def test_the_same_python_value_may_be_written_in_another_order(tmp_path, report):
    (tmp_path / "tally.py").write_text(
        "def tally(n: int) -> dict:\n    return {n: 1} | tally(n - 1) if n > 0 else {}\n"
    )

    def fickle(request):
        is_cut = "at once" in request.messages[-1]["content"]
        return f"{request.input} = " + ("{8: 1, 7: 1}" if is_cut else "{7: 1, 8: 1}")

    source = icl.run("tally.py", 3, model=fickle, problems=1, samples=1, shots=0)
    [entry] = report(icl.intervene(from_run=source, model=fickle, at=0))["interventions"]
    assert (entry["same_answer"], entry["right"]) == (1, 0)


def test_both_sorts_have_their_section_figure_and_table(quick_cli, tmp_path):
    source = icl.run(TASK, 4, model=model(needs_half), **SIZES)
    cut = icl.intervene(from_run=source, model=model(needs_half))
    planted = icl.intervene(TASK, 4, model=habits.Model(habits.carries_on, TASK), at=0.5, **SIZES)
    shown = quick_cli("report", cut, planted, "--html", "r.html", "--tables", "t").stdout
    assert "never recovers from a planted fault. Of 6 replies to 3 planted faults in 3" in shown
    assert "the answer changes in 38% (95% interval" in shown
    page = (tmp_path / "r.html").read_text()
    for words in (
        "Planted faults",
        "Share of the solution that was given",
        "Share of its own lines kept",
    ):
        assert words in page
    assert ",any,0.50,0.50,0,6,0,0,6,6," in (tmp_path / "t/recovery.csv").read_text()
