"""What the results of both sorts of intervention share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from icl_harness.problems.cell import Intervention
from icl_harness.records import Problem
from icl_harness.results.labels import Labelled

_OF_THE_CELL = ("task", "model", "style", "depth", "size", "effort", "run", "cell")
_COUNTS = ("problems", "samples", "failed", "missing", "unchecked", "truncated", "lines_unread")


def intervention_of(cell: Labelled) -> Intervention:
    assert cell.cell.intervention is not None
    return cell.cell.intervention


def with_prefixes(cells: Sequence[Labelled]) -> pd.DataFrame:
    """The cells' replies, each with what it was given."""
    return pd.concat(map(_with_prefixes, cells), ignore_index=True)


class _Given(NamedTuple):
    problem: int
    fault: str | None
    original: int | None  # which of the problem's replies was cut
    share: float
    lines_left: int
    is_thinking: bool
    was_right: bool  # the answer of the whole reply


def _given(problem: Problem) -> _Given:
    prefix = problem.prefix
    assert prefix is not None
    share = prefix.lines / (prefix.lines + prefix.lines_left)
    place = (share, prefix.lines_left, prefix.is_thinking)
    return _Given(
        problem.index, prefix.fault, prefix.sample, *place, problem.answer in prefix.leads_to
    )


def _with_prefixes(cell: Labelled) -> pd.DataFrame:
    problems, asked = cell.results.run.problems[cell.summary["cell"]], intervention_of(cell)
    given = pd.DataFrame(map(_given, problems.values()), columns=_Given._fields)
    return cell.samples.merge(given, on="problem").assign(asked=f"{asked.plant} at {asked.at}")


def shared_keys(cell: Labelled) -> dict[str, Any]:
    """Of an entry of `interventions`."""
    rows = _with_prefixes(cell)
    return (
        {name: cell.summary[name] for name in _OF_THE_CELL}
        | intervention_of(cell).model_dump(include={"at", "plant", "prefix_as"})
        | {name: cell.summary[name] for name in _COUNTS}
        | {"share_given": mean_of(rows["share"]), "lines_left": mean_of(rows["lines_left"])}
    )


def mean_of(column: pd.Series) -> float | None:
    return round(float(column.mean()), 10) if len(column) else None
