"""The score's arithmetic: where a task's climb ends, and the score and interval of several climbs.

A model earns a level for each depth that it gets wholly right, and part of one for part of it.
Depths double, so a mean of x levels stands for the depth 2^x - 1.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean
from typing import Literal

from icl_harness.results.estimates import ALPHA, z_for

# What became of one problem. A reply is `cut` by a token limit or a window, a problem has `no_room`
# in the window, and a reply past the checker's limits is `unchecked`: any might have been right.
Mark = Literal["right", "wrong", "cut", "no_room", "unchecked", "failed", "not_asked"]
Limit = Literal["no_room", "cut", "unchecked", "last_depth"]
_IN_DOUBT: tuple[Limit, ...] = ("no_room", "cut", "unchecked")


@dataclass(frozen=True)
class Climb:
    marks: dict[int, Sequence[Mark]]  # by depth, and then by problem

    @property
    def depth(self) -> int:
        """The one that it has reached."""
        return max(self.marks)

    @property
    def counts(self) -> Counter[Mark]:
        return Counter(mark for marks in self.marks.values() for mark in marks)

    @property
    def is_finished(self) -> bool:
        return self.counts.keys().isdisjoint({"failed", "not_asked"})

    @property
    def levels(self) -> float:
        return sum(marks.count("right") / len(marks) for marks in self.marks.values())

    @property
    def variance(self) -> float:
        """Of `levels`. Half a right and half a wrong answer are added, so that it is never 0."""
        total = 0.0
        for marks in self.marks.values():
            share = (marks.count("right") + 0.5) / (len(marks) + 1)
            total += share * (1 - share) / (len(marks) - 1)
        return total

    @property
    def limit(self) -> Limit | None:
        """What ended it, if the model's wrong answers alone did not."""
        last = self.marks[self.depth]
        if "right" in last:
            return "last_depth"
        return next((limit for limit in _IN_DOUBT if limit in last), None)

    @property
    def solved(self) -> set[tuple[int, int]]:
        """The depth and the number of each problem with a right answer."""
        places = ((depth, enumerate(marks)) for depth, marks in self.marks.items())
        return {(depth, index) for depth, own in places for index, mark in own if mark == "right"}


def climb(depths: Iterable[int], marks_at: Callable[[int], Sequence[Mark]]) -> Climb:
    """It stops after a depth with no right answer."""
    marks = {}
    for depth in depths:
        marks[depth] = marks_at(depth)
        if "right" not in marks[depth]:
            break
    return Climb(marks)


def depth_for(levels: float) -> float:
    return round(float(2**levels - 1), 10)


def score_of(climbs: Sequence[Climb]) -> float:
    return depth_for(fmean(own.levels for own in climbs))


def interval_of(climbs: Sequence[Climb], most_levels: int) -> tuple[float, float]:
    levels = fmean(own.levels for own in climbs)
    reach = z_for(ALPHA) * sqrt(sum(own.variance for own in climbs)) / len(climbs)
    return depth_for(max(levels - reach, 0)), depth_for(min(levels + reach, most_levels))
