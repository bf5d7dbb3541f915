"""Problems from `--inputs` or from a table of programs, each in the cell of its own depth."""

import re
from collections.abc import Iterator
from pathlib import Path

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.files import read_text
from icl_harness.languages.python.table import AFTER_ID
from icl_harness.problems.cell import MAX_DEPTH
from icl_harness.problems.task import Task
from icl_harness.reading.markup import plain_term
from icl_harness.running.spec import RunSpec
from icl_harness.tables import column_name, read_rows

_COLUMN = "input"


def with_inputs(task: Task, spec: RunSpec) -> Task:
    """The task with the spec's own inputs, if it has any. They are in its first notation."""
    if spec.inputs is None and task.table is None:
        return task
    giver = task.name if task.table else "--inputs"
    if spec.size or spec.shape != "random":
        raise InputError(f"{giver} gives the problems themselves: leave out --size and --shape")
    if task.table and (spec.inputs or {*spec.rules} - {"shown"}):
        flag = "--inputs" if spec.inputs else "--rules"
        raise InputError(f"each row of {task.name} has its own code and input: leave out {flag}")
    by_depth = _from_file(task, spec, spec.inputs) if spec.inputs else _from_table(task)
    if spec.depth and not by_depth.keys() & spec.depth:
        where, depths = spec.inputs or task.name, ", ".join(map(str, by_depth))
        raise InputError(f"{where} has only problems of depth {depths}: leave out --depth")
    return task.with_inputs(by_depth)


def rows_left_out(task: Task) -> list[str]:
    """A warning for each row of a table of programs that cannot be asked, and their count."""
    if task.table is None:
        return []
    problems, left_out = task.table.sorted_out
    too_deep = f"its depth is over {MAX_DEPTH:,}"
    deep = (text for depth, texts in problems.items() if depth > MAX_DEPTH for text in texts)
    left_out = left_out | {text.partition(AFTER_ID)[0]: too_deep for text in deep}
    named = [f"{task.name} leaves out {name}: {cause}" for name, cause in left_out.items()]
    count = f"{len(left_out):,} of the {len(task.table.rows):,} rows of {task.name} are left out"
    return [*named, count] if named[1:] else named


def _from_table(task: Task) -> dict[int, list[str]]:
    assert task.table is not None
    problems = {d: texts for d, texts in task.table.sorted_out[0].items() if d <= MAX_DEPTH}
    if not problems:
        raise InputError(
            f"no row can be asked, because each has a fault. For one, {rows_left_out(task)[0]}"
        )
    return problems


def _from_file(task: Task, spec: RunSpec, path: Path) -> dict[int, list[str]]:
    notation, sampler = task.notation(*spec.notation[:1]), task.sampler()
    by_depth: dict[int, dict[str, None]] = {}
    for where, text in _calls_in(path):
        try:
            problem = read_problem(task, text, notation)
            if task.function is not None and problem.symbol is not task.function:
                raise InputError(
                    f'"{text[:80]}" is no call of {task.function.name}: give a whole call, with '
                    "the function's name and its arguments"
                )
            if (depth := sampler.depth_of(problem)) > MAX_DEPTH:
                raise InputError(
                    f"its depth is {depth:,}, and the greatest is {MAX_DEPTH:,}: give a smaller "
                    "problem"
                )
        except InputError as error:
            raise InputError(f"{path}, {where}: {error}") from error
        by_depth.setdefault(depth, {})[task.notation().show(problem)] = None
    if not by_depth:
        raise InputError(f"{path} has no problem: write a call on each line")
    return {depth: list(by_depth[depth]) for depth in sorted(by_depth)}


def read_problem(task: Task, text: str, notation: Notation) -> Term:
    """As it stands if it can be, since a string in it may hold any sign."""
    try:
        notation.parse(text, task.sort)
    except ParseError:
        text = plain_term(text)
    return task.read_term(text, notation)


def _calls_in(path: Path) -> Iterator[tuple[str, str]]:
    is_packed = path.suffix.lower() in (".xlsx", ".parquet", ".gz")
    lines = [] if is_packed else read_text(path).split("\n")
    headers = (re.split(r"[,;\t|]", line) for line in lines[:50] if "(" not in line)
    is_table = is_packed or any(_COLUMN in map(column_name, header) for header in headers)
    if is_table or re.match(r'[\s\[]*\{\s*"', "\n".join(lines[:50])):
        for row in read_rows(path, [_COLUMN]):
            if row.fault is not None:
                raise InputError(f"{path}, {row.where}: {row.fault}")
            yield row.where, str(row.cells[_COLUMN])
        return
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith('"') and line.endswith('"'):  # one column, saved by a spreadsheet
            line = line[1:-1].replace('""', '"')
        if line and not line.startswith(("#", "```")):
            yield f"line {number}", line.removeprefix(">>>").rstrip(",;")
