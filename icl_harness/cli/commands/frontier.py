from typing import Annotated

from typer import Exit, Option

from icl_harness.checking.styles import STYLES, known_style
from icl_harness.cli.options import HEADINGS, NOT_SWEPT, Flags, Json, takes
from icl_harness.errors import InputError
from icl_harness.problems.cell import MAX_DEPTH

_NOT_FOR_A_SEARCH = ["depth", "inputs", "problems", "samples", "batch", "ray", "dry_run", "config"]


@takes(
    *HEADINGS,
    **NOT_SWEPT | {"style": {"type": str, "metavar": "|".join(STYLES)}},
    **dict.fromkeys(_NOT_FOR_A_SEARCH),
    task={"is_required": True},
    size={"type": int, "metavar": None},
    effort={"type": str},
)
def command(
    flags: Flags,
    max_depth: Annotated[int, Option(min=1, max=MAX_DEPTH, help="The deepest depth to ask.")] = 64,
    max_calls: Annotated[
        int, Option(min=1, help="The most calls to the model, counting those before a resume.")
    ] = 300,
    as_json: Json = False,
) -> None:
    """Find the depth at which right answers fall to half. Repeat the command to resume."""
    from icl_harness.cli.frontier import explore
    from icl_harness.frontier.exploration import Exploration
    from icl_harness.running.config import read_spec
    from icl_harness.running.conflicts import refuse_sweep
    from icl_harness.running.planning import empty_plan

    spec = read_spec(None, flags | {"samples": 1})
    for style in spec.style:
        known_style(style, or_rules=False)
    if "own" in spec.rules:
        raise InputError(
            "--rules own is for `run`, and a search cannot use it: give --rules shown or "
            "--rules hidden"
        )
    if len(spec.task) > 1 or len(spec.model) > 1:
        raise InputError("a search is of one task and one model: run `frontier` once for each")
    refuse_sweep(spec, "a search")
    plan = empty_plan(spec)
    if any(task.table for task in plan.tasks.values()):
        raise InputError(
            "`frontier` needs to make problems at any depth, and a table of programs has "
            "only its rows: use `run` to ask them all, and `report` to see accuracy by "
            "depth"
        )
    raise Exit(explore(Exploration(plan, max_depth, max_calls), as_json))
