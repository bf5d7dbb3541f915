"""What the report says in words, on the page and in the terminal alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from icl_harness.pages.text import out_of
from icl_harness.results.coverage import Coverage
from icl_harness.results.labels import Labelled, grouped


@dataclass(frozen=True)
class Finding:
    cells: Sequence[Labelled]  # those of one model on one task, or of several that it compares
    sentence: Sequence[str]  # in parts that are joined as they are: plain, `Link` or `Quote`
    is_warning: bool = False


def withheld(cells: Sequence[Labelled], question: str, read: Coverage, replies: str) -> Finding:
    """In place of a finding that would rest on too few of these replies."""
    sentence = (
        f"We cannot tell {question}. A step could be checked in only "
        f"{out_of(read.read, read.total, replies)}, and those may not be like the rest, because "
        "a reply with a plain error is easier to read."
    )
    return Finding(cells, [sentence], is_warning=True)


def by_subject(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """Under headings: task by task, comparisons first, and warnings last under each."""
    findings = list(findings)
    tasks = list(dict.fromkeys(cell.task for finding in findings for cell in finding.cells))
    groups = grouped(findings, lambda finding: _subject(finding.cells))

    def place(subject: tuple[str, str, str]) -> tuple[int, bool, bool]:
        model, task, _ = subject
        series = {cell.series_over("intervention") for cell in groups[subject][0].cells}
        return tasks.index(task) if task else len(tasks), bool(model), len(series) == 1

    return {
        _heading(*subject): sorted(groups[subject], key=lambda finding: finding.is_warning)
        for subject in sorted(groups, key=place)
    }


def _subject(cells: Sequence[Labelled]) -> tuple[str, str, str]:
    def shared(values: set[str]) -> str:
        return values.pop() if len(values) == 1 else ""

    series = {cell.series_over("intervention") for cell in cells}
    model = shared(series) or shared({cell.model for cell in cells})
    return model, shared({cell.task for cell in cells}), shared({cell.style for cell in cells})


def _heading(model: str, task: str, style: str) -> str:
    if not task:
        return model or "These runs"
    return f"{model or 'The models'} on {task}" + f" ({style})" * bool(style)
