"""The report's part on an audit, and on what imported grades changed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from icl_harness.pages.text import Strong, counted, percent
from icl_harness.pages.text_tables import Table
from icl_harness.reporting.findings import Finding
from icl_harness.results.coverage import UNLOCATED
from icl_harness.results.labels import Labelled, grouped, runs_of

Figures = dict[str, Any]  # an entry of `audit` in `report --json`, or its `thinking`

_MEASURES = {
    "accuracy": "Replies with the right answer",
    "slip_rate": "Replies with a slip",
}
_OF_THE_CHECKER = {
    "recall": ("Recall", "replies with a slip"),
    "false_alarms": ("False alarms", "replies with no slip"),
    "same_line": ("Same line as the grader", "slips to which both give a line"),
}


class _Audited(NamedTuple):
    """One model's replies in one run, or their thinking."""

    cells: list[Labelled]
    figures: Figures
    is_thinking: bool

    @property
    def label(self) -> str:
        cell = self.cells[0]
        run = f", run {cell.settings['run']}" if "run" in cell.settings else ""
        return cell.model + run + (", thinking" if self.is_thinking else "")


def _audited(cells: Sequence[Labelled]) -> Iterator[_Audited]:
    solving = (cell for cell in cells if cell.is_ordinary)
    by_model = grouped(solving, lambda cell: (cell.summary["run"], cell.summary["model"]))
    for entry in (entry for results in runs_of(cells) for entry in results.audit):
        own = by_model[entry["run"], entry["model"]]
        yield _Audited(own, entry, is_thinking=False)
        if entry["thinking"]:
            yield _Audited(own, entry["thinking"], is_thinking=True)


def _in_words(found: Figures) -> str:
    low, high = map(percent, found["interval"])
    return f"{percent(found['rate'])} (95% interval: {low} to {high})"


def audit_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for audited in _audited(cells):
        if audited.figures["slip_rate"]["rate"] is not None:
            yield Finding(audited.cells, _corrected_rate(audited))
            yield Finding(audited.cells, [" ".join(_about_the_checker(audited))])


def _corrected_rate(audited: _Audited) -> list[str]:
    figures = audited.figures
    slips, replies = figures["slip_rate"], counted(figures["total"], "reply")
    where = "in their thinking" if audited.is_thinking else "(something false)"
    return [
        "By the audit, ",
        Strong(_in_words(slips)),
        f" of its {replies} have a slip {where}. The checker alone blames a line in "
        f"{percent(slips['automatic'])} of them. The estimate rests on "
        f"{counted(figures['replies'], 'reply')}, drawn at random and graded blind.",
    ]


def _about_the_checker(audited: _Audited) -> Iterator[str]:
    figures = audited.figures
    texts = "replies whose thinking has" if audited.is_thinking else "replies that have"
    if figures["recall"]["rate"] is None:
        yield "The graders found no slip, so the checker's recall is unknown."
    else:
        yield f"The checker blames a line in {_in_words(figures['recall'])} of the {texts} a slip."
    if figures["same_line"]["rate"] is not None:
        same = _in_words(figures["same_line"])
        yield f"Where the grader names a line too, it is the same one in {same}."
    if figures["false_alarms"]["rate"] is not None:
        alarms = _in_words(figures["false_alarms"])
        yield f"It raises a false alarm in {alarms} of the {texts} no slip."


def audit_warnings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for audited in _audited(cells):
        for sentence in _gaps(audited):
            yield Finding(audited.cells, [sentence], is_warning=True)
    for own in grouped(cells, lambda cell: (cell.task, cell.style, cell.series)).values():
        if any(sum(cell.summary["answers_overruled"].values()) for cell in own):
            yield Finding(own, [_overruled(own)], is_warning=True)


