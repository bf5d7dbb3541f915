"""All that is true of one problem. It is worked out when first needed, and its samples share it."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import islice
from threading import Lock

from icl_harness.calculus.call_tree import CallTree, on_values, value_given
from icl_harness.calculus.notation import Memory, Notation
from icl_harness.calculus.reducer import normal_form, step
from icl_harness.calculus.terms import NUMBER, Kind, Term, subterms
from icl_harness.checking.likeness import Likeness
from icl_harness.errors import LimitError
from icl_harness.reading.claims import Side

_MOST_INSPECTED = 200  # calls whose variables are looked at


@lru_cache(maxsize=8)
def workings_of(problem: Term, notation: Notation) -> "Workings":
    return Workings(problem, notation)


class Workings:
    def __init__(self, problem: Term, notation: Notation) -> None:
        self.problem, self.notation = problem, notation.about(problem)
        self.side = Side(0, [], (problem,))
        self.printed = Memory()
        # The reference trace, as far as some reply has followed it.
        self.following: dict[Term | None, Term] = {}
        self._lines: dict[str, Term] = {}
        self._cursor, self._last_line, self._is_reached = problem, "", True
        self._advancing = Lock()

    def reference_step(self, text: str) -> Term | None:
        """The term of a line of the reference trace, which is derived as far as it is followed."""
        with self._advancing:
            if text in self._lines:
                self._is_reached |= text == self._last_line
            elif self._is_reached and not self._cursor.is_value:
                self._advance()
                self._is_reached = text == self._last_line
            return self._lines.get(text)

    def _advance(self) -> None:
        try:
            term = step(self._cursor)
        except LimitError:
            return
        self._last_line = self.notation.show(term, self.printed)
        self._lines[self._last_line] = self.following[self._cursor] = self._cursor = term

    @cached_property
    def answer(self) -> Term:
        return self._cursor if self._cursor.is_value else normal_form(self.problem)

    def value_of(self, term: Term) -> Term:
        """Of a term that a model wrote. Raises `LimitError` if that is too much work."""
        if term.is_value:
            return term
        if term in self.following or term is self.problem:
            return self.answer
        assert self.answer  # with that done, what the term shares with the problem costs no fuel
        return self.notation.evaluate(term, self.problem)

    def show(self, term: Term) -> str:
        if term is self._cursor and self._last_line:
            return self._last_line
        return self.notation.show(term, self.printed if term in self.following else None)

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
    def variables(self) -> dict[str, set[Term]]:
        """Every value that each variable of a program takes, by the name that the prompt shows."""
        values: dict[str, set[Term]] = {}
        for call in islice([*self.calls(), *self.asides], _MOST_INSPECTED):
            for name, taken in (
                call.symbol.native.locals(call).items() if call.symbol.native else ()
            ):
                values.setdefault(self.notation.variable_name(name), set()).update(taken)
        return values

    @cached_property
    def asides(self) -> set[Term]:
        """Calls of helpers that do not recurse: true work, which no trace has to show."""
        found, waiting = set[Term](), list(self.tree.children)
        for call in waiting:
            made = call.symbol.native.asides(call) if call.symbol.native else ()
            waiting += (aside for aside in made if aside not in found)
            found.update(made)
        return found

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

    @cached_property
    def tail_calls(self) -> set[Term]:
        """Those whose value a straight line of calls hands back as the problem's."""
        found, made = set[Term](), self.tree.children[self.problem]
        while len(made) == 1 and normal_form(made[0]) is self.answer and not self.is_arithmetic:
            found.add(made[0])
            made = self.tree.children[made[0]]
        return found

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

    @property
    def is_arithmetic(self) -> bool:
        has_functions = any(symbol.kind is Kind.FUNCTION for symbol in self.notation.forms)
        return self.problem.sort == NUMBER and not has_functions

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.problem, self.notation, lambda: self.call_by_value)
