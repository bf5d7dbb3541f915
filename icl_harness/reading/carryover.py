"""What the rows above leave open: chains that a leading sign goes on with, and drawn calls."""

from icl_harness.reading import english
from icl_harness.reading.claims import Claim, Side, Standing, Subject
from icl_harness.reading.english import Link
from icl_harness.reading.glossary import Glossary
from icl_harness.reading.places import SIGNS, Place, has_words
from icl_harness.reading.spans import Row

_OPEN_CHAINS = 4


class Carryover:
    def __init__(self, problem: Side, glossary: Glossary) -> None:
        self._problem, self._glossary = problem, glossary
        self.ends = [problem]  # of the open chains, the likeliest last
        self._frames: list[tuple[int, Side]] = []  # the open calls, each with its indent
        self._above: Row | None = None  # the row before, unless it was a plain step
        self._is_under_value = False  # under a column of numbers, `=` gives their sum

    def lead_into(self, row: Row) -> str:
        """The unfinished sentence above a row that opens with no words of its own."""
        above = self._above
        if above is None or row.is_aside or has_words(row.gaps[0]) or not has_words(above.gaps[-1]):
            return ""
        is_open = not above.spans or english.introduces(above.gaps[-1])
        return (
            english.lead_after("", above.gaps[-1], self._glossary.function_word.lower())
            if is_open
            else ""
        )

    def step(self, side: Side) -> Claim:
        """A line that is `= TERM` to the letter."""
        claim = self._going_on(side, Link.EQUALS, has_label=False)
        claim.standing = Standing.LAST_VALUE
        self.ends[-1], self._above, self._is_under_value = side, None, False
        return claim

    def opening(self, place: Place) -> Claim | None:
        """The first term of a row may open or close a call, or go on with a chain."""
        gap, above = place.before, self._above
        label, _, sign = gap.rpartition(" ")
        link = SIGNS.get(sign) if label[-1:] in ("", ":", "|") else None
        if not gap and above and above.spans and place.ends_row:
            link = SIGNS.get(above.gaps[-1])
        claim = self._call(place, link) or self._return(place, link) or self._said_of_last(place)
        if claim is not None or link is None:
            return claim
        last = self.ends[-1]
        side = self._glossary.side(place, last if last.term else self._problem)
        has_label = has_words(label) and not english.numbers_a_step(label)
        claim = self._going_on(side, link, has_label=has_label)
        claim.is_certain = claim.is_certain and place.surely_equates(last, side, link)
        # After a garbled line it is that line that failed, and not the reader.
        if link is Link.EQUALS and not (claim.is_certain or last.is_garbled):
            claim.is_unread = claim.subject is Subject.NOTHING and self._glossary.has_own(side)
        return claim

    def _going_on(self, side: Side, link: Link, *, has_label: bool) -> Claim:
        """After words, a leading `=` may also begin the work on some part."""
        above, last = self._above, self.ends[-1]
        follows_words = has_label or bool(above and (not above.spans or has_words(above.gaps[-1])))
        is_finished = last.is_value and (follows_words or link is Link.ARROW)
        return Claim(
            side,
            (*reversed(self.ends), self._problem),
            Subject.PART if follows_words else Subject.NOTHING,
            is_certain=last.term is not None and not (is_finished or self._is_under_value),
            goes_on=True,
        )

    def _call(self, place: Place, link: Link | None) -> Claim | None:
        if link is Link.EQUALS or not english.opens_call(place.before):
            return None
        side, frames, indent = self._glossary.side(place), self._frames, place.row.line.indent
        is_operation = link is None and not self._glossary.function_word
        if not (side.is_call and (side.is_function or is_operation)):
            return None
        while frames and frames[-1][0] >= indent:
            frames.pop()
        claim = Claim(side, caller=frames[-1][1] if frames else None, is_alone=place.is_alone)
        if claim.caller and not place.span.is_doubtful:
            claim.subject, claim.is_certain = Subject.CALL, True
        if place.next_link in (None, Link.NEXT_SENTENCE):
            frames.append((indent, side))
        return claim

    def _return(self, place: Place, link: Link | None) -> Claim | None:
        frames, indent = self._frames, place.row.line.indent
        if not english.closes_call(place.before):
            return None
        while frames and frames[-1][0] > indent:
            frames.pop()
        if not frames or (link is not None and indent <= frames[0][0]):
            return None
        call = frames.pop()[1]
        side = self._glossary.side(place, call)
        return Claim(side, (call,), is_certain=place.surely_equates(call, side, Link.EQUALS))

    def _said_of_last(self, place: Place) -> Claim | None:
        """ "That is 5", under a row that ends in `8 - 3`."""
        above, last = self._above, self.ends[-1]
        is_under = above and above.gaps[-1] == "." and last.line == above.line.number
        if not is_under or english.link(f". {place.before}") is not Link.NEXT_SENTENCE:
            return None
        side = self._glossary.side(place, last)
        is_certain = side.is_value and place.surely_equates(last, side, Link.VERB)
        return (
            Claim(side, (last, self._problem), is_certain=True)
            if is_certain and not last.is_value
            else None
        )

    def close(self, call: Side) -> None:
        if self._frames and self._frames[-1][1] is call:
            self._frames.pop()

    def end_row(self, row: Row, claims: list[Claim]) -> None:
        self._above = row
        self._is_under_value = any(claim.is_alone and claim.side.is_value for claim in claims)
        if claims and claims[0].goes_on:
            self._carry_on(claims)
        elif claims and not has_words(row.gaps[-1]):
            last = claims[-1]
            is_term = last.side.term or self._glossary.has_own(last.side)
            if is_term and (last.lefts or not last.side.is_value):
                self.ends.append(last.side)
        del self.ends[:-_OPEN_CHAINS]

    def _carry_on(self, claims: list[Claim]) -> None:
        """After its chain, such a row has only remarks."""
        last = claims[0]
        for claim in claims[1:]:
            last = claim if claim.lefts[:1] == (last.side,) else last
        is_read = last.standing and not last.is_unread and (last.side.term or last.side.is_garbled)
        if last.is_certain or is_read:
            # After words it may have begun a chain of its own, so the one before stays open.
            if claims[0].subject is not Subject.PART:
                self.ends.pop()
            self.ends.append(last.side)
