"""The ways in which one line of a reference trace can go wrong, and the answer that follows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice, zip_longest
from random import Random
from typing import NamedTuple, Protocol

from icl_harness.calculus.call_tree import CallTree, Visit, calls_made_by, value_given
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import contract, matching_rule, normal_form, trace
from icl_harness.calculus.terms import Kind, Rule, Term, rewrite
from icl_harness.calculus.wrong_rules import VARIANTS
from icl_harness.errors import LimitError
from icl_harness.problems.slips import miscalculated, slips
from icl_harness.records import ErrorKind

_MOST_INVENTED = 12


class Fault(NamedTuple):
    lines: Sequence[str]  # in the place of one line of the reference. The last is the false one
    answers: Callable[[], Sequence[Term | None]]  # of a faithful reply. Finding them can be costly
    rest: Callable[[], Sequence[str]]  # the lines with which such a reply goes on to the first


class Faults(Protocol):
    def at(self, line: int, kind: ErrorKind, random: Random) -> Iterator[Fault]:
        """Candidates for a line, from 1. Some may be harmless, or of another kind after all."""


def _by_wrong_rule(redex: Term, kind: ErrorKind, random: Random) -> Iterator[Term]:
    found = matching_rule(redex) if kind in VARIANTS else None
    sides = list(VARIANTS[kind](found[0])) if found else []
    for side in random.sample(sides, len(sides)):
        assert found is not None
        mistaken = replace(redex.symbol, rules=[Rule(found[0].lhs, side)])
        yield contract(mistaken(*redex.args)) or redex


def _is_feasible(term: Term, tree: CallTree, notation: Notation) -> bool:
    """An invented term may raise or never end, or take far more work than a reply has room for."""
    try:
        return notation.evaluate(term, tree.root).is_value and CallTree(term).size <= tree.size + 3
    except LimitError:
        return False


class TraceFaults:
    def __init__(self, problem: Term, notation: Notation) -> None:
        self._terms, self._notation = [problem, *trace(problem)], notation
        self._tree = CallTree(problem)

    def at(self, line: int, kind: ErrorKind, random: Random) -> Iterator[Fault]:
        before, right = self._terms[line - 1 : line + 1]
        for term in chain(
            self._wrong_steps(before, kind, random), slips(right, kind, self._notation, random)
        ):
            lines = [f"= {self._notation.show(term)}"]
            yield Fault(lines, partial(self._answers, term), partial(_steps, term, self._notation))

    def _answers(self, term: Term) -> list[Term]:
        return [normal_form(term)] * _is_feasible(term, self._tree, self._notation)

    def _wrong_steps(self, before: Term, kind: ErrorKind, random: Random) -> Iterator[Term]:
        """The reference step, with one of its redexes contracted wrongly."""
        redexes: list[Term] = []

        def note(part: Term) -> Term | None:
            redexes.extend([part] * (contract(part) is not None))
            return contract(part)

        rewrite(before, note)
        for place, redex in random.sample(list(enumerate(redexes)), len(redexes)):
            results: list[Term | None] = list(_by_wrong_rule(redex, kind, random))
            if kind == "miscalculation" and redex.symbol.kind is Kind.OPERATOR:
                results.append(miscalculated(normal_form(redex), random))
            yield from (_step_with(before, place, result) for result in results if result)


def _steps(term: Term, notation: Notation) -> list[str]:
    return [f"= {line}" for line in notation.show_trace(term)]


def _step_with(before: Term, place: int, result: Term) -> Term:
    places = count()
    return rewrite(
        before,
        lambda part: contract(part) and (result if next(places) == place else contract(part)),
    )


class CallFaults:
    def __init__(self, problem: Term, notation: Notation) -> None:
        self._tree, self._notation = CallTree(problem), notation
        self._visits = list(self._tree.walk())

    def at(self, line: int, kind: ErrorKind, random: Random) -> Iterator[Fault]:
        call, level, is_closing = self._visits[line - 1]
        show, margin, is_base = self._notation.show, "  " * level, not self._tree.children[call]

        def fault(
            lines: list[str], value: Callable[[], Term], ending: Callable[[], list[str]] = list
        ) -> Fault:
            """`ending` gives the lines that close the call, if the false line leaves it open."""
            return Fault(
                [margin + text for text in lines],
                lambda: self._answers(line, value()),
                lambda: [*(margin + text for text in ending()), *self._rest(line, value())],
            )

        def closed_with(value: Term) -> Fault:
            return fault([f"{show(call)} = {show(value)}"], lambda: value)

        def calling(other: Term, result: Term, *above: str) -> Fault:
            ending = "" if calls_made_by(other) else f" = {show(normal_form(other))}"
            lines = [*above, "  " * len(above) + show(other) + ending]

            def closing() -> list[str]:
                _, *inner = CallTree(other).walk()
                below = ["  " * len(above) + self._line(v, normal_form(v.call)) for v in inner]
                return below + [f"{opened} = {show(normal_form(result))}" for opened in above]

            return fault(lines, lambda: normal_form(result), closing)

        if kind == "non_termination" and is_base and call.symbol.kind is Kind.FUNCTION:
            results = [*_by_wrong_rule(call, kind, random), *self._base_cases(call, random)]
            for result in results:
                made = [c for c in CallTree(result).children if c.symbol is call.symbol]
                inner = result if result.symbol is call.symbol else next(iter(made), None)
                yield from [calling(inner, result, show(call))] if inner else []
        elif kind == "early_stop" and level and not is_closing:
            results = [*self._base_cases(call, random), *_by_wrong_rule(call, kind, random)]
            yield from (closed_with(normal_form(result)) for result in results)
        elif kind == "wrong_subproblem" and level and (is_base or not is_closing):
            near = islice(self._near(call, random), _MOST_INVENTED)
            others = (c for c in near if _is_feasible(c, self._tree, self._notation))
            yield from (calling(other, other) for other in others if other not in self._tree)
        elif is_closing and kind not in ("non_termination", "early_stop"):
            yield from map(closed_with, self._wrong_values(call, kind, random))

    def _wrong_values(self, call: Term, kind: ErrorKind, random: Random) -> Iterator[Term]:
        value = normal_form(call)
        if kind == "miscalculation" and not value.args:
            yield from slips(value, "token_substitution", self._notation, random)
        yield from map(normal_form, _by_wrong_rule(call, kind, random))
        yield from slips(value, kind, self._notation, random)

    def _base_cases(self, call: Term, random: Random) -> list[Term]:
        """The problem's other calls of this function that end the recursion."""
        made = self._tree.children
        ends = [c for c in made if c.symbol is call.symbol and c is not call and not made[c]]
        return random.sample(ends, min(len(ends), 3))

    def _near(self, call: Term, random: Random) -> Iterator[Term]:
        kinds: list[ErrorKind] = ["token_drop", "token_substitution", "wrong_order"]
        changes = (slips(call, kind, self._notation, random) for kind in random.sample(kinds, 3))
        near = (other for turn in zip_longest(*changes) for other in turn)
        return (other for other in near if other and not other.is_value)

    def _answers(self, line: int, wrong: Term) -> list[Term | None]:
        """A call that comes again may be worked out afresh, or be given the same wrong value."""
        return [
            self._values(line, wrong, copies).get(len(self._visits)) for copies in (False, True)
        ]

    def _values(self, line: int, wrong: Term, copies: bool) -> dict[int, Term]:
        """The values that follow from a wrong one, by the line of the reference that gives each."""
        planted, values = self._visits[line - 1].call, dict[int, Term]()
        by_level: defaultdict[int, dict[Term, Term]] = defaultdict(dict)  # of the calls still open
        earlier: dict[Term, Term] = {}  # the wrong values so far
        for number, (call, level, is_closing) in enumerate(self._visits[line - 1 :], line):
            below = by_level.pop(level + 1, {}) if is_closing else {}
            value: Term | None
            if is_closing and call is planted and not earlier:
                value = wrong
            elif is_closing and copies and call in earlier:
                value = earlier[call]
            elif below:
                value = value_given(call, below)
            else:
                continue
            if value is None:
                return {}
            values[number] = by_level[level][call] = earlier[call] = value
        return values

    def _rest(self, line: int, wrong: Term) -> list[str]:
        """The lines after the one that closes the faulty call."""
        values = self._values(line, wrong, copies=False)
        closed = min(values, default=len(self._visits))
        return [
            self._line(visit, values.get(number) or normal_form(visit.call))
            for number, visit in enumerate(self._visits[closed:], closed + 1)
        ]

    def _line(self, visit: Visit, value: Term) -> str:
        ending = f" = {self._notation.show(value)}" if visit.is_closing else ""
        return "  " * visit.level + self._notation.show(visit.call) + ending
