import json
import tomllib
from copy import copy
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option, Typer

from icl_harness.cli import options
from icl_harness.cli.command import Group
from icl_harness.cli.console import print_rows, printable, say
from icl_harness.cli.paper_tables import add_paper_tables
from icl_harness.cli.ray_options import Ray, RayAddress, ray_address
from icl_harness.errors import needs_extra

_EXPERIMENTS = Path(__file__).parents[2] / "training" / "experiments"
_OWN_FILE = "FILE.toml"


class _Group(Group):
    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """The path of an experiment's file is a command too."""
        if not cmd_name.lower().endswith(".toml"):
            return super().get_command(ctx, cmd_name)
        own = copy(self.commands[_OWN_FILE])
        own.name = cmd_name
        return own


command = Typer(
    cls=_Group,
    help="Rerun a published experiment. Each claim is set beside our figure.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _reproduce(
    context: Context,
    address: RayAddress = None,
    scale: Annotated[
        str, Option(metavar="cpu|paper", help="Minutes on one core, or the published settings.")
    ] = "cpu",
    seed: Annotated[
        list[int] | None, Option(metavar="S", help="Repeatable. [default: the experiment's]")
    ] = None,
    steps: Annotated[int | None, Option(help="Of every model. [default: the experiment's]")] = None,
    out: Annotated[Path, Option(help="For the page and the models.")] = Path("reproduced"),
    device: Annotated[str | None, Option(help="cuda, mps or cpu. [default: the best here]")] = None,
    ray: Ray = False,
    as_json: options.Json = False,
) -> None:
    from icl_harness.cli.training import watching
    from icl_harness.pages.page import save
    from icl_harness.training.experiment import load_experiment
    from icl_harness.training.page import render
    from icl_harness.training.results import Reproduction, figures

    path = Path(str(context.info_name))
    experiment = load_experiment(path if path.suffix else _EXPERIMENTS / f"{path}.toml")
    runs = experiment.runs(scale, list(dict.fromkeys(seed or [])), steps)
    cluster = ray_address(ray, address)
    finished: dict[int, dict[str, Any]] = {}
    with needs_extra("local", "training"), watching() as watch:
        from icl_harness.training.sweeps import sweep

        say(f"Training {len({run.name for run in runs})} model(s) into {out / 'checkpoints'}")
        for index, results in sweep(runs, out / "checkpoints", device, cluster, watch):
            finished[index] = results
            say(f"{len(finished)} of {len(runs)}: {runs[index].description}")
    done = Reproduction(experiment, scale, runs, [finished[i] for i in range(len(runs))])
    page = out / f"{path.stem}-{scale}.html"
    save(page.with_suffix(".json"), json.dumps(done.as_json(), indent=1))
    save(page, render(path.stem, done))
    if as_json:
        print(json.dumps(done.as_json()))
    else:
        for claim in experiment.claims:
            print(printable(f"Claim: {claim.title}"))
            print_rows(*figures(done.rows, claim))
            print()
    say(f"The plots are in {page}")


add_paper_tables(command)
for _path in sorted(_EXPERIMENTS.glob("*.toml")):
    _summary = tomllib.loads(_path.read_text(encoding="utf-8"))["summary"]
    command.command(_path.stem, help=_summary, short_help=_summary)(_reproduce)
command.command(_OWN_FILE, help="A sweep of your own: see docs/training.md.")(_reproduce)
