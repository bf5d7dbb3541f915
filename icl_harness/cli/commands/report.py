import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from icl_harness.cli import options
from icl_harness.cli.console import say, stdout
from icl_harness.errors import InputError


def command(
    runs: Annotated[list[Path], Argument(metavar="RUN", help="Run folders.")],
    as_json: options.Json = False,
    is_full: options.Full = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write one page that works offline.")
    ] = None,
    figures: Annotated[
        Path | None, Option(metavar="DIR", help="Save the page's figures as SVG and PDF.")
    ] = None,
    tables: Annotated[
        Path | None, Option(metavar="DIR", help="Save its tables as CSV, Markdown and LaTeX.")
    ] = None,
    predictions: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Score a judge's first_error for each id that `export --labels` wrote.",
        ),
    ] = None,
) -> None:
    """Show what stored runs found, and compare them. This calls no model."""
    from icl_harness.cli.results import show_comparisons, show_findings, show_results, warn
    from icl_harness.cli.scores import show_scores
    from icl_harness.cli.summary import show_or_summarise
    from icl_harness.cli.text_table import print_table
    from icl_harness.reporting.predictions import prediction_findings, prediction_table
    from icl_harness.results.document import as_document
    from icl_harness.results.labels import label_cells
    from icl_harness.results.metrics import load_results
    from icl_harness.results.paired import compare
    from icl_harness.results.suite_scores import scores_of

    _check_destinations(html, figures, tables)
    runs = list({run.resolve(): run for run in runs}.values())
    judge = _score_judge(predictions, runs) if predictions else None
    results = [load_results(run) for run in runs]
    cells = label_cells(results)
    if html or figures or tables:
        from icl_harness.reporting.report import Report

        report = Report(cells, judge)
        for what, path, save in [
            ("The page is", html, report.save_page),
            ("The figures are", figures, report.save_figures),
            ("The tables are", tables, report.save_tables),
        ]:
            if path is not None:
                save(path)
                say(f"{what} in {path}" if path.exists() else f"There is nothing to save in {path}")
    if as_json:
        warn(cells)
        document = as_document(results, cells) | ({"predictions": judge} if judge else {})
        print(json.dumps(document, indent=2))
        return

    def show_all() -> None:
        from icl_harness.reporting.parts import findings  # loads matplotlib

        show_findings(findings(shown))
        show_results(shown)
        show_comparisons(compare(shown))

    if scores := scores_of(results):
        show_scores(scores)
    # A score says enough of its run, unless more is asked for.
    shown = [cell for cell in cells if is_full or not cell.results.run.manifest.suite]
    if shown or not scores:
        stdout.print(end="\n" * bool(scores))
        if show_or_summarise(shown, show_all, is_full) and not stdout.is_terminal:
            warn(shown)  # in a terminal, the findings say the same
    if judge:
        print()
        show_findings(prediction_findings(judge))
        print_table(prediction_table(judge))


def _score_judge(path: Path, runs: Sequence[Path]) -> dict[str, Any]:
    from icl_harness.integrations.labels import labelled_rows
    from icl_harness.records import Reply
    from icl_harness.results.human_grades import reply_id
    from icl_harness.results.predictions import read_predictions, score_predictions
    from icl_harness.running.run_folder import RunFolder

    predictions, folders = read_predictions(path), list(map(RunFolder, runs))
    ids = {reply_id(s) for run in folders for s in run.samples() if isinstance(s.outcome, Reply)}
    rows = (row for run in folders for row in labelled_rows(run) if isinstance(row, dict))
    return score_predictions(path, predictions, rows, ids)


def _check_destinations(html: Path | None, *folders: Path | None) -> None:
    """Before the scoring, which can take minutes. A slip must not replace a run's replies."""
    if html and html.is_dir():
        raise InputError(f"{html} is a folder: give --html a file, such as report.html")
    if html and html.exists() and html.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html would replace {html}: give a name that ends in .html")
    for folder in folders:
        if folder and folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file: give --figures and --tables a folder")
