"""A fresh error is false even by the text's own earlier values. An inherited one is not."""

from collections.abc import Mapping

from icl_harness.calculus.call_tree import calls_made_by, value_given
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.checking.judged import Judged
from icl_harness.checking.workings import Workings
from icl_harness.errors import LimitError
from icl_harness.reading.claims import Subject


def mark_fresh(claims: list[Judged], workings: Workings) -> None:
    beliefs = _Beliefs(workings)
    for judged in claims:
        if judged.is_error:
            judged.is_fresh = not beliefs.explain(judged)
        if judged.counts:
            beliefs.add(judged)


class _Beliefs:
    def __init__(self, workings: Workings) -> None:
        self._workings = workings
        self._values: dict[Term, Term] = {}  # the wrong ones that terms were given
        self._wrong: set[Term | None] = set()
        self._stray_calls: set[Term | None] = set()
        self._borrowed: dict[Term | None, Term] = {}  # by caller, its latest stray call's value

    def add(self, judged: Judged) -> None:
        subject = judged.about or _left_of(judged)
        if judged.is_stray and judged.claim.caller:
            self._stray_calls.add(judged.start.term)
            if judged.value:
                self._borrowed[subject] = judged.value
        elif judged.is_error and judged.value:
            self._wrong.add(judged.value)
            if subject and not judged.is_stray:
                self._values[subject] = judged.value
        elif subject in self._values and judged.value is normal_form(subject):
            del self._values[subject]

    def explain(self, judged: Judged) -> bool:
        if judged.is_stray and judged.claim.caller:
            return judged.start.term in self._stray_calls
        term, value = _left_of(judged) or judged.about, judged.value
        if value is None:
            return False
        if value in self._wrong and (not judged.claim.lefts or judged.start is judged):
            return True  # it only says the same again
        if term is None or term.is_value:
            return False
        if value in (self._values.get(term), self._borrowed.get(term)):
            return True
        if judged.claim.subject is Subject.WHOLE:
            parts = {call: own for call, own in self._values.items() if call is not term}
            return self._workings.answer_given(parts) is value
        try:
            return any(value_given(term, given) is value for given in self._given_to(term))
        except LimitError:
            return False

    def _given_to(self, call: Term) -> list[Mapping[Term, Term]]:
        """What the text takes its calls to be. A stray call may stand for any one of them."""
        made = calls_made_by(call) if self._values or self._borrowed else ()
        given = {each: self._values[each] for each in made if each in self._values}
        if (borrowed := self._borrowed.get(call)) is not None:
            return [given | {each: borrowed} for each in made]
        return [given] if given else []


def _left_of(judged: Judged) -> Term | None:
    return judged.left.term if judged.left and judged.left.value else None
