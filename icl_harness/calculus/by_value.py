"""The strategy `value` for a program of rules: a copy of it, whose own symbols reduce by value.

A `let` was substituted when the rules were made. Here a call that a case would work out twice, or
a recursive one that a condition would hide, becomes the argument of a helper named `f_let`.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from icl_harness.calculus.program import Program, functions_used_by
from icl_harness.calculus.terms import (
    Kind,
    Rule,
    Symbol,
    Term,
    build,
    rewrite,
    subterms,
    variable,
    variables,
)

# The recursion here is over a rule, whose depth its reader has bounded.


def by_value(program: Program) -> Program:
    copies = {f: replace(f, rules=[], by_value=True) for f in program.functions.values()}

    def moved(term: Term) -> Term:
        if term.is_value:
            return term
        return build(copies.get(term.symbol, term.symbol), tuple(map(moved, term.args)))

    for function, copy in copies.items():
        copy.rules += (Rule(moved(rule.lhs), moved(rule.rhs)) for rule in function.rules)
    functions = {copy.name: copy for copy in copies.values()}
    cycles = {
        f: {g for g in functions_used_by(f) if f in functions_used_by(g)} for f in copies.values()
    }
    for copy, cycle in cycles.items():
        lifter = _Lifter(copy.name, cycle, functions)
        copy.rules[:] = [Rule(rule.lhs, lifter.lifted(rule.rhs)) for rule in copy.rules]
    last = program.last_fixpoint
    return replace(program, functions=functions, last_fixpoint=last and copies[last])


class _Lifter:
    def __init__(self, name: str, recursive: set[Symbol], functions: dict[str, Symbol]) -> None:
        self._name, self._recursive, self._functions = name, recursive, functions

    def lifted(self, body: Term) -> Term:
        uses = Counter(subterms(body))
        for call, is_tested in _surely_made(body, is_tested=False):
            if uses[call] > 1 or (is_tested and call.symbol in self._recursive):
                return self._helper(body, call)
        if body.is_value:
            return body
        return build(body.symbol, tuple(map(self.lifted, body.args)))

    def _helper(self, body: Term, call: Term) -> Term:
        name, value_name = f"{self._name}_let", "v"
        while name in self._functions:
            name += "'"
        while value_name in {known.symbol.name for known in variables(body)}:
            value_name += "'"
        value = variable(value_name, call.sort)
        rest = rewrite(body, lambda term: value if term is call else None)
        others = [known for known in variables(rest) if known is not value]
        sorts = tuple(term.sort for term in (*others, value))
        helper = Symbol(name, Kind.FUNCTION, body.sort, sorts, by_value=True, terminates=True)
        self._functions[name] = helper
        helper.rules.append(Rule(helper(*others, value), self.lifted(rest)))
        return helper(*others, self.lifted(call))


def _surely_made(term: Term, *, is_tested: bool) -> Iterator[tuple[Term, bool]]:
    """The calls outside any branch, outermost first, and whether each is inside a condition."""
    if term.symbol.kind is Kind.CONDITIONAL:
        yield from _surely_made(term.args[0], is_tested=True)
        return
    if term.symbol.kind is Kind.FUNCTION:
        yield term, is_tested
    for arg in term.args:
        yield from _surely_made(arg, is_tested=is_tested)
