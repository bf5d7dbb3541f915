"""An expression or a pattern as it was written, and the rewritings that need no types."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

from icl_harness.languages.coq.tokens import CoqError

LIST = "[]"
HIDDEN = "·"  # ends a name that the reader made up, so that it captures none of the file's

_MAX_CASES = 1_000


@dataclass(eq=False)
class Expression:
    """A name, numeral, operator, `LIST`, "if", "as", "match", "fun" or "fix", applied to `args`.

    Patterns are expressions too. A match has its scrutinees as `args`. A function has one branch,
    from its parameters to its body, and those of a "fix" follow its own name.
    """

    head: str
    args: list[Expression]
    line: int
    branches: list[tuple[list[Expression], Expression]] = field(default_factory=list)
    struct: int | None = None  # the parameter that a "fix" recurses on, where it says

    def heads(self) -> Iterator[str]:
        yield self.head
        for part in (*self.args, *(body for _, body in self.branches)):
            yield from part.heads()

    def free_heads(self) -> set[str]:
        free = {self.head}.union(*(arg.free_heads() for arg in self.args))
        for row, body in self.branches:
            free |= body.free_heads().difference(*(pattern.heads() for pattern in row))
        return free


def applied(function: Expression, args: list[Expression]) -> Expression:
    """An expression that gives a function, applied. Under a binder, `args` must be `HIDDEN`."""
    if not args:
        return function
    if function.head == "fun":
        ((parameters, body),) = function.branches
        count = len(parameters)
        if len(args) < count:
            raise CoqError(function.line, f"this `fun` needs {count} arguments")
        case = (parameters, applied(body, args[count:]))
        return Expression("match", args[:count], function.line, [case])
    if function.head == "match":
        cases = [(row, applied(body, deepcopy(args))) for row, body in function.branches]
        return replace(function, branches=cases)
    if function.head == "if":
        condition, *ways = function.args
        return replace(function, args=[condition, *(applied(w, deepcopy(args)) for w in ways)])
    return replace(function, args=function.args + args)


@dataclass(frozen=True)
class Macro:
    """What a Notation stands for."""

    parameters: tuple[str, ...]
    body: Expression

    def __call__(self, args: list[Expression], line: int) -> Expression:
        return _substitute(self.body, dict(zip(self.parameters, args, strict=True)), line)


def _substitute(body: Expression, given: Mapping[str, Expression], line: int) -> Expression:
    if body.branches:
        raise CoqError(body.line, "a Notation cannot hold a match: define a named helper")
    if body.head in given:
        return given[body.head]
    return Expression(body.head, [_substitute(arg, given, line) for arg in body.args], line)


def is_text(token: str) -> bool:
    return len(token) > 1 and token[0] == '"'


def alternatives(row: list[Expression], line: int) -> list[list[Expression]]:
    """The rows of patterns without `|` that a row stands for."""
    choices = [
        [each for way in pattern.args for (each,) in alternatives([way], line)]
        if pattern.head == "|"
        else [replace(pattern, args=args) for args in alternatives(pattern.args, line)]
        for pattern in row
    ]
    if prod(map(len, choices)) > _MAX_CASES:
        raise CoqError(line, f"this pattern stands for more than {_MAX_CASES:,} cases")
    return list(map(list, product(*choices)))


def untupled(match: Expression) -> Expression:
    """`match (a, b) with` is `match a, b with`, which needs no type of pairs."""
    whole, *others = match.args
    if others or whole.head != "pair" or not whole.args:
        return match
    branches = []
    for (pattern,), body in match.branches:
        if pattern.head == "_" and not pattern.args:
            branches.append(([Expression("_", [], pattern.line) for _ in whole.args], body))
        elif pattern.head == "pair" and len(pattern.args) == len(whole.args):
            branches.append((pattern.args, body))
        else:
            return match
    return Expression("match", whole.args, match.line, branches)
