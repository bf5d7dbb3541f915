"""Bounded views of texts that can be huge: a reply, its thinking and its reference."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import zip_longest

from rapidfuzz.distance import Indel

Span = tuple[int, int, str]  # columns, and the name of their mark
Pieces = list[tuple[str, str]]  # stretches of a line, each with its mark or none
Line = tuple[int, str | Pieces]  # a gap in the numbers is lines left out

_LONGEST, _CONTEXT = 2_000, 240  # characters of a line, and those kept of a longer one
HEAD, _SHORTEST = 10_000, 60  # characters from the start; a line counts for at least so many
_AROUND, _MOST_MARKS = 3, 200


def clipped(text: str, longest: int = _LONGEST, kept: int = _CONTEXT) -> str:
    """A text that is too long to read keeps only its two ends."""
    if len(text) <= longest:
        return text
    return f"{text[: kept // 2]} … {len(text) - kept:,} characters … {text[-kept // 2 :]}"


def excerpt(
    lines: Sequence[str],
    near: Collection[int | None] = (),
    marks: Mapping[int, Sequence[Span]] | None = None,
    head: int = HEAD,
) -> list[Line]:
    """The start of a text, the lines around those in `near`, and its end."""
    wanted = {n + d for n in (*near, len(lines)) if n for d in range(-_AROUND, _AROUND + 1)}
    kept: list[Line] = []
    longest = head // 5
    for number, line in enumerate(lines, 1):
        if (head > 0 or number in wanted) and (kept or line.strip()):
            head -= max(len(line), _SHORTEST)
            spans = marks and marks.get(number)
            kept.append((number, pieces(line, spans) if spans else clipped(line, longest)))
    return kept


def pieces(line: str, spans: Iterable[Span], *, is_brief: bool = False) -> Pieces:
    """Where two marks overlap, the later one has the shared part. True ones are the first to go."""
    chosen = sorted(spans, key=lambda span: span[2] == "true")[:_MOST_MARKS]
    chosen.sort(key=lambda span: (span[0], span[2] != "true"))
    kept = _CONTEXT // 3 if is_brief else _CONTEXT
    longest = kept + 40 if is_brief or len(line) > 2 * _LONGEST else _LONGEST
    cut: Pieces = []
    position = 0
    for (start, end, mark), later in zip_longest(chosen, chosen[1:]):
        stop = min(end, later[0]) if later else end
        if stop > start or end == start:
            cut += [(line[position:start], ""), (line[start:stop], mark)]
            position = stop
    cut.append((line[position:], ""))
    return [(clipped(text, longest, kept), mark) for text, mark in cut if text or mark]


def line_that_gives(expected: str, reference: Sequence[str], false_line: str) -> int | None:
    """The number of the reference's line that the false one should have been."""
    giving = [
        number
        for number, line in enumerate(reference, 1)
        if line.endswith(expected) and line.removesuffix(expected).rstrip()[-1:] in ("", "=")
    ]
    start = false_line[:_LONGEST]
    return min(
        giving, key=lambda n: Indel.distance(reference[n - 1][:_LONGEST], start), default=None
    )
