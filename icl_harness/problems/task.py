"""A task: a program and its settings, from which everything else is derived."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from icl_harness.calculus.by_value import by_value
from icl_harness.calculus.notation import Notation
from icl_harness.calculus.parser import ParseError
from icl_harness.calculus.program import functions_used_by
from icl_harness.calculus.reducer import normal_form, trace
from icl_harness.calculus.terms import BOOL, NUMBER, Rule, Symbol, Term
from icl_harness.errors import InputError
from icl_harness.languages import LANGUAGES, PROGRAMS, Draws, Source
from icl_harness.languages.python import Table
from icl_harness.problems import trust
from icl_harness.problems.cell import PromptOptions
from icl_harness.problems.datatypes import check_sampling, sampler_of, suitable_sampling
from icl_harness.problems.random_task import invent_task
from icl_harness.problems.sampling import Sampler
from icl_harness.problems.settings import NotationSettings
from icl_harness.problems.sources import (
    bundled_tasks,
    code_of,
    may_run,
    read_settings,
    read_source,
    task_file,
)

_EXAMPLE_SPARE = 3


class Task:
    def __init__(self, name: str, source: Source, strategy: str | None = None) -> None:
        self.name, self.source, self.language = name, source, LANGUAGES[source.language]
        self.settings = settings = read_settings(name, source)
        self.strategy = strategy or self.language.strategies[0]
        with _blaming(name, source.suffix):
            program = self.language.read(source.text, settings.function, settings.sampling.require)
            self.program = by_value(program) if strategy else program
            self.function = self._entry_function()  # None when problems are bare expressions
        self.sort = self.function.sort if self.function else NUMBER
        self.notation_names = list(dict.fromkeys([*settings.notations, self.language.name]))
        self.inputs: Mapping[int, Sequence[str]] | None = None  # the user's own, by depth
        self.table = self.program if isinstance(self.program, Table) else None
        self._notations: dict[tuple[str, str], Notation] = {}
        with _blaming(name, ".toml"):
            self._check_settings()
        sampling = suitable_sampling(settings.sampling, self.function)
        self.settings = settings.model_copy(update={"sampling": sampling})

    def __repr__(self) -> str:
        return f"Task({self.name!r})"

    def __reduce__(self) -> tuple[object, tuple[str, Source]]:
        return _task, (self.name, self.source)

    def _entry_function(self) -> Symbol | None:
        named, program = self.settings.function, self.program
        if not self.has_rules:  # its reader has looked for the function
            return program.last_fixpoint
        if named is not None and named not in program.functions:
            raise InputError(
                f"the task names the function `{named}`, which is not defined: correct the name"
            )
        function = program.functions[named] if named else program.last_fixpoint
        if function is None and not self.settings.sampling.operators:
            raise InputError(
                "there is no Fixpoint (a recursive function): add one. The last one in the "
                "file is the task's function"
            )
        if function is not None and not function.argument_sorts:
            raise InputError(f"`{function.name}` needs an argument to recurse on")
        return function

    def _check_settings(self) -> None:
        sampling, function = self.settings.sampling, self.function
        if self.has_rules:
            check_sampling(sampling, self.program, function)
        elif unused := sampling.model_fields_set - {"values", "require", "size"}:
            raise InputError(
                f"sampling.{min(unused)} is only for Coq tasks: remove it from the task's "
                ".toml file"
            )
        elif self.settings.notations:
            raise InputError(
                "notations are only for Coq tasks: remove them from the task's .toml file"
            )
        if sampling.require is None:
            return
        if (require := self.program.functions.get(sampling.require)) is None:
            raise InputError(
                f"sampling.require names `{sampling.require}`, which is not defined: define "
                "it in the task's .v file, or correct the name"
            )
        fits = function and require.argument_sorts == function.argument_sorts
        if self.has_rules and not (fits and require.sort == BOOL):
            raise InputError(f"`{require.name}` must take the task's arguments, and give a bool")

    @property
    def style(self) -> str:
        """The default."""
        native = self.function.native if self.function else None
        return "states" if native and native.has_state else self.language.style

    @property
    def has_rules(self) -> bool:
        """If not, its function is run, and its problems are not drawn from datatypes."""
        return self.language.draws is None

    def needs_rules(self, purpose: str) -> None:
        if not self.has_rules:
            raise InputError(
                f"{purpose} needs a task in Coq, and {self.name} is in Python: choose "
                "another. `icl-harness tasks` lists them"
            )

    @property
    def rules(self) -> list[Rule]:
        """Those of the function and of every helper that it reaches."""
        functions = functions_used_by(self.function) if self.function else []
        return [rule for function in functions for rule in function.rules]

    def needs_steps(self, style: str) -> None:
        if self.table:
            raise InputError(f"a table of programs has no --style {style}: use {self.style}")
        natives = (symbol.native for symbol in self.program.functions.values() if symbol.native)
        if reason := next(filter(None, (native.lacks_steps for native in natives)), None):
            raise InputError(
                f"{self.name} has no --style {style}, as {reason}: use --style {self.style}"
            )

    def with_inputs(self, inputs: Mapping[int, Sequence[str]]) -> Task:
        task = copy(self)
        task.inputs = inputs
        return task

    def __copy__(self) -> Task:
        task = object.__new__(Task)
        vars(task).update(vars(self))
        return task

    def reducing(self, strategy: str | None) -> Task:
        """The same task under another strategy. Its terms are its own."""
        if strategy in (None, self.strategy):
            return self
        if strategy not in self.language.strategies:
            choices = " or ".join(self.language.strategies)
            raise InputError(f"--strategy is {choices} for {self.name}, not `{strategy}`")
        return self._by_value

    @cached_property
    def _by_value(self) -> Task:
        return Task(self.name, self.source, "value")

    def notation(self, name: str | None = None, symbols: str | None = None) -> Notation:
        key = (name or self.notation_names[0], symbols or "original")
        if key[1] not in ("original", "permuted"):
            raise InputError(f"--symbols is original or permuted, not `{symbols}`")
        if key[0] not in self.notation_names:
            choices = ", ".join(self.notation_names)
            raise InputError(f"{self.name} has no notation `{name}`: choose from {choices}")
        if symbols == "permuted" and self.function is None and not self.table:
            raise InputError(f"{self.name} has no names to permute: leave out --symbols")
        if key not in self._notations:
            own = self.settings.notations.get(key[0], NotationSettings())
            with _blaming(self.name, ".toml"):
                notation = self.language.notation(
                    self.program, self.function, own.templates, own.flat_lists, own.bracketed
                )
            if own.templates or own.flat_lists:
                self._check_reads_back(key[0], notation)
            self._notations[key] = notation.permuted() if symbols == "permuted" else notation
        return self._notations[key]

    def notation_for(self, options: PromptOptions) -> Notation:
        return self.reducing(options.strategy).notation(options.notation, options.symbols)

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
        """A problem, as the user or a stored file gives it."""
        shown = text if len(text) <= 80 else f"{text[:80]}..."
        try:
            term = notation.parse(text, self.sort)
        except ParseError as error:
            hint = ""
            with suppress(InputError, StopIteration):
                example = notation.show(next(self._owner(notation).sampler().problems("hint", 2)))
                hint = f" A problem looks like: {example}"
            if self.table:
                hint = f" Give a row's id, such as {next(iter(self.table.rows))}"
            raise InputError(
                f'"{shown}" cannot be read as a problem of {self.name}: {error}.{hint}'
            ) from error
        if self.has_rules:
            return term
        if term.symbol.native is not None and all(normal_form(a).is_value for a in term.args):
            term = term.symbol(*map(normal_form, term.args))  # as in `fib(2 + 3)`
            if fault := term.symbol.native and term.symbol.native.fault(term):
                raise InputError(f"{shown} {fault}")
        if not normal_form(term).is_value:
            raise InputError(
                f"{shown} has no value: working it out raises an error. Give other arguments"
            )
        return term

    def _owner(self, notation: Notation) -> Task:
        return self if notation in self._notations.values() else self.reducing("value")

    def sampler(
        self,
        values: tuple[int, int] | None = None,
        operators: Sequence[str] | None = None,
        *,
        for_examples: bool = False,
        like: Sequence[Term] = (),
    ) -> Draws:
        """Where nothing else says what the arguments are, they are drawn `like` these calls'."""
        sampling = self.settings.sampling
        if self.language.draws is None:
            sampler = self.datatype_sampler(values, operators)
            spare = min(sampler.spare, _EXAMPLE_SPARE)
            return replace(sampler, spare=spare) if for_examples else sampler
        if operators:
            raise InputError(f"{self.name} has no operator `{operators[0]}`: leave out --operators")
        own = sampling.values if "values" in sampling.model_fields_set else None
        return self.language.draws(self.program, values or own, like)

    def datatype_sampler(
        self, values: tuple[int, int] | None = None, operators: Sequence[str] | None = None
    ) -> Sampler:
        sampling = self.settings.sampling
        return sampler_of(self.name, sampling, self.program, self.function, values, operators)


