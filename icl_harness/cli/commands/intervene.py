from pathlib import Path
from typing import Annotated

from typer import Option

from icl_harness.cli.options import HEADINGS, SOLVING, Flags, takes
from icl_harness.cli.ray_options import RayAddress


@takes(*HEADINGS, **SOLVING | {"style": {"metavar": "trace|calls"}})
def command(
    flags: Flags,
    address: RayAddress = None,
    at: Annotated[
        list[str] | None,
        Option(
            metavar="SHARES",
            help="Where to cut: the share of the lines that the model is given. [default: "
            "0.25,0.5,0.75, and with --from also 0]",
        ),
    ] = None,
    plant: Annotated[
        list[str] | None,
        Option(metavar="any|KIND", help="The kind of fault. Repeatable. [default: any]"),
    ] = None,
    prefix_as: Annotated[
        list[str] | None,
        Option(
            metavar="assistant|user",
            help="Continue the model's own turn, or quote the lines after the problem. "
            "[default: assistant, where that is known to work]",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        Option("--from", metavar="RUN", help="Cut this run's replies, and ask for the answer."),
    ] = None,
) -> None:
    """Plant a fault in a trace, or cut a model's own reply, and see what becomes of the answer."""
    from icl_harness.cli.running import plan_and_run
    from icl_harness.running.interventions import empty_intervention

    own = {"at": at, "plant": plant, "prefix_as": prefix_as}
    flags |= {name: given for name, given in own.items() if given}
    plan_and_run(
        flags, address, lambda config, own: (empty_intervention(own, source, config), None)
    )
