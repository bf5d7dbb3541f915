"""What a text claims. This is all that passes from `reading` to `judging`.

A claim holds terms and a place. It holds no truth, and nothing that takes English to understand.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from icl_harness.calculus.terms import Term
from icl_harness.records import Basis

# Only an asserted claim can be an error. A question or an estimate is supposed.
Stance = Literal["asserted", "supposed", "denied"]
Relation = Literal[
    "equals",  # the subject has this value
    "restates",  # this is the subject over again, or else some other part of the problem
    "results",  # this is the result of something that the text leaves unnamed
    "mentions",  # this term is only written
]
Where = tuple[tuple[Term, Term], ...]  # variables of a program, with their values at some moment


class Place(NamedTuple):
    line: int
    row: str  # the line without its markup, which `start` and `end` index
    start: int
    end: int
    wraps: tuple[int, ...] = ()  # where in `row` each further line begins, if the term goes on

    @property
    def lines(self) -> range:
        return range(self.line, self.line + len(self.wraps) + 1)

    @property
    def text(self) -> str:
        return self.row[self.start : self.end]


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    """With the basis `inferred` the reader is unsure of it, and it is never an error by itself."""

    place: Place  # of the value
    subject: Term | None
    value: Term | None  # None if it is garbled: the task's `tokens`, forming no term
    relation: Relation = "equals"
    stance: Stance = "asserted"
    basis: Basis = "stated"
    start: Term | None = None  # the first term of its chain `a = b = c`
    follows: Claim | None = field(default=None, repr=False)  # the link before it in that chain
    caller: Term | None = None  # is said to make the call that is its subject, or else its value
    where: Where = ()
    tokens: tuple[str, ...] = ()
    is_alone: bool = False  # its line has no other words, as in the prompt's examples
    is_rounded: bool = False
    is_conclusion: bool = False  # put forward as the answer, and not written as an equation

    @property
    def is_firm(self) -> bool:
        """Whether it is an error if it is false, and so counts in the rates either way."""
        return self.stance == "asserted" and self.basis != "inferred"

    @property
    def gives_value(self) -> bool:
        return self.value is not None and self.value.is_value


@dataclass(frozen=True, slots=True)
class Reading:
    claims: tuple[Claim, ...]  # in the order of the text
    answer: Claim | None  # the one that gives the answer
    answers: tuple[Claim, ...]  # every value that is put forward as the answer, that one included
    work: frozenset[int]  # the lines that have a number, a string or a token of the task
    unread: frozenset[int]  # those of them that give neither a claim nor an answer
    unread_equations: frozenset[int]  # lines with a step whose sides could not be made out
    dropped: int = 0  # claims of a transcript that are not believed
