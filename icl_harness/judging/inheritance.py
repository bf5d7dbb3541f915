"""A fresh error is false even by the text's own earlier values. An inherited one is not."""

from collections.abc import Mapping, Sequence

from icl_harness.calculus.call_tree import calls_made_by, value_given
from icl_harness.calculus.terms import Term, subterms
from icl_harness.claims import Claim
from icl_harness.errors import LimitError
from icl_harness.judging.blame import Blame
from icl_harness.judging.judge import Ruling, is_about_state
from icl_harness.judging.moments import Moments
from icl_harness.judging.truth import GroundTruth

_MOST_RUNS = 3  # of a program, each with one more of the text's slips in it


def inherited(rulings: Sequence[Ruling], blame: Blame | None, truth: GroundTruth) -> set[Ruling]:
    """The false claims that only carry an earlier slip on."""
    errors = sum(ruling.is_error for ruling in rulings) + bool(blame and blame.stray)
    if errors < 2:
        return set()
    beliefs, found = _Beliefs(truth), set[Ruling]()
    for ruling in rulings:
        if blame and blame.stray and ruling is blame.ruling:
            beliefs.add_wrong(ruling, blame.stray.about, blame.stray.value)
        elif ruling.is_error and beliefs.explain(ruling):
            found.add(ruling)
        if ruling.counts:
            beliefs.add(ruling, is_fresh=ruling not in found)
    return found


def built_on_slip(
    rulings: Sequence[Ruling], blame: Blame | None, truth: GroundTruth
) -> set[Ruling]:
    """The true claims that start from a wrong value, as `4 + 6 = 10` does after `8 - 3 = 4`."""
    wrong, links, found = set[Term](), set[Claim | None](), set[Ruling]()
    for ruling in rulings if blame else ():
        claim = ruling.claim
        is_slip = ruling.is_error or (blame is not None and ruling is blame.ruling)
        if not is_slip and ruling.is_true and claim.subject and not ruling.events:
            is_own = claim.follows is None and not truth.is_part(claim.subject)
            uses_wrong = is_own and not wrong.isdisjoint(subterms(*claim.subject.args))
            if (claim.follows in links and not truth.is_answer(ruling.value)) or uses_wrong:
                found.add(ruling)
        if (is_slip or ruling in found) and ruling.value:
            wrong.add(ruling.value)
            links.add(claim)
    return found


class _Beliefs:
    def __init__(self, truth: GroundTruth) -> None:
        self._truth = truth
        self._values: dict[Term, Term] = {}  # the wrong ones that terms were given
        self._wrong: set[Term] = set()
        self._stray_calls: set[Term | None] = set()
        self._borrowed: dict[Term | None, Term] = {}  # by caller, its latest stray call's value
        self._run: Moments | None = None  # as it would go with the text's slips in its variables

    def add(self, ruling: Ruling, *, is_fresh: bool) -> None:
        claim, truth = ruling.claim, self._truth
        subject = truth.call_of(claim.start) or claim.subject
        if ruling.flaw == "stray_call":
            self._stray_calls.add(claim.subject or claim.value)
            if ruling.value:
                self._borrowed[truth.call_of(claim.caller)] = ruling.value
        elif ruling.is_error and (is_fresh or not ruling.events):
            self.add_wrong(ruling, subject, ruling.value)
        elif subject in self._values and ruling.value is truth.value_of(subject):
            del self._values[subject]

    def add_wrong(self, ruling: Ruling, subject: Term | None, value: Term | None) -> None:
        if value is None:
            return
        self._wrong.add(value)
        if ruling.events and ruling.is_true is False:
            run, due = self._run or self._truth.moments, ruling.events[0]
            is_event = (
                due < len(run.events) and run.subject_of(run.events[due]) is ruling.claim.subject
            )
            if is_event and len(run.changed) < _MOST_RUNS:
                self._run = run.if_changed(due, value)
        elif subject is not None:
            self._values[subject] = value

    def explain(self, ruling: Ruling) -> bool:
        try:
            return self._in_changed_run(ruling) or self._by_wrong_values(ruling)
        except LimitError:
            return False

    def _in_changed_run(self, ruling: Ruling) -> bool:
        claim, run, value = ruling.claim, self._run, ruling.value
        if run is None:
            return False
        if ruling.flaw == "stray_call":
            return any(event.call is (claim.subject or claim.value) for event in run.events)
        if value is None or claim.subject is None:
            return False
        if is_about_state(claim, self._truth):
            return bool(run.holding(value, run.values_of(claim.subject, claim.where)))
        return any(run.events[at].value is value for at in run.events_of.get(claim.subject, ()))

    def _by_wrong_values(self, ruling: Ruling) -> bool:
        claim, value, truth = ruling.claim, ruling.value, self._truth
        term = claim.subject
        if ruling.flaw == "stray_call":
            return (term or claim.value) in self._stray_calls
        if value is None or term is None or term.is_value or ruling.events:
            return False
        if value in (self._values.get(term), self._borrowed.get(term)):
            return True
        if term is truth.problem:
            parts = {c: own for c, own in self._values.items() if c is not term and c in truth.tree}
            if value in self._wrong or truth.answer_given(parts) is value:
                return True
        return any(value_given(term, given) is value for given in self._given_to(term))

    def _given_to(self, call: Term) -> list[Mapping[Term, Term]]:
        """What the text takes its calls to be. A stray call may stand for any one of them."""
        made = calls_made_by(call) if self._values or self._borrowed else ()
        given = {each: self._values[each] for each in made if each in self._values}
        if (borrowed := self._borrowed.get(call)) is not None:
            return [given | {each: borrowed} for each in made]
        return [given] if given else []
