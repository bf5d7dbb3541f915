"""The paper's Appendix C: one layer, with weights set by hand, that takes one successor step.

It writes one token or a blank at each position, by the three rules of the paper's section 11.
Head 0 fetches the previous token, as in the sketch. The sketch rewrites two positions from the
second of them, which no transformer can, so here `S` alone reads the token after it instead.
The feed-forward block is a table of the rules. Head 1 is a decoy: it attends, and nothing reads it.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import torch

from icl_harness.errors import InputError
from icl_harness.networks.card import (
    CARD_FILE,
    SPECIAL_TOKENS,
    Architecture,
    Card,
    Language,
    NamedSource,
    read_card,
)
from icl_harness.networks.checkpoint import Checkpoint
from icl_harness.networks.transformer import Layer, Transformer
from icl_harness.problems.task import load_task

CHECKED_BITS = 12
_POSITIONS = 64
_CALL, _BITS, _BASE, _BLANK = "S", ("X0", "X1"), "01", SPECIAL_TOKENS[0]
_RULES = {"X0": (_BLANK, "X1"), "X1": ("X0", _CALL), _BASE: ("X0", _BASE)}  # by what follows S
_VOCABULARY = (*SPECIAL_TOKENS, _CALL, *_BITS, _BASE)

# The residual stream, in one-hot parts: a token, the one fetched, the one to write, the position.
_TOKENS = len(_VOCABULARY)
_OWN, _FETCHED, _WRITTEN, _POSITION = range(0, 4 * _TOKENS, _TOKENS)
_HEAD = _POSITIONS + 4
_MARGIN = 20.0  # by which an attention score beats the next, and a logit the others


def _set_attention(layer: Layer) -> None:
    query, out = layer.attention.query.weight, layer.attention.out.weight
    key, value = layer.attention.key_value.weight.chunk(2)
    slope = 2 * _MARGIN
    near = slope * (_POSITIONS + 1)
    for position in range(_POSITIONS):
        column = _POSITION + position
        key[position, column] = 1
        # The previous position (or itself, at the start) narrowly beats the next one.
        query[max(position - 1, 0), column] = near + _MARGIN
        if position + 1 < _POSITIONS:
            query[position + 1, column] = near
        # For S, scores also rise with the position, which tips the balance.
        query[position, _OWN + _VOCABULARY.index(_CALL)] = slope * position
    for token in range(_TOKENS):
        value[token, _OWN + token] = out[_FETCHED + token, token] = 1
        # The decoy attends to tokens of its own kind, and carries them nowhere.
        query[_HEAD + token, _OWN + token] = _MARGIN
        key[_HEAD + token, _OWN + token] = value[_HEAD + token, _OWN + token] = 1
    query *= _HEAD**0.5


def _set_rules(layer: Layer) -> None:
    """One unit for each token of a redex: it fires on a pair, and writes over the copy."""
    table = [
        entry
        for bit, (first, second) in _RULES.items()
        for entry in ((_CALL, bit, first), (bit, _CALL, second))
    ]
    for unit, entry in enumerate(table):
        own, fetched, written = map(_VOCABULARY.index, entry)
        layer.up.weight[unit, [_OWN + own, _FETCHED + fetched]] = 1
        layer.up.bias[unit] = -1
        layer.down.weight[_WRITTEN + written, unit] = 2


@torch.no_grad()
def build() -> Checkpoint:
    task = load_task("succ")
    shape = Architecture(
        kind="encoder",
        layers=1,
        heads=2,
        width=2 * _HEAD,
        feed_forward=2 * len(_RULES),
        positions="learned",
        max_length=_POSITIONS,
        norm=False,
    )
    card = Card(
        task_text=NamedSource.of(task),
        language=Language(notation="prefix", target=1, every_line=True),
        network=shape,
        vocabulary=_VOCABULARY,
    )
    network = Transformer(shape, _TOKENS)
    for parameter in network.parameters():
        parameter.zero_()
    assert network.encoder is not None
    (layer,) = network.encoder.layers
    assert isinstance(layer, Layer)
    network.encoder.embedding.weight[:, _OWN:_FETCHED] = torch.eye(_TOKENS)
    network.encoder.positions[:, _POSITION : _POSITION + _POSITIONS] = torch.eye(_POSITIONS)
    _set_attention(layer)
    _set_rules(layer)
    for part in (_OWN, _WRITTEN):
        network.unembedding.weight[:, part : part + _TOKENS] = _MARGIN * torch.eye(_TOKENS)
    return Checkpoint(card, network.eval())


def _lines(bits: int) -> Iterator[list[str]]:
    """Every number of up to so many bits, with S in front of each of its bits in turn."""
    for length in range(bits):
        for low_bits in product(_BITS, repeat=length):
            for place in range(length + 1):
                yield [*low_bits[:place], _CALL, *low_bits[place:], _BASE]


def check(checkpoint: Checkpoint, bits: int = CHECKED_BITS) -> tuple[int, int]:
    """On how many lines it takes the reducer's step, and how many there are."""
    card, lines = checkpoint.card, list(_lines(bits))
    expected = (card.expected(card.notation.parse(line, card.task.sort)) for line in lines)
    outputs = (output.tokens for output in checkpoint.predict(lines))
    return sum(ours == right for ours, right in zip(outputs, expected, strict=True)), len(lines)


def write(folder: Path) -> Checkpoint:
    if (folder / CARD_FILE).exists() and read_card(folder).recipe:
        raise InputError(f"{folder} holds a trained checkpoint: give a new folder")
    checkpoint = build()
    checkpoint.save(folder)
    return checkpoint
