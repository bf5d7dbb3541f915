"""Which problems are kept out of training, and so are fair to test on. Needs no torch."""

from collections.abc import Container, Sequence
from random import Random
from typing import Literal, Self

from pydantic import Field

from icl_harness.errors import validating
from icl_harness.networks.card import Card, fingerprint
from icl_harness.problems.settings import Strict


class Split(Strict):
    seed: int = 0  # apart from the run's, so that runs can be compared on the same problems
    split: Literal["problem", "shape"] = "problem"
    held_out: float = Field(default=0.1, ge=0, lt=1)

    @classmethod
    def of(cls, card: Card) -> Self:
        data = card.recipe.get("data", {})
        with validating("the checkpoint's recipe"):
            return cls.model_validate({name: data[name] for name in cls.model_fields.keys() & data})

    def key(self, source: Sequence[str]) -> int:
        """Sources with one key fall on one side. A shape is a source without its numerals."""
        if self.split == "shape":
            return fingerprint("0" if token.lstrip("-").isdecimal() else token for token in source)
        return fingerprint(source)

    def reserves(self, source: Sequence[str]) -> bool:
        return Random(f"{self.seed}/{self.key(source)}").random() < self.held_out

    def is_unseen(self, source: Sequence[str], training_set: Container[int]) -> bool:
        """A checkpoint keeps no list of its shapes, so only the reserved ones are surely new."""
        is_new_shape = self.split != "shape" or self.reserves(source)
        return is_new_shape and fingerprint(source) not in training_set
