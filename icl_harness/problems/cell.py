"""What is asked: a `Setup` fixes the prompts, and a `Cell` adds the model that gets them."""

import hashlib
import json
import re
from functools import cached_property
from numbers import Integral
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from icl_harness.errors import flag_of
from icl_harness.problems.settings import Sign, Strict
from icl_harness.problems.skeletons import Shape

MAX_DEPTH = 5_000
SUITE_SEED = -20_240_123  # of the score's problems: no training data is drawn from it
STATING_RULES = "rules"  # the `--style` that solves no problem: `rules/` asks and grades it


def _read_values(given: Any) -> Any:
    if isinstance(given, str):
        bounds = re.fullmatch(r"\s*(-?\d{1,30})\s*\.\.\s*(-?\d{1,30})\s*", given)
        if bounds is None:
            raise ValueError("write the range as LOW..HIGH, such as 1..99")
        given = (int(bounds[1]), int(bounds[2]))
    is_pair = isinstance(given, tuple | list) and len(given) == 2
    if not is_pair or not all(isinstance(bound, Integral) for bound in given):
        raise ValueError("give two whole numbers, the lowest and the highest")
    if given[0] > given[1]:
        raise ValueError("the range must go from low to high")
    return given


def _read_signs(given: Any) -> Any:
    return sorted(set(re.sub(r"[\s,]", "", given))) if isinstance(given, str) else given


Values = Annotated[tuple[int, int], BeforeValidator(_read_values)]
Operators = Annotated[tuple[Sign, ...], BeforeValidator(_read_signs)]
ExamplesAs = Literal["turns", "quoted"]
Depth = Annotated[int, Field(ge=0, le=MAX_DEPTH)]
Symbols = Literal["original", "permuted"]
Examples = Literal["sequential", "random"]
ExampleOrder = Literal["drawn", "easy-first", "hard-first"]
Rules = Literal["shown", "hidden", "own"]

# These say nothing of a prompt that has no examples.
OF_EXAMPLES = ("example_depth", "example_seed", "example_order", "example_faults", "example_fault")


class SharedOptions(Strict):
    """The settings that all the cells of a run share. None leaves the choice to the task."""

    seed: int = 0
    shape: Shape = "random"
    values: Values | None = None
    operators: Operators | None = None
    strategy: Literal["name", "value"] | None = None
    # Of a prompt that asks for rules.
    hints: Literal["none", "count", "form", "both"] = "none"
    traces: Literal["hidden", "shown"] = "hidden"


class PromptOptions(SharedOptions):
    """With one level of each setting that a run can sweep."""

    notation: str | None = None
    symbols: Symbols = "original"
    rules: Rules = "shown"
    shots: NonNegativeInt | None = None
    examples: Examples = "random"
    examples_as: ExamplesAs | None = None
    example_depth: Depth | None = None
    example_seed: NonNegativeInt = 0
    example_order: ExampleOrder = "drawn"
    example_faults: float = 0.0  # the share of the examples that have one
    example_fault: str = "any"  # its kind

    @property
    def idle_settings(self) -> tuple[str, ...]:
        """Those that change nothing in this prompt, whatever their level."""
        if self.shots == 0:
            return OF_EXAMPLES
        return () if self.example_faults else ("example_fault",)

    def with_defaults(self, *names: str) -> Self:
        return self.model_validate(self.model_dump(exclude=set(names)))

    def with_default_examples(self) -> Self:
        return self.with_defaults("rules", "shots", "examples", *OF_EXAMPLES)


class Setup(PromptOptions):
    task: str
    style: str = "trace"
    depth: Depth | None = None
    size: PositiveInt | None = None
    inputs: str | None = None  # stands for the problems of `--inputs`

    @property
    def states_rules(self) -> bool:
        return self.style == STATING_RULES

    @property
    def applies_own_rules(self) -> bool:
        return self.rules == "own"

    def summarising(self) -> Self:
        """The same, but asking for rules. Such problems have no depth, size or shape."""
        kept = self.model_dump(exclude={"depth", "size", "shape", "inputs"})
        return self.model_validate(kept | {"style": STATING_RULES, "rules": "hidden"})


class Intervention(Strict):
    """The reply is begun for the model: with a planted fault, or with the start of its own."""

    at: float  # the share of the lines that is given
    prefix_as: Literal["assistant", "user"]
    plant: str | None = None  # a kind of error, or "any"
    is_twin: bool = False  # the same lines, with no fault
    source: str | None = None  # stands for the run whose replies are cut

    def __str__(self) -> str:
        what = "cut" if self.source else f"twin of {self.plant}" if self.is_twin else self.plant
        return f"{what} at {self.at:g} as {self.prefix_as}"


class Cell(Setup):
    model: str
    effort: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    param: tuple[str, ...] = ()  # each `KEY=JSON`, in order of key: a cell must be hashable
    max_tokens: PositiveInt | None = None
    base_url: str | None = None
    route: Literal["chat", "responses", "completions"] | None = None  # None leaves it to us
    revision: str | None = None  # of local weights, which can change under one name
    held_out: str | None = None  # the revisions of the checkpoints whose training is left out
    intervention: Intervention | None = None

    @cached_property
    def id(self) -> str:
        # Defaults are left out, so that a setting added later does not rename stored cells.
        return digest(self.model_dump(mode="json", exclude_defaults=True))

    @property
    def request_params(self) -> dict[str, Any]:
        """`param`, as it goes into a request."""
        pairs = (param.partition("=") for param in self.param)
        return {key: json.loads(value) for key, _, value in pairs}

    @property
    def sampling(self) -> dict[str, Any]:
        """The temperature and the top_p that a request has, by whichever flag."""
        sent = {"temperature": self.temperature, "top_p": self.top_p} | self.request_params
        return {name: sent[name] for name in ("temperature", "top_p") if sent[name] is not None}

    def flag_for(self, name: str) -> str:
        return f"--param {name}" if name in self.request_params else flag_of(name)


def summary_used_by(problem: int, draws: int) -> tuple[int, int]:
    """For `--rules own`: the problem and the sample, of the rules cell, that a problem applies."""
    return problem % draws, problem // draws


def digest(content: Any, length: int = 10) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:length]
