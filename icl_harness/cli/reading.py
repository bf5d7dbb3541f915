"""Having a reader model transcribe replies, as the terminal sees it."""

from collections.abc import Iterable
from pathlib import Path

from icl_harness.cli.console import printable, say
from icl_harness.cli.dry_run import UNKNOWN_COST, costs_of, show_prompt
from icl_harness.cli.interruption import until_interrupted
from icl_harness.cli.progress import ProgressBar
from icl_harness.pages.text import counted
from icl_harness.records import Usage
from icl_harness.running.budget import BudgetReached, dollars
from icl_harness.running.plan import Plan
from icl_harness.running.transcripts.asking import ReaderPlan, ToRead, likely_usage, transcribe
from icl_harness.running.transcripts.store import TranscriptStore


def describe_reading(plan: ReaderPlan, run: Path, replies: Iterable[ToRead]) -> None:
    plan.read(run, replies)
    for warning in plan.warnings:
        say(f"warning: {warning}")
    cell, problems = plan.cell, plan.unanswered
    if not problems:
        print(f"No request is needed: {_why_none(plan)}.")
        return
    show_prompt(problems[0])
    stored = f" Another {plan.pieces - len(problems):,} are stored."
    print(
        f"{counted(len(problems), 'request')} to read {counted(plan.replies, 'reply')}, with a "
        f"limit of up to {max(problem.max_tokens for problem in problems):,} tokens each."
        + (stored if plan.pieces > len(problems) else "")
    )
    if plan.cost(cell.model, Usage(1, 1)) != 0:
        plan.problems = {cell: problems}
        cost = UNKNOWN_COST
        if costs := costs_of(plan, [cell]):
            cost = (
                f"about {dollars(costs.likely)} if it does not think, and at most "
                f"{dollars(costs.most)} if each transcript takes its whole limit"
            )
        print(f"Cost of {printable(cell.model)}: {cost}.")


def foresee_reading(reader: ReaderPlan, plan: Plan) -> None:
    """For a dry run, whose replies are not there yet."""
    model = reader.cell.model
    said = f"Then {printable(model)} reads each reply that has prose in it"
    solving = [cell for cell in plan.problems if not cell.states_rules]
    tokens = (p.reference_tokens * plan.samples_of(c) for c in solving for p in plan.problems[c])
    usage = likely_usage(plan.requests, sum(tokens))
    if cost := reader.cost(model, usage):
        said += f", for about {dollars(cost)} if all do and are as long as the reference"
    print(f"{said}." if cost is not None else f"{said}. Its cost is {UNKNOWN_COST}.")


def _why_none(plan: ReaderPlan) -> str:
    if plan.pieces:
        return f"{plan.cell.model} has answered all {counted(plan.pieces, 'request')} already"
    if plan.replies:
        return "every line of every reply can be read without a model"
    return "there is no reply with steps to read"


def read_replies(plan: ReaderPlan, run: Path, replies: Iterable[ToRead]) -> bool:
    """Returns whether the reader has answered every request. Ctrl-C passes through."""
    plan.read(run, replies)
    model, asked = plan.cell.model, len(plan.unanswered)
    if asked:
        say(f"Asking {model} for {counted(asked, 'transcript')}.")
    else:
        say(f"Nothing is asked of the reader: {_why_none(plan)}.")
    try:
        with ProgressBar("transcripts") as progress:
            ending = until_interrupted(transcribe(plan, progress))
    except KeyboardInterrupt:
        say(f"Interrupted. Finished transcripts are in {plan.folder}: the same command resumes.")
        raise SystemExit(1) from None
    store = TranscriptStore(run)
    unusable = plan.unusable(store)
    if plan.pieces:
        spent = store.costs.get(model)
        cost = f" Its transcripts of this run have cost {dollars(spent)}." if spent else ""
        say(f"{plan.pieces - unusable:,} of {counted(plan.pieces, 'transcript')} are whole.{cost}")
    if spoilt := unusable - ending.missing:
        say(
            f"warning: {spoilt:,} came back cut, refused or malformed, so their lines stay unread. "
            f"To ask for only those again, run `icl-harness read` with another --max-tokens, "
            "--effort or --temperature"
        )
    if isinstance(ending.stopped_by, BudgetReached):
        say(f"{ending.missing:,} are missing, because {ending.stopped_by}.")
    elif ending.stopped_by is not None:
        say(f"error: {ending.stopped_by}")
    elif ending.missing:
        say(f"{ending.missing:,} are missing, as their calls failed: the same command tries again.")
    return not ending.missing
