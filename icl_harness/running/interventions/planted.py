"""The plan of planted faults: for each cell of a run, each place and kind, and its clean twin."""

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random

from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError, LimitError
from icl_harness.problems.cell import Cell
from icl_harness.problems.planting import ANY, KINDS, plant
from icl_harness.problems.prefixes import GO_ON, with_prefix
from icl_harness.problems.questions import Question
from icl_harness.problems.templates import Renderer
from icl_harness.running.interventions.spec import InterventionSpec
from icl_harness.running.plan import Plan

_SHARES = (0.25, 0.5, 0.75)
_MISSES_IN_A_ROW = 30


class PlantedPlan(Plan):
    spec: InterventionSpec

    def template_names(self) -> list[str]:
        return [*super().template_names(), GO_ON]

    def cells(self) -> Iterator[Cell]:
        spec, bases, is_empty = self.spec, list(super().cells()), True
        styles = [name for name, style in STYLES.items() if style.faults]
        if any(cell.style not in styles for cell in bases) or "own" in spec.rules:
            raise InputError(
                f"faults are planted in a reference trace: use --style {' or '.join(styles)}, "
                "with the rules shown or hidden"
            )
        for base in bases:
            ways = spec.prefixes_for(self.providers[base.model])
            for kind, at, way in product(spec.plant or [ANY], spec.at or _SHARES, ways):
                pair = [_intervened(base, at, way, kind, is_twin) for is_twin in (False, True)]
                # A depth that has no problem at all is left for the plan to speak of.
                if self._has_questions(pair[0]) or not self._has_questions(base):
                    is_empty = False
                    yield from pair
                else:
                    self.warn(f"skipping {_name(pair[0])}: no line near there can take it")
        if is_empty:
            raise InputError(f"no line can take {_name(pair[0])}: {self._advice(pair[0])}")

    def questions(self, cell: Cell, summaries: Sequence[str] | None = None) -> Iterator[Question]:
        """Those that can take the fault. A twin passes over the same ones."""
        if (asked := cell.intervention) is None:
            yield from super().questions(cell)
            return
        task, style, renderer = self.tasks[cell.task], STYLES[cell.style], Renderer(self.templates)
        notation, misses = task.notation_for(cell), 0
        for question in super().questions(cell):
            problem = task.read_term(question.input, notation)
            random = Random(f"{cell.seed}/faults/{asked.at}/{question.input}")
            if pair := plant(problem, notation, style, asked.at, asked.plant or ANY, random):
                if misses:
                    self.warn(f"problems of {cell.task} that cannot take a fault are passed over")
                misses, prefix = 0, pair.twin if asked.is_twin else pair.planted
                yield with_prefix(question, prefix, asked, renderer)
            elif (misses := misses + 1) == _MISSES_IN_A_ROW:
                return

    def _has_questions(self, cell: Cell) -> bool:
        try:
            return next(self.questions(cell), None) is not None
        except LimitError:
            return True  # drawing them says what is too large

    def _advice(self, cell: Cell) -> str:
        assert cell.intervention is not None
        at, way = cell.intervention.at, cell.intervention.prefix_as
        kinds = [kind for kind in KINDS if self._has_questions(_intervened(cell, at, way, kind))]
        other = "change --at, or raise --depth"
        return f"give --plant one of {', '.join(kinds)}, or {other}" if kinds else other


def _intervened(cell: Cell, at: float, way: str, kind: str, is_twin: bool = False) -> Cell:
    asked = {"at": at, "prefix_as": way, "plant": kind, "is_twin": is_twin}
    return Cell.model_validate(cell.model_dump() | {"intervention": asked})


def _name(cell: Cell) -> str:
    assert cell.intervention is not None
    kind, depth = cell.intervention.plant, "" if cell.depth is None else f", depth {cell.depth}"
    return f"{'a fault' if kind == ANY else kind} at {cell.intervention.at:g} in {cell.task}{depth}"