@contextmanager
def _blaming(name: str, suffix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name.partition(':')[0]}{suffix}: {error}") from error


@lru_cache(maxsize=64)
def _task(name: str, source: Source) -> Task:
    return Task(name, source)


def task_from_source(
    name: str, source: Source, *, is_named: bool = False, is_stored: bool = False
) -> Task:
    """`is_named` says that the user pointed at this source, and did not only receive it.

    `is_stored` says that its answers are stored, so it is of use even if it no longer runs.
    """
    is_remembered = is_named and LANGUAGES[source.language].is_run
    if is_remembered:
        trust.remember(code_of(name, source))
    if not may_run(name, source):
        raise InputError(
            f"the task {name} is Python that you have not run before, and it would run on "
            "this machine. Read it with `icl-harness tasks RUN_OR_FILE`. If you trust "
            "it, add --trust to your command"
        )
    task = _task(name, source)
    if not is_stored and (failure := task.language.failure(task.program)):
        _task.cache_clear()  # what it lacks may be there the next time
        with _blaming(name, source.suffix):
            raise InputError(failure)
    if is_remembered and task.function:  # FILE:NAME is the same code
        trust.remember(code_of(name, source, task.function.name))
    return task


def load_task(name: str | Path, *, is_named: bool = True) -> Task:
    return task_from_source(*source_named(name), is_named=is_named and bool(task_file(name)))


def source_named(name: str | Path) -> tuple[str, Source]:
    """A bundled task, `random:SEED`, or a file with the `.toml` beside it, if any. Nothing runs."""
    if (found := task_file(name)) is not None:
        (path, function), source = found, read_source(found[0])
        if source.language == PROGRAMS:
            if function:
                raise InputError(f"each row of {path} has its own function: leave out :{function}")
            return re.sub(r"(\.table)?\.\w+(\.gz)?$", "", path.name, flags=re.IGNORECASE), source
        if function and (own := read_settings(path.stem, source).function) != function:
            # Settings that name another function are that one's.
            settings = f'function = "{function}"\n' + ("" if own else source.settings)
            source = source.model_copy(update={"settings": settings})
        return f"{path.stem}:{function}" if function else path.stem, source
    if str(name).lower().startswith("random:"):
        return invent_task(str(name).lower())
    if (known := str(name).lower().replace("_", "-")) not in bundled_tasks():
        choices = ", ".join(bundled_tasks())
        raise InputError(
            f"there is no task `{name}`: give a .py or .v file, a table of programs, random:SEED, "
            f"or one of {choices}"
        )
    return known, read_source(bundled_tasks()[known])
