"""Sources of choices for a sampler: random ones, or every combination in turn.

A sampler that asks only a `Chooser` can thus list all that it could ever draw.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import TypeVar

T = TypeVar("T")

_MAX_CHOICES = 3_000_000
MAX_FRUITLESS_CHOICES = 100_000


class DeadEnd(Exception):
    """The choices so far cannot be completed."""


class Chooser:
    def __init__(self, random: Random) -> None:
        self._random = random

    def between(self, low: int, high: int) -> int:
        if low > high:
            raise DeadEnd
        return low if low == high else self._index(high - low + 1) + low

    def one_of(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _index(self, count: int) -> int:
        return self._random.randrange(count)


class _Odometer(Chooser):
    def __init__(self) -> None:
        self.wheels: list[list[int]] = []  # each choice made, and how many options it had
        self.position = 0

    def chance(self, probability: float) -> bool:
        return bool(self._index(2))

    def _index(self, count: int) -> int:
        if self.position == len(self.wheels):
            self.wheels.append([0, count])
        self.position += 1
        return self.wheels[self.position - 1][0]

    def advance(self) -> bool:
        while self.wheels and self.wheels[-1][0] + 1 == self.wheels[-1][1]:
            self.wheels.pop()
        if self.wheels:
            self.wheels[-1][0] += 1
        self.position = 0
        return bool(self.wheels)


def every_outcome(
    draw: Callable[[Chooser], T], patience: int = MAX_FRUITLESS_CHOICES
) -> Iterator[T]:
    """What `draw` gives for each combination of choices, up to a bound on the work."""
    odometer, spent, last_fruit = _Odometer(), 0, 0
    while spent < min(_MAX_CHOICES, last_fruit + patience):
        with suppress(DeadEnd):
            yield draw(odometer)
            last_fruit = spent + odometer.position
        spent += odometer.position + 1
        if not odometer.advance():
            return
