"""Decoding many samples at once. Samples share a row until they draw different tokens."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput

from icl_harness.providers.base import FatalError
from icl_harness.providers.local.shared_prefix import left_pad


class Sampling(NamedTuple):
    temperature: float
    top_p: float | None = None
    top_k: int | None = None


@dataclass(eq=False)
class Sample:
    prompt: tuple[int, ...]
    sampling: Sampling
    random: Random  # its own, so that no other sample changes what it draws
    stop_reason: Callable[[list[int]], str | None]
    tokens: list[int] = field(default_factory=list)
    stopped: str | None = None


class Rows(Protocol):
    """A batch and its cache. Both methods give each row's logits for its next token."""

    def start(self, prompts: Sequence[Sequence[int]]) -> Tensor: ...

    def advance(self, parents: Sequence[int], tokens: Sequence[int]) -> Tensor:
        """Row i becomes the old row `parents[i]`, followed by `tokens[i]`."""


def decode(rows: Rows, samples: Sequence[Sample]) -> Iterator[list[Sample]]:
    """After each token, yield the samples that it finished."""
    alike: dict[tuple[tuple[int, ...], Sampling], list[Sample]] = {}
    for sample in samples:
        alike.setdefault((sample.prompt, sample.sampling), []).append(sample)
    groups = list(alike.values())
    logits = rows.start([group[0].prompt for group in groups])
    while True:
        finished = []
        branches: dict[tuple[int, int], list[Sample]] = {}
        for row, (group, tokens) in enumerate(zip(groups, _draw(logits, groups), strict=True)):
            for sample, token in zip(group, tokens, strict=False):
                sample.tokens.append(token)
                sample.stopped = sample.stop_reason(sample.tokens)
                if sample.stopped:
                    finished.append(sample)
                else:
                    branches.setdefault((row, token), []).append(sample)
        yield finished
        if not branches:
            return
        seats = _seat(list(branches))
        groups = [branches[branch] for branch in seats]
        logits = rows.advance([row for row, _ in seats], [token for _, token in seats])


def _draw(logits: Tensor, groups: list[list[Sample]]) -> list[list[int]]:
    """A token for each sample of each row."""
    logits, most = logits.float(), max(map(len, groups))
    top = logits.amax(-1, keepdim=True)
    if not top.isfinite().all():
        raise FatalError("the model computes NaN or infinity: try ICL_HARNESS_DTYPE=float32")
    # At temperature 0, all the weight goes to the best token, and a draw of 0 takes the first.
    heat = logits.new_tensor([[max(group[0].sampling.temperature, 1e-30)] for group in groups])
    draws = logits.new_tensor(
        [
            [sample.random.random() if sample.sampling.temperature else 0.0 for sample in group]
            + [0.0] * (most - len(group))
            for group in groups
        ]
    )
    chances = ((logits - top) / heat).softmax(-1)
    for row, (first, *_) in zip(chances, groups, strict=True):
        _drop_unlikely(row, first.sampling)
    cumulative = chances.cumsum(-1)
    # Rounding must not carry a draw past the last token that has any weight.
    points = draws.clamp(max=1 - 1e-6) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, points, right=True).tolist()


def _drop_unlikely(chances: Tensor, sampling: Sampling) -> None:
    """As in Transformers: `top_k` first, then `top_p` of what is left."""
    if sampling.top_k is None and sampling.top_p in (None, 1):
        return
    likely = chances.topk(min(sampling.top_k or len(chances), len(chances))).values
    kept = (likely.cumsum(0) < (sampling.top_p or 1) * likely.sum()).sum()
    chances[chances < likely[kept.clamp(max=len(likely) - 1)]] = 0


def _seat(branches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Leave a branch in its parent's row where it can stay, as each move copies a cache."""
    staying = {branch[0]: branch for branch in branches if branch[0] < len(branches)}
    moving = (branch for branch in branches if staying.get(branch[0]) != branch)
    return [staying.get(row) or next(moving) for row in range(len(branches))]


def accepts(model: Any, argument: str) -> bool:
    return argument in inspect.signature(model.forward).parameters


class CausalRows:
    """Any causal model, on its own cache. Each row holds its whole prompt."""

    def __init__(self, model: Any) -> None:
        self.model, self.cache = model, None

    def start(self, prompts: Sequence[Sequence[int]]) -> Tensor:
        self.tokens, real = left_pad(prompts, self.model.device)
        self.mask = real.long()
        return self._read(new=self.tokens.shape[1])

    def advance(self, parents: Sequence[int], tokens: Sequence[int]) -> Tensor:
        column = self.tokens.new_tensor(tokens)[:, None]
        self.tokens = torch.cat([_follow(self.cache, self.tokens, parents), column], 1)
        self.mask = torch.cat([self.mask[list(parents)], torch.ones_like(column)], 1)
        return self._read(new=1)

    def _read(self, new: int) -> Tensor:
        optional = {"position_ids": (self.mask.cumsum(1) - 1).clamp(min=0), "logits_to_keep": 1}
        inputs = self.model.prepare_inputs_for_generation(
            self.tokens,
            next_sequence_length=new,
            is_first_iteration=self.cache is None,
            attention_mask=self.mask,
            cache=self.cache,
            use_cache=True,
            **{name: value for name, value in optional.items() if accepts(self.model, name)},
        )
        output = self.model(**inputs)
        self.cache = getattr(output, "cache", None)
        if self.cache is None:
            raise FatalError("it has no cache of the usual kind: serve it, and use --base-url")
        logits: Tensor = output.logits[:, -1]
        return logits


class Seq2SeqRows:
    """An encoder and a decoder. The encoder reads both ways, so no prefix can be shared."""

    def __init__(self, model: Any) -> None:
        self.model, self.cache = model, None

    def start(self, prompts: Sequence[Sequence[int]]) -> Tensor:
        # Padded on the right, for encoders that count positions from the first column.
        tokens, real = left_pad([prompt[::-1] for prompt in prompts], self.model.device)
        self.mask = real.flip(1).long()
        self.encoded = self.model.get_encoder()(tokens.flip(1), attention_mask=self.mask)[0]
        settings = self.model.generation_config
        first = (settings.decoder_start_token_id, settings.forced_bos_token_id)
        opening = [token for token in first if token is not None]
        return self._read(tokens.new_tensor([opening] * len(prompts)))

    def advance(self, parents: Sequence[int], tokens: Sequence[int]) -> Tensor:
        self.mask = _follow(self.cache, self.mask, parents)
        self.encoded = _follow(None, self.encoded, parents)
        return self._read(self.mask.new_tensor(tokens)[:, None])

    def _read(self, tokens: Tensor) -> Tensor:
        output = self.model(
            encoder_outputs=BaseModelOutput(self.encoded),
            attention_mask=self.mask,
            decoder_input_ids=tokens,
            cache=self.cache,
            use_cache=True,
        )
        self.cache = output.cache
        logits: Tensor = output.logits[:, -1]
        return logits


def _follow(cache: Any, by_row: Tensor, parents: Sequence[int]) -> Tensor:
    """Fork and drop the rows of a cache, and of a tensor that goes with it."""
    if list(parents) == list(range(len(by_row))):
        return by_row
    order = torch.tensor(parents, device=by_row.device)
    if cache is not None:
        cache.reorder_cache(order)
        # MiniMax keeps the states of its linear attention in a list that this leaves as it was.
        states = getattr(cache, "linear_cache", [])
        states[:] = [state[order] if isinstance(state, Tensor) else state for state in states]
    return by_row[order]
