"""One function of a Python file, with all that it needs, as a program."""

from collections.abc import Iterable
from dataclasses import dataclass

from icl_harness.calculus.program import Program
from icl_harness.errors import InputError
from icl_harness.languages.python.machine import Function, Machine
from icl_harness.languages.python.outline import Outline


@dataclass(frozen=True, eq=False)
class PythonProgram(Program):
    machine: Machine
    entry: Function
    require: str | None

    @property
    def failure(self) -> str:
        """Why it cannot be asked, or nothing. Its problems and values can be read even so."""
        if not self.entry.has_answer:
            return (
                f"`{self.entry.name}` has no answer, as it returns nothing, prints nothing and "
                "changes no argument: make it return its result"
            )
        return self.machine.module.failure


def program_of(
    outline: Outline, hidden: Iterable[str], require: str | None = None
) -> PythonProgram:
    """`hidden` are the names that only its inputs need. No prompt shows them."""
    entry = outline.entry.name
    shown = outline.needed_by([entry])
    hidden = [n for n in hidden if n not in outline.top or outline.top[n].node not in shown]
    machine = Machine(outline, [entry], hidden)
    if entry not in machine.functions:
        raise InputError(
            f"`{entry}` takes any keywords (**kwargs), so its problems cannot be written "
            "down: give each parameter a name"
        )
    functions = {name: function.symbol for name, function in machine.functions.items()}
    return PythonProgram(
        {}, functions, functions[entry], True, machine, machine.functions[entry], require
    )
