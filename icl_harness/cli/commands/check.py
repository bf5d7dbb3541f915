import json
import sys
from collections import Counter
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from icl_harness.checking.styles import STYLE_NAMES
from icl_harness.cli import options
from icl_harness.cli.console import printable, say
from icl_harness.errors import InputError
from icl_harness.pages.text import counted
from icl_harness.records import Verdict

_MOST_ERRORS_SHOWN = 3


def command(
    file: Annotated[
        Path, Argument(help="A table of `input` and `reply`, another tool's log, or -.")
    ],
    task: Annotated[
        str | None,
        Option("--task", metavar="TASK", help=f"{options.TASK_NAMES} [default: each row's `task`]"),
    ] = None,
    style: Annotated[
        str | None,
        Option(metavar="|".join(STYLE_NAMES), help="[default: trace; calls or states for Python]"),
    ] = None,
    notation: options.Notation = None,
    symbols: options.Symbols = None,
    strategy: options.Strategy = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="OURS=THEIRS",
            help="Another name, as in reply=response or reply=choices.0.text. Repeatable.",
        ),
    ] = None,
    requests: Annotated[
        Path | None, Option(metavar="FILE", help="The input of a batch, whose output is checked.")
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
    """Check replies from anywhere: a verdict a row."""
    from icl_harness.integrations.columns import read_columns
    from icl_harness.integrations.importing import Import
    from icl_harness.integrations.logs import read_replies
    from icl_harness.integrations.rows import RowReader, label
    from icl_harness.problems.task import load_task
    from icl_harness.rules.grades import RuleGrade

    if model is not None and out is None:
        raise InputError("--model names the model in a stored run: add --out RUN")
    flags = {"style": style, "notation": notation, "symbols": symbols, "strategy": strategy}
    given = {name: value for name, value in flags.items() if value is not None}
    reader = RowReader(load_task(task) if task else None, given)
    importing = Import(file, out, model) if out else None
    required = ["reply"] if reader.states_rules else ["input", "reply"]
    blank = {field.name: None for field in fields(RuleGrade if reader.states_rules else Verdict)}
    outcomes = Counter[str]()
    rows = read_replies(file, required, read_columns(column or []), requests)
    for position, row in enumerate(rows, 1):
        if position == 1 and task is None and not row.fault and not {"task", "code"} & {*row.cells}:
            raise InputError(f"{file} has no `task` column, and no `code`: give --task")
        result: dict[str, Any] = {"id": label(row.cells, "id") or str(position)}
        try:
            exchange = reader.read(row)
            if importing:
                importing.add(exchange, position)
            result |= asdict(exchange.verdict())
        except InputError as error:
            result |= blank | {"unchecked": f"{row.where}: {error}"}
        outcome, detail = _describe(result)
        outcomes[outcome] += 1
        is_unseen = as_json or not sys.stdout.isatty()
        if outcome == "unchecked" and is_unseen and outcomes[outcome] <= _MOST_ERRORS_SHOWN:
            say(f"error: {file}, {detail}")
        print(json.dumps(result) if as_json else printable(f"{result['id']}: {outcome}. {detail}"))
    if not outcomes:
        raise InputError(f"{file} has no rows")
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    say(f"{counted(outcomes.total(), 'row')}: {counts}")
    if importing:
        say(importing.store(outcomes.total()))
    if outcomes["unchecked"]:
        raise Exit(2)


def _describe(result: dict[str, Any]) -> tuple[str, str]:
    if "unchecked" in result:
        return "unchecked", result["unchecked"]
    if "grade" in result:
        return result["grade"], result["explanation"]
    outcome = "right" if result["answer_correct"] else "wrong"
    if result["error"]:
        outcome += f" ({result['error']['kind']})"
    return outcome, result["explanation"] + _of_thinking(result["thinking"])


def _of_thinking(thinking: dict[str, Any] | None) -> str:
    if thinking is None:
        return ""
    if slip := thinking["error"]:
        fate = "corrected" if slip["corrected"] else "not corrected"
        return f" Thinking: a slip ({slip['kind']}), {fate}. {slip['explanation']}"
    if not (claims := thinking["claims"]):
        return " Thinking: no claim was read."
    return f" Thinking: no slip in {counted(claims, 'claim')}."
