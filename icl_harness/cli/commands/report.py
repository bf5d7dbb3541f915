import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from icl_harness.cli import options
from icl_harness.cli.console import say, stdout
from icl_harness.errors import InputError


def command(
    runs: Annotated[list[Path], Argument(metavar="RUN", help="Run folders.")],
    as_json: options.Json = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write one page that works offline.")
    ] = None,
    figures: Annotated[
        Path | None, Option(metavar="DIR", help="Save the page's figures as SVG and PDF.")
    ] = None,
    tables: Annotated[
        Path | None, Option(metavar="DIR", help="Save its tables as CSV, Markdown and LaTeX.")
    ] = None,
) -> None:
    """Score stored runs, and compare them. This calls no model."""
    from icl_harness.cli.results import show_comparisons, show_findings, show_results, warn
    from icl_harness.results.document import as_document
    from icl_harness.results.labels import label_cells
    from icl_harness.results.metrics import load_results
    from icl_harness.results.paired import compare

    _check_destinations(html, figures, tables)
    results = [load_results(run) for run in {run.resolve(): run for run in runs}.values()]
    cells = label_cells(results)
    if html or figures or tables:
        from icl_harness.reporting.report import Report

        report = Report(cells)
        for what, path, save in [
            ("The page is", html, report.save_page),
            ("The figures are", figures, report.save_figures),
            ("The tables are", tables, report.save_tables),
        ]:
            if path is not None:
                save(path)
                say(f"{what} in {path}" if path.exists() else f"There is nothing to save in {path}")
    if as_json or not stdout.is_terminal:  # there, the findings say the same
        warn(cells)
    if as_json:
        print(json.dumps(as_document(results, cells), indent=2))
        return
    from icl_harness.reporting.parts import findings  # loads matplotlib

    show_findings(findings(cells))
    show_results(cells)
    show_comparisons(compare(cells))


def _check_destinations(html: Path | None, *folders: Path | None) -> None:
    """Before the scoring, which can take minutes. A slip must not replace a run's replies."""
    if html and html.is_dir():
        raise InputError(f"{html} is a folder: give --html a file, such as report.html")
    if html and html.exists() and html.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html would replace {html}: give a name that ends in .html")
    for folder in folders:
        if folder and folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file: give --figures and --tables a folder")
