"""Problems of an exact depth. For each seed, the size of the arguments is searched for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, islice
from math import inf
from random import Random
from typing import Any

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.terms import Term, build, fingerprint
from icl_harness.errors import InputError, LimitError
from icl_harness.languages.arranging import arrangements
from icl_harness.languages.python import fuel
from icl_harness.languages.python.arguments import Arguments
from icl_harness.languages.python.machine import Function, Machine, function_of
from icl_harness.languages.python.module import FAILURES, describe
from icl_harness.languages.python.observers import TooDeep
from icl_harness.languages.python.operators import is_true
from icl_harness.languages.python.outline import INPUTS
from icl_harness.languages.python.values import Unwritable, decode, encode, weight

_LARGEST_SIZE, _MOST_PARTS = 10**300, 10_000  # and 30 more parts for each level
_STALLS = 10  # a search ends when this many larger sizes in a row get no deeper
# A depth is given up after this many seeds in a row give no new problem, or this much work does.
_MOST_MISSES, _MOST_WORK = 400, 1_500_000
_COSTLY, _MOST_COSTLY = None, 2  # the tally of tries that pass a limit, each of which is slow
_TRY = 150  # the work of any one try, in fuel
_DRAWING_FUEL = 500_000


class _Dropped(Exception):
    """The text says why, and follows the function's name."""


