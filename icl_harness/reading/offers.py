"""How firmly a value is put forward as the answer, by its words and its place alone."""

import re
from enum import IntEnum, auto
from typing import NamedTuple

from icl_harness.calculus.terms import Term
from icl_harness.claims import Claim, Place, Stance
from icl_harness.reading.english import EITHER, Cue
from icl_harness.reading.patterns import Said

_IS_THE_ANSWER = re.compile(r"is the (?:final )?(?:answer|result)")


class Firmness(IntEnum):
    MENTIONED = auto()  # in words that say nothing to us
    LAST_VALUE = auto()  # ends some calculation, or some sentence
    ALONE = auto()  # has a line to itself
    CONCLUDED = auto()  # "so the result is"
    DERIVED = auto()  # ends a chain from the problem
    DECLARED = auto()  # boxed, tagged, or called the answer


class Offer(NamedTuple):
    firmness: Firmness
    place: Place
    value: Term | None
    tokens: tuple[str, ...] = ()  # of a garbled one. With neither, it is no answer
    link: Claim | None = None  # the equation that it ends
    stance: Stance = "asserted"
    is_of_whole: bool = False  # its words leave no doubt that it is meant as the problem's value
    # As the reply's last words, it replaces an answer that is at most this firm.
    closes_over: Firmness | None = None


def offer_of(said: Said) -> Offer | None:
    side, spot = said.side, said.spot
    if spot.stance == "denied" or (firmness := _firmness(said)) is None:
        return None
    # A sentence that begins with the whole may go on to its parts.
    is_of_part = "part" in spot.before.cues and "whole" not in spot.before.cues
    is_called_whole = "whole" in spot.cues and not is_of_part and firmness >= Firmness.ALONE
    is_of_whole = is_called_whole or firmness >= Firmness.DERIVED
    tokens = side.span.tokens if side.term is None else ()
    return Offer(
        firmness,
        side.span.place,
        side.term,
        tokens,
        said.link,
        spot.stance,
        is_of_whole,
        _closes_over(said),
    )


def is_guess(said: Said) -> bool:
    """As in "it could also be 6" and "my guess: 9"."""
    spot, before = said.spot, said.spot.before
    is_hedged = "alternative" in before.cues and before.text.count(" ") < 6
    is_complete = spot.after.ends_clause or bool(EITHER.match(spot.after.text))
    return (
        (is_hedged or "answer" in spot.cues)
        and is_complete
        and not said.of
        and "part" not in spot.cues
    )


def of_free_value(cues: frozenset[Cue]) -> Firmness:
    return Firmness.LAST_VALUE if cues.isdisjoint(("result", "whole")) else Firmness.CONCLUDED


def _firmness(said: Said) -> Firmness | None:
    side, spot = said.side, said.spot
    cues, before, after = spot.cues, spot.before, spot.after
    if after.link and spot.index + 1 < len(spot.row.spans) and not side.is_value:
        return None
    if side.span.is_tagged and after.text[:1] != "?":
        return Firmness.DECLARED
    if said.of == "part":
        return None
    if spot.stance == "supposed" or ("example" in cues and said.of is None):
        return (
            Firmness.LAST_VALUE
            if "answer" in cues
            else Firmness.MENTIONED
            if is_guess(said)
            else None
        )
    is_complete = (after.ends_clause and not after.runs_on) or after.link is not None
    is_complete = is_complete or bool(EITHER.match(after.text))
    if said.of == "problem" and (is_complete or not spot.row.is_prose):
        return Firmness.DERIVED
    if said.of is None and _is_in_passing(said):
        return None
    is_introduced = bool(before.introducer or spot.is_alone or said.of)
    is_abroad = not before.text.isascii() and before.has_words
    is_called_so = "answer" in cues and "part" not in cues and said.name in ("", "answer")
    if is_called_so and (is_abroad or (is_introduced and is_complete)):
        return Firmness.DECLARED
    if spot.index == 0 and _IS_THE_ANSWER.match(after.text):
        return Firmness.CONCLUDED
    if not (is_introduced and is_complete):
        return Firmness.MENTIONED
    return _of_equation(said) if said.of else _of_introduced(said)


def _is_in_passing(said: Said) -> bool:
    """An operand, one of a series, or a reason for what went before."""
    spot, before = said.spot, said.spot.before
    if before.is_operand or before.is_object or (spot.is_torn and spot.after.text == ","):
        return True
    is_next_in_series = not (before.has_words or before.introducer)
    is_reason = "reason" in spot.cues and "answer" not in before.cues
    return spot.index > 0 and (is_next_in_series or is_reason)


def _of_equation(said: Said) -> Firmness | None:
    """One whose left side is neither the problem nor known to be a part of it."""
    spot, term = said.spot, said.side.term
    if said.link and said.link.start and not said.link.start.args and not said.link.is_firm:
        return None if spot.before.introducer == "equals" else _of_introduced(said)
    if "whole" in spot.cues:
        return Firmness.CONCLUDED
    if said.name and spot.is_alone and term and term.args and not spot.row.line.indent:
        return Firmness.ALONE  # `moves = [...]`
    return None if said.name and spot.row.line.indent else Firmness.LAST_VALUE


def _of_introduced(said: Said) -> Firmness:
    spot, cues = said.spot, said.spot.cues
    if "part" in cues and "whole" not in cues:
        return Firmness.MENTIONED
    if said.name and not spot.is_alone:
        return Firmness.MENTIONED if spot.index else Firmness.LAST_VALUE
    if spot.before.text == "=":
        return Firmness.CONCLUDED
    if not spot.is_alone or not cues.isdisjoint(("result", "whole")):
        return of_free_value(cues)
    has_other_label = spot.before.has_words and not said.name and "correction" not in cues
    return Firmness.MENTIONED if has_other_label else Firmness.ALONE


def _closes_over(said: Said) -> Firmness | None:
    """A reply's last sentence is its conclusion, whatever it calls the result."""
    spot = said.spot
    if said.of or spot.stance != "asserted" or not spot.cues.isdisjoint(("check", "example")):
        return None
    if (
        not spot.ends_row
        and len(spot.row.spans) > 1
        and spot.before.text
        and not spot.before.introducer
    ):
        return None
    if "concluding" in spot.cues and "reason" not in spot.cues and len(spot.row.spans) == 1:
        # "So there are 6 ways." With a word such as "steps", it may be about the work instead.
        is_of_work = "part" in spot.cues | spot.after.all_cues or spot.after.runs_on
        if is_of_work or not spot.ends_row:
            return Firmness.LAST_VALUE if is_of_work else Firmness.DERIVED
    if not spot.ends_row or "part" in spot.cues:
        return Firmness.MENTIONED
    is_statement = spot.before.introducer == "is" or spot.before.text.endswith(" get")
    return Firmness.DERIVED if is_statement else Firmness.LAST_VALUE
