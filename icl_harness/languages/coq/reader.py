"""From Coq source to a program."""

from dataclasses import replace

from icl_harness.calculus.program import Program
from icl_harness.calculus.terms import BOOL, NUMBER, Kind, Symbol
from icl_harness.languages.coq.compiler import FunctionCompiler
from icl_harness.languages.coq.outline import RECURSIVE, Sentence, needed_by, outline
from icl_harness.languages.coq.syntax import Group, Parser
from icl_harness.languages.coq.tokens import CoqError


def read_program(source: str, *, total: bool = True) -> Program:
    """Read every definition.

    With `total`, refuse a missing case or recursion that is not structural.
    """
    every = outline(source)
    wanted = [sentence for sentence in every if sentence.keyword not in ("Notation", "Infix")]
    return _compile(needed_by(wanted, every), total=total)


def read_function(source: str, name: str | None = None, require: str | None = None) -> Program:
    """Read only what the named function, or else the last Fixpoint, needs, and `require` does."""
    every = outline(source)
    fitting = [s for s in every if (name in s.defines if name else s.keyword in RECURSIVE)]
    fitting = [s for s in fitting if name or require not in s.defines]
    wanted = fitting[-1:] or [sentence for sentence in every if sentence.keyword == "Open"]
    program = _compile(needed_by(wanted, every), total=True)
    if require is None:
        return program
    wanted += [sentence for sentence in every if require in sentence.defines][-1:]
    both, last = _compile(needed_by(wanted, every), total=True), program.last_fixpoint
    return replace(both, last_fixpoint=last and both.functions[last.name])


def _compile(sentences: list[Sentence], *, total: bool) -> Program:
    parser = Parser()
    groups = [group for group in parser.groups(sentences) if group.declarations]
    number_types = parser.sorts.number_types
    if len(number_types) > 1:
        line = max(number_types.values())
        raise CoqError(line, "both nat and Z are used here: use one of them throughout")
    program = Program({}, {}, None, signed="Z" in number_types)
    for group in groups:
        _check_names(group, program)
        if group.keyword == "Inductive":
            _add_datatypes(group, program)
            continue
        FunctionCompiler(group, program, total=total).compile()
        if group.keyword == "Fixpoint":
            program = replace(program, last_fixpoint=program.functions[group.declarations[0].name])
    return program


def _check_names(group: Group, program: Program) -> None:
    names = {*program.constructors, *program.functions}
    sorts = {NUMBER, BOOL, *program.datatypes}
    for declaration in group.declarations:
        if declaration.name in names:
            raise CoqError(declaration.line, f"`{declaration.name}` is defined twice")
        names.add(declaration.name)
        if group.keyword == "Inductive" and declaration.sort in sorts:
            raise CoqError(declaration.line, "this type is already defined: rename it")
    if group.keyword == "Inductive":
        sorts |= {str(declaration.sort) for declaration in group.declarations}
    for declaration in group.declarations:
        for sort in (declaration.sort, *(binder.sort for binder in declaration.binders)):
            if sort is not None and (name := sort.split()[-1]) not in sorts:
                raise CoqError(
                    declaration.line,
                    f"the type `{name}` is unknown: use nat, Z, bool, list or an Inductive above",
                )


def _add_datatypes(group: Group, program: Program) -> None:
    for declaration in group.declarations:
        sort, fields = str(declaration.sort), declaration.binders
        sorts, names = tuple(str(f.sort) for f in fields), tuple(f.name for f in fields)
        constructor = Symbol(declaration.name, Kind.CONSTRUCTOR, sort, sorts, names)
        program.datatypes[sort] = (*program.datatypes.get(sort, ()), constructor)
