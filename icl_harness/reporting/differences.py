"""Where a false line parts from the true one, token by token."""

import re
from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

from icl_harness.calculus.forms import TOKEN

Stretch = tuple[int, int]  # of characters; an empty one is where something is missing
Tokens = Sequence[re.Match[str]]

_MOST_TOKENS, _MOST_CHANGES = 5_000, 60


def differences(
    expected: str, found: str, line: str, token: re.Pattern[str]
) -> tuple[list[Stretch], list[Stretch]]:
    """What differs, as stretches of `expected` and of `line`, where a model wrote `found`."""
    due, given = list(token.finditer(expected)), list(token.finditer(found))
    one, other = _texts(due), _texts(given)
    start = Prefix.similarity(one, other)
    end = Postfix.similarity(one[start:], other[start:])
    middles = (side[start : len(side) - end][:_MOST_TOKENS] for side in (one, other))
    edits = groupby(Levenshtein.opcodes(next(middles), next(middles)), lambda e: e.tag == "equal")
    changes = [list(run) for is_same, run in edits if not is_same][:_MOST_CHANGES]
    spans, places = [t.span() for t in due], _places(given, line, token)
    missing, wrong = [], []
    for first, last in ((run[0], run[-1]) for run in changes):
        missing += _stretch(spans, start + first.src_start, start + last.src_end)
        wrong += _stretch(places, start + first.dest_start, start + last.dest_end)
    return missing, wrong


def _texts(tokens: Tokens) -> list[str]:
    return [token[0] for token in tokens]


def _stretch(places: Sequence[Stretch | None], first: int, after: int) -> list[Stretch]:
    if first < after:
        known = list(filter(None, places[first:after]))
        return [(known[0][0], known[-1][1])] if known else []
    before = next(filter(None, reversed(places[:first])), None)
    following = next(filter(None, places[first:]), None)
    at = before[1] if before else following[0] if following else None
    return [] if at is None else [(at, at)]


def _places(given: Tokens, line: str, token: re.Pattern[str]) -> list[Stretch | None]:
    """Where each of these tokens is in the line, which may spell the term in its own way."""
    wanted, written = _texts(given), list(token.finditer(line))
    sides = [list(side) for is_sign, side in groupby(written, lambda t: t[0] == "=") if not is_sign]
    if "=" in wanted or not sides:
        sides = [written]
    texts = ["\0".join(["", *_texts(side), ""]) for side in sides]
    for side, text in zip(reversed(sides), reversed(texts), strict=True):
        if (at := text.rfind("\0".join(["", *wanted, ""]))) >= 0:
            return [t.span() for t in side[text.count("\0", 0, at) :][: len(wanted)]]
    places: list[Stretch | None] = [None] * len(wanted)
    wanted, sides = wanted[:_MOST_TOKENS], [side[:_MOST_TOKENS] for side in reversed(sides)]
    side = max(sides, key=lambda side: Indel.normalized_similarity(wanted, _texts(side)))
    for block in Indel.opcodes(wanted, _texts(side)).as_matching_blocks():
        places[block.a : block.a + block.size] = (t.span() for t in side[block.b :][: block.size])
    return places


def as_written(found: str, line: str) -> str | None:
    """The model's own spelling of a term. None if the line has it in words, or only in part."""
    places = _places(list(TOKEN.finditer(found)), line, TOKEN)
    known = list(filter(None, places))
    return line[known[0][0] : known[-1][1]] if known and len(known) == len(places) else None


def around_parting(expected: str, found: str, length: int) -> list[str]:
    """Both texts, cut to about this length around the first token in which they differ."""
    sides = [list(TOKEN.finditer(text)) for text in (expected, found)]
    shared = sides[0][: Prefix.similarity(*map(_texts, sides))]
    first = 0  # the token that both start at
    if shared and max(len(expected), len(found)) > length:
        first = sum(token.start() < shared[-1].end() - length // 2 for token in shared[:-1])

    def cut(text: str, tokens: Tokens) -> str:
        start = tokens[first].start() if first else 0
        return "…" * (start > 0) + text[start : start + length] + "…" * (len(text) > start + length)

    return list(map(cut, (expected, found), sides))
