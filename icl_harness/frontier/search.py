"""Which depths to ask next, when to stop, and what may be concluded. Nothing here calls a model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from math import ceil, floor
from typing import Literal

from icl_harness.results.posterior import Crossing, Posterior, Tally

Limit = Literal["model", "token_limit", "budget", "max_depth", "max_calls", "failed_calls"]

_ROUND = 12  # calls at once
_AT_A_NEW_DEPTH = 4
_LONGER, _SHORT = 8, 100  # one round's problems are at most 8 times as long as the last one's
_LONGEST_GAP = 16  # after this many depths with no problem, the task is taken to have ended
_NARROW = 0.03  # of the depth, where that is more than 1
_SURE = (0.005, 0.995)  # stopping at the first lucky moment would cost the 95% interval coverage


@dataclass(frozen=True)
class Finding:
    depth: float | None  # None when the search never saw Hit@1 fall for the model's own reasons
    interval: tuple[int, int | None]  # None when only a lower bound is known
    limit: Limit


class Search:
    """Each choice follows from `tallies` alone, so a search goes on from any stored run."""

    def __init__(self, length: Callable[[int], int | None], max_depth: int, max_calls: int) -> None:
        """`length(depth)` is how many tokens a problem there takes, or None if there is none."""
        self._length, self.max_depth, self.max_calls = cache(length), max_depth, max_calls
        self.tallies: defaultdict[int, Tally] = defaultdict(Tally)
        self.deepest = max_depth  # until it turns out that the task ends sooner

    @property
    def calls(self) -> int:
        return sum(tally.calls for tally in self.tallies.values())

    @property
    def _answered(self) -> int:
        return max((depth for depth, tally in self.tallies.items() if tally.scored), default=0)

    @property
    def _wall(self) -> int | None:
        """The depth from which every call has failed, as when prompts outgrow the context."""
        answered = self._answered
        return min((depth for depth in self.tallies if depth > answered), default=None)

    def next_round(self) -> Counter[int]:
        """How many more calls to make at each depth. None at all when the search is over."""
        posterior, wanted = Posterior(self.tallies, self.max_depth), Counter[int]()
        reach = self._reach(min(self._answered, ceil(posterior.median)))
        if (wall := self._wall) is not None:
            reach = min(reach, (self._answered + wall) // 2)
        last = min(self.deepest, (wall or self.deepest + 1) - 1)
        low, high = posterior.quantiles(_SURE)
        is_narrow = high - low <= max(1, _NARROW * posterior.median)
        is_too_hard = high <= (self.first_depth or 0)
        if is_narrow or is_too_hard or low >= last or (wall and not self._answered):
            return wanted
        # Spread over the posterior, calls both bisect it and show how steep the curve is.
        for guess in posterior.quantiles([(place + 0.5) / _ROUND for place in range(_ROUND)]):
            near = max(1, min(round(guess), reach))
            depth = self._first_usable([*range(near, 0, -1), *range(near + 1, reach + 1)])
            if depth is not None and wanted.total() < self.max_calls - self.calls:
                most = max(_AT_A_NEW_DEPTH, self.tallies.get(depth, Tally()).scored // 2)
                wanted[depth] = min(wanted[depth] + 1, most)
        return wanted

    @property
    def first_depth(self) -> int | None:
        return self._first_usable(range(1, min(_LONGEST_GAP, self.max_depth) + 1))

    def _first_usable(self, depths: Iterable[int]) -> int | None:
        return next((depth for depth in depths if self._length(depth) is not None), None)

    def _reach(self, known: int) -> int:
        """How far past `known` one round may go. Deep problems are dear, and some grow fast."""
        reach = known = min(max(known, self.first_depth or 0), self.deepest)
        longest = _LONGER * max(self._length(known) or 0, _SHORT)
        while reach < self.deepest:
            aim = min(reach + max(1, reach // 8), self.deepest)
            beyond = range(aim + 1, min(aim + _LONGEST_GAP, self.deepest) + 1)
            deeper = self._first_usable([*range(aim, reach, -1), *beyond])
            if deeper is None:
                self.deepest = reach
            elif reach > known and (deeper > 2 * known or (self._length(deeper) or 0) > longest):
                break
            else:
                reach = deeper
        return reach

    def finding(self, stopped_by: Limit | None = None) -> Finding:
        """Whole depths bound the interval, because nothing between two of them can be measured."""
        crossing = Crossing(self.tallies, self.max_depth)
        measured, is_cut = crossing.measured, crossing.is_cut
        first = self.first_depth or 1
        low = min(floor(measured.low), self._answered) if measured.low >= first else 0
        high = max(ceil(crossing.high), first)
        is_bounded = high <= self._answered
        is_spent = self.calls >= self.max_calls
        limit: Limit = "max_calls"
        if stopped_by is not None:
            limit = stopped_by
        elif is_cut:
            limit = "token_limit"
        elif is_bounded:
            limit = "model"
        elif self._wall is not None:
            limit = "failed_calls"
        elif self._answered >= self.deepest and (low >= self.deepest or not is_spent):
            limit = "max_depth"
        if is_cut or measured.quantiles([0.75])[0] > self._answered:
            return Finding(None, (low, None), limit)
        depth = round(measured.median, 1) if high > first else 0.0
        return Finding(depth, (low, high if is_bounded else None), limit)
