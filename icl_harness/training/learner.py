"""One step of learning: the loss, its gradient, and the optimizer's update."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from icl_harness.networks.devices import has_bfloat16
from icl_harness.training.batches import Batch
from icl_harness.training.recipe import Optimizer

_MUON = "muon"


def orthogonalize(matrices: Tensor) -> Tensor:
    """Bring every singular value near 1, by the Newton-Schulz iteration of Jordan et al.'s Muon."""
    is_tall = matrices.shape[1] > matrices.shape[2]
    x: Tensor = matrices.mT if is_tall else matrices
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.mT if is_tall else x).float()


@contextmanager
def _without_denormals() -> Iterator[None]:
    """An idle unit's momentum decays into numbers so small that they halve a CPU's speed."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Learner:
    def __init__(self, network: nn.Module, settings: Optimizer) -> None:
        self.network, self.settings = network, settings
        self.parameters = list(network.parameters())
        self.device = self.parameters[0].device
        self.has_bfloat16 = has_bfloat16(self.device)
        self.mixed = {"auto": self.has_bfloat16, "bfloat16": True}.get(settings.precision, False)
        # Muon's matrices, by shape. torch's Muon takes them one at a time, which at these sizes
        # costs as much as the rest of the step.
        self.matrices: dict[str, list[Tensor]] = {}
        self.momenta: dict[str, Tensor] = {}
        others = []
        for name, parameter in network.named_parameters():
            if settings.muon and parameter.ndim == 2 and ".layers." in name:
                shape = "x".join(map(str, parameter.shape))
                self.matrices.setdefault(shape, []).append(parameter)
            else:
                others.append(parameter)
        self.adam = torch.optim.AdamW(
            others, betas=(0.9, settings.beta2), weight_decay=settings.weight_decay, fused=True
        )

    def loss(self, batch: Batch) -> Tensor:
        source, target, weight = (tensor.to(self.device) for tensor in batch)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed):
            losses, tokens = self.network.losses(source, target)  # type: ignore[operator]
        loss: Tensor = (losses * weight).sum() / tokens
        return loss

    @_without_denormals()
    def learn(self, batch: Batch, rate: float) -> float:
        loss = self.loss(batch)
        for parameter in self.parameters:
            parameter.grad = None
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.parameters, 1.0, foreach=True)
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        self._step_muon(rate)
        return loss.item()

    @torch.no_grad()
    def _step_muon(self, rate: float) -> None:
        for shape, matrices in self.matrices.items():
            gradients = torch.stack([m.grad for m in matrices if m.grad is not None])
            momentum = self.momenta.setdefault(shape, torch.zeros_like(gradients))
            ahead = gradients.lerp(momentum.lerp_(gradients, 0.05), 0.95)
            updates = orthogonalize(ahead.bfloat16() if self.has_bfloat16 else ahead)
            size = 0.2 * max(matrices[0].shape) ** 0.5  # that of AdamW's update, so one rate serves
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - rate * self.settings.weight_decay).sub_(update, alpha=rate * size)

    def state(self) -> dict[str, Tensor]:
        states = self.adam.state_dict()["state"] | {_MUON: self.momenta}
        return {f"{i}.{name}": value for i in states for name, value in states[i].items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        states: dict[int, dict[str, Tensor]] = {}
        for key, value in state.items():
            index, name = key.split(".")
            if index == _MUON:
                self.momenta[name] = value.to(self.device)
            else:
                states.setdefault(int(index), {})[name] = value
        self.adam.load_state_dict(self.adam.state_dict() | {"state": states})
