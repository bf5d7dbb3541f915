"""A table of text, and its CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby, starmap

_NUMBER = re.compile(r"[+-]?\d{1,3}(,?\d{3})*(\.\d+)?%?")
_BOUND = r"[+-]?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?%?"
# The ways in which a table writes an interval. The first may follow the estimate itself.
_INTERVALS = [
    re.compile(form.replace("N", _BOUND))
    for form in (
        r"(?:×?(?P<estimate>N) )?[\[(](?P<low>N)(?:, | to )(?P<high>N)[\])]",
        r"(?P<low>N) to (?P<high>N)",
        r"(?P<low>N) or more",
        r"(?P<high>N) or less",
        r"only (?=(?P<low>N))(?P<high>N)",
    )
]
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_LATEX_LETTERS, _LATEX_LINES = 36, 36  # the most on a line of a cell, and on a page
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after `\\`, these would be read as its argument
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


@dataclass(frozen=True)
class Table:
    name: str  # of its file, when tables are saved
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    labels: int = 1  # how many columns, from the left, are words; the rest are numbers
    groups: Sequence[str] = ()  # a heading above each column's own; equal neighbours are merged
    folded: bool = False  # on a page, even if it is short

    def spans(self, first: int = 0) -> list[tuple[str, int]]:
        """Each group from this column on, with its number of columns."""
        return [(group, len(list(columns))) for group, columns in groupby(self.groups[first:])]

    def name_of(self, row: Sequence[str]) -> str:
        """Its labels in one line."""
        labels = zip(self.header[: self.labels], row, strict=False)
        return ", ".join(f"{heading}: {text}" for heading, text in labels if text != "–")

    @property
    def full_header(self) -> list[str]:
        groups = self.groups or [""] * len(self.header)
        return [f"{group} {own}".strip() for group, own in zip(groups, self.header, strict=True)]


def to_csv(table: Table) -> str:
    def inert(text: str) -> str:
        if _NUMBER.fullmatch(text):
            number = text.replace(",", "")
            # A program reads a share as a number, and a percentage as text.
            return f"{Decimal(number[:-1]).scaleb(-2):f}" if text.endswith("%") else number
        is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
        return "" if text == "–" else "'" * is_formula + _CONTROL.sub(" ", text)

    columns: list[Sequence[str]] = []
    for place, column in enumerate(zip(table.full_header, *table.rows, strict=True)):
        columns += [column] if place < table.labels else _with_bounds_apart(column)
    file = io.StringIO()
    csv.writer(file).writerows(map(inert, row) for row in zip(*columns, strict=True))
    return file.getvalue()


def _with_bounds_apart(column: Sequence[str]) -> list[Sequence[str]]:
    """A column of intervals, under its heading, becomes a column of numbers for each bound."""
    heading, *texts = column
    matches = [next(filter(None, (form.fullmatch(t) for form in _INTERVALS)), None) for t in texts]
    if not (any(matches) or heading.lower().endswith("interval")):
        return [column]
    parts = [m.groupdict("") if m else {"estimate": t} for m, t in zip(matches, texts, strict=True)]
    estimates = [own.get("estimate", "") for own in parts]
    bounds = [[f"{heading} {end}", *(own.get(end, "") for own in parts)] for end in ("low", "high")]
    return [[heading, *estimates], *bounds] if set(estimates) - {"", "–"} else [*bounds]


def to_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_|<>&~$]|(?<=\])[(\[]", r"\\\g<0>", _CONTROL.sub(" ", text))

    rule = ["---" if n < table.labels else "---:" for n in range(len(table.header))]
    rows = [map(escaped, table.full_header), rule, *(map(escaped, row) for row in table.rows)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{escaped(table.caption)}\n"


def to_latex(table: Table) -> str:
    """Nothing runs off the page: long text wraps, wide tables shrink and long ones are split."""

    def escaped(text: str) -> str:
        return re.sub("-(?=-)", "-{}", _CONTROL.sub(" ", text).translate(_LATEX)).replace("–", "--")

    def entry(column: int, text: str) -> str:
        if column >= table.labels:
            return re.sub(r"-(?=\d)", "$-$", escaped(text))
        is_long = len(text) > _LATEX_LETTERS and " " in text
        return (
            rf"\parbox[t]{{18em}}{{\raggedright {escaped(text)}\strut}}"
            if is_long
            else escaped(text)
        )

    def line(row: Iterable[str]) -> str:
        return " & ".join(row) + r" \\"

    groups, rules, start = [], [], 1
    for group, span in table.spans():
        groups.append(rf"\multicolumn{{{span}}}{{c}}{{{escaped(group)}}}")
        rules += [rf"\cmidrule(lr){{{start}-{start + span - 1}}}"] * bool(group)
        start += span
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    longest = max((len(text) for row in table.rows for text in row), default=0)
    count = _LATEX_LINES // (1 + longest // _LATEX_LETTERS) or 1
    for first in range(0, len(table.rows) or 1, count):
        caption = "Continued." if first else escaped(table.caption)
        lines += [
            r"\begin{table}",
            r"\centering",
            r"\setlength{\tabcolsep}{4pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{('l' * table.labels).ljust(len(table.header), 'r')}}}",
            r"\toprule",
            *([line(groups), " ".join(rules)] if groups else []),
            line(map(escaped, table.header)),
            r"\midrule",
            *(line(starmap(entry, enumerate(row))) for row in table.rows[first : first + count]),
            r"\bottomrule",
            r"\end{tabular}}",
            *[rf"\caption{{{caption}}}"] * bool(caption),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


FORMATS = {"csv": to_csv, "md": to_markdown, "tex": to_latex}
