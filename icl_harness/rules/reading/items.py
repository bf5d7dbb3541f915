"""A row of text as tokens, with each pair of brackets folded into one item."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

STOP = "¦"  # ends a sentence, a table's cell or inline code: no equation reaches across it
NAME = r"[^\W\d][\w']*"
TOKEN = re.compile(
    r"\d+(?!\w)|\w[\w']*|\+\+|::?=|::|&&|\|\||[<>]=\??|[=<>]\?|[=!/]=|<>|\.\.\.|\S",
)
CLOSERS = {"(": ")", "[": "]", "{": "}", "⟨": "⟩"}
_MAX_NESTING = 40  # deeper brackets stay plain tokens, so recursion over items is bounded


@dataclass(frozen=True)
class Group:
    opener: str
    items: Items
    glued: bool = field(default=False, compare=False)  # `f(x)`, and not `f (x)`


Item = str | Group
Items = tuple[Item, ...]


def to_items(text: str) -> Items:
    """A bracket with no partner stays a token."""
    items: list[Item] = []
    open_at: list[tuple[int, bool]] = []
    for found in TOKEN.finditer(text):
        token = found[0]
        if open_at and token == CLOSERS[str(items[open_at[-1][0]])]:
            start, glued = open_at.pop()
            items[start:] = [Group(str(items[start]), tuple(items[start + 1 :]), glued)]
            continue
        if token in CLOSERS:
            if len(open_at) == _MAX_NESTING:
                return tuple(TOKEN.findall(text))
            open_at.append((len(items), bool(text[found.start() - 1 : found.start()].strip())))
        items.append(token)
    return tuple(items)


def tokens_of(items: Items) -> Iterator[str]:
    for item in items:
        if isinstance(item, Group):
            yield from (item.opener, *tokens_of(item.items), CLOSERS[item.opener])
        else:
            yield item


def text_of(items: Items) -> str:
    return re.sub(r"(?<=[(\[]) | (?=[)\],;:])", "", " ".join(tokens_of(items)))


def is_word(item: Item) -> bool:
    return isinstance(item, str) and (item[0].isalnum() or item[0] == "_") and not item.isdecimal()


def words_of(items: Items) -> list[str]:
    return list(filter(is_word, tokens_of(items)))


def split(items: Items, separators: Container[Item]) -> list[Items]:
    cuts = [-1, *(i for i, item in enumerate(items) if item in separators), len(items)]
    return [items[start + 1 : end] for start, end in pairwise(cuts)]
