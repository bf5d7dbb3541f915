"""Python, as models write it among words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Kind, Symbol, Term
from icl_harness.errors import InputError
from icl_harness.reading import english
from icl_harness.reading.dialects.base import CLOSERS, OPENERS, Dialect, Token
from icl_harness.reading.dialects.signs import with_arithmetic_signs, without_thousands_among_items

_MODULO = re.compile(r"(?<=[\d)]) {1,2}mod(?:ulo)? {1,2}(?=[\d(])")
_PUNCTUATION = frozenset(":.|~")  # outside brackets, these are far more often no operators
_BRACKETS: dict[type, str] = {list: "[{}]", tuple: "({},)", set: "{{{}}}"}
_SEPARATOR = re.compile(r",? and |\s*(?:[,;]|→)\s*")
_WORD = re.compile(r"[^\s,;'\"()\[\]{}=]+")
_POWER_OF_TEN = re.compile(r"(?:(-?\d+(?:\.\d+)?) *[*x] *)?10 *(?:\^|\*\*) *\(?([-+]?\d{1,3})\)?")
_FRACTION = re.compile(r"(-?)[( ]*(-?\d+)\)? ?/ ?\(?([1-9]\d*)[) ]*")
_IN_A_BASE = re.compile(r"(?<=[0-9a-zA-Z])_\d{1,2}$")
_TRUTHS = {"true": "True", "yes": "True", "false": "False", "no": "False"}


class CodeDialect(Dialect):
    extra_tokens = (r"\d+(?:\.\d+)?[eE][-+]?\d+(?!\w)", r"(?<=[\w)\]'\"])\.[a-z_]\w*+(?!\.)")
    as_words = re.compile(r"f(?![\[g])|(?<!o)v(?![o\[g])")
    keeps_names = False
    reads_bare_answers = True

    def __init__(self, notation: Notation, function: Symbol) -> None:
        super().__init__(notation, function)
        self.heads = {name for name in self.vocabulary if name.isidentifier()} - {
            *notation.constants
        }
        self._type, self._item_type = notation.answer_type(function)
        self.answers_in_lines = bool(function.native and function.native.outcome == "printed")
        self.may_answer_string = self._type in (str, None)
        self._caret_is_power = "^" not in notation.source
        call = rf"{re.escape(self.function_word)}\("
        self._assertion = re.compile(rf"((?:^\W*|\bassert ){call}.*?\)) ?==", re.IGNORECASE)

    def own_token(self, token: str) -> Token | None:
        if token in self.notation.variables:
            return Token("v", token)
        if token[0] == "." and token[1:]:
            return Token("g", f". {token[1:]}")
        if token.lower() == self.function_word.lower() and token not in self.vocabulary:
            return Token("f", self.function_word) if token[1:] else None
        return None if token in _PUNCTUATION else super().own_token(token)

    def holds_term(self, opener: str, role_before: str) -> bool:
        return opener != "(" or role_before in ("f", "g")

    def with_usual_signs(self, text: str) -> str:
        text = with_arithmetic_signs(without_thousands_among_items(text))
        if "^" in text and self._caret_is_power:
            text = text.replace("^", " ** ")
        if "mod" in text:
            text = _MODULO.sub(" % ", text)
        for hint, pattern, replacement in english.IN_PYTHON:
            text = pattern.sub(replacement, text) if hint in text else text
        return self._assertion.sub(r"\1 =", text, 1) if "==" in text else text

    def respelt(self, tokens: Sequence[str]) -> Sequence[str]:
        return tuple("None" if token == "null" else token for token in tokens)

    def is_answer_type(self, term: Term) -> bool:
        if self._type is None or not term.is_value or term.value is None:
            return True
        if term.symbol.kind is not Kind.LITERAL:
            return self._type in (*_BRACKETS, dict, object) and self._has_item_type(term)
        numbers = (int, float)
        is_number = not isinstance(term.value, str | bytes | bool)
        if (
            self._type is str
        ):  # the methods of a string, which show this type, are also those of bytes
            return isinstance(term.value, str | bytes)
        return is_number if self._type in numbers else type(term.value) is self._type

    def _has_item_type(self, sequence: Term) -> bool:
        if self._item_type is None or not sequence.args or sequence.symbol.name == "dict":
            return True
        is_atom = sequence.args[0].symbol.kind is Kind.LITERAL
        return is_atom == (self._item_type in (int, float, str, bool))

    def bare_answer(self, text: str, *, is_whole: bool) -> Term | None:
        text = text.strip()
        if self._type in _BRACKETS:
            source = self._as_sequence(text.removesuffix("."), is_whole=is_whole)
        elif self._type is str:
            source = self._as_string(text, is_whole=is_whole)
        else:
            source = self._as_atom(text.removesuffix("."), is_whole=is_whole)
        with suppress(InputError):
            if source and (term := self.notation.parse(source, self.function.sort)).is_value:
                return term
        return None

    def _as_sequence(self, text: str, *, is_whole: bool) -> str | None:
        """`pear, plum and fig`, `144,233`, `[a, b]` and `(1, 2), (2, 3)`."""
        assert self._type is not None
        inside = text[1:-1] if text[:1] + text[-1:] == _BRACKETS[self._type][0] + "]" else text
        if any(bracket in inside for bracket in "([{"):
            is_several = "," in _outside_brackets(self.notation.token.findall(text))
            return _BRACKETS[self._type].format(text) if is_several else None
        items = _SEPARATOR.split(inside) if _SEPARATOR.search(inside) else inside.split()
        if not is_whole and english.NOUN_PHRASE.match(text):
            return None
        spelt = [self._as_item(item) for item in items]
        if not items or None in spelt or (len(items) == 1 and self._item_type is None):
            return None
        return _BRACKETS[self._type].format(", ".join(filter(None, spelt)))

    def _as_item(self, text: str) -> str | None:
        is_literal = bool(text) and self.is_literal(text.removeprefix("-") or "-")
        if is_literal and (self._item_type is not str or text[-1] in "'\""):
            return text if self._item_type in (None, int, float, str) else None
        if self._item_type in (None, bool) and text in self.notation.constants:
            return text
        return repr(text) if self._item_type in (None, str) and _WORD.fullmatch(text) else None

    def _as_string(self, text: str, *, is_whole: bool) -> str | None:
        if not text or "'" in (text[0], text[-1]) or '"' in text or text in ("None", "None."):
            return None
        if _WORD.fullmatch(word := text if is_whole else text.removesuffix(".")):
            return repr(_IN_A_BASE.sub("", word))
        return repr(text) if is_whole and not re.search("[=:']", text) else None

    def _as_atom(self, text: str, *, is_whole: bool) -> str | None:
        if self._type is bool:
            return _TRUTHS.get(text.lower())
        if power := _POWER_OF_TEN.fullmatch(text):
            number = Decimal(f"{power[1] or 1}e{power[2]}")
            return f"{number:f}" if self._type is int else f"{number:e}"
        if self._type is not int and (fraction := _FRACTION.fullmatch(text)):
            return f"Fraction({-int(fraction[2]) if fraction[1] else fraction[2]}, {fraction[3]})"
        # With no type to go by, a word that is no literal can only be a string.
        is_word = text.isidentifier() and text not in self.notation.constants
        return repr(text) if self._type is None and is_whole and is_word else None


def _outside_brackets(tokens: Sequence[str]) -> Iterator[str]:
    depth = 0
    for token in tokens:
        depth += (token in OPENERS) - (token in CLOSERS)
        if not depth:
            yield token
