"""Markdown tables, whose headings say what their cells claim."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from icl_harness.reading.dialects import Dialect
from icl_harness.reading.markup import is_table_row

_RULE = re.compile(r"[-|:\s]*+")
_NAME = re.compile(r"(?<![\w'\"])[A-Za-z_]\w*+(?![(\w])")
_CALL = re.compile(r"\w+[(\[].*[)\]]")
_OPERATION = re.compile(r"\w ?(?:[+*/%]|//| - ) ?\w")
_RETURNED = re.compile(r"returns?|returned|return value", re.IGNORECASE)
_RESULT = re.compile(r"results?|value|output", re.IGNORECASE)
_NODE = re.compile(r"node|root|subtree(?: root)?", re.IGNORECASE)
_LONGEST_HEADING, _MOST_COLUMNS = 100, 20


class Tables:
    def __init__(self, dialect: Dialect) -> None:
        self.function, self.variables = dialect.function_word, dialect.notation.variables
        self.parameters = [*map(dialect.notation.variable_name, dialect.function.parameters)]

    def read(self, numbered: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        """Under the headings `n` and `fib(n)`, the cells 5 and 8 become `fib(5) = 8`."""
        headings: list[str] = []
        above: list[str] = []
        for number, text in numbered:
            if "|" not in text:
                headings = above = []
                yield number, text
                continue
            cells = (
                [cell.strip(" `*$") for cell in text.split("|")[1:-1]] if is_table_row(text) else []
            )
            if not 0 < len(cells) <= _MOST_COLUMNS:
                headings = above = []
            elif _RULE.fullmatch(text):
                headings = [heading[:_LONGEST_HEADING] for heading in above]
                continue
            elif (
                len(cells) == len(headings)
                and self._is_call(cells[0])
                and headings[0] in _NAME.findall(cells[0])
            ):
                # The table lies on its side: `n` heads the first row, and `fib(n)` this one.
                calls = [self._call_under(cells[0], {headings[0]: given}) for given in headings[1:]]
                text = f"| {' | '.join(map('{} = {}'.format, calls, cells[1:]))} |"
            elif len(cells) == len(headings):
                named = dict(zip(headings, cells, strict=True))
                calls = [self._call_under(heading, named) for heading in headings]
                said = (
                    f"{call} = {cell}" if call and cell and cell[0] != "=" else cell
                    for call, cell in zip(calls, cells, strict=True)
                    if cell not in calls
                )
                text = f"| {' | '.join(said)} |"
            else:
                above = cells
            yield number, text

    def _call_under(self, heading: str, named: dict[str, str]) -> str | None:
        """The call, or the variable, whose value the column holds."""
        if heading in self.variables and not _RESULT.fullmatch(heading):
            return heading
        if _CALL.fullmatch(heading) or _OPERATION.search(heading):
            # A variable in a later column may hold what this operation then makes of it.
            later = [] if self._is_call(heading) else [*dropwhile(heading.__ne__, named)]
            known = {
                n: cell for n, cell in named.items() if not (n in later and n in self.variables)
            }
            call = _NAME.sub(lambda name: known.get(name[0], name[0]), heading)
            return call if call != heading else None
        is_returned = _RETURNED.fullmatch(heading) or heading.lower() == self.function.lower()
        if not self.function or not (is_returned or _RESULT.fullmatch(heading)):
            return None
        others = {name: cell for name, cell in named.items() if name != heading}
        if calls := [cell for cell in others.values() if self._is_call(cell)]:
            return calls[0]
        given = [f"{name}={others[name]}" for name in self.parameters if name in others]
        nodes = [f"node {cell}" for name, cell in others.items() if _NODE.fullmatch(name)]
        arguments = ", ".join(nodes[:1] or given)
        return f"{self.function}({arguments})" if is_returned and arguments else None

    def _is_call(self, cell: str) -> bool:
        return cell.startswith(self.function) and bool(_CALL.fullmatch(cell))
