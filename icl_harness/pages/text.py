"""Text that a page shows in a special way. Anywhere else it is an ordinary string."""

import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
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


def out_of(part: int, whole: int, noun: str) -> str:
    return f"{part:,} of {counted(whole, noun)}"


def percent(share: float, decimals: int = 0) -> str:
    """How every rate is printed. Rounding never turns "some" into none, or "most" into all."""
    return f"{_hundredths(share, decimals, never=(0, 100))}%"


def percent_interval(low: float, high: float, decimals: int = 0) -> str:
    """For a table."""
    return f"[{percent(low, decimals)}, {percent(high, decimals)}]"


def points(difference: float, is_signed: bool = True) -> str:
    """Of two rates, in percentage points. One just off 0 keeps a decimal, to show its side."""
    value = _hundredths(difference, 0, never=(0,))
    return f"{value:+}" if is_signed and value else str(value)


def points_interval(low: float, high: float) -> str:
    """For a table."""
    return f"[{points(low)}, {points(high)}]"


def _hundredths(share: float, decimals: int, never: Sequence[int]) -> Decimal:
    """A half rounds up, as by hand. Decimals are added where it would round to one of `never`."""
    exact = Decimal(f"{100 * share:.4f}") + 0  # the sum drops the sign of a zero
    rounded = exact.quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)
    if rounded in never and rounded != exact:
        return _hundredths(share, decimals + 1, never)
    return rounded
