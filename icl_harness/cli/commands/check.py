import json
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from icl_harness.cli import options
from icl_harness.cli.console import printable, say
from icl_harness.errors import InputError


def command(
    file: Annotated[Path, Argument(help="JSON Lines, JSON or CSV with `input` and `reply`, or -.")],
    task: Annotated[
        str | None,
        Option("--task", metavar="TASK", help=f"{options.TASK_NAMES} [default: each row's `task`]"),
    ] = None,
    style: Annotated[str, Option(metavar="trace|step|direct|rules")] = "trace",
    notation: options.Notation = None,
    symbols: options.Symbols = None,
    as_json: options.Json = False,
) -> None:
    """Check replies from anywhere: a verdict a row."""
    from icl_harness.checking.styles import known_style
    from icl_harness.integrations.rows import RowChecker
    from icl_harness.problems.task import load_task
    from icl_harness.tables import read_rows

    checker = RowChecker(load_task(task) if task else None, known_style(style), notation, symbols)
    if checker.task is not None:
        checker.task.notation(notation, symbols)  # a bad flag is one error, not one a row
    outcomes: Counter[str] = Counter()
    for position, row in enumerate(read_rows(file, checker.required), 1):
        if position == 1 and task is None and not row.fault and "task" not in row.cells:
            raise InputError(f"{file} has no `task` column: give --task")
        result = checker.check(row, position)
        outcome, detail = _describe(result)
        outcomes[outcome] += 1
        if outcome == "unchecked" and (as_json or not sys.stdout.isatty()):
            say(f"error: {file}, {detail}")
        print(json.dumps(result) if as_json else printable(f"{result['id']}: {outcome}. {detail}"))
    if not outcomes:
        raise InputError(f"{file} has no rows")
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    say(f"{outcomes.total():,} row{'s' * (outcomes.total() > 1)}: {counts}")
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
    return outcome, result["explanation"]
