"""The call tree of a problem: each call that evaluating it by value makes.

In a bare expression, the calls are its sub-expressions.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from icl_harness.calculus.builtins import TRUE
from icl_harness.calculus.reducer import (
    FUEL,
    Bindings,
    chosen_branch,
    instantiate,
    matching_rule,
    normal_form,
)
from icl_harness.calculus.terms import Kind, Term, build
from icl_harness.errors import LimitError


class Visit(NamedTuple):
    call: Term
    level: int
    is_closing: bool  # a call that makes no other is only closed


class CallTree:
    """Equal calls are one node, so a tree that repeats itself takes little memory."""

    def __init__(self, problem: Term) -> None:
        self.root = problem
        self.children: dict[Term, Sequence[Term]] = {}  # each call comes after those that it makes
        stack: list[tuple[Term, Sequence[Term] | None]] = [(problem, None)]
        while stack:
            call, made = stack.pop()
            if made is not None:
                self.children[call] = made
            elif call not in self.children:
                made = calls_made_by(call)
                stack += [(call, made), *((inner, None) for inner in reversed(made))]
            if len(self.children) + len(stack) > FUEL:
                raise LimitError(f"a problem makes more than {FUEL:,} calls")

    def __contains__(self, call: Term) -> bool:
        return call in self.children

    @cached_property
    def depth(self) -> int:
        """The number of calls on the longest path."""
        depths: dict[Term, int] = {}
        for call, made in self.children.items():
            depths[call] = 1 + max((depths[inner] for inner in made), default=0)
        return depths[self.root]

    @cached_property
    def size(self) -> int:
        """The number of calls, repeats included."""
        times = dict.fromkeys(self.children, 0) | {self.root: 1}
        for call, made in reversed(self.children.items()):
            for inner in made:
                times[inner] += 1 if _is_cached(call) else times[call]
        return sum(times.values())

    def walk(self) -> Iterator[Visit]:
        """In the order of evaluation."""
        stack, seen = [Visit(self.root, 0, False)], set[Term]()
        while stack:
            call, level, is_closing = stack.pop()
            made = () if is_closing or call in seen else self.children[call]
            if _is_cached(call):
                seen.add(call)
            yield Visit(call, level, not made)
            if made:
                stack.append(Visit(call, level, True))
                stack += (Visit(inner, level + 1, False) for inner in reversed(made))


def _is_cached(call: Term) -> bool:
    """Made again, such a call gives its value and makes no other."""
    return call.symbol.native is not None and call.symbol.native.is_cached


def calls_made_by(call: Term) -> Sequence[Term]:
    symbol, is_function = call.symbol, call.symbol.kind is Kind.FUNCTION
    if symbol.kind is Kind.CONDITIONAL:
        return [part for part in (call.args[0], chosen_branch(call, {})) if not part.is_value]
    if parts := [arg for arg in call.args if not arg.is_value]:
        return parts + [on_values(call)] * is_function
    if symbol.native is not None:
        return symbol.native.calls(call)
    made: dict[Term, Term] = {}  # by its place in the rule, so what a `let` names is made once
    if is_function and (found := matching_rule(call)):
        _collect(found[0].rhs, found[1], made)
    return list(made.values())


def value_given(call: Term, values: Mapping[Term, Term]) -> Term | None:
    """The value of a call, if the calls that it makes have these values. None if it has none."""

    def value_of(made: Term) -> Term:
        return values.get(made) or normal_form(made)

    def worked_out(template: Term, bindings: Bindings) -> Term:
        if template.is_value or not template.args:
            return bindings.get(template, template)
        if template.symbol.kind is Kind.CONDITIONAL:
            condition, yes, no = template.args
            return worked_out(
                yes if worked_out(condition, bindings).symbol is TRUE else no, bindings
            )
        return value_of(template.symbol(*(worked_out(arg, bindings) for arg in template.args)))

    symbol = call.symbol
    value: Term | None
    if symbol.kind is Kind.CONDITIONAL:
        value = value_of(call.args[1 if value_of(call.args[0]).symbol is TRUE else 2])
    elif not all(arg.is_value for arg in call.args):
        value = value_of(symbol(*map(value_of, call.args)))
    elif symbol.native is not None:
        value = symbol.native.value_given(call, values)
    elif found := matching_rule(call):
        value = worked_out(found[0].rhs, found[1])
    else:
        value = normal_form(call)
    return value if value is not None and value.is_value else None


def on_values(call: Term) -> Term:
    """The call with its arguments worked out."""
    return build(call.symbol, tuple([normal_form(arg) for arg in call.args]))


def _collect(template: Term, bindings: Bindings, made: dict[Term, Term]) -> None:
    """The recursion is over a rule, whose depth its reader has bounded."""
    parts = template.args
    if template.symbol.kind is Kind.CONDITIONAL:
        parts = (parts[0], chosen_branch(template, bindings))
    for part in parts:
        _collect(part, bindings, made)
    if template.symbol.kind is Kind.FUNCTION and template not in made:
        made[template] = on_values(instantiate(template, bindings))
