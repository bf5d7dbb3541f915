"""What a reader model is asked about a text, and the transcript that its replies make."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Kind, Term
from icl_harness.errors import InputError
from icl_harness.problems.templates import Renderer
from icl_harness.reading.markup import split_lines
from icl_harness.reading.reader import read
from icl_harness.reading.thinking import split_thinking
from icl_harness.reading.transcript import entries_in
from icl_harness.records import Message, Reply, Transcribed, Transcript

TEMPLATE = "read.jinja"
_PIECE, _CONTEXT = 6_000, 2_000  # characters

_Numbered = tuple[int, str]


class Piece(NamedTuple):
    """One request. A long text takes several."""

    lines: range
    messages: tuple[Message, ...]


def pieces_to_read(
    problem: Term, text: str, notation: Notation, renderer: Renderer, *, is_thinking: bool = False
) -> list[Piece]:
    """None for lines that all give a claim or the answer, since the patterns have read those."""
    notation = notation.about(problem)
    reading = read(text, problem, notation, is_thinking=is_thinking)
    stated = {
        line for claim in reading.claims if claim.basis == "stated" for line in claim.place.lines
    }
    lines = [(number, line) for number, line in enumerate(split_lines(text), 1) if line.strip()]
    # A line with no number can still state something: "the right child is empty".
    wanted = {n for n, line in lines if n not in reading.work | stated and len(line.split()) > 3}
    wanted |= reading.unread | reading.unread_equations
    functions = [symbol for symbol in notation.forms if symbol.kind is Kind.FUNCTION]
    rules = [notation.show_rule(rule) for function in functions for rule in function.rules]
    task = {
        "definition": notation.source or "\n".join(rules),
        "problem": notation.show(problem),
        "is_code": notation.is_code,
        "has_functions": bool(functions),
    }
    return [
        Piece(
            range(own[0][0], own[-1][0] + 1),
            renderer.render(TEMPLATE, **task, earlier=earlier, lines=own),
        )
        for earlier, own in _in_pieces(lines)
        if not wanted.isdisjoint(number for number, _ in own)
    ]


def _in_pieces(lines: Sequence[_Numbered]) -> Iterator[tuple[list[_Numbered], list[_Numbered]]]:
    """Each with the lines just before it. A line is never cut."""
    start = 0
    while start < len(lines):
        own = _as_many_as_fit((lines[at] for at in range(start, len(lines))), _PIECE) or [
            lines[start]
        ]
        yield _as_many_as_fit((lines[at] for at in range(start - 1, -1, -1)), _CONTEXT)[::-1], own
        start += len(own)


def _as_many_as_fit(lines: Iterable[_Numbered], room: int) -> list[_Numbered]:
    taken = []
    for line in lines:
        if (room := room - len(line[1])) < 0:
            break
        taken.append(line)
    return taken


def transcript_of(reader: str, replies: Iterable[tuple[range, Reply | None]]) -> Transcript:
    """From the reply to each piece. One that is absent, cut, refused or malformed reads no line."""
    entries, missing, failed = list[Transcribed](), set[int](), 0
    for lines, reply in replies:
        own = entries_of(reply)
        entries += [entry for entry in own or () if entry.line in lines]
        missing.update(lines if own is None else ())
        failed += own is None
    return Transcript(reader, tuple(entries), frozenset(missing), failed)


def entries_of(reply: Reply | None) -> tuple[Transcribed, ...] | None:
    try:
        is_whole = reply is not None and reply.finish == "stop"
        return entries_in(split_thinking(reply.text).text) if reply and is_whole else None
    except InputError:
        return None
