"""The terms that a span of tokens may mean, when it is not written as the prompt would write it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from icl_harness.calculus.forms import APPLICATION
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.terms import NUMBER, Term
from icl_harness.reading.lexer import CLOSERS, OPENERS

_SEPARATORS = (",", ";")
_SHORT = 8  # tokens


class Speller:
    def __init__(self, notation: Notation) -> None:
        self._notation = notation
        # Prose says the same few numbers over and over, and a long span is tried in several roles.
        self._short_meaning, self._long_meaning = (
            lru_cache(size)(lambda tokens, sorts: self._meaning([*tokens], sorts, {}))
            for size in (4096, 2)
        )
        self._multiplies = "*" in notation.vocabulary
        self._bracket_after = {
            word: bracket
            for form in notation.forms.values()
            for word, bracket in pairwise(form.tokens)
            if bracket in OPENERS and word[0].isalnum()
        }
        self._applied_words = {
            form.tokens[0] for form in notation.forms.values() if form.precedence == APPLICATION
        }

    def meaning(
        self, tokens: list[str], sorts: Sequence[str], names: Mapping[str, Term]
    ) -> Term | None:
        """The term of the first of `sorts` that fits."""
        if names.keys().isdisjoint(tokens):
            cached = self._short_meaning if len(tokens) <= _SHORT else self._long_meaning
            return cached(tuple(tokens), tuple(sorts))
        return self._meaning(tokens, sorts, names)

    def _meaning(
        self, tokens: list[str], sorts: Sequence[str], names: Mapping[str, Term]
    ) -> Term | None:
        for tidied in (False,) if self._notation.is_code else (False, True):
            spelling = self._with_usual_brackets(tokens) if tidied else tokens
            for sort in () if tidied and spelling == tokens else sorts:
                try:
                    return self._notation.parse(spelling, sort, names)
                except ParseError:
                    continue
        return None

    def is_usual(self, tokens: list[str]) -> bool:
        return not self._notation.is_code and self._with_usual_brackets(tokens) == tokens

    def guesses(self, tokens: list[str], names: Mapping[str, Term]) -> Iterator[Term]:
        """Meanings to believe only if true: `2(3 + 4)` multiplies, and `7 (3 + 4)` explains."""
        if not self._multiplies:
            return iter(())
        is_code = self._notation.is_code
        tokens = tokens if is_code else self._with_usual_brackets(tokens)
        gaps = [
            index
            for index, (left, right) in enumerate(pairwise(tokens), 1)
            if (left == ")" or (left[0].isdecimal() if is_code else left[0].isalnum()))
            and (right == "(" or (left == ")" and right[0].isalnum()))
        ]
        spellings = []
        if gaps:
            starts = set(gaps)
            spellings.append(
                [t for i, token in enumerate(tokens) for t in ["*", token][i not in starts :]]
            )
            spellings.append(tokens[: gaps[-1]])
        sorts = list(self._notation.sorts) if is_code else [NUMBER]
        return filter(None, (self.meaning(spelling, sorts, names) for spelling in spellings))

    def _with_usual_brackets(self, tokens: list[str]) -> list[str]:
        """`f(a, b)`, `[3 + 4] * 2` and `{1, 2}`, with the brackets and commas of the notation."""
        notation, tidy = self._notation, list[str]()
        pending: list[
            tuple[str, str, bool]
        ] = []  # the closer written, the one meant, and if a call
        for token in tokens:
            previous = tidy[-1] if tidy else ""
            if token in OPENERS:
                is_list = (
                    notation.has_lists and token != "(" and previous not in self._bracket_after
                )
                opener = self._bracket_after.get(previous, "[" if is_list else "(")
                is_call = previous in self._applied_words and opener == "("
                pending.append((OPENERS[token], OPENERS[opener], is_call))
                tidy.append(opener)
            elif token in CLOSERS and pending and pending[-1][0] == token:
                closer = pending.pop()[1]
                tidy[-1:] = ["[", "]"] if (previous, closer) == ("(", ")") else [previous, closer]
            elif (
                previous.isdecimal() and len(token) == 3 and token.isdecimal() and self._multiplies
            ):
                tidy[-1] += token  # thousands, set off by a space
            elif token not in _SEPARATORS:
                tidy.append(token)
            elif pending and pending[-1][2]:
                tidy += [")", "("]
            elif pending and pending[-1][1] == "]" and not notation.flat_lists:
                tidy.append(token)
        is_bare_list = (
            not notation.flat_lists and notation.has_lists and all(map(str.isdecimal, tidy))
        )
        return ["[", *" ; ".join(tidy).split(), "]"] if is_bare_list else tidy


def balanced(tokens: list[str]) -> list[str]:
    """Without the brackets that have no partner."""
    opened: list[int] = []
    lone: set[int] = set()
    for index, token in enumerate(tokens):
        if token in OPENERS:
            opened.append(index)
        elif token in CLOSERS:
            opened.pop() if opened else lone.add(index)
    lone.update(opened)
    return [token for index, token in enumerate(tokens) if index not in lone]
