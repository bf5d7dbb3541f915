"""Whether each claim is true. Truth may choose among readings, but never whether a claim counts."""

from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from icl_harness.calculus.notation import Memory
from icl_harness.calculus.reducer import step
from icl_harness.calculus.terms import Kind, Term
from icl_harness.checking.judged import Judged
from icl_harness.checking.likeness import content
from icl_harness.checking.workings import Workings
from icl_harness.errors import LimitError, NotRun, OutOfFuel
from icl_harness.reading import english
from icl_harness.reading.claims import Claim, Side, Stance, Standing, Subject
from icl_harness.reading.places import has_words

_MOST_FRUITLESS = 8  # terms that use up their fuel, before a text's other strange ones are let be
_WRONG_FORECASTS = 2
_LEAST_COPIED = 5  # tokens: in a sentence, a shorter term is like too many others


class Judge:
    """`is_tree`: the prompt asked for the call tree, so what is indented is a call."""

    def __init__(self, workings: Workings, *, is_tree: bool = False) -> None:
        self._workings, self._is_tree = workings, is_tree
        self._agree = workings.notation.agree
        self._sides: dict[Side, Judged] = {}
        self._known: set[Term] = set()  # the calls that have been given their right value
        self._of_examples: set[Term] = set()  # the values of the examples that the text cites
        self._fruitless = self._wrong_forecasts = 0

    @property
    def problem(self) -> Judged:
        return self._of(self._workings.side)

    def foreseen(self, text: str, before: Term | None) -> Term | None:
        """Most lines are the next step to the letter, and printing is quicker than parsing."""
        workings = self._workings
        if (term := workings.reference_step(text)) or before is None or before.is_value:
            return term
        if workings.notation.is_code or self._wrong_forecasts > _WRONG_FORECASTS:
            return None
        with suppress(LimitError):
            if workings.notation.show(term := step(before), self._printed) == text:
                return term
        self._wrong_forecasts += 1
        return None

    @cached_property
    def _printed(self) -> Memory:
        return self._workings.printed.copy()

    def __call__(self, claim: Claim) -> Judged:
        return self._as_reference_step(claim) or self._judged(claim)

    def _as_reference_step(self, claim: Claim) -> Judged | None:
        """The commonest claim of all needs no comparing."""
        side = claim.side
        left = self._of(claim.lefts[0]) if claim.lefts and not side.tokens else None
        if left is None or self._workings.following.get(left.term) is not side.readings[0]:
            return None
        judged = Judged(claim, side.readings[0], left.value, True, claim.is_certain)
        self._join(judged, left, is_true=True)
        return self._sides.setdefault(side, judged)

    def _judged(self, claim: Claim) -> Judged:
        judged = self._sides[claim.side] = self._evaluated(claim, claim.side.term)
        is_certain = claim.is_certain
        if claim.lefts:
            self._compare(judged, claim.lefts)
        elif claim.subject is Subject.WHOLE:
            self._compare(judged, (self._workings.side,))
        if claim.subject is Subject.PART and not judged.is_true:
            is_certain = self._as_some_part(judged)
        if claim.caller is not None and (is_certain or claim.subject is Subject.CALL):
            self._check_caller(judged, claim.caller)
        if not claim.lefts and judged.is_true is None and self._as_copy(judged):
            is_certain = True
        judged.counts = is_certain and claim.stance is Stance.ASSERTED
        if claim.subject is Subject.PART and not claim.is_certain and judged.about in self._known:
            # It may be a check by another method, whose result is not meant to be the same.
            judged.counts &= claim.standing >= Standing.CONCLUDED or not judged.is_value
        if self._is_of_an_example(judged):
            judged.is_true = judged.about = judged.left = judged.origin = None
        judged.counts &= judged.is_true is not None
        if judged.counts and judged.is_true and judged.is_value and judged.about:
            self._known.add(judged.about)
        return judged

    def _is_of_an_example(self, judged: Judged) -> bool:
        """Of the prompt's, too, a text says "the entire expression" and "the final result"."""
        claim, value = judged.claim, judged.value
        if value is None or value in self._workings.call_by_value:
            return False
        is_cited = claim.side.is_function and english.cites_example(claim.since)
        if is_cited and not self._copies_problem(judged):
            self._of_examples.add(value)
        return value in self._of_examples and not claim.lefts

    def _evaluated(self, claim: Claim, term: Term | None) -> Judged:
        judged = Judged(claim, term)
        workings = self._workings
        if term is None or (self._fruitless > _MOST_FRUITLESS and not self._is_known(term)):
            return judged
        try:
            value = workings.value_of(term)
            judged.value = value if value.is_value else None
        except LimitError as error:
            judged.is_endless = isinstance(error, OutOfFuel)
            judged.is_not_run = isinstance(error, NotRun)
            self._fruitless += 1
        return judged

    def _is_known(self, term: Term) -> bool:
        return term.is_value or self._workings.is_part(term) or term in self._workings.following

    def _of(self, side: Side) -> Judged:
        if side not in self._sides:
            self._sides[side] = self._evaluated(Claim(side), side.term)
        return self._sides[side]

    def _compare(self, judged: Judged, sides: tuple[Side, ...]) -> None:
        claim = judged.claim
        for right in [judged, *(self._evaluated(claim, t) for t in claim.side.readings[1:])]:
            for left in map(self._of, sides) if right.value else ():
                if self._equals(left, right):
                    judged.term, judged.value = right.term, right.value
                    return self._join(judged, left, is_true=True)
        left = self._of(sides[0])
        is_decided = left.value and (judged.value or claim.side.is_garbled)
        if _is_inexact_quotient(left) and judged.is_value:
            is_decided = None  # a quotient may be rounded, or leave a remainder
        # A sentence may give a true example that is only too large for us to run.
        is_said = has_words(claim.lead) and claim.caller is None
        is_example = is_said or (left.is_not_run and claim.caller is None and not left.is_error)
        is_endless = left.value and judged.is_endless and not (is_said and judged.is_not_run)
        is_endless = is_endless or (left.is_endless and not is_example)
        is_decided = is_decided or is_endless
        return self._join(judged, left, is_true=False if is_decided else None)

    def _equals(self, left: Judged, right: Judged) -> bool:
        assert right.value is not None
        if left.value is not None and self._agree(left.value, right.value):
            return True
        for term in left.claim.side.readings if len(left.claim.side.readings) > 1 else ():
            other = self._evaluated(left.claim, term)
            if other.value is not None and self._agree(other.value, right.value):
                if left.left is None:
                    left.term, left.value = term, other.value
                return True
        return False

    def _join(self, judged: Judged, left: Judged, *, is_true: bool | None) -> None:
        judged.left, judged.origin, judged.is_true = left, left.start, is_true
        judged.is_endless |= left.is_endless
        judged.about = left.about or self._workings.call_of(left.term)

    def _as_some_part(self, judged: Judged) -> bool:
        """A result whose subject is not named. Returns whether it is sure to be meant as one."""
        workings, claim, value = self._workings, judged.claim, judged.value
        is_joined = claim.is_certain
        if value is None or judged.term is None:
            return is_joined
        has_parts = bool(value.args or isinstance(value.value, str))
        has_parts &= len(workings.likeness.of(value)) > 1
        is_call = judged.term.symbol.kind is Kind.FUNCTION
        is_copy = not judged.is_value and self._copies_problem(judged)
        is_plain = is_joined or is_copy or (has_parts and not is_call)
        if (call := workings.call_by_value.get(value)) is not None and (is_plain or claim.lefts):
            judged.left = judged.origin = None
            judged.is_true, judged.about = True, workings.call_of(judged.term) or call
            return is_plain and (is_joined or is_copy or not workings.notation.is_code)
        if is_joined or not is_plain:
            return is_joined
        if is_copy:
            self._join(judged, self.problem, is_true=False)
            judged.origin = None
            return True
        likeness = workings.likeness
        is_listing = english.may_only_list(claim.lead) and likeness.lists_input(value)
        if value in workings.inputs or likeness.is_partial(value) or is_listing:
            return False
        if (call := likeness.call_meant(value)) is None:
            return False
        judged.is_true, judged.about, judged.left, judged.origin = False, call, None, None
        # Code has loops, whose half-done values are like its results.
        return not workings.notation.is_code

    def _copies_problem(self, judged: Judged) -> bool:
        tokens, claim = judged.claim.side.tokens, judged.claim
        is_long = claim.is_alone or len(content(tokens)) >= _LEAST_COPIED
        return is_long and self._workings.likeness.copies_problem(tokens)

    def _as_copy(self, judged: Judged) -> bool:
        """A term that is nearly the problem, and no part of it, is a copy, good or bad."""
        claim, is_code = judged.claim, self._workings.notation.is_code
        is_written = judged.value and not judged.is_value and (claim.is_alone or not is_code)
        is_written = is_written or (claim.is_alone and claim.side.is_garbled)
        if not is_written or judged.term is self._workings.problem:
            return False
        if self._workings.is_part(judged.term) or not self._copies_problem(judged):
            return False
        is_true = judged.value is not None and judged.value in self._workings.call_by_value
        self._join(judged, self.problem, is_true=is_true)
        judged.origin = None
        return True

    def _check_caller(self, judged: Judged, side: Side) -> None:
        """A line under a call says that the call makes it."""
        workings, caller = self._workings, self._workings.call_of(side.term)
        made = judged if judged.claim.subject is Subject.CALL else judged.start
        if judged.is_true and made is judged:  # an arrow led to an equal call
            return
        if caller is None or made.term is None or made.term in workings.asides:
            return
        if made.term.symbol.kind is not Kind.FUNCTION and not self._is_tree:
            return
        call = workings.call_of(made.term)
        is_made = call is not None and bool(workings.tree.children[caller])
        if not is_made or not (workings.holds(caller, made.term) or made.term is not call):
            judged.is_true, judged.is_stray, judged.about = False, True, caller
        elif made is judged:
            judged.is_true = True


def _is_inexact_quotient(judged: Judged) -> bool:
    value, is_quotient = judged.value, judged.term and judged.term.symbol.name == "/"
    is_float = value and is_quotient and isinstance(value.value, float) and value.value % 1
    return bool(is_float or (value and isinstance(value.value, Fraction)))
