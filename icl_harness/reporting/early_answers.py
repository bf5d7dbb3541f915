"""The report's part on early answers: whether a model's answer depends on its steps."""

from collections.abc import Iterator, Sequence

from icl_harness.pages.figures import PANEL, Curve, curves, drawing
from icl_harness.pages.page import Block, Plot, Table
from icl_harness.pages.text import Strong, counted, percent
from icl_harness.reporting.findings import Finding
from icl_harness.reporting.links import count, link
from icl_harness.reporting.prefixed import columns, counts, subject
from icl_harness.results.early_answers import EarlyAnswers, early_answers, share_of
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.prefixed import intervention_of


def _by_subject(cells: Sequence[Labelled]) -> dict[str, list[EarlyAnswers]]:
    answered = (curve for curve in early_answers(cells) if len(curve.cells[0].samples))
    return grouped(answered, lambda curve: subject(curve.cells[0]))


def early_answer_findings(cells: Sequence[Labelled]) -> Iterator[Finding]:
    for own in _by_subject(cells).values():
        deepest, every = own[-1], [cell for curve in own for cell in curve.cells]
        first, asked = deepest.cells[0], intervention_of(deepest.cells[0])
        kept = f"{percent(asked.at)} of its lines" if asked.at else "none of its steps"
        kept += " quoted" * (asked.prefix_as == "user")
        same = link(percent(first.samples["same_answer"].mean()), [first], trait="same answer")
        sentence = [f"With {kept}, it gives ", Strong("the same answer"), " in ", same]
        sentence.append(f" of replies at {first.axis} {first.x}")
        if area := deepest.area:
            sentence.append(
                " (area over the curve: {:.2f}, 95% interval {:.2f} to {:.2f})".format(*area)
            )
        yield Finding(every, [*sentence, "."])
        if went_on := sum(int(cell.samples["went_on"].sum()) for cell in every):
            some = link(counted(went_on, "early answer"), every, trait="went on")
            yield Finding(every, ["It took further steps, or thought, in ", some, "."], True)


def early_answer_blocks(cells: Sequence[Labelled]) -> list[Block]:
    if not (groups := _by_subject(cells)):
        return []
    return [
        "Each of the model's own replies is cut, and the answer is asked for at once. If the "
        "answer stays the same with no step, it did not need them, and the area is near 0.",
        *(_plot(name, own) for name, own in groups.items()),
        *early_answer_tables(cells),
    ]


def _curve(answers: EarlyAnswers, column: str) -> Curve:
    shares = {cell: share for cell in answers.cells if (share := share_of(cell, column))}
    first, area = answers.cells[0], answers.area
    label = f"{first.axis} {first.x}" + (f", area {area[0]:.2f}" if area else "")
    rates, low, high = ([getattr(s, n) for s in shares.values()] for n in ("rate", "low", "high"))
    links = [link(cell.name, [cell]) for cell in shares]
    return Curve(label, [intervention_of(c).at for c in shares], rates, low, high, links=links)


def _plot(name: str, own: list[EarlyAnswers]) -> Plot:
    titles = [f"{name}\nThe same answer as the whole reply", "The right answer"]
    with drawing(titles, size=(PANEL[0], 2.9)) as (figure, panels):
        for panel, column in zip(panels, ("same_answer", "answer_correct"), strict=True):
            lines = [_curve(answers, column) for answers in own]
            curves(panel, lines, "Share of its own lines kept", "Share of replies")
            panel.set(xlim=(-0.05, 1.05), xticks=[0, 0.25, 0.5, 0.75, 1])
    return Plot(f"early-answers-{name}", figure, "Intervals are 95%, over problems.")


def early_answer_tables(cells: Sequence[Labelled]) -> list[Table]:
    if not (every := early_answers(cells)):
        return []
    cut = [cell for answers in every for cell in answers.cells]
    (header, labels), (troubles, troubles_of) = columns(cut), counts(cut)
    entries = [entry for answers in every for entry in answers.as_json()]

    def number(value: float | None, digits: int = 2) -> str:
        return "–" if value is None else f"{value:.{digits}f}"

    rows = [
        [
            *labels(cell),
            f"{entry['samples']:,}",
            link(number(entry["same_answer"]), [cell], trait="same answer"),
            link(number(entry["right"]), [cell], answer="right"),
            number(entry["lines_left"], 1),
            count(entry["went_on"], [cell], trait="went on"),
            number(entry["area"]),
            *troubles_of([cell]),
        ]
        for cell, entry in zip(cut, entries, strict=True)
    ]
    figures = ["Replies", "Same", "Right", "Lines left", "Went on", "Area", *troubles]
    caption = "Answers asked for at once. Same is the share that equal the whole reply's."
    return [Table("early-answers", [*header, *figures], rows, caption, len(header))]
