"""The one table of the options that commands share. A command names those that it takes."""

import inspect
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Context, Option

from icl_harness.checking.styles import STYLE_NAMES, STYLES
from icl_harness.problems.cell import PromptOptions
from icl_harness.providers.services import SERVICES
from icl_harness.running.spec import AXES, RunSpec

Flags = dict[str, Any]  # those that the user set, by name
Several = list[str]


@dataclass(frozen=True)
class Flag:
    """Where `RunSpec` has a field of its name, that gives its choices and its default."""

    type: Any
    help: str = ""
    metavar: str | None = None
    default: str | None = None  # in words, where the spec has no plain value
    is_required: bool = False


TASK_NAMES = "A task's name, a .py or .v file, FILE:FUNCTION, a table of programs, or random:SEED."
_MODEL_NAMES = (
    "gpt-…, claude-…, hf/ORG/NAME, checkpoint/DIR, reference, or PREFIX/NAME for "
    f"{', '.join(SERVICES)}."
)
HEADINGS = {
    "Problems": {
        "task": Flag(Several, TASK_NAMES, "TASK"),
        "depth": Flag(
            Several, "How many levels deep each problem's recursion goes.", "5|3-6|3,5,8"
        ),
        "size": Flag(Several, "How many nodes, bits or numerals each input has.", "7|7-9|7,15"),
        "shape": Flag(str, "The shape of the trees and expressions that are drawn."),
        "values": Flag(str, "The range of the numbers in each input.", "LOW..HIGH"),
        "operators": Flag(str, "For arithmetic: some of + - * /, such as '+-*'."),
        "inputs": Flag(
            Path,
            "Your own problems: a text file with one call on each line, or a table with a "
            "column `input`.",
            "FILE",
        ),
        "seed": Flag(int, "The same seed gives the same problems and examples."),
        "problems": Flag(
            int, "How many problems to ask at each depth, for each model and setting."
        ),
        "held_out": Flag(bool, "Ask only problems that no checkpoint in the run was trained on."),
    },
    "Prompts": {
        "style": Flag(
            Several,
            "What the model is asked to write, from the answer alone to every step.",
            "|".join(STYLE_NAMES),
            "trace; calls or states for Python",
        ),
        "shots": Flag(
            Several, "How many worked examples the prompt shows.", "4|0-8|0,1,2,4", "the task's"
        ),
        "examples": Flag(
            Several, "Show the smallest problems as examples, or shallow ones drawn at random."
        ),
        "examples_as": Flag(
            Several,
            "Give the examples as turns of a chat, or as text in one message.",
            default="quoted for a model that thinks",
        ),
        "example_depth": Flag(Several, "The depth of the examples.", "2|1-3|1,3", "the task's"),
        "example_seed": Flag(Several, "Draws other examples for the same problems.", "1|0-4"),
        "example_order": Flag(Several, "The order of the examples. Easy means shallow."),
        "example_faults": Flag(
            Several, "The share of examples with a fault that reaches their answer.", "0,0.5,1", "0"
        ),
        "example_fault": Flag(
            Several, "Mixed kinds, one kind that suits the task, or a named one.", "any|same|KIND"
        ),
        "strategy": Flag(
            str,
            "With value, a call's arguments are worked out before the call itself.",
            default="name for Coq",
        ),
        "notation": Flag(Several, "One of the task's notations.", "NAME", default="its first"),
        "symbols": Flag(Several, "With permuted, the task's names become meaningless letters."),
        "rules": Flag(
            Several,
            "Whether the prompt shows the task's rules. With own, the model first finds them "
            "itself.",
        ),
        "hints": Flag(str, "Whether a model that must find the rules is given hints."),
        "traces": Flag(
            str, "Whether a model that must find the rules sees the steps of its examples."
        ),
        "prompts": Flag(
            Path, "A folder of your own prompt templates, which replace ours of the same name."
        ),
    },
    "Models": {
        "model": Flag(Several, _MODEL_NAMES, "MODEL", "a small local model"),
        "samples": Flag(int, "How many replies to ask for on each problem."),
        "effort": Flag(Several, "How hard the model should think, such as low or high.", "E"),
        "temperature": Flag(float, "The sampling temperature.", default="the provider's"),
        "top_p": Flag(Several, "The top-p of sampling.", "[MODEL=]P", "the provider's"),
        "param": Flag(Several, "Any other field of a request: seed=1.", "[MODEL=]KEY=JSON"),
        "max_tokens": Flag(
            int,
            "The most tokens that a reply may have.",
            default="derived from the reference reply",
        ),
    },
    "Servers": {
        "base_url": Flag(
            Several,
            "The address of a compatible server. It is sent no key unless --api-key-env names one.",
            "[MODEL=]URL",
        ),
        "api_key_env": Flag(
            Several, "The environment variable that holds the API key.", "[MODEL=]NAME"
        ),
        "header": Flag(
            Several,
            "An HTTP header to send with each request. It is never stored.",
            "[MODEL=]NAME=VALUE",
        ),
        "route": Flag(
            Several,
            "Which of OpenAI's APIs to call: chat, responses, or completions for a base model.",
            "[MODEL=]ROUTE",
            "the one that the model needs",
        ),
        "rpm": Flag(Several, "The most requests a minute to each model.", "[MODEL=]N"),
        "tpm": Flag(Several, "The most tokens a minute to each model.", "[MODEL=]N"),
        "concurrency": Flag(int, "How many requests to send at once.", default="the provider's"),
        "timeout": Flag(float, "How many seconds to wait for a server that sends nothing."),
        "device": Flag(str, "For local models: cuda, mps or cpu.", default="the best here"),
        "ray": Flag(bool, "Run as Ray tasks, on this machine or with --ray ADDRESS on a cluster."),
    },
    "Money": {
        "budget": Flag(float, "Stop before spending more than this.", "USD"),
        "price": Flag(
            Several, "US dollars for a million tokens, if unknown or different.", "[MODEL=]IN,OUT"
        ),
        "batch": Flag(bool | None, "Use the Batch API: half the price, within a day."),
        "dry_run": Flag(bool, "Print the prompt, the number of requests and the cost, and stop."),
    },
    "Files": {
        "out": Flag(Path, "The run's folder.", default="under runs/"),
        "fresh": Flag(bool, "Reuse no stored reply: ask everything again, into a new folder."),
        "config": Flag(Path, "A TOML file of these flags. Flags override it."),
    },
}
FLAGS = {name: flag for flags in HEADINGS.values() for name, flag in flags.items()}
FLAGS["reader"] = Flag(str, "A model that rewrites prose as equations, to be checked.", "MODEL")
# For a command that only has problems solved, and has no rules stated.
SOLVING: dict[str, dict[str, Any] | None] = {
    "style": {"metavar": "|".join(STYLES)},
    "rules": {"help": "Whether the prompt shows the task's rules.", "metavar": "shown|hidden"},
    "hints": None,
    "traces": None,
}
# For one that also takes a single level of each setting of the prompt.
_ONE_NUMBER = {"shots": "N", "example_depth": "N", "example_seed": "N", "example_faults": "SHARE"}
NOT_SWEPT = SOLVING | {
    name: {"type": str, "metavar": _ONE_NUMBER.get(name, FLAGS[name].metavar)}
    | (SOLVING.get(name) or {})
    for name in AXES
    if name in PromptOptions.model_fields
}
_SETTINGS = RunSpec.model_fields | PromptOptions.model_fields  # the second has one level of each


