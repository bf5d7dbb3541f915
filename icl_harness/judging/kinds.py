"""From the claim that is to blame to the error that a verdict reports: its kind, and its proof."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress

from icl_harness.calculus.call_tree import on_values
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.similarity import content
from icl_harness.calculus.terms import Kind, Term, subterms
from icl_harness.claims import Claim, Place
from icl_harness.errors import InputError, LimitError
from icl_harness.judging.blame import Blame
from icl_harness.judging.diagnosis import diagnose, diagnose_value
from icl_harness.judging.edits import distance, signed
from icl_harness.judging.judge import Ruling
from icl_harness.judging.order import Due
from icl_harness.judging.sentences import explain_false_line
from icl_harness.judging.truth import GroundTruth
from icl_harness.records import ErrorKind, FirstError, Moment

_MOST_COMPARED = 500  # calls
_LONGEST_VARIABLE = 500  # characters
_ARITHMETIC = ("divmod", "pow")  # Python's names for what people write as signs


def name_error(
    blame: Blame, rulings: Sequence[Ruling], truth: GroundTruth, *, is_tree: bool
) -> FirstError:
    """`is_tree`: the prompt asked for calls, each closed by its value."""
    ruling, claim, notation = blame.ruling, blame.ruling.claim, truth.notation
    earlier = rulings[: rulings.index(ruling)]
    shown = blame.stray.term if blame.stray else claim.value
    if ruling.flaw == "stray_call":
        shown = claim.subject or claim.value
    moment, subject = None, ""
    try:
        if claim.subject and (due := _due(blame)):
            moment, subject = _moment(due.event, truth), notation.show(claim.subject)
            kind, term = _kind_of_state(ruling, due.value, moment, truth), due.value
        elif blame.stray and blame.stray.about is truth.problem and shown and not shown.is_value:
            kind, term = _kind_of_copy(shown, (), earlier, truth)
        elif blame.stray or ruling.flaw:
            kind, term = _kind_of_stray(blame, shown, truth)
        else:
            kind, term = _kind(ruling, earlier, truth, is_tree=is_tree)
    except LimitError:
        kind, term = "other", truth.answer
    printed = truth.printed.copy()
    expected = notation.show(term, printed)
    found = notation.show(shown, printed) if shown else garbled_text(claim)
    line = _line_of_fault(claim.place, expected, truth)
    explanation = explain_false_line(kind, line, expected, found, subject)
    step = None if blame.stray else 1 + sum(each.counts for each in earlier)
    return FirstError(kind, explanation, line, step, expected, found, blame.basis, moment)


def _due(blame: Blame) -> Due | None:
    ruling = blame.ruling
    if blame.stray and blame.stray.due:
        return blame.stray.due
    is_of_state = ruling.events and ruling.is_true is False
    return Due(ruling.events[0], ruling.expected) if is_of_state and ruling.expected else None


def garbled_text(claim: Claim) -> str:
    spaced = " ".join(signed(claim.tokens))
    return re.sub(r"(?<=[(\[]) | (?=[)\],;])|(?<=\w) (?=\[)", "", spaced)


def _line_of_fault(place: Place, expected: str, truth: GroundTruth) -> int:
    """Of a term that is wrapped over lines, the one on which it parts from what was expected."""
    if not place.wraps:
        return place.line
    find = truth.notation.token.finditer
    written, due = (
        [token for token in tokens if content([token[0]])]
        for tokens in (find(place.row, place.start, place.end), find(expected))
    )
    parting = (a.start() for a, b in zip(written, due, strict=False) if a[0] != b[0])
    return place.line + bisect_right(place.wraps, next(parting, place.end - 1))


def _kind(
    ruling: Ruling, earlier: Sequence[Ruling], truth: GroundTruth, *, is_tree: bool
) -> tuple[ErrorKind, Term]:
    """With the term that was expected."""
    claim, before, value = ruling.claim, ruling.claim.subject, ruling.expected
    assert before is not None and value is not None
    if claim.start is None:
        return _kind_of_copy(claim.value, claim.tokens, earlier, truth)
    if claim.value and claim.gives_value:
        if truth.notation.is_code and (kind := _kind_of_operation(before)):
            return kind, value
        if before.symbol.native or (is_tree and before in truth.tree):
            if _stops_early(before, claim.value, earlier, truth):
                return "early_stop", value
            kind = diagnose_value(value, claim.value, truth.notation)
            # A program's bare result says nothing of whether an operation was at fault.
            is_whole = before is truth.problem and before.symbol.native
            is_bare = is_whole and not any(each.counts for each in earlier)
            return "other" if is_bare and kind == "miscalculation" else kind, value
        is_side_sum = before is not truth.problem and claim.follows is None
        is_plain = is_side_sum or all(arg.is_value for arg in before.args)
        if before.symbol.compute and not value.args and is_plain:
            return "miscalculation", value
    if before is truth.problem and claim.gives_value:
        before = _latest_restatement(earlier, truth)
    kind, term = diagnose(before, claim.value, claim.tokens, truth, is_step=True)
    if kind == "other" and claim.gives_value and (truth.notation.is_code or not value.args):
        return diagnose_value(value, claim.value or value, truth.notation), value
    return kind, term


def _kind_of_copy(
    term: Term | None, tokens: Sequence[str], earlier: Sequence[Ruling], truth: GroundTruth
) -> tuple[ErrorKind, Term]:
    """Of a term that stands for the problem, with no claim to follow from the line before."""
    before = _latest_restatement(earlier, truth)
    kind, expected = diagnose(before, term, tokens, truth, is_step=False)
    return "wrong_subproblem" if kind == "other" else kind, expected


def _kind_of_operation(term: Term) -> ErrorKind | None:
    """Of one operation in code, whose operands are plain and so cannot be at fault."""
    name = term.symbol.name
    if term.symbol.compute is None or any(arg.args and not arg.is_value for arg in term.args):
        return None
    if name in ("index", "slice"):
        return "wrong_index"
    is_library = name[0] == "." or (
        name.isidentifier() and name not in ("and", "or", "not", "in", "is", "if")
    )
    return "miscalculation" if name in _ARITHMETIC else "wrong_builtin" if is_library else None


def _kind_of_state(ruling: Ruling, expected: Term, moment: Moment, truth: GroundTruth) -> ErrorKind:
    subject, notation = ruling.claim.subject, truth.notation
    assert subject is not None and ruling.value is not None
    name = notation.show(subject)
    is_in_test = subject.args and any(name in test for test in notation.conditions)
    if name in notation.conditions or (is_in_test and isinstance(expected.value, bool)):
        return "wrong_branch"
    target, _, assigned = moment.code.partition(" = ")
    if target == name:  # all before it is right, so the slip is in this statement
        with suppress(InputError):
            subject = notation.parse(assigned, subject.sort, notation.variables)
    return _kind_of_operation(subject) or diagnose_value(expected, ruling.value, notation)


def _moment(index: int, truth: GroundTruth) -> Moment:
    event, notation = truth.moments.events[index], truth.notation
    shown = {
        notation.variable_name(name): notation.show(value)[:_LONGEST_VARIABLE]
        for name, value in event.variables.items()
    }
    code = notation.source.split("\n")[event.line - 1 : event.line]
    return Moment(event.line, "".join(code).strip(), shown)


def _kind_of_stray(blame: Blame, term: Term | None, truth: GroundTruth) -> tuple[ErrorKind, Term]:
    ruling, stray = blame.ruling, blame.stray
    assert term is not None
    caller = truth.call_of(ruling.claim.caller)
    is_below_base = caller and caller.symbol is term.symbol and not truth.tree.children[caller]
    if caller and is_below_base and ruling.flaw == "stray_call":
        return "non_termination", normal_form(caller)
    if ruling.flaw == "endless" or (
        ruling.flaw == "stray_call" and ruling.value is None and _never_ends(term, truth)
    ):
        return "non_termination", _nearest_call(term, caller, truth)
    if stray and stray.value and (stray.about or term.is_value):
        call = stray.about or truth.likeness.call_meant(stray.value) or truth.problem
        value = normal_form(call)
        return diagnose_value(value, stray.value, truth.notation), value
    return "wrong_subproblem", _nearest_call(term, caller, truth)


def _never_ends(call: Term, truth: GroundTruth) -> bool:
    try:
        truth.value_of(call)
    except LimitError:
        return True
    return False


def _stops_early(call: Term, given: Term, earlier: Sequence[Ruling], truth: GroundTruth) -> bool:
    """A base case's value, or the argument as it came, for a call none of whose own are given."""
    children = truth.tree.children
    if call.symbol.kind is not Kind.FUNCTION or not children.get(call):
        return False
    claims = [ruling.claim for ruling in earlier]
    terms = (term for c in claims for term in (c.subject, c.value) if term and not term.is_value)
    if any(part in children[call] for part in subterms(*terms)):
        return False
    bases = {normal_form(other) for other, made in children.items() if not made}
    return given in bases or (given in call.args and len(truth.likeness.of(given)) > 1)


def _latest_restatement(earlier: Sequence[Ruling], truth: GroundTruth) -> Term:
    """The last term that is the whole problem, however far worked out."""
    for ruling in reversed(earlier):
        claim = ruling.claim
        for term, value in ((claim.value, ruling.value), (claim.subject, ruling.expected)):
            if term and not term.is_value and value is truth.answer and not ruling.events:
                return term
    return truth.problem


def _nearest_call(term: Term, caller: Term | None, truth: GroundTruth) -> Term:
    """The one that a stray term was likeliest meant to be."""
    calls = (truth.made_by(caller) if caller else None) or list(truth.calls())
    forms = [form for call in calls[:_MOST_COMPARED] for form in (call, on_values(call))]
    return min(forms, key=lambda form: distance(truth.likeness.of(term), truth.likeness.of(form)))
