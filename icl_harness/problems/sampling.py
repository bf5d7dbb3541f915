"""Seeded problems at an exact depth, size and shape."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from random import Random
from string import ascii_lowercase

from icl_harness.calculus.builtins import TRUE
from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.program import Program, symbols_used_by
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import (
    BOOL,
    CHARACTER,
    LITERAL,
    NUMBER,
    Symbol,
    Term,
    constant,
    fingerprint,
    literal,
    subterms,
)
from icl_harness.errors import LimitError
from icl_harness.languages.arranging import arrangements
from icl_harness.problems import numbers
from icl_harness.problems.choices import MAX_FRUITLESS_CHOICES, Chooser, DeadEnd, every_outcome
from icl_harness.problems.skeletons import LETTER, Grammar, Shape, Skeleton, Slot, assemble

_MISSES_BEFORE_LISTING = 300
_MOST_UNFIT_SHAPES = 5_000
_LARGEST_FREE_SIZE = 20_000


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws calls of `function`, or bare expressions when it is None."""

    program: Program
    function: Symbol | None
    values: tuple[int, int]
    distinct: bool = True  # no literal twice in a problem
    widens: bool = True  # `values` is only a default, and grows for a problem that needs more
    operators: Mapping[Symbol, str] = field(default_factory=dict)  # an expression's nodes, by sign
    characters: str = ""  # by default, ones that suit the function
    depth_is_steps: bool = False
    spare: int = 4  # the most constructors that do not count toward the depth
    size_offset: int = 0  # size minus recursive constructors: bits and numerals are one more
    require: Symbol | None = None  # a Boolean function of the same arguments

    @cached_property
    def _sorts(self) -> tuple[str, ...]:
        return self.function.argument_sorts if self.function else (NUMBER,)

    @cached_property
    def _grammar(self) -> Grammar:
        datatypes = dict(self.program.datatypes)
        if self.operators:
            sort = self._sorts[0]
            leaves = [s for s in datatypes.get(sort, [LITERAL]) if sort not in s.argument_sorts]
            datatypes[sort] = (*self.operators, *leaves)
        return Grammar(datatypes, self._sorts)

    def problems(
        self, seed: str, depth: int | None, size: int | None = None, shape: Shape = "random"
    ) -> Iterator[Term]:
        """Distinct problems, until none is left. Give a depth, a size or both."""

        def draw(chooser: Chooser) -> Term:
            return self.draw(chooser, depth, size, shape)

        seen: set[object] = set()  # not the terms, which would keep their reductions alive
        misses = 0
        for index in count():
            try:
                problem = draw(Chooser(Random(f"{seed}/{index}")))
            except DeadEnd:
                problem = None
            if problem is not None and (key := fingerprint(problem)) not in seen:
                misses = 0
                seen.add(key)
                yield problem
            elif (misses := misses + 1) > _MISSES_BEFORE_LISTING:
                break
        patience = 1_000 if self.require else MAX_FRUITLESS_CHOICES  # a refusal costs a reduction
        rest = [
            p for p in dict.fromkeys(every_outcome(draw, patience)) if fingerprint(p) not in seen
        ]
        Random(seed).shuffle(rest)
        rest.reverse()
        while rest:
            yield rest.pop()

    def smallest(self, seed: str, max_size: int = 64) -> Iterator[Term]:
        """A problem of every shape, in order of size, with seeded literals."""
        chooser, misses = Chooser(Random(seed)), 0
        for nodes in range(max_size + 1 - self.size_offset):
            counts_down = self._counts_down
            sorts = tuple(s for i, s in enumerate(self._sorts) if i != counts_down)
            for number in range(nodes + 1) if counts_down is not None else [0]:
                for skeleton in self._grammar.all_with(sorts, nodes - number):
                    try:
                        yield self._complete(skeleton, number, chooser)
                        misses = 0
                    except DeadEnd:
                        if (misses := misses + 1) > _MOST_UNFIT_SHAPES:
                            return

    def depth_of(self, problem: Term) -> int:
        """As `draw` counts it."""
        if self.depth_is_steps:
            return CallTree(problem).depth
        if self._counts_down is not None:
            return int(normal_form(problem.args[self._counts_down]).value)
        fields, deepest = self._grammar.recursive_fields, 0
        stack = [
            (normal_form(problem.args[self.function.principal]) if self.function else problem, 0)
        ]
        while stack:
            term, depth = stack.pop()
            deepest = max(deepest, depth)
            if term.symbol.is_list:
                cons = self._grammar.constructors[term.sort][-1]
                deepest = max(deepest, depth + len(term.args))
                if 0 in fields[cons]:
                    stack += ((item, depth + place) for place, item in enumerate(term.args, 1))
            else:
                places = fields.get(term.symbol, range(len(term.args)))
                stack += ((term.args[place], depth + 1) for place in places)
        return deepest

    def draw(
        self, chooser: Chooser, depth: int | None, size: int | None = None, shape: Shape = "random"
    ) -> Term:
        """One problem. Raises `DeadEnd` when the choices made lead to none."""
        nodes = None if size is None else size - self.size_offset
        if nodes is not None and nodes < 0:
            raise DeadEnd
        principal = self.function.principal if self.function else 0
        skeleton: Skeleton = []
        for index, sort in enumerate(self._sorts):
            if index == self._counts_down:
                if None not in (depth, nodes) and depth != nodes:
                    raise DeadEnd
            elif index == principal:
                skeleton += self._principal(sort, depth, nodes, shape, chooser)
            else:
                skeleton += self._other(sort, chooser)
        return self._complete(skeleton, depth or nodes or 0, chooser)

    @cached_property
    def _counts_down(self) -> int | None:
        """The argument, if any, that is a number which the function recurses on."""
        function = self.function
        return (
            function.principal if function and self._sorts[function.principal] == NUMBER else None
        )

    def _principal(
        self, sort: str, depth: int | None, nodes: int | None, shape: Shape, chooser: Chooser
    ) -> Skeleton:
        grammar = self._grammar
        if depth is not None and self.depth_is_steps:
            return self._taking_steps(sort, depth, nodes, chooser)
        if depth is not None:
            return grammar.draw(Slot(sort, depth, True, nodes), shape, chooser)
        nodes = nodes or 0
        if nodes > _LARGEST_FREE_SIZE:
            raise LimitError(
                f"a size above {_LARGEST_FREE_SIZE:,} needs a depth as well: add --depth"
            )
        if shape == "random":
            return grammar.draw(Slot(sort, nodes, nodes=nodes), shape, chooser)
        slots = (Slot(sort, depth, True, nodes) for depth in range(nodes + 1))
        fitting = [slot for slot in slots if nodes in grammar.sizes(slot, shape)]
        return grammar.draw(chooser.one_of(fitting), shape, chooser)

    def _other(self, sort: str, chooser: Chooser) -> Skeleton:
        """An argument that the depth says nothing about."""
        grammar, slot = self._grammar, self._grammar.payload(sort)
        sizes = grammar.sizes(Slot(sort, max(self.spare, slot.depth)))
        if sizes and sizes[-1]:
            nodes = chooser.between(sizes[0], max(sizes[0], self.spare))
            slot = Slot(sort, nodes, nodes=nodes)
        return grammar.draw(slot, "random", chooser)

    def _taking_steps(self, sort: str, steps: int, nodes: int | None, chooser: Chooser) -> Skeleton:
        """Constructors whose case recurses, then one whose case does not, then anything."""
        assert self.function is not None
        function, grammar = self.function, self._grammar
        recursing = [
            rule.lhs.args[function.principal].symbol
            for rule in function.rules
            if any(term.symbol is function for term in subterms(rule.rhs))
        ]
        rest = chooser.between(0, self.spare) if nodes is None else nodes - (steps - 1)
        if steps < 1 or rest < 0:
            raise DeadEnd
        ending = [
            symbol
            for symbol in grammar.constructors[sort]
            if symbol not in recursing and bool(symbol.argument_sorts) == (rest > 0)
        ]
        spine = [*(chooser.one_of(recursing) for _ in range(steps - 1)), chooser.one_of(ending)]
        if rest == 0:
            return spine
        return spine + grammar.draw(Slot(sort, rest - 1, nodes=rest - 1), "random", chooser)

    def _complete(self, skeleton: Skeleton, number: int, chooser: Chooser) -> Term:
        literals = self._numbers(skeleton, chooser)
        atoms = {LITERAL: map(literal, literals), LETTER: self._letters(skeleton, chooser)}
        args = assemble(skeleton, [next(atoms[symbol]) for symbol in skeleton if symbol in atoms])
        if self._counts_down is not None:
            args.insert(self._counts_down, literal(number))
        return self._required(self.function(*args)) if self.function else args[0]

    def _required(self, call: Term) -> Term:
        if self.require is None:
            return call
        for arranged in arrangements(call):
            if normal_form(self.require(*arranged.args)).symbol is TRUE:
                return arranged
        raise DeadEnd

    def _letters(self, skeleton: Skeleton, chooser: Chooser) -> Iterator[Term]:
        alphabet, tests = self._alphabet
        is_distinct = self.distinct and not tests and skeleton.count(LETTER) <= len(alphabet)
        while True:
            yield constant(letter := chooser.one_of(alphabet), CHARACTER)
            alphabet = alphabet.replace(letter, "") if is_distinct else alphabet

    @cached_property
    def _alphabet(self) -> tuple[str, bool]:
        """Few letters, which repeat, if the function tests them: first those that it tests for."""
        used = symbols_used_by(self.function) if self.function else []
        rules = [rule for symbol in used for rule in symbol.rules]
        tests = [
            term
            for term in subterms(*(rule.rhs for rule in rules))
            if term.symbol.compute and term.sort == BOOL and term.args[0].sort.endswith(CHARACTER)
        ]
        tested = subterms(*tests, *(rule.lhs for rule in rules))
        named = "".join(term.value for term in tested if term.symbol is LETTER)
        default = f"{named}x" if named else "abc" if tests else ascii_lowercase
        return "".join(dict.fromkeys(self.characters or default)), bool(named or tests)

    def _numbers(self, skeleton: Skeleton, chooser: Chooser) -> list[int]:
        (low, high), wanted = self.values, skeleton.count(LITERAL)
        if self.operators and low == -high and set(self.operators.values()) <= {"+", "-"}:
            return numbers.within_range(skeleton, self.values, self.operators, chooser)
        if self.distinct:
            drawn = numbers.distinct(wanted, self.values, chooser, widens=self.widens)
        else:
            drawn = [chooser.between(low, high) for _ in range(wanted)]
        if self.operators:
            numbers.avoid_fractions(skeleton, drawn, self.operators, chooser)
        return drawn
