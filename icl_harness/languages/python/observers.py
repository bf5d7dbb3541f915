"""What stands between a function and its callers in a run that is not recorded."""

from collections.abc import Mapping
from copy import copy
from math import inf
from typing import Any

from icl_harness.calculus.terms import Term
from icl_harness.languages.python import fuel
from icl_harness.languages.python.callees import Callee, call_of
from icl_harness.languages.python.module import Invocation
from icl_harness.languages.python.probes import Idle
from icl_harness.languages.python.recording import WATCHING
from icl_harness.languages.python.values import ATOMS, Encoder, Signature, atom, decode

_LONG = 2_000  # fuel


class TooDeep(BaseException):
    """Not an `Exception`, which the task's code might catch."""


class DepthMeter(Idle):
    """Finds a call's depth. It makes no terms, so it is far quicker than a `Recorder`."""

    def __init__(self, callees: Mapping[str, Callee], most: float) -> None:
        self._functions, self._most = callees, most
        self._turns: dict[int, int] = {}  # of each loop. Only a task with no recursion counts them
        self._most_turns = 0
        self._below = [0]  # for each open call, the depth of the deepest that it has made
        self._known: dict[object, int] = {}  # since a cache hides calls the second time
        # In a search, a call that twice took long is then only charged for, so that an
        # exponential recursion runs out of fuel at once. What is found is run in full later.
        self._long: dict[object, tuple[Any, int]] = {}

    @property
    def depth(self) -> int:
        return self._below[0] or 1 + self._most_turns

    def enter_loop(self, loop: int, items: Any) -> Any:
        self._turns[loop] = 0
        return items

    def turn(self, loop: int) -> bool:
        turns = self._turns[loop] = self._turns.get(loop, 0) + 1
        self._most_turns = max(self._most_turns, turns)
        if turns >= self._most:
            raise TooDeep
        return True

    def __call__(self, invoked: Invocation) -> Any:
        function, below = self._functions.get(invoked.name), self._below
        if function is None or not function.recurses:
            return invoked.proceed()
        if len(below) > self._most:
            raise TooDeep
        fuel.tick(WATCHING)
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

    def __init__(self, callees: Mapping[str, Callee], answers: Mapping[Term, Term | None]) -> None:
        self._callees, self._answers, self._encode = callees, answers, Encoder()
        self._is_inner = False

    def __call__(self, invoked: Invocation) -> Any:
        call = call_of(self._callees, invoked, self._encode) if self._is_inner else None
        self._is_inner = True
        answer = call and self._answers.get(call)
        if answer is None or answer is atom(None):  # a call that gives None is made for its effects
            return invoked.proceed()
        callee = self._callees[invoked.name]
        if callee.changed:  # what it does to its arguments is no part of its answer
            result = invoked.proceed()
            return callee.resumed(decode(answer)) if callee.outcome == "returned" else result
        if callee.outcome == "printed":
            return print(decode(answer)) if answer is not atom("") else None
        return callee.resumed(decode(answer))
