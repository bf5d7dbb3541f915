"""Taking away what is only presentation: thinking, Markdown, LaTeX, HTML and fancy signs."""

import html
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from itertools import groupby

from icl_harness.replies.thinking import split_thinking

# What is left of `\boxed{…}` and answer tags, of arrows, and of a bullet that may be a sign.
ANSWER_START, ANSWER_END, ARROW, DASH = "\ue000", "\ue001", "→", "\ue002"

_LINE_END = re.compile(r"\r\n|\r|\n")

# LaTeX rows that go on with the term of the row before.
_CONTINUED_ROWS = re.compile(
    r"(?:\\\\\s*&\s*\\q?quad(?:(?!\\\\|arrow|\\to\b)[^=\n])*+(?=\\\\|\n|$))+"
)
_ITEM = re.compile(r"(\s*+)(?:[-*•]\s+|\d+[.)]\s+)?[*`]*+(\d+)[*`]*+,?\s*+")
_LIST_ITEMS = re.compile(r"[-\d\s,;]*+(?:\]\W*)?")

_SIGNS = str.maketrans(
    {
        **dict.fromkeys("−–‐‑‒﹣", "-"),
        **dict.fromkeys("×·⋅∗✕", "*"),
        **dict.fromkeys("÷∕⁄", "/"),
        **dict.fromkeys("⟶⇒⟹↦➔➜➡⇨↝⇝", ARROW),
        **dict.fromkeys("’‘", "'"),
        **dict.fromkeys("∅ε", "[]"),
        **dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹", "^"),
        **dict.fromkeys("\u200b\u200c\u200d\ufeff\ufe0f" + ANSWER_START + ANSWER_END + DASH, ""),
        "≡": "=",
        "、": ",",
    }
)
_LATEX_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}(?:\{[lcr|@{} ]+\})?|\\[a-zA-Z]+|\\.|_\{|[{}]")
_LATEX_SIGNS = {
    **dict.fromkeys(["times", "cdot", "ast"], " * "),
    **dict.fromkeys(["to", "rightarrow", "Rightarrow", "longrightarrow", "Longrightarrow"], ARROW),
    **dict.fromkeys(["implies", "mapsto", "leadsto", "xrightarrow"], ARROW),
    **dict.fromkeys(["dots", "ldots", "cdots", "vdots"], "..."),
    **dict.fromkeys(["emptyset", "varnothing", "epsilon", "varepsilon"], "[]"),
    **dict.fromkeys(["approx", "neq", "ne", "therefore", "checkmark", "hline"], " | "),
    **dict.fromkeys(["quad", "qquad", ";", ":", ",", " ", "(", ")", "[", "]"], " "),
    **{sign: sign for sign in "{}_*+-=.#%"},
    "div": " / ",
    "equiv": "=",
    "\\": "\n",
}
_LATEX_STYLE = re.compile(
    r"(text|math|operator|display|big|Big|bold|under|over|begin|end)\w*\W*.*|left|right|bm|mbox|emph|!"
)
_LATEX_FRACTIONS = ("frac", "dfrac", "tfrac")
_LATEX_NOTES = (
    "tag",
    "label",
    "color",
    "textcolor",
    "xrightarrow",
    "overset",
    "stackrel",
    "hspace",
)

_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\x1b\[[\d;]*m", ""),  # a terminal's colours
        (r"<(?:final[_ ]?)?answer>|<\|begin_of_box\|>", ANSWER_START),
        (r"</(?:final[_ ]?)?answer>|<\|end_of_box\|>", ANSWER_END),
        (r"<br\s?/?>", "\n"),
        (r"</?(?:b|i|u|p|em|strong|code|pre|span|div|li|ul|ol|sub|tt)(?: [^<>]{0,200})?>", ""),
        (r"^\s*(?:```|~~~)[a-z]*\s*$", ""),
        (r"(?<=[\d)])\*\*(?=[\d(])|(?<=[\d)]) \*\* (?=[\d(])", "^"),
        (r"\*\*|__|[`$]|(?<!&)&(?!&)", ""),
        (r"(?<![\w)*])([*_])(?=[^\s*_])([^*_]{1,200})(?<=\S)\1(?![\w(])", r"\2"),
        (r"[-=~]{1,2}>", ARROW),
        (r"<-+|//|(?<=\s)--(?=\s)", "—"),
        (r"(?<=answer) - ", ": "),
    ]
]
_NUMBERED = re.compile(r"\b((?:step|line|rule|case|example)s?) ?#?\d+\b(?: -(?= ))?", re.IGNORECASE)
_ROW_NUMBER = re.compile(r"^\s*\|\s*\d{1,4}\s*\|")
_LINE_OPENING = re.compile(
    r"(?:\s*(?:>|#+\s|[*+•◦▪]\s|(?P<dash>-)\s|(?:\d{1,4}|[a-z])[.)]\s+(?=\S)"
    r"|[(\[]\d{1,3}[)\]]\s+(?=[\w(=→]))){0,6}"
)


