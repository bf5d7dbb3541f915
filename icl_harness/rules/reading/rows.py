"""A reply as plain rows, in which each equation stands whole on one row."""

import re
from collections.abc import Iterator

from icl_harness.reading.markup import ANSWER_END, ANSWER_START, ARROW, DASH, plain_rows
from icl_harness.rules.reading.items import NAME, STOP, Group, to_items, tokens_of, words_of
from icl_harness.rules.reading.lexicon import Lexicon
from icl_harness.rules.reading.matches import flattened
from icl_harness.rules.reading.wording import FILLERS

_SIGN = re.compile(rf"(?<![<>=!/])(?::?:)?=(?![=?])|{ARROW}|->")
_NEXT_CELL = STOP * 2
_LONGEST_ROW = 2_000  # that is still added to
_LONGEST_GUARDED = 300

_LATEX = {"max": " max ", "min": " min ", "lor": "∨", "vee": "∨", "land": "∧", "wedge": "∧"}
_LATEX |= {"neg": "¬", "lnot": "¬", "langle": "⟨", "rangle": "⟩", "ell": "l", "forall": "∀"}
_LATEX |= {"alpha": "α", "beta": "β", "gamma": "γ", "sigma": "σ", "tau": "τ", "omega": "ω"}
_LATEX |= dict.fromkeys(["oplus", "circ", "frown", "smallfrown", "parallel", "Vert", "|"], "++")
_COMMENT = re.compile(r"\(\*\s(.*?)\*\)|(?:^|\s)(?:--|//)\s(.*)|(?<=\S)\s+#\s(.*)")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (f"[{DASH}{ANSWER_START}{ANSWER_END}]", " "),
        (r"\"\"|“”|(?<!\w)''", "[]"),
        (r"[\"“”]", " "),
        (r"\b(?:Nat|Z|List)\.(?=\w)|%(?:Z|nat)\b", ""),
        (r",? followed by (?=\w+[(\[]|\w\b)", " ++ "),
        (r"\b([ie])\.([eg])\.", r"\1\2"),
        (r"(?<=\w)[*+](?=[\s)\]])", "^"),  # `X1*` repeats a symbol, and joins nothing
        (r"(?:\s\s|(?<=[)\]])\s)\(\d{1,2}\)\s*$", ""),  # an equation's number
    ]
]
_TYPE = r"(?:list\ )?\[?[A-Za-z_]+\]?"
_DECLARATION = re.compile(
    rf"""^(?:
        (?:Inductive\ {NAME}[^.=]{{0,80}}:=|(?:From\ \w+\ )?Require\ Import|Open\ Scope)
            [^.]{{0,600}}(?:\.[\w ][^.\n]{{0,80}})?\.$
        | Import\ \w+\.$
        | (?:data|type|inductive)\ [\w\ ']+(?:=|where|$).*(?:\n(?:\||=|deriving).*)*
        | (?P<typed>{NAME})\ ?::?\ ?{_TYPE}(?:\ ?{ARROW}\ ?{_TYPE})+$(?=\s*(?P=typed)\b)
    )""",
    re.MULTILINE | re.VERBOSE,
)
_CALL = r"(?P<call>\w+ ?[(\[][\w, ]+[)\]])\s*="
_CASE = rf"(?:if|when|for)\s+(?P<name>\w+)\s*==?\s*(?P<case>[^={ARROW}{STOP}]+?)"
_GUARDED = (
    re.compile(rf"(?:{_CALL})?(?P<result>[^={ARROW}]+?)[,\s]+{_CASE}[\s,;{STOP}]*", re.IGNORECASE),
    re.compile(rf"[^=]*?\b{_CASE}(?:[,:]|\sthen)+\s+{_CALL}(?P<result>.*)", re.IGNORECASE),
)


def rule_rows(text: str, lexicon: Lexicon) -> list[str]:
    """A row that starts with `STOP` is a comment in code, or starts with inline code."""
    plain = "\n".join(row for line in text.split("\n") for row in _plain(line, text, lexicon))
    code = flattened(_DECLARATION.sub("", plain), lexicon.entry)
    rows = re.sub(r"(?m)(?<=[^\s.])[.!](?=\s|$)| \.$", f" {STOP}", code).split("\n")
    return _joined([_from_table(row, lexicon) for row in _without_guards(rows, lexicon)], lexicon)


