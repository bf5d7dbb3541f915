import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option, Typer

from icl_harness.cli import options
from icl_harness.cli.command import Group
from icl_harness.cli.console import print_rows, printable, say
from icl_harness.errors import InputError, needs_extra, validating

command = Typer(
    cls=Group,
    help="Look inside a checkpoint. Each analysis writes a page of figures, and JSON.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Folder = Annotated[Path, Argument(metavar="CHECKPOINT", help="Its folder.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="[default: CHECKPOINT/analysis]")]
Problems = Annotated[int, Option(min=1, help="The most held-out problems to draw.")]
Depth = Annotated[str | None, Option(help="5, 3-6 or 3,5,8. [default: as in training]")]
Size = Annotated[str | None, Option(help="Nodes, bits or numerals, written like --depth.")]
Seed = Annotated[int, Option(help="Fixes problems and controls.")]
Inputs = Annotated[
    list[str] | None, Option("--input", metavar="TERM", help="Draw its maps. Repeatable.")
]
Candidates = Annotated[
    list[Path] | None,
    Option("--candidate", metavar="FILE.py", help="Run your own candidates too. Repeatable."),
]


def _analyze(context: Context, **own: Any) -> None:
    given, kind = context.params, str(context.info_name)
    folder = Path(given["folder"]).expanduser()
    if folder.parts[:1] == ("checkpoint",) and not folder.exists():  # as `run --model` has it
        folder = Path(*folder.parts[1:])
    out = Path(given["out"] or folder / "analysis").expanduser()
    with needs_extra("local", "an analysis"):
        from icl_harness.analysis.catalogue import analyze
        from icl_harness.pages.page import Table
        from icl_harness.training.recipe import Draw

        asked: dict[str, Any] = {f"{key}s": _levels(key, given[key]) for key in ("depth", "size")}
        with validating():
            chosen = Draw.model_validate(asked | options.given(context, ["shape"]))
        content, sections = analyze(
            kind, folder, out, given["problems"], given["seed"], chosen, **own
        )
    if given["as_json"]:
        print(json.dumps(content))
    else:
        right = content["accuracy"]["value"]
        print(f"{content['problems']:,} held-out problems, {right:.1%} answered right")
        for section in sections:
            tables = [block for block in section.blocks if isinstance(block, Table)]
            for table in tables:
                print(f"\n{printable(section.title)}" if table is tables[0] else "")
                print_rows(table.header, *table.rows)
    say(f"Wrote {out / kind}.html and {kind}.json")


def _levels(option: str, text: str | None) -> tuple[int, ...]:
    from icl_harness.problems.cell import MAX_DEPTH
    from icl_harness.running.axes import numbers

    try:
        return tuple(numbers(option, MAX_DEPTH)(text))
    except ValueError as error:
        raise InputError(f"--{option}: {error}") from error


@command.command()
def attention(
    context: Context,
    folder: Folder,
    inputs: Inputs = None,
    out: Out = None,
    problems: Problems = 300,
    depth: Depth = None,
    size: Size = None,
    shape: options.Shape = None,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Draw attention maps. Score each head on the published patterns."""
    _analyze(context, inputs=inputs or [])


@command.command()
def perturb(
    context: Context,
    folder: Folder,
    files: Candidates = None,
    out: Out = None,
    problems: Problems = 200,
    depth: Depth = None,
    size: Size = None,
    shape: options.Shape = None,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Disturb decoding. Flip, insert or remove tokens, and swap positions."""
    _analyze(context, files=files or [])


@command.command()
def algorithms(
    context: Context,
    folder: Folder,
    files: Candidates = None,
    out: Out = None,
    problems: Problems = 300,
    depth: Depth = None,
    size: Size = None,
    shape: options.Shape = None,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Compare candidate algorithms with the network."""
    _analyze(context, files=files or [])


@command.command()
def patch(
    context: Context,
    folder: Folder,
    out: Out = None,
    problems: Problems = 100,
    depth: Depth = None,
    size: Size = None,
    shape: options.Shape = None,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Patch each head, at each transition point."""
    _analyze(context)


@command.command()
def probe(
    context: Context,
    folder: Folder,
    out: Out = None,
    problems: Problems = 600,
    depth: Depth = None,
    size: Size = None,
    shape: options.Shape = None,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Probe for recursion and its depth. With controls, and t-SNE."""
    _analyze(context)


@command.command("hand-built")
def hand_built(folder: Annotated[Path, Argument(metavar="DIR", help="Where to save it.")]) -> None:
    """Save the paper's one-layer successor model, and check it."""
    with needs_extra("local", "the hand-built model"):
        from icl_harness.analysis.hand_built import CHECKED_BITS, check, write

        right, lines = check(write(folder.expanduser()))
    print(f"Right on {right:,} of the {lines:,} lines of up to {CHECKED_BITS} bits")
    say(f"To look inside it: icl-harness analyze patch {folder}")
    raise Exit(int(right != lines))
