"""A run as the terminal sees it: progress, then the results, then why it stopped."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path

from typer import Exit

from icl_harness.cli.console import say
from icl_harness.cli.dry_run import describe
from icl_harness.cli.interruption import until_interrupted
from icl_harness.cli.options import Flags
from icl_harness.cli.progress import ProgressBar, drawing
from icl_harness.cli.ray_options import ray_address
from icl_harness.cli.reading import foresee_reading, read_replies
from icl_harness.results.to_read import replies_to_read
from icl_harness.running.budget import BudgetReached
from icl_harness.running.cluster import on_cluster
from icl_harness.running.plan import Plan
from icl_harness.running.planning import filled
from icl_harness.running.run_folder import RunFolder
from icl_harness.running.runner import execute
from icl_harness.running.transcripts.asking import ReaderPlan
from icl_harness.running.transcripts.store import TranscriptStore

_MANY_REQUESTS = 10_000


def show_results(folder: Path, is_full: bool = False) -> None:
    # A run that stops at once never loads pandas.
    from icl_harness.cli.results import show_run, warn
    from icl_harness.cli.summary import show_or_summarise
    from icl_harness.results.labels import label_cells
    from icl_harness.results.metrics import load_results

    cells = label_cells([load_results(folder)])
    if show_or_summarise(cells, partial(show_run, cells), is_full):
        warn(cells)


def plan_and_run(
    flags: Flags,
    address: str | None,
    start: Callable[[Path | None, Flags], tuple[Plan, ReaderPlan | None]],
    is_full: bool = False,
) -> None:
    """`start` makes empty plans, for the models and any reader, from a config file and flags."""
    cluster, dry_run = ray_address(flags.pop("ray", False), address), flags.pop("dry_run", False)
    plan, reader = start(flags.pop("config", None), flags)
    with drawing() as progress:
        filled(plan, progress)
    if dry_run:
        describe(plan)
        if reader:
            foresee_reading(reader, plan)
        return
    with on_cluster(plan, cluster):
        status = carry_out(plan, partial(show_results, is_full=is_full), reader)
    raise Exit(status)


def carry_out(
    plan: Plan, show: Callable[[Path], None] = show_results, reader: ReaderPlan | None = None
) -> int:
    """Returns the exit status."""
    if reader and plan.spec.budget is not None:
        plan.spent_elsewhere = TranscriptStore(plan.folder).most_spent
    again = "the same command without --fresh" if plan.spec.fresh else "the same command"
    try:
        with ProgressBar() as progress:
            ending = until_interrupted(execute(plan, progress))
    except KeyboardInterrupt:
        say(f"Interrupted. Finished replies are in {plan.folder}: {again} resumes.")
        return 1
    if ending.stopped_by is not None and not isinstance(ending.stopped_by, BudgetReached):
        say(f"error: {ending.stopped_by}")
        return 1
    is_read = True
    if reader and ending.stopped_by is None:
        reader.spent_elsewhere = ending.spent
        is_read = read_replies(reader, plan.folder, replies_to_read(RunFolder(plan.folder)))
    if ending.missing < plan.requests or ending.stopped_by is None:
        if plan.requests >= _MANY_REQUESTS:  # scoring reads the problems again: hold them once
            plan.forget_problems()
            gc.collect()
        show(plan.folder)
    say(f"The run is in {plan.folder}")
    if ending.stopped_by is not None:
        say(f"{ending.missing:,} samples are missing, because {ending.stopped_by}.")
    elif ending.missing:
        say(f"{ending.missing:,} samples are still missing: {again} asks for them again.")
    return 1 if ending.missing or not is_read else 0
