"""The terminal's summary of a large run."""

from tests.support.scripted import right, scripted_run


def test_a_large_report_fits_two_screens_and_full_shows_the_rest(quick_cli, tmp_path):
    def up_to(depth):
        return lambda request: right(request) if request.cell.depth <= depth else "I cannot say."

    models = {f"vllm/step-{depth}": up_to(depth) for depth in (2, 3, 4, 5)}
    settings = {"task": ["reverse", "succ"], "depth": "2-5", "problems": 1, "samples": 1}
    scripted_run(tmp_path / "large", models, **settings)
    brief, whole = (quick_cli("report", "large", *flag) for flag in ([], ["--full"]))
    assert len((brief.stdout + brief.stderr).splitlines()) < 60 < 100 < whole.stdout.count("\n")
    rows = [line.split() for line in brief.stdout.splitlines()]
    assert ["succ", "step-3", "no_answer", "100%", "100%", "0%", "0%"] in rows
    assert "icl-harness report large --full" in brief.stdout and "--full" not in whole.stdout
