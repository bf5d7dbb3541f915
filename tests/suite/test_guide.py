import re
import shlex
from pathlib import Path
from types import SimpleNamespace

from icl_harness.pages.page import Section, render_page
from icl_harness.reporting.scores.part import score_blocks
from icl_harness.results.labels import label_cells
from icl_harness.results.metrics import load_results
from tests.support.climbers import right_up_to
from tests.support.local_models import save_model
from tests.support.servers import Server

GUIDE = (Path(__file__).parents[2] / "docs/guides/score.md").read_text().replace("\\\n", "")


def test_every_command_of_the_guide_runs(quick_cli, tmp_path):
    """Against mocks that break sooner than the guide's, so that they take fewer calls."""
    guide = GUIDE.replace(" --html scores.html", "")  # the whole page is slow to draw
    commands = re.findall(r"```sh\nicl-harness (.*?)```", guide, re.S)
    with Server(lambda call: right_up_to(int(call.model == "step-4000"), call.problem)) as server:
        dry, *others = (quick_cli(*shlex.split(c), status=None, env=server.env) for c in commands)
    assert "64 to 448 calls" in dry.stdout and "The most: $" in dry.stdout
    assert [result.returncode for result in others] == [0, 3, 0, 0]
    assert server.count == 128 + 4 * 64
    cells = label_cells([load_results(tmp_path / "runs" / name) for name in ("best", "latest")])
    page = render_page("Scores", [Section("Score", score_blocks(cells))])
    assert "score of vllm/step-N" in page and "depth=1&amp;answer=right" in page


def test_the_callback_logs_a_score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logged, callbacks = [], []
    trainer = SimpleNamespace(log=logged.append, add_callback=callbacks.append, train=lambda: None)
    exec(re.search(r"```python\n(.*?)```", GUIDE, re.S)[1], {"trainer": trainer})
    model, tokenizer = save_model(tmp_path / "model", max_position_embeddings=64)
    state = SimpleNamespace(global_step=7, is_world_process_zero=True)
    callbacks[0].on_save(None, state, None, model=model, processing_class=tokenizer)
    [numbers] = logged
    # No prompt fits this model's window, which is no failed call.
    assert (numbers["recursion/score"], numbers["recursion/at_least"]) == (0, 1)
    assert len(list(tmp_path.glob("runs/score-step-7-*"))) == 1
