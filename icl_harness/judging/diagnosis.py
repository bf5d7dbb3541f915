"""Naming the fault in a false line. The kinds are tried in the order of `docs/verdicts.md`."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import contract, normal_form, step, trace
from icl_harness.calculus.terms import Kind, Term, occurrences
from icl_harness.calculus.wrong_rules import VARIANTS, wrong_results
from icl_harness.judging.contractions import ANY_VALUE, contraction, reaches
from icl_harness.judging.edits import (
    BRACKETS,
    MOST_EDITS,
    distance,
    edit_kind,
    is_one_cut,
    is_reordered,
    signed,
    without,
)
from icl_harness.judging.truth import GroundTruth
from icl_harness.records import ErrorKind


def diagnose(
    before: Term, term: Term | None, written: Sequence[str], truth: GroundTruth, *, is_step: bool
) -> tuple[ErrorKind, Term]:
    """The kind, and the term that was expected.

    `is_step` is off for a line that stands for `before` with no claim to follow from it.
    """
    notation, printed = truth.notation, truth.printed.copy()

    @cache
    def tokens_of(each: Term) -> list[str]:
        return signed(notation.tokens(each, printed))

    tokens = signed(written) if term is None else tokens_of(term)
    if tokens == ["[", "]"] and notation.flat_lists:  # only how nothing is written
        tokens = []
    # A line that parses has just the parentheses that its other tokens call for.
    ignored = "" if term is None else "()"
    closest = _Closest(without(ignored, tokens), tokens_of, ignored)
    expected = closest.around(before, is_step=is_step)
    wanted = tokens_of(expected)
    kind = None if term is None else _wrong_rule(before, term)
    if term is None and _drops_calls_only(wanted, tokens, notation):
        kind = "early_stop"
    if not kind and notation.has_numbers and is_reordered(wanted, tokens, parses=term is not None):
        kind = "wrong_order"
    if (
        not kind
        and written
        and tokens.count("*") > written.count("*")
        and _only_loses(wanted, written)
    ):
        kind = "token_drop"  # `7 (3 + 4)` is read as a product, but may have lost its operator
    kind = kind or edit_kind(without(ignored, wanted), without(ignored, tokens))
    if not kind and term is not None and is_step and reaches(before, term, _any_result):
        kind = "miscalculation"
    if not kind and term is not None and is_step and notation.has_numbers:
        # A step that puts the root first keeps the order of the line before, and so resembles it.
        following = step(before)
        if is_reordered(tokens_of(following), tokens, parses=False):
            return "wrong_order", following
    return kind or ("malformed" if term is None else "other"), expected


def diagnose_value(expected: Term, found: Term, notation: Notation) -> ErrorKind:
    """For a call that is closed with a wrong value."""
    wanted, given = (without("(),;", signed(notation.tokens(term))) for term in (expected, found))
    if wanted == given or is_reordered(wanted, given, parses=True):
        return "wrong_order"
    return edit_kind(wanted, given) or "miscalculation"


def _wrong_rule(before: Term, found: Term) -> ErrorKind | None:
    if not reaches(before, found, _any_wrong_results):  # as for most slips of the pen
        return None
    for kind in VARIANTS:
        if reaches(before, found, partial(_right_or_wrong_results, kind)):
            return kind
    return "miscalculation" if reaches(before, found, _miscalculations) else None


def _right_or_wrong_results(kind: ErrorKind, redex: Term) -> list[Term]:
    return contraction(redex) + wrong_results(kind, redex)


def _any_wrong_results(redex: Term) -> list[Term]:
    return _miscalculations(redex) + wrong_results(None, redex) + contraction(redex)


def _miscalculations(term: Term) -> list[Term]:
    right = contraction(term)
    return [ANY_VALUE] if right and term.symbol.kind is Kind.OPERATOR else right


def _any_result(term: Term) -> list[Term]:
    """Several operations done in one go, one of them wrongly."""
    return [ANY_VALUE] if term.symbol.kind is Kind.OPERATOR else contraction(term)


def _only_loses(expected: list[str], written: Sequence[str]) -> bool:
    return edit_kind(without("()", expected), without("()", signed(written))) == "token_drop"


def _drops_calls_only(expected: list[str], found: list[str], notation: Notation) -> bool:
    """`(7 LEAF LEAF) 9` for `inorder[7 LEAF LEAF] 9`, which is no term, so no variant gives it."""
    forms = [form for symbol, form in notation.forms.items() if symbol.rules]
    of_calls = {token for form in forms for token in form.tokens}
    if without(of_calls | BRACKETS, expected) != without(of_calls | BRACKETS, found):
        return False
    calls_lost = len(without(BRACKETS, expected)) - len(without(BRACKETS, found))
    brackets_lost = expected.count("[") - found.count("[")
    return calls_lost > 0 and brackets_lost == (calls_lost if "[" in of_calls else 0)


class _Closest:
    """The true line that a false one most resembles."""

    def __init__(
        self, found: list[str], tokens_of: Callable[[Term], list[str]], ignored: str
    ) -> None:
        self._found, self._tokens_of, self._ignored = found, tokens_of, ignored
        self._best: Term | None = None
        self._gap: int | None = None

    def around(self, before: Term, *, is_step: bool) -> Term:
        """Of the reference steps, the line before and its single contractions, in that order."""
        following = step(before)
        for candidate in chain([following, normal_form(before), before], trace(following)):
            if self._consider(candidate) <= 1:  # a false line can come no closer
                return candidate
        # One long cut from the next step is a simpler story than many edits of another line.
        if self._is_far and is_one_cut(self._tokens(following), self._found):
            return following
        unchanged = distance(self._tokens(before), self._found)
        for redex, put in occurrences(before, in_values=False):
            if (result := contract(redex)) is not None:
                # Most contractions change too little to come closer, and need not be printed.
                change = distance(self._tokens(redex), self._tokens(result)) + len(BRACKETS)
                if unchanged - change < (self._gap or 0) and self._consider(put(result)) <= 1:
                    break
        # A step that changes much was not meant as a copy of the line before.
        is_no_copy = is_step and self._best is before and self._is_far
        return following if is_no_copy else self._best or before

    @property
    def _is_far(self) -> bool:
        return (self._gap or 0) > MOST_EDITS

    def _consider(self, candidate: Term) -> int:
        gap = distance(self._tokens(candidate), self._found, at_most=self._gap)
        if self._gap is None or gap < self._gap:
            self._best, self._gap = candidate, gap
        return gap

    def _tokens(self, term: Term) -> list[str]:
        return without(self._ignored, self._tokens_of(term))
