from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from icl_harness.cli.options import Flags, Json, takes


@takes(
    *["Models", "Servers", "Money", "out", "fresh"],
    **dict.fromkeys(["samples", "top_p", "ray"]),
    model={"is_required": True},
    temperature={
        "help": "For a model that refuses 0.",
        "default": "0, or none if it thinks or takes none",
    },
    dry_run={"help": "Print the least and the most that it can cost, and stop."},
)
def command(
    flags: Flags,
    baseline: Annotated[
        Path | None,
        Option(metavar="RUN", help="An earlier score. Exit with status 3 if a model is worse."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Give each model one score: the depth up to which it is right, on a fixed suite of tasks."""
    from icl_harness.cli.scoring import describe_score, find_scores
    from icl_harness.suite.ascent import Ascent
    from icl_harness.suite.definition import suite_plan
    from icl_harness.suite.gate import Gate

    dry_run = flags.pop("dry_run", False)
    ascent = Ascent(suite_plan(flags))
    gate = Gate(baseline, ascent.plan) if baseline else None
    if dry_run:
        describe_score(ascent.plan)
        return
    raise Exit(find_scores(ascent, gate, as_json))
