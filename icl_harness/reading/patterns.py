"""From rows to claims: signs, chains, indentation, and a few verbs.

The patterns are strict. Where the words leave any doubt of what is claimed, the claim gets the
basis `inferred`, and can be blamed only for a wrong answer that it fed.
"""

import re
from collections import Counter
from typing import Literal, NamedTuple

from icl_harness.calculus.terms import Kind, Term, variables
from icl_harness.claims import Claim, Relation, Stance
from icl_harness.reading import english
from icl_harness.reading.carryover import Carryover, End
from icl_harness.reading.certainty import Spot, is_sure_equation, is_sure_start
from icl_harness.reading.dialects import Dialect
from icl_harness.reading.english import NO_CUES, Cue, Gap, Link
from icl_harness.reading.mentions import mention
from icl_harness.reading.rows import Row
from icl_harness.reading.terms import Side, TermReader
from icl_harness.records import Basis

_LEADING_SIGN = re.compile(r"(?:(.*[:|]) )?([=→])")
_COMPARISONS = frozenset(["<", ">", "<=", ">=", "!=", "=="])
_OPEN_PLANS = 2
_LARGEST_NAMED = 10_000  # parts of a term, which `A = A * A` doubles

Of = Literal["problem", "part", "other"]


class Said(NamedTuple):
    """A term in its sentence, from which `offers.py` tells whether it is put as the answer."""

    side: Side
    spot: Spot
    link: Claim | None = None  # the equation that it ends
    of: Of | None = None  # what it is said to equal, if anything
    name: str = ""  # that it is given


