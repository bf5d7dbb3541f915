"""How alike two terms look on the page."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

_LAYOUT = frozenset("()[]{},;") | {"++"}
_MISCOPIED = 0.25  # the share of its tokens in which a bad copy may differ from its original


def content(tokens: Sequence[str]) -> list[str]:
    """Without brackets and separators, and with a string as its characters."""
    kept = (token for token in tokens if token not in _LAYOUT)
    return [part for t in kept for part in (t[1:-1] if t[0] in "'\"" else [t])]


def is_near(copy: Sequence[str], original: Sequence[str]) -> bool:
    return Levenshtein.normalized_distance(copy, original, score_cutoff=_MISCOPIED) <= _MISCOPIED


def is_inside(part: Sequence[str], whole: Sequence[str]) -> bool:
    return f" {' '.join(part)} " in f" {' '.join(whole)} "
