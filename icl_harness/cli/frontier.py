"""A search as the terminal sees it: its progress, then what it found."""

import json

from icl_harness.cli.console import print_rows, printable, say, stdout
from icl_harness.cli.interruption import until_interrupted
from icl_harness.cli.progress import RoundsBar
from icl_harness.frontier.exploration import Exploration
from icl_harness.frontier.search import Search
from icl_harness.frontier.summary import Summary, curve_table, save_page, summarize, title
from icl_harness.running.budget import BudgetReached


class _Progress(RoundsBar):
    _deepest = 0

    def searched(self, search: Search) -> None:
        deepest = max(search.tallies, default=0)
        if deepest > self._deepest:
            self._deepest, tally = deepest, search.tallies[deepest]
            say(f"Depth {deepest}: {tally.right} of {tally.scored} right.")


def explore(exploration: Exploration, as_json: bool) -> int:
    """Returns the exit status."""
    folder, progress = exploration.plan.folder, _Progress()
    try:
        with progress:
            outcome = until_interrupted(exploration.carry_out(progress, progress.searched))
    except KeyboardInterrupt:
        say(f"Interrupted. Finished replies are in {folder}: the same command resumes.")
        return 1
    summary = summarize(exploration, outcome)
    save_page(summary, exploration)
    if as_json:
        print(json.dumps(summary, indent=2))
    elif summary["curve"]:
        _show(summary)
    if isinstance(outcome.stopped_by, BudgetReached):
        say(f"Stopped, because {outcome.stopped_by}.")
    elif outcome.stopped_by is not None:
        say(f"error: {outcome.stopped_by}")
    say(f"The run is in {folder}, and its curve in {summary['plot']}")
    if summary["failed"]:
        say(f"{summary['failed']:,} call(s) failed: the same command asks for them again.")
    return 1 if outcome.stopped_by or summary["failed"] else 0


def _show(summary: Summary) -> None:
    curve = curve_table(summary)
    stdout.print(printable(f"{title(summary)}: {summary['calls']:,} calls"), style="bold")
    print_rows(curve.header, *curve.rows)
    stdout.print(summary["explanation"], soft_wrap=True)
