import re
from pathlib import Path
from types import SimpleNamespace

from tests.support.local_models import save_model

GUIDE = (Path(__file__).parents[2] / "docs/guides/score.md").read_text().replace("\\\n", "")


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
