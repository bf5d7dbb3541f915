"""How much of the replies' work was read, and so whether a figure about steps can be trusted."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

UNLOCATED = "unlocated"  # it stands where a kind of error would, and says that the kind is unknown


class Coverage(NamedTuple):
    """The replies that a figure rests on, out of those that it speaks of."""

    read: int
    total: int

    @property
    def is_enough(self) -> bool:
        """A reply with a readable slip is more often among those read, so a few would mislead."""
        return 2 * self.read >= self.total


def read_share(samples: pd.DataFrame, prefix: str = "") -> float | None:
    """Of the lines of work. The prefix `thinking_` gives that of thinking."""
    lines, unread = (int(samples[prefix + n].sum()) for n in ("lines_of_work", "lines_unread"))
    return round(1 - unread / lines, 10) if lines else None


def with_steps(samples: pd.DataFrame) -> Coverage:
    return Coverage(int(samples["steps_checked"].gt(0).sum()), len(samples))


def known_kinds(errors: Mapping[str, int]) -> dict[str, int]:
    return {kind: count for kind, count in errors.items() if kind != UNLOCATED}


def with_known_kind(errors: Mapping[str, int]) -> Coverage:
    """Among the replies that have an error."""
    return Coverage(sum(known_kinds(errors).values()), sum(errors.values()))


def commonest_kind(errors: Mapping[str, int]) -> str:
    """For a table. It may also be "none" or "unknown"."""
    if not with_known_kind(errors).is_enough:
        return "unknown"
    return max(known_kinds(errors), key=errors.__getitem__, default="none")
