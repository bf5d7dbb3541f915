import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from icl_harness.cli import options
from icl_harness.cli.console import print_rows, say
from icl_harness.errors import InputError, needs_extra

_FINE_TUNING_RATE = 3e-4


def command(
    preset: Annotated[
        str,
        Argument(
            help="succ-reverse, succ-natural, preorder, inorder, arithmetic or another preset; "
            "a task or .v file; or a recipe's .toml file."
        ),
    ],
    steps: Annotated[
        int | None, Option(help="How many training steps. [default: the preset's]")
    ] = None,
    seed: Annotated[int | None, Option(help="Fixes weights and batches. [default: 0]")] = None,
    out: Annotated[
        Path | None, Option(help="The folder to save in. [default: checkpoints/PRESET-SEED]")
    ] = None,
    pretrained: Annotated[
        str | None, Option("--from", metavar="hf/ORG/NAME", help="Fine-tune this T5 or GPT-2.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Any setting: network.layers=4. Repeatable."),
    ] = None,
    device: Annotated[str | None, Option(help="cuda, mps or cpu. [default: the best here]")] = None,
    as_json: options.Json = False,
) -> None:
    """Train a small transformer on a task, and test it. The same command again resumes."""
    from icl_harness.cli.training import watching
    from icl_harness.training.experiment import View, checkpoint_name
    from icl_harness.training.recipe import load_recipe, read_assignment

    settings: list[dict[str, Any]] = []
    if pretrained is not None:
        if not pretrained.startswith("hf/"):
            raise InputError("write --from as hf/ORG/NAME, such as hf/google-t5/t5-small")
        rate = {"schedule": "linear", "rate": _FINE_TUNING_RATE}
        settings.append({"network": {"pretrained": pretrained[3:]}, "optimizer": rate})
    settings += map(read_assignment, changes or [])
    settings.append({} if steps is None else {"optimizer": {"steps": steps}})
    settings.append({} if seed is None else {"seed": seed})
    recipe = load_recipe(preset, *settings)
    folder = out or Path("checkpoints") / checkpoint_name(recipe, preset)
    with needs_extra("local", "training"), watching() as watch:
        from icl_harness.training.trainer import train

        say(f"Training into {folder}")
        results = train(recipe, folder, device, watch)
    if as_json:
        print(json.dumps({"checkpoint": str(folder), **results}))
    elif results["rows"]:
        from icl_harness.training.results import figures, gather

        rows = gather([({"seed": recipe.seed}, results)]).fillna("")
        for level in ("depth", "size"):  # a test with many levels is shown as one line
            rows.loc[rows.groupby("test")[level].transform("nunique") > 6, level] = ""
        table = figures(rows, View(title="", by=("test", "depth", "size")))
        print_rows(*([*row[:-2], row[-1]] for row in table))  # there is one seed
    else:
        say(
            "Nothing was tested, because no problem was left over: raise data.depths or "
            "data.held_out, or add a test, as in --set tests.deeper.depths=6"
        )
    depth = max(recipe.data.depths, default=3)
    say(
        f"Trained in {results['seconds'] / 60:.1f} minutes. To compare it with other models: "
        f"icl-harness run --task {recipe.task} --depth {depth} --model checkpoint/{folder}"
    )
