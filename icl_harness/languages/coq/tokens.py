"""Coq source as sentences of tokens that know their lines."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from icl_harness.errors import InputError

MAX_NESTING = 60

_TOKEN = r"""\(\*|\*\)|"(?:[^"\n]|"")*"|%(?:Z|N|nat|list|bool|positive|char|string|type)\b
    |[^\W\d][\w']*(?:\.[^\W\d][\w']*)*|\d+|~\s*[01]\b
    |\[\s*\]|\.+|:=|=>|->|::|\+\+|&&&?|\|\|\|?|[<>]=\?|[=<>]\?|<=|>=|<>|\?=|\S"""
_NOTATION = re.compile(r'(?:Notation|Infix)\s+"([^"\n]*)"')
_OPERATOR = re.compile(r"""(?<!\S)[^\w\s'"()\[\].]{2,}(?!\S)""")
_SYNONYMS = {"∀": "forall", "→": "->", "⇒": "=>", "...": ".", "&&&": "&&", "|||": "||"}
DIGITS = {"~0": "xO", "~1": "xI"}  # of a `positive`
_KEYWORDS = {"match", "with", "end", "if", "then", "else", "let", "in", "as", "mod", "forall"}
_KEYWORDS |= {"fun", "fix", "return", "where"}

T = TypeVar("T")


class CoqError(InputError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


class Token(NamedTuple):
    text: str
    line: int


def is_name(text: str) -> bool:
    return (text[0].isalpha() or text[0] == "_") and text not in _KEYWORDS


def sentences(source: str) -> Iterator[list[Token]]:
    """Each sentence without its comments, up to and with its full stop."""
    own = _OPERATOR.findall(" ".join(_NOTATION.findall(source)))
    # Longest first, and never taking the star that closes a comment.
    operators = (re.escape(sign) + r"(?!(?<=\*)\))" for sign in sorted(own, key=len, reverse=True))
    pattern = re.compile("|".join([*operators, _TOKEN]), re.VERBOSE)
    sentence: list[Token] = []
    open_comments: list[int] = []
    for line, content in enumerate(source.split("\n"), 1):
        for text in pattern.findall(content):
            if text == "(*":
                open_comments.append(line)
            elif text == "*)" and open_comments:
                open_comments.pop()
            elif not open_comments:
                text = "".join(text.split()) if text[0] in "[~" else text
                text = text if text in own else _SYNONYMS.get(text, text)
                sentence.append(Token(text, line))
                if text == ".":
                    yield sentence
                    sentence = []
    if open_comments:
        raise CoqError(open_comments[0], "this comment is never closed with *)")
    if sentence:
        raise CoqError(sentence[-1].line, "the last sentence needs a full stop")


class Tokens:
    """A reader's place in one sentence. It never moves past the full stop."""

    def __init__(self, sentence: list[Token]) -> None:
        self._tokens = [token for token in sentence if token.text[0] != "%" or token.text == "%"]
        self._position = 0
        self.nesting = 0

    @property
    def line(self) -> int:
        return self._tokens[self._position].line

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)].text

    def take(self) -> str:
        text = self.peek()
        if text == ".":
            raise self.error("this sentence ends too early")
        self._position += 1
        return text

    def accept(self, *choices: str) -> bool:
        found = self.peek() in choices
        self._position += found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected(f"`{text}`")

    def name(self) -> str:
        if not is_name(self.peek()):
            raise self.unexpected("a name")
        return self.take()

    def separated(self, item: Callable[[], T], separator: str) -> list[T]:
        items = [item()]
        while self.accept(separator):
            items.append(item())
        return items

    def descend(self) -> None:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise self.error(f"this is nested more than {MAX_NESTING} deep")

    def error(self, cause: str) -> CoqError:
        return CoqError(self.line, cause)

    def unexpected(self, wanted: str) -> CoqError:
        return self.error(f"expected {wanted}, found `{self.peek()[:40]}`")
