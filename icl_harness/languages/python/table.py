"""A table of programs as one task. A problem is written as a row's id and its call: `a7: f(3)`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from random import Random
from typing import Any

from icl_harness.calculus.notation import Memory, Notation
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.program import Program
from icl_harness.calculus.terms import Symbol, Term, subterms
from icl_harness.errors import InputError, validating
from icl_harness.languages.python import evaluation
from icl_harness.languages.python.machine import function_of
from icl_harness.languages.python.notation import PythonNotation
from icl_harness.languages.python.parser import TOKEN
from icl_harness.languages.python.rows import ProgramRow, RowProgram
from icl_harness.languages.python.table_examples import EXAMPLES
from icl_harness.languages.python.values import VALUE

AFTER_ID = ": "


def text_of(rows: Iterable[ProgramRow]) -> str:
    return "".join(row.model_dump_json(exclude_none=True) + "\n" for row in rows)


def rows_in(text: str) -> list[ProgramRow]:
    with validating(as_flags=False):
        return [ProgramRow.model_validate_json(line) for line in text.split("\n") if line]


class Table(Program):
    """A row's code is read and run only when the row is first needed."""

    def __init__(self, text: str) -> None:
        super().__init__({}, {}, None, True)
        vars(self)["rows"] = {row.id: RowProgram(row) for row in rows_in(text)}
        vars(self)["_owners"] = {}

    rows: Mapping[str, RowProgram]
    _owners: dict[Symbol, RowProgram]  # of the functions and classes of the rows that were used

    def row(self, name: str) -> RowProgram:
        if (found := self.rows.get(name)) is None:
            raise ParseError(f"no row has the id `{name[:40]}`")
        return self._used(found)

    def _used(self, row: RowProgram) -> RowProgram:
        self._owners.update((symbol, row) for symbol, _ in row.program.machine.callables.values())
        return row

    def owner(self, term: Term) -> RowProgram:
        """Any program will do for a term that has none of their functions and classes."""
        owners = (self._owners.get(part.symbol) for part in subterms(term))
        return next(filter(None, owners), _examples()[0])

    @cached_property
    def examples(self) -> list[RowProgram]:
        asked = {each.row.code.strip() for each in self.rows.values()}
        return [self._used(each) for each in _examples() if each.row.code.strip() not in asked]

    @cached_property
    def sorted_out(self) -> tuple[dict[int, list[str]], dict[str, str]]:
        """Every row is run. Gives the problems by depth, and why each other row is left out."""
        problems: dict[int, list[str]] = {}
        left_out: dict[str, str] = {}
        first: dict[object, str] = {}
        for name, each in self.rows.items():
            try:
                call = each.checked_call
                text = each.notation().show(call)
                if (original := first.setdefault((each.row.code, text), name)) != name:
                    raise InputError(f"it repeats the row {original}")
                depth = function_of(call).depth(call)
            except InputError as error:
                left_out[name] = str(error)
            else:
                problems.setdefault(depth, []).append(f"{name}{AFTER_ID}{text}")
        return dict(sorted(problems.items())), left_out


@cache
def _examples() -> list[RowProgram]:
    rows = (ProgramRow(id=f"example {n}", code=c, input=i) for n, (c, i) in enumerate(EXAMPLES, 1))
    return [RowProgram(row) for row in rows]


class TableNotation(Notation):
    """It prints and reads problems. `about` gives the notation of one problem's own program."""

    is_code = True

    def __init__(self, table: Table, *, is_permuted: bool = False) -> None:
        super().__init__({})
        self._table, self._is_permuted, self.token = table, is_permuted, TOKEN

    def _of(self, row: RowProgram) -> PythonNotation:
        return row.notation(is_permuted=self._is_permuted)

    def permuted(self) -> Notation:
        return TableNotation(self._table, is_permuted=True)

    def about(self, problem: Term) -> Notation:
        return self._of(self._table.owner(problem)).about(problem)

    def show(self, term: Term, memory: Memory | None = None, level: int = 0) -> str:
        owner = self._table.owner(term)
        text = self._of(owner).show(term, memory, level)
        return text if term.symbol.native is None else f"{owner.row.id}{AFTER_ID}{text}"

    def pose(self, problem: Term) -> str:
        own = self._of(self._table.owner(problem))
        parts = [f"```python\n{own.source}\n```", own.remark, own.show(problem)]
        return "\n".join(filter(None, parts))

    def parse(
        self, source: str | Sequence[str], sort: str = VALUE, names: Mapping[str, Term] = {}
    ) -> Term:
        """An id alone stands for its row's own call. With no id, it is a plain value."""
        text = source.strip() if isinstance(source, str) else " ".join(source)
        name, _, call = text.partition(AFTER_ID)
        if name in self._table.rows:
            row = self._table.row(name)
            return self._of(row).parse(call, sort, names) if call else row.call
        with suppress(ParseError):
            if (value := self._of(_examples()[0]).parse(text, sort, names)).is_value:
                return value
        raise ParseError("it does not start with the id of a row")

    def evaluate(self, term: Term, problem: Term) -> Term:
        return self.about(problem).evaluate(term, problem)

    def agree(self, value: Term, written: Term) -> bool:
        return evaluation.agree(value, written)


class ExampleDraws:
    """A table's own rows are all asked, so what is drawn is our small programs, as examples."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def depth_of(self, problem: Term) -> int:
        return function_of(problem).depth(problem)

    def problems(
        self, seed: str, depth: int | None, size: int | None = None, shape: Any = "random"
    ) -> Iterator[Term]:
        calls = [call for call in self.smallest(seed) if depth in (None, self.depth_of(call))]
        Random(seed).shuffle(calls)
        return iter(calls)

    def smallest(self, seed: str) -> Iterator[Term]:
        return iter(sorted((each.call for each in self._table.examples), key=self.depth_of))
