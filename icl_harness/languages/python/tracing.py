"""A whole execution: the calls that a `Recorder` sees, and what each statement in them does."""

from collections import defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from types import BuiltinMethodType, FrameType
from typing import Any

from icl_harness.calculus.execution import Event
from icl_harness.calculus.terms import Term
from icl_harness.errors import LimitError
from icl_harness.languages.python import fuel
from icl_harness.languages.python.callees import Callee
from icl_harness.languages.python.module import Invocation, Module
from icl_harness.languages.python.probes import Idle
from icl_harness.languages.python.recording import Recorder
from icl_harness.languages.python.surroundings import caller
from icl_harness.languages.python.values import (
    ATOMS,
    Mirror,
    Unwritable,
    atom,
    class_of,
    decode,
    encode,
    parts_of,
)

MOST_EVENTS = 200_000
MOST_PARTS = 20_000_000  # items of collections that changed, and characters of text, in all events


@dataclass(slots=True)
class _Frame:
    call: Term
    level: int
    opening: int  # the index of its `call` event
    variables: Mapping[str, Term]
    line: int = 0
    python: FrameType | None = None  # from the start of its body, which a cache may never reach
    outer: tuple[str, ...] = ()
    objects: dict[str, Any] = field(default_factory=dict)  # the variables' own
    touched: list[Any] = field(default_factory=list)  # by the statement in progress


