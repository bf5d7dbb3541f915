import json
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

import icl_harness.training
from icl_harness.training.experiment import View, load_experiment
from icl_harness.training.results import gather, measure

EXPERIMENTS = sorted((Path(icl_harness.training.__file__).parent / "experiments").glob("*.toml"))
SWEEP = """
summary = "A <b>small</b> sweep"
claims = [{ title = "Width helps", where.test = "held out", by = ["width"] }]
plots = [
  { title = "Lines", by = ["size", "width"] },
  { title = "Heatmap", kind = "heatmap", by = ["size", "width", "test"] },
]

[[cpu]]
preset = "succ-small"
set = { data.count = 63, language.pad_to = 8, optimizer.steps = 40, tests.longer.sizes = "7-8" }
vary.width = { "network.width" = [8, 16] }
"""


@pytest.mark.parametrize("scale", ["cpu", "paper"])
@pytest.mark.parametrize("path", EXPERIMENTS, ids=lambda path: path.stem)
def test_every_claim_and_plot_finds_its_rows(path, scale):
    experiment, runs = load_experiment(path), []
    for run in experiment.runs(scale):
        tests = {"held out": run.recipe.data, **run.recipe.tests}
        counts = {"examples": 2, "correct": 1, "one_short": 1, "mse": 1.0}
        rows = [
            {"test": name, "depth": (draw.depths or [None])[-1], "size": size, **counts}
            for name, draw in tests.items()
            for size in draw.sizes or [None]
        ]
        runs.append((run.labels, {"rows": rows}))
    rows = gather(runs)
    assert experiment.claims and experiment.plots
    for view in (*experiment.claims, *experiment.plots):
        assert len(measure(rows, view)) > 1, view.title


def test_the_thesis_grid_has_its_56_models():
    runs = load_experiment(EXPERIMENTS[0].with_name("arithmetic-grid.toml")).runs("paper")
    shapes = {(n.layers, n.heads, n.width) for n in (run.recipe.network for run in runs)}
    assert shapes == {(a, b, 80 * b) for a in range(2, 9) for b in range(1, 9)}
    assert len({run.name for run in runs}) == 56


def test_a_figure_pools_levels_and_then_averages_seeds():
    def seed(number, *counts):
        rows = [{"test": "t", "correct": c, "examples": n, "one_short": 1} for c, n in counts]
        return {"seed": number}, {"rows": rows}

    rows = gather([seed(0, (1, 2), (5, 8)), seed(1, (1, 5))])
    (accuracy,) = measure(rows, View(title="")).to_dict("records")
    assert accuracy == pytest.approx(
        {"test": "t", "value": 0.4, "low": 0.2, "high": 0.6, "seeds": 2, "examples": 7.5}
    )
    assert measure(rows, View(title="", measure="one_short"))["value"][0] == (2 / 4 + 1 / 4) / 2


def kill_a_worker_in_training(folder, killed):
    import psutil

    deadline = time.monotonic() + 120
    while not list(folder.glob("checkpoints/*/.lock")) and time.monotonic() < deadline:
        time.sleep(0.01)
    for child in psutil.Process().children(recursive=True):
        if child.name().startswith("ray::") and any(
            f.path.endswith(".lock") for f in child.open_files()
        ):
            child.kill()
            killed.append(child.pid)
            return


def test_a_sweep_on_ray_survives_a_killed_worker_with_the_same_results(quick_cli, tmp_path):
    (tmp_path / "sweep.toml").write_text(SWEEP)
    here = json.loads(quick_cli("reproduce", "sweep.toml", "--out", "here", "--json").stdout)
    assert [figure["width"] for figure in here["claims"][0]["figures"]] == [8, 16]
    page = (tmp_path / "here/sweep-cpu.html").read_text()
    assert page.count("<svg") == 2
    assert "Width helps" in page and "<b>small" not in page
    killed = []
    killer = threading.Thread(
        target=kill_a_worker_in_training, args=(tmp_path / "ray", killed), daemon=True
    )
    killer.start()
    assert "Width helps" in quick_cli("reproduce", "sweep.toml", "--out", "ray", "--ray").stdout
    assert killed
    there = json.loads((tmp_path / "ray/sweep-cpu.json").read_text())
    for one, other in zip(here["runs"], there["runs"], strict=True):
        assert one["rows"] == other["rows"]
        weights = Path("checkpoints", one["checkpoint"], "model.safetensors")
        assert (tmp_path / "here" / weights).read_bytes() == (
            tmp_path / "ray" / weights
        ).read_bytes()


def test_a_run_on_ray_keeps_to_loopback_and_gives_the_same_replies(
    quick_cli, tmp_path, stepper, monkeypatch
):
    import psutil

    from icl_harness.running.cluster import Cluster

    listening, commands, call = set(), [], Cluster.call

    async def watched_call(*arguments):
        result = await call(*arguments)
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                commands.extend(process.cmdline())
                listening.update(
                    c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"
                )
        return result

    monkeypatch.setattr(Cluster, "call", watched_call)
    command = ["run", "--task", "succ", "--depth", "1-2", "--size", 5, "--shots", 0]
    command += ["--model", f"checkpoint/{stepper}", "--samples", 2]
    quick_cli(*command, "--problems", 4, "--out", "here")
    quick_cli(*command, "--problems", 1, "--out", "ray")
    quick_cli(*command, "--problems", 4, "--out", "ray", "--ray")
    here, there = (
        sorted((r["cell"], r["problem"], r["sample"], r["text"]) for r in map(json.loads, lines))
        for lines in (
            (tmp_path / run / "replies.jsonl").read_text().splitlines() for run in ("here", "ray")
        )
    )
    assert here == there
    assert len(here) == 14
    assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert not [part for part in commands if part.endswith("dashboard.py")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ray", "127.0.0.1:1"], "cannot reach"),
        (["--ray", "nowhere"], "HOST:PORT"),
        (["stray"], "unexpected argument"),
        (["--scale", "huge"], "cpu or paper"),
    ],
)
def test_bad_input_is_refused_before_any_training(quick_cli, tmp_path, flags, message):
    assert message in quick_cli("reproduce", "length", *flags, status=2).stderr
    assert not list(tmp_path.iterdir())