class SizeSearch:
    def __init__(
        self,
        machine: Machine,
        entry: Function,
        require: str | None,
        values: tuple[int, int] | None,
        like: Sequence[Term],
    ) -> None:
        """`values` is None where nobody gave any."""
        self._machine, self._module, self._entry = machine, machine.module, entry
        self._require, self._values = machine.functions.get(require or ""), values
        self._like = like
        self._has_inputs = INPUTS in machine.hidden
        if self._has_inputs and values is not None:
            raise InputError(f"`{INPUTS}` draws the values of this task: leave out --values")

    @cached_property
    def _arguments(self) -> Arguments:
        return Arguments(self._machine, self._entry, self._like)

    def depth_of(self, problem: Term) -> int:
        is_call = problem.symbol.native is not None
        return function_of(problem).depth(problem) if is_call else CallTree(problem).depth

    def problems(
        self, seed: str, depth: int | None, size: int | None = None, shape: str = "random"
    ) -> Iterator[Term]:
        """Distinct problems, until no more are found. Raises `InputError` if no input will do."""
        if shape != "random":
            raise InputError(
                "--shape is for Coq tasks: leave out --shape. To choose the inputs of a "
                f"Python task, add `def {INPUTS}` to its file"
            )
        if depth == 0:
            return
        seen, tally = set[object](), Counter[object]()
        misses = work = 0
        for index in count():
            before, tries = fuel.spent, tally.total()
            problem = self._search(f"{seed}/{index}", depth, size, tally)
            if problem is not None and (key := fingerprint(problem)) in seen:
                misses += max(0, _MOST_MISSES // (20 + 10 * len(seen)) - 1)  # of few, all are seen
            elif problem is not None:
                seen.add(key)
                if self._is_sound(problem, depth):
                    misses = work = 0
                    yield problem
                    continue
            if tally[_COSTLY] >= _MOST_COSTLY and not seen:
                break
            misses += 1
            work += fuel.spent - before + _TRY * (tally.total() - tries)
            if misses > _MOST_MISSES or work > _MOST_WORK:
                break
        if not seen:
            self._explain(tally, depth)

    def smallest(self, seed: str) -> Iterator[Term]:
        for depth in range(1, 13):
            yield from islice(self.problems(f"{seed}/{depth}", depth), depth)

    def _search(
        self, seed: str, depth: int | None, size: int | None, tally: Counter[object]
    ) -> Term | None:
        """Sizes grow until one is too deep, and then the gap is split."""
        random, is_fixed = Random(seed), size is not None
        low, high, size = -1, inf, size or random.randint(0, 1 + min(depth or 0, 6))
        deepest, stalls, parts, room = -1.0, 0, 0, inf
        while low < size < min(high, _LARGEST_SIZE) and stalls < _STALLS:
            try:
                call = self._draw(seed, size, _MOST_PARTS + 30 * (depth or size))
                if (parts := weight(call)) > room and high == inf:
                    break
                found = self._depth(call, depth or fuel.MAX_CALL_DEPTH)
                tally[found] += 1
            except _Dropped as reason:
                tally[str(reason)] += 1
                found = 0
            except (fuel.Exhausted, LimitError) as reason:
                tally.update([str(reason), _COSTLY])
                found, self._cost = inf if deepest > 0 else 0, str(reason)
                if tally[_COSTLY] % _MOST_COSTLY == 0:
                    break
            if found == depth or (depth is None and 0 < found < inf):
                return call
            if is_fixed:
                break
            stalls += 1
            if found > deepest:  # where size does not bring depth, a hit would be huge for nothing
                deepest, stalls, room = found, 0, 4 * parts + 20
            low, high = (size, high) if found < (depth or 0) else (low, size)
            if high == inf:
                size += 1 + int(size * random.uniform(0.3, 1))
            else:
                stalls, size = 0, low + 1 + int((high - low - 1) * random.uniform(0.3, 0.7))
        return None

    def _draw(self, seed: str, size: int, most_parts: int) -> Term:
        entry, arguments = self._entry, None if self._has_inputs else self._arguments

        def work() -> list[Term]:
            args: Sequence[Any]
            if arguments is not None:
                args = arguments.draw(
                    Random(seed), size, self._values or (1, 99), bool(self._values)
                )
            else:
                given = self._module.namespace[INPUTS](Random(seed), size)
                is_one = (
                    not isinstance(given, tuple) or len(given) > entry.signature.positional == 1
                )
                args = entry.signature.bind([given] if is_one else given, {}, decode)
            return [encode(arg) for arg in args]

        try:
            call = build(entry.symbol, tuple(self._module.run(work, _DRAWING_FUEL)))
        except LimitError:
            raise
        except FAILURES as error:
            raise _Dropped(f"was not called, as drawing the input {describe(error)}") from None
        fuel.spent += 3 * (parts := weight(call))
        if parts > most_parts:
            raise fuel.Exhausted(f"has arguments of more than {most_parts:,} parts")
        for arranged in [call] if self._has_inputs else arrangements(call):
            if self._is_allowed(arranged):
                return arranged
        raise _Dropped("was not called, as `sampling.require` refused the input")

    def _is_allowed(self, call: Term) -> bool:
        if (require := self._require) is None:
            return True
        with suppress(*FAILURES):
            given = call.args[: require.signature.positional]
            test = build(require.symbol, tuple(require.signature.bind(given, {}, lambda t: t)))
            return is_true(require.run_alone(test, fuel.PROBLEM_FUEL)[0])
        return False

    def _depth(self, call: Term, most: int) -> float:
        """Infinite past `most`."""
        try:
            return self._entry.run_alone(call, fuel.PROBLEM_FUEL, most)[1]
        except TooDeep:
            self._endless = call
            return inf
        except Unwritable as error:
            raise _Dropped(f"gives {error}, which no reply could write") from None
        except FAILURES as error:
            raise _Dropped(describe(error)) from None

    def _is_sound(self, problem: Term, depth: int | None) -> bool:
        if fault := self._entry.fault(problem):
            raise InputError(f"`{self._entry.name}` {fault}")
        return depth in (None, self.depth_of(problem))

    def _explain(self, tally: Counter[object], depth: int | None) -> None:
        """With no problem at this depth: is it the depth, or would no other do?"""
        name = self._entry.name
        reasons = [key for key, _ in tally.most_common() if isinstance(key, str)]
        if reached := [key for key in tally if isinstance(key, int)]:
            if tally[_COSTLY] and depth is not None and depth > max(reached):
                raise LimitError(f"`{name}` {self._cost}; the deepest drawn was {max(reached)}")
            return
        if inf in tally:
            try:
                if not self._entry.record(self._endless).failure or not reasons:
                    return
            except LimitError as error:
                raise InputError(
                    f"{error}. Give it a base case, or inputs that reach one"
                ) from None
        source = f"mend `{INPUTS}`" if self._has_inputs else f"add `def {INPUTS}(rng, size)`"
        raise InputError(
            f"on every input that was drawn, `{name}` {reasons[0]}. "
            f"If the inputs are at fault, {source} or give --inputs FILE"
        )
