"""Answers with no quotes or no brackets. They can be told from words only where one is due."""

import re
from collections.abc import Sequence

from icl_harness.claims import Place
from icl_harness.reading.dialects import Dialect
from icl_harness.reading.markup import ANSWER_END, ANSWER_START, split_lines
from icl_harness.reading.offers import Firmness, Offer, of_free_value
from icl_harness.reading.patterns import Said
from icl_harness.reading.rows import Row

_TAGGED = re.compile(f"{ANSWER_START}([^{ANSWER_START}{ANSWER_END}]*)")
_LABEL = re.compile(
    r"\b(?:(?P<answer>answer)(?: is:?|:)|(?:result|output):|is:?|are:?|be:?|returns|gives) +",
    re.IGNORECASE,
)
_HEDGE = re.compile(r" or |±")
_LONGEST = 5_000  # characters
_PRINTED = re.compile(
    r"<answer>\n?(?P<tagged>.*?)</answer>|\[ANSWER\]\n?(?P<marked>.*?)\[/ANSWER\]"
    r"|^ *```\w*\n(?P<fenced>.*?)^ *```"
    r"|^\W*(?:final )?(?:answer|output)\W*?:\W*?\n(?![^`]*```)(?P<labelled>.+?)(?=\n\n|\Z)",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


def bare_offer(
    row: Row, said: Sequence[Said], above: Row | None, dialect: Dialect, *, opens_with_problem: bool
) -> Offer | None:
    if row.is_remark or (said and said[-1].spot.stance != "asserted") or _HEDGE.search(row.plain):
        return None
    due = _in_tags(row) or _after_label(row, said) or _under_label(row, above)
    if due is None and opens_with_problem and " = " in row.plain:
        due = (row.plain.rpartition(" = ")[2], Firmness.DERIVED, False)
    if due is None and row.plain.startswith("= ") and not (said and said[0].side.term):
        due = (row.plain[2:], Firmness.ALONE, True)
    if due is None and row.plain[-1:].isalnum() and (" " not in row.plain or ", " in row.plain):
        due = (row.plain, Firmness.ALONE if said else Firmness.MENTIONED, " " not in row.plain)
    if due is None:
        return None
    text, firmness, is_whole = due
    value = dialect.bare_answer(text, is_whole=is_whole)
    if value is None or (said and said[-1].side.term is value):
        return None
    start = row.plain.rfind(text)
    place = Place(row.line.number, row.plain, start, start + len(text), row.line.wraps)
    is_of_whole = firmness >= Firmness.DERIVED
    # A word after "is" is more often a word of the sentence than a string.
    has_term = bool(said) and said[-1].side.span.place.end > start
    is_word = not (has_term or is_of_whole) and (row.plain != text or firmness < Firmness.ALONE)
    firmness = Firmness.MENTIONED if is_word else firmness
    closes_over = Firmness.LAST_VALUE if is_word or "returns" in row.plain else Firmness.DERIVED
    if is_word and row.gaps[-1].cues.isdisjoint(("concluding", "result")):
        closes_over = Firmness.MENTIONED
    return Offer(firmness, place, value, is_of_whole=is_of_whole, closes_over=closes_over)


def tagged_text(row: Row) -> str | None:
    """What its last answer tag holds, if anything."""
    inside = _TAGGED.findall(row.plain) if ANSWER_START in row.plain else []
    text = inside[-1] if inside else row.plain.partition(ANSWER_END)[0] if row.is_tagged else ""
    return text.strip() or None


# Each gives the text, how firmly it is offered, and whether the answer surely ends where it does.


def _in_tags(row: Row) -> tuple[str, Firmness, bool] | None:
    if (text := tagged_text(row)) is None:
        return None
    label = _LABEL.search(text)
    if label and label["answer"]:
        return text[label.end() :], Firmness.DECLARED, False
    return text, Firmness.DECLARED, True


def _after_label(row: Row, said: Sequence[Said]) -> tuple[str, Firmness, bool] | None:
    labels = list(_LABEL.finditer(row.plain, max(0, len(row.plain) - _LONGEST)))
    if not labels or (said and said[-1].of):
        return None
    label = next((each for each in reversed(labels) if each["answer"]), labels[-1])
    cues = said[-1].spot.cues if said else row.gaps[-1].all_cues
    if not label["answer"] and not cues.isdisjoint(("part", "check", "example", "supposing")):
        return None
    firmness = Firmness.DECLARED if label["answer"] else of_free_value(cues)
    return row.plain[label.end() :], firmness, label[0].rstrip().endswith("answer:")


def _under_label(row: Row, above: Row | None) -> tuple[str, Firmness, bool] | None:
    if above is None:
        return None
    label = above.gaps[-1]
    is_label = label.introducer or (not above.spans and label.text.count(" ") < 3)
    if not is_label or label.cues.isdisjoint(("answer", "result")) or "part" in label.cues:
        return None
    firmness = Firmness.DECLARED if "answer" in label.cues else Firmness.CONCLUDED
    return row.plain, firmness, " " not in row.plain


def printed_offer(text: str, dialect: Dialect) -> Offer | None:
    """Where the answer is what a program prints: the last marked block, or else paragraph."""
    block = next(reversed(list(_PRINTED.finditer(text))), None)
    written = block[block.lastgroup or 0] if block else text.rstrip().rpartition("\n\n")[2]
    start = block.start(block.lastgroup or 0) if block else text.rfind(written)
    lines = split_lines(written.strip("\n"))
    if len(lines) == 1 and (not lines[0].strip() or dialect.is_literal(lines[0].strip())):
        return None
    value = dialect.notation.parse(repr("\n".join(lines)), dialect.function.sort)
    line, wraps = len(split_lines(text[:start])), tuple(len(lines[0]) for _ in lines[1:])
    firmness = Firmness.DERIVED if block else Firmness.MENTIONED
    return Offer(firmness, Place(line, lines[0], 0, len(lines[0]), wraps), value)
