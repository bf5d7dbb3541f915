"""Running an experiment from a program, and reading its results."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal, TypeVar

import pandas as pd

from icl_harness.api.providers import ModelFunction, OwnProvider, Provider
from icl_harness.api.tasks import Task, as_tuple
from icl_harness.errors import InputError, validating
from icl_harness.problems import task as tasks
from icl_harness.problems.trust import trusting
from icl_harness.providers.base import ProviderError
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Reply
from icl_harness.results import metrics
from icl_harness.results.scoring import Scored
from icl_harness.running.budget import BudgetReached
from icl_harness.running.interventions import empty_intervention
from icl_harness.running.plan import Plan
from icl_harness.running.planning import filled, make_plan
from icl_harness.running.runner import Observer, execute
from icl_harness.running.spec import RunSpec

T = TypeVar("T")
OneTask = str | Path | Task | Callable[..., Any]
Tasks = OneTask | Iterable[OneTask]
Depths = int | str | Iterable[int] | None
Model = str | Provider | ModelFunction

_log = logging.getLogger("icl_harness")
_LABELS = ["run", "cell", "task", "model", "style", "depth", "effort"]
_SAMPLE_COLUMNS = {
    **dict.fromkeys(["problem", "sample"], "Int64"),
    **dict.fromkeys(["input", "reply", "status", "answer"], "object"),
    **dict.fromkeys(["answer_correct", "trace_valid", "trace_exact", "truncated"], "boolean"),
    **dict.fromkeys(["error", "basis"], "object"),
    "error_line": "Int64",
    "steps_checked": "Int64",
    **dict.fromkeys(["lines_unread", "lines_of_work"], "Int64"),
    "read_share": "Float64",
    **dict.fromkeys(["explanation", "grade"], "object"),
    "cost": "Float64",
    "thinking": "object",
    **dict.fromkeys(["thinking_claims", "thinking_false_claims", "thinking_lines_unread"], "Int64"),
    "thinking_lines_of_work": "Int64",
    **dict.fromkeys(["thinking_error", "thinking_basis"], "object"),
    **dict.fromkeys(["thinking_error_line", "thinking_answer_line"], "Int64"),
    "thinking_after_answer": "Float64",
    **dict.fromkeys(["thinking_corrected", "thinking_is_summary"], "boolean"),
}

_INTERVENTION_COLUMNS = {
    "at": "Float64",
    **dict.fromkeys(["plant", "prefix_as", "prefix", "fault", "outcome"], "object"),
    **dict.fromkeys(["is_twin", "went_back", "same_answer", "went_on"], "boolean"),
}


class Logger(Observer):
    def note(self, message: str) -> None:
        _log.info(message)

    def warn(self, message: str) -> None:
        _log.warning(message)


def run(task: Tasks, depth: Depths = None, *, model: Model | Iterable[Model], **flags: Any) -> Path:
    """Do what `icl-harness run` does with these flags, and give the run's folder.

    It also works where an event loop is running, as in a notebook.
    """
    return to_the_end(run_async(task, depth, model=model, **flags))


async def run_async(
    task: Tasks, depth: Depths = None, *, model: Model | Iterable[Model], **flags: Any
) -> Path:
    """`run`, on the caller's event loop: for an async model whose client belongs to that loop."""
    loaded = _loaded(task)
    settings, own = _settings(loaded, depth, model, flags)
    with validating():
        spec = RunSpec.model_validate(settings)
    return await _carry_out(make_plan(spec, own, loaded), own)


def intervene(
    task: Tasks | None = None,
    depth: Depths = None,
    *,
    model: Model | Iterable[Model] | None = None,
    from_run: str | Path | None = None,
    trust: bool = False,
    **flags: Any,
) -> Path:
    """Do what `icl-harness intervene` does with these flags, and give the run's folder."""
    if from_run is None and (task is None or model is None):
        raise InputError("give a task and a model to plant faults, or from_run to cut its replies")
    loaded = _loaded(task) if from_run is None else []
    settings, own = _settings(loaded or task, depth, model, flags)
    source = None if from_run is None else Path(from_run)
    with trusting(trust):
        plan = filled(empty_intervention(settings, source, None, own, loaded))
    return to_the_end(_carry_out(plan, own))


def _loaded(task: Tasks | None) -> list[tasks.Task]:
    return [(each if isinstance(each, Task) else Task(each))._task for each in as_tuple(task)]


def _settings(
    task: Any, depth: Depths, model: Model | Iterable[Model] | None, flags: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, OwnProvider]]:
    """Those that were given, and the user's own models by name."""
    models = [m if isinstance(m, str) else OwnProvider(m) for m in as_tuple(model)]
    own = {m.model: m for m in models if isinstance(m, OwnProvider)}
    if len(own) < sum(isinstance(m, OwnProvider) for m in models):
        raise InputError("two models of your own have the same name: rename one")
    named = {
        "task": [t.name if isinstance(t, Task | tasks.Task) else str(t) for t in as_tuple(task)],
        "depth": as_tuple(depth),
        "model": [m if isinstance(m, str) else m.model for m in models],
    }
    given = {"task": task, "depth": depth, "model": model} | flags
    return {name: named.get(name, v) for name, v in given.items() if v is not None}, own


