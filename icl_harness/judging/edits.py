"""Comparing a false line with the expected one as tokens, since most such lines do not parse."""

import re
from collections.abc import Container, Sequence
from itertools import filterfalse

from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

from icl_harness.records import ErrorKind

BRACKETS = frozenset("()[]")
MOST_EDITS = 3
_NUMBER = re.compile(r" (-?\d\S*)")


def signed(tokens: Sequence[str]) -> list[str]:
    """The tokens, with each negative number as one."""
    if "-" not in tokens:
        return list(tokens)
    merged: list[str] = []
    for token in tokens:
        subtracts = len(merged) > 1 and (_is_number(merged[-2]) or merged[-2] in (")", "]"))
        if token[0].isdecimal() and merged[-1:] == ["-"] and not subtracts:
            merged[-1] += token
        else:
            merged.append(token)
    return merged


def without(unwanted: Container[str], tokens: Sequence[str]) -> list[str]:
    return [*filterfalse(unwanted.__contains__, tokens)]


def distance(one: Sequence[str], other: Sequence[str], at_most: int | None = None) -> int:
    """Edits between two lines. The hint makes the work linear when they are nearly alike."""
    return Levenshtein.distance(one, other, score_cutoff=at_most, score_hint=8)


def is_reordered(expected: Sequence[str], found: Sequence[str], *, parses: bool) -> bool:
    """The same literals in another order, or the same tokens grouped in another way."""
    wanted, given = (_NUMBER.findall(f" {' '.join(each)}") for each in (expected, found))
    if not wanted or sorted(wanted) != sorted(given):
        return False
    is_regrouped = sorted(without(BRACKETS, expected)) == sorted(without(BRACKETS, found))
    return wanted != given or (parses and is_regrouped)


def edit_kind(expected: Sequence[str], found: Sequence[str]) -> ErrorKind | None:
    """One contiguous edit, or up to three edits of one sort."""
    lost, gained = _differing_middles(expected, found)
    if not lost or not gained:
        return "token_drop" if lost else "token_insert" if gained else None
    if len(lost) != len(gained):
        # Whether a minus is a sign or an operator depends on the very token that may be missing.
        short, long = (_unsigned(tokens) for tokens in sorted((lost, gained), key=len))
        if _few_cuts_leave(short, long):
            return "token_drop" if len(lost) > len(gained) else "token_insert"
    elif sum(a != b for a, b in zip(lost, gained, strict=True)) <= min(MOST_EDITS, len(found) - 1):
        return "token_substitution"
    # A line that has nothing in common with the expected one is no edit of it.
    is_one_edit = len(lost) < len(expected) and not set(lost) & set(gained)
    return "token_substitution" if is_one_edit else None


def is_one_cut(expected: Sequence[str], found: Sequence[str]) -> bool:
    return not _differing_middles(expected, found)[1]


def _differing_middles(
    one: Sequence[str], other: Sequence[str]
) -> tuple[Sequence[str], Sequence[str]]:
    start = Prefix.similarity(one, other)
    end = Postfix.similarity(one[start:], other[start:])
    return one[start : len(one) - end], other[start : len(other) - end]


def _few_cuts_leave(short: Sequence[str], long: Sequence[str]) -> bool:
    remaining = iter(long)
    if not all(token in remaining for token in short):
        return False
    cuts = sum(block.tag != "equal" for block in Indel.opcodes(long, short))
    return min(cuts, len(long) - len(short)) <= MOST_EDITS


def _is_number(token: str) -> bool:
    return token.removeprefix("-")[:1].isdecimal()


def _unsigned(tokens: Sequence[str]) -> list[str]:
    return [part for t in tokens for part in (["-", t[1:]] if t[0] == "-" and t[1:] else [t])]
