"""The tokens of a row: the task's own, however spelled, and the words and signs around them."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import NUMBER, Kind, variables
from icl_harness.reading import english
from icl_harness.reading.markup import ANSWER_START, ARROW

OPENERS = {"(": ")", "[": "]", "{": "}"}
CLOSERS = frozenset(OPENERS.values())

_UNSPACED = "\u0900-\uffff"  # scripts that may put no space between a word and a number
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_TOKEN = (
    r"i\.e\.|e\.g\.|"
    rf"\d+(?:\.\d+)?(?![^\W{_UNSPACED}])|{_LETTER}{{2,}}+(?:-{_LETTER}{{2,}}+)+"
    rf"|[^\W{_UNSPACED}]++(?:(?:'\w+)+|(?<!\w\w)(?<!\d)'+)?|[^\W\d]+|\.{{3,}}"
    r"|~[01](?!\w)|\+\+|::|&&|\|\||\*\*|//|<=\?|[=<]\?|[<>!]=|:?=+|\S"
)
_QUOTED = {"'": r"(?<!\w)b?'(?:[^'\\\n]|\\.){0,5000}+'(?!\w)", '"': r'"(?:[^"\\\n]|\\.|"")*+"'}
_EXPONENT = r"\d+(?:\.\d+)?[eE][-+]?\d+(?!\w)"
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NAME = re.compile(rf"{_LETTER}{{1,2}}\d+|{_LETTER}'*|{_LETTER}+_\w+")
_MATHEMATICS = frozenset("^%\\@√_/+")
_PUNCTUATION = frozenset([";", ",", ":", ".", "=", "==", "|", "~", "&"])
_THOUSANDS = re.compile(r"(?<![\d.,])\d++(?:,\d\d(?!\d))*+(?:,\d{3,})+")  # however badly grouped
_GROUPED = re.compile(r",\d\d\d")
# In code a comma also parts items, so its thousands stand outside brackets, or by an operator.
_THOUSANDS_IN_CODE = re.compile(
    rf"{'|'.join(_QUOTED.values())}|(?P<opens>[(\[{{])|(?P<closes>[)\]}}])"
    r"|(?P<before>[-+*/] )?(?<![\w.,])(?P<number>[1-9]\d?\d?(?:,\d{3})++)(?!,?\d)"
    r"(?=(?P<after> [-+*/])?)"
)
_FACTORIAL = re.compile(r"(?<=\d)!(?= ?[-+*/)]| =|\d)|(?<=[-+*/] \d)!(?!=)|(?<=[-+*/] \d\d)!(?!=)")
_DIGIT = re.compile(r"\d")
_MODULO = re.compile(r"(?<=[\d)]) {1,2}mod(?:ulo)? {1,2}(?=[\d(])")
_BOLD = re.compile(r"(?<!\S)\*\*(?=\S)|(?<=\S)\*\*(?!\S)")
_TIMES = re.compile(r"(?<=[\d)]) ?x ?(?=[-\d(])")
_CONCATENATION = re.compile(r"(?<=[\w\])]) {1,3}[*⊕∘] {1,3}(?=[\w\[(])")
_PLUS_SIGN = re.compile(r"(^|[-+*/=(:→] ?)\+(?=\d)")
_SIGNED = re.compile(r"\+\d")
_LOGIC = {"AND": "&&", "∧": "&&", "OR": "||", "∨": "||", "NOT": "negb ", "¬": "negb "}
_LOGIC_SIGN = re.compile(
    r"[∧∨¬]|\b(?:AND|OR|NOT)(?=[ (]+(?:NOT[ (]+){0,20}+(?i:true|false)\b)"
    r"|\bnot(?= (?:true|false) ?[=→])|(?:(?<=true )|(?<=false ))(?:and|or)(?= (?:true|false) ?[=→])"
)
# "963 → 427" and "135, 768 and 851", where they are all that is left of a sentence.
_VALUES_IN_A_ROW = re.compile(
    rf"(?:^|(?<=[:={ANSWER_START}])|(?<=[a-z] ))\s?\d+"
    rf"(?:(?: ?{ARROW} ?\d+)++|(?:, ?\d+)*+,? and \d+|(?: \d+)*+(?:,? followed by(?: \d+)++)++)"
    r"(?=\W*+$)"
)
_JOINS = re.compile(f"{ARROW}|and|followed by")


class Role(Enum):
    OWN = auto()
    FOREIGN = auto()  # mathematics, or a name, that the task does not have
    WORD = auto()
    SIGN = auto()
    STOP = auto()


class Token(NamedTuple):
    role: Role
    text: str  # a word is in lower case
    own: tuple[str, ...] = ()  # as the notation writes it: `X0X1` is two


class Lexer:
    def __init__(self, notation: Notation, sort: str) -> None:
        self.notation, self.vocabulary = notation, notation.vocabulary
        self.gives_number = sort == NUMBER
        quotes = [pattern for q, pattern in _QUOTED.items() if notation.token.fullmatch(f"{q}a{q}")]
        self._token = re.compile("|".join([*quotes, *[_EXPONENT] * notation.is_code, _TOKEN]))
        self._quoted = re.compile("|".join(quotes)) if quotes else None
        self._caret_is_power = notation.is_code and "^" not in notation.source
        self._spellings = {"+": "++"} if "++" in self.vocabulary else {}
        self.heads: set[str] = set()  # words that need arguments
        for symbol, form in notation.forms.items():
            words = [token for token in form.tokens if token[0].isalnum()]
            self._spellings |= {word.lower(): word for word in words if len(word) > 1}
            if symbol.argument_sorts:
                self.heads.update(words)
                if symbol.kind is Kind.FUNCTION and len(words) == 1 and not notation.is_code:
                    self._spellings.setdefault(symbol.name.lower(), words[0])
            elif symbol.kind is Kind.CONSTRUCTOR and len(words) == 1 and len(words[0]) > 1:
                self._spellings.setdefault(symbol.name.lower(), words[0])
                self._spellings.setdefault(words[0].lower().replace("o", "0"), words[0])
        if notation.is_code:  # all its names but constants are called
            names = filter(str.isidentifier, self.vocabulary)
            self.heads = {name for name in names if name.islower() or name in self.heads}
            self.heads -= {"true", "false", "inf"}
        self.functions = {
            word: symbol
            for symbol, form in notation.forms.items()
            for word in form.tokens[:1]
            if symbol.kind is Kind.FUNCTION
        }
        rules = [rule for function in self.functions.values() for rule in function.rules]
        self.rule_variables = {each.symbol.name for r in rules for each in variables(r.lhs)}
        self.keywords = english.KEYWORDS & self.vocabulary
        self.heads -= english.KEYWORDS
        keywords = [w for w in self.vocabulary if w[0].isalnum() and not notation.is_code]
        self._keyword = re.compile(
            "|".join(map(re.escape, sorted(keywords, key=len, reverse=True))) or "(?!)"
        )
        self.token = lru_cache(1 << 15)(self._classified)

    def plain_tokens(self, text: str) -> list[str] | None:
        """The tokens of text that has nothing but the task's own, and needs no further reading."""
        tokens = self.notation.token.findall(text)
        for other in set(tokens) - self.vocabulary:
            if not (self._is_literal(other) or (other == "," and self.notation.has_lists)):
                return None
        if not tokens or "..." in text or tokens[0] in "*;,|" or tokens[-1] in ";.:":
            return None
        if self.notation.is_code and _GROUPED.search(text) and _ungrouped_code(text) != text:
            return None
        has_markup = "**" in text and (not self.notation.is_code or _BOLD.search(text))
        return None if has_markup or ("+" in text and _PLUS_SIGN.search(text)) else tokens

    def is_terms(self, text: str) -> bool:
        return all(t in ",;" or self.is_own(t) for t in self.notation.token.findall(text))

    def is_constructed(self, text: str) -> bool:
        """Whether it begins a value by a constructor's name: `Branch 1`."""
        word = text.partition(" ")[0]
        return word in self.heads and word not in self.functions and self.is_terms(text)

    def unclosed(self, text: str) -> int:
        """How many more brackets it opens than it closes."""
        count = (self._quoted.sub("", text) if self._quoted else text).count
        return count("(") + count("[") + count("{") - count(")") - count("]") - count("}")

    def scan(self, text: str) -> tuple[str, list[re.Match[str]]]:
        """The text with its signs made the notation's, and its tokens."""
        notation = self.notation
        if "++" in self.vocabulary:
            text = english.with_empty_lists(text)
            if _DIGIT.search(text):
                text = _VALUES_IN_A_ROW.sub(lambda row: _JOINS.sub(" ", row[0]), text)
        elif notation.has_numbers and not notation.is_code:
            if _GROUPED.search(text):
                text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
            text = _PLUS_SIGN.sub(r"\1", text) if _SIGNED.search(text) else text
        if notation.is_code and _GROUPED.search(text):
            text = _ungrouped_code(text)
        if "!" in text and "*" in self.vocabulary:
            text = _FACTORIAL.sub("@", text)
        if self._caret_is_power:
            text = text.replace("^", "@")
        if "&&" in self.vocabulary:
            text = _LOGIC_SIGN.sub(lambda sign: _LOGIC[sign[0].upper()], text)
        if "%" in self.vocabulary:
            text = _MODULO.sub(" % ", text)
        if "-" in self.vocabulary:
            text = english.with_operators(text)
        if "*" in self.vocabulary:
            text = _TIMES.sub(" * ", text) if "x" in text else text
        elif not self.gives_number and not {*"*⊕∘"}.isdisjoint(text):
            text = _CONCATENATION.sub(" ++ " if notation.has_lists else " ", text)
        return text, list(self._token.finditer(text))

    def is_name(self, token: str) -> bool:
        return token not in self.vocabulary and bool(_NAME.fullmatch(token))

    def is_own(self, token: str) -> bool:
        return token in self.vocabulary or self._is_literal(token)

    def _is_literal(self, token: str) -> bool:
        if token[0].isdecimal():
            is_number = _NUMBER.fullmatch(token) or (
                self.notation.is_code and re.fullmatch(_EXPONENT, token)
            )
            return self.notation.has_numbers and bool(is_number)
        return (
            self._quoted is not None
            and len(token) > 1
            and token[-1] in _QUOTED
            and token.lstrip("b")[0] == token[-1]
        )

    def _classified(self, token: str) -> Token:
        lower = token.lower()
        if token in ("=", "==", ":=", ARROW):
            return Token(Role.SIGN, token.removeprefix(":"))
        if token in _PUNCTUATION and (self.notation.is_code or token in ";,"):
            return Token(Role.STOP, token)
        if token in english.KEYWORDS or (
            lower in english.KEYWORDS and token not in self.vocabulary
        ):
            return Token(Role.WORD, lower)
        if token in OPENERS or token in CLOSERS or self.is_own(token):
            return Token(Role.OWN, token, (token,))
        if spelled := self._spellings.get(lower) or self._spellings.get(lower.replace("_", "")):
            return Token(Role.OWN, spelled, (spelled,))
        glued = self._keyword.findall(token)
        if sum(map(len, glued)) == len(token):
            return Token(Role.OWN, token, tuple(glued))
        is_name = _NAME.fullmatch(token) and token not in ("a", "I")
        is_mathematics = token[0].isdigit() or token[0] in _MATHEMATICS or token[:3] == "..."
        if is_name or is_mathematics or lower in english.OPERATIONS:
            return Token(Role.FOREIGN, token)
        return Token(Role.WORD if token[0].isalpha() else Role.STOP, lower)


def _ungrouped_code(text: str) -> str:
    depth = 0

    def ungrouped(found: re.Match[str]) -> str:
        nonlocal depth
        depth += bool(found["opens"]) - bool(found["closes"])
        is_one_number = found["number"] and (depth <= 0 or found["before"] or found["after"])
        return found[0].replace(",", "") if is_one_number else found[0]

    return _THOUSANDS_IN_CODE.sub(ungrouped, text)
