"""How often a step is false, given that the steps before it were true."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from icl_harness.results.coverage import with_steps
from icl_harness.results.estimates import interval
from icl_harness.results.horizon import Survival, survival, survival_as_json
from icl_harness.results.labels import Labelled


class Share(NamedTuple):
    events: int
    total: int
    low: float
    high: float

    @property
    def rate(self) -> float:
        return self.events / self.total


def share(samples: pd.DataFrame, events: pd.Series, chances: pd.Series) -> Share | None:
    """Replies to one problem are much alike, so for the interval they count as one reply."""
    count, total, has_chance = int(events.sum()), int(chances.sum()), chances > 0
    if not total:
        return None
    independent = chances[has_chance].groupby(samples["input"][has_chance]).mean().sum()
    return Share(count, total, *interval(count / total, round(independent)))


def false_steps(samples: pd.DataFrame) -> pd.Series:
    """Which step of each reply is its first false one, or NaN.

    A bare answer is no step. Nor is a line that was blamed by following a wrong answer back,
    since a true line like it would not have been counted.
    """
    is_step = samples["steps_checked"].gt(0) & samples["basis"].ne("inferred")
    return samples["error_step"].astype(float).where(is_step)


def steps_at_risk(samples: pd.DataFrame) -> pd.Series:
    """What follows a false step had no chance to be the first."""
    return false_steps(samples).fillna(samples["steps_checked"].astype(float))


def stopped_early(samples: pd.DataFrame) -> pd.Series:
    """Replies that end with no false step and no answer, so that quitting shows."""
    is_scored = samples["status"] == "scored"
    return is_scored & false_steps(samples).isna() & samples["answer"].isna()


def true_steps(samples: pd.DataFrame) -> pd.Series:
    """How many each reply has before its first false one, or its end."""
    return (steps_at_risk(samples) - false_steps(samples).notna()).astype(int)


def error_rate(samples: pd.DataFrame, first: int = 1, last: float = float("inf")) -> Share | None:
    """First false steps, out of the steps from `first` to `last` that had only true ones before."""
    chances = (steps_at_risk(samples).clip(upper=last) - first + 1).clip(lower=0)
    return share(samples, false_steps(samples).between(first, last), chances)


def hidden_errors(samples: pd.DataFrame) -> Share | None:
    """Replies with a false step, out of those that show steps and have the right answer."""
    right = samples["answer_correct"].astype(bool) & (samples["steps_checked"] > 0)
    return share(samples, right & false_steps(samples).notna(), right.astype(int))


def survival_of(samples: pd.DataFrame) -> Survival | None:
    return survival(samples["input"], steps_at_risk(samples), false_steps(samples).notna())


def step_measures(cells: Sequence[Labelled]) -> list[dict[str, Any]]:
    """For `report --json`: an entry for each cell of traces."""

    def as_json(found: Share | None) -> dict[str, Any] | None:
        if found is None:
            return None
        events, total, *bounds = found
        return {"events": events, "total": total, "rate": found.rate, "interval": bounds}

    return [
        {name: cell.summary[name] for name in ("task", "model", "depth", "run", "cell")}
        | {
            "replies": len(cell.samples),
            "replies_with_steps": with_steps(cell.samples).read,
            "error_per_step": as_json(error_rate(cell.samples)),
            "hidden_errors": as_json(hidden_errors(cell.samples)),
            "first_error_at": Counter(map(int, sorted(false_steps(cell.samples).dropna()))),
            "stopped_early": int(stopped_early(cell.samples).sum()),
            "fresh_errors": int(cell.samples["fresh_errors"].sum()),
            "inherited_errors": int(cell.samples["inherited_errors"].sum()),
        }
        | survival_as_json(survival_of(cell.samples))
        for cell in cells
        if cell.shows_steps and cell.is_ordinary
    ]
