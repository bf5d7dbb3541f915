"""Planning `intervene`. Its plans differ from a run's only in their cells and their questions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from icl_harness.problems.task import Task
from icl_harness.providers.base import Provider
from icl_harness.running.config import read_spec
from icl_harness.running.interventions.early_answers import EarlyAnswerPlan
from icl_harness.running.interventions.planted import PlantedPlan
from icl_harness.running.interventions.spec import InterventionSpec
from icl_harness.running.plan import Plan
from icl_harness.running.planning import empty_plan
from icl_harness.running.run_folder import RunFolder


def empty_intervention(
    flags: dict[str, Any],
    source: Path | None = None,
    config: Path | None = None,
    providers: Mapping[str, Provider] | None = None,
    loaded: Sequence[Task] = (),
) -> Plan:
    """`source` is the run whose replies are cut. With none, faults are planted."""
    if source is None:
        return PlantedPlan.of(
            empty_plan(read_spec(config, flags, InterventionSpec), providers, loaded)
        )
    return EarlyAnswerPlan.cutting(RunFolder(source), flags, config, providers or {})
