"""All that is true of one problem. It is worked out when first needed, and its samples share it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

from icl_harness.calculus.call_tree import CallTree, on_values, value_given
from icl_harness.calculus.notation import Memory, Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import NUMBER, Kind, Term, subterms
from icl_harness.errors import LimitError
from icl_harness.judging.likeness import Likeness
from icl_harness.judging.moments import Moments


@lru_cache(maxsize=8)
def truth_of(problem: Term, notation: Notation) -> GroundTruth:
    return GroundTruth(problem, notation)


class GroundTruth:
    def __init__(self, problem: Term, notation: Notation) -> None:
        self.problem, self.notation = problem, notation.about(problem)
        self.printed = Memory()  # of the reference trace

    @cached_property
    def answer(self) -> Term:
        return normal_form(self.problem)

    def is_answer(self, value: Term | None) -> bool:
        return value is not None and self.notation.agree(self.answer, value)

    def value_of(self, term: Term) -> Term:
        """Of a term that a model wrote. Raises `LimitError` if that is too much work."""
        if term.is_value:
            return term
        if term.normal is not None:
            return term.normal
        assert self.answer  # with that done, what the term shares with the problem costs no fuel
        return self.notation.evaluate(term, self.problem)

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.problem, self.notation)

    @cached_property
    def tree(self) -> CallTree:
        return CallTree(self.problem)

    def calls(self) -> Iterator[Term]:
        """The problem first."""
        return reversed(self.tree.children)

    def call_of(self, term: Term | None) -> Term | None:
        """The call of the tree that this term is. `5 + 6` is `(8 - 3) + (2 + 4)`."""
        if term is None or term is self.problem:
            return term
        return None if term.is_value else self._calls_as_written.get(term)

    @cached_property
    def asides(self) -> set[Term]:
        """Calls of helpers that do not recurse: true work, which no trace has to show."""
        found, waiting = set[Term](), list(self.tree.children)
        for call in waiting:
            made = call.symbol.native.asides(call) if call.symbol.native else ()
            waiting += (aside for aside in made if aside not in found)
            found.update(made)
        return found

    def made_by(self, call: Term) -> Sequence[Term]:
        """The calls that it makes directly, those of helpers included."""
        native = call.symbol.native
        return [*native.calls(call), *native.asides(call)] if native else self.tree.children[call]

    @cached_property
    def _calls_as_written(self) -> dict[Term, Term]:
        return {on_values(call): call for call in self.calls()} | {c: c for c in self.calls()}

    @cached_property
    def call_by_value(self) -> dict[Term, Term]:
        """For a value that several calls have, the outermost."""
        return {normal_form(call): call for call in (*self.asides, *self.tree.children)}

    @cached_property
    def inputs(self) -> set[Term]:
        """The arguments of every call, and all that is inside the problem's."""
        return {*subterms(*self.problem.args), *(arg for c in self.calls() for arg in c.args)}

    def is_value_of_a_part(self, value: Term | None) -> bool:
        return value in self._values_of_parts

    @cached_property
    def _values_of_parts(self) -> set[Term]:
        return {normal_form(call) for call in self.tree.children if call is not self.problem}

    def is_handed_back(self, call: Term) -> bool:
        """Whether it is the problem, or a tail call, whose value all its callers only pass on."""
        if call is self.problem or self.is_arithmetic:
            return call is self.problem
        return all(normal_form(caller) is self.answer for caller in self.callers(call))

    def is_part(self, term: Term | None) -> bool:
        is_known = self.call_of(term) is not None or term in self.inputs or term in self.asides
        return is_known and term is not self.problem

    def holds(self, outer: Term, inner: Term) -> bool:
        """Whether working out `outer` takes `inner`."""
        outer, inner = self.call_of(outer) or outer, self.call_of(inner) or inner
        if outer is inner or inner in self.tree.children.get(outer, ()):
            return True
        if outer not in self.tree:
            return any(part is inner for part in subterms(outer))
        return outer in self.callers(inner)

    def callers(self, *calls: Term) -> dict[Term, None]:
        """These, and all that lead to them, each after the calls that it makes."""
        found, waiting = set(calls), list(calls)
        for call in waiting:
            new = [caller for caller in self._direct_callers.get(call, ()) if caller not in found]
            found.update(new)
            waiting += new
        return dict.fromkeys(sorted(found, key=lambda call: self._order.get(call, -1)))

    @cached_property
    def _order(self) -> dict[Term, int]:
        return {call: index for index, call in enumerate(self.tree.children)}

    @cached_property
    def _direct_callers(self) -> dict[Term, set[Term]]:
        callers: dict[Term, set[Term]] = {}
        for caller, made in self.tree.children.items():
            for call in made:
                callers.setdefault(call, set()).add(caller)
        return callers

    def answer_given(self, values: Mapping[Term, Term]) -> Term | None:
        """What the problem comes to, if these calls have these values."""
        own = dict(values)
        for call in self.callers(*values):
            if call not in own:
                try:
                    value = value_given(call, own)
                except LimitError:
                    return None
                if value is None:
                    return None
                own[call] = value
        return own.get(self.problem)

    @cached_property
    def is_arithmetic(self) -> bool:
        has_functions = any(symbol.kind is Kind.FUNCTION for symbol in self.notation.forms)
        return self.problem.sort == NUMBER and not has_functions

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.problem, self.notation, lambda: self.call_by_value)
