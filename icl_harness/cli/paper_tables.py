"""`reproduce table1`, `table2` and `table3`: the paper's in-context grids, on any model."""

import json
from pathlib import Path
from textwrap import fill

from typer import Context, Exit, Typer

from icl_harness.cli.options import Flags, Json, takes

_TABLES = {
    "table1": "The paper's Table 1: the successor in context, under eight set-ups.",
    "table2": "The paper's Table 2: the preorder traversal in context, at depths 3 to 6.",
    "table3": "The paper's Table 3: the inorder traversal in context, at depths 3 to 6.",
}


def add_paper_tables(group: Typer) -> None:
    for name, summary in _TABLES.items():
        group.command(name, help=summary, short_help=summary)(_reproduce_table)


@takes(
    *["depth", "problems", "seed", "Models", "Servers", "Money", "out"],
    model={"is_required": True},
    depth={"default": "2,4,6,8 for Table 1, and 3-6 for the others"},
    problems={"default": "5 for Table 1, and 20 for the others"},
    ray=None,
)
def _reproduce_table(context: Context, flags: Flags, as_json: Json = False) -> None:
    from icl_harness.cli.dry_run import describe
    from icl_harness.cli.running import carry_out
    from icl_harness.cli.text_table import print_table
    from icl_harness.reporting.published import load_published
    from icl_harness.results.metrics import load_results

    table = load_published(str(context.info_name))
    dry_run = flags.pop("dry_run", False)
    plan = table.plan(flags)
    if dry_run:
        describe(plan)
        return

    def show(folder: Path) -> None:
        rows = table.compare(load_results(folder))
        if as_json:
            about = {"table": table.name, "source": table.source, "guesses": table.guesses}
            print(json.dumps(about | {"run": str(folder), "rows": rows}, indent=2))
            return
        print_table(table.beside(rows))
        print()
        for note in table.notes(rows):
            print(fill(note, 96, subsequent_indent="  ", break_on_hyphens=False))

    raise Exit(carry_out(plan, show))
