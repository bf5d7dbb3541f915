"""A slip is corrected if the text's last word on that value is right. "Wait" is not enough."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from icl_harness.calculus.terms import Kind, Term
from icl_harness.judging.blame import Blame
from icl_harness.judging.judge import Ruling
from icl_harness.judging.truth import GroundTruth


def corrections(
    rulings: Sequence[Ruling],
    blame: Blame,
    gives_answer: Callable[[Ruling], bool],
    truth: GroundTruth,
) -> dict[Ruling, int]:
    """The slips that are corrected, each with the line that first does it."""
    words, corrected = _LastWords(truth), dict[Ruling, int]()
    states: dict[tuple[Term | None, Term | None], int] = {}  # the next line that gives each
    for ruling, following in reversed(list(zip_longest(rulings, rulings[1:]))):
        claim, stray = ruling.claim, blame.stray if ruling is blame.ruling else None
        if stray or ruling.is_error:
            about = stray.about if stray else truth.call_of(claim.start)
            terms = [term for term in (claim.subject, about) if term is not None]
            lines = [words.right_from[term] for term in terms if term in words.right_from]
            if following is not None and not stray and _restates(following, ruling):
                lines.append(following.line)
            is_example = not stray and about is None and _is_call(claim.subject)
            if ruling.events:  # a right answer says nothing of what a variable held on the way
                lines += filter(None, [states.get((claim.subject, ruling.expected))])
            elif truth.problem in words.right_from and not is_example:
                lines.append(words.right_from[truth.problem])
            if lines and words.wrong.isdisjoint(terms):
                corrected[ruling] = min(lines)
            words.add_wrong(terms[:1] if about is truth.problem else terms)
        elif claim.stance == "asserted":
            states[claim.subject, ruling.value] = ruling.line
            for term in [truth.problem] if gives_answer(ruling) else _given_rightly(ruling, truth):
                words.add_right(term, ruling.line, with_parts=claim.gives_value)
    return corrected


def _given_rightly(ruling: Ruling, truth: GroundTruth) -> list[Term]:
    """The terms that a claim gives their value, or takes a right step from."""
    claim, value = ruling.claim, ruling.value
    if ruling.events:  # a variable that is right at some moment may be so at another
        return []
    if ruling.is_true and claim.subject and claim.subject is not claim.value:
        call = truth.call_of(claim.start) if claim.gives_value else None
        return [claim.subject, call] if call and truth.value_of(call) is value else [claim.subject]
    call = truth.call_by_value.get(value) if value and value.args else None
    return [call] if call and claim.relation == "results" else []


class _LastWords:
    """Filled from the end of the text, so the first word that it hears on a term is the last."""

    def __init__(self, truth: GroundTruth) -> None:
        self._truth = truth
        self.right_from: dict[Term, int] = {}
        self.wrong: set[Term] = set()

    def add_wrong(self, terms: Sequence[Term]) -> None:
        """The right answer, given later, is also the last word on each piece of the input."""
        is_solved = self._truth.problem in self.right_from
        still_open = (term for term in terms if not (is_solved and term.is_value))
        self.wrong.update(term for term in still_open if term not in self.right_from)

    def add_right(self, term: Term, line: int, *, with_parts: bool) -> None:
        """A right value for a term is one for all the calls that it makes."""
        waiting = [self._truth.call_of(term) or term, term]
        for position, part in enumerate(waiting):
            is_new = part not in self.right_from
            if part.is_value or part in self.wrong or not (is_new or position < 2):
                continue
            self.right_from[part] = line
            if with_parts:
                waiting += self._truth.tree.children.get(part, part.args)


def _is_call(term: Term | None) -> bool:
    return term is not None and term.symbol.kind is Kind.FUNCTION


def _restates(ruling: Ruling, false: Ruling) -> bool:
    """As in "8 - 3 = 4. No, it is 5"."""
    claim = ruling.claim
    is_said = claim.stance == "asserted" and claim.relation == "results"
    return is_said and claim.value is not None and claim.value is false.expected
