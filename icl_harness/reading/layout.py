"""From the lines of a text to rows: wrapped terms are joined, and tables and drawings undone."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from icl_harness.calculus.terms import element_of
from icl_harness.reading.dialects import Dialect
from icl_harness.reading.markup import is_table_row
from icl_harness.reading.tables import Tables

_DRAWING = re.compile(r"(?:[\s│┃├└─┌┬╰╭▶►]|[|+`\\]--+>?|\|(?=  |$))*+")
_FENCE = re.compile(r"(?:```|~~~)[a-z]*")
_ITEM = re.compile(r"(?:[-*•]\s+|\d+[.)]\s+)?[*`]*+(\d+)[*`]*+,?\s*+")
_PROMPTED_CALL = re.compile(r">>> +(?!print)(\w+\(.*\))")
_COMMENT = re.compile(r"(?:^| )# [^'\"]*$")
_MOST_WRAPPED = 5_000


class Line(NamedTuple):
    number: int
    indent: int
    text: str
    wraps: tuple[int, ...] = ()  # where each further line begins, of those that were joined


def laid_out(numbered: Iterable[tuple[int, str]], dialect: Dialect) -> Iterator[Line]:
    lines = _with_outputs_joined(_undrawn(Tables(dialect).read(numbered)))
    lines = _with_wraps_joined(lines, dialect)
    return _with_items_joined(lines) if element_of(dialect.function.sort) else lines


def _undrawn(numbered: Iterable[tuple[int, str]]) -> Iterator[Line]:
    for number, text in numbered:
        drawing = None if text[:1] == "=" or is_table_row(text) else _DRAWING.match(text)
        indent = drawing.end() if drawing else 0
        if (rest := text[indent:].strip()) and not _FENCE.fullmatch(rest):
            yield Line(number, indent, rest)


def _with_outputs_joined(lines: Iterable[Line]) -> Iterator[Line]:
    """At Python's prompt, the line under a call is its value."""
    call, number = None, 0
    for line in lines:
        is_output = call and line.number == number + 1 and not line.text.startswith((">>>", "..."))
        yield line._replace(text=f"{call[1]} = {line.text}") if call and is_output else line
        call, number = _PROMPTED_CALL.fullmatch(line.text), line.number


def _with_items_joined(lines: Iterable[Line]) -> Iterator[Line]:
    """Numbers with a line each, as one line. Those of a drawing differ in indent."""
    for indent, group in groupby(lines, lambda line: _ITEM.fullmatch(line.text) and [line.indent]):
        run = list(group)
        if indent and len(run) > 1:
            yield run[0]._replace(text=" ".join(_ITEM.sub(r"\1", line.text) for line in run))
        else:
            yield from run


def _with_wraps_joined(lines: Iterable[Line], dialect: Dialect) -> Iterator[Line]:
    """A line of terms goes on from one that left a bracket open, or from a step above it."""
    held: list[Line] = []
    unclosed: int | None = None  # counted only when it matters
    for line in lines:
        is_next = held and line.number == held[-1].number + 1 and len(held) < _MOST_WRAPPED
        if is_next and line.text[0] != "=":
            first, last = held[0], held[-1].text
            if unclosed is None:
                unclosed = 0 if "\\" in last else dialect.unclosed(last)
            is_step = first.text[0] == "=" and last[-1] != "="
            is_step = is_step or (
                line.indent > first.indent and _is_constructed(first.text, dialect)
            )
            if unclosed > 0 and (comment := _COMMENT.search(line.text)):
                line = line._replace(text=line.text[: comment.start()] or " ")
            is_under = is_step and (line.indent > first.indent or line.text[:2] == "++")
            if (unclosed > 0 or is_under or last[-2:] == "++") and _is_terms(line.text, dialect):
                held.append(line)
                unclosed += dialect.unclosed(line.text)
                continue
        if held:
            yield _joined(held)
        held, unclosed = [line], None
    if held:
        yield _joined(held)


def _is_terms(text: str, dialect: Dialect) -> bool:
    tokens = dialect.notation.token.findall(text)
    return all(token in ",;" or dialect.is_own(token) for token in tokens)


def _is_constructed(text: str, dialect: Dialect) -> bool:
    """Whether it begins a value by a constructor's name: `Branch 1`."""
    word = text.partition(" ")[0]
    return word in dialect.heads and word not in dialect.functions and _is_terms(text, dialect)


def _joined(lines: list[Line]) -> Line:
    if len(lines) == 1:
        return lines[0]
    wraps = tuple(accumulate(len(line.text) + 1 for line in lines[:-1]))
    return lines[0]._replace(text=" ".join(line.text for line in lines), wraps=wraps)
