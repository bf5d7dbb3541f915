from typer import Exit

from icl_harness.cli.options import HEADINGS, Flags, takes
from icl_harness.cli.ray_options import RayAddress, ray_address


@takes(*HEADINGS)
def command(flags: Flags, address: RayAddress = None) -> None:
    """Ask models fresh problems, and check every step. The same command again resumes."""
    from icl_harness.cli.dry_run import describe
    from icl_harness.cli.progress import drawing
    from icl_harness.cli.running import carry_out
    from icl_harness.running.cluster import on_cluster
    from icl_harness.running.config import read_spec
    from icl_harness.running.plan import make_plan

    cluster, dry_run = ray_address(flags.pop("ray", False), address), flags.pop("dry_run", False)
    spec = read_spec(flags.pop("config", None), flags)
    with drawing() as progress:
        plan = make_plan(spec, progress=progress)
    if dry_run:
        describe(plan)
        return
    with on_cluster(plan, cluster):
        status = carry_out(plan)
    raise Exit(status)
