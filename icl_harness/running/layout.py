"""How a cell's worked examples are laid out, where `--examples-as` does not say."""

from collections.abc import Mapping

from icl_harness.problems.cell import Cell, ExamplesAs
from icl_harness.problems.templates import QUOTED, TURNS, is_bundled
from icl_harness.providers.models import traits_of


def is_left_open(cell: Cell) -> bool:
    return cell.examples_as is None and not (cell.states_rules or cell.applies_own_rules)


def layout_for(cell: Cell, templates: Mapping[str, str]) -> ExamplesAs:
    """A model that sees itself answer without thinking, turn after turn, stops thinking."""
    if not is_left_open(cell):
        return cell.examples_as or "turns"
    if is_bundled(QUOTED, templates) and not is_bundled(TURNS, templates):
        return "turns"  # the user's own layout is never passed over
    name = cell.model.partition("/")[2] or cell.model
    return "quoted" if traits_of(name).thinks(cell) else "turns"
