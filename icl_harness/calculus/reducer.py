"""Reduction: one contraction, one reference step, a whole trace, and normal forms."""

from collections.abc import Iterator, Sequence

from icl_harness.calculus.builtins import TRUE
from icl_harness.calculus.terms import (
    Kind,
    Rule,
    Term,
    build,
    literal,
    rewrite,
)
from icl_harness.errors import LimitError

FUEL = 1_000_000

Bindings = dict[Term, Term]
_VARIABLE, _CONSTRUCTOR = Kind.VARIABLE, Kind.CONSTRUCTOR  # looking into an enum is slow
# Recursion in `_match` and `instantiate` is over a rule, whose depth its reader has bounded.


def _match(patterns: Sequence[Term], terms: Sequence[Term], bindings: Bindings) -> bool | None:
    """None when the answer depends on a call that has not been reduced yet."""
    outcome: bool | None = True
    for pattern, term in zip(patterns, terms, strict=False):
        kind = pattern.symbol.kind
        matched: bool | None
        if kind is _VARIABLE:
            bindings[pattern] = term
            continue
        if not term.symbol.is_data:
            matched = None
        elif kind is _CONSTRUCTOR:
            matched = pattern.symbol is term.symbol and _match(pattern.args, term.args, bindings)
        elif kind is Kind.LIST:
            matched = _match_list(pattern, term, bindings)
        elif kind is Kind.OPERATOR:  # `S p`
            matched = term.value > 0 and _match(pattern.args, [literal(term.value - 1)], bindings)
        else:
            matched = pattern is term
        if matched is False:
            return False
        if matched is None:
            outcome = None
    return outcome


def _match_list(pattern: Term, term: Term, bindings: Bindings) -> bool | None:
    heads, items = pattern.args, term.args
    has_tail = bool(heads) and heads[-1].sort == pattern.sort
    length = len(heads) - has_tail
    if any(item.sort == term.sort for item in items[: length + (not has_tail)]):
        return None
    if len(items) < length or (len(items) > length and not has_tail):
        return False
    if has_tail:
        bindings[heads[-1]] = build(term.symbol, items[length:])
    return _match(heads[:length], items, bindings)


def instantiate(template: Term, bindings: Bindings) -> Term:
    if template.is_value or not template.args:
        return bindings.get(template, template)
    args = []
    for arg in template.args:  # a loop is quicker than a comprehension, at these lengths
        args.append(bindings.get(arg) or instantiate(arg, bindings))
    return build(template.symbol, tuple(args))


def matching_rule(call: Term) -> tuple[Rule, Bindings] | None:
    """The first rule that matches, provided that no earlier one still could."""
    for rule in call.symbol.rules:
        bindings: Bindings = {}
        matched = _match(rule.lhs.args, call.args, bindings)
        if matched:
            return rule, bindings
        if matched is None:
            break
    return None


def contract(term: Term) -> Term | None:
    """What a redex becomes. None when the term is no redex."""
    symbol = term.symbol
    if term.reduct is not None or symbol.is_data:
        return term.reduct
    if (symbol.by_value or not symbol.rules) and not all(arg.is_value for arg in term.args):
        return None
    if symbol.native is not None:
        return symbol.native.step(term) or symbol.native.value(term)
    if symbol.compute is not None:
        return symbol.compute(*term.args)
    if (found := matching_rule(term)) is None:
        return None
    reduct = (_settled if symbol.by_value else instantiate)(found[0].rhs, found[1])
    if symbol.terminates:  # a term that reduces to itself would never be freed
        term.reduct = reduct
    return reduct


def chosen_branch(conditional: Term, bindings: Bindings) -> Term:
    condition, yes, no = conditional.args
    return yes if normal_form(instantiate(condition, bindings)).symbol is TRUE else no


def _settled(template: Term, bindings: Bindings) -> Term:
    """By value, conditions are decided unseen, and parts that make no call are worked out."""
    if template.symbol.kind is Kind.CONDITIONAL:
        return _settled(chosen_branch(template, bindings), bindings)
    if template.is_value or not template.args:
        return bindings.get(template, template)
    term = build(template.symbol, tuple([_settled(arg, bindings) for arg in template.args]))
    return (term.symbol.compute and contract(term)) or term


def step(term: Term) -> Term:
    """One reference step: all the outermost redexes at once. A normal form stays as it is."""
    return rewrite(term, contract)


def trace(term: Term, max_steps: int = FUEL) -> Iterator[Term]:
    """The reference steps after `term`, ending with its normal form."""
    for _ in range(max_steps + 1):
        following = step(term)
        if following is term:
            return
        yield following
        term = following
    raise LimitError(f"the trace has more than {max_steps:,} steps")


def remember(steps: Sequence[Term]) -> None:
    """Reference steps that end in a value need not be reduced again."""
    for term in steps[:-1] if steps[-1].is_value else ():
        term.normal = steps[-1]


def normal_form(term: Term, fuel: int = FUEL) -> Term:
    """Reduce to the end, by need, remembering the result on every term that is passed."""
    allowed = fuel
    # A pair says that the first term's normal form is that of the second, once it is known.
    stack: list[tuple[Term, Term | None]] = [(term, None)]
    while stack:
        current, reduct = stack.pop()
        if reduct is not None:
            current.normal = reduct.normal or reduct
            continue
        if current.is_normal or current.normal is not None:
            continue
        if (native := current.symbol.native) and all(arg.is_value for arg in current.args):
            reduct = native.value(current)
        else:
            reduct = contract(current)
        if reduct is not None:
            fuel -= 1
            if fuel < 0:
                raise LimitError(f"a reduction takes more than {allowed:,} contractions")
        else:
            args = current.args
            reduced = tuple([arg.normal or arg for arg in args])
            if reduced == args or current.symbol.is_data:
                waiting = [(arg, None) for arg in reduced if not arg.is_normal]
                if waiting:
                    # A function may not need its later arguments: `if` needs only its first.
                    stack += [(current, None), *(waiting[:1] if current.symbol.rules else waiting)]
                    continue
            if reduced == args:
                current.is_normal = True
                continue
            reduct = build(current.symbol, reduced)
        stack += [(current, reduct), (reduct, None)]
    return term.normal or term
