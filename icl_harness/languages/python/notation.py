"""Python's own notation: terms are printed as `repr` would print them."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from functools import cached_property, lru_cache

from icl_harness.calculus.execution import PRINTED
from icl_harness.calculus.forms import ATOM, Form, Hole
from icl_harness.calculus.notation import AnswerType, Notation
from icl_harness.calculus.terms import Symbol, Term, variable
from icl_harness.languages.python import evaluation
from icl_harness.languages.python import operators as ops
from icl_harness.languages.python.answer_type import answer_type, changed_type
from icl_harness.languages.python.fuel import Exhausted
from icl_harness.languages.python.listing import listing, neutral_names, shown_statements
from icl_harness.languages.python.machine import Machine
from icl_harness.languages.python.parser import NONE, TOKEN, WORDS, Parser
from icl_harness.languages.python.scopes import own_nodes
from icl_harness.languages.python.values import (
    CONSTANT,
    DEQUE,
    DICT,
    FROZENSET,
    LIST,
    SET,
    TUPLE,
    VALUE,
    Class,
    Signature,
    Unwritable,
    atom,
    encode,
)

Pieces = list[str | Hole]
_BRACKETS = {LIST: ("[", "]"), TUPLE: ("(", ")"), DEQUE: ("deque([", "])"), DICT: ("{", "}")}
_BRACKETS |= {SET: ("{", "}"), ops.SET_DISPLAY: ("{", "}"), FROZENSET: ("frozenset({", "})")}
_SIGNS = " ".join([*ops.INFIX, *ops.PREFIX, *ops.BUILT_INS, *WORDS, "( ) [ ] { } , : . if else"])
_evaluator = lru_cache(maxsize=16)(evaluation.Evaluator)


class PythonNotation(Notation):
    is_code = True

    def __init__(
        self, machine: Machine, entry: str, names: Mapping[str, str] | None = None
    ) -> None:
        """`names` gives new ones to functions and variables."""
        super().__init__({})
        self._machine, self._entry, self._names = machine, entry, names or {}
        self._written: dict[Symbol, tuple[str, Signature]] = {}
        for name, (symbol, signature) in machine.callables.items():
            is_kept = isinstance(symbol, Class)
            self._written[symbol] = (name, signature) if is_kept else self._renamed(name, signature)
        self._constants = {self._names.get(n, n): term for n, term in _constants(machine).items()}
        classes = machine.module.classes.values()
        self._attributes = frozenset(name for symbol in classes for name in symbol.parameters)
        self.forms = {symbol: Form((name,), ATOM) for symbol, (name, _) in self._written.items()}
        self.sorts, self.has_numbers, self.token = [VALUE], True, TOKEN
        words = [_SIGNS, *self._constants, *(name for name, _ in self._written.values())]
        self.vocabulary = set(TOKEN.findall(" ".join(words)))
        self._callables = {name: (symbol, bound) for symbol, (name, bound) in self._written.items()}
        self.constants = {*self._constants, *WORDS}

        original, shown = (shown_statements(machine.shown, n).values() for n in ({}, self._names))
        pairs = zip(original, shown, strict=True)
        self._shown_tests = {old.test: new.test for old, new in pairs if old.test}
        self.conditions = {test: variable(test, VALUE) for test in self._shown_tests.values()}
        own = _variables_in(self.source) - self._callables.keys() - self._constants.keys()
        own |= {PRINTED} if "print(" in self.source else set()
        self.variables = {name: variable(name, VALUE) for name in own}
        self.fields = self._attributes | self.variables.keys()

    def _renamed(self, name: str, signature: Signature) -> tuple[str, Signature]:
        new = self._names.get
        names = tuple(new(each, each) for each in signature.names)
        defaults = {new(each, each): term for each, term in signature.defaults.items()}
        memos = frozenset(new(each, each) for each in signature.memos)
        return new(name, name), replace(signature, names=names, defaults=defaults, memos=memos)

    @cached_property
    def source(self) -> str:
        return listing(self._machine.shown, self._names)

    @property
    def remark(self) -> str:
        entry = self._machine.functions[self._entry]
        if entry.outcome == "printed":
            return "The value of a call is the text that it prints, without the last newline."
        if entry.outcome == "returned":
            return "The value of a call is what it returns." if entry.changed else ""
        names = ", ".join(map(self.variable_name, entry.changed))
        changed = f"the tuple `({names})`" if entry.changed[1:] else f"its argument `{names}`"
        return f"The value of a call is {changed} after the call, since it returns nothing."

    def permuted(self) -> PythonNotation:
        names = neutral_names(self._machine.shown, self._entry)
        return PythonNotation(self._machine, self._entry, names)

    def variable_name(self, name: str) -> str:
        return self._shown_tests.get(name) or self._names.get(name, name)

    def answer_type(self, function: Symbol) -> AnswerType:
        if function.native is not None and function.native.outcome != "returned":
            return changed_type(self._machine.functions[function.name])
        nodes = {name: each.definition.node for name, each in self._machine.functions.items()}
        return answer_type(nodes[function.name], nodes) if function.name in nodes else AnswerType()

    def about(self, problem: Term) -> Notation:
        functions = self._machine.functions.values()
        return _about(self, problem) if any(f.captured for f in functions) else self

    def parse(
        self, source: str | Sequence[str], sort: str = VALUE, names: Mapping[str, Term] = {}
    ) -> Term:
        tokens = TOKEN.findall(source) if isinstance(source, str) else source
        return Parser(self._callables, self._constants, self._attributes, tokens, names).term()

    def evaluate(self, term: Term, problem: Term) -> Term:
        return term if term.is_value else _evaluator(problem)(term)

    def agree(self, value: Term, written: Term) -> bool:
        is_text = isinstance(value.value, str) and isinstance(written.value, str)
        if is_text and self._machine.functions[self._entry].outcome == "printed":
            return _visible(value.value) == _visible(written.value)
        return evaluation.agree(value, written)

    def _only_open_hole(self, term: Term) -> Hole | None:
        return None

    def _built_in_layout(self, term: Term) -> tuple[Sequence[str | Hole], int]:
        symbol, args = term.symbol, term.args
        if symbol is CONSTANT:
            value = term.value
            text = (
                f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else repr(value)
            )
            return [text], ops.UNARY if text[0] == "-" else ATOM
        if symbol in self._written:
            return self._call(term), ATOM
        if symbol is ops.COMPREHENSION:
            test: Pieces = [] if args[3] is WORDS["True"] else [" if ", Hole(3, ops.CHOICE + 1)]
            source = [" for ", Hole(1, 0), " in ", Hole(2, ops.CHOICE + 1), *test]
            return ["[", Hole(0, 0), *source, "]"], ATOM
        if symbol in ops.BINDING:
            return _operation(term), ops.BINDING[symbol]
        holes = [[Hole(index, 0)] for index in range(len(args))]
        if symbol is DICT:
            pairs = zip(holes[::2], holes[1::2], strict=True)
            return ["{", *_listed([*key, ": ", *value] for key, value in pairs), "}"], ATOM
        if symbol in _BRACKETS and (args or symbol not in (SET, FROZENSET)):
            opening, closing = _BRACKETS[symbol]
            return [
                opening,
                *_listed(holes),
                "," * (symbol is TUPLE and len(args) == 1),
                closing,
            ], ATOM
        if symbol.name[0] == ".":
            call = [] if symbol.argument_sorts else ["(", *_listed(holes[1:]), ")"]
            return [Hole(0, ATOM), symbol.name, *call], ATOM
        if symbol.compute is None and not symbol.is_data:  # a variable
            return [symbol.name], ATOM
        return [symbol.name, "(", *_listed(holes), ")"], ATOM

    def _call(self, term: Term) -> Pieces:
        """An instance shows all its fields by name. A call leaves out what is as its default."""
        (name, signature), args = self._written[term.symbol], term.args
        names, is_instance = signature.names, isinstance(term.symbol, Class)
        shown = [
            index
            for index, arg in enumerate(args)
            if is_instance or index >= len(names) or signature.defaults.get(names[index]) is not arg
        ]
        most = len(args) if signature.is_variadic else 0 if is_instance else signature.positional
        count = max((index + 1 for index in shown if index < most), default=0)
        items: list[Pieces] = [[Hole(index, 0)] for index in range(count)]
        items += [[f"{names[index]}=", Hole(index, 0)] for index in shown if index >= most]
        return [name, "(", *_listed(items), ")"]


@lru_cache(maxsize=16)
def _about(notation: PythonNotation, problem: Term) -> Notation:
    """An outer variable that has one value throughout a problem goes without saying."""
    special = PythonNotation(notation._machine, notation._entry, notation._names)
    for function in notation._machine.functions.values():
        if not function.captured:
            continue
        name, signature = special._written[function.symbol]
        calls = [call for call in _evaluator(problem).calls if call.symbol is function.symbol]
        defaults = dict(signature.defaults)
        for index in range(-len(function.captured), 0):
            if len(values := {call.args[index] for call in calls}) == 1:
                defaults[signature.names[index]] = values.pop()
        special._written[function.symbol] = (name, replace(signature, defaults=defaults))
        special._callables[name] = (function.symbol, special._written[function.symbol][1])
    return special


def _constants(machine: Machine) -> dict[str, Term]:
    """The file's own, such as `MOD` and `Colour.RED`."""
    found = dict(machine.lambdas)
    for name, value in machine.module.namespace.items():
        if isinstance(value, type) and issubclass(value, Enum):
            found |= {f"{name}.{member.name}": atom(member) for member in value}
        elif name.isupper():
            with suppress(Unwritable, Exhausted):
                found[name] = encode(value)
    return found


