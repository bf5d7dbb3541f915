"""Where a span stands in its row, and so how sure its reading can be."""

from collections.abc import Iterator
from dataclasses import dataclass

from icl_harness.reading import english
from icl_harness.reading.claims import Side
from icl_harness.reading.english import Link
from icl_harness.reading.spans import Row, Span

SIGNS = {"=": Link.EQUALS, "==": Link.EQUALS, "→": Link.ARROW}
COMPARISONS = frozenset(["<", ">", "<=", ">=", "!="])
_LONGEST_GAP = 80  # characters, past which no word bears on the term before it


def has_words(gap: str) -> bool:
    return gap.islower() or (not gap.isascii() and any(map(str.isalpha, gap)))


def _link_in(gap: str) -> Link | None:
    return SIGNS.get(gap) or (english.link(gap) if len(gap) < _LONGEST_GAP else None)


@dataclass(slots=True)
class Place:
    row: Row
    index: int
    span: Span
    before: str
    after: str
    lead: str
    is_prose: bool  # the row has words, other than a label or a comment
    link: Link | None  # that joins it to the span before it
    next_link: Link | None
    is_code: bool

    @property
    def ends_row(self) -> bool:
        return self.index == len(self.row.spans) - 1 and not has_words(self.after)

    @property
    def is_alone(self) -> bool:
        return len(self.row.spans) == 1 and not (self.is_prose or self.row.is_aside)

    @property
    def is_formal(self) -> bool:
        """Such a term is read as it is written, and a miscounted bracket is not mended."""
        return not self.is_prose or self.before == self.after == "="

    @property
    def may_go_on(self) -> bool:
        """Past a sign that the notation lacks, as in `50 | inorder[LEAF]` and `2 5 7 ! 555`."""
        gaps, after = self.row.gaps, self.after
        if self.index + 2 >= len(gaps) or self.next_link or _link_in(gaps[self.index + 2]):
            return False
        if after in (".", ":", "—", "#", "!"):
            return self.index + 3 == len(gaps) and not gaps[-1] and after not in ".:"
        return after in ("then", ", then") or (len(after) == 1 and not after.isalpha())

    @property
    def has_more_to_do(self) -> bool:
        following = self.row.spans[self.index + 1 : self.index + 2]
        is_operation = following and following[0].tokens[0] in ("+", *english.OPERATIONS)
        return english.has_more_to_do(f"{self.after} #" if is_operation else self.after)

    def surely_equates(self, left: Side, right: Side, link: Link) -> bool:
        """Whether the term surely ends here, and its sign surely says that the sides are equal."""
        span = self.span
        if left.term is None or span.is_doubtful or span.is_rounded or self.may_go_on:
            return False
        if self.after == "..." or (span.is_remarked and self.next_link):
            return False
        if not (self.next_link or english.ends_term(self.after, link)):
            return False
        if right.term is None:
            is_formal = link is not Link.VERB and self.is_formal and not span.is_remarked
            return right.is_garbled and is_formal
        if right.term.sort != left.term.sort:
            return False
        if link is Link.ARROW and self._means_then(left, right):
            return False
        if self.before == "==" and self.is_code and not left.is_function:
            return False  # a test
        if left.is_value and not right.is_value and self.index == 1 and not self.is_prose:
            is_operand = left.tokens[0] == "-"  # under a number, as in a column
            # As in `48 = 2 * 18 + 12`.
            return link is Link.EQUALS and not (right.is_function or is_operand)
        if left.is_value and not {"++", "["} <= {*left.tokens}:  # finished work seldom goes on
            return link is Link.EQUALS and self.index == 0
        return True

    def _means_then(self, left: Side, right: Side) -> bool:
        """An arrow may lead to the next equation or call, a test, or the halves of a list."""
        is_one_of_two = self.after == "and" and self.index + 1 < len(self.row.spans)
        is_test = not COMPARISONS.isdisjoint(right.tokens)
        if self.is_code and not (left.is_function and self.index + 1 == len(self.row.spans)):
            return True
        is_next_call = left.is_function and right.is_function
        return self.next_link is Link.EQUALS or is_next_call or is_test or is_one_of_two


def places(row: Row, lead: str, function: str, *, is_code: bool) -> Iterator[Place]:
    """`lead` is what the row above says of this one: "The answer is:"."""
    gaps, link = row.gaps, None
    has_label = gaps[0].endswith((":", ": =", ": →"))
    has_comment = gaps[-1][:1] in ("—", "#")
    is_prose = any(map(has_words, gaps[has_label : len(gaps) - has_comment]))
    for index, span in enumerate(row.spans):
        lead = english.lead_after(lead + " #" * bool(index), gaps[index], function)
        after = gaps[index + 1][:_LONGEST_GAP]
        next_link = _link_in(after) if index + 1 < len(row.spans) else None
        yield Place(row, index, span, gaps[index], after, lead, is_prose, link, next_link, is_code)
        link = next_link
