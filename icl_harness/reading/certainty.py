"""Where a span stands in its row, and whether that leaves no doubt of what it claims."""

from typing import NamedTuple

from icl_harness.calculus.terms import Kind, Term
from icl_harness.claims import Stance
from icl_harness.reading.english import Cue, Gap, Link
from icl_harness.reading.rows import Row, Span
from icl_harness.reading.terms import Side

_BETWEEN_ITEMS = frozenset(["|", ",", "then", ", then", "and"])


class Spot(NamedTuple):
    row: Row
    index: int  # type: ignore[assignment]
    cues: frozenset[Cue]  # of its sentence so far
    stance: Stance

    @property
    def span(self) -> Span:
        return self.row.spans[self.index]

    @property
    def before(self) -> Gap:
        return self.row.gaps[self.index]

    @property
    def after(self) -> Gap:
        return self.row.gaps[self.index + 1]

    @property
    def ends_row(self) -> bool:
        return self.index + 1 == len(self.row.spans) and not self.after.has_words

    @property
    def is_alone(self) -> bool:
        return len(self.row.spans) == 1 and not (self.row.is_remark or self.row.is_prose)

    @property
    def is_step(self) -> bool:
        """It keeps to the form of the examples, and so is taken just as it is written."""
        if self.before.text != "=":
            return False
        return self.after.text == "=" or (self.index == 0 and not self.row.is_prose)

    @property
    def is_torn(self) -> bool:
        """It may be the first item of several: `= 20 | 30`, `gives [1] and [2]`."""
        gaps, following = self.row.gaps, self.index + 2
        if following >= len(gaps) or self.after.text not in _BETWEEN_ITEMS:
            return False
        beyond = gaps[following]
        return beyond.link in (None, "arrow") and (not beyond.has_words or beyond.is_object)


def is_sure_start(side: Side, spot: Spot) -> bool:
    """Whether the term is all of a left side, unlike the 8 of "3 from 8 = 5"."""
    before = spot.before
    if side.span.is_doubtful or before.is_operand:
        return False
    if spot.after.link != "equals":
        return not before.is_object
    # Only as a statement is `48 = 2 * 18 + 12` a claim. "Disk 1 = 2 * 3" is none.
    return (
        not side.is_value
        or not before.text[-1:].isalpha()
        or bool(before.introducer)
        or before.text in ("so", "and")
    )


def is_sure_equation(left: Term, link: Link, right: Side, spot: Spot) -> bool:
    """Whether the right side surely ends here, and the link surely says that the two are equal."""
    after, value = spot.after, right.term
    if right.span.is_doubtful or after.runs_on or spot.is_torn:
        return False
    if value is None:
        return link == "equals" and (not spot.row.is_prose or spot.before.text == after.text == "=")
    if value.sort != left.sort:
        return False
    if link == "colon":
        is_drawn = spot.before.text != ":" or spot.row.line.indent > 0
        return right.is_value and spot.index == 1 and is_drawn and not left.symbol.is_data
    if link in ("is", "gives") and not (after.link or after.ends_clause):
        return False
    if left.is_value:
        return link == "equals" and _value_goes_on(left, right, spot)
    if not value.is_value and (
        after.text.startswith(("then", ", then")) or (link == "arrow" and "==" in right.span.tokens)
    ):
        return False
    if link == "arrow" and left.symbol.kind is not Kind.FUNCTION and "[" in right.span.tokens:
        return False  # "[9] + [4] → [4, 9]"
    has_label = spot.row.gaps[0].has_words and spot.row.gaps[0].text[:4] != "step"
    is_loose = after.link == "equals" and (has_label or spot.row.is_prose)
    return not (is_loose and _may_run_on(left, value))


def _value_goes_on(left: Term, right: Side, spot: Spot) -> bool:
    """Finished work seldom does."""
    if spot.index == 0:
        return True
    if {"++", "["} <= {
        *spot.row.spans[spot.index - 1].tokens
    }:  # a list is flat, so `[1] ++ [2]` is a value
        return True
    if _may_be_binary(left, right):
        return False
    is_first = spot.index == 1 or not spot.row.gaps[spot.index - 1].link
    return is_first and not right.is_value and not right.is_call and not left.args


def _may_be_binary(left: Term, right: Side) -> bool:
    """As in `10011 = 16 + 2 + 1`."""
    numbers = [int(token) for token in right.span.tokens if token.isdecimal() and len(token) < 20]
    is_of_bits = type(left.value) is int and left.value > 1 and not f"{left.value}".strip("01")
    return is_of_bits and all(number.bit_count() <= 1 for number in numbers)


def _may_run_on(left: Term, right: Term) -> bool:
    """In prose, a sign may only mean "and next", and its two sides need not be equal."""
    if right.is_value or not left.symbol.compute or not right.symbol.compute:
        return False
    if left.size > 3:  # `(3 + 1 * 1) % 5 = 3 + 1 = 4 % 5` leaves its last operation for later
        last = left.args[-1]
        return (
            last.is_value
            and left.symbol is not right.symbol
            and right.symbol is left.args[0].symbol
            and last not in right.args[1:]
            and left.symbol.name not in "+-"
        )
    first = right
    while first.args:
        first = first.args[0]
    numbers, others = ({str(arg.value).lstrip("-") for arg in term.args} for term in (left, right))
    if right.size == 3:  # `38 + 17 = 38 + 10 = 48`
        return numbers != others
    return str(first.value).lstrip("-") not in numbers  # `6 * 4 = 24 + 4 + 1 = 29`
