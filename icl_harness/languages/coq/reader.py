"""From Coq source to a program."""

from dataclasses import replace

from icl_harness.calculus.forms import APPLICATION
from icl_harness.calculus.program import Program, symbols_used_by
from icl_harness.calculus.terms import BOOL, CHARACTER, NUMBER, Kind, Symbol
from icl_harness.languages.coq.compiler import FunctionCompiler
from icl_harness.languages.coq.outline import RECURSIVE, Sentence, needed_by, outline
from icl_harness.languages.coq.syntax import Group, Parser
from icl_harness.languages.coq.tokens import DIGITS, CoqError


def read_program(source: str, *, total: bool = True) -> Program:
    """Read every definition.

    With `total`, refuse a missing case or recursion that is not structural.
    """
    every = outline(source)
    wanted = [s for s in every if not s.is_library and s.keyword not in ("Notation", "Infix")]
    return _compile(needed_by(wanted, every), total=total)


def read_function(source: str, name: str | None = None, require: str | None = None) -> Program:
    """Read only what the named function, or else the last Fixpoint, needs, and `require` does."""
    every = outline(source)
    own = [sentence for sentence in every if not sentence.is_library]
    fitting = [s for s in own if (name in s.defines if name else s.keyword in RECURSIVE)]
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
    if any(sentence.is_library and "positive" in sentence.defines for sentence in sentences):
        return replace(program, templates=_positive_templates(program))
    return program


def _positive_templates(program: Program) -> dict[str, str]:
    """`1~0~1`, or `xH~0~1` where `1` is also a number."""
    own = (*program.constructors.values(), *program.functions.values())
    symbols = {symbol for each in own for symbol in symbols_used_by(each)}
    has_numbers = any(s.endswith(NUMBER) for x in symbols for s in (x.sort, *x.argument_sorts))
    digits = {name: f"{{:{APPLICATION + 1}}}{digit}" for digit, name in DIGITS.items()}
    return digits | {"xH": "xH" if has_numbers else "1"}


def _check_names(group: Group, program: Program) -> None:
    names = {*program.constructors, *program.functions}
    sorts = {NUMBER, BOOL, CHARACTER, *program.datatypes}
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
                    f"the type `{name}` is unknown: use a built-in one, or an Inductive above",
                )


def _add_datatypes(group: Group, program: Program) -> None:
    for declaration in group.declarations:
        sort, fields = str(declaration.sort), declaration.binders
        sorts, names = tuple(str(f.sort) for f in fields), tuple(f.name for f in fields)
        constructor = Symbol(declaration.name, Kind.CONSTRUCTOR, sort, sorts, names)
        program.datatypes[sort] = (*program.datatypes.get(sort, ()), constructor)
