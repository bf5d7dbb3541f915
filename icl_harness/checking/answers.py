"""Which of a reply's values is its answer: the last one given to the problem, not to a part."""

from collections.abc import Iterable

from icl_harness.calculus.terms import Kind, Term, subterms
from icl_harness.checking.judged import Judged
from icl_harness.checking.likeness import content, is_near
from icl_harness.checking.workings import Workings
from icl_harness.reading import english
from icl_harness.reading.claims import Claim, Stance, Standing

_LONGEST_MEMORY = 2_000  # characters


class Answers:
    """`any_term`: an answer need not be a value."""

    def __init__(self, workings: Workings, *, any_term: bool) -> None:
        self._workings, self._any_term = workings, any_term
        self.held: Judged | None = None
        self.standing = Standing.NONE
        self.elsewhere: list[Judged] = []
        self._heard = ""  # the words since the answer was given
        self._mentioned: Judged | None = None
        self._other: Judged | None = None  # the latest term of another problem

    def about_the_problem(self, claims: Iterable[Judged]) -> list[Judged]:
        """After its answer, a model may go on to invent examples like those of its prompt."""
        kept = []
        for judged in claims:
            if self.held is None and self._mentioned is None and not self._could_answer(judged):
                kept.append(judged)
                continue
            self._heard = (self._heard + judged.claim.since.rstrip())[-_LONGEST_MEMORY:]
            if self._is_elsewhere(judged):
                self._other = judged
                self.elsewhere.append(judged)
                continue
            self._other = None
            self._consider(judged)
            kept.append(judged)
        return kept

    def _could_answer(self, judged: Judged) -> bool:
        term = judged.term
        if self._any_term or term is None or term.is_value:
            return True
        is_fraction = term.symbol.name == "/" and term.size == 3  # code has no literal for one
        return is_fraction and isinstance(self._workings.answer.value, float)

    @property
    def is_settled(self) -> bool:
        return self.standing >= Standing.ALONE and not english.corrects(self._heard)

    @property
    def doubtful(self) -> Judged | None:
        """The last term, if it is a value in words that we do not know, and none is firmer."""
        is_open = self.standing <= Standing.LAST_VALUE and not (self._any_term and self.held)
        return self._mentioned if is_open else None

    def _is_elsewhere(self, judged: Judged) -> bool:
        claim, term, workings = judged.claim, judged.term, self._workings
        if self.standing < Standing.ALONE or term is workings.problem or not self.is_settled:
            return False
        if (other := self._other) is not None:
            is_answered = other.is_value and other.left is not None
            is_new_answer = claim.standing is Standing.DECLARED and term is not other.term
            return not (is_answered and is_new_answer)
        is_repeated = judged.is_value and self.held is not None and term is self.held.term
        if claim.lefts or is_repeated or (term is not None and workings.is_part(term)):
            return False
        if term is None:
            return claim.is_alone and workings.likeness.copies_problem(claim.side.tokens)
        if term.is_value:  # of another sort, it is a new problem's input
            is_input = term.sort != workings.problem.sort and bool(term.args)
            return is_input and english.sets_new_problem(self._heard)
        if judged.value is workings.answer and term.symbol.kind is not Kind.FUNCTION:
            return False
        is_call = term.symbol is workings.problem.symbol and not workings.is_arithmetic
        is_set_apart = claim.is_alone and self.standing >= Standing.DERIVED
        return is_call or is_set_apart or english.sets_new_problem(self._heard)

    def _consider(self, judged: Judged) -> None:
        claim, left = judged.claim, judged.left
        if judged.term is not None:
            self._mentioned = None
        is_checking = self.held is not None and english.checks(self._heard)
        is_working = claim.lefts and left and not left.is_value and not is_checking
        is_partial = is_working and self.standing < Standing.DERIVED
        if is_partial and left and self._has_its_shape(left.value or judged.value):
            self._drop_partial_result()
        standing = self._standing_of(judged)
        if standing < Standing.CONCLUDED and not self._has_its_shape(judged.value):
            return
        if standing is Standing.MENTIONED:
            self._mentioned = judged
        elif standing and self._replaces_held(judged, standing, is_checking=is_checking):
            if self.held is not None and self.held.term is judged.term:
                standing = max(standing, self.standing)  # saying it again must not weaken it
            self.held, self.standing, self._heard = judged, standing, ""

    def _replaces_held(self, judged: Judged, standing: Standing, *, is_checking: bool) -> bool:
        claim, concludes = judged.claim, standing is Standing.CONCLUDED
        is_plain = concludes and (claim.goes_on or not claim.lefts) and self._is_plain(judged)
        is_plain |= concludes and claim.goes_on and judged.is_error
        is_revised = concludes and (is_plain or claim.lefts) and english.corrects(self._heard)
        if standing >= Standing.DERIVED or is_revised:
            return True
        if self.standing is Standing.DECLARED or is_checking or self._explains_held(judged):
            return False
        if self.standing is Standing.DERIVED:
            is_new = not (claim.lefts or self._is_in_the_work(judged.value))
            is_plain |= is_new and claim.lead.startswith("so ") and self._is_plain(judged)
            return is_plain or (standing is Standing.ALONE and self._is_afterthought(judged))
        return self._outranks_held(judged, standing)

    def _explains_held(self, judged: Judged) -> bool:
        """The reasons may follow the answer: "…, so the head gives [1, 2]"."""
        workings, claim = self._workings, judged.claim
        if not (self.is_settled and claim.lead) or english.names_a_result(claim.lead):
            return False
        # Where parts have the answer's value too, as truth values do, a value tells nothing.
        is_telling = not (self._holds_a_part() or workings.is_value_of_a_part(workings.answer))
        return is_telling and workings.is_value_of_a_part(judged.value)

    def _drop_partial_result(self) -> None:
        """The work went on after it. An answer may also come before its reasons, though."""
        if self.standing <= Standing.LAST_VALUE or self._holds_a_part():
            self.held, self.standing = None, Standing.NONE

    def _holds_a_part(self) -> bool:
        held, workings = self.held, self._workings
        return bool(held and held.value is not workings.answer and self._is_in_the_work(held.value))

    def _is_in_the_work(self, value: Term | None) -> bool:
        return value in self._workings.call_by_value or value in self._workings.inputs

    def _outranks_held(self, judged: Judged, standing: Standing) -> bool:
        if standing >= Standing.ALONE or self.held is None:
            return True
        is_of_part, was_of_part = (english.names_a_part(j.claim.lead) for j in (judged, self.held))
        if is_of_part:
            is_reason = self.held.value is self._workings.answer and self._is_in_the_work(
                judged.value
            )
            return was_of_part and not is_reason
        return self.standing is not Standing.CONCLUDED or (
            self._holds_a_part() and bool(self.held.value and self.held.value.args)
        )

    def _standing_of(self, judged: Judged) -> Standing:
        """What its words say, in the light of what its term is."""
        claim, term, standing = judged.claim, judged.term, judged.claim.standing
        if standing is Standing.NONE or claim.stance is Stance.DENIED:
            return Standing.NONE
        if term is None:
            return self._standing_if_garbled(claim)
        if term.sort != self._workings.problem.sort or not self._could_answer(judged):
            return Standing.NONE
        if claim.stance is not Stance.ASSERTED:
            is_offered = claim.stance is Stance.SUPPOSED and standing >= Standing.CONCLUDED
            return Standing.LAST_VALUE if is_offered else Standing.MENTIONED
        if standing is Standing.DECLARED:
            return standing
        if claim.caller is not None or self._is_a_variable(claim.binds):
            return Standing.NONE
        is_of_problem = judged.left is not None and judged.left.term is self._workings.problem
        is_joined = judged.is_true or claim.is_certain
        is_joined = is_joined or (
            is_of_problem and term.is_value and claim.standing > Standing.MENTIONED
        )
        if claim.lefts and judged.origin and is_joined:
            return self._standing_at_end_of(judged.origin)
        return self._standing_if_free(judged)

    def _standing_if_garbled(self, claim: Claim) -> Standing:
        right = self._workings.likeness.of(self._workings.answer)
        is_near_answer = claim.is_alone and is_near(content(claim.side.tokens), right)
        if claim.side.is_garbled and (claim.standing is Standing.DECLARED or is_near_answer):
            return max(claim.standing, Standing.ALONE)
        return Standing.NONE

    def _is_a_variable(self, name: str | None) -> bool:
        """Of the program, as in "for n = 5". Its `result` may still be the answer."""
        return bool(
            name and name in self._workings.variables and not english.only_states_result(name)
        )

    def _standing_at_end_of(self, start: Judged) -> Standing:
        workings = self._workings
        if start.term is workings.problem:
            return Standing.DERIVED
        call = workings.call_of(start.term)
        if workings.is_part(start.term) and call is not workings.problem:
            return Standing.LAST_VALUE if call in workings.tail_calls else Standing.NONE
        is_final = start.value is workings.answer and self._is_made_of_parts(start.term)
        return Standing.CONCLUDED if is_final else Standing.LAST_VALUE

    def _is_made_of_parts(self, term: Term | None) -> bool:
        """Else the right one of `0 + 4 = 4`, `0 + 5 = 5`, … would outrank all the others."""
        workings = self._workings
        if term is None or term.is_value:
            return False
        if workings.answer.args or workings.call_of(term) is workings.problem:
            return True
        leaves = (part for part in subterms(term) if not part.args)
        return all(workings.is_value_of_a_part(leaf) or leaf in workings.inputs for leaf in leaves)

    def _standing_if_free(self, judged: Judged) -> Standing:
        claim, standing = judged.claim, judged.claim.standing
        if judged.term is self._workings.problem and not judged.is_value:
            # Asked for one step, a reply that only restates the problem makes no progress.
            return Standing.LAST_VALUE if claim.is_alone else Standing.NONE
        if english.names_a_part(claim.lead):
            return standing
        is_revised = claim.lead and english.corrects(self._heard) and self._is_plain(judged)
        if (is_revised and standing > Standing.MENTIONED) or claim.goes_on:
            return Standing.CONCLUDED
        return max(standing, Standing.ALONE) if claim.is_alone else standing

    def _has_its_shape(self, value: Term | None) -> bool:
        """Code has one sort, but a count on the way is still no answer where a list is due."""
        answer = self._workings.answer
        if (
            value is None
            or not self._workings.notation.is_code
            or None in (answer.value, value.value)
        ):
            return True
        return value.symbol is answer.symbol and _type_of(value) is _type_of(answer)

    def _is_plain(self, judged: Judged) -> bool:
        return english.only_states_result(judged.claim.lead)

    def _is_afterthought(self, judged: Judged) -> bool:
        """A lone value straight after the chain replaces its end, unless it begins a drawing."""
        assert self.held is not None
        sizes = [each.term.size if each.term else 0 for each in (judged, self.held)]
        return not any(map(str.isalpha, self._heard)) and 2 * sizes[0] > sizes[1]


def _type_of(value: Term) -> type:
    return int if isinstance(value.value, float) else type(value.value)
