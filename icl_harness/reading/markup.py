"""Taking away what is only presentation: Markdown, LaTeX, HTML and fancy signs."""

import html
import json
import re
import unicodedata
from collections.abc import Container, Iterator
from itertools import islice

# What is left of `\boxed{…}` and answer tags, of arrows, and of a bullet that may be a sign.
ANSWER_START, ANSWER_END, ARROW, DASH = "\ue000", "\ue001", "→", "\ue002"
CELL = "\ue003"  # between two cells of a table that hold terms

_POWER = "\ue004"
_FIRST_STAND_IN, _MOST_HIDDEN = 0xF0000, 0x1FFFF  # two planes of characters for private use
_MARKUP_OF_TOKENS = re.compile(
    r"\*\*(?:(?! )|(?<! ..))|\.\.\.|==|->|<-|=>|\^|= .* = |//(?<=  //)|\+\d|,\d\d\d|\((?<=[\d)]\()"
)
_LINE_END = re.compile(r"\r\n|\r|\n")

# LaTeX rows that go on with the term of the row before.
_CONTINUED_ROWS = re.compile(
    r"(?:\\\\\s*&\s*\\q?quad(?:(?!\\\\|arrow|\\to\b)[^=\n])*+(?=\\\\|\n|$))+"
)

_SIGNS = str.maketrans(
    {
        **dict.fromkeys("−–‐‑‒﹣", "-"),
        **dict.fromkeys("×·⋅∗✕", "*"),
        **dict.fromkeys("÷∕⁄", "/"),
        **dict.fromkeys("⟶⇒⟹↦➔➜➡⇨↝⇝", ARROW),
        **dict.fromkeys("’‘", "'"),
        **dict.fromkeys("“”", '"'),
        **dict.fromkeys("∅ε", "[]"),
        **dict.fromkeys(
            "\u200b\u200c\u200d\ufeff\ufe0f" + ANSWER_START + ANSWER_END + DASH + CELL, ""
        ),
        "≡": "=",
        "、": ",",
    }
)
_SUPERSCRIPT, _SUBSCRIPT = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ]+"), re.compile("[₀₁₂₃₄₅₆₇₈₉]+")
_LATEX_TOKEN = re.compile(
    r"\\(?:begin|end)\{\w+\*?\}(?:\{[lcr|@{} ]+\})?|\\[a-zA-Z]+|\\.|[_^]\{|[{}]"
)
_LATEX_SIGNS = {
    **dict.fromkeys(["times", "cdot", "ast"], " * "),
    **dict.fromkeys(["to", "rightarrow", "Rightarrow", "longrightarrow", "Longrightarrow"], ARROW),
    **dict.fromkeys(["implies", "mapsto", "leadsto", "xrightarrow"], ARROW),
    **dict.fromkeys(["dots", "ldots", "cdots", "vdots"], "..."),
    **dict.fromkeys(["emptyset", "varnothing", "epsilon", "varepsilon"], "[]"),
    **dict.fromkeys(["approx", "neq", "ne", "therefore", "checkmark", "hline"], " | "),
    **dict.fromkeys([";", ":", ",", " ", "(", ")", "[", "]"], " "),
    **{sign: sign for sign in "{}_*+-=.#%$"},
    **dict.fromkeys(["quad", "qquad"], "   "),
    **dict.fromkeys(["bmod", "mod"], " mod "),
    "div": " / ",
    "pm": "±",
    "infty": "inf",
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

# Each has the characters that it needs, which are far quicker to look for.
_REWRITES = [
    (frozenset(needed), re.compile(pattern, re.IGNORECASE), replacement)
    for needed, pattern, replacement in [
        ("\x1b", r"\x1b\[[\d;]*m", ""),  # a terminal's colours
        ("<", r"<(?:final[_ ]?)?answer>|<\|begin_of_box\|>", ANSWER_START),
        ("<", r"</(?:final[_ ]?)?answer>|<\|end_of_box\|>", ANSWER_END),
        ("[", r"\[ANSWER\]", ANSWER_START),
        ("/", r"\[/ANSWER\]", ANSWER_END),
        ("<", r"<\|[^|<>]{1,40}\|>|</s>|<eos>|<end_of_turn>", ""),  # a model's end token
        ("<", r"^\s*<<<(\w+)>>>", r"\1:"),
        ("#", r"^#### (?=[-\d])(?!\d+[.)] )", "answer: "),
        ("<", r"<br\s?/?>", "\n"),
        ("<", r"</?(?:b|i|u|p|em|strong|code|pre|span|div|li|ul|ol|sub|tt)(?: [^<>]{0,200})?>", ""),
        ("`~", r"^\s*(?:```|~~~)[a-z]*\s*$", ""),
        ("*", r"(?<=[\d)])\*\*(?=[\d(])|(?<=[\w)\]]) \*\* (?=[-\w(])", _POWER),
        ("$", r"(?<=\S)\$ \$(?=\S)", "   "),  # two formulas, side by side
        ("*_`$", r"\*\*|__|[`$]", ""),
        ("&", r"^\s*&(?!&)|(?<!&)& ?(?==)|(?<==) ?&(?!&)", " "),  # LaTeX aligns rows with it
        ("*_", r"(?<![\w)*])([*_])(?=[^\s*_])([^*_]{1,200})(?<=\S)\1(?![\w(])", r"\2"),
        (">", r"[-=~]{1,2}>", ARROW),
        ("<", r"^<-+", "←"),
        ("<", r"<-+(?!\d)", "—"),
        ("/", r"//(?<=  //)", "—"),
        ("-", r"-(?<=\s-)-(?=\s)", "—"),
        ("-", r"-(?<=answer -) ", ": "),
        ("-", r"(?<=\w) - (?=(?:the|because|since|it) )", " — "),
    ]
]
_NEEDED = frozenset[str]().union(*(needed for needed, _, _ in _REWRITES))
_SHORT_FRACTION = re.compile(r"(\\[dt]?frac) ?(\d) ?(\d)")
_NUMBERED = re.compile(
    r"\b((?:step|line|rule|case|example|iteration)s?) ?#?\d+\b(?: -(?= ))?", re.IGNORECASE
)
_NUMBERED_HINT = re.compile(r"(?:tep|ine|ule|ase|ple|ion|TEP)s? ?#?\d")
_NUMBERED_ITEM = re.compile(r"^[ #]*+(\**\d{1,4}\**)[.)]\** ++(?P<sentence>[A-Z])?", re.MULTILINE)
_BEFORE_STEP = re.compile(r"(?:[-*•] |\d{1,4}[.)] )?[`*$ ]{0,5}(?== )")
_JSON_ANSWER = re.compile(r'"(?:final[_ ]?)?answer": *', re.IGNORECASE)
_JSON_RESULT = re.compile(r'"(?:result|output)": *', re.IGNORECASE)
_ROW_NUMBER = re.compile(r"^\s*\|\s*\d{1,4}\s*\|")
_TERM_AND_VALUE = re.compile(r"(?<=[\d)\]]) ?\|(?=[^|=:]*+\|\s*$)")  # the last two cells
_LINE_OPENING = re.compile(
    r"(?:\s*(?:>|#+\s|[*+•◦▪]\s|(?P<dash>-)\s|(?:\d{1,4}|[a-z])[.)]\s+(?=\S)"
    r"|[(\[]\d{1,3}[)\]]\s+(?=[\w(=→]))){0,6}"
)


def split_lines(text: str) -> list[str]:
    """Lines as a verdict numbers them."""
    return _LINE_END.split(text) if "\r" in text else text.split("\n")


def line_ends_of(text: str) -> str:
    """What stays of a text that is taken out, so that later lines keep their numbers."""
    return "\n" * len(_LINE_END.findall(text))


def is_table_row(text: str) -> bool:
    return "|" in text and text.lstrip()[0] == text.rstrip()[-1] == "|"


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    if "quad" in text:
        text = _CONTINUED_ROWS.sub(_as_one_row, text)
    return enumerate(split_lines(text), 1)


def numbered_parts(text: str) -> Iterator[tuple[int, str]]:
    """Its lines. But with no other item of a list, "13. That is…" is a value and a sentence."""
    items = list(islice(_NUMBERED_ITEM.finditer(text), 2))
    lone = items[0] if len(items) == 1 and items[0]["sentence"] and items[0][1] != "1" else None
    for number, line in numbered_lines(text):
        if lone and line.startswith(lone[0]):
            yield from ((number, lone[1]), (number, line[lone.start("sentence") - lone.start() :]))
        else:
            yield number, line


def with_json_answer_tagged(text: str, *, keeps_quotes: bool) -> str:
    """`{"answer": 10}` is `<answer>10</answer>`. So is `"10"`, unless an answer may be a string."""
    if '":' not in text:
        return text
    results = [*_JSON_RESULT.finditer(text)]  # several are those of steps
    key = next(reversed([*_JSON_ANSWER.finditer(text)] or results * (len(results) == 1)), None)
    try:
        value, end = json.JSONDecoder().raw_decode(text, key.end()) if key else (None, 0)
    except (ValueError, RecursionError):
        return text
    if key is None:
        return text
    written = text[key.end() : end]
    if isinstance(value, str) and not (keeps_quotes and value[:1] + value[-1:] != "''"):
        written = " ".join(split_lines(value))
    return f"{text[: key.start()]}<br><answer>{written}</answer><br>{text[end:]}"


def _as_one_row(rows: re.Match[str]) -> str:
    return " " + " ".join(rows[0].replace("\\\\", " ").split()) + line_ends_of(rows[0])


def plain_rows(line: str, keywords: Container[str] = ()) -> list[str]:
    """A line as plain text. LaTeX and HTML can put several rows on it."""
    if "&" in line:
        line = html.unescape(line)
    if not line.isascii():
        line = _SUBSCRIPT.sub(r"_\g<0>", _SUPERSCRIPT.sub(r"^\g<0>", line))
        line = unicodedata.normalize("NFKC", line.translate(_SIGNS)).replace("−", "-")
    line = line.replace("{,}", ",")
    if "\\" in line or "_{" in line or "^{" in line:
        line = _SHORT_FRACTION.sub(r"\1{\2}{\3}", line)
        line = _without_latex(re.sub(r"(?<=\d)\\,(?=\d{3}(?!\d))", ",", line))
    present = {sign for sign in _NEEDED if sign in line}
    for needed, pattern, replacement in _REWRITES if present else ():
        if not needed.isdisjoint(present):
            line = pattern.sub(replacement, line)
    line = line.replace(_POWER, " ** " if "**" in keywords else "^")
    line = line if "//" in keywords else line.replace("//", "—")
    if _NUMBERED_HINT.search(line):
        line = _NUMBERED.sub(
            lambda label: label[0] if label[1] in keywords else f"{label[1]} ", line
        )
    if is_table_row(line):  # a row a cell
        line = _TERM_AND_VALUE.sub(CELL, _ROW_NUMBER.sub("|", line)).replace("|", "\n")
    return [_without_opening(row) for row in line.split("\n")]


def bare_step(line: str) -> str | None:
    """`= TERM`, if the line is that with at most a bullet and emphasis. This is quick."""
    if line[:2] == "= ":
        return line
    opening = _BEFORE_STEP.match(line)
    return opening and line[opening.end() :].rstrip("`*$ ")


def has_markup(row: str) -> bool:
    """Whether a row of the task's own tokens may mean something other than it does to a parser."""
    return bool(_MARKUP_OF_TOKENS.search(row)) or _without_opening(row) != row


def with_strings_hidden(line: str, strings: re.Pattern[str] | None) -> tuple[str, dict[int, str]]:
    """Nothing inside a string is markup. `str.translate` puts the strings back."""
    hidden: dict[int, str] = {}

    def hide(string: re.Match[str]) -> str:
        hidden[code := _FIRST_STAND_IN + len(hidden)] = string[0]
        return chr(code)

    has_quote = "'" in line or '"' in line
    return strings.sub(hide, line, _MOST_HIDDEN) if strings and has_quote else line, hidden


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
        elif token[0] in ("{", "_{", "^{"):
            start, end = _latex_group(token[0], previous, len(text))
            text.append(start)
            groups.append(end)
        else:
            command = token[0][1:]
            is_known = command in (*_LATEX_FRACTIONS, *_LATEX_NOTES, "boxed", "fbox")
            unknown = "" if is_known or _LATEX_STYLE.fullmatch(command) else " @ "
            text.append(_LATEX_SIGNS.get(command, unknown))
    return re.sub("~|(?<!&)&(?!&)", " ", "".join([*text, line[position:]]))


def _latex_group(brace: str, command: str, position: int) -> tuple[str, str | int]:
    if brace == "_{":  # a subscript, or the label under a brace
        return ("", position) if command == "}" else ("_", "")
    if brace == "^{":
        return "^(", ")"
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
