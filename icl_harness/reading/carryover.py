"""What the rows above leave open: a sentence, chains, drawn calls, and the turn of a loop."""

from typing import NamedTuple

from icl_harness.calculus.terms import Term
from icl_harness.claims import Claim, Where
from icl_harness.reading.english import NO_CUES, Cue
from icl_harness.reading.rows import Row

_OPEN_CHAINS = 4


class End(NamedTuple):
    """The end of a chain so far, which its next link is said to equal."""

    term: Term | None
    start: Term | None
    link: Claim | None = None  # that gave it
    is_sure: bool = True  # that this is all of the next link's left side
    is_whole: bool = False  # the text has equated it with the problem
    may_be_left: bool = False  # words came between, so the next link may be about another part
    caller: Term | None = None
    where: Where = ()


class _OpenCall(NamedTuple):
    indent: int
    call: End
    is_under_problem: bool


class Carryover:
    def __init__(self, problem: Term) -> None:
        self._problem = End(problem, problem, is_whole=True)
        self._chains: list[End] = []  # that are not finished, the latest last
        self._above: Row | None = None
        self._end_above: End | None = None  # of the row above, if a sign can go on from there
        self._is_finished = False  # the problem has been given a value
        self._calls: list[_OpenCall] = []
        self._where: dict[Term, Term] = {}  # what a heading says of the variables
        self._heading: Row | None = None

    def begin_row(self, row: Row) -> frozenset[Cue]:
        """The cues of an unfinished sentence above, such as "The answer is:"."""
        above, opening = self._above, row.gaps[0]
        if self._where and not row.is_remark and not self._is_under_heading(row):
            self._where = {}
        if above is None or row.is_remark or opening.has_words or not above.gaps[-1].has_words:
            return NO_CUES
        return above.gaps[-1].cues if above.gaps[-1].introducer or not above.spans else NO_CUES

    def _is_under_heading(self, row: Row) -> bool:
        """Its statements follow it closely, and begin with no words but a variable's name."""
        heading, above, opening = self._heading, self._above, row.gaps[0]
        if heading is None or above is None:
            return False
        is_next = row.line.number <= above.line.number + 1 + (above.line is heading.line)
        is_statement = not opening.has_words or opening.text == f"{opening.name} ="
        return is_next and row.line.indent >= heading.line.indent and is_statement

    def where(self, but: Term | None = None) -> Where:
        return tuple(p for p in self._where.items() if p[0] is not but) if self._where else ()

    def note_value(self, row: Row, variable: Term, value: Term, *, is_heading: bool) -> None:
        """A heading holds until the text gives one of its variables another value."""
        if is_heading:
            if self._heading is None or self._heading.line is not row.line:
                self._heading, self._where = row, {}
            self._where[variable] = value
        elif self._where.get(variable, value) is not value:
            self._where = {}

    @property
    def has_sign_above(self) -> bool:
        """The row above ends in `=`."""
        above = self._above
        return bool(above and above.spans and above.gaps[-1].text == "=")

    def chain_to_go_on(self, cues: frozenset[Cue], *, has_label: bool) -> End | None:
        """What a row that opens with a sign is said to equal. None if the text does not say."""
        if self._end_above is not None and not has_label:
            return self._end_above
        if "part" in cues and (has_label or self._follows_words):
            return None
        if self._chains:
            return self._chains[-1]._replace(may_be_left=True)
        if self._is_finished and "correction" not in cues:
            return None
        return self._problem._replace(may_be_left=has_label or self._above is not None)

    @property
    def _follows_words(self) -> bool:
        return self._above is not None and self._above.gaps[-1].has_words

    def end_row(self, row: Row, end: End | None, went_on_from: End | None) -> None:
        """`end` is that of the row's last chain, if a later row can go on from it."""
        chains = self._chains
        if went_on_from is not None and chains and chains[-1].term is went_on_from.term:
            chains.pop()
        is_value = end is not None and end.term is not None and end.term.is_value
        if end is not None and end.term is not None and not is_value and end.is_sure:
            chains.append(end)
            del chains[:-_OPEN_CHAINS]
        self._is_finished |= is_value and end is not None and end.is_whole
        # A finished side sum leaves the main chain open. A column of numbers ends in their sum.
        is_side_sum = is_value and went_on_from is None and (row.is_prose or len(row.spans) > 1)
        if end is not None and went_on_from is None and row.is_prose:
            end = end._replace(may_be_left=True) if end.term else None
        self._above, self._end_above = row, None if is_side_sum else end

    def open_call(self, row: Row, call: End, *, stays_open: bool) -> Term | None:
        """The call that it is drawn under, if the drawing starts from the problem."""
        self.close_calls(row.line.indent)
        caller = self._calls[-1] if self._calls else None
        if stays_open:
            is_drawn = caller.is_under_problem if caller else call.term is self._problem.term
            self._calls.append(_OpenCall(row.line.indent, call, is_drawn and call.is_sure))
        return caller.call.term if caller and caller.is_under_problem else None

    def close_calls(self, indent: int) -> None:
        while self._calls and self._calls[-1].indent >= indent:
            self._calls.pop()

    def returning_call(self, row: Row, *, is_sign: bool) -> End | None:
        """The one that `returns 5` closes. An arrow at the margin may be a step instead."""
        calls, indent = self._calls, row.line.indent
        self.close_calls(indent + 1)
        if not calls or (is_sign and indent <= calls[0].indent):
            return None
        return calls.pop().call

    def is_under_problem(self, row: Row) -> bool:
        outermost = self._calls[0] if self._calls else None
        return bool(outermost and outermost.is_under_problem and outermost.indent < row.line.indent)

    def open_call_above(self, row: Row) -> Term | None:
        """The one that a row is indented under."""
        is_under = self._calls and self._calls[-1].indent < row.line.indent
        return self._calls[-1].call.term if is_under else None
