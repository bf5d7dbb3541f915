"""Batches of one source length, so that no attention needs a mask and no position is wasted."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from icl_harness.networks.card import END, PAD, Card
from icl_harness.training.data import Example
from icl_harness.training.recipe import Data


class Batch(NamedTuple):
    source: Tensor  # (batch, position)
    target: Tensor  # (batch, position), filled up with -1
    weight: Tensor  # (batch,)


class Batches:
    """Over many batches, an example comes as often as its share says, under uniform padding."""

    def __init__(self, examples: list[Example], card: Card, settings: Data) -> None:
        examples = sorted(examples, key=lambda example: len(example.source))
        self.pad_to, self.pooled = card.language.pad_to, card.network.pooled
        self.lengths = np.array([len(example.source) for example in examples])
        self.target_lengths = np.array([len(example.target) + 1 for example in examples])
        # Sources end at the right edge, and targets start after a margin, with padding before both.
        width = max(self.lengths[-1], self.pad_to)
        self.sources = np.full((len(examples), width), PAD, np.int32)
        self.targets = np.full((len(examples), self.pad_to + card.longest_target + 2), -1, np.int32)
        self.targets[:, : self.pad_to] = PAD
        for row, example in enumerate(examples):
            self.sources[row, -len(example.source) :] = card.encode(example.source)
            target = [*card.encode(example.target), END]
            self.targets[row, self.pad_to : self.pad_to + len(target)] = target
        edges = np.array([example.edge for example in examples])
        self.weights = np.array([1, *settings.upweight], np.float32)[edges]
        shares = np.array([1, *settings.oversample])[edges] * [e.copies for e in examples]
        self.paddings = np.maximum(self.pad_to - self.lengths, 0) + 1
        self.by_share = np.cumsum([0, *shares])
        self.by_share_of_a_length = np.cumsum([0, *(shares / self.paddings)])

    def draw(self, size: int, random: np.random.Generator, reach: float = 1) -> Batch:
        """Pick a padded length, from the shortest `reach` of the data, then examples to fill it."""
        share = random.uniform(0, reach * self.by_share[-1])
        first = self.by_share.searchsorted(share, "right") - 1
        length = self.lengths[first] + random.integers(self.paddings[first])
        low = 0 if length <= self.pad_to else self.lengths.searchsorted(length)
        high = self.lengths.searchsorted(length, "right")
        shares = self.by_share_of_a_length
        rows = shares.searchsorted(random.uniform(shares[low], shares[high], size), "right") - 1
        padding = (length - self.lengths[rows]) * (not self.pooled)
        width = 1 if self.pooled else (padding + self.target_lengths[rows]).max()
        columns = (self.pad_to - padding)[:, None] + np.arange(width)
        target = self.targets[rows[:, None], columns.clip(max=self.targets.shape[1] - 1)]
        return Batch(
            torch.from_numpy(self.sources[rows, -length:]).long(),
            torch.from_numpy(target).long(),
            torch.from_numpy(self.weights[rows]),
        )
