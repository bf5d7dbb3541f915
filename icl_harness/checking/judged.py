"""A claim with its truth."""

from __future__ import annotations

from dataclasses import dataclass

from icl_harness.calculus.terms import Term
from icl_harness.reading.claims import Claim


@dataclass(slots=True, eq=False)
class Judged:
    claim: Claim
    term: Term | None = None  # the reading that was taken
    value: Term | None = None
    is_true: bool | None = None  # None if it claims nothing, or cannot be decided
    counts: bool = False  # asserted and certain, so it is in the rates, whether true or false
    left: Judged | None = None  # what it was compared with
    origin: Judged | None = None  # the start of its chain, if that is not itself
    about: Term | None = None  # the call of the tree that it speaks of
    is_fresh: bool = False  # false even by the text's own earlier values
    is_stray: bool = False  # no part of the problem, though the text uses it as one
    is_endless: bool = False  # a call that ran out of fuel
    is_not_run: bool = False  # such a call that was only a little too large to try

    @property
    def line(self) -> int:
        return self.claim.side.line

    @property
    def is_value(self) -> bool:
        return self.term is not None and self.term.is_value

    @property
    def is_error(self) -> bool:
        return self.counts and self.is_true is False

    @property
    def start(self) -> Judged:
        return self.origin or self
