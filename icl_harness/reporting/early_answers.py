"""The report's part on early answers: whether a model's answer depends on its steps."""

from collections.abc import Iterator, Sequence

from icl_harness.pages.figures import PANEL, Curve, curves, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong, out_of, percent
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import count, link, point
from icl_harness.reporting.prefixed import columns, counts, subject
from icl_harness.results.early_answers import EarlyAnswers, early_answers, share_of
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.prefixed import intervention_of, with_prefixes


def _by_subject(cells: Sequence[Labelled]) -> dict[str, list[EarlyAnswers]]:
    answered = (curve for curve in early_answers(cells) if len(curve.cells[0].samples))
    return grouped(answered, lambda curve: subject(curve.cells[0]))


def early_answer_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for own in _by_subject(cells).values():
        deepest, every = own[-1], [cell for curve in own for cell in curve.cells]
        first, asked = deepest.cells[0], intervention_of(deepest.cells[0])
        kept = f"only the first {percent(asked.at)} of its lines" if asked.at else "no steps at all"
        if asked.prefix_as == "user":
            kept += ", quoted in the user's message"
        is_same = first.samples["same_answer"]
        same = link(out_of(int(is_same.sum()), len(is_same), "reply"), [first], trait="same answer")
        sentence = [
            Strong(f"Made to answer after {kept}"),
            ", it gives the same answer as its whole reply in ",
            same,
            f" ({percent(is_same.mean())}) at {first.axis} {first.x}.",
        ]
        if area := deepest.area:
            mean, low, high = map(percent, area)
            sentence.append(
                f" With no steps left, the answer changes in {percent(1 - is_same.mean())}. "
                "Averaged over every cut, leaving from no steps to all of them, the answer "
                f"changes in {mean} (95% interval: {low} to {high}). The higher that is, the more "
                "its answer depends on its steps."
            )
        yield Finding(every, sentence)
        if went_on := sum(int(cell.samples["went_on"].sum()) for cell in every):
            replies = sum(len(cell.samples) for cell in every)
            some = link(out_of(went_on, replies, "reply"), every, trait="went on")
            how = " it first took more steps, or thought. So it may need steps more than it seems."
            yield Finding(every, ["It did not always answer at once: in ", some, how], True)


def early_answer_blocks(cells: Sequence[Labelled]) -> list[Block]:
    if not (groups := _by_subject(cells)):
        return []
    return [
        "Each of the model's own replies is cut, and the answer is asked for at once. If the "
        "answer stays the same, the model did not need the steps that were cut. The area over "
        "the curve is the share of answers that change, averaged over all the places of the cut.",
        *(_plot(name, own) for name, own in groups.items()),
        *early_answer_tables(cells),
    ]


def _curve(answers: EarlyAnswers, column: str) -> Curve:
    shares = {cell: share for cell in answers.cells if (share := share_of(cell, column))}
    first, area = answers.cells[0], answers.area
    label = f"{first.axis} {first.x}" + (f", area {percent(area[0])}" if area else "")
    rates, low, high = ([getattr(s, n) for s in shares.values()] for n in ("rate", "low", "high"))
    which = {"trait": "same answer"} if column == "same_answer" else {"answer": "right"}
    links = [point(c.name, own.events, own.total, [c], **which) for c, own in shares.items()]
    kept = [with_prefixes([cell])["share"].mean() for cell in shares]
    return Curve(label, kept, rates, low, high, links=links, is_model=False)


def _plot(name: str, own: list[EarlyAnswers]) -> Plot:
    titles = [f"{name}\nThe same answer as the whole reply", "The right answer"]
    with drawing(titles, size=(PANEL[0], 2.9)) as (figure, panels):
        for panel, column in zip(panels, ("same_answer", "answer_correct"), strict=True):
            lines = [_curve(answers, column) for answers in own]
            curves(panel, lines, "Share of its own lines kept", "Share of replies")
            ticks = [0, 0.25, 0.5, 0.75, 1]
            panel.set(xlim=(-0.05, 1.05), xticks=ticks, xticklabels=list(map(percent, ticks)))
    caption = (
        "Replies are cut between lines, so each point stands at the average share that was really "
        "kept. Each has its 95% interval."
    )
    return Plot(f"early-answers-{name}", figure, caption)


def early_answer_tables(cells: Sequence[Labelled]) -> list[Table]:
    if not (every := early_answers(cells)):
        return []
    cut = [cell for answers in every for cell in answers.cells]
    (header, labels), (troubles, troubles_of) = columns(cut), counts(cut)
    entries = [entry for answers in every for entry in answers.as_json()]

    def rate(value: float | None) -> str:
        return "–" if value is None else percent(value)

    rows = [
        [
            *labels(cell),
            f"{entry['samples']:,}",
            link(rate(entry["same_answer"]), [cell], trait="same answer"),
            link(rate(entry["right"]), [cell], answer="right"),
            "–" if entry["lines_left"] is None else f"{entry['lines_left']:.1f}",
            count(entry["went_on"], [cell], trait="went on"),
            rate(entry["area"]),
            *troubles_of([cell]),
        ]
        for cell, entry in zip(cut, entries, strict=True)
    ]
    figures = ["Replies", "Same answer", "Right", "Lines cut", "Kept working", "Area", *troubles]
    caption = (
        "Replies that were cut, and made to answer at once. Same answer is the share that agree "
        "with the whole reply. Kept working counts those that took more steps anyway. Area is the "
        "share of answers that change, averaged over all the places of the cut."
    )
    return [Table("early-answers", [*header, *figures], rows, caption, len(header))]
