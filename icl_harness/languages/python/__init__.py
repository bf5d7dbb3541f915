"""Tasks in Python. A function's meaning is found by running it, and replies are only parsed."""

from collections.abc import Sequence

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.program import Program
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.languages.python.gathering import gather
from icl_harness.languages.python.machine import function_of
from icl_harness.languages.python.notation import PythonNotation
from icl_harness.languages.python.outline import INPUTS, Outline
from icl_harness.languages.python.program import PythonProgram, program_of
from icl_harness.languages.python.sampling import SizeSearch
from icl_harness.languages.python.table import ExampleDraws, Table, TableNotation

__all__ = ["Table", "assume", "failure", "gather", "notation", "read_function", "sampler"]


def read_function(text: str, name: str | None = None, require: str | None = None) -> Program:
    """Run what the named function, or else the last one, needs of the file."""
    outline = Outline(text, name, [require])
    return program_of(outline, [n for n in (INPUTS, require) if n and n in outline.top], require)


def failure(program: Program) -> str:
    return program.failure if isinstance(program, PythonProgram) else ""


def assume(call: Term, value: Term) -> None:
    function_of(call).assume(call, value)


def notation(program: Program, *_: object) -> Notation:
    if isinstance(program, Table):
        return TableNotation(program)
    assert isinstance(program, PythonProgram)
    return PythonNotation(program.machine, program.entry.name)


def sampler(
    program: Program, values: tuple[int, int] | None, like: Sequence[Term]
) -> SizeSearch | ExampleDraws:
    if isinstance(program, Table):
        if values is not None:
            raise InputError("a table of programs gives its own values: leave out --values")
        return ExampleDraws(program)
    assert isinstance(program, PythonProgram)
    return SizeSearch(program.machine, program.entry, program.require, values, like)
