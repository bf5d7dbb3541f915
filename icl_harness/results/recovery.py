"""What became of planted faults, beside what became of their clean twins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from icl_harness.results.continuations import OUTCOMES
from icl_harness.results.estimates import difference_interval
from icl_harness.results.labels import Labelled, grouped
from icl_harness.results.prefixed import intervention_of, shared_keys, with_prefixes


class Difference(NamedTuple):
    """A mean over problems, with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Recovery:
    """Of one cell of planted faults, or of several that are pooled."""

    planted: Sequence[Labelled]
    twins: Sequence[Labelled]

    @cached_property
    def replies(self) -> pd.DataFrame:
        return with_prefixes(self.planted)

    @cached_property
    def clean(self) -> pd.DataFrame:
        return with_prefixes(self.twins)

    @property
    def outcomes(self) -> dict[str, int]:
        return outcomes_of(self.replies)

    @property
    def went_back(self) -> int:
        """Recoveries that showed a true term before their answer."""
        return int(self.replies["went_back"].sum())

    @property
    def loss(self) -> Difference | None:
        """Of accuracy: the twin's, less that after the fault."""
        return self._more_after_fault(lambda rows: ~rows["answer_correct"].astype(bool))

    @property
    def more_fresh_errors(self) -> Difference | None:
        """The share of replies with an error of their own, less that of the twins."""
        return self._more_after_fault(has_fresh_error)

    @property
    def extra_tokens(self) -> float | None:
        """For each reply. None where the model counts no tokens."""
        totals = [
            (sum(c.summary["tokens"]["output"] for c in cells), sum(len(c.samples) for c in cells))
            for cells in (self.planted, self.twins)
        ]
        after_fault, clean = (tokens / max(replies, 1) for tokens, replies in totals)
        return after_fault - clean if after_fault and clean else None

    def _more_after_fault(self, event: Callable[[pd.DataFrame], pd.Series]) -> Difference | None:
        """Paired by problem and place. A problem counts once, however many places it has."""
        after_fault, clean = (
            event(rows).groupby([rows["input"], rows["asked"]]).mean()
            for rows in (self.replies, self.clean)
        )
        differences = (after_fault - clean).dropna().groupby(level=0).mean().tolist()
        if not differences:
            return None
        return Difference(round(fmean(differences), 10) + 0.0, *difference_interval(differences))

    def as_json(self) -> dict[str, Any]:
        replies, clean, loss, fresh = self.replies, self.clean, self.loss, self.more_fresh_errors
        return shared_keys(self.planted[0]) | {
            "twin": self.twins[0].summary["cell"],
            "outcomes": self.outcomes,
            "by_kind": {kind: outcomes_of(own) for kind, own in replies.groupby("fault")},
            "went_back": self.went_back,
            "clean": {"right": int(clean["answer_correct"].sum()), "total": len(clean)},
            "loss": loss and loss.mean,
            "interval": loss and loss[1:],
            "fresh_errors": {
                "planted": int(has_fresh_error(replies).sum()),
                "clean": int(has_fresh_error(clean).sum()),
                "difference": fresh and fresh.mean,
                "interval": fresh and fresh[1:],
                "per_step": {"planted": _per_step(replies), "clean": _per_step(clean)},
            },
            "extra_tokens": self.extra_tokens,
        }


def has_fresh_error(rows: pd.DataFrame) -> pd.Series:
    return rows["fresh_errors"] > 0


def _per_step(rows: pd.DataFrame) -> float | None:
    """A fault can leave fewer steps to go wrong in."""
    steps = int(rows["steps_checked"].sum())
    return int(rows["fresh_errors"].sum()) / steps if steps else None


def outcomes_of(replies: pd.DataFrame) -> dict[str, int]:
    return {outcome: int(replies["outcome"].eq(outcome).sum()) for outcome in OUTCOMES}


def recoveries(cells: Sequence[Labelled]) -> list[Recovery]:
    """One for each cell of planted faults."""

    def pair(cell: Labelled) -> tuple[str, str]:
        ignored = {"intervention": {"is_twin"}}
        return cell.summary["run"], cell.cell.model_dump_json(exclude=ignored)

    planting = [c for c in cells if c.cell.intervention and c.cell.intervention.plant]
    planting.sort(key=lambda cell: intervention_of(cell).is_twin)
    return [Recovery([planted], [twin]) for planted, twin in grouped(planting, pair).values()]


def pooled(parts: Sequence[Recovery]) -> Recovery:
    return Recovery([c for p in parts for c in p.planted], [c for p in parts for c in p.twins])
