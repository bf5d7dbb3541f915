"""The values that an expression over a program's variables takes, at each moment of a run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice

from icl_harness.calculus.execution import PRINTED, Event, Execution
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Kind, Term, rewrite, variables
from icl_harness.claims import Where
from icl_harness.errors import InputError, LimitError

Taken = Mapping[Term, Sequence[int]]  # values, each with the events after which it holds

_MOST_EVALUATED, _MOST_RUN = 2_000, 50  # of the different moments; the second, if it has a call
_MOST_COMPARED = 1_000


class Moments:
    """`changed` gives some events another value, and so says what would follow from a slip."""

    def __init__(self, problem: Term, notation: Notation, changed: Mapping[int, Term] = {}) -> None:
        self._problem, self._notation, self.changed = problem, notation, changed
        self._named = {**notation.variables, **notation.conditions}
        self._known = set(self._named.values())
        self.values_of = lru_cache(1 << 10)(self._values_of)
        self._held = lru_cache(1 << 6)(self._values_held)

    @cached_property
    def events(self) -> Execution:
        native = self._problem.symbol.native
        return native.execution(self._problem, self.changed) if native else ()

    def if_changed(self, event: int, value: Term) -> Moments:
        return Moments(self._problem, self._notation, {**self.changed, event: value})

    def variables_in(self, term: Term) -> list[Term]:
        return [each for each in variables(term) if each in self._known]

    def subject_of(self, event: Event) -> Term | None:
        """What a line of a trace would give the event's value to."""
        if event.kind in ("call", "return"):
            return event.call if event.kind == "return" else None
        name = PRINTED if event.kind == "print" else self._notation.variable_name(event.name)
        return self._named.get(name)

    @cached_property
    def events_of(self) -> dict[Term | None, list[int]]:
        """By their subject."""
        found = defaultdict[Term | None, list[int]](list)
        for index, event in enumerate(self.events):
            found[self.subject_of(event)].append(index)
        return dict(found)

    def is_never_assigned(self, term: Term) -> bool:
        is_variable = term.symbol.name in self._notation.variables and not term.args
        return is_variable and term not in self.events_of

    def has(self, value: Term) -> bool:
        """Whether any variable ever holds it."""
        return value in self._all_values

    @cached_property
    def _all_values(self) -> set[Term]:
        return {value for event in self.events for value in event.variables.values()}

    def holding(self, value: Term, taken: Taken) -> Sequence[int]:
        if value in taken:
            return taken[value]
        fair = (each for each in islice(taken, _MOST_COMPARED) if self._notation.agree(each, value))
        return taken.get(next(fair, value), ())

    def throughout(self, term: Term, value: Term, where: Where) -> Sequence[int]:
        """Every event after which it has this value. A test has one only where it is made."""
        if term.symbol.kind is Kind.VARIABLE and term.symbol.name in self._notation.variables:
            return self._held(term).get(value, ()) if not where else ()
        test = self._notation.conditions.get(self._notation.show(term))
        made = self.events_of.get(test, ()) if test and not where else ()
        return [index for index in made if self.events[index].value is value]

    def _values_of(self, term: Term, where: Where) -> Taken:
        """Empty if it has none. Raises `LimitError` if there are too many moments to try."""
        if term.symbol.kind is Kind.VARIABLE and not where:
            return self._of_variable(term)
        return self._evaluated(term, self._fitting(where)) or self._evaluated(term, None)

    def _of_variable(self, variable: Term) -> Taken:
        taken = defaultdict[Term, list[int]](list)
        for index in self.events_of.get(variable, ()):
            taken[self.events[index].value or variable].append(index)
        if variable.symbol.name in self._notation.conditions:
            # Where the program never makes the test, a text may still say how it would come out.
            with suppress(InputError):
                test = self._notation.parse(
                    variable.symbol.name, variable.sort, self._notation.variables
                )
                return {**self._evaluated(test, None), **taken} if len(taken) < 2 else taken
        return {**self._held(variable), **taken}

    def _values_held(self, variable: Term) -> Taken:
        held = defaultdict[Term, list[int]](list)
        names = [
            n
            for n in self._original_names
            if self._notation.variable_name(n) == variable.symbol.name
        ]
        for index, event in enumerate(self.events):
            for name in names:
                if (value := event.variables.get(name)) is not None:
                    held[value].append(index)
        return dict(held)

    @cached_property
    def _original_names(self) -> set[str]:
        return set[str]().union(*(event.variables for event in self.events))

    def _fitting(self, where: Where) -> list[int] | None:
        """The events at which it holds, and the rest of their turns. None if it never does."""
        holding = [set(self.holding(value, self._held(variable))) for variable, value in where]
        if not holding or not (found := set.intersection(*holding)):
            return None
        events = self.events
        for index in sorted(found):
            while index + 1 < len(events) and index + 1 not in found:
                before, after = events[index], events[index + 1]
                if after.line <= before.line and not _is_same_statement(before, after):
                    break
                if after.level != before.level:
                    break
                found.add(index := index + 1)
        return sorted(found)

    def _evaluated(self, term: Term, indices: Sequence[int] | None) -> Taken:
        used, moments = self.variables_in(term), defaultdict[tuple[Term, ...], list[int]](list)
        if term.symbol.name in self._notation.conditions and term.symbol.kind is Kind.VARIABLE:
            return self._of_variable(term)
        for index, values in self._values_at(used, indices):
            moments[values].append(index)
        has_call = any(part.symbol.native for part in (term, *term.args))
        if term.args and len(moments) > (_MOST_RUN if has_call else _MOST_EVALUATED):
            raise LimitError("the claim fits too many moments")
        taken = defaultdict[Term, list[int]](list)
        for values, events in moments.items():
            closed = rewrite(term, dict(zip(used, values, strict=True)).get)
            if (value := self._notation.evaluate(closed, self._problem)).is_value:
                taken[value] += events
        return {value: sorted(events) for value, events in taken.items()}

    def _values_at(
        self, used: Sequence[Term], indices: Sequence[int] | None
    ) -> Iterator[tuple[int, tuple[Term, ...]]]:
        original = {self._notation.variable_name(name): name for name in self._original_names}
        names = [original.get(each.symbol.name, "") for each in used]
        for index in range(len(self.events)) if indices is None else indices:
            seen = self.events[index].variables
            if all(name in seen for name in names):
                yield index, tuple(seen[name] for name in names)


def _is_same_statement(before: Event, after: Event) -> bool:
    """`a, b = b, a + b` is two events."""
    return before.line == after.line and before.name != after.name
