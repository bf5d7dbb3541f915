from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from icl_harness.cli.console import printable, say
from icl_harness.errors import InputError

command = Typer(help="Grade replies in a spreadsheet.", no_args_is_help=True)

Run = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
File = Annotated[Path, Argument(metavar="FILE", help="An .xlsx or .csv file.")]


@command.command("export")
def export(
    run: Run,
    file: File,
    blind: Annotated[
        bool, Option("--blind", help="Shuffle the rows, and hide model and automatic grade.")
    ] = False,
) -> None:
    """Write a row for each reply. Grade and notes are left empty."""
    from icl_harness.reporting.sheets.grading import export_sheet
    from icl_harness.running.run_folder import RunFolder

    rows = export_sheet(RunFolder(run), file, blind=blind)
    print(printable(f"Wrote {rows:,} replies to {file}"))
    say(f"Fill in human_grade, then run: icl-harness sheet import {run} {file}")


@command.command("import")
def import_(
    run: Run,
    file: File,
    grader: Annotated[str, Option(metavar="NAME", help="Whose grades these are.")] = "human",
) -> None:
    """Store a sheet's grades in the run. They take precedence over the automatic ones."""
    from icl_harness.reporting.sheets.grading import read_grades
    from icl_harness.results.human_grades import AUTOMATIC, store_grades
    from icl_harness.running.run_folder import RunFolder

    grader = grader.strip()
    if grader.lower() in ("", AUTOMATIC) or not grader.isprintable():
        raise InputError(f"`{grader}` cannot be a grader's name: choose another --grader")
    entries = read_grades(RunFolder(run), file)
    changed = store_grades(run, grader, entries)
    graded = sum(entry.grade is not None for entry in entries.values())
    print(printable(f"Stored {graded:,} grades by {grader} in {run}"))
    if changed:
        say(
            f"warning: {changed:,} replace other grades by {grader}: a second person needs --grader"
        )
