"""A line as rows, and a row as spans of the task's tokens with gaps of words between them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from icl_harness.claims import Place
from icl_harness.reading.dialects.base import IN_TERM, Dialect
from icl_harness.reading.english import Gap, gap_of
from icl_harness.reading.layout import Line
from icl_harness.reading.markup import (
    ANSWER_END,
    ANSWER_START,
    CELL,
    DASH,
    has_markup,
    plain_rows,
    with_strings_hidden,
)

# These patterns are over roles, which `dialects/base.py` lists. `r` is what is left of a remark.
_TERM = rf"[{IN_TERM}]++(?:r++[{IN_TERM}]++)*+"
_SPAN = re.compile(_TERM)
_BEFORE_CLAUSE = rf"(?<=w)n(?=,f[{IN_TERM}]++w)"  # "since it is a leaf, inorder[5] is ..."
_SPAN_WITH_COMMAS = re.compile(rf"{_BEFORE_CLAUSE}|{_TERM}(?:,{_TERM}(?!r*=)(?<!,fw))*+")
_LOGIC = re.compile(r"(?<=[b)])k(?=!*[b(\[])|!(?=!*[b(\[])")
_TRAILS_OFF = re.compile(r"e(?=w|$)")
_BRACKET_OR_PROSE = re.compile(r"[(\[)]|[wk!=]")
_WORK = re.compile(r"[nbg]|f[(\[]")
_INSIDE_TERM = str.maketrans("wvk!=.,m", "xxooxxox")
_RESPELT = re.compile("[w=]")

_SIGN = re.compile(r"(?:[^'\"]*?|(?:'(?:[^'\\]|\\.)*+'|\"(?:[^\"\\]|\\.)*+\"|[^'\"])*?) = ")
_WIDE_SPACE = re.compile(r"(= [^=]*?[\w)\]])(?:\t|\s{2,}+)(?=[\w(\[][^=]*+=)")
_QUOTED_STEP = re.compile(r'"(?<=[a-z] ")= ([^"]++)"')  # the line to be written, and no string
_ADJUSTING = re.compile(r"carr[yi]|borrow|including")  # as in `3 - 9 = 4 (with a borrow)`
_NOTHING, _EQUALS = gap_of(""), gap_of("=")
_DIGIT = re.compile(r"\d")


class Span(NamedTuple):
    tokens: tuple[str, ...]
    place: Place
    is_foreign: bool = False  # some of its tokens are not the task's
    is_doubtful: bool = False  # it may not begin or end where it seems to
    is_tagged: bool = False  # boxed, or inside answer tags


class Row(NamedTuple):
    line: Line
    plain: str  # without markup, and with the writer's own signs
    gaps: Sequence[Gap]  # one before each span, and one after the last
    spans: Sequence[Span]
    is_prose: bool = False  # it has words, other than a label, a variable's name or a comment
    has_work: bool = True  # a number, a string or a token of the task
    is_tagged: bool = False  # it begins inside answer tags
    is_remark: bool = False  # it was in brackets, and has been taken out of the row before it
    is_dashed: bool = False  # it follows a bullet that could be a minus sign


class Splitter:
    """Splits the lines of one text, in which answer tags stay open from line to line."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._span = _SPAN_WITH_COMMAS if dialect.lists_with_commas else _SPAN
        self.is_in_answer = False

    def rows(self, line: Line) -> Iterator[Row]:
        dialect = self._dialect
        text, strings = with_strings_hidden(_QUOTED_STEP.sub(r"\1", line.text), dialect.strings)
        may_be_formal = text[-1] not in ".:?!" and not has_markup(text)
        if row := self._condition(line, line.text) or (
            may_be_formal and self._formal(line, line.text)
        ):
            yield row
            return
        for marked in plain_rows(text, dialect.vocabulary):
            plain = marked.removeprefix(DASH).strip()
            usual = dialect.with_usual_signs(plain)
            if "  " in usual or "\t" in usual:  # wide space parts `f(0) = 0   f(1) = 1`
                usual = _WIDE_SPACE.sub(r"\1. ", usual)
            if strings:
                plain, usual = plain.translate(strings), usual.translate(strings)
            row = self._formal(line, usual) if usual[:2] == "= " else self._condition(line, plain)
            if row is not None:
                yield row
            elif usual:
                yield from self._prose(line, plain, usual, is_dashed=marked[0] == DASH)

    def _condition(self, line: Line, text: str) -> Row | None:
        """`TEST is True`, where the test is one of the program's, however it is written."""
        test, _, outcome = text.rpartition(" is ")
        if test not in self._dialect.notation.conditions or outcome not in ("True", "False"):
            return None
        start = len(text) - len(outcome)
        left = Span((test,), Place(line.number, text, 0, len(test)))
        right = Span((outcome,), Place(line.number, text, start, len(text)))
        return Row(line, text, [_NOTHING, _EQUALS, _NOTHING], [left, right])

    def _formal(self, line: Line, text: str) -> Row | None:
        """A line in a prompt's own format: `= TERM`, `CALL`, `CALL = VALUE` or `NAME = VALUE`."""
        dialect, sign = self._dialect, _SIGN.match(f" {text}")
        left, start = (sign[0][1:-3], sign.end() - 1) if sign else ("", 0)
        spans: list[Span]
        if left in dialect.notation.variables or (sign and not left):
            # A variable may be called `answer` or `guess`, and that says nothing.
            spans, gaps = [], [_EQUALS._replace(text=f"{left} =", name=left) if left else _EQUALS]
        elif sign and (span := self._formal_span(line, text, 0, len(left))) and span.tokens[1:]:
            spans, gaps = [span], [_NOTHING, _EQUALS]
        elif not sign and text[-1] in ")]":
            spans, gaps = [], [_NOTHING]
        else:
            return None
        if (last := self._formal_span(line, text, start, len(text))) is None:
            return None
        return Row(line, text, [*gaps, _NOTHING], [*spans, last], is_tagged=last.is_tagged)

    def _formal_span(self, line: Line, text: str, start: int, end: int) -> Span | None:
        dialect, notation = self._dialect, self._dialect.notation
        tokens = tuple(notation.token.findall(text, start, end))
        for other in set(tokens) - dialect.vocabulary:
            is_field = other == "=" or other in notation.fields
            if not (dialect.is_literal(other) or (is_field and notation.fields)):
                return None
        if not tokens or tokens[0] in "*;,|" or tokens[-1] in ";.:":
            return None
        if dialect.token(tokens[0]).role in "wvk":  # it is a sentence
            return None
        place = Place(line.number, text, start, end, line.wraps)
        return Span(tokens, place, is_tagged=self.is_in_answer)

    def _prose(self, line: Line, plain: str, text: str, *, is_dashed: bool) -> Iterator[Row]:
        dialect, was_in_answer = self._dialect, self.is_in_answer
        written = dialect.tokens.findall(text)
        role_of_each, texts = zip(*map(dialect.token, written), strict=True)
        tokens = _Tokens(line, text, [*texts], written, [*accumulate(map(len, written))])
        roles, remarks = "".join(role_of_each), list[range]()
        has_work = bool(_WORK.search(roles) or _DIGIT.search(text))
        if "b" in roles and ("k" in roles or "!" in roles):
            roles = _LOGIC.sub("o", roles)
        if "e" in roles:
            roles = _TRAILS_OFF.sub(".", roles).replace("e", "x")
        if ")" in roles:
            roles, remarks = self._with_brackets_read(roles, tokens)
        if "f" in roles or "v" in roles:
            roles = dialect.as_words.sub(partial(self._as_word, tokens), roles)
        gaps, spans = self._split(tokens, _without(remarks, roles, tokens), range(len(roles)))
        yield Row(
            line, plain, gaps, spans, _is_prose(gaps), has_work, was_in_answer, False, is_dashed
        )
        for remark in remarks:
            yield Row(
                line, "", *self._split(tokens, roles, remark[1:-1]), True, has_work, is_remark=True
            )

    def _as_word(self, tokens: _Tokens, role: re.Match[str]) -> str:
        """ "Its inorder is" says what "its result is" does."""
        if role[0] == "f":
            name = tokens.texts[role.start()]
            is_the_task = name == self._dialect.function_word
            tokens.texts[role.start()] = "result" if is_the_task else name.lower()
        return "w"

    def _with_brackets_read(self, roles: str, tokens: _Tokens) -> tuple[str, list[range]]:
        """Inside a call nothing is prose. Other brackets around words or a sign are a remark."""
        changed, remarks, opened = [*roles], list[range](), list[int]()
        term_from = last_prose = -1  # `term_from` is the outermost bracket that holds a term

        def as_term(first: int, last: int) -> None:
            changed[first:last] = roles[first:last].translate(_INSIDE_TERM)
            for word in _RESPELT.finditer(roles, first, last):
                tokens.texts[word.start()] = tokens.written[word.start()].lstrip()

        for found in _BRACKET_OR_PROSE.finditer(roles):
            at, role = found.start(), found[0]
            if role in "([":
                opened.append(at)
                before = roles[at - 1] if at and role == "[" else ""
                if term_from < 0 and before in ("w", "v"):  # as in `post(P)` and `arr[3]`
                    as_term(at - 1, at)
                    before = "f"
                if term_from < 0 and self._dialect.holds_term(tokens.texts[at], before):
                    term_from = at
            elif role != ")":
                last_prose = at if term_from < 0 else last_prose
            elif not opened:
                continue
            elif (first := opened.pop()) == term_from:
                as_term(first, at)
                term_from = -1
            elif term_from < 0:
                if last_prose > first or (at == first + 2 and roles[first + 1] == "x"):
                    while remarks and remarks[-1].start > first:
                        remarks.pop()
                    remarks.append(range(first, at + 1))
                    last_prose = first - 1
                elif not opened and not (remarks and remarks[-1].start > first):
                    as_term(first, at)
        return "".join(changed), remarks

    def _split(self, tokens: _Tokens, roles: str, within: range) -> tuple[list[Gap], list[Span]]:
        gaps, spans, position = list[Gap](), list[Span](), within.start
        for found in self._span.finditer(roles, within.start, within.stop):
            first, last, own = *found.span(), found[0]
            gaps.append(self._gap(tokens, roles, position, first, opens_row=not spans))
            if spans and roles[position] == "r" and gaps[-1].link:  # `1 + 2 (and the carry) = 4`
                spans[-1] = spans[-1]._replace(is_doubtful=True)
            words: Sequence[str] = tokens.texts[first:last]
            if "g" in own or "r" in own:
                kept = (
                    word.split() if role == "g" else [word]
                    for word, role in zip(words, own, strict=True)
                    if role != "r"
                )
                words = [word for several in kept for word in several]
            start = tokens.ends[first] - len(tokens.written[first].lstrip())
            place = Place(
                tokens.line.number, tokens.text, start, tokens.ends[last - 1], tokens.line.wraps
            )
            # In "the total - 3 = 4", the span lacks its first operand.
            is_doubtful = "r" in own or tokens.text[start : start + 2] == "- "
            is_foreign = "x" in own or "v" in own
            spans.append(Span(tuple(words), place, is_foreign, is_doubtful, self.is_in_answer))
            position = last
        gaps.append(self._gap(tokens, roles, position, within.stop, opens_row=not spans))
        return gaps, spans

    def _gap(self, tokens: _Tokens, roles: str, first: int, last: int, *, opens_row: bool) -> Gap:
        words, own = tokens.texts[first:last], roles[first:last]
        if "m" in own or "r" in own:
            marks = [word for word in words if word in (ANSWER_START, ANSWER_END)]
            self.is_in_answer = marks[-1] == ANSWER_START if marks else self.is_in_answer
            words = [word for word, role in zip(words, own, strict=True) if role not in "mr"]
        text = " ".join(words).replace(CELL, "|")
        return gap_of(text, opens_row=True) if opens_row else gap_of(text)


class _Tokens(NamedTuple):
    line: Line
    text: str
    texts: list[str]  # as the notation spells them
    written: list[str]  # with the space before each
    ends: list[int]  # where each ends in `text`


def _is_prose(gaps: Sequence[Gap]) -> bool:
    first, last = gaps[0], gaps[-1]
    is_label = first.text.endswith((":", ": =", ": →")) or first.text == f"{first.name} ="
    is_comment = last.text[:1] in ("—", "#")
    return any(gap.has_words for gap in gaps[is_label : len(gaps) - is_comment])


def _without(remarks: list[range], roles: str, tokens: _Tokens) -> str:
    """A remark that changes the value before it leaves that value unreadable."""
    blanked = [*roles] if remarks else []
    for remark in remarks:
        is_adjusting = _ADJUSTING.search(" ".join(tokens.texts[remark.start : remark.stop]))
        blanked[remark.start : remark.stop] = ("x" if is_adjusting else "r") * len(remark)
    return "".join(blanked) or roles
