import json
import shlex
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Any, cast, get_args

from typer import Option

from icl_harness.cli.console import say
from icl_harness.cli.options import NOT_SWEPT, Flags, takes
from icl_harness.errors import InputError, flag_of
from icl_harness.pages.text import counted


@takes(
    "Problems",
    "Prompts",
    **NOT_SWEPT,
    held_out=None,
    problems={"help": "Problems of each task, style and depth."},
)
def command(
    flags: Flags,
    skip: Annotated[
        int, Option(min=0, help="Leave out the first N problems of each depth, which `run` asks.")
    ] = 0,
    layout: Annotated[
        str | None,
        Option(
            "--format",
            metavar="chat|text|verl|lm-eval",
            help="Messages or plain text for TRL, rows for verl, or a folder. [default: chat]",
        ),
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="RUN", help="Write this run's replies as labelled steps.")
    ] = None,
    out: Annotated[Path | None, Option(help="A .jsonl file. [default: standard output]")] = None,
) -> None:
    """Write problems and traces, or a run's labelled steps, as JSON Lines for training."""
    if layout != "lm-eval" and out is not None and out.is_dir():
        raise InputError(f"{out} is a folder: give --out a file, such as train.jsonl")
    if out is not None and out.suffix == ".parquet":
        raise InputError("an export is JSON Lines, which TRL and verl read: end --out in .jsonl")
    if labels is None and "task" not in flags:
        raise InputError(
            "say what to export: give --task for problems, or --labels for a run's replies"
        )
    if labels is None:
        _write_problems(flags, skip, layout or "chat", out)
    elif others := [*flags, *["skip"] * bool(skip), *["format"] * bool(layout)]:
        flag = flag_of(others[0])
        raise InputError(
            f"--labels writes a run's replies as they are, in one fixed format: leave out {flag}"
        )
    else:
        _write_labels(labels, out)


def _write_problems(flags: Flags, skip: int, layout: str, out: Path | None) -> None:
    from icl_harness.api.tasks import draw_problems
    from icl_harness.integrations.export import Layout, exported
    from icl_harness.integrations.lm_eval_folder import GROUP, write_folder
    from icl_harness.problems.task import load_task
    from icl_harness.running.config import read_spec

    if layout not in (*get_args(Layout), "lm-eval"):
        raise InputError(f"--format is chat, text, verl or lm-eval, not `{layout}`")
    spec = read_spec(None, flags)
    given = {n: v for n, v in flags.items() if n not in ("task", "depth", "style", "problems")}
    count = spec.problems if "problems" in flags else None
    problems = (
        problem
        for loaded in dict.fromkeys(map(load_task, spec.task))
        for each in spec.styles_of(loaded)
        for problem in draw_problems(loaded, spec.depth, count, each, given, skip)
    )
    with warnings.catch_warnings(record=True) as shortages:
        if layout != "lm-eval":
            _write((exported(p, cast(Layout, layout), i) for i, p in enumerate(problems)), out)
        elif out is None:
            raise InputError("--format lm-eval writes a folder: name it with --out")
        else:
            write_folder(problems, out)
            say(f"Give lm_eval: --include_path {out} --tasks {GROUP} --apply_chat_template")
    for shortage in shortages:
        say(f"warning: {shortage.message}")
    if not skip and layout != "lm-eval":
        say("`run` asks the first of these problems: to hold them out for testing, give --skip.")


def _write_labels(folder: Path, out: Path | None) -> None:
    from icl_harness.integrations.labels import LeftOut, labelled_rows
    from icl_harness.running.run_folder import BATCHES, MANIFEST, PROBLEMS, REPLIES, RunFolder
    from icl_harness.running.transcripts.store import FOLDER

    run, counts, left_out = RunFolder(folder), Counter[str](), Counter[LeftOut]()
    own = product([folder, folder / FOLDER], [MANIFEST, PROBLEMS, REPLIES, BATCHES])
    if out is not None and out.resolve() in [(place / name).resolve() for place, name in own]:
        raise InputError(f"{out} is the run's own file: give --out another name")

    def say_what_is_left_out() -> None:
        for why, count in left_out.most_common():
            say(f"Left out: {counted(count, 'reply')} {why.value}.")
        if left_out[LeftOut.UNREAD] or counts["unread"]:
            say(
                "Replies that are easy to read may differ from the rest, so these labels are no "
                f"sample of the run. To label more: icl-harness read {shlex.quote(str(folder))} "
                "--reader MODEL"
            )

    def rows() -> Iterator[dict[str, Any]]:
        for row in labelled_rows(run):
            counts["replies"] += 1
            if isinstance(row, LeftOut):
                left_out[row] += 1
            else:
                counts.update(rows=1, false=row["first_error"] >= 0, unread=row["ends_unread"])
                yield row
        if not counts["rows"]:
            say_what_is_left_out()
            raise InputError(
                f"no reply in {folder} shows a step that can be labelled: give a run whose "
                "replies show their steps, such as one made with --style trace"
            )

    _write(rows(), out)
    say(
        "{rows:,} of {replies:,} replies have steps to label. {false:,} end at a false step, "
        "and {unread:,} before a line that could not be read.".format_map(counts)
    )
    say_what_is_left_out()
    if run.damage:
        say(f"warning: {run.damage}")


def _write(rows: Iterable[dict[str, Any]], out: Path | None) -> None:
    from icl_harness.files import write_atomically

    lines = (json.dumps(row) + "\n" for row in rows)
    if out is None:
        sys.stdout.writelines(lines)
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, map(str.encode, lines))
        say(f"The export is in {out}")
