"""What a text claims. Each term that it writes is one claim, though most claim nothing yet."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from icl_harness.calculus.terms import Kind, Term


class Stance(Enum):
    ASSERTED = auto()  # only this one can be an error
    SUPPOSED = auto()
    ASKED = auto()
    DENIED = auto()


class Subject(Enum):
    """What the term is said to be, apart from equal to its `lefts`."""

    NOTHING = auto()
    WHOLE = auto()  # the problem's value
    PART = auto()  # the value of the problem or of some part, left unnamed: "which gives 20 30"
    CALL = auto()  # a call that `caller` makes


class Standing(IntEnum):
    """How firmly a value is offered as the answer."""

    NONE = 0
    MENTIONED = auto()  # in words that say nothing to us
    LAST_VALUE = auto()  # ends some calculation, or some sentence
    ALONE = auto()  # has a line to itself
    CONCLUDED = auto()  # "so the result is", or ends a chain that equals the problem
    DERIVED = auto()  # ends a chain from the problem itself
    DECLARED = auto()  # boxed, tagged, or called the answer


@dataclass(slots=True, eq=False)
class Side:
    """A term as it is written, and its place."""

    line: int
    tokens: list[str]
    readings: tuple[Term, ...]  # the likeliest first
    is_garbled: bool = False  # it has only the task's tokens, and still no reading
    row: str = ""  # the plain text that `start` and `end` index
    start: int = 0
    end: int = 0
    wraps: tuple[int, ...] = ()  # where in `row` each further line of the text begins

    @property
    def term(self) -> Term | None:
        return self.readings[0] if self.readings else None

    @property
    def is_value(self) -> bool:
        return bool(self.readings) and self.readings[0].is_value

    @property
    def is_function(self) -> bool:
        return bool(self.readings) and self.readings[0].symbol.kind is Kind.FUNCTION

    @property
    def is_call(self) -> bool:
        """Of a function on values, or any operation."""
        if not self.readings or self.readings[0].symbol.is_data:
            return False
        return not self.is_function or all(arg.is_value for arg in self.readings[0].args)


@dataclass(slots=True, eq=False)
class Claim:
    side: Side
    lefts: tuple[Side, ...] = ()  # what it is said to equal: any one of these, the likeliest first
    subject: Subject = Subject.NOTHING
    stance: Stance = Stance.ASSERTED
    is_certain: bool = False  # from the words alone, before anything is known of its truth
    is_unread: bool = False  # an equation that is not certain
    is_alone: bool = False  # on its row
    goes_on: bool = False  # from the rows above, by a leading sign
    caller: Side | None = None  # in a drawn call tree, the call that it stands under
    binds: str | None = None  # the name that stands for it from here on
    standing: Standing = Standing.NONE
    lead: str = ""  # the words of its sentence before it, with `#` for each term
    since: str = ""  # all the words since the term before
