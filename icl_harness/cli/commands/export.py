import json
import sys
import warnings
from pathlib import Path
from typing import Annotated, cast, get_args

from typer import Option

from icl_harness.cli.console import say
from icl_harness.cli.options import SOLVING, Flags, takes
from icl_harness.errors import InputError


@takes(
    "Problems",
    "Prompts",
    **SOLVING,
    task={"is_required": True},
    held_out=None,
    problems={"help": "Problems of each task, style and depth."},
)
def command(
    flags: Flags,
    skip: Annotated[
        int, Option(min=0, help="Leave out the first N of each depth, which `run` asks.")
    ] = 0,
    layout: Annotated[
        str,
        Option("--format", metavar="chat|text|lm-eval", help="Messages, plain text, or a folder."),
    ] = "chat",
    out: Annotated[Path | None, Option(help="A .jsonl file. [default: standard output]")] = None,
) -> None:
    """Write problems and traces as JSON Lines, for fine-tuning."""
    from icl_harness.api.tasks import draw_problems
    from icl_harness.files import write_atomically
    from icl_harness.integrations.export import Layout, exported
    from icl_harness.integrations.lm_eval_folder import GROUP, write_folder
    from icl_harness.problems.task import load_task
    from icl_harness.running.config import read_spec

    if layout not in (*get_args(Layout), "lm-eval"):
        raise InputError(f"--format is chat, text or lm-eval, not `{layout}`")
    if layout == "lm-eval" and out is None:
        raise InputError("--format lm-eval writes a folder: name it with --out")
    if layout != "lm-eval" and out is not None and out.is_dir():
        raise InputError(f"{out} is a folder: give --out a file, such as train.jsonl")
    spec = read_spec(None, flags)
    given = {n: v for n, v in flags.items() if n not in ("task", "depth", "style", "problems")}
    count = None if spec.inputs and "problems" not in flags else spec.problems
    problems = (
        problem
        for loaded in dict.fromkeys(map(load_task, spec.task))
        for each in spec.styles_of(loaded)
        for problem in draw_problems(loaded, spec.depth, count, each, given, skip)
    )
    lines = (json.dumps(exported(problem, cast(Layout, layout))) + "\n" for problem in problems)
    with warnings.catch_warnings(record=True) as shortages:
        if out is None:
            sys.stdout.writelines(lines)
        elif layout == "lm-eval":
            write_folder(problems, out)
            say(f"Give lm_eval: --include_path {out} --tasks {GROUP} --apply_chat_template")
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(out, map(str.encode, lines))
            say(f"The export is in {out}")
    for shortage in shortages:
        say(f"warning: {shortage.message}")
    if not skip and layout != "lm-eval":
        say("`run` asks the first of these problems: to hold them out for testing, give --skip.")
