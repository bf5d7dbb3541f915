"""CPython is the meaning: a call's value is found by running it, and a run records its calls."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from math import inf
from typing import Any, cast

from icl_harness.calculus.call_tree import CallTree
from icl_harness.calculus.execution import Execution
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Symbol, Term
from icl_harness.errors import LimitError
from icl_harness.languages.python import fuel, steps
from icl_harness.languages.python.callees import Callee
from icl_harness.languages.python.changes import Changes
from icl_harness.languages.python.module import FAILURES, Module, describe
from icl_harness.languages.python.observers import DepthMeter, Prompter
from icl_harness.languages.python.outline import Definition, Outline, with_nested
from icl_harness.languages.python.recording import Record, Recorder, TwoValues, records_of
from icl_harness.languages.python.surroundings import outside_reading
from icl_harness.languages.python.tracing import MOST_EVENTS, Tracer
from icl_harness.languages.python.values import Signature, decode, encode

_CHECKED_TWICE = 5_000  # fuel; cheaper calls will have shown the faults of a costlier one
_VARIATIONS, _VARIATIONS_IF_COSTLY = 16, 2  # an even chance shows itself in all but 1 of 65,536
_SPARE_EVENTS = 1_000  # a changed run may take this many more than three times the true one's
Called = Callable[..., Any]
_GIVES_TWO_VALUES = (
    "gives two values for one call: it may not use chance, the time, or what other calls change"
)
_DEPENDS_ON_PROCESS = (
    "has a value that differs from one Python process to the next: it may not depend on `hash`, "
    "on `id`, or on the order of a set of strings. Go through `sorted(...)` of the set instead"
)


class Machine:
    def __init__(self, outline: Outline, shown: Sequence[str], hidden: Sequence[str]) -> None:
        """`shown` names the task's function. `hidden` are those that only draw its inputs."""
        self.outline, self.shown = outline, outline.needed_by(shown)
        self.hidden, self.outside = hidden, outside_reading(self.shown)
        definitions = _functions_in(outline, outline.needed_by([*shown, *hidden]))
        watched = _functions_in(outline, self.shown)
        self.module = Module(outline, [*shown, *hidden], watched)
        self.lambdas: dict[str, Term] = {}  # among the arguments of a table's row, by their text
        self.changes = Changes(outline)
        self.functions = {
            definition.name: Function(self, definition, signature)
            for definition in dict.fromkeys(
                [*watched, *(d for d in definitions if d.name in hidden)]
            )
            if (signature := self.module.signature(definition)) is not None
        }
        self.callables: dict[str, tuple[Symbol, Signature]] = {
            **{name: (symbol, symbol.signature) for name, symbol in self.module.classes.items()},
            **{n: (f.symbol, f.signature) for n, f in self.functions.items() if n not in hidden},
        }
        self.module.namespace |= steps.hooks(self.callables)


