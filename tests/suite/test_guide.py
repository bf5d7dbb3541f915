import re
import shlex
from pathlib import Path
from types import SimpleNamespace

from tests.support.climbers import right_up_to
from tests.support.local_models import save_model
from tests.support.servers import Server

GUIDE = (Path(__file__).parents[2] / "docs/guides/score.md").read_text().replace("\\\n", "")


def test_every_command_of_the_guide_runs(quick_cli, tmp_path):
    """Against mocks that break sooner than the guide's, so that they take fewer calls."""
    commands = re.findall(r"```sh\nicl-harness (.*?)```", GUIDE, re.S)
    with Server(lambda call: right_up_to(int(call.model == "step-4000"), call.problem)) as server:
        dry, *others = (quick_cli(*shlex.split(c), status=None, env=server.env) for c in commands)
    assert "64 to 448 calls" in dry.stdout and "The most: $" in dry.stdout
    assert [result.returncode for result in others] == [0, 3, 0, 0]
    assert server.count == 128 + 4 * 64
    assert "score of vllm/step-N" in (tmp_path / "scores.html").read_text()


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