def _variables_in(source: str) -> set[str]:
    """Those of its functions, and those of the file, which the functions see too."""
    module = ast.parse(source)
    functions = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    nodes = [*own_nodes(module), *(node for function in functions for node in ast.walk(function))]
    assigned = (n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    matched = (n.name for n in nodes if isinstance(n, ast.MatchAs | ast.MatchStar) and n.name)
    return {*assigned, *matched, *(node.arg for node in nodes if isinstance(node, ast.arg))}


def _visible(text: str) -> list[str]:
    """No one sees the spaces at the end of a printed line."""
    return [line.rstrip() for line in text.rstrip().split("\n")]


def _listed(items: Iterable[Sequence[str | Hole]]) -> Pieces:
    return [piece for item in items for piece in (", ", *item)][1:]


def _operation(term: Term) -> Pieces:
    symbol, args, level = term.symbol, term.args, ops.BINDING[term.symbol]
    if symbol is ops.IF:
        return [Hole(1, level + 1), " if ", Hole(0, level + 1), " else ", Hole(2, level)]
    if symbol is ops.INDEX:
        return [Hole(0, ATOM), "[", Hole(1, 0), "]"]
    if symbol is ops.SLICE:
        low, high, stride = ("" if args[i] is NONE else Hole(i, 0) for i in (1, 2, 3))
        return [Hole(0, ATOM), "[", low, ":", high, ":" if stride else "", stride, "]"]
    if symbol.name == "not":
        return ["not ", Hole(0, level)]
    if len(args) == 1:  # `-3` is a value, and `-(3)` is not yet
        return [symbol.name, Hole(0, ATOM + 1 if args[0].symbol is CONSTANT else level)]
    if symbol.name == "**":
        return [Hole(0, level + 1), " ** ", Hole(1, level)]
    return [Hole(0, level + (level == ops.COMPARISON)), f" {symbol.name} ", Hole(1, level + 1)]
