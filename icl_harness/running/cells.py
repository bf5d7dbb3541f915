"""The cells that a spec names, and what messages call them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from icl_harness.errors import validating
from icl_harness.problems.cell import Cell, Setup, SharedOptions, digest
from icl_harness.problems.task import Task
from icl_harness.providers.base import Provider
from icl_harness.running.held_out import trained_revisions
from icl_harness.running.spec import RunSpec


def cells_of(
    spec: RunSpec, tasks: Mapping[str, Task], providers: Mapping[str, Provider]
) -> Iterator[Cell]:
    """Every combination that the spec names. One cell asks for rules, whatever the depths.

    Levels that would give the same prompt, as draws of no examples do, make one cell.
    """
    cells: dict[Cell, None] = {}
    for cell in _combinations(spec, tasks, providers):
        if cell.states_rules or cell.applies_own_rules:
            cells[cell.summarising()] = None
        if not cell.states_rules:
            unused = () if cell.applies_own_rules else ("hints", "traces")
            cells[cell.with_defaults(*unused, *cell.idle_settings)] = None
    return iter(cells)


def _combinations(
    spec: RunSpec, tasks: Mapping[str, Task], providers: Mapping[str, Provider]
) -> Iterator[Cell]:
    preferred = {k: v for p in providers.values() for k, v in p.preferred_options().items()}
    for task in tasks.values():
        for settings in settings_of(spec, task):
            model = settings["model"]
            provider = providers[model]
            with validating():
                yield Cell(
                    **preferred | settings,
                    temperature=spec.temperature,
                    **spec.call_options(model),
                    max_tokens=spec.max_tokens,
                    base_url=(spec.connection(model).base_url and provider.endpoint) or None,
                    revision=provider.revision,
                    held_out=trained_revisions(providers) if spec.held_out else None,
                )


def settings_of(spec: RunSpec, task: Task) -> Iterator[dict[str, Any]]:
    """Those that the spec gives for each cell of a task, but for how its model is called."""
    shared = spec.model_dump(include={*SharedOptions.model_fields}, exclude_none=True)
    if spec.strategy == task.strategy:  # to name a task's own is to name none
        del shared["strategy"]
    if task.inputs:
        shared["inputs"] = _digest_of_inputs(task, *spec.notation[:1])
    return (shared | levels for levels in spec.combinations(task))


def _digest_of_inputs(task: Task, notation: str | None = None) -> str:
    """Of their texts in the notation that the user's file has."""
    inputs, own, written = dict(task.inputs or {}), task.notation(), task.notation(notation)
    if written is not own:
        for depth, texts in inputs.items():
            inputs[depth] = [written.show(own.parse(text, task.sort)) for text in texts]
    return digest(list(inputs.items()))


def cell_name(cell: Cell, swept: Sequence[str] = ()) -> str:
    return " at ".join(filter(None, [cell.task, place_of(cell, swept)]))


def place_of(cell: Cell, swept: Sequence[str] = ()) -> str:
    """Its depth and size, and its levels of these settings. Draws of examples go together."""
    names = (name for name in ("depth", "size", *swept) if name != "example_seed")
    levels = {name.replace("_", " "): getattr(cell, name) for name in names}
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
