"""The marks that set a model's thinking apart from its reply: one table, for every reader."""

import re
from typing import Literal, NamedTuple

from icl_harness.reading.markup import line_ends_of
from icl_harness.records import Reply


class Marks(NamedTuple):
    opening: str
    closing: str


MARKS = (
    Marks("<think>", "</think>"),
    Marks("<thinking>", "</thinking>"),
    Marks("<thought>", "</thought>"),  # Gemini's summaries
    Marks("[THINK]", "[/THINK]"),  # Magistral
    Marks("<seed:think>", "</seed:think>"),
    Marks("◁think▷", "◁/think▷"),  # Kimi
    Marks("<|START_THINKING|>", "<|END_THINKING|>"),  # Command
    Marks("<|begin_of_thought|>", "<|end_of_thought|>"),  # OpenThoughts
    Marks("<|channel>thought", "<channel|>"),  # Gemma
    Marks("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
)

# gpt-oss's channels also come in parts, or with their special tokens stripped.
_OPENINGS = [re.escape(marks.opening) for marks in MARKS]
_OPENINGS += [r"(?-i:\A\s{0,9}analysis(?=[A-Z\d(\[=]|(?s:.*?)assistantfinal))"]
_CLOSINGS = [re.escape(marks.closing) for marks in MARKS]
_CLOSINGS += [r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"]
_CLOSINGS += ["(?-i:assistantfinal)"]
_MARK = re.compile(f"{'|'.join(_OPENINGS)}|(?P<closing>{'|'.join(_CLOSINGS)})", re.IGNORECASE)
_HINTS = ("<", "[T", "[t", "[/", "◁", "analysis", "assistantfinal")  # far quicker to look for


class Parts(NamedTuple):
    text: str  # lines of thinking stay in it, empty, so that the others keep their numbers
    thinking: str


def split_thinking(text: str, *, is_open: bool = False) -> Parts:
    """`is_open`: the chat template is known to have opened a block before the text.

    A closing mark with no opening one says the same. A block that never closes takes the rest.
    """
    if not is_open and not any(hint in text for hint in _HINTS):
        return Parts(text, "")
    pieces: list[tuple[str, bool]] = []  # each with whether it is thinking
    position = settled = 0
    for mark in _MARK.finditer(text):
        pieces.append((text[position : mark.start()], is_open))
        position, closes = mark.end(), mark["closing"] is not None
        if closes and not is_open:
            pieces[settled:] = [(piece, True) for piece, _ in pieces[settled:]]
        settled, is_open = len(pieces) if closes else settled, not closes
    pieces.append((text[position:], is_open))
    shown = (line_ends_of(piece) if hidden else piece for piece, hidden in pieces)
    thoughts = (piece.strip() for piece, hidden in pieces if hidden)
    return Parts("".join(shown), "\n".join(filter(None, thoughts)))


def first_mark(text: str) -> Literal["opening", "closing"] | None:
    mark = _MARK.search(text) if any(hint in text for hint in _HINTS) else None
    return None if mark is None else "closing" if mark["closing"] else "opening"


def ends_in_thinking(text: str) -> bool:
    """Whether its last mark opens a block."""
    marks = list(_MARK.finditer(text))
    return bool(marks) and not marks[-1]["closing"]


def parts_of(reply: Reply) -> Parts:
    """The thinking that its provider set apart comes before any that is marked in its text."""
    text, marked = split_thinking(reply.text)
    return Parts(text, "\n".join(filter(None, [reply.thinking, marked])))
