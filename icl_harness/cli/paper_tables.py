"""`reproduce table1`, `table2` and `table3`: the paper's in-context grids, on any model."""

import json
from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Context, Exit, Option, Typer

from icl_harness.cli import options

_TABLES = {
    "table1": "The paper's Table 1: the successor in context, under eight set-ups.",
    "table2": "The paper's Table 2: the preorder traversal in context, at depths 3 to 6.",
    "table3": "The paper's Table 3: the inorder traversal in context, at depths 3 to 6.",
}


def add_paper_tables(group: Typer) -> None:
    for name, summary in _TABLES.items():
        group.command(name, help=summary, short_help=summary)(_reproduce_table)


def _reproduce_table(
    context: Context,
    model: Annotated[
        list[str], Option("--model", metavar="MODEL", help=f"{options.MODEL_NAMES} Repeatable.")
    ],
    depth: Annotated[
        list[str] | None,
        Option(
            metavar="5|3-6|3,5,8", help="[default: 2,4,6,8 for Table 1, and 3-6 for the others]"
        ),
    ] = None,
    problems: Annotated[
        int | None, Option(help="At each depth. [default: 5 for Table 1, and 20 for the others]")
    ] = None,
    samples: Annotated[int | None, Option(help="Replies to each problem. [default: 5]")] = None,
    seed: options.Seed = None,
    temperature: options.Temperature = None,
    effort: options.Efforts = None,
    max_tokens: options.MaxTokens = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    concurrency: options.Concurrency = None,
    timeout: options.Timeout = None,
    budget: options.Budget = None,
    price: options.Price = None,
    batch: options.Batch = None,
    device: options.Device = None,
    out: options.Out = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    from icl_harness.cli.dry_run import describe
    from icl_harness.cli.running import carry_out
    from icl_harness.cli.text_table import print_table
    from icl_harness.reporting.published import load_published
    from icl_harness.results.metrics import load_results
    from icl_harness.running.spec import RunSpec

    table = load_published(str(context.info_name))
    plan = table.plan(options.given(context, RunSpec.model_fields))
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