class Patterns:
    def __init__(self, terms: TermReader, dialect: Dialect) -> None:
        self.claims: list[Claim] = []
        self.read_lines: set[int] = set()
        self.unread_equations: set[int] = set()
        self._terms, self._dialect, self._problem = terms, dialect, terms.problem
        self._variables = dialect.notation.variables
        self._parameters = {*map(dialect.notation.variable_name, dialect.function.parameters)}
        self._carryover = Carryover(terms.problem)
        self._equal_to_problem = {terms.problem}
        self._copies: set[Term | None] = set()  # of the problem
        self._plans: list[Spot] = []
        self._topic: Term | None = None  # the call that the sentence is about
        self._has_own_order = False
        self._example_line = 0  # the latest of an example with other inputs, while it goes on

    def read(self, row: Row) -> list[Said]:
        carryover, said = self._carryover, list[Said]()
        cues, first = carryover.begin_row(row), 0
        end = step_from = self._topic = None
        for last in range(len(row.spans)):
            if _is_joined(row, last):
                continue
            before = row.gaps[first]
            if before.opens_sentence:
                cues, self._topic = before.cues, self._topic if before.text[0] == "," else None
            elif before.has_words:
                cues = (cues - {"answer"}) | before.cues
            head = Spot(row, first, cues, _stance(cues, row.gaps[last + 1]))
            if self._variables and self._is_in_example(head):
                head = head._replace(stance="supposed")
            left = self._from_above(head) if first == 0 and not row.is_remark else None
            chain_end = self._read_chain(head, last, left, said)
            if self._topic is not None and self._topic is not self._problem:
                cues |= {"part"}
            if first == 0 and _LEADING_SIGN.fullmatch(before.text):
                end, step_from = _after_step(left, chain_end, said[0]), left or chain_end
            elif step_from is None:  # after a step, its row has only remarks
                end = None if row.gaps[last + 1].has_words else chain_end
            first = last + 1
        if not row.is_remark:
            self._end_row(row, said, end, step_from)
        return said

    def _is_in_example(self, spot: Spot) -> bool:
        """ "Say n = 12" begins one, and it lasts until a blank line or the problem's own input."""
        before = spot.before
        if before.name in self._parameters and english.TAKES_AN_EXAMPLE.search(before.text):
            self._example_line = spot.row.line.number
        elif self._example_line:
            term, line = self._terms.side(spot.span).term, spot.row.line.number
            is_over = term is self._problem or term in self._problem.args
            self._example_line = 0 if is_over or line > self._example_line + 1 else line
        return bool(self._example_line)

    def read_step(self, row: Row, term: Term) -> Said | None:
        """What `read` would make of `= TERM` under an unfinished term. None for any other row."""
        left, span = self._carryover.chain_to_go_on(NO_CUES, has_label=False), row.spans[0]
        if left is None or left.term is None or left.term.is_value or left.term.sort != term.sort:
            return None
        if not left.is_sure or left.may_be_left or left.caller or self._variables:
            return None
        claim = Claim(
            span.place, left.term, term, start=left.start, follows=left.link, is_alone=True
        )
        end = self._with_link(left, term, claim)
        self._carryover.end_row(row, end, left)
        return Said(Side(span, term), Spot(row, 0, NO_CUES, "asserted"), claim, self._of(end))

    def _end_row(self, row: Row, said: list[Said], end: End | None, step_from: End | None) -> None:
        opening = row.gaps[0]
        if opening.has_words and not (said and said[0].side.is_call):
            self._carryover.close_calls(row.line.indent)
            if any(each.side.is_call for each in said):  # what is under it is not known
                self._carryover.open_call(row, End(None, None, is_sure=False), stays_open=True)
        if not said and opening.text[:2] == "= ":
            self.unread_equations.add(row.line.number)
        self._carryover.end_row(row, end, step_from)
        # `A * B` may be announced before `A` and `B` are defined.
        for plan in list(self._plans) if self._terms.defined else ():
            if (side := self._terms.side(plan.span)).term is not None:
                self._mention(side, plan)
                self._plans.remove(plan)
        self._terms.end_row()

    def _read_chain(self, head: Spot, last: int, left: End | None, said: list[Said]) -> End:
        """Its spans are joined by links. `left` is what an earlier row gives for the first."""
        left, name = (left, "") if left else self._from_name(head)
        spot, link, count = head, head.before.introducer or "equals", len(self.claims)
        while True:
            is_defined = bool(name) and left is None
            side = self._terms.definition(spot.span) if is_defined else self._side(spot, left)
            if left is None or _only_leads_to(left, link, spot):
                left = self._opening(side, spot, is_named=bool(name))
                said.append(Said(side, spot, name=name))
            else:
                left = self._equation(left, link, side, spot)
                of = self._of(left) if left.link or spot.index else None
                said.append(Said(side, spot, left.link, of, name))
            if name and name not in self._variables and side.term:
                self._define(name, side.term, spot)
            if spot.index == last:
                break
            spot = Spot(head.row, spot.index + 1, head.cues, head.stance)
            link = spot.before.link or "colon"
        if name in self._variables and side.term and side.is_value:
            self._follow_variable(self._variables[name], head, said[-1], self.claims[count:])
        return left

    def _side(self, spot: Spot, left: End | None) -> Side:
        span, like, terms = spot.span, left.term if left else None, self._terms
        is_compared = len(span.tokens) > 2 and span.tokens[1] in _COMPARISONS
        if is_compared and like is not None and spot.before.link == "equals":
            span = span._replace(tokens=span.tokens[:1])  # `xs[2] = 15 < 21`
        side = terms.side(span, like, is_step=spot.is_step)
        if spot.row.is_dashed and spot.index == 0 and side.term and not side.is_value:
            # The bullet of `- 6 - 1` is a sign if the problem has it so.
            signed = terms.side(span._replace(tokens=("-", *span.tokens)))
            if signed.term and terms.is_in_problem(signed.term):
                return side if terms.is_in_problem(side.term) else signed
        return side

    # What stands to the left of a chain's first term

    def _from_above(self, spot: Spot) -> End | None:
        """The call that a row closes, or the chain that its leading sign goes on with."""
        carryover, text = self._carryover, spot.before.text
        if text == "→" and spot.span.tokens[0] in self._dialect.functions:
            return None  # it opens a call
        if spot.before.name in self._variables and text[-1] == "=":
            return None
        sign = _LEADING_SIGN.fullmatch(text)
        closes = english.CLOSES_CALL.fullmatch(text)
        if closes and (call := carryover.returning_call(spot.row, is_sign=bool(sign))):
            return call
        if sign or (not text and carryover.has_sign_above and spot.ends_row):
            has_label = bool(sign and sign[1] and sign[1].islower() and sign[1][:4] != "step")
            return carryover.chain_to_go_on(spot.cues, has_label=has_label)
        return None

    def _from_name(self, spot: Spot) -> tuple[End | None, str]:
        """After `x =`. A variable has a value to be checked, and so has a name for work to do."""
        name, introducer, defined = spot.before.name, spot.before.introducer, self._terms.defined
        if given := english.NAMING.search(spot.before.text[-40:]) if not name else None:
            return None, given[1]
        if not name:
            return None, ""
        if (variable := self._variables.get(name)) and introducer != "colon":
            is_sure = introducer == "equals" and not _sets_the_scene(spot)
            is_sure &= not english.IS_NEVER_REACHED.search(spot.before.text[-40:])
            return End(
                variable, variable, None, is_sure, where=self._carryover.where(variable)
            ), name
        is_name = self._dialect.is_name(name)
        is_let = is_name and introducer in ("is", "colon") and name not in defined
        if not (is_let or (spot.before.text[-1] == "=" and name.isidentifier())):
            return None, ""
        earlier = defined.get(name)
        if earlier is None or earlier.is_value or not is_name or "defining" in spot.cues:
            return None, name
        return End(earlier, earlier, is_whole=earlier in self._equal_to_problem), name

    def _define(self, name: str, term: Term, spot: Spot) -> None:
        self._terms.defined.pop(name, None)
        if term.size <= _LARGEST_NAMED and not spot.after.runs_on:
            self._terms.defined[name] = term
            self.read_lines.add(spot.row.line.number)

    def _follow_variable(self, variable: Term, head: Spot, last: Said, claims: list[Claim]) -> None:
        """`x = x + 1 = 4` gives `x` its last term. `for i = 2` says when what follows holds."""
        carryover, value, place = self._carryover, last.side.term, last.side.span.place
        assert value is not None
        if claims and claims[0].subject is not variable and claims[-1].is_firm:
            self._add(
                Claim(place, variable, value, start=variable, where=carryover.where(variable))
            )
        is_heading = _sets_the_scene(head) or last.spot.after.text[:1] == ":"
        carryover.note_value(head.row, variable, value, is_heading=is_heading)

    # A term that is not said to equal anything before it

    def _opening(self, side: Side, spot: Spot, *, is_named: bool) -> End:
        term, is_joined = side.term, _is_joined(spot.row, spot.index)
        if is_joined and spot.before.applies_function and (call := self._terms.call_on(side)):
            return End(call, call, is_whole=call in self._equal_to_problem)
        is_sure = (is_named or is_sure_start(side, spot)) and not side.is_guess
        is_drawn = self._carryover.is_under_problem(spot.row)  # as the prompt's examples are
        if self._variables and side.span.tokens[0] == self._dialect.function_word and not is_drawn:
            self._has_own_order |= _permutes(term, self._problem) or self._redefines(side)
        if side.is_call:
            self._topic = term
            is_sure &= not self._has_own_order
        where = side.where or self._carryover.where()
        end = End(term, term, None, is_sure, term in self._equal_to_problem, where=where)
        caller = self._caller(end, side, spot) if spot.index == 0 else None
        place = side.span.place
        if caller is None and self._is_copy(side, spot):
            stance = "supposed" if "example" in spot.cues else spot.stance
            self._copies.add(term)
            self._add(
                Claim(place, self._problem, term, "restates", stance, tokens=side.span.tokens)
            )
        elif is_joined:
            return end._replace(caller=caller) if caller else end
        elif caller is not None:
            self._add(Claim(place, None, term, "mentions", caller=caller, is_alone=True))
        elif term is not None:
            self._mention(side, spot)
        elif is_named or spot.before.text[-1:] == "=":
            self.unread_equations.add(place.line)
        elif side.span.is_foreign and self._dialect.keeps_names:
            self._plans = [*self._plans, spot][-_OPEN_PLANS:]
        return end._replace(is_sure=False) if side.is_value else end

    def _caller(self, end: End, side: Side, spot: Spot) -> Term | None:
        """A call that is indented under another is said to be made by it."""
        term, row = side.term, spot.row
        if term is None or term.symbol.is_data or row.is_remark:
            return None
        if not english.OPENS_CALL.fullmatch(spot.before.text):
            return None
        has_variables = self._has_variables(side)
        is_on_values = has_variables or all(arg.is_value for arg in term.args)
        if self._dialect.function_word and not (side.is_call and is_on_values):
            return None
        caller = self._carryover.open_call(row, end, stays_open=not _is_joined(row, 0))
        return caller if end.is_sure and not has_variables and spot.stance == "asserted" else None

    def _redefines(self, side: Side) -> bool:
        """As `hanoi(n, start, via, end)` does, whose order of parameters we cannot know."""
        names = side.span.tokens[2::2]
        is_signature = {*side.span.tokens[3:-1:2]} == {","} and all(map(str.isidentifier, names))
        return is_signature and len(names) > 2 and side.term is None

    def _has_variables(self, side: Side) -> bool:
        return bool(self._variables and side.term and not side.is_value and variables(side.term))

    def _is_copy(self, side: Side, spot: Spot) -> bool:
        """Nearly the problem, and so a copy of it, good or bad. In code, all calls look alike."""
        if side.is_value or side.term is self._problem:
            return False
        if self._variables and (self.claims or self._has_own_order or not spot.is_alone):
            return False
        if side.term is None and not (side.is_garbled and spot.is_alone):
            return False
        return not self._has_variables(side) and self._terms.copies_problem(side.span)

    def _mention(self, side: Side, spot: Spot) -> None:
        if not side.is_value and spot.is_alone:
            self.read_lines.update(side.span.place.lines)
        topic = self._topic or self._carryover.open_call_above(spot.row)
        if claim := mention(side, spot, topic, self._terms):
            self.claims.append(claim)

    # Equations

    def _equation(self, left: End, link: Link, side: Side, spot: Spot) -> End:
        subject, value, where = left.term, side.term, left.where or side.where
        if subject is None or (value is None and not side.is_garbled):
            return self._unread(left, link, side, spot)
        if self._has_variables(side):  # code that is only quoted, as in `total = total + x`
            return End(value, value, where=where)
        is_sure = left.is_sure and not side.is_guess and is_sure_equation(subject, link, side, spot)
        if not is_sure and (value is None or subject.is_value or value.sort != subject.sort):
            return self._unread(left, link, side, spot)
        place = side.span.place
        basis: Basis = "stated" if is_sure else "inferred"
        if link == "arrow" and side.is_call and subject.symbol.kind is Kind.FUNCTION:
            # It may lead to the next call, and not to an equal one.
            self._add(Claim(place, None, value, "mentions", spot.stance, basis, caller=subject))
            return End(value, None)
        start = left.start
        if value is not None and subject.is_value and not value.is_value and left.link is None:
            start, subject, value = value, value, subject  # `48 = 2 * 18 + 12`
        if not is_sure and link == "equals":
            self.unread_equations.add(place.line)
        # "(8 - 3), which gives 5 + (2 + 4)" goes on with the whole.
        may_go_on = (
            link != "equals" and spot.index and not side.is_value and bool(subject.symbol.compute)
        )
        relation: Relation = "restates" if left.may_be_left or may_go_on else "equals"
        claim = Claim(
            place,
            subject,
            value,
            relation,
            spot.stance,
            basis,
            start,
            left.link,
            left.caller,
            where,
            side.span.tokens if side.is_mended or value is None else (),
            not spot.row.is_prose,
        )
        return self._with_link(left, side.term, claim)

    def _with_link(self, left: End, term: Term | None, claim: Claim) -> End:
        self._add(claim)
        if term is None:
            return _from_start(left)
        is_whole = left.is_whole and claim.is_firm
        if is_whole and not term.is_value and claim.relation == "equals":
            self._equal_to_problem.add(term)
        return End(term, claim.start, claim, True, is_whole, where=left.where)

    def _unread(self, left: End, link: Link, side: Side, spot: Spot) -> End:
        is_remark = side.is_value and left.term and left.term.is_value and spot.row.is_prose
        is_remark = is_remark or (side.is_value and side.term is left.term)
        if link == "equals" and not is_remark and (side.is_value or spot.index == 0):
            self.unread_equations.add(spot.row.line.number)
        if side.term is None:
            return _from_start(left) if link == "equals" else End(None, None)
        self._mention(side, spot)
        return End(side.term, side.term, is_sure=not (side.is_value or side.span.is_doubtful))

    def _of(self, end: End) -> Of | None:
        start = end.start
        if end.link is None:
            return "other" if start is None or end.term is None or end.term.is_value else None
        if end.is_whole:
            return "problem"
        if start is None or start is self._problem:
            return "other"
        is_call = start.symbol is self._problem.symbol and start.symbol.kind is Kind.FUNCTION
        is_call &= start not in self._copies
        return "part" if is_call or self._terms.is_in_problem(start) else "other"

    def _add(self, claim: Claim) -> None:
        self.claims.append(claim)
        if claim.basis == "stated":
            self.read_lines.update(claim.place.lines)


