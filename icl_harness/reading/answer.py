"""Which value a reply gives as its answer: the last that it puts forward, unless that is weaker.

Nothing here knows the right answer. So a reply that lists many values has given just one of them.
"""

import re
from collections.abc import Sequence

from icl_harness.claims import Place
from icl_harness.reading import english
from icl_harness.reading.bare_answers import bare_offer, printed_offer, tagged_text
from icl_harness.reading.dialects import Dialect
from icl_harness.reading.english import Cue, Gap
from icl_harness.reading.markup import ANSWER_START
from icl_harness.reading.offers import Firmness, Offer, is_guess, offer_of
from icl_harness.reading.patterns import Said
from icl_harness.reading.rows import Row
from icl_harness.reading.terms import TermReader

_TWO_SIGNS = re.compile(r"(?:±|∓|\+/-) ?$")


class AnswerFinder:
    """Hears a text row by row. `any_term`: an answer need not be a value."""

    def __init__(self, terms: TermReader, dialect: Dialect, *, any_term: bool) -> None:
        self._terms, self._dialect, self._any_term = terms, dialect, any_term
        self.offers: list[Offer] = []  # those that are plainly put forward
        self._held: Offer | None = None
        self._closing: Offer | None = None  # of the last row that has work
        self._latest: Offer | None = None
        self._heard: frozenset[Cue] = frozenset()  # since the answer was given
        self._has_words = False  # likewise
        self._came_first = True  # no equation stands before the answer
        self._has_work = self._is_elsewhere = False
        self._above: Row | None = None
        self._of_example: set[str] = set()  # the tokens of a worked example that the text cites
        self._rows_of_table = 0  # equations in a row that each give a call of the function a value

    @property
    def is_settled(self) -> bool:
        is_firm = self._held is not None and self._held.firmness >= Firmness.ALONE
        return is_firm and "correction" not in self._heard

    def answer(self, text: str, *, is_cut: bool) -> Offer | None:
        """Once all the rows of the text are heard."""
        given = self._last_offer(is_cut=is_cut)
        is_printed = self._dialect.answers_in_lines and not is_cut
        if is_printed and (block := printed_offer(text, self._dialect)):
            is_weaker = (
                given is None or given.firmness < block.firmness or _is_line_of(block, given)
            )
            is_earlier = given and given.place.line < block.place.line
            given = (
                block
                if is_weaker or (is_earlier and block.firmness > Firmness.MENTIONED)
                else given
            )
        return given if given and (given.value or given.tokens) else None

    def _last_offer(self, *, is_cut: bool) -> Offer | None:
        held, closing = self._held, self._closing
        if is_cut:  # any other may be a partial result
            is_opening = held and held.place.line == 1 and self.is_settled
            return held if held and (held.firmness >= Firmness.DERIVED or is_opening) else None
        if held is None or closing is None or closing.closes_over is None:
            return held or closing
        is_replaced = held.firmness <= closing.closes_over and closing.value is not held.value
        is_plausible = held.firmness <= Firmness.LAST_VALUE or _is_as_large(closing, held)
        return closing if is_replaced and is_plausible else held

    def is_elsewhere(self, row: Row) -> bool:
        """After its answer, a model may make up more problems like those of its prompt."""
        held, opening = self._held, row.gaps[0]
        if held is None or not self.is_settled:
            return False
        terms = [self._terms.side(span).term for span in row.spans]
        is_first_tag = tagged_text(row) and ANSWER_START not in held.place.row and not row.is_tagged
        if is_first_tag or self._terms.problem in terms or "correction" in opening.all_cues:
            self._is_elsewhere = False
        elif english.NEW_PROBLEM.match(opening.text):
            self._is_elsewhere = held.firmness >= Firmness.CONCLUDED or bool(terms)
        elif len(terms) == 1 and terms[0] and not (opening.text or row.line.indent):
            is_new = not (terms[0].symbol.is_data or self._terms.is_in_problem(terms[0]))
            is_after_work = held.firmness >= Firmness.DERIVED and not self._came_first
            self._is_elsewhere |= is_new and is_after_work
        return self._is_elsewhere

    def hear(self, row: Row, said: Sequence[Said]) -> None:
        if row.has_work and not row.is_remark:
            self._closing = None
        bare = None
        if self._dialect.reads_bare_answers:
            opens = bool(said) and said[0].side.term is self._terms.problem and len(said) == 1
            bare = bare_offer(row, said, self._above, self._dialect, opens_with_problem=opens)
        for each in said:
            self._hear_gap(each.spot.before)
            if bare is None or bare.firmness < Firmness.DECLARED:
                self._consider(each)
            self._has_work |= each.of is not None
        if bare is not None:
            self._put_forward(bare)
        elif ANSWER_START in row.plain and tagged_text(row) and not self._holds_line(row):
            # A tag that cannot be read is still the answer, and no earlier value takes its place.
            self._hold(Offer(Firmness.DECLARED, Place(row.line.number, row.plain, 0, 0), None))
        self._hear_gap(row.gaps[-1])
        self._above = self._above if row.is_remark else row

    def hear_thinking(self, said: Sequence[Said]) -> None:
        """Thinking has no answer of its own, but may say what the whole problem comes to."""
        for each in said:
            cues = each.spot.cues
            if each.side.span.is_tagged or not cues.isdisjoint(("answer", "whole", "example")):
                self._consider(each)

    def _holds_line(self, row: Row) -> bool:
        return self._held is not None and self._held.place.line == row.line.number

    def _hear_gap(self, gap: Gap) -> None:
        if gap.has_words:
            self._heard, self._has_words, self._rows_of_table = self._heard | gap.all_cues, True, 0

    def _consider(self, said: Said) -> None:
        side, spot = said.side, said.spot
        if side.is_call and "example" in spot.cues and side.term is not self._terms.problem:
            self._of_example.update(side.span.tokens)
        if said.of == "part" and side.is_value:
            self._hear_part(said)
        if side.term is not None and not (side.is_value or self._any_term):
            return
        if (offer := offer_of(said)) is None or not self._can_be_answer(offer, said):
            return
        if self._of_example and "answer" not in spot.cues and offer.link is None:
            is_its_value = all(t in self._of_example for t in side.span.tokens if t.isalnum())
            offer = offer._replace(is_of_whole=offer.is_of_whole and not is_its_value)
        if side.term is self._terms.problem and not side.is_value:  # it has made no progress
            offer = offer._replace(firmness=min(offer.firmness, Firmness.LAST_VALUE))
        if self._is_one_of_two(offer, said):
            self._withdraw(offer, ends_row=spot.ends_row)
            return
        if is_guess(said) and spot.before.introducer:
            self.offers.append(offer)
        self._latest = offer
        self._put_forward(offer)

    def _withdraw(self, second: Offer, *, ends_row: bool) -> None:
        """An answer that is one of two is none."""
        first = (
            self._latest
            if self._latest and self._latest.place.line == second.place.line
            else second
        )
        is_held = first is second or (self._held is not None and self._held.place is first.place)
        self.offers += [first, second] if is_held or ends_row else []
        if is_held:
            self._hold(Offer(first.firmness, second.place, None))
        else:
            self._closing = None

    def _hear_part(self, said: Said) -> None:
        """The work went on, so what is held was no answer, unless it came before its reasons."""
        held, row, term = self._held, said.spot.row, said.side.term
        is_row_of_table = not (row.line.indent or row.is_prose)
        if held is None or held.link is None:
            self._rows_of_table += is_row_of_table
        if held is None or term is None or not self._dialect.is_answer_type(term):
            return
        is_weak = held.firmness <= Firmness.LAST_VALUE and "check" not in self._heard
        # A table of many calls has not said which of its rows was asked for.
        is_in_table = (
            is_row_of_table and self._rows_of_table and held.link and not held.link.follows
        )
        if (is_weak and not self._came_first) or (is_in_table and not self._has_words):
            self._held = None

    def _can_be_answer(self, offer: Offer, said: Said) -> bool:
        term, spot = offer.value, said.spot
        if term is not None and self._dialect.is_beside_the_point(term):
            return False
        if term is not None:
            is_firm = offer.firmness >= Firmness.DERIVED and term.sort == self._terms.problem.sort
            return is_firm or self._dialect.is_answer_type(term)
        if not said.side.is_garbled:
            return False
        is_data = len(offer.tokens) > 1 and self._dialect.functions.keys().isdisjoint(offer.tokens)
        is_all_there_is = is_data and spot.is_alone and not self._has_work
        return offer.firmness is Firmness.DECLARED or is_all_there_is

    def _is_one_of_two(self, offer: Offer, said: Said) -> bool:
        """`'a' or 'b'`, `±10`, and two boxes side by side."""
        spot, latest, place = said.spot, self._latest, offer.place
        if _TWO_SIGNS.search(place.row, max(0, place.start - 4), place.start):
            return True
        if (
            latest is None
            or said.of
            or latest.place.line != place.line
            or latest.value is offer.value
        ):
            return False
        before = spot.before
        is_next = spot.row.is_remark or (
            spot.index and spot.row.spans[spot.index - 1].place is latest.place
        )
        is_beside = said.side.span.is_tagged and not (before.has_words or before.introducer)
        return bool(is_next and (is_beside or english.EITHER.match(before.text)))

    def _put_forward(self, offer: Offer) -> None:
        if offer.firmness >= Firmness.ALONE:
            self.offers.append(offer)
        if offer.firmness > Firmness.MENTIONED and self._replaces_held(offer):
            self._hold(offer)
        elif offer.closes_over is not None:
            self._closing = offer

    def _hold(self, offer: Offer) -> None:
        held = self._held
        if held is not None and held.value is offer.value and held.firmness > offer.firmness:
            offer = offer._replace(firmness=held.firmness)  # saying it again must not weaken it
        self._held, self._closing, self._heard, self._has_words = offer, None, frozenset(), False
        self._came_first = not self._has_work and offer.link is None

    def _replaces_held(self, offer: Offer) -> bool:
        held, firmness, heard = self._held, offer.firmness, self._heard
        if held is None or firmness >= Firmness.DERIVED:
            return True
        if "correction" in heard and offer.stance == "asserted":
            return True
        if held.firmness is Firmness.DECLARED or "check" in heard:
            return False
        if held.firmness is Firmness.DERIVED:
            is_straight_after = firmness is Firmness.ALONE and not self._has_words
            return (is_straight_after or firmness is Firmness.CONCLUDED) and _is_as_large(
                offer, held
            )
        if firmness >= Firmness.ALONE:
            return True
        if held.firmness is Firmness.LAST_VALUE:
            return not (self._came_first and "reason" in heard)
        # After a result, more sums mean that it was a partial one, unless they explain it.
        return offer.link is not None and not self._came_first and "reason" not in heard


def _is_line_of(block: Offer, offer: Offer) -> bool:
    """It is only a bare line among those of the block."""
    place = offer.place
    is_bare = place.text == place.row and place.text[-1:] not in "'\""
    return is_bare and offer.firmness <= Firmness.ALONE and place.line in block.place.lines


def _is_as_large(offer: Offer, held: Offer) -> bool:
    """Under a list, a lone number is the top of a drawing, or a count, and no new answer."""
    sizes = [each.value.size if each.value else 0 for each in (offer, held)]
    return (
        sizes[0] > 2
        or 2 * sizes[0] > sizes[1]
        or bool(offer.value and offer.place.text[0] in "[({")
    )
