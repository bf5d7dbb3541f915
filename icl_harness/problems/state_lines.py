"""An execution as the lines of a trace, and the ways in which one of them can go wrong."""

from collections.abc import Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from icl_harness.calculus.execution import PRINTED, Execution
from icl_harness.calculus.notation import Memory, Notation
from icl_harness.calculus.terms import Term
from icl_harness.problems.faults import Fault
from icl_harness.problems.slips import slips
from icl_harness.records import ErrorKind

# A wrong number is named for the statement that gives it, so these kinds are planted alike.
_WRONG_VALUES = ("miscalculation", "wrong_branch", "wrong_builtin", "wrong_index")


class StateLine(NamedTuple):
    event: int
    text: str


def execution_of(problem: Term, changed: dict[int, Term] = {}) -> Execution:  # noqa: B006
    assert problem.symbol.native is not None
    return problem.symbol.native.execution(problem, changed)


def state_lines(events: Execution, notation: Notation) -> Iterator[StateLine]:
    """A call in which nothing happens takes one line, as in the style `calls`."""
    printed = Memory()
    for index, event in enumerate(events):
        value = notation.show(event.value, printed) if event.value else ""
        margin = "  " * (event.level + (event.kind not in ("call", "return")))
        if event.kind == "call":
            if index + 1 == len(events) or events[index + 1].kind != "return":
                yield StateLine(index, margin + notation.show(event.call, printed))
        elif event.kind == "return":
            yield StateLine(index, f"{margin}{notation.show(event.call, printed)} = {value}")
        elif event.kind == "condition":
            yield StateLine(index, f"{margin}{notation.variable_name(event.name)} is {value}")
        else:
            name = PRINTED if event.kind == "print" else notation.variable_name(event.name)
            yield StateLine(index, f"{margin}{name} = {value}")


class StateFaults:
    """One value is changed, and the program runs on from there."""

    def __init__(self, problem: Term, notation: Notation) -> None:
        self._problem, self._notation, self._events = problem, notation, execution_of(problem)
        self._lines = list(state_lines(self._events, notation))

    def at(self, line: int, kind: ErrorKind, random: Random) -> Iterator[Fault]:
        index, text = self._lines[line - 1]
        event, show = self._events[index], self._notation.show
        is_answer = index + 1 == len(self._events)
        if event.value is None or not (is_answer or event.kind in ("assignment", "condition")):
            return
        opening = text.removesuffix(show(event.value))
        change = "token_substitution" if kind in _WRONG_VALUES else kind
        for value in slips(event.value, change, self._notation, random):
            run = self._events if is_answer else execution_of(self._problem, {index: value})
            has_ended = run[-1].kind == "return" and run[-1].level == 0
            answer = value if is_answer else run[-1].value if has_ended else None
            yield Fault(
                [opening + show(value)], partial(list, [answer]), partial(self._after, index, run)
            )

    def _after(self, index: int, run: Execution) -> list[str]:
        return [line.text for line in state_lines(run, self._notation) if line.event > index]
