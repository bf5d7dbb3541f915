import sys

import torch

from icl_harness.networks.card import Architecture
from icl_harness.networks.transformer import Transformer
from icl_harness.training.batches import Batch
from icl_harness.training.learner import Learner
from icl_harness.training.recipe import Optimizer


def test_an_idle_units_momentum_ends_at_zero_and_not_in_slow_denormals():
    network = Transformer(Architecture(kind="encoder", pooled=True, layers=1, width=8), 5)
    learner = Learner(network, Optimizer(muon=True, precision="float32"))
    idle = Batch(torch.tensor([[4]]), torch.tensor([[4]]), torch.zeros(1))
    learner.learn(idle, 0)
    smallest = torch.finfo(torch.float32).tiny
    learner.restore({k: torch.full_like(v, smallest) for k, v in learner.state().items()})
    learner.learn(idle, 0)
    momenta = [value for key, value in learner.state().items() if key.startswith("muon")]
    assert momenta and not any(momentum.any() for momentum in momenta)
    assert sys.float_info.min / 2 > 0  # the caller's arithmetic is as it was
