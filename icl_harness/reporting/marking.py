"""A reply or a piece of thinking as the page shows it: its lines, and what became of each claim."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.pages.text import counted
from icl_harness.records import Basis, FirstError, Mark, Slip, Transcribing
from icl_harness.reporting.differences import differences
from icl_harness.reporting.excerpts import HEAD, Pieces, Span, clipped, excerpt, pieces

# Its `lines`, the `line` of its first error, and `asides`: the rows to show under some lines.
Text = dict[str, Any]
Aside = tuple[str, Pieces]  # a word for the margin, and the row

_FALSE_LINES = 5  # that are kept past the start of a long text
_LEFT_SIDE = re.compile(r".{0,80}= ?\Z")  # it is repeated, so that the two lines align
_HOW_KNOWN: dict[Basis, str] = {
    "stated": "the line itself makes the claim, and the checker found that it is false.",
    "transcribed": "a reader model rewrote the line as the equation under it, and the checker "
    "found that this is false. A reader can misread, so compare the two.",
    "inferred": "it is inferred, not proved. The answer is wrong, and following its value back "
    "leads to this line.",
    "graded": "a grader named this line.",
}


def marked_text(
    lines: Sequence[str],
    marks: Sequence[Mark],
    error: FirstError | Slip | None,
    notation: Notation,
    *,
    transcript: Transcribing | None = None,
    answer_line: int | None = None,
    head: int = HEAD,
) -> Text:
    """`head` is how many characters are kept from its start."""
    spans, asides = _spans(marks), _transcribed(marks)
    text: Text = {"remarks": [_of_reader(transcript)] if transcript else []}
    line = error.line if error else None
    if error and line and error.expected and error.found:
        false_line = "".join(lines[line - 1 : line])
        expected, wrong = compared(error.expected, error.found, false_line, notation)
        asides[line].append(("expected", expected))
        if wrong and isinstance(error, FirstError):
            spans[line] = wrong
    elif error and error.expected:
        asides[line or len(lines)].append(("expected", pieces(error.expected, [], is_brief=True)))
    for number, later in sorted({(m.line, m.corrected_at) for m in marks if m.corrected_at}):
        asides[number].append(("", [(f"This is corrected on line {later:,}.", "")]))
    if error and error.basis:
        text["remarks"].insert(0, f"How the error is known: {_HOW_KNOWN[error.basis]}")
    if error and (moment := error.moment):
        variables = [(name, clipped(value, 400)) for name, value in moment.variables.items()]
        text["moment"] = {"line": moment.line, "code": moment.code, "variables": variables}
    false = [mark for mark in marks if mark.state in ("false", "corrected")][:_FALSE_LINES]
    near = [line, answer_line, *(n for mark in false for n in (mark.line, mark.corrected_at))]
    kept = excerpt(lines, near, spans, head)
    text["asides"] = {number: asides[number] for number, _ in kept if asides.get(number)}
    text |= {"lines": kept, "line": line, "answerLine": answer_line}
    return {name: value for name, value in text.items() if value or name == "lines"}


def compared(
    expected: str, found: str, false_line: str, notation: Notation
) -> tuple[Pieces, list[Span]]:
    """The row that was due, and the stretches of the false line that differ from it."""
    missing, wrong = differences(expected, found, false_line, notation.token)
    left = _LEFT_SIDE.match(false_line[: max(false_line.rfind(found), 0)])
    due = pieces(expected, [(start, end, "due") for start, end in missing], is_brief=True)
    return [(left[0], ""), *due] if left else due, [(start, end, "wrong") for start, end in wrong]


def _spans(marks: Sequence[Mark]) -> dict[int, list[Span]]:
    """A transcribed claim has no place in its line, so it is marked in its own row."""
    spans = defaultdict(list)
    for mark in marks:
        if mark.transcribed is None:
            spans[mark.line].append((mark.start, mark.end, str(mark.state)))
    return spans


def _transcribed(marks: Sequence[Mark]) -> defaultdict[int, list[Aside]]:
    asides: defaultdict[int, list[Aside]] = defaultdict(list)
    for mark in marks:
        if mark.transcribed is not None:
            asides[mark.line].append(("read as", [(clipped(mark.transcribed), mark.state)]))
    return asides


def _of_reader(transcript: Transcribing) -> str:
    said = (
        "The rows marked “read as” come from a reader, which rewrites prose as equations. "
        f"The reader is {transcript.reader}, and it wrote {counted(transcript.claims, 'claim')}."
    )
    if transcript.dropped:
        said += (
            f" The checker dropped {transcript.dropped:,} of them, which could not be parsed or "
            "had a value that is not on the line."
        )
    if transcript.failed_pieces:
        failed = counted(transcript.failed_pieces, "request")
        said += f" It gave nothing usable for {failed}, so some lines are not read."
    return said
