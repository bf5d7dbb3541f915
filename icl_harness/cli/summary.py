"""Results that would fill many screens, as a summary that fills one or two."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest
from math import ceil

from rich.text import Text

from icl_harness.cli.console import printable, stdout
from icl_harness.cli.results import show_findings, show_under
from icl_harness.cli.text_table import print_table
from icl_harness.pages.text import counted, listed, percent, plain
from icl_harness.pages.text_tables import Table
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.reading import HEADING, reading_findings
from icl_harness.results.coverage import commonest_kind
from icl_harness.results.labels import Labelled, cost_of, curves_of, grouped, runs_of
from icl_harness.running.budget import dollars

_TWO_SCREENS = 100  # lines
_MOST_CURVES, _MOST_DEPTHS = 30, 8
_LINES_OF_RESULTS, _LINES_OF_WARNINGS = 30, 18


def show_or_summarise(
    cells: Sequence[Labelled], show_all: Callable[[], None], is_full: bool
) -> bool:
    """Returns whether all was shown. A summary has the warnings among its findings."""
    if first := reading_findings(cells):
        show_under(HEADING, first)
    if is_full:
        show_all()
        return True
    with stdout.capture() as captured:
        show_all()
    whole = Text.from_ansi(captured.get())
    if fits := _height(whole.plain) <= _TWO_SCREENS:
        stdout.file.write(captured.get())
    else:
        _summarise(cells)
    return fits


def _height(text: str) -> int:
    return sum(ceil(len(line) / stdout.width) or 1 for line in text.splitlines())


def _summarise(cells: Sequence[Labelled]) -> None:
    from icl_harness.reporting.parts import findings  # loads matplotlib

    found = findings(cells)
    shown = _most_telling([own for own in found if not own.is_warning], _LINES_OF_RESULTS)
    shown += _most_telling([own for own in found if own.is_warning], _LINES_OF_WARNINGS)
    show_findings(shown)
    curves = curves_of(cell for cell in cells if cell.is_ordinary)
    if curves:
        print_table(_accuracy(curves[:_MOST_CURVES]))
        stdout.print()
    stdout.print(_totals(cells), soft_wrap=True)
    unseen = Counter(own.is_warning for own in found) - Counter(own.is_warning for own in shown)
    parts = {"finding": unseen[False], "warning": unseen[True], "row": len(curves[_MOST_CURVES:])}
    omitted = listed([*(counted(n, noun) for noun, n in parts.items() if n), "the whole tables"])
    runs = shlex.join(str(results.run.path) for results in runs_of(cells))
    stdout.print(
        printable(
            f"This summary leaves out {omitted}. To see them: icl-harness report {runs} --full"
        ),
        soft_wrap=True,
    )


def _most_telling(findings: Sequence[Finding], lines: int) -> list[Finding]:
    """Those that rest on the most cells, since the table has the rest. Tasks take turns."""
    by_breadth = sorted(findings, key=lambda own: -len(own.cells))
    by_task = grouped(by_breadth, lambda own: frozenset(cell.task for cell in own.cells))
    chosen = []
    for finding in filter(None, chain(*zip_longest(*by_task.values()))):
        lines -= _height(plain(finding.sentence)) + 2  # it may need a heading of its own
        if lines < 0:
            break
        chosen.append(finding)
    return chosen


def _accuracy(curves: Sequence[Sequence[Labelled]]) -> Table:
    places = sorted({cell.x for curve in curves for cell in curve})
    caption = "The share of replies with a right answer (Hit@1)."
    if len(places) > _MOST_DEPTHS:
        caption += f" It shows {_MOST_DEPTHS} of the {len(places):,} columns."
        step = (len(places) - 1) / (_MOST_DEPTHS - 1)
        places = [places[round(column * step)] for column in range(_MOST_DEPTHS)]
    has_styles = len({(c[0].task, c[0].style) for c in curves}) > len({c[0].task for c in curves})
    rows = []
    for curve in curves:
        first, hits = curve[0], {cell.x: cell.summary["hit"].get("1") for cell in curve}
        errors = sum((Counter(cell.summary["errors"]) for cell in curve), Counter[str]())
        rows.append(
            [
                f"{first.task} ({first.style})" if has_styles else first.task,
                first.series,
                commonest_kind(errors),
                *("–" if (hit := hits.get(x)) is None else percent(hit) for x in places),
            ]
        )
    axis = " or ".join(sorted({curve[0].axis for curve in curves})).capitalize()
    header = ["Task", "Model", "Commonest error", *map(str, places)]
    return Table("summary", header, rows, caption, 3, ["", "", "", *[axis] * len(places)])


def _totals(cells: Sequence[Labelled]) -> str:
    def total(name: str) -> int:
        return sum(cell.summary[name] for cell in cells)

    return (
        f"Scored: {counted(total('samples'), 'reply')}, of which a token limit cut off "
        f"{total('truncated'):,}. Not scored: {counted(total('failed'), 'failed call')}. "
        f"Cost: {dollars(cost_of(cells))}."
    )
