"""What each sample can be found by, and which of a large run's samples a page holds."""

import zlib
from collections.abc import Sequence
from itertools import chain

import pandas as pd

from icl_harness.reporting.links import NO_ERROR, TRAITS
from icl_harness.results.labels import Labelled, runs_of
from icl_harness.results.steps import false_steps, true_steps

MOST_SAMPLES = 20_000
LEADING = 2_000  # so many are chosen one by one, and the others problem by problem
_ALIKE = ["place", "kind", "verdict", "traits"]
FILTERED_BY = [*_ALIKE, "step", "true", "fault"]


def catalogue(cells: Sequence[Labelled]) -> pd.DataFrame:
    """A row for every sample. `place` is its cell's, and `traits` has a bit for each of TRAITS."""
    every = {str(r.run.path): dict(list(r.samples.groupby("cell"))) for r in runs_of(cells)}
    found = ((every[c.summary["run"]].get(c.summary["cell"]), c) for c in cells)
    own = [_described(rows, c, place) for place, (rows, c) in enumerate(found) if rows is not None]
    return pd.concat(own, ignore_index=True) if own else pd.DataFrame()


def _described(rows: pd.DataFrame, cell: Labelled, place: int) -> pd.DataFrame:
    kind = rows["error"]
    if cell.states_rules:
        kind = "rules " + rows["grade"].astype(str)
    elif cell.cell.intervention:  # it has no first error of its own
        kind = rows["outcome"].astype(object).fillna("continued")
    traits = (
        has(rows).astype(bool).astype(int) * 2**bit for bit, has in enumerate(TRAITS.values())
    )
    problems = cell.results.run.problems[cell.summary["cell"]]
    faults = {index: own.prefix.fault for index, own in problems.items() if own.prefix}
    is_scored = rows["status"] == "scored"
    telling = {(e.sample.problem.index, e.sample.index) for e in cell.examples.all()}
    return rows[["problem", "sample", "identity", "own_rules", "judged"]].assign(
        place=place,
        series=cell.series,
        asked=f"{cell.task}/{cell.style}",
        kind=kind.astype(object).fillna(NO_ERROR).where(is_scored, rows["status"]),
        verdict=rows["answer_correct"].map({True: "right", False: "wrong"}).fillna(""),
        traits=sum(traits) * is_scored,  # every count of a trait is of scored replies
        step=false_steps(rows).fillna(0).astype(int),
        true=true_steps(rows),
        fault=[faults.get(problem) or "" for problem in rows["problem"]],
        is_example=[key in telling for key in zip(rows["problem"], rows["sample"], strict=True)],
    )


def most_wanted(samples: pd.DataFrame) -> pd.DataFrame:
    """From each cell and kind in turn, so that a rare kind is there, and the findings' examples.

    Each is followed by the other models' replies to its problem. The order of arrival is no factor.
    """
    lots = {
        text: zlib.crc32(text.encode(errors="replace")) for text in samples["identity"].unique()
    }
    drawn = samples.assign(lot=samples["identity"].map(lots), is_plain=~samples["is_example"])
    drawn = drawn.sort_values(["is_plain", "sample", "lot", "place", "problem"])
    # Within a kind, the steps take turns too.
    for alike in ([*_ALIKE, "step"], _ALIKE):
        drawn = drawn.assign(turn=drawn.groupby(alike).cumcount())
        drawn = drawn.sort_values(["is_plain", "turn"], kind="stable")
    problem = ["asked", "identity"]
    firsts = drawn.drop_duplicates([*problem, "series"])
    partners = firsts.groupby(problem).groups
    leading = drawn[:LEADING]
    is_first = (leading["turn"] == 0) | leading["is_example"]
    later = (
        (row, *partners[asked, text]) for row, asked, text in leading[problem].itertuples(name=None)
    )
    order = dict.fromkeys(chain(leading.index[is_first], chain.from_iterable(later)))
    chosen = list(order)[:LEADING]
    # The replies to one problem are much alike, so side by side they compress far better.
    others = drawn.drop(chosen).sort_values(["lot", "asked", "place", "problem", "sample"])
    return samples.loc[[*chosen, *others.index[:MOST_SAMPLES]][:MOST_SAMPLES]]
