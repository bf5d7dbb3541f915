"""What each term of a row is said to be, and whether the words leave no doubt of that."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from icl_harness.calculus.terms import Kind, Term
from icl_harness.replies import english
from icl_harness.replies.claims import Claim, Side, Stance, Standing, Subject
from icl_harness.replies.english import Link
from icl_harness.replies.glossary import Glossary
from icl_harness.replies.lexer import Lexer
from icl_harness.replies.spans import Row, Span

_OPEN_CHAINS = 4
_LONGEST_MEMORY = 400  # characters of words between two terms
_COMPARISONS = frozenset(["<", ">", "<=", ">=", "!="])
_LONGEST_AFTER = 80
_SIGNS = {"=": Link.EQUALS, "==": Link.EQUALS, "→": Link.ARROW}


@dataclass(slots=True)
class _Place:
    """A span in its row."""

    row: Row
    index: int
    span: Span
    before: str
    after: str
    lead: str
    is_prose: bool  # the row has words, other than a label
    next_link: Link | None  # that joins it to the span after it

    @property
    def ends_row(self) -> bool:
        return self.index == len(self.row.spans) - 1 and not _has_words(self.after)

    @property
    def is_formal(self) -> bool:
        """Such a term is read as it is written, and a miscounted bracket is not mended."""
        return not self.is_prose or self.before == self.after == "="

    @property
    def may_go_on(self) -> bool:
        """Past a sign that the notation lacks, as in `50 | inorder[LEAF]` and `2 5 7 ! 555`."""
        gaps, after = self.row.gaps, self.after
        if self.index + 2 >= len(gaps) or _link(gaps[self.index + 2]) or _link(after):
            return False
        if after in (".", ":", "—", "#", "!"):
            return self.index + 3 == len(gaps) and not gaps[-1] and after not in ".:"
        return after in ("then", ", then") or (len(after) == 1 and not after.isalpha())


class Linker:
    def __init__(self, problem: Side, lexer: Lexer, glossary: Glossary) -> None:
        self.claims: list[Claim] = []
        self._problem, self._lexer, self._glossary = problem, lexer, glossary
        self._ends = [problem]  # what a leading `=` may go on from, the likeliest last
        self._frames: list[tuple[int, Side]] = []  # the open calls of a drawn tree, by indent
        self._above: Row | None = None  # the row before, unless it was a plain step
        self._is_under_value = False  # under a column of numbers, `=` gives their sum
        self._since = ""

    @property
    def last_term(self) -> Term | None:
        return self._ends[-1].term

    def read_step(self, side: Side) -> None:
        """A line that is `= TERM` to the letter."""
        claim = Claim(side, since=self._since)
        claim.standing = Standing.LAST_VALUE
        self._go_on(claim, Link.EQUALS, has_label=False)
        self.claims.append(claim)
        self._ends[-1:] = [side]
        self._above, self._since, self._is_under_value = None, "", False

    def read(self, row: Row) -> None:
        if not row.spans and not row.is_aside:
            self._since = f"{self._since} {row.gaps[0]}"[-_LONGEST_MEMORY:]
            self._above, self._is_under_value = row, False
            return
        above, first = self._above, len(self.claims)
        has_label = row.gaps[0].endswith((":", ": =", ": →"))
        has_comment = row.gaps[-1][:1] in ("—", "#")
        is_prose = any(map(_has_words, row.gaps[has_label : len(row.gaps) - has_comment]))
        lead = ""
        if above and not row.is_aside and not _has_words(row.gaps[0]):  # "The answer is:"
            last = above.gaps[-1]
            if _has_words(last) and (not above.spans or english.introduces(last)):
                lead = english.lead_after("", last)
        for index, span in enumerate(row.spans):
            lead = english.lead_after(lead + " #" * bool(index), row.gaps[index])
            after = row.gaps[index + 1][:_LONGEST_AFTER]
            link = _link(after) if index + 1 < len(row.spans) else None
            place = _Place(row, index, span, row.gaps[index], after, lead, is_prose, link)
            self.claims.append(self._claim(place))
            self._since = ""
        self._since = f"{self._since} {row.gaps[-1]}"[-_LONGEST_MEMORY:]
        if not row.is_aside:
            self._note_ends(row, self.claims[first:])
            self._above = row
            self._is_under_value = any(c.is_alone and c.side.is_value for c in self.claims[first:])
            self._glossary.end_row()

    def _claim(self, place: _Place) -> Claim:
        previous = self.claims[-1] if place.index else None
        link, name = _link(place.before) if previous else None, self._name_given(place, previous)
        if name is not None:
            claim = self._definition(place, name)
        elif previous and (link or self._is_applied(place, previous)):
            claim = self._equation(place, previous, link or Link.VERB)
        else:
            claim = self._opening(place) if previous is None else None
            claim = claim or self._lone_term(place, previous)
        claim.lead, claim.since = place.lead, f"{self._since} {place.before}"
        is_equation = bool(claim.lefts or name)
        if place.lead or place.after:
            claim.stance = english.stance(place.lead, place.after, is_equation=is_equation)
        if claim.stance is Stance.ASKED:  # "a = b = c?" asks all of it
            for earlier in self._chain_before(claim, place):
                earlier.stance = Stance.ASKED
        if place.may_go_on or (place.next_link and claim.side.term is None):
            return claim
        if place.span.is_tagged and not (place.next_link and place.index == 0):
            claim.standing = Standing.DECLARED
        elif claim.lefts or not place.next_link:
            claim.standing = english.standing(place.lead, place.after, ends_row=place.ends_row)
        if not is_equation and not place.next_link:
            self._find_subject(claim, place)
        return claim

    def _chain_before(self, claim: Claim, place: _Place) -> Iterator[Claim]:
        for index in range(1, place.index + 1):
            if not claim.lefts or claim.lefts[0] is not self.claims[-index].side:
                return
            claim = self.claims[-index]
            yield claim

    def _side(self, place: _Place, left: Side | None = None) -> Side:
        sort = left.term.sort if left and left.term else None
        return self._glossary.side(place.span, place.row, sort, is_prose=not place.is_formal)

    # Equations

    def _equation(self, place: _Place, previous: Claim, link: Link) -> Claim:
        left = previous.side
        applied = self._glossary.call_on(left) if self._is_applied(place, previous) else None
        side = self._side(place, applied or left)
        claim = Claim(side, (applied or left,), binds=previous.binds, caller=previous.caller)
        if previous.subject is Subject.CALL:  # the call and its value are one step
            previous.subject, previous.is_certain = Subject.NOTHING, False
        if (
            link is Link.NEXT_SENTENCE
            or left.term is None
            or (link is not Link.EQUALS and not side.is_value)
        ):
            claim.subject = Subject.PART  # "…(8 - 3). This gives 5 + (2 + 4)"
        if claim.binds and side.term:
            self._glossary.bind(claim.binds, side.term)
        self._add_first_operand(place, side)
        starts = bool(applied or previous.lefts) or self._starts_surely(place, previous, link)
        claim.is_certain = starts and self._is_sure(place, claim, link)
        if side.is_value and previous.lefts and english.has_more_to_do(self._words_after(place)):
            previous.is_certain = False  # a running equals sign
        if link is Link.EQUALS and not claim.is_certain:
            claim.is_unread = any(map(self._lexer.is_own, [*left.tokens, *side.tokens]))
            claim.is_unread &= not (left.is_value and side.is_value and place.is_prose)
        if left.is_value and not applied and not claim.is_certain and link is not Link.EQUALS:
            claim.lefts = ()
        return claim

    def _add_first_operand(self, place: _Place, side: Side) -> None:
        """As a reading: in prose `6 * 4 = 24 + 4 = 28` runs on, and so does `x[2] = 30 < 50`."""
        tokens, label = place.span.tokens, place.row.gaps[0]
        length = 1 + (tokens[0] == "-")
        is_loose = place.is_prose or (_has_words(label) and "step" not in label)
        is_compared = not _COMPARISONS.isdisjoint(tokens[length : length + 1])
        if (
            side.term
            and not side.is_value
            and (is_compared or (is_loose and place.next_link is Link.EQUALS))
        ):
            side.readings += self._glossary.side(Span(tokens[:length], 0, 0), place.row).readings

    def _words_after(self, place: _Place) -> str:
        """With `#` for an operator that begins the next span: ", plus 63"."""
        following = place.row.spans[place.index + 1 : place.index + 2]
        is_operation = following and following[0].tokens[0] in ("+", *english.OPERATIONS)
        return f"{place.after} #" if is_operation else place.after

    def _is_applied(self, place: _Place, previous: Claim) -> bool:
        word = self._glossary.function_word
        is_input = bool(word) and previous.side.is_value and not previous.lefts
        return is_input and english.applies_function(previous.lead, place.before, word)

    def _starts_surely(self, place: _Place, previous: Claim, link: Link) -> bool:
        span = place.row.spans[place.index - 1]
        if span.is_doubtful or span.is_remarked:
            return False
        is_continued = len(previous.side.tokens) > len(span.tokens)
        if is_continued and place.next_link:  # "plus 563 = 12897 + 500 = …" runs on
            return False
        return (
            previous.binds is not None or is_continued or english.starts_term(previous.lead, link)
        )

    def _is_sure(self, place: _Place, claim: Claim, link: Link) -> bool:
        """Whether the term surely ends here, and its sign surely says that the sides are equal."""
        span, side, left = place.span, claim.side, claim.lefts[0]
        if span.is_doubtful or place.may_go_on or place.after == "...":
            return False
        if not (place.next_link or english.ends_term(place.after, link)):
            return False
        if (span.is_remarked and place.next_link) or self._is_rounded(span):
            return False
        if left.term is None:
            return False
        if side.term is None:
            is_formal = link is not Link.VERB and place.is_formal and not span.is_remarked
            return side.is_garbled and is_formal
        if side.term.sort != left.term.sort:
            return False
        is_call = side.term.symbol.kind is Kind.FUNCTION and left.term.symbol.kind is Kind.FUNCTION
        if link is Link.ARROW and (is_call or place.next_link is Link.EQUALS):
            return False  # it means "calls", or "and then"
        if place.before == "==" and left.term.symbol.kind is not Kind.FUNCTION:
            return False  # a test in the code
        if left.is_value and not {"++", "["} <= {*left.tokens}:  # finished work seldom goes on
            return link is Link.EQUALS and place.index == 0
        return True

    def _is_rounded(self, span: Span) -> bool:
        """Only code says how near a decimal has to be."""
        has_decimal = any(token[0].isdecimal() and "." in token for token in span.tokens)
        return has_decimal and not self._lexer.notation.is_code

    # Rows that go on from those above

    def _opening(self, place: _Place) -> Claim | None:
        """The first term of a row may continue a chain, or stand in a drawn call tree."""
        row, gap, above = place.row, place.before, self._above
        if row.is_aside:
            return None
        frames, indent = self._frames, row.line.indent
        label, _, sign = gap.rpartition(" ")
        link = _SIGNS.get(sign) if label[-1:] in ("", ":", "|") else None
        if not gap and above and above.spans and place.ends_row:
            link = _SIGNS.get(above.gaps[-1])
        if link is not Link.EQUALS and english.opens_call(gap):
            side = self._side(place)
            is_operation = link is None and not self._lexer.functions
            if _is_call(side) and (is_operation or _is_function(side)):
                return self._call(place, side)
        if english.closes_call(gap):
            while frames and frames[-1][0] > indent:
                frames.pop()
            if frames and (link is None or indent > frames[0][0]):
                claim = Claim(self._side(place, frames[-1][1]), (frames.pop()[1],))
                claim.is_certain = self._is_sure(place, claim, Link.EQUALS)
                return claim
        if link is None:
            return None
        claim = Claim(self._side(place, self._ends[-1] if self._ends[-1].term else self._problem))
        self._go_on(claim, link, has_label=_has_words(label) and not label.startswith("step"))
        claim.is_certain = claim.is_certain and self._is_sure(place, claim, link)
        claim.is_unread = (
            link is Link.EQUALS and not claim.is_certain and claim.subject is Subject.NOTHING
        )
        claim.is_unread &= any(map(self._lexer.is_own, place.span.tokens))
        claim.is_unread &= not claim.lefts[0].is_garbled  # that line was the fault, and not this
        return claim

    def _go_on(self, claim: Claim, link: Link, *, has_label: bool) -> None:
        """After words, a leading `=` may also begin the work on some part."""
        above, last = self._above, self._ends[-1]
        claim.lefts, claim.goes_on = (*reversed(self._ends), self._problem), True
        follows_words = has_label or (above is not None and not above.spans)
        follows_words |= above is not None and _has_words(above.gaps[-1])
        if follows_words:
            claim.subject = Subject.PART
        is_finished = last.is_value and (follows_words or link is Link.ARROW)
        claim.is_certain = last.term is not None and not (is_finished or self._is_under_value)

    def _call(self, place: _Place, side: Side) -> Claim:
        frames, indent = self._frames, place.row.line.indent
        while frames and frames[-1][0] >= indent:
            frames.pop()
        claim = Claim(side, caller=frames[-1][1] if frames else None)
        claim.is_alone = len(place.row.spans) == 1 and not place.is_prose
        if claim.caller and not place.span.is_doubtful:
            claim.subject, claim.is_certain = Subject.CALL, True
        if not place.next_link or place.next_link is Link.NEXT_SENTENCE:
            frames.append((indent, side))
        return claim

    def _note_ends(self, row: Row, claims: list[Claim]) -> None:
        if claims and claims[0].goes_on:  # after its chain, such a row has only remarks
            last = claims[0]
            for claim in claims[1:]:
                last = claim if claim.lefts[:1] == (last.side,) else last
            if last.is_certain or (
                last.standing and not last.is_unread and (last.side.term or last.side.is_garbled)
            ):
                # After words it may have begun a chain of its own, so the one before stays open.
                stays = claims[0].subject is Subject.PART
                self._ends[len(self._ends) - (not stays) :] = [last.side]
        elif claims and not _has_words(row.gaps[-1]):
            last = claims[-1]
            is_term = last.side.term or any(map(self._lexer.is_own, last.side.tokens))
            if is_term and (last.lefts or not last.side.is_value):
                self._ends.append(last.side)
        del self._ends[:-_OPEN_CHAINS]

    # Names

    def _name_given(self, place: _Place, previous: Claim | None) -> str | None:
        words = place.before.split(" ")
        if words[-1] == "=" and len(words) > 1 and words[-2].isidentifier():
            return words[-2]
        if previous is None or previous.lefts or len(previous.side.tokens) != 1:
            return None
        [name] = previous.side.tokens
        is_named = place.before == "=" or english.gives_name(place.before)
        is_named |= name not in self._glossary.names and _link(place.before) is Link.VERB
        return name if is_named and self._lexer.is_name(name) else None

    def _definition(self, place: _Place, name: str) -> Claim:
        """A name may be given a new value. Only if it stood for work to do is that a claim."""
        names, side = self._glossary.names, self._glossary.definition(place.span, place.row)
        claim, earlier = Claim(side, binds=name), names.pop(name, None)
        if side.term is None:
            claim.is_unread = place.before[-1] == "=" and any(map(self._lexer.is_own, side.tokens))
            return claim
        self._glossary.bind(name, side.term)
        is_work = earlier is not None and not earlier.is_value and self._lexer.is_name(name)
        if earlier and is_work and not english.defines(place.lead):
            claim.lefts = (Side(side.line, [name], (earlier,)),)
            claim.subject = Subject.NOTHING if side.is_value else Subject.PART
            claim.is_certain = self._is_sure(place, claim, Link.EQUALS)
        return claim

    # Terms that no sign joins to another

    def _lone_term(self, place: _Place, previous: Claim | None) -> Claim:
        row, claim = place.row, Claim(self._side(place))
        claim.is_alone = len(row.spans) == 1 and not (place.is_prose or row.is_aside)
        if previous and previous.lefts and place.next_link and previous.side.is_value:
            sign = english.further_operation(place.before) if claim.side.is_value else None
            if sign and sign in self._lexer.vocabulary and previous.is_certain:
                tokens = [*previous.side.tokens, sign, *place.span.tokens]
                return Claim(self._glossary.side(replace(place.span, tokens=tokens), row))
        if previous and place.before == ":" and _is_call(previous.side) and place.ends_row:
            side = self._side(place, previous.side)
            is_drawn = side.is_value and previous.caller is not None
            if is_drawn:  # the call and its value are one step
                previous.is_certain = False
                del self._frames[-1:]
            return Claim(side, (previous.side,) * side.is_value, is_certain=is_drawn)
        if previous and english.gives_topic_result(place.before):
            topic = self.claims[-place.index]
            call = topic.side if _is_call(topic.side) else self._glossary.call_on(topic.side)
            if call and english.sets_topic(topic.lead):
                return Claim(self._side(place, call), (call,))
        if claim.side.term is None and not place.next_link:
            self._glossary.await_names(claim.side)
        if previous and place.before == "|" and place.ends_row and place.index == 1:  # a table
            claim = Claim(self._side(place, previous.side), (previous.side,))
            claim.is_certain = (
                _is_call(previous.side) and claim.side.is_value and not place.span.is_doubtful
            )
            claim.lefts = claim.lefts if claim.is_certain else ()
        return claim

    def _find_subject(self, claim: Claim, place: _Place) -> None:
        if claim.subject is Subject.CALL or place.span.is_doubtful:
            return
        side, lead = claim.side, place.lead
        if not english.ends_term(place.after, None):
            return
        if claim.standing is Standing.DECLARED or (
            claim.standing >= Standing.LAST_VALUE and english.names_the_whole(lead)
        ):
            is_result = (
                side.term and self._problem.term and side.term.sort == self._problem.term.sort
            )
            if is_result and side.is_value and not self._is_rounded(place.span):
                claim.subject, claim.is_certain = Subject.WHOLE, True
                return
        is_step = side.term is not None and side.term.symbol.is_data and not side.is_value
        if (
            is_step
            or (claim.is_alone and not side.is_value)
            or english.presents_result(lead, self._glossary.function_word)
        ):
            claim.subject = Subject.PART


def _link(gap: str) -> Link | None:
    return _SIGNS.get(gap) or (english.link(gap) if len(gap) < 60 else None)


def _has_words(gap: str) -> bool:
    return gap.islower() or (not gap.isascii() and any(map(str.isalpha, gap)))


def _is_function(side: Side) -> bool:
    return side.term is not None and side.term.symbol.kind is Kind.FUNCTION


def _is_call(side: Side) -> bool:
    """Of a function on values, or in arithmetic any operation."""
    term = side.term
    if term is None or term.symbol.is_data:
        return False
    return term.symbol.kind is not Kind.FUNCTION or all(arg.is_value for arg in term.args)
