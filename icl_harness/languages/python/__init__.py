"""Tasks in Python. A function's meaning is found by running it, and replies are only parsed."""

from collections.abc import Sequence
from dataclasses import dataclass

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.program import Program
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.languages.python.gathering import gather
from icl_harness.languages.python.machine import Function, Machine, function_of
from icl_harness.languages.python.notation import PythonNotation
from icl_harness.languages.python.outline import INPUTS, Outline
from icl_harness.languages.python.sampling import SizeSearch

__all__ = ["assume", "failure", "gather", "notation", "read_function", "sampler"]


@dataclass(frozen=True, eq=False)
class _Program(Program):
    machine: Machine
    entry: Function
    require: str | None


def read_function(text: str, name: str | None = None, require: str | None = None) -> Program:
    """Run what the named function, or else the last one, needs of the file."""
    outline = Outline(text, name, [require])
    entry = outline.entry.name
    used = outline.needed_by([entry])
    hidden = [n for n in (INPUTS, require) if n in outline.top and outline.top[n].node not in used]
    machine = Machine(outline, [entry], [each for each in hidden if each])
    if entry not in machine.functions:
        raise InputError(f"`{entry}` takes any keywords: give each parameter a name")
    functions = {name: function.symbol for name, function in machine.functions.items()}
    return _Program(
        {}, functions, functions[entry], True, machine, machine.functions[entry], require
    )


def failure(program: Program) -> str:
    """Why the file cannot be run, or nothing. Its problems and values can be read even so."""
    assert isinstance(program, _Program)
    if not program.entry.has_answer:
        return (
            f"`{program.entry.name}` has no answer, as it returns nothing, prints nothing and "
            "changes no argument: make it return its result"
        )
    return program.machine.module.failure


def assume(call: Term, value: Term) -> None:
    function_of(call).assume(call, value)


def notation(program: Program, *_: object) -> Notation:
    assert isinstance(program, _Program)
    return PythonNotation(program.machine, program.entry.name)


def sampler(program: Program, values: tuple[int, int] | None, like: Sequence[Term]) -> SizeSearch:
    assert isinstance(program, _Program)
    return SizeSearch(program.machine, program.entry, program.require, values, like)