def option(name: str, **changes: Any) -> Any:
    """The table's option, with these fields of its `Flag` changed."""
    flag, field = replace(FLAGS[name], **changes), _SETTINGS.get(name)
    annotation, default = (field.annotation, field.default) if field else (None, None)
    literals = (kind for kind in (annotation, *get_args(annotation)) if get_origin(kind) is Literal)
    choices = get_args(next(literals, None))
    default = flag.default or (",".join(default) or None if type(default) is tuple else default)
    words = [flag.help, "Repeatable." * (flag.type is Several)]
    if type(default) in (str, int, float) and not flag.is_required:
        words.append(f"[default: {default}]")
    spelt = name.replace("_", "-")
    return Option(
        f"--{spelt}/--no-{spelt}" if flag.type == bool | None else f"--{spelt}",
        help=" ".join(filter(None, words)),
        metavar=flag.metavar or "|".join(choices) or None,
    )


def takes(*names: str, **changes: dict[str, Any] | None) -> Callable[..., Callable[..., None]]:
    """Give a command these options, or all under these headings, as its argument `flags`.

    `changes` alters an option's `Flag` for this command, or with None leaves it out.
    """
    named = [name for word in names for name in HEADINGS.get(word, [word])]
    taken = {name: own for name in named if (own := changes.get(name, {})) is not None}
    shared = [_parameter(name, own) for name, own in taken.items()]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_flags(**values: Any) -> None:
            flags = {name: values.pop(name) for name in taken}
            command(flags={n: value for n, value in flags.items() if _is_set(value)}, **values)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "flags"]
        signature = inspect.Signature([*own, *shared])
        with_flags.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
        vars(with_flags)["__signature__"] = signature
        return with_flags

    return decorate


def takes_reader(*, is_required: bool) -> Callable[..., Callable[..., None]]:
    """For a command whose only model is the reader."""
    return takes(
        "reader",
        *("effort", "temperature", "top_p", "param", "max_tokens", "prompts"),
        "Servers",
        "Money",
        reader={"is_required": is_required},
        effort={"type": str},
        max_tokens={
            "help": "The most tokens that a transcript may have.",
            "default": "derived from the text's length",
        },
        ray=None,
    )


def _parameter(name: str, changes: dict[str, Any]) -> inspect.Parameter:
    flag = replace(FLAGS[name], **changes)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        annotation=Annotated[flag.type, option(name, **changes)],
        default=inspect.Parameter.empty if flag.is_required else None,
    )


def _is_set(value: Any) -> bool:
    return value not in (None, (), [])


def given(context: Context, names: Container[str]) -> Flags:
    """Those of the named options that the user set."""
    return {n: value for n, value in context.params.items() if n in names and _is_set(value)}


# For a command that wants one as an argument of its own.
TaskName = Annotated[str, option("task", type=str)]
Notation = Annotated[str | None, option("notation", type=str)]
Symbols = Annotated[str | None, option("symbols", type=str)]
Strategy = Annotated[str | None, option("strategy")]
Shape = Annotated[str | None, option("shape")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Full = Annotated[bool, Option("--full", help="Print every finding and table, however long.")]
