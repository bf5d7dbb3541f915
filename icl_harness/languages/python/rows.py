"""A row of a table of programs: its code, and the call that is asked."""

import ast
import warnings
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict

from icl_harness.calculus.terms import Term, build
from icl_harness.errors import InputError
from icl_harness.languages.python import fuel
from icl_harness.languages.python.module import FAILURES, describe
from icl_harness.languages.python.notation import PythonNotation
from icl_harness.languages.python.outline import Outline
from icl_harness.languages.python.program import PythonProgram, program_of
from icl_harness.languages.python.values import Lambda, atom, decode, encode

_USUAL_NAME = "f"  # CRUXEval's, whose rows give only the arguments
_TAKE = "__take__"
_SURELY_SHORT = 1_000  # fuel. So short a run is within every limit on an execution
_QUOTED = 60  # characters of a value, in a message


class ProgramRow(BaseModel):
    """As a run stores it, on a line of its own."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    code: str = ""
    input: str = ""  # a call, or its arguments
    output: str | None = None
    function: str | None = None
    fault: str | None = None  # why it could not be read from the user's file


class RowProgram:
    """Each property raises `InputError` for a row that cannot be asked."""

    def __init__(self, row: ProgramRow) -> None:
        self.row = row
        self._notations: dict[bool, PythonNotation] = {}

    @cached_property
    def _read(self) -> tuple[Outline, ast.Call]:
        row = self.row
        if row.fault:
            raise InputError(row.fault)
        defined = {n.name for n in ast.walk(_parsed(row.code)) if isinstance(n, ast.FunctionDef)}
        call = _parsed(f"_({row.input}\n)", "its input is no Python call, nor arguments").body[0]
        assert isinstance(call, ast.Expr)
        match call.value:
            case ast.Call(args=[ast.Call(ast.Name(name)) as whole], keywords=[]) if name in defined:
                return Outline(row.code, name), whole
            case ast.Call(args=[ast.Call(ast.Attribute(attr=name)) as whole]) if name in defined:
                outline = Outline(row.code, name)
                outline.as_read([ast.Expr(whole)])
                return outline, whole
            case ast.Call(func=ast.Name("_")) as arguments:
                usual = _USUAL_NAME if _USUAL_NAME in defined else None
                return Outline(row.code, row.function or usual), arguments
        raise InputError("its input is no Python call, nor arguments")

    @cached_property
    def program(self) -> PythonProgram:
        outline, call = self._read
        parts = (node for arg in (*call.args, *call.keywords) for node in ast.walk(arg))
        program = program_of(outline, sorted({n.id for n in parts if isinstance(n, ast.Name)}))
        module = program.machine.module
        for arg in (*call.args, *(keyword.value for keyword in call.keywords)):
            if isinstance(arg, ast.Lambda) and not arg.args.defaults:
                text, made = ast.unparse(arg), dict[str, Any]()
                exec(module.compiled(ast.parse(f"made = {text}").body), module.namespace, made)
                program.machine.lambdas[text] = atom(Lambda(text, made["made"]))
        return program

    def notation(self, *, is_permuted: bool = False) -> PythonNotation:
        if is_permuted not in self._notations:
            self._notations[is_permuted] = (
                self.notation().permuted()
                if is_permuted
                else PythonNotation(self.program.machine, self.program.entry.name)
            )
        return self._notations[is_permuted]

    @cached_property
    def call(self) -> Term:
        """The row's input is run as its code is, so it may be any expression."""
        program, given = self.program, self._read[1]
        if program.failure:
            raise InputError(program.failure)
        module, entry = program.machine.module, program.entry
        lambdas = {text: term.value for text, term in program.machine.lambdas.items()}

        def named(arg: ast.expr) -> ast.expr:
            return ast.Name(text, ast.Load()) if (text := ast.unparse(arg)) in lambdas else arg

        keywords = [ast.keyword(keyword.arg, named(keyword.value)) for keyword in given.keywords]
        taking = ast.Call(ast.Name(_TAKE, ast.Load()), [*map(named, given.args)], keywords)
        code, args = module.compiled([ast.Expr(taking)]), list[Term]()

        def take(*positional: Any, **keywords: Any) -> None:
            args[:] = map(encode, entry.signature.bind(positional, keywords, decode))

        scope = lambdas | {_TAKE: take}
        try:
            module.run(lambda: exec(code, scope | module.namespace), fuel.PROBLEM_FUEL)
        except (*FAILURES, fuel.Exhausted) as error:
            raise InputError(f"its input {describe(error)}") from None
        return build(entry.symbol, tuple(args))

    @cached_property
    def checked_call(self) -> Term:
        """One that has a steady value, which is the row's `output` if it has one."""
        call, entry, notation = self.call, self.program.entry, self.notation()
        if fault := entry.fault(call):
            raise InputError(f"its call {fault}")
        value = entry.value(call)
        assert value is not None
        if any(notation.parse(notation.show(term)) is not term for term in (call, value)):
            raise InputError("it has a value that no reply could write")
        if self.row.output is not None and not self._is_output(value, self.row.output):
            published, ours = self.row.output[:_QUOTED], notation.show(value)[:_QUOTED]
            raise InputError(f"its output is {published}, and CPython gives {ours}")
        if entry.record(call).cost > _SURELY_SHORT:
            entry.execution(call)
        return call

    def _is_output(self, value: Term, output: str) -> bool:
        """Text may lack its quotes, and a function that returns nothing may have `None`."""
        if value is atom(output) or value is atom(output.removesuffix("\n")):
            return True
        with suppress(InputError):
            written = self.notation().parse(output)
            if written is atom(None) and self.program.entry.outcome != "returned":
                return True
            return self.notation().agree(value, self.notation().evaluate(written, self.call))
        return False


def _parsed(text: str, complaint: str = "") -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        where = f" at line {line}" if (line := getattr(error, "lineno", None)) else ""
        cause = f"its code is no Python{where}: {getattr(error, 'msg', error)}"
        raise InputError(complaint or cause) from error