def to_the_end(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        is_nested = False
    else:
        is_nested = True
    return _in_another_thread(work) if is_nested else asyncio.run(work)


async def _carry_out(plan: Plan, own: dict[str, OwnProvider]) -> Path:
    if own and plan.spec.out is None:
        # Nothing tells us whether the code or the weights behind a name have changed.
        plan.spec = plan.spec.model_copy(update={"out": Path(f"{plan.folder}-{token_hex(4)}")})
    try:
        ending = await execute(plan, Logger())
    except asyncio.CancelledError:
        _log.warning("Interrupted. Finished replies are in %s", plan.folder)
        raise
    fault = ending.stopped_by or ("every call failed" if ending.missing == plan.requests else None)
    if fault is not None and not isinstance(fault, BudgetReached):
        cause = next((p.first_error for p in own.values() if p.first_error), None)
        raise ProviderError(f"{fault}. The run is in {plan.folder}") from cause
    if ending.missing:
        why = ending.stopped_by or "their calls failed"
        _log.warning("%d samples are missing in %s, because %s", ending.missing, plan.folder, why)
    return plan.folder


def _in_another_thread(work: Coroutine[Any, Any, T]) -> T:
    """A thread has one loop at most. An interruption here cancels the work there."""
    started: Future[asyncio.Task[Any] | None] = Future()

    async def announced() -> T:
        started.set_result(asyncio.current_task())
        return await work

    with ThreadPoolExecutor(1) as threads:
        finished = threads.submit(asyncio.run, announced())
        try:
            return finished.result()
        finally:
            if not finished.done() and (task := started.result()):
                task.get_loop().call_soon_threadsafe(task.cancel)


def load_results(
    *runs: str | Path, per: Literal["sample", "cell"] = "sample", trust: bool = False
) -> pd.DataFrame:
    """Score stored runs: a row for each sample, or for each cell as `report --json` has it.

    `trust` is `--trust`: it lets the Python in someone else's run be run.
    """
    with trusting(trust):
        return _table(runs, per)


def _table(runs: Sequence[str | Path], per: str) -> pd.DataFrame:
    if per not in ("sample", "cell") or not runs:
        raise InputError('give one or more run folders, and per="sample" or per="cell"')
    if per == "cell":
        table = pd.json_normalize([c for run in runs for c in metrics.load_results(run).cells])
        # A kind that a cell never showed is 0 there: as a gap, it would be left out of a mean.
        kinds = [name for name in table.columns if name.startswith("errors.")]
        table[kinds] = table[kinds].fillna(0)
        if slips := [name for name in table.columns if name.startswith("thinking.errors.")]:
            table[slips] = table[slips].fillna(0)[table["thinking.replies"].notna()]
        return table.astype(dict.fromkeys(["depth", "size", *kinds, *slips], "Int64"))
    rows = [row for run in runs for row in _sample_rows(run)]
    # Nullable types keep a failed call out of every mean.
    columns = _SAMPLE_COLUMNS | (_INTERVENTION_COLUMNS if any("at" in row for row in rows) else {})
    if any("row_id" in row for row in rows):
        columns["row_id"] = "object"
    return pd.DataFrame(rows, columns=[*_LABELS, *columns]).astype(columns | {"depth": "Int64"})


def _sample_rows(run: str | Path) -> list[dict[str, Any]]:
    texts: list[dict[str, Any]] = []

    def keep_texts(scored: Scored) -> None:
        outcome = scored.sample.outcome
        if not isinstance(outcome, Reply):
            texts.append({"explanation": outcome.error})
        else:
            thinking = parts_of(outcome).thinking or None
            texts.append(
                {"reply": outcome.text, "thinking": thinking, "explanation": scored.explanation}
            )
        if scored.sample.row_id is not None:
            texts[-1]["row_id"] = scored.sample.row_id
        if (asked := scored.sample.cell.intervention) and (prefix := scored.sample.problem.prefix):
            texts[-1] |= asked.model_dump() | {"prefix": prefix.text, "fault": prefix.fault}

    results = metrics.load_results(run, keep_texts)
    labels = {cell["cell"]: {name: cell[name] for name in _LABELS} for cell in results.cells}
    lines, unread = results.samples["lines_of_work"], results.samples["lines_unread"]
    read = 1 - unread / lines.where(lines > 0)
    rows: list[Any] = results.samples.assign(read_share=read).to_dict("records")
    order = list(labels)
    joined = [labels[row["cell"]] | text | row for row, text in zip(rows, texts, strict=True)]
    return sorted(joined, key=lambda row: (order.index(row["cell"]), row["problem"], row["sample"]))
