"""Training and test examples from the task's own sampler and reducer, kept disjoint."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, product
from random import Random
from sys import intern
from typing import NamedTuple

from icl_harness.calculus.reducer import trace
from icl_harness.calculus.terms import Term
from icl_harness.errors import InputError
from icl_harness.networks.card import Language
from icl_harness.problems.choices import Chooser, DeadEnd
from icl_harness.problems.sampling import Sampler
from icl_harness.problems.task import Task
from icl_harness.training.recipe import Data, Draw, Test

HELD_OUT = "held out"
_HELD_OUT_PER_LEVEL = 500
_TRIES_PER_TEST_PROBLEM = 20
_LARGEST_LISTED = 500


class Level(NamedTuple):
    depth: int | None
    size: int | None


class Example(NamedTuple):
    source: tuple[str, ...]
    target: tuple[str, ...]
    level: Level
    edge: int  # the kind of edge case, or 0
    copies: int = 1  # how often it was drawn


@dataclass(frozen=True)
class Dataset:
    task: Task
    language: Language
    settings: Data
    train: list[Example]
    held_out: list[Example]
    train_keys: frozenset[int]

    def test(self, test: Test) -> list[Example]:
        """Fresh examples, none of which shares its key with one that is trained on."""
        sampler = create_sampler(self.task, self.language, self.settings, test.operators)
        levels = _levels(test)
        if test.edge:
            if not (sampler.depth_is_steps and test.sizes):
                raise InputError(
                    "a test of edge cases needs sizes, and a task whose depth is steps, such as "
                    "succ: change the task, or remove that test from the recipe"
                )
            levels = [Level(size + 1 - test.edge, size) for size in test.sizes]
        found: list[Example] = []
        for level in levels:
            tries = test.count * _TRIES_PER_TEST_PROBLEM
            problems = _problems(sampler, test, level, f"{self.settings.seed}/test", tries)
            groups = (list(_examples(self.task, self.language, p, level)) for p in _once(problems))
            unseen = ([e for e in group if self.is_unseen(e)] for group in groups)
            found += [e for group in islice(filter(None, unseen), test.count) for e in group]
        return found

    def is_unseen(self, example: Example) -> bool:
        return self.settings.key(example.source) not in self.train_keys


def create_sampler(
    task: Task, language: Language, settings: Data, operators: Sequence[str] | None = None
) -> Sampler:
    sampler = task.datatype_sampler(language.values, operators or language.operators)
    return replace(sampler, distinct=sampler.distinct and not settings.repeats, widens=False)


def _once(problems: Iterable[Term]) -> Iterator[Term]:
    seen = set()
    for problem in problems:
        if problem not in seen:
            seen.add(problem)
            yield problem


def _levels(draw: Draw) -> list[Level]:
    return [Level(*pair) for pair in product(draw.depths or [None], draw.sizes or [None])]


def _problems(sampler: Sampler, draw: Draw, level: Level, seed: str, tries: int) -> Iterator[Term]:
    if level == (None, None):
        yield from islice(sampler.smallest(seed, _LARGEST_LISTED), tries)
        return
    chooser = Chooser(Random(f"{seed}/{level.depth}/{level.size}"))
    for _ in range(tries):
        with suppress(DeadEnd):
            yield sampler.draw(chooser, level.depth, level.size, draw.shape)


def _examples(task: Task, language: Language, problem: Term, level: Level) -> Iterator[Example]:
    has_edges = task.settings.sampling.depth == "steps"
    steps = list(trace(problem)) if has_edges or language.every_line else []
    edge = problem.size - len(steps) if has_edges else 0
    for line in [problem, *steps[:-1]] if language.every_line else [problem]:
        source, target = language.source(task, line), language.expected(task, line)
        yield Example(
            tuple(map(intern, source)), tuple(map(intern, target)), level, edge * (edge in (1, 2))
        )


def create_dataset(task: Task, language: Language, settings: Data) -> Dataset:
    """Weights do not change the examples, so a sweep over them, or over seeds, draws these once."""
    unweighted = settings.model_copy(update={"oversample": (1, 1), "upweight": (1, 1)})
    if settings != unweighted and task.settings.sampling.depth != "steps":
        raise InputError(
            f"{task.name} has no edge cases, as its depth does not count steps: use a "
            "task such as succ, or ask for no edge cases"
        )
    return _create_dataset(task, language, unweighted)


@lru_cache(maxsize=4)
def _create_dataset(task: Task, language: Language, settings: Data) -> Dataset:
    sampler = create_sampler(task, language, settings)
    train: list[Example] = []
    held_out: list[Example] = []
    train_keys = set()
    levels = _levels(settings)
    if len(settings.levels) not in (0, len(levels)):
        raise InputError(
            f"data.levels needs {len(levels)} factor(s), one for each level of the "
            "recursion: give that many, or set it to []"
        )
    for level, factor in zip(levels, settings.levels or [1] * len(levels), strict=True):
        seed, reserved = f"{settings.seed}/train", []
        drawn = Counter(_problems(sampler, settings, level, seed, round(settings.count * factor)))
        for problem, copies in drawn.items():
            most = settings.max_steps
            if most and any(islice(trace(problem), most, None)):
                continue
            for example in _examples(task, language, problem, level):
                if settings.reserves(example.source):
                    reserved.append(example)
                else:
                    train.append(example._replace(copies=copies))
                    train_keys.add(settings.key(example.source))
        held_out += Random(seed).sample(reserved, min(len(reserved), _HELD_OUT_PER_LEVEL))
    if not train:
        raise InputError(
            f"no problem of {task.name} is left to train on: raise data.count or depths"
        )
    return Dataset(task, language, settings, train, held_out, frozenset(train_keys))
