"""One run of a call, as events. The call tree is a view of those that open and close calls."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from icl_harness.calculus.execution import Event, Execution
from icl_harness.calculus.terms import Term
from icl_harness.languages.python import fuel
from icl_harness.languages.python.callees import Callee, call_of
from icl_harness.languages.python.module import Invocation, Module
from icl_harness.languages.python.values import Encoder, Unwritable

WATCHING = 4  # the fuel that it takes to watch a call
PARTS_PER_FUEL = 20
_UNSEEN: Mapping[str, Term] = {}


class Recorder:
    """The events of calls and returns, without their lines and variables. A `Tracer` adds the rest.

    What happens in a call that no term can stand for is put down to its caller.
    """

    def __init__(self, module: Module, callees: Mapping[str, Callee]) -> None:
        self._module, self._callees, self._encode = module, callees, Encoder()
        self._depth = self._level = 0  # how many calls are open, and how many of them have terms
        self.events: list[Event] = []

    def __call__(self, invoked: Invocation) -> Any:
        call, level = call_of(self._callees, invoked, self._encode), self._level
        self._depth += 1
        try:
            if call is None:
                return fuel.descend(self._depth, invoked.proceed)
            callee, start = self._callees[invoked.name], self._module.output.tell()
            self._open(call, level)
            self._level += 1
            result = fuel.descend(self._depth, lambda: callee.finished(invoked.proceed()))
            self._close(call, level, self._value(callee, invoked, result, start))
            return callee.resumed(result)
        finally:
            self._depth, self._level = self._depth - 1, level

    def _value(self, callee: Callee, invoked: Invocation, result: Any, start: int) -> Term | None:
        if callee.outcome != "returned":
            printed = self._module.printed_since(start)
            fuel.tick(len(printed) // (10 * PARTS_PER_FUEL))
            result = callee.answer(result, callee.arguments(invoked), printed)
        try:
            return self._encode(result)
        except Unwritable:
            return None

    def _open(self, call: Term, level: int) -> None:
        fuel.tick(WATCHING + call.size // PARTS_PER_FUEL)
        self.events.append(Event("call", call, level, 0, "", None, _UNSEEN))

    def _close(self, call: Term, level: int, value: Term | None) -> None:
        fuel.tick(value.size // PARTS_PER_FUEL if value else 0)
        self.events.append(Event("return", call, level, 0, "", value, _UNSEEN))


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
    is_cached: bool = False  # made again in the same run, it made no other call


class TwoValues(Exception):
    """One call was made twice, and gave two values."""


def records_of(events: Execution, callees: Mapping[str, Callee]) -> dict[Term, Record]:
    """Each call that gave a value. The calls that another made go to its caller."""
    records: dict[Term, Record] = {}
    opened = [Record()]
    for kind, call, level, _, _, value, _ in events:
        if kind == "call":
            opened[level + 1 :] = [Record()]  # any others at its level raised
        if kind != "return":
            continue
        caller, record = opened[level : level + 2]
        record.value, recurses = value, callees[call.symbol.name].recurses
        if value is None:
            caller.calls += record.calls
        else:
            # The first record is kept: the second time, a cache may have hidden the calls.
            if (first := records.setdefault(call, record)).value is not value:
                raise TwoValues
            first.is_cached |= bool(first.calls) and not record.calls
            (caller.calls if recurses else caller.asides).append(call)
        if not (recurses and value):
            caller.asides += record.asides
    return records
