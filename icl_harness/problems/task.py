"""A task: a program and its settings, from which everything else is derived."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

from icl_harness.calculus import builtins
from icl_harness.calculus.forms import Form, coq_form, read_template
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.program import functions_used_by, symbols_used_by
from icl_harness.calculus.reducer import trace
from icl_harness.calculus.terms import NUMBER, Kind, Rule, Symbol, Term, subterms
from icl_harness.errors import InputError, validating
from icl_harness.files import bundled, read_text
from icl_harness.languages import LANGUAGES, Source, language_of
from icl_harness.problems.cell import PromptOptions
from icl_harness.problems.random_task import invent_task
from icl_harness.problems.sampling import Sampler
from icl_harness.problems.settings import NotationSettings, SamplingSettings, TaskSettings
from icl_harness.problems.skeletons import Grammar

COQ_NOTATION = "coq"
_SMALL_REPEATING = {"values": (0, 9), "distinct": False}


class Task:
    def __init__(self, name: str, source: Source) -> None:
        self.name, self.source = name, source
        try:
            with validating(f"{name}.toml"):
                self.settings = TaskSettings.model_validate(tomllib.loads(source.settings))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{name}.toml: {error}") from error
        try:
            self.program = LANGUAGES[source.language].read(source.text, self.settings.function)
            self.function = self._entry_function()  # None when problems are bare expressions
        except InputError as error:
            raise InputError(f"{name}{source.suffix}: {error}") from error
        self.sort = self.function.sort if self.function else NUMBER
        self.notation_names = list(dict.fromkeys([*self.settings.notations, COQ_NOTATION]))
        self._notations: dict[tuple[str, str], Notation] = {}
        self._check_sampling()
        self.settings = self.settings.model_copy(update={"sampling": self._suitable_sampling()})

    def __repr__(self) -> str:
        return f"Task({self.name!r})"

    def __reduce__(self) -> tuple[object, tuple[str, Source]]:
        return task_from_source, (self.name, self.source)

    def _entry_function(self) -> Symbol | None:
        named, program = self.settings.function, self.program
        if named is not None and named not in program.functions:
            raise InputError(f"the TOML file names the function `{named}`, which is not defined")
        function = program.functions[named] if named else program.last_fixpoint
        if function is None and not self.settings.sampling.operators:
            raise InputError(
                "there is no Fixpoint: the last one in the file is the task's function"
            )
        if function is not None and not function.argument_sorts:
            raise InputError(f"`{function.name}` needs an argument to recurse on")
        return function

    def _check_sampling(self) -> None:
        sampling, function = self.settings.sampling, self.function
        takes = function.argument_sorts if function else (NUMBER,)
        sort = takes[function.principal if function else 0]
        fields = {s.name: s.argument_sorts for s in self.program.datatypes.get(sort, ())}
        if sampling.depth == "steps" and not (fields and {*fields.values()} <= {(), (sort,)}):
            raise InputError(
                f'{self.name}.toml: depth = "steps" needs a datatype whose constructors have '
                "no field but the datatype itself, once"
            )
        signed = all(fields.get(name) == (sort, sort) for name in sampling.signs)
        leaves = [sorts for sorts in fields.values() if sort not in sorts]
        if sampling.signs and not (signed and leaves == [(NUMBER,)] and takes == (sort,)):
            raise InputError(
                f"{self.name}.toml: `signs` needs an expression as the only argument, whose leaves "
                "are numbers and whose signed constructors have two operands"
            )

    def _suitable_sampling(self) -> SamplingSettings:
        """Distinct values up to 99 would never be equal, and take long to count down."""
        sampling, function = self.settings.sampling, self.function
        if function is None:
            return sampling
        patterns = [
            arg
            for rule in self.rules
            for index, arg in enumerate(rule.lhs.args)
            if (rule.lhs.symbol, index, arg.sort) != (function, function.principal, NUMBER)
        ]
        matches = any(
            t.sort == NUMBER and t.symbol.kind is not Kind.VARIABLE for t in subterms(*patterns)
        )
        compares = builtins.NAT["=?"] in symbols_used_by(function)
        if (matches or compares) and not sampling.model_fields_set & _SMALL_REPEATING.keys():
            return sampling.model_copy(update=_SMALL_REPEATING)
        return sampling

    @property
    def rules(self) -> list[Rule]:
        """Those of the function and of every helper that it reaches."""
        functions = functions_used_by(self.function) if self.function else []
        return [rule for function in functions for rule in function.rules]

    def notation(self, name: str | None = None, symbols: str | None = None) -> Notation:
        key = (name or self.notation_names[0], symbols or "original")
        if key[1] not in ("original", "permuted"):
            raise InputError(f"--symbols is original or permuted, not `{symbols}`")
        if key[0] not in self.notation_names:
            choices = ", ".join(self.notation_names)
            raise InputError(f"{self.name} has no notation `{name}`: choose from {choices}")
        if symbols == "permuted" and self.function is None:
            raise InputError(f"{self.name} has no names to permute: leave out --symbols")
        if key not in self._notations:
            settings = self.settings.notations.get(key[0], NotationSettings())
            notation = self._build_notation(settings)
            if settings.templates or settings.flat_lists:
                self._check_reads_back(key[0], notation)
            self._notations[key] = notation.permuted() if symbols == "permuted" else notation
        return self._notations[key]

    def notation_for(self, options: PromptOptions) -> Notation:
        return self.notation(options.notation, options.symbols)

    def _build_notation(self, settings: NotationSettings) -> Notation:
        used = list(builtins.ARITHMETIC.values())
        if self.function is not None:
            used = symbols_used_by(self.function)
            sorts = [sort for symbol in used for sort in (symbol.sort, *symbol.argument_sorts)]
            used = [*Grammar(self.program.datatypes, sorts).recursive_fields, *used]
            # A reply may write 3 - 2 for 3 + -2, whether or not the program subtracts.
            if any(s.kind is Kind.OPERATOR and s.sort == NUMBER for s in used):
                numbers = builtins.Z if self.program.signed else builtins.NAT
                used += [numbers[name] for name in ("+", "-", "opp") if name in numbers]
        written = [s for s in dict.fromkeys(used) if s.kind not in (Kind.LIST, Kind.LITERAL)]
        known = {*self.program.constructors, *self.program.functions, *(s.name for s in written)}
        if unknown := sorted(settings.templates.keys() - known):
            raise InputError(
                f"{self.name}.toml has a template for `{unknown[0]}`, which is unknown"
            )
        own = {*self.program.constructors.values(), *self.program.functions.values()}
        taken = {symbol.name for symbol in written if symbol in own}
        forms: dict[Symbol, Form] = {}
        for symbol in written:
            name = symbol.name
            # A built-in makes way, as when the file's `max` of a list calls Nat.max.
            makes_way = symbol not in own and symbol.kind is not Kind.CONDITIONAL
            while makes_way and name.isidentifier() and name in taken:
                name = f"std_{name}"
            taken.add(name)
            forms[symbol] = (
                read_template(settings.templates[name], symbol)
                if name in settings.templates
                else coq_form(replace(symbol, name=name) if name != symbol.name else symbol)
            )
        return Notation(forms, flat_lists=settings.flat_lists, bracketed=settings.bracketed)

    def _check_reads_back(self, name: str, notation: Notation) -> None:
        """In an ambiguous notation, a right reply would be read as a wrong one."""
        sampler = self.sampler()
        for problem in (p for depth in (1, 3) for p in islice(sampler.problems(name, depth), 4)):
            for line in (problem, *islice(trace(problem), 8)):
                text = notation.show(line)
                with suppress(ParseError):
                    if notation.parse(text, self.sort) is line:
                        continue
                raise InputError(
                    f"{self.name}.toml: the notation `{name}` is ambiguous, as in `{text[:80]}`: "
                    "put brackets in its templates, or a number in their holes, as in {l:1}"
                )

    def read_term(self, text: str, notation: Notation) -> Term:
        try:
            return notation.parse(text, self.sort)
        except ParseError as error:
            example = next(self.sampler().problems("hint", depth=2), None)
            hint = f" A problem looks like: {notation.show(example)}" if example else ""
            shown = text if len(text) <= 80 else f"{text[:80]}..."
            raise InputError(f'"{shown}" is no term of {self.name}: {error}.{hint}') from error

    def sampler(
        self, values: tuple[int, int] | None = None, operators: Sequence[str] | None = None
    ) -> Sampler:
        sampling = self.settings.sampling
        low, _ = values or sampling.values
        if low < 0 and not self.program.signed:
            raise InputError(
                f"the numbers of {self.name} are nats: --values must start at 0 or more"
            )
        return Sampler(
            self.program,
            self.function,
            values or sampling.values,
            distinct=sampling.distinct,
            widens=values is None,
            operators=self._operator_symbols(operators or sampling.operators),
            depth_is_steps=sampling.depth == "steps",
            spare=sampling.spare,
            size_offset=sampling.size_offset,
        )

    def _operator_symbols(self, signs: Sequence[str]) -> dict[Symbol, str]:
        sampling, constructors = self.settings.sampling, self.program.constructors
        offered = {
            s: constructors[name] for name, s in sampling.signs.items() if name in constructors
        }
        if self.function is None:
            offered = {sign: builtins.ARITHMETIC[sign] for sign in ("+", "-", "*", "/")}
        if unknown := [sign for sign in signs if sign not in offered]:
            fix = f"choose from {' '.join(offered)}" if offered else "leave out --operators"
            raise InputError(f"{self.name} has no operator `{unknown[0]}`: {fix}")
        return {symbol: sign for sign, symbol in offered.items() if sign in signs}


@lru_cache(maxsize=64)
def task_from_source(name: str, source: Source) -> Task:
    return Task(name, source)


@cache
def bundled_tasks() -> dict[str, Path]:
    programs = filter(language_of, sorted(bundled("tasks").iterdir()))
    return {path.stem.replace("_", "-"): path for path in programs}


def load_task(name: str | Path) -> Task:
    """Load a bundled task, `random:SEED`, or a `.v` file with the `.toml` beside it, if any."""
    path = Path(name).expanduser()
    if language_of(path):
        name = path.stem
    elif str(name).lower().startswith("random:"):
        return task_from_source(*invent_task(str(name).lower()))
    elif (name := str(name).lower().replace("_", "-")) in bundled_tasks():
        path = bundled_tasks()[name]
    else:
        choices = ", ".join(bundled_tasks())
        raise InputError(
            f"there is no task `{path}`: give a .v file, random:SEED, or one of {choices}"
        )
    language, toml = language_of(path), path.with_suffix(".toml")
    assert language is not None
    text, settings = read_text(path), read_text(toml) if toml.exists() else ""
    return task_from_source(name, Source(language=language.name, text=text, settings=settings))
