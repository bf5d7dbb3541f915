"""What puts a cell's score in its place: a vote, a constant answer, and the token limit."""

from collections import Counter, defaultdict
from collections.abc import Collection
from statistics import fmean
from typing import Any

import pandas as pd

from icl_harness.records import Problem
from icl_harness.running.imported import UNKNOWN_LIMIT

_MANY_CUT = 0.1
_RIGHT = object()  # one vote for every right answer, however it is written or was graded


def controls(problems: Collection[Problem], scored: pd.DataFrame, solves: bool) -> dict[str, Any]:
    """The keys that a cell's summary gains. `solves` is off for rules, which have no one answer."""
    return {
        "majority": _majority(scored) if solves and len(scored) else None,
        "constant": _constant(problems) if solves and problems else None,
        "token_limited": _is_token_limited(problems, scored),
    }


def _majority(scored: pd.DataFrame) -> float:
    """A reply with no answer has no vote. A tie gets what a random choice would."""
    votes: dict[int, Counter[object]] = defaultdict(Counter)
    replies = scored[["problem", "answer", "answer_correct"]].itertuples(index=False)
    for problem, answer, is_right in replies:
        votes[problem].update([_RIGHT] if is_right else [answer] * isinstance(answer, str))

    def credit(counts: Counter[object]) -> float:
        most = max(counts.values(), default=1)
        return 1 / list(counts.values()).count(most) if counts[_RIGHT] == most else 0.0

    return round(fmean(map(credit, votes.values())), 10)


def _constant(problems: Collection[Problem]) -> float:
    return max(Counter(problem.answer for problem in problems).values()) / len(problems)


def _is_token_limited(problems: Collection[Problem], scored: pd.DataFrame) -> bool:
    """Many replies were cut before any false step, or failed where no trace might have fitted."""
    tight = [p.index for p in problems if UNKNOWN_LIMIT < p.max_tokens < p.reference_tokens]
    had_no_room = scored["problem"].isin(tight) & ~scored["answer_correct"].astype(bool)
    explained = had_no_room | (scored["error"] == "truncated")
    return bool(explained.any() and explained.mean() >= _MANY_CUT)
