"""A dialect: how people write a notation's terms, as against how it prints them.

Each token of a row has a *role* of one character, so that rules about neighbours can be regular
expressions over a row's roles.

    w  a word                 n  a literal or a constant     (  a bracket after a space
    .  punctuation            b  a truth value               [  a bracket that touches a token
    ,  a comma                o  an operator                 )  a closing bracket
    =  a sign or an arrow     f  a function or constructor   v  a name, which may be a word too
    k  `and`, `or`            g  tokens run together         x  mathematics that the task lacks
    !  `not`                  e  an ellipsis after a token   m  a mark that `markup` left
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.terms import Kind, Symbol, Term
from icl_harness.errors import LimitError
from icl_harness.reading.markup import ANSWER_END, ANSWER_START, ARROW

OPENERS = {"(": ")", "[": "]", "{": "}"}
CLOSERS = frozenset(OPENERS.values())
IN_TERM = r"nbofgxv(\[)"  # the roles that a term is made of, for a character class
NO_NAMES: Mapping[str, Term] = {}

_UNSPACED = "\u0900-\uffff"  # scripts that may put no space between a word and a number
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_TOKENS = (
    rf"i\.e\.|e\.g\.|[a-zA-Z]++(?=[ ,.:])|\d+(?:\.\d+)?(?![^\W{_UNSPACED}])"
    rf"|{_LETTER}{{2,}}+(?:-{_LETTER}{{2,}}+)+"
    rf"|[^\W{_UNSPACED}]++(?:(?:'\w+)+|(?<!\w\w)(?<!\d)'+)?|[^\W\d]+|\.{{3,}}"
    r"|~[01](?!\w)|\+\+|::|&&|\|\||\*\*|//|<<|>>|<=\?|[=<]\?|[-+*<>!]=|:?=+|\S"
)
_STRINGS = {"'": r"(?<!\w)b?'(?:[^'\\\n]|\\.){0,5000}+'(?!\w)", '"': r'"(?:[^"\\\n]|\\.|"")*+"'}
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_NAME = re.compile(rf"{_LETTER}{{1,2}}\d+|(?![aI]$){_LETTER}'*|{_LETTER}+_\w+")
_MATHEMATICS = frozenset("^%\\@√_/+")
_KEYWORDS = frozenset(["and", "or", "not", "if", "then", "else", "is", "in", "for"])
_SHORT = 8  # tokens


class Token(NamedTuple):
    role: str
    text: str  # as the notation spells it. A word is in lower case


class Dialect(ABC):
    extra_tokens: Sequence[str] = ()  # patterns that come before the usual ones
    as_words: re.Pattern[str]  # the roles `f` and `v`, where they are words of the sentence
    lists_with_commas = False  # a comma outside brackets may stand inside a term
    reads_bare_answers = False
    answers_in_lines = False  # the answer is printed text
    may_answer_string = False
    keeps_names = True  # a name that the text defines holds beyond its line

    def __init__(self, notation: Notation, function: Symbol) -> None:
        self.notation, self.function, self.vocabulary = notation, function, notation.vocabulary
        self.functions = {
            word: symbol
            for symbol, form in notation.forms.items()
            for word in form.tokens[:1]
            if symbol.kind is Kind.FUNCTION
        }
        self.function_word = next((w for w, s in self.functions.items() if s is function), "")
        self.heads: set[str] = set()  # words that need arguments
        strings = [
            pattern for q, pattern in _STRINGS.items() if notation.token.fullmatch(f"{q}a{q}")
        ]
        self.strings = re.compile("|".join(strings)) if strings else None
        self.tokens = re.compile(rf"\s*+(?:{'|'.join([*strings, *self.extra_tokens, _TOKENS])})")
        self.token = lru_cache(1 << 15)(self._token)
        # Prose says the same few numbers over and over, and a long step may be asked for twice.
        self._short_meaning = lru_cache(1 << 12)(self._meaning)
        self._long_meaning = lru_cache(2)(self._meaning)

    @abstractmethod
    def with_usual_signs(self, text: str) -> str:
        """A row, with the notation's own signs in the place of other ways to write them."""

    @abstractmethod
    def respelt(self, tokens: Sequence[str]) -> Sequence[str]:
        """With the brackets and separators of the notation."""

    def holds_term(self, opener: str, role_before: str) -> bool:
        """Whether all that is inside this bracket belongs to a term, words included."""
        return role_before == "f"

    def is_answer_type(self, term: Term) -> bool:
        return term.sort == self.function.sort

    def is_beside_the_point(self, term: Term) -> bool:
        """`None`, of a function whose answer is what it prints or changes."""
        native = self.function.native
        is_none = term.symbol.kind is Kind.LITERAL and term.value is None
        return bool(is_none and native and native.outcome != "returned")

    def bare_answer(self, text: str, *, is_whole: bool) -> Term | None:
        """A value of the answers' type, as people write one: with no quotes, or no brackets.

        `is_whole`: the text is known to end where the answer does.
        """
        return None

    def meaning(
        self, tokens: tuple[str, ...], sorts: tuple[str, ...], names: Mapping[str, Term] = NO_NAMES
    ) -> Term | None:
        """The term of the first of `sorts` that fits."""
        if names and not names.keys().isdisjoint(tokens):
            return self._meaning(tokens, sorts, names)
        return (self._short_meaning if len(tokens) <= _SHORT else self._long_meaning)(tokens, sorts)

    def _meaning(
        self, tokens: Sequence[str], sorts: Sequence[str], names: Mapping[str, Term] = NO_NAMES
    ) -> Term | None:
        term = self._parsed(tokens, sorts, names)
        if term is None and (respelt := self.respelt(tokens)) != tokens:
            return self._parsed(respelt, sorts, names)
        return term

    def _parsed(
        self, tokens: Sequence[str], sorts: Sequence[str], names: Mapping[str, Term]
    ) -> Term | None:
        for sort in sorts:
            try:
                return self.notation.parse(tokens, sort, names)
            except ParseError:
                continue
            except LimitError:
                break
        return None

    def is_own(self, token: str) -> bool:
        return token in self.vocabulary or self.is_literal(token)

    def is_literal(self, token: str) -> bool:
        if token[0].isdecimal():
            return self.notation.has_numbers and (
                token.isdecimal() or bool(_NUMBER.fullmatch(token))
            )
        return self.strings is not None and bool(self.strings.fullmatch(token))

    def is_name(self, token: str) -> bool:
        """Such as `x`, `A1` or `left_side`, which no sentence has as a word."""
        return token not in self.vocabulary and bool(_NAME.fullmatch(token))

    def unclosed(self, text: str) -> int:
        """How many more brackets it opens than it closes."""
        count = (self.strings.sub("", text) if self.strings else text).count
        return count("(") + count("[") + count("{") - count(")") - count("]") - count("}")

    def _token(self, spaced: str) -> Token:
        token = spaced.lstrip()
        if token.isdecimal() and token not in self.vocabulary:  # the commonest
            return Token("n" if self.notation.has_numbers else "x", token)
        lower, touches = token.lower(), token == spaced
        if token in OPENERS or token in CLOSERS:
            return Token(")" if token in CLOSERS else "[" if touches else "(", token)
        if token in (ANSWER_START, ANSWER_END):
            return Token("m", token)
        if token in (",", ";"):
            return Token(",", token)
        if token in ("=", ":=", ARROW) or (token == "==" and token not in self.vocabulary):
            return Token("=", token[-1])
        if token[:3] == "...":
            return Token("e" if touches else "x", "...")
        if lower in _KEYWORDS and (token == lower or token not in self.vocabulary):
            is_logic = token in self.vocabulary and token in ("and", "or", "not")
            return Token("w" if not is_logic else "!" if token == "not" else "k", lower)
        if own := self.own_token(token):
            return own
        if self.is_name(token):
            return Token("v", token)
        if token[0].isdigit() or token[0] in _MATHEMATICS or token in ("-=", "*="):
            return Token("x", token)
        return Token("w" if token[0].isalpha() else ".", lower)

    def own_token(self, token: str) -> Token | None:
        if not self.is_own(token):
            return None
        if token in self.heads:
            return Token("f", token)
        if token.lower() in ("true", "false"):
            return Token("b", token)
        return Token("n" if token[0].isalnum() or token[-1] in "'\"" else "o", token)
