"""The notations of tasks in Coq, and school arithmetic."""

import re
from collections.abc import Sequence
from itertools import pairwise

from icl_harness.calculus.forms import APPLICATION
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import NUMBER, Kind, Symbol
from icl_harness.reading import english
from icl_harness.reading.dialects.base import CLOSERS, IN_TERM, OPENERS, Dialect, Token
from icl_harness.reading.dialects.signs import with_arithmetic_signs, without_thousands
from icl_harness.reading.markup import ANSWER_START, ARROW

_LOGIC = {"AND": "&&", "∧": "&&", "OR": "||", "∨": "||", "NOT": "negb ", "¬": "negb "}
_LOGIC_SIGN = re.compile(
    r"[∧∨¬]|\b(?:AND|OR|NOT)(?=[ (]+(?:NOT[ (]+){0,20}+(?i:true|false)\b)"
    r"|\bnot(?= (?:true|false) ?[=→])|(?:(?<=true )|(?<=false ))(?:and|or)(?= (?:true|false) ?[=→])"
)
_CONCATENATION = re.compile(r"(?<=[\w\])]) {1,3}[*⊕∘] {1,3}(?=[\w\[(])")
# "963 → 427" and "135, 768 and 851", where they are all that is left of a sentence.
_VALUES_IN_A_ROW = re.compile(
    rf"(?:^|(?<=[:={ANSWER_START}])|(?<=[a-z] ))\s?\d+"
    rf"(?:(?: ?{ARROW} ?\d+)++|(?:, ?\d+)*+,? and \d+|(?: \d+)*+(?:,? followed by(?: \d+)++)++)"
    r"(?=\W*+$)"
)
_JOINS = re.compile(f"{ARROW}|and|followed by")


class FormalDialect(Dialect):
    as_words = re.compile(rf"(?<![={IN_TERM}])f(?![{IN_TERM}])|(?<![nbofgxv)])v(?![nbofgxv(\[])")

    def __init__(self, notation: Notation, function: Symbol) -> None:
        super().__init__(notation, function)
        self.lists_with_commas = function.sort != NUMBER
        self._spellings = {"+": "++"} if "++" in self.vocabulary else {}
        for symbol, form in notation.forms.items():
            words = [token for token in form.tokens if token[0].isalnum()]
            self.heads.update(words if symbol.argument_sorts else ())
            self._spellings |= {word.lower(): word for word in words if len(word) > 1}
            is_constant = symbol.kind is Kind.CONSTRUCTOR and not symbol.argument_sorts
            if len(words) == 1 and (symbol.kind is Kind.FUNCTION or (is_constant and words[0][1:])):
                self._spellings.setdefault(symbol.name.lower(), words[0])
                self._spellings.setdefault(words[0].lower().replace("0", "o"), words[0])
        self._spellings = {k: word for k, word in self._spellings.items() if k[1:] or k == "+"}
        words = sorted((w for w in self.vocabulary if w[0].isalnum()), key=len, reverse=True)
        self._word = re.compile("|".join(map(re.escape, words)) or "(?!)")
        self._bracket_after = {
            word: bracket
            for form in notation.forms.values()
            for word, bracket in pairwise(form.tokens)
            if bracket in OPENERS and word[0].isalnum()
        }
        self._applied_words = {
            form.tokens[0] for form in notation.forms.values() if form.precedence == APPLICATION
        }

    def own_token(self, token: str) -> Token | None:
        """In any letter case, and with or without spaces: `X0X1` is two tokens."""
        spelt = token if self.is_own(token) else self._spellings.get(token.lower().replace("_", ""))
        if spelt:
            return super().own_token(spelt)
        words = self._word.findall(token)
        return Token("g", " ".join(words)) if "".join(words) == token else None

    def with_usual_signs(self, text: str) -> str:
        vocabulary = self.vocabulary
        if "++" in vocabulary:
            text = text.replace("[empty]", "[]")
            text = _VALUES_IN_A_ROW.sub(lambda row: _JOINS.sub(" ", row[0]), text)
        elif self.notation.has_numbers:
            text = without_thousands(text)
        if "&&" in vocabulary:
            text = _LOGIC_SIGN.sub(lambda sign: _LOGIC[sign[0].upper()], text)
        if "*" in vocabulary:
            text = with_arithmetic_signs(text)
            return english.QUOTIENT.sub(r"\1 = \2 * \3 + \4", text) if "/" in text else text
        if self.function.sort != NUMBER and not {*"*⊕∘"}.isdisjoint(text):
            text = _CONCATENATION.sub(" ++ " if self.notation.has_lists else " ", text)
        return english.with_operators(text) if {"+", "-"} & vocabulary else text

    def respelt(self, tokens: Sequence[str]) -> Sequence[str]:
        """`f(a, b)`, `[3 + 4] * 2` and `{1, 2}`."""
        notation, tidy = self.notation, list[str]()
        if self._is_spelt_as_printed(tokens):
            return tokens
        pending: list[tuple[str, str, bool]] = []  # the closer written, the one meant, if a call
        for token in tokens:
            previous = tidy[-1] if tidy else ""
            if token in OPENERS:
                is_list = notation.has_lists and token != "("
                opener = self._bracket_after.get(previous, "[" if is_list else "(")
                is_call = previous in self._applied_words and opener == "("
                pending.append((OPENERS[token], OPENERS[opener], is_call))
                tidy.append(opener)
            elif token in CLOSERS and pending and pending[-1][0] == token:
                closer = pending.pop()[1]
                tidy[-1:] = ["[", "]"] if (previous, closer) == ("(", ")") else [previous, closer]
            elif self._is_thousands(previous, token):
                tidy[-1] += token
            elif token not in (",", ";"):
                tidy.append(token)
            elif pending and pending[-1][2]:
                tidy += [")", "("]
            elif pending and pending[-1][1] == "]" and not notation.flat_lists:
                tidy.append(token)
        if notation.has_lists and not notation.flat_lists and all(map(str.isdecimal, tidy)):
            return ("[", *" ; ".join(tidy).split(), "]")
        return tuple(tidy)

    def _is_spelt_as_printed(self, tokens: Sequence[str]) -> bool:
        """A quick test for most garbled steps, in notations whose brackets all follow a word."""
        if not self.notation.flat_lists or not {*"{,;"}.isdisjoint(tokens):
            return False
        text = f" {' '.join(tokens)}"
        return "( )" not in text and not any(f" {word} (" in text for word in self._bracket_after)

    def _is_thousands(self, previous: str, token: str) -> bool:
        """Set off by a space, as in `3 600`."""
        is_digits = previous.isdecimal() and token.isdecimal()
        return is_digits and len(token) == 3 and "*" in self.vocabulary
