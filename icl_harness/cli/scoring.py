"""The command `score` as the terminal sees it: its progress, the scores, and the gate's verdict."""

import json
from collections.abc import Sequence

from icl_harness.cli.console import printable, say, stdout
from icl_harness.cli.dry_run import UNKNOWN_COST, costs_of
from icl_harness.cli.interruption import until_interrupted
from icl_harness.cli.progress import RoundsBar, drawing
from icl_harness.cli.scores import show_scores
from icl_harness.problems.cell import Cell
from icl_harness.records import Usage
from icl_harness.reporting.scores.words import gate_verdict
from icl_harness.results.metrics import load_results
from icl_harness.results.ranking import scores_as_json
from icl_harness.results.suite_scores import Score, scores_of
from icl_harness.running.budget import BudgetReached, dollars
from icl_harness.running.plan import Plan
from icl_harness.suite.ascent import Ascent, whole_plan
from icl_harness.suite.definition import SUITE
from icl_harness.suite.gate import Gate

WORSE = 3  # the exit status


class _Progress(RoundsBar):
    _deepest = 0

    def climbed(self, scores: Sequence[Score]) -> None:
        answered = [
            (depth, mark)
            for own in scores
            for climb in own.climbs.values()
            for depth, marks in climb.marks.items()
            for mark in marks
            if mark in ("right", "wrong", "cut")
        ]
        if (deepest := max((depth for depth, _ in answered), default=0)) > self._deepest:
            self._deepest, last = deepest, [mark for depth, mark in answered if depth == deepest]
            say(f"Depth {deepest}: {last.count('right'):,} of {len(last):,} replies are right.")


def find_scores(ascent: Ascent, gate: Gate | None, as_json: bool) -> int:
    """Returns the exit status."""
    progress = _Progress()
    ascent.choose_folder(progress, is_gate=gate is not None)
    folder = ascent.plan.folder
    resume = f"repeat the command with --out {folder}"
    resume += ", and without --fresh" if ascent.plan.spec.fresh else ""
    try:
        with progress:
            stopped_by = until_interrupted(ascent.carry_out(progress, progress.climbed))
    except KeyboardInterrupt:
        say(f"Interrupted. Finished replies are kept: to go on, {resume}")
        return 1
    scores = ascent.among(scores_of([load_results(folder)]))
    pairs = gate.test(scores) if gate else []
    if as_json:
        against = {"baseline": [pair.as_json() for pair in pairs]} if gate else {}
        print(json.dumps(scores_as_json(scores) | against, indent=2))
    else:
        show_scores(scores)
        for pair in pairs:
            stdout.print(f"\n{printable(gate_verdict(pair))}", style="bold", soft_wrap=True)
    if isinstance(stopped_by, BudgetReached):
        say(f"Stopped, because {stopped_by}.")
    elif stopped_by is not None:
        say(f"error: {stopped_by}")
    say(f"The run is in {folder}")
    is_finished = all(own.is_finished for own in scores)
    if not is_finished:
        say(f"To ask only for the replies that are missing, {resume}")
    if any(pair.is_worse for pair in pairs):
        return WORSE
    return 0 if is_finished else 1


def describe_score(first: Plan) -> None:
    """For a dry run. `first` has the cells of the first depth, which every model is asked."""
    with drawing():
        whole = whole_plan(first)
    for warning in whole.warnings:
        say(f"warning: {warning}")
    depths = SUITE.depths
    print(
        f"The suite {SUITE.name} has {len(SUITE.tasks)} tasks, with {SUITE.problems} problems at "
        f"each of the depths {', '.join(map(str, depths[:-1]))} and {depths[-1]}.\n"
        "A task stops after a depth with no right answer, so a better model costs more."
    )
    for model in first.providers:
        least = [cell for cell in first.problems if cell.model == model]
        most = [cell for cell in whole.problems if cell.model == model]
        print(f"\n{printable(model)}: {_calls(first, least):,} to {_calls(whole, most):,} calls.")
        if first.cost(model, Usage(1, 1)) == 0:
            print("They cost nothing.")
        elif (costs := costs_of(whole, most)) is None:
            print(f"The cost is {UNKNOWN_COST}.")
        else:
            print(
                f"The least: about {dollars(_least(first, least))}, if it gets nothing right and "
                "its replies are short.\n"
                f"If it is always right: about {dollars(costs.likely)}, plus any thinking.\n"
                f"The most: {dollars(costs.most)}, if it reaches every depth and each reply takes "
                "its whole token limit. --budget sets a lower cap."
            )


def _calls(plan: Plan, cells: Sequence[Cell]) -> int:
    return sum(len(plan.problems[cell]) * plan.samples_of(cell) for cell in cells)


def _least(plan: Plan, cells: Sequence[Cell]) -> float | None:
    costs = costs_of(plan, cells)
    return costs and costs.likely
