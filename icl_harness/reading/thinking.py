"""The marks that set a model's thinking apart from its reply: one table, for every reader."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from icl_harness.reading.markup import line_ends_of
from icl_harness.records import Reply


class Marks(NamedTuple):
    opening: str
    closing: str


MARKS = (
    Marks("<think>", "</think>"),
    Marks("<thinking>", "</thinking>"),
    Marks("<reasoning>", "</reasoning>"),
    Marks("<mm:think>", "</mm:think>"),  # MiniMax
    Marks("to=self<|message|>", "<|eom|>"),  # Muse
    Marks("<|content_thinking|>", "<|content_text|>"),  # Inkling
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
_CLOSINGS = [r"<\|eom\|>(?:[^\n]{0,40}?to=user<\|message\|>)?"]
_CLOSINGS += [r"<\|end_message\|>(?:\s?<\|message_model\|>)?(?:<\|content_text\|>)?"]
_CLOSINGS += [re.escape(marks.closing) for marks in MARKS]
_CLOSINGS += [r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"]
_CLOSINGS += ["(?-i:assistantfinal)"]
_MARK = re.compile(f"{'|'.join(_OPENINGS)}|(?P<closing>{'|'.join(_CLOSINGS)})", re.IGNORECASE)
# A text may speak of a mark, and a task's value may be a string that holds one.
_QUOTED = re.compile(
    r"`[^`\n]{1,200}+`|(?<!\w)(?:'(?:[^'\\\n]|\\.){0,5000}+'|\"(?:[^\"\\\n]|\\.){0,5000}+\")(?!\w)"
    r"|(?<=[a-z] )<[a-z:]{5,12}>(?= [a-z])"
)
_ENDS_ANY_MESSAGE = ("<|eom|>", "<|end_message|>")  # so alone it is no sign of thinking
_HINTS = ("think", "thought", "reasoning>", "<|", "channel|>", "analysis", "assistantfinal")


class Parts(NamedTuple):
    text: str  # lines of thinking stay in it, empty, so that the others keep their numbers
    thinking: str


def split_thinking(text: str, *, is_open: bool = False) -> Parts:
    """`is_open`: the chat template is known to have opened a block before the text.

    A closing mark with no opening one says the same. A block that never closes takes the rest.
    """
    if not is_open and not _may_have_mark(text):
        return Parts(text, "")
    pieces: list[tuple[str, bool]] = []  # each with whether it is thinking
    position = settled = 0
    for mark in _marks_in(text):
        pieces.append((text[position : mark.start()], is_open))
        position, closes = mark.end(), mark["closing"] is not None
        if closes and not is_open:
            pieces[settled:] = [(piece, True) for piece, _ in pieces[settled:]]
        settled, is_open = len(pieces) if closes else settled, not closes
    pieces.append((text[position:], is_open))
    shown = (line_ends_of(piece) if hidden else piece for piece, hidden in pieces)
    thoughts = (piece.strip() for piece, hidden in pieces if hidden)
    return Parts("".join(shown), "\n".join(filter(None, thoughts)))


def _may_have_mark(text: str) -> bool:
    """This is far quicker than looking for the marks themselves."""
    return any(map(text.lower().__contains__, _HINTS))


def _marks_in(text: str) -> Iterator[re.Match[str]]:
    """All but those that are only quoted."""
    quotes, quote, is_open = _QUOTED.finditer(text), range(0), False
    for mark in _MARK.finditer(text):
        while quote.stop <= mark.start():
            found = next(quotes, None)
            quote = range(*found.span()) if found else range(len(text), len(text) + 1)
        if mark.start() not in quote and (is_open or mark[0] not in _ENDS_ANY_MESSAGE):
            is_open = mark["closing"] is None
            yield mark


def first_mark(text: str) -> Literal["opening", "closing"] | None:
    mark = next(_marks_in(text), None) if _may_have_mark(text) else None
    return None if mark is None else "closing" if mark["closing"] else "opening"


def ends_in_thinking(text: str) -> bool:
    """Whether its last mark opens a block."""
    marks = list(_marks_in(text))
    return bool(marks) and not marks[-1]["closing"]


def parts_of(reply: Reply) -> Parts:
    """The thinking that its provider set apart comes before any that is marked in its text."""
    text, marked = split_thinking(reply.text)
    return Parts(text, "\n".join(filter(None, [reply.thinking, marked])))