def _gaps(audited: _Audited) -> Iterator[str]:
    figures = audited.figures
    drawn, ungraded = figures["drawn"], figures["drawn"] - figures["replies"]
    grade = "grade for their thinking" if audited.is_thinking else "grade"
    missing = f"{ungraded:,} of the {drawn:,} replies drawn for the audit have no {grade} yet"
    if figures["slip_rate"]["rate"] is None:
        fix = f"{missing}: grade them" if ungraded else "Export a larger audit, and grade it"
        yield (
            f"The audit gives no estimate{' for thinking' if audited.is_thinking else ''}, "
            f"because it needs a grade in each group of replies that it drew from. {fix}."
        )
    elif ungraded:
        yield f"{missing}. If those are the harder ones, the audit's estimates are biased."
    if disputed := figures.get("disputed"):
        yield (
            f"Graders are tied on {disputed:,} of the {drawn:,} replies drawn for the audit, so "
            "each of those is shared among their grades. For a third grader, run: "
            f"icl-harness sheet export {figures['run']} disputed.xlsx --disputed"
        )
    if later := figures.get("added_since"):
        yield (
            f"The audit covers {figures['total']:,} of its {figures['total'] + later:,} replies, "
            "because the others came after the draw. Export a larger audit to include them."
        )


def _overruled(cells: Sequence[Labelled]) -> str:
    to_right, to_wrong = (
        sum(cell.summary["answers_overruled"][way] for cell in cells)
        for way in ("to_right", "to_wrong")
    )
    replies = sum(len(cell.samples) for cell in cells)
    right = sum(int(cell.samples["answer_correct"].eq(True).sum()) for cell in cells)
    ways = [(to_right, "from wrong to right"), (to_wrong, "from right to wrong")]
    changes = " and ".join(f"{counted(count, 'answer')} {way}" for count, way in ways if count)
    return (
        f"Imported grades changed {changes}, and Hit@k counts the changes. With them, {right:,} of "
        f"{counted(replies, 'reply')} are right. Without them, {right - to_right + to_wrong:,} are."
    )


def audit_tables(cells: Sequence[Labelled]) -> list[Table]:
    audits = list(_audited(cells))
    estimated = [own for own in audits if own.figures["slip_rate"]["rate"] is not None]
    tables = [_rates(estimated), _checker(estimated), *map(_confusions, audits)]
    return [table for table in tables if table.rows]


def _columns(found: Figures) -> list[str]:
    if found["rate"] is None:
        return ["–"] * 3
    return [percent(share) for share in (found["rate"], *found["interval"])]


def _rates(audits: Sequence[_Audited]) -> Table:
    rows = []
    for audited in audits:
        figures = audited.figures
        measures = {words: figures[name] for name, words in _MEASURES.items() if name in figures}
        kinds = sorted(figures["kinds"].items(), key=lambda item: -item[1]["rate"])
        measures |= {
            "Error not located" if kind == UNLOCATED else f"First error is {kind}": found
            for kind, found in kinds
        }
        measures["Any one kind that is not listed"] = figures["unseen_kind"] | {"automatic": 0}
        rows += [
            [audited.label, words, percent(found["automatic"]), *_columns(found)]
            for words, found in measures.items()
        ]
    return Table(
        "audit-rates",
        ["Model", "Share of all replies", "Checker alone", "By the audit", "Low", "High"],
        rows,
        "Rates of the whole run, corrected by the audit. Low and High are the ends of the 95% "
        "interval. A slip is something false in a reply. For the checker alone, only slips in "
        "which it blames a line are counted.",
        labels=2,
    )


def _checker(audits: Sequence[_Audited]) -> Table:
    return Table(
        "audit-checker",
        ["Model", "Measure", "Out of the", "Estimate", "Low", "High"],
        [
            [audited.label, *words, *_columns(audited.figures[name])]
            for audited in audits
            for name, words in _OF_THE_CHECKER.items()
        ],
        "How good the checker is on this run. Recall and false alarms both count the replies in "
        "which it blames a line. Low and High are the ends of the 95% interval.",
        labels=3,
    )


def _confusions(audited: _Audited) -> Table:
    counts = {(c["automatic"], c["human"]): c["replies"] for c in audited.figures["confusions"]}

    def in_order(side: int) -> list[str]:
        return sorted({pair[side] for pair in counts}, key=lambda name: (name != "correct", name))

    checker, graders = in_order(0), in_order(1)
    return Table(
        f"audit-confusions-{audited.label}",
        ["The checker says", *graders],
        [[own, *(f"{counts.get((own, theirs), 0):,}" for theirs in graders)] for own in checker],
        f"The checker against the graders, on {audited.figures['replies']:,} audited replies of "
        f"{audited.label}. Rare verdicts are drawn more often, so these counts are no rates of "
        "the run.",
        groups=["", *["The graders say"] * len(graders)],
    )
