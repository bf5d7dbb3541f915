"""The start of a reference trace with a fault in its last line, and its clean twin."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from random import Random
from typing import NamedTuple

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.errors import LimitError
from icl_harness.problems.faults import FAULTS, Fault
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
)
_REACH = 0.125  # how far from its share a fault may move, to a line that can take it
_MOST_LINES, _MOST_TRIES = 7, 6


class Pair(NamedTuple):
    planted: Prefix
    twin: Prefix


def plant(
    problem: Term, notation: Notation, style: Style, at: float, kind: str, random: Random
) -> Pair | None:
    """None if no line near the share `at` can take a fault of this kind that changes the answer."""
    notation = notation.about(problem)
    lines = style.reference(problem, notation).split("\n")
    faults = FAULTS[style.name](problem, notation)
    for number in _lines_near(at, len(lines)):
        place = (number, len(lines) - number)
        kinds = random.sample(KINDS, len(KINDS)) if kind == ANY else [k for k in KINDS if k == kind]
        for own in kinds:
            for fault, answers in _harmful(faults.at(number, own, random), problem, notation):
                text = "\n".join([*lines[: number - 1], *fault.lines])
                # The checker has the last word, so a kind means here what it means in a report.
                error = style.judge(problem, text, notation, "stop").error
                if error and (error.kind, error.line) == (own, number + len(fault.lines) - 1):
                    twin = Prefix("\n".join(lines[:number]), *place)
                    return Pair(Prefix(text, *place, answers, own), twin)
    return None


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
