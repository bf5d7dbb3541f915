from icl_harness.cli.options import HEADINGS, Flags, Full, takes
from icl_harness.cli.ray_options import RayAddress


@takes(*HEADINGS)
def command(flags: Flags, address: RayAddress = None, is_full: Full = False) -> None:
    """Ask models fresh problems, and check every step. The same command again resumes."""
    from icl_harness.cli.running import plan_and_run
    from icl_harness.running.config import read_spec
    from icl_harness.running.planning import empty_plan

    plan_and_run(flags, address, lambda config, own: empty_plan(read_spec(config, own)), is_full)
