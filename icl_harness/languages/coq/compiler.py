"""Flatten each function's `match`es into rules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from icl_harness.calculus import builtins
from icl_harness.calculus.program import Program
from icl_harness.calculus.reducer import instantiate
from icl_harness.calculus.terms import (
    SUCCESSOR,
    Kind,
    Rule,
    Symbol,
    Term,
    list_symbol,
    literal,
    subterms,
    variable,
    variables,
)
from icl_harness.calculus.totality import Call, decreasing_arguments, missing_case
from icl_harness.languages.coq.characters import text_literal
from icl_harness.languages.coq.inference import Inference, is_literal, is_numeral
from icl_harness.languages.coq.syntax import Declaration, Group
from icl_harness.languages.coq.tokens import CoqError
from icl_harness.languages.coq.tree import HIDDEN, LIST, Expression, is_text

# This bounds the depth of a rule, which the reducer follows on Python's stack.
_MAX_RULE_SIZE = 250


@dataclass(frozen=True)
class _Scope:
    lhs: Term  # of the rule that is being built
    # Of the function that the user wrote, then of each `fix` around this place. A lifted match
    # has a `lhs` that is none of them.
    origins: tuple[Term, ...]
    names: dict[str, Term]  # a local function is its helper, applied to what it captures

    def refined(self, patterns: dict[Term, Term], bound: dict[str, Term]) -> _Scope:
        names = {name: instantiate(term, patterns) for name, term in self.names.items()}
        origins = tuple(instantiate(origin, patterns) for origin in self.origins)
        return _Scope(instantiate(self.lhs, patterns), origins, names | bound)

    def captured(self, names: set[str]) -> list[Term]:
        used = variables(*(term for name, term in self.names.items() if name in names))
        return [v for v in variables(self.lhs) if v in used]

    def taken(self, *but: Term) -> set[str]:
        return {v.symbol.name for v in variables(self.lhs, *self.origins) if v not in but}


class FunctionCompiler:
    def __init__(self, group: Group, program: Program, *, total: bool) -> None:
        self.declarations, self.program, self.total = group.declarations, program, total
        self.inference = Inference(
            self.declarations,
            program.constructors | program.functions,
            builtins.Z if program.signed else builtins.NAT,
            recursive=group.keyword == "Fixpoint",
        )
        self.group = {d.name: self._declare(d) for d in self.declarations}
        self.calls: list[Call] = []
        self.local: dict[Symbol, list[int]] = {}  # each `fix`, and the argument that must shrink

    def _declare(self, declaration: Declaration) -> Symbol:
        *takes, gives = self.inference.signature(declaration)
        names = tuple(binder.name for binder in declaration.binders)
        if declaration.struct not in (None, *names):
            raise CoqError(declaration.line, f"`{declaration.struct}` is not an argument")
        symbol = Symbol(declaration.name, Kind.FUNCTION, gives, tuple(takes), names)
        self.program.functions[symbol.name] = symbol
        return symbol

    def compile(self) -> None:
        for declaration in self.declarations:
            function = self.group[declaration.name]
            taken: set[str] = set()
            args = [
                _fresh(name, sort, taken)
                for name, sort in zip(function.parameters, function.argument_sorts, strict=True)
            ]
            names = dict(zip(function.parameters, args, strict=True))
            assert declaration.body is not None
            self._add_rules(declaration.body, _Scope(function(*args), (function(*args),), names))
        if self.total:
            self._check_recursion()

    def _check_recursion(self) -> None:
        allowed = dict(self.local)
        for declaration in self.declarations:
            function = self.group[declaration.name]
            named = [
                i for i, p in enumerate(function.parameters) if declaration.struct in (None, p)
            ]
            allowed[function] = sorted(named, key=lambda i: _idleness(function, i)) or [0]
        found = decreasing_arguments(allowed, self.calls)
        if isinstance(found, Call):
            raise CoqError(
                found.line,
                f"this call of `{found.call.symbol.name}` is not structural recursion: "
                "it must be given a part of the argument that was matched",
            )
        for function, index in found.items():
            function.principal, function.terminates = index, True

    def _add_rules(self, body: Expression, scope: _Scope) -> None:
        named = [scope.names[arg.head] for arg in body.args if arg.head in scope.names]
        if body.head == "match" and self._is_let(body):
            self._add_rules(body.branches[0][1], self._let(body, scope))
        elif body.head == "match" and len(named) == len(body.args) and variables(*named) == named:
            self._add_branches(body, named, scope)
        else:
            scope.lhs.symbol.rules.append(Rule(scope.lhs, self._term(body, scope)))

    def _add_branches(self, match: Expression, scrutinees: list[Term], scope: _Scope) -> None:
        rows: list[list[Term]] = []
        for patterns, body in match.branches:
            if self.total and rows and variables(*rows[-1]) == rows[-1]:
                raise CoqError(
                    patterns[0].line,
                    "this case is never reached, as the one before it matches everything: "
                    "is a constructor misspelt there?",
                )
            taken, bound = scope.taken(*scrutinees), dict[str, Term]()
            rows.append([self._pattern(pattern, bound, taken) for pattern in patterns])
            self._add_rules(
                body, scope.refined(dict(zip(scrutinees, rows[-1], strict=True)), bound)
            )
        if self.total and (missing := missing_case(rows, self.program)):
            raise CoqError(match.line, f"this match has no case for `{missing}`")

    def _is_let(self, match: Expression) -> bool:
        (patterns, _), *others = match.branches
        return not others and all(self._is_variable(pattern) for pattern in patterns)

    def _is_variable(self, pattern: Expression) -> bool:
        is_data = pattern in self.inference.meaning or pattern.head == LIST
        return not (pattern.args or is_data or is_literal(pattern.head))

    def _let(self, match: Expression, scope: _Scope) -> _Scope:
        pairs = zip(match.branches[0][0], match.args, strict=True)
        return scope.refined({}, {name.head: self._term(value, scope) for name, value in pairs})

    def _pattern(self, pattern: Expression, bound: dict[str, Term], taken: set[str]) -> Term:
        if pattern.head == "as":
            bound[pattern.args[1].head] = self._pattern(pattern.args[0], bound, taken)
            return bound[pattern.args[1].head]
        if self._is_variable(pattern):
            bound[pattern.head] = _fresh(pattern.head, self.inference.sort_of(pattern), taken)
            return bound[pattern.head]
        return self._apply(pattern, [self._pattern(arg, bound, taken) for arg in pattern.args])

    def _term(self, expression: Expression, scope: _Scope) -> Term:
        head = expression.head
        if head in scope.names and not expression.args:
            return scope.names[head]
        if head == "match" and self._is_let(expression):
            return self._term(expression.branches[0][1], self._let(expression, scope))
        if head == "match":
            return self._lift(expression, scope)
        if head == "fix":
            return self._lift_fix(expression, scope)
        args = [self._term(arg, scope) for arg in expression.args]
        if (local := scope.names.get(head)) is not None and local.symbol in self.local:
            term = local.symbol(*local.args, *args)
        else:
            term = self._apply(expression, args)
        if (local and term.symbol is local.symbol) or term.symbol is self.group.get(head):
            origin = next((o for o in scope.origins if o.symbol is term.symbol), scope.origins[0])
            bounds = term.symbol(*map(_bound_of, term.args))
            self.calls.append(Call(origin, bounds, expression.line))
        return term

    def _apply(self, expression: Expression, args: list[Term]) -> Term:
        head = expression.head
        if sum(arg.size for arg in args) > _MAX_RULE_SIZE:
            raise CoqError(expression.line, f"this case has more than {_MAX_RULE_SIZE} parts")
        if expression in self.inference.meaning:
            return self.inference.meaning[expression](*args)
        if is_numeral(head):
            return literal(int(head))
        if is_text(head):
            return text_literal(head, self.inference.sort_of(expression), expression.line)
        if head in (LIST, "::", "++"):
            return list_symbol(self.inference.sort_of(expression))(*args)
        if head == "if":
            return builtins.conditional(self.inference.sort_of(expression))(*args)
        return self.group[head](*args)

    def _lift(self, match: Expression, scope: _Scope) -> Term:
        """A match inside an expression, or on a computed value, becomes a helper function."""
        # Of the scrutinees, only a variable is passed on: the others are computed by the caller.
        inside = {head for _, body in match.branches for head in body.heads()}
        inside |= {arg.head for arg in match.args if not arg.args}
        context, taken = scope.captured(inside), scope.taken()
        scrutinees: list[Term] = []
        computed: dict[Term, Term] = {}
        for arg in match.args:
            value = self._term(arg, scope)
            if value in context and value not in scrutinees:
                scrutinees.append(value)
            else:
                scrutinees.append(_fresh("value", value.sort, taken))
                computed[scrutinees[-1]] = value
        parameters = [*computed, *context]
        helper = self._helper(f"{scope.origins[0].symbol.name}_case", match, parameters)
        self._add_branches(match, scrutinees, replace(scope, lhs=helper(*parameters)))
        return helper(*computed.values(), *context)

    def _lift_fix(self, fix: Expression, scope: _Scope) -> Term:
        """A local recursion becomes a helper function, which first takes what it captures."""
        (((name, *binders), body),) = fix.branches
        heads = [binder.head for binder in binders]
        matched = (heads.index(part.head) for part in _scrutinees(body) if part.head in heads)
        struct = next(matched, 0) if fix.struct is None else fix.struct
        given = [self._term(arg, scope) for arg in fix.args]
        context = scope.captured(replace(fix, args=[]).free_heads())
        taken = scope.taken(given[struct]) | {v.symbol.name for v in context}
        own = [_fresh(binder.head, self.inference.sort_of(binder), taken) for binder in binders]
        owner = f"{scope.origins[0].symbol.name}_" * name.head.endswith(HIDDEN)
        helper = self._helper(owner + name.head.rstrip(HIDDEN), fix, context + own)
        helper.principal = len(context) + struct
        self.local[helper] = [helper.principal]
        # It only ever gets parts of what it is first given, so theirs are parts of that too.
        parts = {given[struct]: own[struct]} if variables(given[struct]) == [given[struct]] else {}
        origins = (*scope.refined(parts, {}).origins, helper(*context, *own))
        names = scope.names | {name.head: helper(*context)} | dict(zip(heads, own, strict=True))
        self._add_rules(body, _Scope(origins[-1], origins, names))
        return helper(*context, *given)

    def _helper(self, name: str, meaning: Expression, parameters: list[Term]) -> Symbol:
        while name in self.program.functions:
            name += "'"
        sorts = tuple(parameter.sort for parameter in parameters)
        helper = Symbol(name, Kind.FUNCTION, self.inference.sort_of(meaning), sorts)
        self.program.functions[name] = helper
        return helper


def _scrutinees(body: Expression) -> Iterator[Expression]:
    if body.head == "match":
        yield from body.args
    for part in (*body.args, *(case for _, case in body.branches)):
        yield from _scrutinees(part)


def _bound_of(argument: Term) -> Term:
    """What an argument cannot exceed, as Coq too sees by unfolding `-`, `pred`, `mod` and `tl`."""
    while argument.symbol.kind is Kind.OPERATOR:
        name, args = argument.symbol.name, argument.args
        if name == "mod" and args[1].symbol is SUCCESSOR:
            argument = args[1].args[0]
        elif name == "tl" or argument.symbol in (builtins.NAT["-"], builtins.NAT["pred"]):
            argument = args[0]
        else:
            break
    return argument


def _idleness(function: Symbol, index: int) -> tuple[bool, bool]:
    """Depth is measured on a matched argument, or else on one that a helper recurses on."""
    rules = function.rules
    calls = [t for rule in rules for t in subterms(rule.rhs) if t.symbol.rules and t.args]
    passed = variables(*(call.args[call.symbol.principal] for call in calls))
    return (
        all(rule.lhs.args[index].symbol.kind is Kind.VARIABLE for rule in rules),
        not any(rule.lhs.args[index] in passed for rule in rules),
    )


def _fresh(name: str, sort: str, taken: set[str]) -> Term:
    name = "x" if name == "_" else name.rstrip(HIDDEN)
    while name in taken:
        name += "'"
    taken.add(name)
    return variable(name, sort)
