"""`--inputs`: problems from a file, each in the cell of its own depth."""

import re
from collections.abc import Iterator
from pathlib import Path

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.files import read_text
from icl_harness.problems.cell import MAX_DEPTH
from icl_harness.problems.task import Task
from icl_harness.reading.markup import plain_term
from icl_harness.running.spec import RunSpec
from icl_harness.tables import column_name, read_rows

_COLUMN = "input"


def with_inputs(task: Task, spec: RunSpec) -> Task:
    """The task with the spec's own inputs, if it has any. They are in its first notation."""
    if spec.inputs is None:
        return task
    if spec.size or spec.shape != "random":
        raise InputError("--inputs gives the problems themselves: leave out --size and --shape")
    notation, sampler = task.notation(*spec.notation[:1]), task.sampler()
    by_depth: dict[int, dict[str, None]] = {}
    for where, text in _calls_in(spec.inputs):
        try:
            problem = read_problem(task, text, notation)
            if task.function is not None and problem.symbol is not task.function:
                raise InputError(f'"{text[:80]}" is no call of {task.function.name}')
            if (depth := sampler.depth_of(problem)) > MAX_DEPTH:
                raise InputError(f"its depth is {depth:,}, and the greatest is {MAX_DEPTH:,}")
        except InputError as error:
            raise InputError(f"{spec.inputs}, {where}: {error}") from error
        by_depth.setdefault(depth, {})[task.notation().show(problem)] = None
    if not by_depth:
        raise InputError(f"{spec.inputs} has no problem: write a call on each line")
    if spec.depth and not by_depth.keys() & spec.depth:
        depths = ", ".join(map(str, sorted(by_depth)))
        raise InputError(f"{spec.inputs} has only problems of depth {depths}: leave out --depth")
    return task.with_inputs({depth: list(by_depth[depth]) for depth in sorted(by_depth)})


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