def _is_joined(row: Row, index: int) -> bool:
    """To the next span: by a link, or as in `f(2): 1`, two cells of a table, or a comment."""
    if index + 1 >= len(row.spans):
        return False
    after, is_last = row.gaps[index + 1], index + 2 == len(row.spans)
    if after.link or after.text not in (":", "|", "#"):
        return bool(after.link)
    return is_last and not row.gaps[-1].has_words and not row.gaps[index].text.endswith("=")


def _only_leads_to(left: End, link: Link, spot: Spot) -> bool:
    """An arrow may lead to the next equation, and a colon to anything."""
    if spot.index == 0 or left.term is None or link not in ("arrow", "colon"):
        return False
    return left.term.is_value or spot.after.link == "equals"


def _from_start(left: End) -> End:
    """The links of a chain all equal its start, so the one after an unread link can be judged."""
    start = left.start if left.start and not left.start.is_value else None
    return End(start, start, is_sure=left.is_sure, is_whole=left.is_whole, where=left.where)


def _after_step(left: End | None, end: End, first: Said) -> End:
    is_in_doubt = left is not None and first.link is not None and not first.link.is_firm
    return _from_start(left) if left is not None and is_in_doubt else end


def _stance(cues: frozenset[Cue], after: Gap) -> Stance:
    if "denying" in cues:
        return "denied"
    return "supposed" if "supposing" in cues else after.stance


def _sets_the_scene(spot: Spot) -> bool:
    """As "for i = 2, j = 3" and "Iteration 3 (i=2)" do."""
    row, index = spot.row, spot.index
    while index > max(0, spot.index - 8) and english.AND_ALSO.fullmatch(row.gaps[index].text):
        index -= 1
    return row.is_remark or bool(english.SETS_THE_SCENE.search(row.gaps[index].text))


def _permutes(call: Term | None, problem: Term) -> bool:
    """A text that puts the problem's arguments in another order has a function of its own."""
    if call is None or call is problem or call.symbol is not problem.symbol or len(call.args) < 3:
        return False
    return call.args[0] is problem.args[0] and Counter(call.args) == Counter(problem.args)
