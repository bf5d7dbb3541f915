"""The one table of the options that commands share. A command names those that it takes."""

import inspect
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from typer import Context, Option

from icl_harness.checking.styles import STYLE_NAMES, STYLES
from icl_harness.providers.services import SERVICES
from icl_harness.running.spec import RunSpec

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


TASK_NAMES = "A task's name, a .py or .v file, FILE:FUNCTION, or random:SEED."
_MODEL_NAMES = (
    "gpt-…, claude-…, hf/ORG/NAME, checkpoint/DIR, reference, or PREFIX/NAME for "
    f"{', '.join(SERVICES)}."
)
HEADINGS = {
    "Problems": {
        "task": Flag(Several, TASK_NAMES, "TASK"),
        "depth": Flag(Several, "Exact depths.", "5|3-6|3,5,8"),
        "size": Flag(Several, "Exact numbers of nodes, bits or numerals.", "7|7-9|7,15"),
        "shape": Flag(str, "Of the inputs."),
        "values": Flag(str, "The range of literals.", "LOW..HIGH"),
        "operators": Flag(str, "For arithmetic: some of + - * /, such as '+-*'."),
        "inputs": Flag(Path, "Your own: a call a line, or a table with a column `input`.", "FILE"),
        "seed": Flag(int, "Fixes problems and examples."),
        "problems": Flag(int, "Problems in each cell."),
        "held_out": Flag(bool, "Only problems that no checkpoint of the run was trained on."),
    },
    "Prompts": {
        "style": Flag(
            Several, "What to ask for.", "|".join(STYLE_NAMES), "trace, or calls for Python"
        ),
        "shots": Flag(int, "Worked examples in the prompt.", default="the task's"),
        "examples": Flag(str, "The smallest, or shallow ones."),
        "examples_as": Flag(
            str, "Chat turns, or text in one message.", default="quoted for a model that thinks"
        ),
        "strategy": Flag(str, "With value, arguments are reduced first.", default="name for Coq"),
        "notation": Flag(str, "One of the task's notations.", default="its first"),
        "symbols": Flag(str, "Rename symbols."),
        "rules": Flag(str, "The rules, in the prompt. With own, the model first finds them."),
        "hints": Flag(str, "On the rules to be found."),
        "traces": Flag(str, "The steps of examples for finding rules."),
        "prompts": Flag(Path, "A folder of templates to use first."),
    },
    "Models": {
        "model": Flag(Several, _MODEL_NAMES, "MODEL", "a small local model"),
        "samples": Flag(int, "Replies to each problem."),
        "effort": Flag(Several, "Reasoning effort.", "E"),
        "temperature": Flag(float, "Sent only when given."),
        "top_p": Flag(Several, "Sent only when given.", "[MODEL=]P"),
        "param": Flag(Several, "Any other field of a request: seed=1.", "[MODEL=]KEY=JSON"),
        "max_tokens": Flag(int, "Of a reply.", default="derived from the reference reply"),
    },
    "Servers": {
        "base_url": Flag(
            Several, "A compatible server. Gets no key unless one is named.", "[MODEL=]URL"
        ),
        "api_key_env": Flag(Several, "The variable that holds the key.", "[MODEL=]NAME"),
        "header": Flag(Several, "Sent with each request, and never stored.", "[MODEL=]NAME=VALUE"),
        "route": Flag(
            Several,
            "completions, for a base model; or chat, or responses.",
            "[MODEL=]ROUTE",
            "the one that the model needs",
        ),
        "rpm": Flag(Several, "The most requests a minute to each model.", "[MODEL=]N"),
        "tpm": Flag(Several, "The most tokens a minute to each model.", "[MODEL=]N"),
        "concurrency": Flag(int, "Requests at once.", default="the provider's"),
        "timeout": Flag(float, "Seconds to wait on a silent call."),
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
        "config": Flag(Path, "A TOML file of these flags. Flags override it."),
    },
}
FLAGS = {name: flag for flags in HEADINGS.values() for name, flag in flags.items()}
# For a command that only has problems solved, and has no rules stated.
SOLVING: dict[str, dict[str, Any] | None] = {
    "style": {"metavar": "|".join(STYLES)},
    "rules": {"help": "The rules, in the prompt.", "metavar": "shown|hidden"},
    "hints": None,
    "traces": None,
}


def option(name: str, **changes: Any) -> Any:
    """The table's option, with these fields of its `Flag` changed."""
    flag, field = replace(FLAGS[name], **changes), RunSpec.model_fields.get(name)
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
Notation = Annotated[str | None, option("notation")]
Symbols = Annotated[str | None, option("symbols")]
Strategy = Annotated[str | None, option("strategy")]
Shape = Annotated[str | None, option("shape")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
