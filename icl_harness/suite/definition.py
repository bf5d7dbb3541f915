"""The suite. Scores are published under its name, so any change to what it asks needs a new one.

A test pins the hash of every prompt. Each task's problems and right replies grow linearly with
depth, which rules out the styles `trace` and `calls`: one repeats the term, and the other indents.
"""

from collections.abc import Mapping
from typing import Any

from icl_harness.errors import InputError, validating
from icl_harness.problems.cell import SUITE_SEED, Cell
from icl_harness.providers.base import Provider
from icl_harness.providers.models import traits_of
from icl_harness.running.plan import Plan
from icl_harness.running.planning import empty_plan
from icl_harness.running.run_folder import Suite
from icl_harness.running.spec import RunSpec

# Where a task takes `values`, they lie outside its default ones. A seed alone would not keep the
# few shallow problems out of an export. `succ` is absent because it has few at every depth.
_ROWS: list[dict[str, Any]] = [
    {"task": "reverse", "style": "direct", "values": "1000..9999"},
    {"task": "inorder", "style": "direct", "values": "1000..9999"},
    {"task": "arithmetic", "style": "direct", "values": "11..99"},
    {"task": "random:11:calls=1", "style": "direct", "values": "1000..9999"},
    {"task": "random:13", "style": "direct", "values": "1000..9999", "shape": "left"},
    {"task": "bst-insert", "style": "direct"},
    {"task": "gcd", "style": "direct"},
    {"task": "checksum", "style": "states"},
]
SUITE = Suite(
    name="recursion-v1",
    tasks=tuple(row["task"] for row in _ROWS),
    depths=(1, 3, 7, 15, 31, 63, 127),
    problems=8,
)
_FIXED = {
    "task": SUITE.tasks,
    "style": tuple(row["style"] for row in _ROWS),
    "depth": SUITE.depths,
    "problems": SUITE.problems,
    "samples": 1,
    "seed": SUITE_SEED,
    "examples_as": "quoted",  # the one layout that suits every model, whether it thinks or not
}
# What a user may set beside the models: how they are asked. All else is the suite's.
OPEN_SETTINGS = (
    *("effort", "temperature", "param", "max_tokens"),
    *("base_url", "api_key_env", "header", "route", "rpm", "tpm", "concurrency", "timeout"),
    *("device", "budget", "price", "batch", "out", "fresh"),
)


def suite_plan(flags: Mapping[str, Any], providers: Mapping[str, Provider] | None = None) -> Plan:
    """A plan that lists the suite's cells for each model, and has drawn none of them yet."""
    with validating(as_flags=providers is None):
        spec = RunSpec.model_validate({**flags, **_FIXED})
    for model in (model for model in spec.model if model.startswith("checkpoint/")):
        raise InputError(
            f"{model} was trained on one task, and a score needs {len(SUITE.tasks)}: test it with "
            "`icl-harness run` or `icl-harness frontier`"
        )
    plan = empty_plan(spec, providers)
    plan.rows = [
        row | {"model": cell.model, "effort": cell.effort or (), "temperature": _temperature(cell)}
        for cell in plan.cells()
        if (cell.task, cell.style, cell.depth) == (SUITE.tasks[0], spec.style[0], SUITE.depths[0])
        for row in _ROWS
    ]
    return plan


def _temperature(cell: Cell) -> float | None:
    """0 wherever that works. Most models that think refuse a temperature, and others loop at 0."""
    traits = traits_of(cell.model.partition("/")[2] or cell.model)
    takes_none = traits.thinks(cell) or traits.ignores_sampling or traits.maker == "anthropic"
    return 0.0 if cell.temperature is None and not takes_none else cell.temperature
