"""What stands between a function and its callers for one run. Each is a `module.Observer`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING, Any

from icl_harness.calculus.terms import Term
from icl_harness.languages.python import fuel
from icl_harness.languages.python.module import Invocation
from icl_harness.languages.python.values import ATOMS, Encoder, Signature, Unwritable, atom, decode

if TYPE_CHECKING:
    from icl_harness.languages.python.machine import Machine

_WATCHING = 4  # the fuel that it takes to watch a call
_PARTS_PER_FUEL = 20
_LONG = 2_000  # fuel


@dataclass(slots=True)
class Record:
    value: Term | None = None
    calls: list[Term] = field(default_factory=list)
    asides: list[Term] = field(default_factory=list)
    failure: str = ""  # why it cannot be a problem
    cost: int = 0  # in fuel, where it was run by itself
    step: Term | None = None
    is_stepped: bool = False  # `step` has been looked for
    may_vary: bool = False  # its run used a hash, an address or the order of a set


# Neither is an `Exception`, which the task's code might catch.
class TwoValues(BaseException):
    pass


class TooDeep(BaseException):
    pass


class Recorder:
    """Gives each call a record. The calls of one that no term can stand for go to its caller."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._encode = machine, Encoder()
        self._open = [Record()]
        self.records: dict[Term, Record] = {}

    def __call__(self, invoked: Invocation) -> Any:
        call, caller = self._machine.call_of(invoked, self._encode), self._open[-1]
        if call is None:
            return self._inside(caller, invoked.proceed)
        fuel.tick(_WATCHING + call.size // _PARTS_PER_FUEL)
        function, record = self._machine.functions[invoked.name], Record()
        result = self._inside(record, lambda: function.finished(invoked.proceed()))
        try:
            record.value = self._encode(result)
        except Unwritable:
            caller.calls += record.calls
        else:
            fuel.tick(record.value.size // _PARTS_PER_FUEL)
            # The first record is kept: the second time, a cache may have hidden the calls.
            if (first := self.records.setdefault(call, record)).value is not record.value:
                raise TwoValues
            function.is_cached |= bool(first.calls) and not record.calls
            (caller.calls if function.recurses else caller.asides).append(call)
        if not (function.recurses and record.value):
            caller.asides += record.asides
        return function.resumed(result)

    def _inside(self, record: Record, work: Callable[[], Any]) -> Any:
        self._open.append(record)
        try:
            return fuel.descend(len(self._open) - 1, work)
        finally:
            self._open.pop()


class Sounder:
    """Finds a call's depth. It makes no terms, so it is far quicker than a `Recorder`."""

    def __init__(self, machine: Machine, most: float) -> None:
        self._functions, self._most = machine.functions, most
        self._below = [0]  # for each open call, the depth of the deepest that it has made
        self._known: dict[object, int] = {}  # since a cache hides calls the second time
        # In a search, a call that twice took long is then only charged for, so that an
        # exponential recursion runs out of fuel at once. What is found is run in full later.
        self._long: dict[object, tuple[Any, int]] = {}

    @property
    def depth(self) -> int:
        return self._below[0]

    def __call__(self, invoked: Invocation) -> Any:
        function, below = self._functions.get(invoked.name), self._below
        if function is None or not function.recurses:
            return invoked.proceed()
        if len(below) > self._most:
            raise TooDeep
        fuel.tick(_WATCHING)
        key = _key(invoked, function.signature)
        if key in self._long:
            result, cost = self._long[key]
            fuel.tick(cost)
            result, depth = copy(result), self._known[key]
        else:
            below.append(0)
            before = fuel.left()
            try:
                result = fuel.descend(len(below) - 1, lambda: function.finished(invoked.proceed()))
            finally:
                depth = below.pop() + 1
            cost, may_skip = before - fuel.left(), self._most < inf and not function.captured
            if cost > _LONG and key in self._known and may_skip and result is not None:
                self._long[key] = copy(result), cost
            if key:
                depth = self._known[key] = max(depth, self._known.get(key, 0))
        below[-1] = max(below[-1], depth)
        return function.resumed(result)


def _key(invoked: Invocation, signature: Signature) -> object:
    """None for a call whose arguments are not plain."""
    args, keywords = invoked.args, invoked.keywords
    if signature.memos:
        named = dict(zip(signature.names, args, strict=False)) | keywords
        args, keywords = (
            tuple(named.get(n) for n in signature.names if n not in signature.memos),
            {},
        )
    return (invoked.name, args) if not keywords and ATOMS.issuperset(map(type, args)) else None


class Prompter:
    """Lets the first call run, and answers its own calls from `answers`."""

    def __init__(self, machine: Machine, answers: Mapping[Term, Term | None]) -> None:
        self._machine, self._answers, self._encode = machine, answers, Encoder()
        self._is_inner = False

    def __call__(self, invoked: Invocation) -> Any:
        call = self._machine.call_of(invoked, self._encode) if self._is_inner else None
        self._is_inner = True
        answer = call and self._answers.get(call)
        if answer is None or answer is atom(None):  # a call that gives None is made for its effects
            return invoked.proceed()
        return self._machine.functions[invoked.name].resumed(decode(answer))
