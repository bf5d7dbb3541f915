"""The inputs on which a reply's rules are tried, with the task's own result for each."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from icl_harness.calculus.reducer import instantiate, trace
from icl_harness.calculus.terms import (
    LITERAL,
    NUMBER,
    Kind,
    Rule,
    Term,
    list_symbol,
    literal,
    occurrences,
    subterms,
    variables,
)
from icl_harness.errors import LimitError
from icl_harness.problems.skeletons import Grammar, Shape
from icl_harness.problems.task import Task
from icl_harness.rules.own_rules import OwnRules

_SHAPES_LISTED, _LARGEST_LISTED = 600, 12
_DEPTHS, _EACH_DEPTH = (*range(1, 13), 16, 24, 40), 3
_SHAPES: tuple[Shape, ...] = ("random", "left", "right")
_LARGEST_DRAWN = 200
# Right rules may be slower than the task's, so an input is used only if those need little fuel.
_SHARE_OF_FUEL = 0.2


class Trial(NamedTuple):
    problem: Term
    expected: Term
    depth: int


class Trials:
    def __init__(self, task: Task) -> None:
        assert task.function is not None
        self._function, self._sampler = task.function, task.datatype_sampler()
        # A copy, which gains nothing from the results that the task's own terms remember.
        self._reference = OwnRules(task.rules, task.function, task.notation())
        grammar = Grammar(task.program.datatypes, task.function.argument_sorts)
        self._recursive_fields = grammar.recursive_fields
        self.size = self._sampler.size_offset  # every shape up to this size is tried
        while self.size < _LARGEST_LISTED and not any(
            islice(self._sampler.smallest("rules", self.size + 1), _SHAPES_LISTED, None)
        ):
            self.size += 1
        self.standard = self.of(self._problems())

    def _problems(self) -> Iterator[Term]:
        sampler = self._sampler
        yield from islice(sampler.smallest("rules", self.size), _SHAPES_LISTED)
        # Small values that repeat reach the branches of a function that compares its numbers.
        low = -2 if sampler.program.signed else 0
        for seed in range(8):
            close = replace(sampler, values=(low, 3), distinct=False)
            yield from islice(close.smallest(f"rules/{seed}", self.size), 25)
        for depth, shape in product(_DEPTHS, _SHAPES):
            with suppress(LimitError):
                drawn = islice(sampler.problems(f"rules/{depth}", depth, None, shape), _EACH_DEPTH)
                yield from (problem for problem in drawn if problem.size <= _LARGEST_DRAWN)

    def of(self, problems: Iterable[Term]) -> list[Trial]:
        results = {p: self._reference.result(p, _SHARE_OF_FUEL) for p in problems}
        return [Trial(p, result, self._depth(p)) for p, result in results.items() if result]

    def aimed_at(self, rules: Iterable[Rule]) -> list[Trial]:
        """Inputs that match each rule, however large or rare its pattern is."""
        problems = []
        for call in (rule.lhs for rule in rules if rule.lhs.symbol is self._function):
            names = variables(call)
            choices = islice(product(*(self._values_of(name.sort) for name in names)), 20)
            problems += [instantiate(call, dict(zip(names, c, strict=True))) for c in choices]
        return self.of(problems)

    def _values_of(self, sort: str) -> list[Term]:
        parts = subterms(*(arg for trial in self.standard[:30] for arg in trial.problem.args))
        return list(dict.fromkeys(part for part in parts if part.sort == sort))[:4]

    def smaller(self, trial: Trial) -> list[Trial]:
        """The same input with one node, or one item of a list, taken out."""
        problems = []
        for term, context in occurrences(trial.problem):
            if term.symbol.kind is Kind.LIST:
                rests = (term.args[:i] + term.args[i + 1 :] for i in range(len(term.args)))
                problems += [context(list_symbol(term.sort)(*rest)) for rest in rests]
            elif term.symbol.kind is Kind.CONSTRUCTOR:
                problems += [context(arg) for arg in term.args if arg.sort == term.sort]
        if (number := self._counter(trial.problem)) is not None and number.value > 0:
            args, at = list(trial.problem.args), self._function.principal
            args[at] = literal(number.value - 1)
            problems.append(self._function(*args))
        return self.of(problems)

    def _counter(self, problem: Term) -> Term | None:
        principal = problem.args[self._function.principal]
        return principal if principal.sort == NUMBER and principal.symbol is LITERAL else None

    def _depth(self, problem: Term) -> int:
        """As --depth counts it."""
        if self._sampler.depth_is_steps:
            return sum(1 for _ in trace(problem))
        if (number := self._counter(problem)) is not None:
            return int(number.value)
        deepest, stack = 0, [(problem.args[self._function.principal], 0)]
        while stack:
            term, depth = stack.pop()
            fields = self._recursive_fields.get(term.symbol, [])
            stack += [(term.args[index], depth + 1) for index in fields]
            if term.symbol.kind is Kind.LIST and term.args:
                is_nested = term.args[0].symbol in self._recursive_fields and self._holds_list(term)
                stack += [(item, depth + i) for i, item in enumerate(term.args, 1) if is_nested]
                depth += len(term.args)
            deepest = max(deepest, depth)
        return deepest

    def _holds_list(self, items: Term) -> bool:
        return any(part.sort == items.sort for part in subterms(*items.args))


@lru_cache(maxsize=16)
def trials_of(task: Task) -> Trials:
    return Trials(task)
