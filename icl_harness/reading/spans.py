"""A line as rows, and a row as spans of the task's tokens with gaps of words between them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from icl_harness.reading import english
from icl_harness.reading.brackets import REMARK, Placed, in_context, without_remarks
from icl_harness.reading.layout import Line
from icl_harness.reading.lexer import CLOSERS, OPENERS, Lexer, Role
from icl_harness.reading.markup import ANSWER_END, ANSWER_START, CELL, DASH, has_opening, plain_rows

_OWN, _FOREIGN, _WORD, _SIGN, _STOP = Role  # looking into an enum is slow


@dataclass(slots=True)
class Span:
    tokens: list[str]
    start: int
    end: int
    is_foreign: bool = False  # some of its tokens are not the task's
    is_doubtful: bool = False  # it may not begin or end where it seems to
    is_tagged: bool = False  # boxed, or inside answer tags
    is_remarked: bool = False  # a bracketed remark was taken from its end
    is_rounded: bool = False  # it has a decimal, and only code says how near that has to be
    is_dashed: bool = False  # it follows a bullet that could be a minus sign


@dataclass(slots=True)
class Row:
    line: Line
    text: str
    gaps: list[str]  # one before each span, and one after the last
    spans: list[Span] = field(default_factory=list)
    is_aside: bool = False  # a bracketed remark, taken out of the row before it


class Splitter:
    """Splits the lines of one text, in which answer tags stay open from line to line."""

    def __init__(self, lexer: Lexer) -> None:
        self._lexer = lexer
        self._in_answer = False

    def rows(self, line: Line, *, is_cut: bool) -> Iterator[Row]:
        if not is_cut and (row := self._formal(line)):
            yield row
            return
        texts = plain_rows(line.text, self._lexer.vocabulary)
        for number, plain in enumerate(texts, 1):
            bare = line._replace(text=plain.strip(f" {DASH}"))
            if bare.text[:2] == "= " and not is_cut and (row := self._formal(bare)):
                yield row
                continue
            text, matches = self._lexer.scan(plain)
            tokens = [self._lexer.token(match[0]) for match in matches]
            if all(
                role is _WORD or (role is _STOP and word < ANSWER_START) for role, word, _ in tokens
            ):
                if tokens:  # most rows of prose hold no term
                    yield Row(line, text, [" ".join([token.text for token in tokens])])
                continue
            main, *asides = without_remarks(in_context(text, tokens, matches, self._lexer))
            row = self._row(line, text, main)
            if is_cut and number == len(texts):
                asides = []
                self._drop_last_term(row)
            if row.spans or row.gaps[0]:
                yield row
            for aside in asides:
                row = self._row(line, text, aside)
                row.is_aside = True
                yield row

    def _formal(self, line: Line) -> Row | None:
        """A line in a prompt's own format has no markup and no words."""
        left, sign, right = f" {line.text}".rpartition(" = ")
        left, sign = left and f"{left[1:]} ", sign[1:]
        right = right if sign else line.text
        if (not sign and line.text[-1] not in ")]") or has_opening(line.text):
            return None
        spans = []
        for text, start in ((left, 0), (right, len(left) + len(sign)))[not left :]:
            tokens = self._lexer.plain_tokens(text)
            if tokens is None or (text is left and len(tokens) < 2):
                return None
            spans.append(Span(tokens, start, start + len(text.rstrip()), is_tagged=self._in_answer))
            spans[-1].is_rounded = "." in text and any(map(self._rounds, tokens))
        return Row(line, line.text, [""] * bool(left) + [sign.strip(), ""], spans)

    def _row(self, line: Line, text: str, placed: list[Placed]) -> Row:
        row, gap = Row(line, text, []), list[str]()
        span: Span | None = None
        depth, is_dashed, is_torn = 0, False, False
        is_code = self._lexer.notation.is_code
        for index, (token, start, end) in enumerate(placed):
            role, written, own = token
            if (role is _OWN or role is _FOREIGN) and (
                (span and (depth > 0 or not is_code)) or not self._is_word(placed, index)
            ):
                if span is None:
                    # In "the total - 3 = 4", the span lacks its first operand.
                    is_torn |= written == "-" and text[end : end + 1] == " "
                    span = Span([], start, end, is_doubtful=is_torn, is_dashed=is_dashed)
                    row.gaps.append(" ".join(gap))
                    row.spans.append(span)
                    gap, depth, is_dashed, is_torn = [], 0, False, False
                depth += (written in OPENERS) - (written in CLOSERS)
                span.tokens += own or [written]
                span.is_foreign |= role is _FOREIGN
                span.is_rounded |= "." in written and self._rounds(written)
                span.is_tagged |= self._in_answer
                span.is_doubtful |= span.is_remarked
                span.end, span.is_remarked = end, False
            elif not written:
                if span is not None:
                    span.is_remarked, span.is_doubtful = True, span.is_doubtful or bool(own)
            elif written in (ANSWER_START, ANSWER_END):
                self._in_answer = written == ANSWER_START
            elif written == DASH:
                is_dashed = True
            elif span and written in ",;" and self._separates(placed, index + 1, depth):
                span.tokens.append(written)
            else:
                # The comma parts equations in `a = 1, b = 2`, but not in `a = 1, b = 1, 2`.
                is_torn = bool(span and written == "," and depth <= 0 and _is_bare_list(span))
                is_torn = is_torn and _span_ends(placed, index + 1) > index + 1
                if span and is_torn:
                    span.is_doubtful = True
                span, is_dashed = None, False
                gap.append("|" if written == CELL else written.lower())
        row.gaps.append(" ".join(gap))
        return row

    def _rounds(self, token: str) -> bool:
        return "." in token and token[0].isdecimal() and not self._lexer.notation.is_code

    def _is_word(self, placed: list[Placed], index: int) -> bool:
        """Standing alone, a function's name is a word of the sentence: "the inorder traversal"."""
        text = placed[index][0].text
        if text not in self._lexer.heads and text.lower() not in english.OPERATIONS:
            return False
        if index and placed[index - 1][0].role is _SIGN:
            return False
        following = placed[index + 1][0] if index + 1 < len(placed) else REMARK
        if self._lexer.notation.is_code:
            return following.text != "(" or placed[index + 1][1] > placed[index][2]
        return following.role not in (_OWN, _FOREIGN)

    def _separates(self, placed: list[Placed], following: int, depth: int) -> bool:
        """Whether a comma lies inside a term, between items, rather than between two terms."""
        if depth > 0:
            return following < len(placed) and placed[following][0].role is not _WORD
        if self._lexer.gives_number or self._lexer.notation.is_code:
            return False
        end = _span_ends(placed, following)
        after = placed[end][0].role if end < len(placed) else None
        if end == following + 1 and after is _WORD and placed[following][0].text.isalpha():
            return False  # "…, a longer string", where `a` is also a constructor
        return end > following and after is not _SIGN

    def _drop_last_term(self, row: Row) -> None:
        """The token limit may have cut a term that nothing follows but a comma or half a word."""
        if (
            row.spans
            and " " not in row.gaps[-1]
            and (self._in_answer or not row.spans[-1].is_tagged)
        ):
            del row.spans[-1], row.gaps[-1]


def _is_bare_list(span: Span) -> bool:
    return "," in span.tokens and span.tokens[-1] not in CLOSERS


def _span_ends(placed: list[Placed], index: int) -> int:
    while index < len(placed) and placed[index][0].role in (_OWN, _FOREIGN):
        index += 1
    return index
