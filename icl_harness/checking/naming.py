"""From a false claim to the error that a verdict reports."""

import re
from bisect import bisect_right

from icl_harness.calculus.call_tree import on_values
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Kind, Term
from icl_harness.checking.diagnosis import diagnose, diagnose_value
from icl_harness.checking.edits import distance, signed
from icl_harness.checking.judged import Judged
from icl_harness.checking.judging import Judgement
from icl_harness.checking.likeness import content
from icl_harness.checking.sentences import explain_false_line
from icl_harness.checking.workings import Workings
from icl_harness.errors import LimitError
from icl_harness.reading.claims import Side
from icl_harness.records import ErrorKind, FirstError

_MOST_COMPARED = 500  # calls


def name_error(false: Judged, judgement: Judgement) -> FirstError:
    workings = judgement.workings
    earlier = judgement.claims[: judgement.claims.index(false)]
    is_from_start = false.is_stray or (false.is_endless and false.start.is_endless)
    shown = false.start if is_from_start else false
    try:
        kind, term = _kind(false, earlier, judgement)
    except LimitError:
        kind, term = "other", workings.answer
    expected, found = workings.show(term), text_of(shown if shown.line else false, workings)
    line = _line_of_fault(false.claim.side, expected, workings)
    explanation = explain_false_line(kind, line, expected, found)
    step = 1 + sum(judged.counts for judged in earlier)
    return FirstError(kind, explanation, line, step, expected, found)


def _line_of_fault(side: Side, expected: str, workings: Workings) -> int:
    """Of a term that is wrapped over lines, the one on which it parts from what was expected."""
    if not side.wraps:
        return side.line
    find = workings.notation.token.finditer
    written, due = (
        [token for token in tokens if content([token[0]])]
        for tokens in (find(side.row, side.start, side.end), find(expected))
    )
    parting = (a.start() for a, b in zip(written, due, strict=False) if a[0] != b[0])
    return side.line + bisect_right(side.wraps, next(parting, side.end - 1))


def _kind(false: Judged, earlier: list[Judged], judgement: Judgement) -> tuple[ErrorKind, Term]:
    """With the term that was expected."""
    workings = judgement.workings
    if false.is_stray or false.is_endless:
        return _kind_of_stray(false, workings)
    is_step = bool(false.claim.lefts) and false.origin is not None
    before = (false.left.term if false.left else None) or false.about or workings.problem
    if not is_step and before is workings.problem:
        before = _latest_restatement(earlier, workings)
    closes_call = false.is_value and (judgement.is_tree or before.symbol.native)
    if false.term and closes_call and before in workings.tree:
        value = normal_form(before)
        if _stops_early(before, false.term, earlier, workings):
            return "early_stop", value
        return diagnose_value(value, false.term, workings.notation), value
    follows = is_step or false.is_value
    kind, term = diagnose(before, false.term, false.claim.side.tokens, workings, is_step=follows)
    return "wrong_subproblem" if kind == "other" and not follows else kind, term


def _kind_of_stray(false: Judged, workings: Workings) -> tuple[ErrorKind, Term]:
    about, is_call = false.about, false.claim.caller is not None
    if false.is_stray and is_call and about and not workings.tree.children[about]:
        return "non_termination", normal_form(about)  # it stands below a base case
    if false.is_endless:
        return "non_termination", _nearest_call(false.start, workings)
    value = false.value if false.is_value and not is_call else None
    if value and (call := about or workings.likeness.call_meant(value)):
        return diagnose_value(normal_form(call), value, workings.notation), normal_form(call)
    return "wrong_subproblem", _nearest_call(false.start, workings)


def _stops_early(call: Term, given: Term, earlier: list[Judged], workings: Workings) -> bool:
    """A base case's value, for a call whose own calls were never made."""
    children = workings.tree.children
    written = {judged.term for judged in earlier}
    if call.symbol.kind is not Kind.FUNCTION or written.issuperset(children[call]):
        return False
    bases = {normal_form(other) for other, made in children.items() if not made}
    return given in bases or given in call.args


def _latest_restatement(earlier: list[Judged], workings: Workings) -> Term:
    """The last term that is the whole problem, however far worked out."""
    whole = (j.term for j in reversed(earlier) if j.value is workings.answer and not j.is_value)
    return next(whole, None) or workings.problem


def _nearest_call(judged: Judged, workings: Workings) -> Term:
    """The one that a stray term was likeliest meant to be."""
    caller = workings.call_of(judged.claim.caller.term) if judged.claim.caller else None
    calls = (workings.tree.children[caller] if caller else None) or list(workings.calls())
    written = content(judged.claim.side.tokens)
    forms = [form for call in calls[:_MOST_COMPARED] for form in (call, on_values(call))]
    return min(forms, key=lambda form: distance(written, workings.likeness.of(form)))


def text_of(judged: Judged, workings: Workings) -> str:
    if judged.term is not None:
        return workings.show(judged.term)
    spaced = " ".join(signed(judged.claim.side.tokens))
    return re.sub(r"(?<=[(\[]) | (?=[)\],;])|(?<=\w) (?=\[)", "", spaced)