def split_lines(text: str) -> list[str]:
    """Lines as a verdict numbers them."""
    return _LINE_END.split(text) if "\r" in text else text.split("\n")


def visible_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines outside thinking blocks, with their numbers in the whole reply."""
    text = split_thinking(text).text
    if "quad" in text:
        text = _CONTINUED_ROWS.sub(_as_one_row, text)
    return enumerate(split_lines(text), 1)


def _as_one_row(rows: re.Match[str]) -> str:
    """The lines that the rows leave stay, empty, so that later ones keep their numbers."""
    return " " + " ".join(rows[0].replace("\\\\", " ").split()) + _line_ends_of(rows[0])


def with_lists_joined(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A list that is spread over lines, an item on each, as one line."""
    held: list[tuple[int, str]] = []
    for number, line in lines:
        if held and _LIST_ITEMS.fullmatch(line):
            held.append((number, line))
            if "]" not in line:
                continue
            yield held[0][0], " ".join(text for _, text in held)
            held = []
            continue
        yield from held
        held = [(number, line)] if line.rstrip().endswith("[") and "\\[" not in line else []
        if not held:
            yield number, line
    yield from held


def with_items_joined(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Numbers with a line each, as one line. Those of a drawing differ in indent."""

    def indent_of_item(line: tuple[int, str]) -> int | None:
        item = _ITEM.fullmatch(line[1])
        return len(item[1]) if item else None

    for indent, group in groupby(lines, indent_of_item):
        run = list(group)
        if indent is None or len(run) == 1:
            yield from run
        else:
            yield run[0][0], " ".join(_ITEM.sub(r"\2", text) for _, text in run)


def _line_ends_of(text: str) -> str:
    return "\n" * len(_LINE_END.findall(text))


def plain_rows(line: str, keywords: Container[str] = ()) -> list[str]:
    """A line as plain text. LaTeX and HTML can put several rows on it."""
    if "&" in line:
        line = html.unescape(line)
    if not line.isascii():
        line = unicodedata.normalize("NFKC", line.translate(_SIGNS))
    line = line.replace("{,}", ",")
    if "\\" in line or "_{" in line:
        line = _without_latex(re.sub(r"(?<=\d)\\,(?=\d{3}(?!\d))", ",", line))
    for pattern, replacement in _REWRITES:
        line = pattern.sub(replacement, line)
    line = _NUMBERED.sub(lambda label: label[0] if label[1] in keywords else f"{label[1]} ", line)
    if line.lstrip().startswith("|") and line.rstrip().endswith("|"):  # a table: a row a cell
        line = _ROW_NUMBER.sub("", line).replace("|", "\n")
    return [_without_opening(row) for row in line.split("\n")]


def _without_opening(row: str) -> str:
    opening = _LINE_OPENING.match(row)
    assert opening is not None
    return (DASH if opening["dash"] else "") + row[opening.end() :]


def _without_latex(line: str) -> str:
    text: list[str] = []
    # For each open brace: what its end leaves behind, or where to cut if the group is only a note.
    groups: list[str | int] = []
    command, position = "", 0
    for token in _LATEX_TOKEN.finditer(line):
        between, position = line[position : token.start()], token.end()
        previous, command = "" if between.strip() else command, ""
        text.append(between)
        if token[0] == "}":
            end = groups.pop() if groups else ""
            if isinstance(end, int):
                del text[end:]
            else:
                text.append(end)
            command = "denominator" if end == ")/" else "}"
        elif token[0] in ("{", "_{"):
            start, end = _latex_group(token[0], previous, len(text))
            text.append(start)
            groups.append(end)
        else:
            command = token[0][1:]
            is_known = command in (*_LATEX_FRACTIONS, *_LATEX_NOTES, "boxed", "fbox")
            unknown = "" if is_known or _LATEX_STYLE.fullmatch(command) else " ^ "
            text.append(_LATEX_SIGNS.get(command, unknown))
    return "".join([*text, line[position:]]).replace("~", " ")


def _latex_group(brace: str, command: str, position: int) -> tuple[str, str | int]:
    if brace == "_{":  # a subscript, or the label under a brace
        return ("", position) if command == "}" else ("_", "")
    if command in _LATEX_NOTES:
        return "", position
    if command in _LATEX_FRACTIONS:
        return "((", ")/"
    if command == "denominator":
        return "(", "))"
    return (ANSWER_START, ANSWER_END) if command in ("boxed", "fbox") else ("", "")


def plain_term(text: str) -> str:
    """A term that someone typed or pasted, with ordinary signs and no closing `=`."""
    return unicodedata.normalize("NFKC", text.translate(_SIGNS)).strip().removesuffix("=")
