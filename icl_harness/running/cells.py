"""The cells that a spec names, and what messages call them."""

from collections.abc import Iterator, Mapping
from itertools import chain, product
from typing import Any

from icl_harness.errors import validating
from icl_harness.problems.cell import Cell, PromptOptions, Setup, digest
from icl_harness.problems.task import Task
from icl_harness.providers.base import Provider
from icl_harness.running.held_out import trained_revisions
from icl_harness.running.spec import RunSpec


def cells_of(
    spec: RunSpec, tasks: Mapping[str, Task], providers: Mapping[str, Provider]
) -> Iterator[Cell]:
    """Every combination that the spec names. One cell asks for rules, whatever the depths."""
    cells: dict[Cell, None] = {}
    for cell in _combinations(spec, tasks, providers):
        if cell.states_rules or cell.applies_own_rules:
            cells[cell.summarising()] = None
        if not cell.states_rules:
            unused = set() if cell.applies_own_rules else {"hints", "traces"}
            cells[Cell(**cell.model_dump(exclude=unused))] = None
    return iter(cells)


def _combinations(
    spec: RunSpec, tasks: Mapping[str, Task], providers: Mapping[str, Provider]
) -> Iterator[Cell]:
    preferred = {k: v for p in providers.values() for k, v in p.preferred_options().items()}
    given = {name: getattr(spec, name) for name in PromptOptions.model_fields}
    options = preferred | {name: value for name, value in given.items() if value is not None}
    shared = (spec.size or [None], providers, spec.effort or [None])
    own = {name: options | options_of(task, spec) for name, task in tasks.items()}
    combinations = chain.from_iterable(
        product([name], spec.styles_of(task), spec.depths_of(task), *shared)
        for name, task in tasks.items()
    )
    for task, style, depth, size, model, effort in combinations:
        provider = providers[model]
        with validating():
            yield Cell(
                **own[task],
                task=task,
                style=style,
                depth=depth,
                size=size,
                model=model,
                effort=effort,
                temperature=spec.temperature,
                **spec.call_options(model),
                max_tokens=spec.max_tokens,
                base_url=(spec.connection(model).base_url and provider.endpoint) or None,
                revision=provider.revision,
                held_out=trained_revisions(providers) if spec.held_out else None,
            )


def options_of(task: Task, spec: RunSpec) -> dict[str, Any]:
    """To name a task's own strategy is to name none, so it makes no other cell."""
    strategy = None if spec.strategy == task.strategy else spec.strategy
    return {"strategy": strategy, "inputs": task.inputs and digest(list(task.inputs.items()))}


def cell_name(cell: Cell) -> str:
    return " at ".join(filter(None, [cell.task, place_of(cell)]))


def place_of(cell: Cell) -> str:
    levels = {"depth": cell.depth, "size": cell.size}
    return ", ".join(f"{name} {level}" for name, level in levels.items() if level is not None)


def levels_of(task: Task, setup: Setup) -> str:
    size = setup.size and f"{setup.size} ({task.settings.sampling.size})"
    levels = {"depth": setup.depth, "size": size}
    where = " and ".join(f"{name} {level}" for name, level in levels.items() if level is not None)
    return where or "this kind"


def why_no_problem(task: Task, setup: Setup, kind: str = "problem") -> str:
    where = levels_of(task, setup)
    if not task.has_rules:
        sampler = task.sampler(setup.values)
        least = next(map(sampler.depth_of, sampler.smallest("")), 0)
        fix = f"raise --depth to {least}" if least > (setup.depth or 0) else "lower --depth"
        return (
            f"no input that was drawn for {setup.task} has {where}: {fix}, give "
            "--inputs FILE, or let `def inputs(rng, size)` make inputs that go deeper with size"
        )
    if require := task.settings.sampling.require:
        return (
            f"no input that was drawn for {setup.task} at {where} satisfies `{require}`: "
            "lower --depth, narrow --values or give --inputs FILE"
        )
    return (
        f"{setup.task} has no {kind} of {where}, with shape {setup.shape}, that is not "
        "among its examples: change --depth, --size, --shape or --shots"
    )
