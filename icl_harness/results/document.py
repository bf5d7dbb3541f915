"""All that `report --json` prints."""

from collections.abc import Sequence
from typing import Any

from icl_harness.results.breaking import breaking_points
from icl_harness.results.depth_and_length import depth_and_length
from icl_harness.results.early_answers import early_answers
from icl_harness.results.effects import studies_of
from icl_harness.results.labels import Labelled
from icl_harness.results.metrics import Results
from icl_harness.results.paired import compare
from icl_harness.results.ranking import scores_as_json
from icl_harness.results.recovery import recoveries
from icl_harness.results.steps import step_measures
from icl_harness.results.suite_scores import scores_of


def as_document(results: Sequence[Results], cells: Sequence[Labelled]) -> dict[str, Any]:
    return {
        "cells": [cell for run in results for cell in run.cells],
        **scores_as_json(scores_of(results)),
        "breaking_points": breaking_points(cells),
        "steps": step_measures([draw for cell in cells for draw in cell.each_draw]),
        "paired": [comparison.as_json() for comparison in compare(cells)],
        "sweeps": [study.as_json() for study in studies_of(cells)],
        "depth_and_length": [fit.as_json() for fit in depth_and_length(cells)],
        "interventions": [
            *(recovery.as_json() for recovery in recoveries(cells)),
            *(entry for curve in early_answers(cells) for entry in curve.as_json()),
        ],
        "readers": [entry for run in results for entry in run.transcription.readers],
        "audit": [entry for run in results for entry in run.audit],
        "agreement": [pair for run in results for pair in run.agreement],
    }