class Function(Callee):
    """One function of the file, as the `native` meaning of its symbol."""

    def __init__(self, machine: Machine, definition: Definition, signature: Signature) -> None:
        super().__init__(machine.outline, machine.changes, definition, signature)
        self._machine, self._module = machine, machine.module
        self.is_cached = False  # until a run shows it, as that of any problem with a repeat does
        self.symbol.native = self

    @property
    def has_state(self) -> bool:
        return bool(self.changed) or not self.recurses

    def value(self, call: Term) -> Term | None:
        return self.record(call).value

    def calls(self, call: Term) -> Sequence[Term]:
        return self.record(call).calls

    def asides(self, call: Term) -> Sequence[Term]:
        return self.record(call).asides

    def fault(self, call: Term) -> str:
        if self._module.failure:
            return f"cannot be run: {self._module.failure}"
        if outside := self._machine.outside:
            return f"reads {outside}, which no prompt shows: write the data into the task's file"
        record = self.record(call)
        if not record.failure and record.may_vary and self._varies(call, record):
            return _DEPENDS_ON_PROCESS
        if record.failure or record.cost > _CHECKED_TWICE:
            return record.failure
        again = self.record(call, anew=True)
        if again.failure or again.value is not record.value:
            return again.failure or _GIVES_TWO_VALUES
        if record.cost and again.calls != record.calls:
            return "makes other calls each time, so no trace can be checked: it may not use chance"
        # Made alone, one of its calls may show that it depends on those before it.
        for made in record.calls[-1:]:
            function = function_of(made)
            if function.record(made, anew=True).value not in (None, function.value(made)):
                return "" if function.captured else _GIVES_TWO_VALUES
        return ""

    def _varies(self, call: Term, record: Record) -> bool:
        """Whether another process could give it, or one of its calls, another value."""
        tries = _VARIATIONS if record.cost <= _CHECKED_TWICE else _VARIATIONS_IF_COSTLY
        return any(
            made.record is not None and other.value is not made.record.value
            for variation in range(1, tries + 1)
            for made, other in self._run(call, variation).items()
        )

    def assume(self, call: Term, value: Term) -> None:
        """From now on the call has this value, and makes no other."""
        call.record = Record(value)

    def record(self, call: Term, *, anew: bool = False) -> Record:
        """Raises `LimitError` for a call that does not end."""
        if anew:
            return self._run(call)[call]
        if call.record is None:
            for made, record in self._run(call).items():
                made.record = made.record or record
        return cast(Record, call.record)

    def _run(self, call: Term, variation: int = 0) -> dict[Term, Record]:
        def work() -> dict[Term, Record]:
            functions = self._machine.functions
            self._module.observe(recorder := Recorder(self._module, functions))
            value = encode(self._answer_to(call))
            records = records_of(recorder.events, functions)
            records.setdefault(call, Record(value)).cost = fuel.PROBLEM_FUEL - fuel.left()
            for made, record in records.items():
                record.may_vary = self._module.variation.is_consulted
                function_of(made).is_cached |= record.is_cached
            return records

        try:
            return self._module.run(work, fuel.PROBLEM_FUEL, variation)
        except fuel.Exhausted as error:
            raise LimitError(f"a call of {self.name} {error}") from None
        except LimitError:
            raise
        except TwoValues:
            is_process = self._module.variation.is_consulted
            return {call: Record(failure=_DEPENDS_ON_PROCESS if is_process else _GIVES_TWO_VALUES)}
        except FAILURES as error:
            return {call: Record(failure=describe(error))}

    def execution(self, call: Term, changed: Mapping[int, Term] = {}) -> Execution:
        whole = _execution(call)
        if not changed:
            return whole
        most = min(3 * len(whole) + _SPARE_EVENTS, MOST_EVENTS)
        return self.trace(call, changed, most)[0]

    def trace(self, call: Term, changed: Mapping[int, Term], most: int) -> tuple[Execution, str]:
        """The events up to its end or its failure, and the limit that it passed, if any."""
        tracers: list[Tracer] = []  # a deep run starts twice
        maker = self._traced_maker if self.definition.outer else None

        def work() -> None:
            tracers.append(Tracer(self._module, self._machine.functions, changed, most))
            self._module.observe(tracers[-1])
            self.invoke([decode(arg) for arg in call.args], maker)

        limit = ""
        try:
            with suppress(*FAILURES):
                self._module.run(work, fuel.PROBLEM_FUEL, is_traced=True)
        except fuel.Exhausted as error:
            limit = str(error)
        return tracers[-1].events if tracers else [], limit

    def _answer_to(self, call: Term) -> Any:
        """Inside a run that has printed nothing yet."""
        args = [decode(arg) for arg in call.args]
        return self.answer(self.invoke(args), args, self._module.output.getvalue())

    def invoke(self, args: Sequence[Any], maker: Called | None = None) -> Any:
        """Inside a run, call it on all its arguments, captured variables included."""
        signature = self.signature
        count = len(args) if signature.is_variadic else signature.positional
        keywords = dict(zip(signature.names[count:], args[count:], strict=True))
        outer = [keywords.pop(name) for name in self.captured]
        for name, value in zip(self.captured, outer, strict=True):
            if name in self.definition.shared:
                self._module.namespace[name] = value
        maker = maker or (self._maker if self.definition.outer else None)
        function = maker(*outer) if maker else self._module.namespace[self.name]
        return self.finished(function(*args[:count], **keywords))

    @cached_property
    def _maker(self) -> Called:
        return self._module.maker(self.definition, self.definition.node)

    @cached_property
    def _traced_maker(self) -> Called:
        return self._module.maker(self.definition, self.definition.node, is_traced=True)

    def run_alone(self, call: Term, amount: int, most: float = inf) -> tuple[Term, int]:
        """Its value and its depth, with no use of any record. It raises what the call raises."""

        def work() -> tuple[Term, int]:
            self._module.observe(meter := DepthMeter(self._machine.functions, most))
            return encode(self._answer_to(call)), meter.depth

        return self._module.run(work, amount)

    def depth(self, call: Term) -> int:
        """The calls on the longest path or, with no recursion, 1 plus the longest loop's turns."""
        if self.recurses or not all(arg.is_value for arg in call.args):
            return CallTree(call).depth
        with suppress(*FAILURES):
            return self.run_alone(call, fuel.PROBLEM_FUEL)[1]
        return 1

    def step(self, call: Term) -> Term | None:
        if not self.recurses or self.lacks_steps:
            return None
        record = self.record(call)
        if not record.is_stepped:
            value, term = record.value, None
            with suppress(*FAILURES, fuel.Exhausted):
                args, maker = call.args, self._stepping
                found = self._module.run(
                    lambda: steps.as_term(self.invoke([*map(decode, args)], maker)),
                    fuel.PROBLEM_FUEL,
                )
                # It may hold a call that `and` spares CPython, and that has no value.
                term = found if normal_form(found) is value else None
            record.step, record.is_stepped = term, True
        return record.step

    @cached_property
    def lacks_steps(self) -> str:
        if self.definition is self._machine.outline.entry and not self.recurses:
            return f"`{self.name}` does not recurse"
        if self.recurses and (self.changed or self.outcome != "returned"):
            return f"`{self.name}` " + ("changes its arguments" if self.changed else "only prints")
        try:
            if self.recurses and self.name in self._machine.callables:
                self._stepping  # noqa: B018
            return ""
        except steps.NoSteps as error:
            return f"no expression can stand for what `{self.name}` does at line {error}"

    @cached_property
    def _stepping(self) -> Called:
        functions = self._machine.functions
        own = {n: functions[n].captured if n in functions else () for n in self._machine.callables}
        recursive = {name for name, function in functions.items() if function.recurses}
        node = steps.stepping(self.definition.node, recursive, own)
        return self._module.maker(self.definition, node)

    def value_given(self, call: Term, values: Mapping[Term, Term]) -> Term | None:
        """Run one call's body, and answer its own calls from `values` or from their records."""
        answers = {made: function_of(made).value(made) for made in self.calls(call)} | dict(values)

        def work() -> Term:
            self._module.observe(Prompter(self._machine.functions, answers))
            return encode(self._answer_to(call))

        try:
            return self._module.run(work, 5 * fuel.REPLY_FUEL)
        except (*FAILURES, fuel.Exhausted):
            return None


@lru_cache(maxsize=8)
def _execution(call: Term) -> Execution:
    events, limit = function_of(call).trace(call, {}, MOST_EVENTS)
    if limit:
        raise LimitError(f"a call of {call.symbol.name} {limit}")
    return events


def function_of(call: Term) -> Function:
    assert isinstance(call.symbol.native, Function)
    return call.symbol.native


def _functions_in(outline: Outline, statements: Sequence[ast.stmt]) -> list[Definition]:
    """Of two that share a name, the outer or the earlier is the one that terms can call."""
    found: dict[str, Definition] = {}
    for function in with_nested(f for f in outline.top.values() if f.node in statements):
        found.setdefault(function.name, function)
    return list(found.values())
