"""From a spec to a full plan. Planning calls nothing and writes nothing."""

import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from math import ceil

from icl_harness.errors import InputError
from icl_harness.problems.cell import STATING_RULES, Cell
from icl_harness.problems.examples import TooFewExamplesError
from icl_harness.problems.task import Task, load_task
from icl_harness.problems.templates import load_templates
from icl_harness.providers import create_provider
from icl_harness.providers.base import Provider
from icl_harness.running.cells import place_of
from icl_harness.running.conflicts import (
    given_rates,
    refuse_conflicts,
    refuse_oversized,
    unclear_settings,
)
from icl_harness.running.earlier_releases import keep_endpoint, stored_endpoints
from icl_harness.running.given_inputs import rows_left_out, with_inputs
from icl_harness.running.plan import NoProblemError, Plan
from icl_harness.running.run_folder import MANIFEST
from icl_harness.running.soundness import degeneracy, shorter_by_value, shows_trace
from icl_harness.running.spec import RunSpec


def empty_plan(
    spec: RunSpec, providers: Mapping[str, Provider] | None = None, loaded: Sequence[Task] = ()
) -> Plan:
    """A plan with no cell yet. `providers` stand in for models, and `loaded` for the tasks."""
    refuse_oversized(spec)
    if spec.fresh and spec.out and os.access(spec.out / MANIFEST, os.F_OK):
        raise InputError(
            f"--fresh needs a new folder, and {spec.out} holds a run: choose another --out, or "
            "leave out --fresh to resume that run"
        )
    tasks: dict[str, Task] = {}
    for task in loaded or map(load_task, spec.task):
        if tasks.setdefault(task.name, task) is not task:
            raise InputError(f"two different tasks are called {task.name}: rename one file")
    tasks = {name: with_inputs(task, spec) for name, task in tasks.items()}
    spec = spec.model_copy(update=_left_to_tasks(spec, list(tasks.values())))
    own, warnings = providers or {}, unclear_settings(spec)
    chosen = {
        model: own.get(model) or create_provider(model, spec.connection(model))
        for model in spec.model
    }
    for provider in chosen.values():
        keep_endpoint(provider, stored_endpoints(spec.out))
    refuse_conflicts(spec, chosen)
    plan = Plan(spec, tasks, load_templates(spec.prompts), chosen, rates=given_rates(spec, chosen))
    plan.warnings += warnings
    plan.warnings += (warning for task in tasks.values() for warning in rows_left_out(task))
    if spec.style == (STATING_RULES,) and (spec.depth or spec.size or spec.shape != "random"):
        plan.warn("--style rules shows shallow examples: it ignores depth, size and shape")
    return plan


def _left_to_tasks(spec: RunSpec, tasks: Sequence[Task]) -> dict[str, object]:
    settled: dict[str, object] = {}
    if len(styles := set(map(spec.styles_of, tasks))) == 1:
        settled["style"] = styles.pop()
    given = [len(calls) for task in tasks for calls in (task.inputs or {}).values()]
    if given and "problems" not in spec.model_fields_set:
        settled["problems"] = max(given)
    return settled


def make_plan(
    spec: RunSpec, providers: Mapping[str, Provider] | None = None, loaded: Sequence[Task] = ()
) -> Plan:
    return filled(empty_plan(spec, providers, loaded))


def filled(plan: Plan, progress: Callable[[int, int], None] = lambda done, total: None) -> Plan:
    """The plan, with all its cells and their problems."""
    spec, cells, drawn = plan.spec, list(plan.cells()), itertools.count(1)
    total = sum(map(plan.problems_of, cells))
    plan.progress = lambda: progress(next(drawn), total)
    for deepest in {cell.task: cell for cell in cells}.values():
        with suppress(TooFewExamplesError):
            plan.draw(deepest, 1)  # what is too large is refused before the rest is drawn
    skipped: dict[Cell, InputError] = {}
    for cell in cells:
        try:
            is_hopeless = plan.why_hopeless(cell, plan.draw(cell, 1))  # those are slow to draw
            plan.add(cell, 1 if is_hopeless else plan.problems_of(cell))
        except (NoProblemError, TooFewExamplesError) as error:
            may_skip = spec.swept or (spec.size and isinstance(error, NoProblemError))
            if not may_skip or cell.states_rules:
                raise
            skipped[cell] = error
            continue
        if cell.applies_own_rules:  # each problem gets rules of its own, and no more are paid for
            source = cell.summarising()
            needed = ceil(len(plan.problems[cell]) / len(plan.problems[source]))
            asked = spec.samples if STATING_RULES in spec.style else 0
            plan.samples[source] = max(needed, asked, plan.samples.get(source, 0))
    _note_skipped(plan, skipped)
    _note_unsound(plan)
    _leave_out_hopeless(plan)
    solving = (c for c in plan.problems if not c.states_rules and c.model != "reference")
    if spec.shots != (0,) and not spec.examples_as and len(set(map(plan.layout_of, solving))) > 1:
        plan.warn(
            "examples are quoted where a model thinks, and turns of the chat elsewhere: for the "
            "same prompts throughout, add --examples-as quoted"
        )
    return plan


def _note_skipped(plan: Plan, skipped: Mapping[Cell, InputError]) -> None:
    for task, cells in groupby(skipped, lambda cell: cell.task):
        first, *others = cells
        if not any(cell.task == task and not cell.states_rules for cell in plan.problems):
            raise skipped[first]
        places = "; ".join(dict.fromkeys(place_of(c, plan.spec.swept) for c in [first, *others]))
        if plan.spec.swept:
            why = ". In the first of these," if ";" in places else ", because"
            plan.warn(f"skipping {task} at {places}{why} {skipped[first]}")
        else:
            plan.warn(f"skipping what {task} has no problem of: {places}")


def _note_unsound(plan: Plan) -> None:
    found: dict[tuple[str, str], list[str]] = {}
    for cell in {(c.task, place_of(c), c.style): c for c in plan.problems}.values():
        if what := degeneracy(plan.tasks[cell.task], cell, plan.problems[cell]):
            found.setdefault((cell.task, what), []).append(place_of(cell))
    for (task, what), places in found.items():
        where = "; ".join(dict.fromkeys(places))
        plan.warn(
            f"most problems of {task} at {where} {what}, so a right answer there says "
            "little: --inputs, sampling.require or a Python task's `inputs` can give better ones"
        )
    for cell in {c.task: c for c in plan.problems if shows_trace(c)}.values():
        longest = max(plan.problems[cell], key=lambda p: p.reference_tokens, default=None)
        if advice := longest and shorter_by_value(plan.tasks[cell.task], cell, longest):
            plan.warn(advice)


def _leave_out_hopeless(plan: Plan) -> None:
    """Such a cell stays, with no sample, so that the folder's name does not depend on estimates."""
    for cell, problems in plan.problems.items():
        if hopeless := plan.why_hopeless(cell, problems):
            message = plan.leave_out(cell, hopeless)
            if not plan.requests:
                raise InputError(
                    ". Also, ".join([message, *(w for w in plan.warnings if "--strategy" in w)])
                )
            plan.warn(message)
