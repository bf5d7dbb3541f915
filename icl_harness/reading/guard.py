"""Whether a transcribed value stands on the page. Readers repair the errors that they copy."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

from icl_harness.calculus.terms import Kind, Term, subterms
from icl_harness.reading.dialects import Dialect
from icl_harness.reading.markup import plain_rows, split_lines

_SMALL = 16  # an index, a base or an exponent, which a reader may have to supply
_MOST_WRAPPED = 500  # lines of one value
_NUMBER = re.compile(r"\d{1,3000}(?:\.\d{1,3000})?(?:[eE][-+]?\d{1,3})?")
_IN_GROUPS = re.compile(r"\d+(?:[, _]\d+)+")
_MINUS = re.compile(r"(?:-[ (]?|minus |negative )$")
_SIGN = re.compile(r"(?:(?<![\w)\]])-|negative |is minus )$")
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_UNITS.split())}
_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_WORDS |= {"no": 0, "none": 0, "nothing": 0, "empty": 0, "once": 1, "single": 1, "twice": 2}
_IN_WORDS = re.compile(rf"\b({'|'.join(_WORDS)})\b(?:[- ]({'|'.join(_UNITS.split()[1:10])})\b)?")


class Passage:
    """What is written in some text, in any of the ways that people write it."""

    def __init__(self, raw: str) -> None:
        self._raw = raw
        self._plain = " ".join(row for line in split_lines(raw) for row in plain_rows(line))

    def has(self, atom: Term, *, with_sign: bool = False) -> bool:
        value = atom.value
        if isinstance(value, str):
            spellings = (value, repr(value)[1:-1])
            letters = _letters(value)
            return any(s in self._raw for s in spellings) or (
                bool(letters) and letters in self._letters
            )
        number = _number_of(atom)
        if number is None:
            return True  # a truth value is said in words, which only a person can check
        return number in self._numbers or (not with_sign and -number in self._numbers)

    def has_in_order(self, tokens: list[str]) -> bool:
        """For constructors, which are neither numbers nor strings."""
        letters = iter(self._letters.lower())
        return all(letter in letters for letter in "".join(tokens).lower())

    @cached_property
    def _letters(self) -> str:
        return _letters(self._plain)

    @cached_property
    def _numbers(self) -> set[Fraction]:
        text, found = self._plain.lower(), set[Fraction]()
        for start, number in _numbers_in(text):
            before = text[max(0, start - 10) : start]
            found |= set() if _SIGN.search(before) else {number}
            found |= {-number} if _MINUS.search(before) else set()
        return found


class Page:
    """A text, to be asked about line by line, in order."""

    def __init__(self, text: str, given: str, dialect: Dialect) -> None:
        """`given` is the problem and its program."""
        self.lines, self._dialect = split_lines(text), dialect
        self._so_far = Passage(given + "\n" + text)
        self._given, self._passages = Passage(given), dict[int, Passage]()
        self._first_with: dict[Term, int] = {}

    def has_value(self, value: Term, line: int) -> bool:
        """Each of its numbers and strings stands on that line. A lone number has its sign too."""
        passage, is_lone = self._at(line), not value.args
        atoms = [part for part in subterms(value) if part.symbol.kind is Kind.LITERAL]
        is_sum = not value.is_value  # in which `2` may be written out as `2 ** 1`
        needed = (atom for atom in atoms if not (is_sum and _number_of(atom) in (0, 1)))
        if not all(passage.has(atom, with_sign=is_lone) for atom in needed):
            return False
        if atoms or not value.args or self._dialect.notation.is_code:
            return True
        return passage.has_in_order(
            [t for t in self._dialect.notation.tokens(value) if t.isalnum()]
        )

    def has_subject(self, subject: Term, line: int) -> bool:
        """Its literals, small ones aside, are in the problem or in the text up to that line."""
        atoms = {part for part in subterms(subject) if part.symbol.kind is Kind.LITERAL}
        large = (atom for atom in atoms if _is_telling(atom))
        return all(self._first_line_with(atom) <= line for atom in large)

    def _first_line_with(self, atom: Term) -> int:
        if atom not in self._first_with:
            lines = range(1, len(self.lines) + 1) if self._so_far.has(atom) else ()
            having = (line for line in lines if self._at(line).has(atom))
            first = 0 if self._given.has(atom) else next(having, len(self.lines) + 1)
            self._first_with[atom] = first
        return self._first_with[atom]

    def _at(self, line: int) -> Passage:
        """With the lines that it runs on to, if it ends with a bracket open."""
        if line not in self._passages:
            end, unclosed = line, self._dialect.unclosed(self.lines[line - 1])
            while unclosed > 0 and end < min(len(self.lines), line + _MOST_WRAPPED):
                unclosed, end = unclosed + self._dialect.unclosed(self.lines[end]), end + 1
            wrapped = self.lines[line - 1 : line if unclosed > 0 else end]
            self._passages[line] = Passage("\n".join(wrapped))
        return self._passages[line]


def _is_telling(atom: Term) -> bool:
    if isinstance(atom.value, str):
        return len(atom.value) > 1
    return not -_SMALL <= (_number_of(atom) or 0) <= _SMALL


def _number_of(atom: Term) -> Fraction | None:
    value = atom.value
    is_number = type(value) in (int, Fraction) or (type(value) is float and value - value == 0)
    return Fraction(repr(value) if type(value) is float else value) if is_number else None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _numbers_in(text: str) -> Iterator[tuple[int, Fraction]]:
    """Each with where it starts. `1,234` may be one number or two."""
    yield from ((found.start(), Fraction(found[0])) for found in _NUMBER.finditer(text))
    for found in _IN_GROUPS.finditer(text):
        yield found.start(), Fraction(_letters(found[0])[:3000])
    for found in _IN_WORDS.finditer(text):
        yield found.start(), Fraction(_WORDS[found[1]] + _WORDS.get(found[2], 0))
