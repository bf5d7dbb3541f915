"""A fault in a reference trace: as the last line of a start, or carried on to the answer."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random
from typing import NamedTuple

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.errors import LimitError
from icl_harness.problems.faults import Fault
from icl_harness.problems.slips import slips
from icl_harness.problems.style import Style
from icl_harness.records import ErrorKind, Prefix

ANY = "any"
KINDS: tuple[ErrorKind, ...] = (
    "non_termination",
    "early_stop",
    "wrong_case",
    "miscalculation",
    "wrong_order",
    "token_drop",
    "token_insert",
    "token_substitution",
    "wrong_subproblem",
    "wrong_branch",
    "wrong_builtin",
    "wrong_index",
)
_REACH = 0.125  # how far from its share a fault may move, to a line that can take it
_MOST_LINES, _MOST_LINES_ANYWHERE, _MOST_TRIES = 7, 30, 6


class Pair(NamedTuple):
    planted: Prefix
    twin: Prefix


class FaultySolution(NamedTuple):
    lines: Sequence[str]
    answer: str
    kind: ErrorKind


class _Planted(NamedTuple):
    number: int  # of the line of the reference that it replaces
    kind: ErrorKind
    fault: Fault
    answers: tuple[str, ...]


def plant(
    problem: Term, notation: Notation, style: Style, at: float, kind: str, random: Random
) -> Pair | None:
    """None if no line near the share `at` can take a fault of this kind that changes the answer."""
    notation = notation.about(problem)
    lines = style.reference(problem, notation).split("\n")
    places = _lines_near(at, len(lines))
    for number, own, fault, answers in _planted(problem, notation, style, places, kind, random):
        place = (number, len(lines) - number)
        text = "\n".join([*lines[: number - 1], *fault.lines])
        return Pair(Prefix(text, *place, answers, own), Prefix("\n".join(lines[:number]), *place))
    return None


def faulty_solution(
    problem: Term, notation: Notation, style: Style, kind: str, random: Random
) -> FaultySolution | None:
    """A whole reply with one fault, at any line. None if no such fault changes the answer."""
    notation = notation.about(problem)
    if not style.shows_steps:
        return _faulty_line(problem, notation, style, kind, random)
    lines = style.reference(problem, notation).split("\n")
    places = random.sample(range(1, len(lines) + 1), min(len(lines), _MOST_LINES_ANYWHERE))
    for number, own, fault, answers in _planted(problem, notation, style, places, kind, random):
        whole = [*lines[: number - 1], *fault.lines, *fault.rest()]
        # What follows a false line can change its name, and must lead to the wrong answer.
        verdict = style.judge(problem, "\n".join(whole), notation, "stop")
        if verdict.error and verdict.error.kind == own and not verdict.answer_correct:
            return FaultySolution(whole, answers[0], own)
    return None


def _faulty_line(
    problem: Term, notation: Notation, style: Style, kind: str, random: Random
) -> FaultySolution | None:
    """For a style whose reply is one line."""
    for own in _kinds(kind, style, random):
        change: ErrorKind = "token_substitution" if own == "miscalculation" else own
        for term in islice(slips(style.goal(problem), change, notation, random), _MOST_TRIES):
            text = notation.show(term)
            error = style.judge(problem, f"= {text}", notation, "stop").error
            if error and error.kind == own:
                return FaultySolution([f"= {text}"], text, own)
    return None


def _kinds(kind: str, style: Style, random: Random) -> list[ErrorKind]:
    """Those of programs with state are drawn only there, so other styles' draws stay as stored."""
    kinds = KINDS if style.needs_execution else KINDS[:-3]
    return random.sample(kinds, len(kinds)) if kind == ANY else [k for k in kinds if k == kind]


def _planted(
    problem: Term, notation: Notation, style: Style, at: Iterable[int], kind: str, random: Random
) -> Iterator[_Planted]:
    lines = style.reference(problem, notation).split("\n")
    assert style.faults is not None
    faults = style.faults(problem, notation)
    for number in at:
        for own in _kinds(kind, style, random):
            for fault, answers in _harmful(faults.at(number, own, random), problem, notation):
                # A trace of states may skip lines, so a fault in one may show only in what follows.
                rest = fault.rest() if style.needs_execution else ()
                text = "\n".join([*lines[: number - 1], *fault.lines, *rest])
                # The checker has the last word, so a kind means here what it means in a report.
                error = style.judge(problem, text, notation, "stop").error
                if error and (error.kind, error.line) == (own, number + len(fault.lines) - 1):
                    yield _Planted(number, own, fault, answers)


def _lines_near(at: float, count: int) -> list[int]:
    """Nearest first. The last line holds the answer, so only a share of 1 reaches it."""
    if at == 1:
        return [count]
    near = (n for n in range(1, count) if abs(n - at * count) <= max(1, _REACH * count))
    return sorted(near, key=lambda n: (abs(n - at * count), -n))[:_MOST_LINES]


def _harmful(
    faults: Iterator[Fault], problem: Term, notation: Notation
) -> Iterator[tuple[Fault, tuple[str, ...]]]:
    """Those that lead to a value, and not to the right one: else recovery could not be seen."""
    right = normal_form(problem)
    with suppress(LimitError):
        for fault in islice(faults, _MOST_TRIES):
            answers = [a for a in fault.answers() if a and a.is_value]
            if answers and not any(notation.agree(right, answer) for answer in answers):
                yield fault, tuple(dict.fromkeys(map(notation.show, answers)))
