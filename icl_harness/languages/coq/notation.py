"""A Coq task's notations: Coq's own, with the templates of its settings in place of some forms."""

from collections.abc import Mapping
from dataclasses import replace

from icl_harness.calculus import builtins
from icl_harness.calculus.forms import Form, coq_form, read_template
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.program import Program, symbols_used_by
from icl_harness.calculus.terms import BOOL, NUMBER, Kind, Symbol, element_of
from icl_harness.errors import InputError


def build_notation(
    program: Program,
    function: Symbol | None,
    templates: Mapping[str, str],
    flat_lists: bool,
    bracketed: bool,
) -> Notation:
    written = _symbols(program, function) if function else list(builtins.ARITHMETIC.values())
    known = {*program.constructors, *program.functions, *(s.name for s in written)}
    if unknown := sorted(templates.keys() - known):
        raise InputError(
            f"there is a template for `{unknown[0]}`, which the task does not define: "
            "correct the name, or remove the template"
        )
    templates = {**program.templates, **templates}
    own = {*program.constructors.values(), *program.functions.values()}
    taken = {symbol.name for symbol in written if symbol in own}
    forms: dict[Symbol, Form] = {}
    for symbol in written:
        name = symbol.name
        # A built-in makes way, as when the file's `max` of a list calls Nat.max.
        makes_way = symbol not in own and symbol.kind is not Kind.CONDITIONAL
        while makes_way and name.isidentifier() and name in taken:
            name = f"std_{name}"
        taken.add(name)
        forms[symbol] = (
            read_template(templates[name], symbol)
            if name in templates
            else coq_form(replace(symbol, name=name) if name != symbol.name else symbol)
        )
    return Notation(forms, flat_lists=flat_lists, bracketed=bracketed)


def _symbols(program: Program, function: Symbol) -> list[Symbol]:
    """The constructors of every sort that the function meets, and then all that it uses."""
    used = symbols_used_by(function)
    datatypes = {BOOL: (builtins.TRUE, builtins.FALSE), **program.datatypes}
    sorts = list(dict.fromkeys(s for symbol in used for s in (symbol.sort, *symbol.argument_sorts)))
    for sort in sorts:
        inner = [s for symbol in datatypes.get(sort, ()) for s in symbol.argument_sorts]
        sorts += [s for s in dict.fromkeys([*inner, element_of(sort)]) if s and s not in sorts]
    used = [*(symbol for sort in sorts for symbol in datatypes.get(sort, ())), *used]
    # A reply may write 3 - 2 for 3 + -2, whether or not the program subtracts.
    if any(s.kind is Kind.OPERATOR and s.sort == NUMBER for s in used):
        numbers = builtins.Z if program.signed else builtins.NAT
        used += [numbers[name] for name in ("+", "-", "opp") if name in numbers]
    return [s for s in dict.fromkeys(used) if s.kind not in (Kind.LIST, Kind.LITERAL)]
