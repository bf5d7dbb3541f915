"""A checkpoint's card: what the network is, and how terms become its tokens. Needs no torch."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from icl_harness.calculus.forms import TOKEN
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import normal_form, step, trace
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.files import read_stored
from icl_harness.languages import Source
from icl_harness.problems.cell import Operators, Values
from icl_harness.problems.settings import Strict
from icl_harness.problems.task import Task, task_from_source

VERSION = 1
CARD_FILE, WEIGHTS_FILE = "checkpoint.json", "model.safetensors"

# Every vocabulary starts with these, so their ids are fixed.
SPECIAL_TOKENS = ("<pad>", "<start>", "<end>", "<unknown>")
PAD, START, END, UNKNOWN = range(4)
NEXT_LINE = "="

# As in the thesis, a negative numeral is one token.
_TOKEN = re.compile(rf"(?<![\w)\]])-\d+(?!\w)|{TOKEN.pattern}")


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(text)


def fingerprint(tokens: Iterable[str]) -> int:
    """64 bits that stand for a token sequence, the same in every process."""
    digest = hashlib.blake2b(" ".join(tokens).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


class Architecture(Strict):
    kind: Literal["encoder-decoder", "decoder", "encoder"] = "encoder-decoder"
    layers: PositiveInt = 2  # in each stack
    heads: PositiveInt = 2
    width: PositiveInt = 64
    feed_forward: PositiveInt | None = None  # twice the width unless given
    positions: Literal["sinusoidal", "learned"] = "sinusoidal"
    max_length: PositiveInt = 1024  # positions in one stack
    norm: bool = True
    # An encoder writes one token at each position, with `slack` blanks added to its source
    # to make room. A pooled one is a classifier, and writes one token in all.
    pooled: bool = False
    slack: NonNegativeInt = 0
    pretrained: str | None = None  # a Hugging Face model, which takes the place of all the above

    @model_validator(mode="after")
    def _check(self) -> Architecture:
        if self.width % self.heads or self.width % 2:
            raise ValueError("width must be even, and a multiple of heads")
        if self.pooled and self.kind != "encoder":
            raise ValueError('pooled needs kind = "encoder"')
        return self


class Language(Strict):
    """The problems that a network knows, and what it writes for one."""

    notation: str | None = None
    values: Values | None = None
    operators: Operators | None = None
    # The normal form, every line of the trace, or the line after this many steps.
    target: Literal["answer", "trace"] | PositiveInt = "answer"
    every_line: bool = False  # the lines of a problem's trace are sources too
    # Sources get a random number of <pad> tokens in front, up to this length in all,
    # and the network repeats them before its answer.
    pad_to: NonNegativeInt = 0

    def source(self, task: Task, term: Term) -> list[str]:
        """As in the paper, a network that only answers sees the argument, without the call."""
        is_call = term.symbol is task.function and len(term.args) == 1
        bare = is_call and self.target == "answer" and not self.every_line
        return tokenize(task.notation(self.notation).show(term.args[0] if bare else term))

    def expected(self, task: Task, term: Term) -> list[str]:
        show = task.notation(self.notation).show
        if self.target == "answer":
            return tokenize(show(normal_form(term)))
        if self.target == "trace":
            return tokenize(f" {NEXT_LINE} ".join(map(show, list(trace(term)) or [term])))
        for _ in range(self.target):
            term = step(term)
        return tokenize(show(term))


class NamedSource(Source):
    name: str

    @classmethod
    def of(cls, task: Task) -> NamedSource:
        return cls(name=task.name, **dict(task.source))


class Card(Strict):
    version: Literal[1] = 1
    task_text: NamedSource
    language: Language = Language()
    network: Architecture
    vocabulary: tuple[str, ...]
    longest_target: PositiveInt = 1  # in training
    recipe: Mapping[str, Any] = Field(default_factory=dict)  # empty for weights set by hand

    @property
    def task(self) -> Task:
        return task_from_source(self.task_text.name, Source(**dict(self.task_text)))

    @property
    def notation(self) -> Notation:
        return self.task.notation(self.language.notation)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.vocabulary)}

    def source(self, term: Term) -> list[str]:
        return self.language.source(self.task, term)

    def expected(self, term: Term) -> list[str]:
        return self.language.expected(self.task, term)

    def padding(self, source: Sequence[str]) -> int:
        """Random as in training, yet always the same for one source."""
        return fingerprint(source) % (max(self.language.pad_to - len(source), 0) + 1)

    def encode(self, tokens: Sequence[str], padding: int = 0) -> list[int]:
        try:
            return [PAD] * padding + [self.ids[token] for token in tokens]
        except KeyError as error:
            values = self.language.values
            known = f": it knows --values {values[0]}..{values[1]}" if values else ""
            raise InputError(f"the checkpoint has no token {error}{known}") from None

    def decode(self, ids: Iterable[int]) -> list[str]:
        """The tokens before the first <end>, without padding."""
        tokens = []
        for index in ids:
            if index == END:
                break
            if index != PAD:
                tokens.append(self.vocabulary[index])
        return tokens


def read_card(folder: Path) -> Card:
    path = folder / CARD_FILE
    if not path.is_file():
        raise InputError(f"{folder} is no checkpoint: give a folder that `icl-harness train` wrote")
    return read_stored(path, Card, VERSION, "train again into a new folder")
