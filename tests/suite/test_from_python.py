"""`icl.score`, for a function and for a model in the middle of training."""

import re

import pytest
import torch

import icl_harness as icl
from icl_harness.problems.cell import SUITE_SEED
from tests.support.climbers import right_up_to
from tests.support.local_models import save_model


def test_numbers_are_flat_and_a_baseline_is_tested(tmp_path):
    before = icl.score(lambda request: right_up_to(1, request.input), out=tmp_path / "before")
    assert (before["score"], before["task_gcd"], before["at_least"]) == (1, 1, 0)
    after = icl.score(lambda _: "= 0", baseline=tmp_path / "before", out=tmp_path / "after")
    assert (after["baseline"], after["is_worse"]) == (1, 1) and after["score"] < 0.5
    assert all(re.fullmatch(r"\w+", name) and type(n) is float for name, n in after.items())


def test_there_is_no_number_for_failed_calls_or_other_settings(tmp_path):
    def broken(request):
        raise KeyError("no weights")

    with pytest.raises(icl.ProviderError, match="no score yet") as raised:
        icl.score(broken, out=tmp_path / "broken")
    assert isinstance(raised.value.__cause__, KeyError)
    with pytest.raises(icl.InputError, match="takes no `shots`"):
        icl.score("reference", shots=2)
    with pytest.raises(icl.InputError, match="would spoil that test"):
        icl.load_task("gcd").problems(3, seed=SUITE_SEED)


def test_a_model_in_memory_replies_as_its_files_do_and_goes_on_training(tmp_path):
    model, tokenizer = save_model(tmp_path / "model", attention_dropout=0.5)
    model.train()
    model.model.embed_tokens.eval()  # as a trainer may leave a frozen part

    def state():
        modules = [(type(m), m.training, len(m._forward_pre_hooks)) for m in model.modules()]
        return modules, model.config._attn_implementation, torch.get_rng_state().tolist()

    found = state()
    numbers = icl.score(model, tokenizer=tokenizer, name="step-5", max_tokens=3, out=tmp_path / "a")
    assert state() == found and numbers["at_least"] == 1
    icl.score(f"hf/{tmp_path / 'model'}", max_tokens=3, out=tmp_path / "b")
    in_memory, from_files = (icl.load_results(tmp_path / name) for name in "ab")
    assert list(in_memory["reply"]) == list(from_files["reply"])
    assert set(in_memory["model"]) == {"custom/step-5"} and in_memory["reply"].nunique() > 1
    tokens = torch.tensor([[7, 8, 9]])
    model(tokens, labels=tokens).loss.backward()
    assert all(weight.grad is not None for weight in model.parameters())
