from typing import Annotated

from typer import Context, Exit, Option

from icl_harness.cli import options
from icl_harness.errors import InputError


def command(
    context: Context,
    task: Annotated[list[str], Option("--task", metavar="TASK", help=options.TASK_NAMES)],
    model: Annotated[
        list[str] | None,
        Option(
            "--model", metavar="MODEL", help=f"{options.MODEL_NAMES} [default: a small local model]"
        ),
    ] = None,
    style: Annotated[str, Option(metavar="trace|step|direct")] = "trace",
    max_depth: Annotated[int, Option(min=1, max=5000, help="The deepest depth to ask.")] = 64,
    max_calls: Annotated[int, Option(min=1, help="The most calls, earlier ones included.")] = 300,
    shots: options.Shots = None,
    seed: options.Seed = None,
    size: options.Size = None,
    shape: options.Shape = None,
    values: options.Values = None,
    operators: options.Operators = None,
    notation: options.Notation = None,
    symbols: options.Symbols = None,
    examples: options.Examples = None,
    rules: options.Rules = None,
    prompts: options.Prompts = None,
    temperature: options.Temperature = None,
    effort: Annotated[str | None, Option(help="Reasoning effort.")] = None,
    max_tokens: options.MaxTokens = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    concurrency: options.Concurrency = None,
    timeout: options.Timeout = None,
    budget: options.Budget = None,
    price: options.Price = None,
    device: options.Device = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Search for the depth at which Hit@1 falls to 50%. The same command again resumes."""
    from icl_harness.checking.styles import known_style
    from icl_harness.cli.frontier import explore
    from icl_harness.frontier.exploration import Exploration
    from icl_harness.running.config import read_spec
    from icl_harness.running.plan import empty_plan
    from icl_harness.running.spec import RunSpec

    known_style(style, or_rules=False)
    if rules == "own":
        raise InputError("--rules own is for `run`: give shown or hidden")
    if len(task) > 1 or len(model or []) > 1:
        raise InputError("a search is of one task and one model: run `frontier` once for each")
    flags = options.given(context, RunSpec.model_fields) | {"samples": 1}
    plan = empty_plan(read_spec(None, flags))
    raise Exit(explore(Exploration(plan, max_depth, max_calls), as_json))