def _plain(line: str, reply: str, lexicon: Lexicon) -> Iterator[str]:
    def variable(tag: re.Match[str]) -> str:
        """`<the rest>` is a variable, and so is `<b>` in a reply that does not close it."""
        is_html = tag[1] == "br" or f"</{tag[1]}>" in reply
        return tag[0] if is_html else f" {tag[1].replace(' ', '_')} "

    def inline_code(span: re.Match[str]) -> str:
        return f" {STOP} {span[1]} {STOP} " if _SIGN.search(span[1]) else span[0]

    if line.lstrip().startswith(('{"', '["')):  # JSON
        line = STOP.join(re.findall(r'"([^"]*)"', line))
    comments = [text for found in _COMMENT.findall(line) for text in found if text.strip()]
    line = _COMMENT.sub("", line)
    line = re.sub(r"\\(\||[a-zA-Z]+)", lambda found: _LATEX.get(found[1], found[0]), line)
    line = re.sub(r"`+([^`]*)`+", inline_code, line)
    line = re.sub(rf"<({NAME}(?: [a-z]+){{0,3}})>", variable, line)
    if table_row := re.fullmatch(r"\s*\|(.*)\|\s*", line):
        line = table_row[1].replace("|", _NEXT_CELL)
    for row in plain_rows(line, lexicon.functions):
        for pattern, replacement in _REWRITES:
            row = pattern.sub(replacement, row)
        yield row.replace(_NEXT_CELL, f" {STOP} ").strip() if _SIGN.search(row) else row.strip()
    yield from (f"{STOP} {comment.strip()}" for comment in comments)


def _without_guards(rows: list[str], lexicon: Lexicon) -> list[str]:
    """`f(n) = X1 p if n = X0 p` is `f(X0 p) = X1 p`. Later cases may leave out `f(n) =`."""
    done: list[str] = []
    call, opening = "", -1
    for row in rows:
        if alone := re.fullmatch(rf"{_CALL}\s*", row):
            call, opening = alone["call"], len(done)
        forms = _GUARDED if len(row) < _LONGEST_GUARDED else ()
        found = next(filter(None, (form.fullmatch(row) for form in forms)), None)
        if found and (call := found["call"] or call) and not lexicon.is_variable(found["case"]):
            name, case = re.compile(rf"\b{found['name']}\b"), f"({found['case']})"
            if name.search(call):
                result = found["result"]
                result = result if name.search(case) else case.join(name.split(result))
                row = f"{case.join(name.split(call))} = {result}"
                if opening >= 0:
                    done[opening] = ""
        done.append(row)
    return done


def _from_table(row: str, lexicon: Lexicon) -> str:
    """The first cell that holds a term, and the one after it, are the sides of an equation."""
    cells = row.split(_NEXT_CELL)
    for index, cell in enumerate(cells[:-1]):
        items = to_items(cell)
        is_call = len(items) == 2 and isinstance(items[1], Group) and items[1].glued
        has_constructor = any(map(lexicon.is_constructor, tokens_of(items)))
        if is_call or (has_constructor and not FILLERS & {*cell.lower().split()}):
            cells[index : index + 2] = [f"{cell} = {cells[index + 1]}"]
            break
    return STOP.join(cells)


def _joined(rows: list[str], lexicon: Lexicon) -> list[str]:
    """Put together an equation that runs over several rows."""
    done: list[str] = []
    for row, after in zip(rows, [*rows[1:], ""], strict=True):
        last = done[-1] if done and len(done[-1]) < _LONGEST_ROW else ""
        begins_another = _SIGN.match(after) or _SIGN.search(row) or row.endswith(":")
        if last and (_SIGN.match(row) or (not begins_another and _goes_on(last, row, lexicon))):
            done[-1] = f"{last} {row}"
        else:
            done.append(row)
    return done


def _goes_on(equation: str, row: str, lexicon: Lexicon) -> bool:
    if not _SIGN.search(equation) or equation.endswith(STOP) or not re.search(r"[\w\[]", row):
        return False
    if re.match(r"(?:with|then|and then|followed by|plus)\b", row):
        return True
    seen = set(re.findall(r"\w+", equation))
    is_formal = [word in seen or lexicon.knows(word) for word in words_of(to_items(row))]
    return all(is_formal) or (equation.endswith(("=", "+", "::", ARROW)) and is_formal[0])
