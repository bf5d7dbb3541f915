"""The sampler of a program of rules, as its settings and its datatypes determine it."""

from collections.abc import Sequence

from icl_harness.calculus import builtins
from icl_harness.calculus.program import Program, functions_used_by, symbols_used_by
from icl_harness.calculus.terms import NUMBER, Kind, Symbol, subterms
from icl_harness.errors import InputError
from icl_harness.problems.sampling import Sampler
from icl_harness.problems.settings import SamplingSettings

_SMALL_REPEATING = {"values": (0, 9), "distinct": False}


def check_sampling(sampling: SamplingSettings, program: Program, function: Symbol | None) -> None:
    takes = function.argument_sorts if function else (NUMBER,)
    sort = takes[function.principal if function else 0]
    fields = {s.name: s.argument_sorts for s in program.datatypes.get(sort, ())}
    if sampling.depth == "steps" and not (fields and {*fields.values()} <= {(), (sort,)}):
        raise InputError(
            'depth = "steps" needs a datatype that is a plain chain, such as a numeral: '
            "each constructor holds at most one field, of the datatype itself. Remove "
            "that setting from the task's .toml file"
        )
    signed = all(fields.get(name) == (sort, sort) for name in sampling.signs)
    leaves = [sorts for sorts in fields.values() if sort not in sorts]
    if sampling.signs and not (signed and leaves == [(NUMBER,)] and takes == (sort,)):
        raise InputError(
            "`signs` needs an expression as the only argument, whose leaves are numbers "
            "and whose signed constructors have two operands: remove `signs` from the "
            "task's .toml file"
        )


def suitable_sampling(sampling: SamplingSettings, function: Symbol | None) -> SamplingSettings:
    """Distinct values up to 99 would never be equal, and take long to count down."""
    if function is None:
        return sampling
    patterns = [
        arg
        for used in functions_used_by(function)
        for rule in used.rules
        for index, arg in enumerate(rule.lhs.args)
        if (rule.lhs.symbol, index, arg.sort) != (function, function.principal, NUMBER)
    ]
    matches = any(
        t.sort == NUMBER and t.symbol.kind is not Kind.VARIABLE for t in subterms(*patterns)
    )
    compares = builtins.NAT["=?"] in symbols_used_by(function)
    if (matches or compares) and not sampling.model_fields_set & _SMALL_REPEATING.keys():
        return sampling.model_copy(update=_SMALL_REPEATING)
    return sampling


def sampler_of(
    name: str,
    sampling: SamplingSettings,
    program: Program,
    function: Symbol | None,
    values: tuple[int, int] | None,
    operators: Sequence[str] | None,
) -> Sampler:
    if (values or sampling.values)[0] < 0 and not program.signed:
        raise InputError(
            f"the numbers of {name} are nats, which are never negative: --values must "
            "start at 0 or more"
        )
    signs, constructors = operators or sampling.operators, program.constructors
    offered = {s: constructors[each] for each, s in sampling.signs.items() if each in constructors}
    if function is None:
        offered = {sign: builtins.ARITHMETIC[sign] for sign in ("+", "-", "*", "/")}
    if unknown := [sign for sign in signs if sign not in offered]:
        fix = f"choose from {' '.join(offered)}" if offered else "leave out --operators"
        raise InputError(f"{name} has no operator `{unknown[0]}`: {fix}")
    return Sampler(
        program,
        function,
        values or sampling.values,
        distinct=sampling.distinct,
        widens=values is None,
        operators={symbol: sign for sign, symbol in offered.items() if sign in signs},
        depth_is_steps=sampling.depth == "steps",
        spare=sampling.spare,
        characters=sampling.characters,
        size_offset=sampling.size_offset,
        require=program.functions.get(sampling.require or ""),
    )
