from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from icl_harness.cli.command import Group
from icl_harness.cli.console import printable, say
from icl_harness.errors import InputError
from icl_harness.pages.text import counted, listed

if TYPE_CHECKING:
    from icl_harness.reporting.sheets.importing import Overruled, Sheet
    from icl_harness.results.scoring import Scored

command = Typer(cls=Group, help="Grade or audit replies in a spreadsheet.", no_args_is_help=True)

Run = Annotated[Path, Argument(metavar="RUN", help="A run's folder.")]
File = Annotated[Path, Argument(metavar="FILE", help="An .xlsx or .csv file.")]

_FEW_OVERRULED = 5  # fewer wrong answers than this can well have been misread by the checker


@command.command("export")
def export(
    run: Run,
    file: File,
    blind: Annotated[
        bool,
        Option("--blind", help="Shuffle the rows, and hide the model and all earlier grades."),
    ] = False,
    audit: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help="Draw N replies at random, to measure the checker's errors. The sheet is blind.",
        ),
    ] = None,
    disputed: Annotated[
        bool, Option("--disputed", help="Write only the replies on which graders are tied.")
    ] = False,
) -> None:
    """Write a sheet with a row for each reply to grade."""
    from icl_harness.reporting.sheets.exporting import check_destination, gradable, write_sheet
    from icl_harness.running.run_folder import RunFolder

    if audit and disputed:
        raise InputError("--audit and --disputed choose different replies: give one of them")
    check_destination(file)
    folder = RunFolder(run)
    replies = gradable(folder)
    if audit:
        replies = _drawn(run, replies, audit)
    if disputed:
        replies = _disputed(run, replies)
    write_sheet(folder, replies, file, blind=blind or bool(audit))
    print(printable(f"Wrote {counted(len(replies), 'reply')} to {file}"))
    fill = "human_grade"
    if any(scored.automatic for scored in replies):
        fill += ", and human_line where a line is false"
    say(f"Fill in {fill}. Then run: icl-harness sheet import {run} {file} --grader YOUR_NAME")


def _drawn(run: Path, replies: list[Scored], size: int) -> list[Scored]:
    from icl_harness.results.audit_draw import LEAST_A_STRATUM, advised_size, draw
    from icl_harness.results.human_grades import reply_id

    audit = draw(run, replies, size)
    drawn = audit.drawn
    if len(drawn) < size:
        say(f"The run has only {counted(len(drawn), 'reply')} to audit, so all of them are drawn.")
    if len(drawn) < (advised := advised_size(audit)):
        say(
            f"warning: with so few replies the intervals will be wide. Give --audit {advised} to "
            f"draw {LEAST_A_STRATUM} for each model and automatic verdict."
        )
    return [scored for scored in replies if reply_id(scored.sample) in drawn]


def _disputed(run: Path, replies: list[Scored]) -> list[Scored]:
    from icl_harness.results.audit_draw import load_audit
    from icl_harness.results.human_grades import disputed_ids, load_grades, reply_id

    ids = disputed_ids(load_grades(run)) | load_audit(run).disputed
    if not ids:
        raise InputError(f"graders are tied on no reply in {run}, so there is nothing to settle")
    return [scored for scored in replies if reply_id(scored.sample) in ids]


@command.command("import")
def import_(
    run: Run,
    file: File,
    grader: Annotated[str, Option(metavar="NAME", help="Whose grades these are.")] = "human",
    overrule_answers: Annotated[
        bool,
        Option(
            "--overrule-answers",
            help="Accept a sheet that calls most of the checker's wrong answers correct.",
        ),
    ] = False,
) -> None:
    """Store a sheet's grades in the run, where they overrule the checker."""
    from icl_harness.reporting.sheets.columns import TO_FILL
    from icl_harness.reporting.sheets.importing import overruled, read_sheet
    from icl_harness.results.human_grades import AUTOMATIC, store_grades
    from icl_harness.running.run_folder import RunFolder

    grader = grader.strip()
    if grader.lower() in ("", AUTOMATIC) or not grader.isprintable():
        raise InputError(f"`{grader}` cannot be a grader's name: choose another --grader")
    folder = RunFolder(run)
    sheet = read_sheet(folder, file)
    if not overrule_answers:
        _refuse_blanket_approval(overruled(folder, sheet.entries), run, file)
    _store_for_audit(run, grader, sheet)
    changed = store_grades(run, grader, sheet.entries)
    graded = sum(bool(entry.grade or entry.thinking_grade) for entry in sheet.entries.values())
    print(printable(f"Stored {counted(graded, 'grade')} by {grader} in {run}"))
    if sheet.ignored:
        say(
            f"warning: nothing was imported from {listed(sorted(sheet.ignored))}. "
            f"The columns that are read are {', '.join(TO_FILL)}."
        )
    if changed:
        say(
            f"warning: {changed:,} of the {graded:,} replace different grades that {grader} gave "
            "earlier. If this sheet is another person's, give their name with --grader, and "
            "import the earlier sheet again."
        )


def _refuse_blanket_approval(overruled: Overruled, run: Path, file: Path) -> None:
    """Such a sheet would raise Hit@k, and is most often a model's or a column filled down."""
    called_correct, graded = overruled
    if called_correct >= _FEW_OVERRULED and 2 * called_correct > graded:
        raise InputError(
            f"{file} grades {graded:,} replies whose answer the checker found to be wrong, and "
            f"calls {called_correct:,} of them correct. That would raise Hit@k, so nothing was "
            f"imported. To score a judge model, use: icl-harness report {run} --predictions FILE. "
            "If a person saw that the checker misread these answers, add --overrule-answers."
        )


def _store_for_audit(run: Path, grader: str, sheet: Sheet) -> None:
    from icl_harness.results.audit_draw import load_audit, store_audit_grades

    drawn = load_audit(run).drawn
    if not drawn:
        return
    is_its_sheet = sheet.is_blind and sheet.ids <= drawn
    if counting := store_audit_grades(run, grader, sheet.entries, is_its_sheet=is_its_sheet):
        say(
            f"This sheet grades {counting:,} of the {len(drawn):,} replies in the audit. "
            f"To see the results, run: icl-harness report {run}"
        )
        return
    why = "shows the automatic grades"
    if sheet.is_blind:
        why = f"has {counted(len(sheet.ids - drawn), 'reply')} that the audit did not draw"
    say(f"These grades stay out of the audit's estimates, because the sheet {why}.")
