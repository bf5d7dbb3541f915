"""What the tables and figures of both sorts of intervention share."""

from collections.abc import Callable, Sequence

from icl_harness.pages.text import percent
from icl_harness.results.labels import Labelled, heading, label_names
from icl_harness.results.prefixed import intervention_of, mean_of, with_prefixes

_TROUBLES = {
    "failed": "Failed calls",
    "unchecked": "Unchecked",
    "truncated": "Cut off",
    "lines_unread": "Lines unread",
}
_GIVEN_AS = {"assistant": "its own turn", "user": "a quotation"}


def subject(cell: Labelled) -> str:
    """Cells with the same one may be pooled. A model's own turn and a quotation never are."""
    model, way = cell.series_over("intervention"), intervention_of(cell).prefix_as
    return f"{model}, {cell.task}, {cell.style}, given as {_GIVEN_AS[way]}"


def columns(cells: Sequence[Labelled]) -> tuple[list[str], Callable[[Labelled], list[str]]]:
    """The headings that name these cells, and a cell's text under them."""
    names = [name for name in label_names(cells) if name != "intervention"]
    has_plant = intervention_of(cells[0]).plant is not None

    def labels(cell: Labelled) -> list[str]:
        asked = intervention_of(cell)
        own = [_GIVEN_AS[asked.prefix_as], *[str(asked.plant)] * has_plant, percent(asked.at)]
        # A cut falls between two lines, and a fault needs a line that can take it.
        given = mean_of(with_prefixes([cell])["share"])
        return [*map(cell.label, names), *own, "–" if given is None else percent(given)]

    return [
        *map(heading, names),
        "Given as",
        *["Fault"] * has_plant,
        "Share asked",
        "Share given",
    ], labels


def counts(
    cells: Sequence[Labelled],
) -> tuple[list[str], Callable[[Sequence[Labelled]], list[str]]]:
    """The same for the counts that belong beside every figure, where any is above 0."""
    names = [name for name in _TROUBLES if any(cell.summary[name] for cell in cells)]
    return [_TROUBLES[name] for name in names], lambda own: [
        f"{sum(cell.summary[name] for cell in own):,}" for name in names
    ]
