"""Other ways to write arithmetic, which both dialects know."""

import re

from icl_harness.reading import english

_GROUPED = re.compile(r",\d\d\d")
_THOUSANDS = re.compile(r"(?<![\d.,])\d++(?:,\d\d(?!\d))*+(?:,\d{3,})+")  # however badly grouped
# Where a comma also parts items, thousands stand outside brackets, or beside an operator.
_THOUSANDS_AMONG_ITEMS = re.compile(
    r"(?P<opens>[(\[{])|(?P<closes>[)\]}])"
    r"|(?P<before>[-+*/] )?(?<![\w.,])(?P<number>[1-9]\d?\d?(?:,\d{3})++)(?!,?\d)"
    r"(?=(?P<after> [-+*/])?)"
)
# Each has a piece of text that it needs, which is far quicker to look for.
_SIGNS = [
    (needed, re.compile(pattern), replacement)
    for needed, pattern, replacement in [
        ("+", r"\+(?=\d)(?:(?<=^.)|(?<=[-+*/=(:→].)|(?<=[-+*/=(:→] .))", ""),  # `+5`
        ("x", r"x(?:(?<=[\d)]x)|(?<=[\d)] x)) ?(?=[-\d(])", " * "),
        ("(", r"\((?<=[\d)]\()(?<![A-Za-z_]\d\()(?=[-+\d(])", " * ("),  # `2(3 + 4)`
        ("_10", r"_10(?<=\d_10)\b", ""),
        ("!", r"(?<=\d)!(?= ?[-+*/)]| =|\d)|(?<=[-+*/] \d)!(?!=)|(?<=[-+*/] \d\d)!(?!=)", "@"),
    ]
]


def with_arithmetic_signs(text: str) -> str:
    for needed, pattern, replacement in _SIGNS:
        if needed in text:
            text = pattern.sub(replacement, text)
    return english.with_operators(text)


def without_thousands(text: str) -> str:
    if not _GROUPED.search(text):
        return text
    return _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)


def without_thousands_among_items(text: str) -> str:
    depth = 0

    def ungrouped(found: re.Match[str]) -> str:
        nonlocal depth
        depth += bool(found["opens"]) - bool(found["closes"])
        is_one_number = found["number"] and (depth <= 0 or found["before"] or found["after"])
        return found[0].replace(",", "") if is_one_number else found[0]

    return _THOUSANDS_AMONG_ITEMS.sub(ungrouped, text) if _GROUPED.search(text) else text