class Tracer(Recorder, Idle):
    """Only the statements of a call that has a term give events. Others' changes show after it."""

    def __init__(
        self, module: Module, callees: Mapping[str, Callee], changed: Mapping[int, Term], most: int
    ) -> None:
        super().__init__(module, callees)
        self._encode = self._mirror = Mirror()
        self._changed, self._most = changed, most
        self._frames = [_Frame(atom(None), -1, 0, {})]  # the first stands outside every call
        self._printed = 0  # how much of the output has had its event
        self._rebound: dict[str, Any] = {}  # new values that the code has yet to take

    def __call__(self, invoked: Invocation) -> Any:
        open_calls = len(self._frames)
        self._catch_up(self._frames[-1])  # as in `f(stack.pop(), stack)`
        try:
            return super().__call__(invoked)
        finally:
            for frame in self._frames[open_calls:]:  # it raised
                self._forget_touched(frame)
            del self._frames[open_calls:]

    def _open(self, call: Term, level: int) -> None:
        given = dict(zip(call.symbol.parameters, call.args, strict=False))
        line = self._module.line_of(self._callees[call.symbol.name].definition)
        self._frames.append(frame := _Frame(call, level, len(self.events), given, line))
        self._add(frame, "call", "", None)

    def _close(self, call: Term, level: int, value: Term | None) -> None:
        self._add(self._frames.pop(), "return", "", value)

    def _add(self, frame: _Frame, kind: Any, name: str, value: Term | None) -> None:
        if len(self.events) >= self._most:
            raise fuel.Exhausted(f"has more than {self._most:,} events")
        if value is not None and type(value.value) is str:
            self._mirror.parts += len(value.value) // 8
        if self._mirror.parts > MOST_PARTS:
            raise fuel.Exhausted(f"has events with more than {MOST_PARTS:,} parts in all")
        self.events.append(
            Event(kind, frame.call, frame.level, frame.line, name, value, frame.variables)
        )

    def touch(self, value: Any) -> Any:
        if type(value) not in ATOMS:
            is_method = type(value) is BuiltinMethodType
            self._frames[-1].touched.append(value.__self__ if is_method else value)
        return value

    def touch_items(self, value: Any) -> Any:
        self._frames[-1].touched += (item for item in parts_of(value) if type(item) not in ATOMS)
        return value

    def look_up(self, items: Any) -> Any:
        return self.touch(items) if isinstance(items, defaultdict) else items

    def begin(self, name: str, outer: tuple[str, ...]) -> None:
        frame = self._frames[-1]
        if frame.python is None and name == frame.call.symbol.name:
            frame.python, frame.outer = caller(), outer
            frame.variables = self._variables(frame)
            opening = self.events[frame.opening]
            self.events[frame.opening] = opening._replace(variables=frame.variables)

    def settle(self, line: int, bound: tuple[str, ...]) -> bool:
        if (frame := self._frames[-1]).python is not caller():
            return False
        self._settle(frame, line, bound)
        return bool(self._rebound)

    def is_rebound(self, name: str) -> bool:
        return name in self._rebound

    def rebound(self, name: str) -> Any:
        return self._rebound.pop(name)

    def test(self, line: int, text: str, value: Any) -> Any:
        if (frame := self._frames[-1]).python is not caller():
            return value
        outcome = bool(value)
        self._settle(frame, line, ())
        if (other := self._changed.get(len(self.events))) is not None:
            outcome = bool(decode(other))
        self._add(frame, "condition", text, atom(outcome))
        return outcome

    def leave(self, line: int, value: Any) -> Any:
        if (frame := self._frames[-1]).python is caller():
            self._settle(frame, line, ())
        return value

    def _forget_touched(self, frame: _Frame) -> None:
        for value in frame.touched:
            self._mirror.forget(value)

    def _catch_up(self, frame: _Frame) -> None:
        self._forget_touched(frame)
        if self._module.output.tell() > self._printed:
            text = self._module.printed_since(self._printed)
            self._printed = self._module.output.tell()
            self._add(frame, "print", "", atom(text.removesuffix("\n")))

    def _settle(self, frame: _Frame, line: int, bound: tuple[str, ...]) -> None:
        frame.line, objects = line, frame.objects
        self._catch_up(frame)
        frame.touched.clear()
        if self._rebound:
            raise fuel.Exhausted("cannot go on with that value")
        before, after = frame.variables, self._variables(frame)
        names = [name for name in bound if name in after]
        if after != before:
            names += (n for n in after if after[n] is not before.get(n) and n not in bound)
            frame.variables = after
        if self._changed:
            for index, name in enumerate(names, len(self.events)):
                if self._changed.get(index, after[name]) is not after[name]:
                    is_same_object = frame.objects[name] is objects.get(name)
                    self._replace(frame, name, self._changed[index], is_same_object)
        for name in names:
            self._add(frame, "assignment", name, frame.variables[name])

    def _variables(self, frame: _Frame) -> dict[str, Term]:
        assert frame.python is not None
        namespace, variables = self._module.namespace, {}
        frame.objects = {name: namespace[name] for name in frame.outer if name in namespace}
        frame.objects.update(frame.python.f_locals)
        for name, value in frame.objects.items():
            if (term := self._mirror.known(value)) is not None:
                variables[name] = term
            elif not callable(value):
                with suppress(Unwritable, LimitError, fuel.Exhausted):
                    variables[name] = self._mirror(value)
        return variables

    def _replace(self, frame: _Frame, name: str, term: Term, is_same_object: bool) -> None:
        """An object that was changed in place is changed again, so that its aliases follow."""
        assert frame.python is not None
        value = decode(term)
        if is_same_object and self._overwrite(frame.objects[name], value):
            frame.variables = self._variables(frame)
            return
        if name in frame.python.f_locals:
            self._rebound[name] = value
        else:
            self._module.namespace[name] = value
        frame.variables = {**frame.variables, name: term}

    def _overwrite(self, old: Any, new: Any) -> bool:
        """Whether it could be done in place. Rows that stay the same stay the same objects."""
        own = class_of(old)
        if own and type(old) is type(new) and not (own.is_frozen or isinstance(old, tuple)):
            for name in own.parameters:
                if not self._is_made_equal(getattr(old, name), getattr(new, name)):
                    object.__setattr__(old, name, getattr(new, name))
        elif isinstance(old, list | deque) and isinstance(new, list | deque):
            pairs = zip(old, new, strict=False)
            items = [was if self._is_made_equal(was, item) else item for was, item in pairs]
            old.clear()
            old.extend([*items, *list(new)[len(items) :]])
        elif isinstance(old, dict) and isinstance(new, dict):
            new |= {k: old[k] for k in new if k in old and self._is_made_equal(old[k], new[k])}
            if [*old] != [*new]:  # a loop over it may go on, if its keys stay
                old.clear()
            old.update(new)
        elif isinstance(old, set) and isinstance(new, set):
            old.clear()
            old.update(new)
        else:
            return False
        self._mirror.forget(old)
        return True

    def _is_made_equal(self, old: Any, new: Any) -> bool:
        return encode(old) is encode(new) or self._overwrite(old, new)
