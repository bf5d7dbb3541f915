"""What each term of a row is said to be, and whether the words leave no doubt of that."""

from dataclasses import replace

from icl_harness.calculus.terms import subterms
from icl_harness.reading import english
from icl_harness.reading.carryover import Carryover
from icl_harness.reading.claims import Claim, Side, Stance, Standing, Subject
from icl_harness.reading.english import Link
from icl_harness.reading.glossary import Glossary
from icl_harness.reading.places import COMPARISONS, Place, has_words, places
from icl_harness.reading.spans import Row

_LONGEST_MEMORY = 400  # characters of words between two terms
_MOST_BETWEEN = 3  # terms, from the subject of a sentence to what it returns


class Linker:
    def __init__(self, problem: Side, glossary: Glossary) -> None:
        self.claims: list[Claim] = []
        self.carryover = Carryover(problem, glossary)
        self._problem, self._glossary = problem, glossary
        self._since = ""

    def read_step(self, side: Side) -> None:
        self._add(self.carryover.step(side), "")

    def read(self, row: Row) -> None:
        first = len(self.claims)
        lead, function = self.carryover.lead_into(row), self._glossary.function_word.lower()
        self._glossary.learn_alias(row.text)
        for place in (
            places(row, lead, function, is_code=self._glossary.is_code) if row.spans else ()
        ):
            claim = self._claim(place, self.claims[-1] if place.index else None)
            self._weigh_words(claim, place)
            self._add(claim, place.before)
        self._since = f"{self._since} {row.gaps[-1]}"[-_LONGEST_MEMORY:]
        if not row.is_aside:
            self.carryover.end_row(row, self.claims[first:])
            self._glossary.end_row()

    def _add(self, claim: Claim, gap: str) -> None:
        claim.since, self._since = f"{self._since} {gap}", ""
        self.claims.append(claim)

    def _claim(self, place: Place, previous: Claim | None) -> Claim:
        if name := self._name_given(place, previous):
            return self._definition(place, name)
        if previous is None:
            claim = None if place.row.is_aside else self.carryover.opening(place)
        elif place.link or self._is_applied(place, previous):
            claim = self._equation(place, previous, place.link or Link.VERB)
        else:
            claim = self._further_operation(place, previous) or self._unsigned(place, previous)
            claim = claim or self._said_in_words(place, previous)
        claim = claim or self._said_of_last_call(place)
        if claim is None:
            claim = Claim(self._glossary.side(place), is_alone=place.is_alone)
            if claim.side.term is None and not place.next_link:
                self._glossary.await_names(claim.side)
        return claim

    # Equations

    def _equation(self, place: Place, previous: Claim, link: Link) -> Claim:
        is_applied = self._is_applied(place, previous)
        applied = self._glossary.call_on(previous.side) if is_applied else None
        left = applied or previous.side
        side = self._right_side(place, left)
        # In "a is 1, b is 2", what stands between the verbs is no term, and ends a's definition.
        is_apart = link is Link.VERB and left.term is None
        claim = Claim(side, (left,), binds=None if is_apart else previous.binds)
        if previous.subject is Subject.CALL and not previous.lefts:
            # A call and its value are one step.
            claim.caller = previous.caller
            previous.subject, previous.is_certain = Subject.NOTHING, False
        if link is Link.NEXT_SENTENCE and side.is_value:  # "That gives" may speak of the whole
            claim.lefts += (self._problem,)
        elif left.term is None or (
            link is not Link.EQUALS and not (side.is_value or left.is_function)
        ):
            claim.subject = Subject.PART  # "…(8 - 3), which gives 5 + (2 + 4)"
        if link is Link.ARROW and left.is_function and side.is_function and side.is_call:
            return Claim(side, (left,), Subject.CALL, is_certain=left.is_call, caller=left)
        if claim.binds and side.term:
            self._glossary.bind(claim.binds, side.term)
        starts = bool(applied or previous.lefts) or _starts_surely(place, previous, link)
        claim.is_certain = starts and place.surely_equates(left, side, link)
        if side.is_value and previous.lefts and place.has_more_to_do:
            previous.is_certain = False  # a running equals sign
        if link is Link.EQUALS and not claim.is_certain:
            is_remark = left.is_value and side.is_value and place.is_prose  # "X1 01 = 3"
            claim.is_unread = self._glossary.has_own(left, side) and not is_remark
        elif left.is_value and not claim.is_certain:
            claim.lefts = ()
        return claim

    def _right_side(self, place: Place, left: Side) -> Side:
        """Its first operand is a reading too in prose, `6 * 4 = 24 + 4 = 28`, and in `= 3 < 5`."""
        side = self._glossary.side(place, left)
        tokens, label = place.span.tokens, place.row.gaps[0]
        length = 1 + (tokens[0] == "-")
        is_loose = place.is_prose or (has_words(label) and not english.numbers_a_step(label))
        is_running = is_loose and place.next_link is Link.EQUALS
        is_compared = not COMPARISONS.isdisjoint(tokens[length : length + 1])
        if side.term and not side.is_value and (is_running or is_compared):
            side.readings += self._spelled(place, tokens[:length]).readings
        return side

    def _is_applied(self, place: Place, previous: Claim) -> bool:
        word = self._glossary.function_word
        is_input = bool(word) and previous.side.is_value and not previous.lefts
        return is_input and english.applies_function(previous.lead, place.before)

    def _further_operation(self, place: Place, previous: Claim) -> Claim | None:
        """In "…is 14, plus 1 gives 15", the left side is `14 + 1`."""
        if not (previous.is_certain and previous.side.is_value and place.next_link):
            return None
        sign = english.further_operation(place.before)
        if sign is None or not self._glossary.side(place).is_value:
            return None
        side = self._spelled(place, [*previous.side.tokens, sign, *place.span.tokens])
        if side.term is None or side.is_value:
            return None
        if place.index > 1 and self.claims[-2].lefts and not self.claims[-2].is_certain:
            previous.standing = Standing.NONE  # a running equals sign has not reached its answer
        return Claim(side)

    def _spelled(self, place: Place, tokens: list[str]) -> Side:
        return self._glossary.side(replace(place, span=replace(place.span, tokens=tokens)))

    def _unsigned(self, place: Place, previous: Claim) -> Claim | None:
        """A call's value, with no sign: `f(2): 1`, `f(2)  # 1`, cells, "For X, … returns"."""
        if english.gives_topic_result(place.before):
            topic = self.claims[-place.index]
            call = topic.side if topic.side.is_call else self._glossary.call_on(topic.side)
            is_topic = english.sets_topic(topic.lead)
            return Claim(self._glossary.side(place, call), (call,)) if call and is_topic else None
        if place.before not in (":", "|", "#") or not (previous.side.is_call and place.ends_row):
            return None
        side = self._glossary.side(place, previous.side)
        is_comment = place.before == "#" and not (previous.side.is_function and place.is_code)
        if not side.is_value or place.span.is_doubtful or is_comment:
            return None
        is_certain = previous.caller is not None or (place.before != ":" and place.index == 1)
        if is_certain:  # the call and its value are one step
            previous.is_certain = False
            self.carryover.close(previous.side)
        return Claim(side, (previous.side,), is_certain=is_certain)

    def _said_in_words(self, place: Place, previous: Claim) -> Claim | None:
        """ "For 8 - 3 I get 5", and "f([2]) has 1 item, so it returns [2]"."""
        subject = previous if english.reports_result(previous.lead, place.before) else None
        for back in range(1, min(place.index, _MOST_BETWEEN) + 1) if subject is None else ():
            claim, gap = self.claims[-back], place.row.gaps[place.index - back + 1]
            if "." in gap or claim.lefts:
                break
            if claim.side.is_function:
                is_subject = english.starts_term(claim.lead, Link.VERB)
                subject = claim if is_subject and english.says_it_returns(gap, place.lead) else None
                break
        if subject is None or not subject.side.is_call:
            return None
        side = self._glossary.side(place, subject.side)
        is_certain = side.is_value and place.surely_equates(subject.side, side, Link.VERB)
        return Claim(side, (subject.side,), is_certain=True) if is_certain else None

    def _said_of_last_call(self, place: Place) -> Claim | None:
        """ "The inner call gives" may mean any call of the last term that had one."""
        if not english.speaks_of_last_call(place.lead):
            return None
        recent = (claim.side for claim in reversed(self.claims[-_MOST_BETWEEN:]))
        calls = next(filter(None, map(_calls_in, recent)), None)
        if calls is None:
            return None
        side = self._glossary.side(place, calls[0])
        is_certain = side.is_value and place.surely_equates(calls[0], side, Link.VERB)
        return Claim(side, calls, Subject.PART, is_certain=True) if is_certain else None

    # Names

    def _name_given(self, place: Place, previous: Claim | None) -> str | None:
        words = place.before.split(" ")
        if words[-1] == "=" and len(words) > 1 and words[-2].isidentifier():
            return words[-2]
        if previous is None or previous.lefts or len(previous.side.tokens) != 1:
            return None
        [name] = previous.side.tokens
        is_named = place.before == "=" or english.gives_name(previous.lead, place.before)
        is_named |= place.link is Link.VERB and name not in self._glossary.names
        return name if is_named and self._glossary.is_name(name) else None

    def _definition(self, place: Place, name: str) -> Claim:
        """A name may be given a new value. Only if it stood for work to do is that a claim."""
        glossary = self._glossary
        side, earlier = glossary.definition(place), glossary.names.pop(name, None)
        claim = Claim(side, binds=name)
        if side.term is None:
            claim.is_unread = place.before[-1] == "=" and glossary.has_own(side)
            return claim
        glossary.bind(name, side.term)
        is_new = not glossary.is_name(name) or english.defines(place.lead)
        if earlier is not None and not earlier.is_value and not is_new:
            claim.lefts = (Side(side.line, [name], (earlier,)),)
            claim.subject = Subject.NOTHING if side.is_value else Subject.PART
            claim.is_certain = place.surely_equates(claim.lefts[0], side, Link.EQUALS)
        return claim

    # What the sentence says of a term

    def _weigh_words(self, claim: Claim, place: Place) -> None:
        claim.lead, is_equation = place.lead, bool(claim.lefts or claim.binds)
        if (place.lead or place.after) and not (place.span.is_tagged and place.after[:1] != "?"):
            claim.stance = english.stance(place.lead, place.after, is_equation=is_equation)
        if claim.stance is Stance.ASKED:
            self._ask_whole_chain(claim, place)
        if place.may_go_on or (place.next_link and claim.side.term is None):
            return
        if place.span.is_tagged and not (place.next_link and place.index == 0):
            claim.standing = Standing.DECLARED
        elif claim.lefts or not place.next_link or (claim.side.is_value and place.after[0] == ","):
            claim.standing = english.standing(place.lead, place.after, ends_row=place.ends_row)
        is_free = not (is_equation or place.next_link or claim.subject is Subject.CALL)
        if is_free and claim.standing >= Standing.CONCLUDED:  # `11 (5 + 6)` explains the 11
            claim.side.readings = tuple(sorted(claim.side.readings, key=lambda t: not t.is_value))
        if is_free and not place.span.is_doubtful and english.ends_term(place.after, None):
            claim.subject = self._subject(claim, place)
            claim.is_certain = claim.subject is Subject.WHOLE
        elif not is_equation and self._opens_the_whole(claim.side, place):
            claim.subject, claim.is_certain = Subject.WHOLE, True

    def _opens_the_whole(self, side: Side, place: Place) -> bool:
        """As in "the entire traversal is [1] + [2] = [1, 2]", whose equation is true."""
        if place.next_link is not Link.EQUALS or place.span.is_doubtful or side.term is None:
            return False
        is_list = side.is_value and side.term.symbol.is_list and len(side.term.args) > 1
        is_result = is_list and side.term.sort == self._glossary.problem.sort
        return is_result and english.introduces(place.lead) and english.names_the_whole(place.lead)

    def _ask_whole_chain(self, claim: Claim, place: Place) -> None:
        """As `a = b = c?` does."""
        for index in range(1, place.index + 1):
            if claim.lefts[:1] != (self.claims[-index].side,):
                return
            claim = self.claims[-index]
            claim.stance = Stance.ASKED

    def _subject(self, claim: Claim, place: Place) -> Subject:
        term, lead = claim.side.term, place.lead
        if term is None:
            return Subject.NOTHING
        is_whole = claim.standing >= Standing.LAST_VALUE and english.names_the_whole(lead)
        is_result = term.is_value and term.sort == self._glossary.problem.sort
        if (
            is_result
            and not place.span.is_rounded
            and (is_whole or claim.standing is Standing.DECLARED)
        ):
            return Subject.WHOLE
        is_step = not term.is_value and (term.symbol.is_data or claim.is_alone)
        is_part = is_step or english.presents_result(lead)
        return Subject.PART if is_part else Subject.NOTHING


def _calls_in(side: Side) -> tuple[Side, ...]:
    """The last first."""
    parts = subterms(side.term) if side.term and not side.is_value else ()
    sides = [replace(side, readings=(part,)) for part in parts if not part.is_value]
    return tuple(call for call in reversed(sides) if call.is_function and call.is_call)


def _starts_surely(place: Place, previous: Claim, link: Link) -> bool:
    span = place.row.spans[place.index - 1]
    if span.is_doubtful or span.is_remarked:
        return False
    if len(previous.side.tokens) > len(span.tokens):  # a further operation
        return place.next_link is None  # "plus 563 = 12897 + 500 = …" runs on
    return previous.binds is not None or english.starts_term(previous.lead, link)
