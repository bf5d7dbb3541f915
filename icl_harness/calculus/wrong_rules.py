"""Wrong variants of a task's own rules. Each gives what a model would make of a redex."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice, permutations

from icl_harness.calculus.reducer import instantiate, matching_rule
from icl_harness.calculus.terms import Kind, Rule, Symbol, Term, occurrences, subterms, variables
from icl_harness.records import ErrorKind

_MOST_RENAMINGS = 720


def _recursive_functions(function: Symbol) -> list[Symbol]:
    """The function, and those of the same type that it calls: its partners in mutual recursion."""
    called = (term.symbol for rule in function.rules for term in subterms(rule.rhs))
    signature = (function.argument_sorts, function.sort)
    alike = (
        s for s in called if s.kind is Kind.FUNCTION and (s.argument_sorts, s.sort) == signature
    )
    return list(dict.fromkeys([function, *alike]))


def goes_on(rule: Rule) -> Iterator[Term]:
    """A case that ends the recursion, with a call put back into it."""
    function, args = rule.lhs.symbol, rule.lhs.args
    family, index = _recursive_functions(function), function.principal
    if (
        function.kind is Kind.CONDITIONAL
        or not args
        or any(term.symbol in family for term in subterms(rule.rhs))
    ):
        return
    for part, put in occurrences(rule.rhs):
        if part.sort != function.sort:
            continue
        if part.sort == args[index].sort:
            yield put(function(*args[:index], part, *args[index + 1 :]))
        if part is not rule.rhs:
            yield put(rule.lhs)


def stops_early(rule: Rule) -> Iterator[Term]:
    """A recursive call replaced by its argument."""
    family = _recursive_functions(rule.lhs.symbol)
    for call, put in occurrences(rule.rhs):
        if (
            call.symbol in family
            and call.args
            and call.args[call.symbol.principal].sort == call.sort
        ):
            yield put(call.args[call.symbol.principal])


def takes_other_case(rule: Rule) -> Iterator[Term]:
    """Another case's right-hand side, where this case's variables fit it one for one."""
    own = variables(rule.lhs)
    for function in _recursive_functions(rule.lhs.symbol):
        for other in function.rules:
            theirs = variables(other.lhs)
            for order in islice(permutations(own), _MOST_RENAMINGS):
                if [v.sort for v in order] == [v.sort for v in theirs]:
                    rhs = instantiate(other.rhs, dict(zip(theirs, order, strict=True)))
                    if set(variables(rhs)) >= set(variables(rule.rhs)):
                        yield rhs
                    break


VARIANTS: dict[ErrorKind, Callable[[Rule], Iterator[Term]]] = {
    "non_termination": goes_on,
    "early_stop": stops_early,
    "wrong_case": takes_other_case,
}


def wrong_results(kind: ErrorKind | None, redex: Term) -> list[Term]:
    """Of one kind, or with None of all."""
    found = matching_rule(redex)
    return [instantiate(rhs, found[1]) for rhs in _variants(found[0], kind)] if found else []


@lru_cache(maxsize=4096)
def _variants(rule: Rule, kind: ErrorKind | None) -> list[Term]:
    return [
        rhs for each, variants in VARIANTS.items() if kind in (each, None) for rhs in variants(rule)
    ]
