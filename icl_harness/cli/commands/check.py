from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from icl_harness.checking.styles import STYLE_NAMES
from icl_harness.cli import options
from icl_harness.cli.console import say
from icl_harness.errors import InputError, flag_of


@options.takes_reader(is_required=False)
def command(
    flags: options.Flags,
    file: Annotated[
        Path,
        Argument(
            help="A table with the columns `input` and `reply`, another tool's log, or - for "
            "standard input."
        ),
    ],
    task: Annotated[
        str | None,
        Option("--task", metavar="TASK", help=f"{options.TASK_NAMES} [default: each row's `task`]"),
    ] = None,
    style: Annotated[
        str | None,
        Option(
            metavar="|".join(STYLE_NAMES),
            help="What the model was asked to write. [default: trace; calls or states for Python]",
        ),
    ] = None,
    notation: options.Notation = None,
    symbols: options.Symbols = None,
    strategy: options.Strategy = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="OURS=THEIRS",
            help="Your file's name for a column, as in reply=response or reply=choices.0.text. "
            "Repeatable.",
        ),
    ] = None,
    requests: Annotated[
        Path | None,
        Option(metavar="FILE", help="If FILE is the output of a batch: the file of its requests."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="RUN", help="Also store the rows as a run, for report, sheet and export."),
    ] = None,
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="With --out: who wrote the replies. [default: each row's `model`, or FILE's name]",
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check replies from anywhere, and give a verdict on each."""
    from icl_harness.cli.checking import read_rows, show_verdicts
    from icl_harness.cli.reading import describe_reading, read_replies
    from icl_harness.integrations import logs
    from icl_harness.integrations.columns import read_columns
    from icl_harness.integrations.importing import Import, default_folder
    from icl_harness.integrations.rows import RowReader
    from icl_harness.problems.task import load_task
    from icl_harness.running.transcripts.asking import ReaderPlan
    from icl_harness.running.transcripts.spec import reader_spec
    from icl_harness.running.transcripts.store import TranscriptStore

    if flags and "reader" not in flags:
        raise InputError(f"{flag_of(next(iter(flags)))} is for a reader: add --reader MODEL")
    is_dry = flags.pop("dry_run", False)
    plan = ReaderPlan.empty(reader_spec(flags.pop("reader"), flags)) if flags else None
    if model is not None and out is None and plan is None:
        raise InputError("--model names the model in a stored run: add --out RUN")
    if plan and out is None:  # transcripts are paid for, so they need a place
        out = default_folder(file)
    settings = {"style": style, "notation": notation, "symbols": symbols, "strategy": strategy}
    given = {name: value for name, value in settings.items() if value is not None}
    reader = RowReader(load_task(task) if task else None, given)
    importing = Import(file, out, model) if out else None
    required = ["reply"] if reader.states_rules else ["input", "reply"]
    table = logs.read_replies(file, required, read_columns(column or []), requests)
    rows, is_read = read_rows(file, table, reader, importing), True
    if plan and importing:
        held = list(rows)
        if is_dry:
            describe_reading(plan, importing.out, importing.to_read)
            return
        stored = importing.store(len(held))
        rows, is_read = iter(held), read_replies(plan, importing.out, importing.to_read)
    store = TranscriptStore(out) if out else None
    outcomes = show_verdicts(file, rows, store, of_rules=reader.states_rules, as_json=as_json)
    if importing:
        say(stored if plan else importing.store(outcomes.total()))
    raise Exit(2 if outcomes["unchecked"] else 0 if is_read else 1)
