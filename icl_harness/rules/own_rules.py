"""Rules from a reply, ready to run."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from icl_harness.calculus.forms import coq_form
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.program import functions_used_by, symbols_used_by
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import LITERAL, Kind, Rule, Symbol, Term, build, subterms
from icl_harness.errors import LimitError

_HAVE_RULES = (Kind.FUNCTION, Kind.CONDITIONAL)
_FUEL_PER_PART, _MOST_FUEL = 1_000, 200_000


class OwnRules:
    """A reply's rules on symbols of their own, since a term remembers its normal form."""

    def __init__(self, rules: Sequence[Rule], function: Symbol, notation: Notation) -> None:
        symbols = {r.lhs.symbol: replace(r.lhs.symbol, rules=[], terminates=False) for r in rules}
        self.function = symbols[function]

        def moved(term: Term) -> Term:  # over a rule, whose depth its reader has bounded
            if term.is_value:
                return term
            return build(symbols.get(term.symbol, term.symbol), tuple(map(moved, term.args)))

        for rule in rules:
            symbols[rule.lhs.symbol].rules.append(Rule(moved(rule.lhs), moved(rule.rhs)))
        self.rules = [rule for symbol in functions_used_by(self.function) for rule in symbol.rules]
        self._task_notation = notation

    @cached_property
    def notation(self) -> Notation:
        """The task's, with these functions in the place of its own."""
        base = self._task_notation
        forms = {s: form for s, form in base.forms.items() if s.kind not in _HAVE_RULES}
        written = {(s.name, s.argument_sorts): form for s, form in base.forms.items()}
        for symbol in symbols_used_by(self.function):
            if symbol in forms or symbol.kind in (Kind.LIST, Kind.LITERAL):
                continue
            form = written.get((symbol.name, symbol.argument_sorts)) or coq_form(symbol)
            taken = {token for other in forms.values() for token in other.tokens[:1]}
            is_named = symbol.name.isidentifier() and symbol.kind is not Kind.CONDITIONAL
            if is_named and taken & {*form.tokens[:1]}:
                form = coq_form(replace(symbol, name=f"{symbol.name}_{len(forms)}"))
            forms[symbol] = form
        return Notation(forms, flat_lists=base.flat_lists, bracketed=base.bracketed)

    def result(self, problem: Term, share: float = 1) -> Term | None:
        """What they make of one of the task's problems. None if this share of fuel runs out."""
        counted = sum(min(abs(int(a.value)), 100) for a in problem.args if a.symbol is LITERAL)
        fuel = min(_FUEL_PER_PART * (problem.size + counted), _MOST_FUEL)
        try:
            return normal_form(self.function(*problem.args), int(fuel * share))
        except LimitError:
            return None

    @property
    def is_recursive(self) -> bool:
        return any(
            rule.lhs.symbol in functions_used_by(call.symbol)
            for rule in self.rules
            for call in subterms(rule.rhs)
            if call.symbol.rules
        )
