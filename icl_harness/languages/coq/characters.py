"""Coq's `ascii` and `string`: their literals and their built-in operators."""

from icl_harness.calculus.builtins import FALSE, TRUE
from icl_harness.calculus.terms import (
    BOOL,
    CHARACTER,
    NUMBER,
    STRING,
    Kind,
    Symbol,
    Term,
    constant,
    list_symbol,
    literal,
)
from icl_harness.errors import LimitError
from icl_harness.languages.coq.tokens import CoqError

_PRINTABLE = range(32, 127)


def text_literal(quoted: str, sort: str, line: int) -> Term:
    text = quoted[1:-1].replace('""', '"')
    if sort == CHARACTER and len(text) == 3 and text.isdecimal():  # as in "065"%char
        text = chr(int(text))
    if any(ord(each) not in _PRINTABLE for each in text):
        raise CoqError(line, "only printable ASCII characters are supported")
    characters = [constant(each, CHARACTER) for each in text]
    if sort == STRING:
        return list_symbol(STRING)(*characters)
    if len(characters) != 1:
        raise CoqError(line, f"{quoted[:40]} is a string, where one character is needed")
    return characters[0]


def _equal(left: Term, right: Term) -> Term:
    return TRUE() if left is right else FALSE()


def _code(character: Term) -> Term:
    return literal(ord(character.value))


def _character(code: Term) -> Term:
    if code.value not in _PRINTABLE:
        raise LimitError(f"ascii_of_nat {code.value} is no printable character")
    return constant(chr(code.value), CHARACTER)


# A line cannot tell the character "a" from the string, so strings are not compared by a sign.
EQUALITIES = {
    sort: Symbol(name, Kind.OPERATOR, BOOL, (sort, sort), compute=_equal)
    for sort, name in ((CHARACTER, "=?"), (STRING, "String_eqb"))
}
CONVERSIONS = {
    "nat_of_ascii": Symbol("nat_of_ascii", Kind.OPERATOR, NUMBER, (CHARACTER,), compute=_code),
    "ascii_of_nat": Symbol("ascii_of_nat", Kind.OPERATOR, CHARACTER, (NUMBER,), compute=_character),
}
