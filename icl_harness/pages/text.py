"""Text that a page shows in a special way. Anywhere else it is an ordinary string."""

import re
from collections.abc import Sequence
from typing import Self

# Control characters could move the cursor or retitle the window, and bidi marks reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_LISTED = 4


class Link(str):
    address: str

    def __new__(cls, text: str, address: str) -> Self:
        link = super().__new__(cls, text)
        link.address = address
        return link


class Quote(str):
    """A term, or a model's own words."""

    def __new__(cls, text: str) -> Self:
        return super().__new__(cls, printable(text))


class Strong(str):
    """What a reader who skims should see."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def plain(parts: Sequence[str]) -> str:
    return "".join(f"`{part}`" if isinstance(part, Quote) else part for part in parts)


def listed(names: Sequence[str]) -> str:
    *others, last = dict.fromkeys(names or ["nothing"])
    if len(others) >= _MOST_LISTED:
        return f"{', '.join(others[: _MOST_LISTED - 1])} and {len(others) + 2 - _MOST_LISTED} more"
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    plural = re.sub("(?<![aeiou])y$", "ie", noun) + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def percent(share: float) -> str:
    """Rounding never turns "some" into none, or "most" into all."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"
