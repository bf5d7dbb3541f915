"""What a token is depends on where it stands: in a call, in a remark, or in a sentence."""

import re
from itertools import pairwise

from icl_harness.reading import english
from icl_harness.reading.lexer import CLOSERS, OPENERS, Lexer, Role, Token

Placed = tuple[Token, int, int]  # with its start and its end in the row

_OWN, _FOREIGN, _WORD, _SIGN, _STOP = Role  # looking into an enum is slow
REMARK = Token(_STOP, "")  # what stays where a remark was taken out
_ADJUSTING = Token(_STOP, "", ("",))  # the same, for a remark that changes the value before it
_ONE_NUMBER = re.compile(r"(?:- )?\d+ [a-z=]")
_LOGICAL = frozenset(["True", "False", "true", "false", "not", "("])


def in_context(
    text: str, tokens: list[Token], matches: list[re.Match[str]], lexer: Lexer
) -> list[Placed]:
    """Inside the brackets of a call nothing is prose, and outside them a keyword mostly is."""
    is_code = lexer.notation.is_code
    placed = [(token, *match.span()) for token, match in zip(tokens, matches, strict=True)]
    if lexer.keywords:
        _take_keywords(placed, lexer)
    if " plus " in text or " minus " in text or " times " in text:
        _take_further_work(placed)
    if "..." in text:
        _take_ellipses(placed)
    for first, last in _calls(placed, lexer) if not OPENERS.keys().isdisjoint(text) else ():
        for index in range(first + 1, last):
            token, start, end = placed[index]
            if token.role not in (_OWN, _FOREIGN) and token.text not in (",", ";"):
                written = text[start:end]
                is_own = lexer.is_own(written) or (is_code and written == "=")
                token = Token(_OWN, written, (written,)) if is_own else Token(_FOREIGN, written)
                placed[index] = (token, start, end)
    return _with_equations_parted(placed) if "  " in text or "\t" in text else placed


def _with_equations_parted(placed: list[Placed]) -> list[Placed]:
    """Wide space parts `f(0) = 0   f(1) = 1`."""
    signs = [index for index, (token, _, _) in enumerate(placed) if token.role is _SIGN]
    parted = list(placed)
    for sign, following in reversed(list(pairwise(signs))):
        for index in range(sign + 2, following):
            (before, _, end), (token, start, _) = placed[index - 1 : index + 1]
            ends_term = before.text[-1:].isalnum() or before.text in CLOSERS
            if (
                start - end > 1
                and ends_term
                and (token.text[:1].isalnum() or token.text in OPENERS)
            ):
                parted.insert(index, (Token(_STOP, "."), end, end))
                break
    return parted


def _calls(placed: list[Placed], lexer: Lexer) -> list[tuple[int, int]]:
    """The outermost brackets that hold arguments, or in code the items of a list."""
    opened: list[int] = []
    found: list[tuple[int, int]] = []
    for index, (token, _, _) in enumerate(placed):
        if token.text in OPENERS:
            opened.append(index)
        elif token.text in CLOSERS and opened:
            first = opened.pop()
            head, start, end = placed[first - 1] if first else (REMARK, 0, -1)
            is_glued = end == placed[first][1]
            is_short = len(head.text) > 2 and any(f.startswith(head.text) for f in lexer.functions)
            # As in `post(P)` and `arr[3]`.
            if (is_glued or is_short) and head.role is _WORD and token.text != "}":
                placed[first - 1] = (Token(_FOREIGN, head.text), start, end)
            is_items = lexer.notation.is_code and token.text != ")"
            if is_items or (is_glued and head.text in lexer.heads):
                while found and found[-1][0] > first:
                    found.pop()
                found.append((first, index))
    return found


def _take_keywords(placed: list[Placed], lexer: Lexer) -> None:
    """In `True and not False`, "and" joins two terms. In `a = 1 and b = 2` it joins equations."""
    texts = ["", *(token.text for token, _, _ in placed), ""]
    for index, (token, start, end) in enumerate(placed):
        if token.role is _WORD and token.text in lexer.keywords:
            before, word, after = texts[index : index + 3]
            is_joined = word == "not" or (word in ("and", "or") and before in (*_LOGICAL, ")"))
            if is_joined and after in _LOGICAL:
                placed[index] = (Token(_OWN, word, (word,)), start, end)


def _take_further_work(placed: list[Placed]) -> None:
    """In "9 + 6 = 15 plus the carry" and "is 14, plus 1", a term ends before the operation."""
    for index in range(2, len(placed) - 1):
        token, start, end = placed[index]
        if token.text not in ("plus", "minus", "times"):
            continue
        is_after_result = placed[index - 2][0].role is _SIGN and placed[index + 1][0].role is _WORD
        is_after_words = placed[index - 1][0].text in (",", "and", "then")
        is_further = is_after_words and _ONE_NUMBER.match(
            " ".join(t.text for t, _, _ in placed[index + 1 : index + 4])
        )
        if is_after_result or is_further:
            placed[index] = (Token(_WORD, token.text), start, end)


def _take_ellipses(placed: list[Placed]) -> None:
    """In "it is 11...", the sentence trails off, and the term does not."""
    for index, (token, start, end) in enumerate(placed):
        is_glued = token.text[:3] == "..." and index > 0 and placed[index - 1][2] == start
        if is_glued and (index + 1 == len(placed) or placed[index + 1][0].role is _WORD):
            placed[index] = (Token(_STOP, "..."), start, end)


def without_remarks(placed: list[Placed]) -> list[list[Placed]]:
    """The row, then each remark: brackets around words, an equation, or only a foreign number."""
    main: list[Placed] = []
    remarks: list[list[Placed]] = []
    open_at: list[int] = []
    last_prose = last_own = -1  # positions in `main`
    for item in placed:
        role, text, _ = item[0]
        if role is _WORD or role is _SIGN or text == "?":
            last_prose = len(main)
        elif text in OPENERS:
            open_at.append(len(main))
        elif text in CLOSERS and open_at:
            start = open_at.pop()
            if last_prose > start or (last_own < start and main[-1][0].text.isdecimal()):
                remarks.append(main[start + 1 :])
                words = " ".join(token.text for token, _, _ in remarks[-1])
                main[start:] = [(_ADJUSTING if english.is_adjusted(words) else REMARK, 0, 0)]
                last_prose, last_own = start - 1, min(last_own, start - 1)
                continue
        elif role is _OWN:
            last_own = len(main)
        main.append(item)
    return [main, *remarks]
