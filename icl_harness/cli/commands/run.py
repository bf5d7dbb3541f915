from pathlib import Path

from icl_harness.cli.options import HEADINGS, Flags, Full, takes
from icl_harness.cli.ray_options import RayAddress


@takes(*HEADINGS, "reader")
def command(flags: Flags, address: RayAddress = None, is_full: Full = False) -> None:
    """Ask models fresh problems, and check every step. The same command again resumes."""
    from icl_harness.cli.running import plan_and_run
    from icl_harness.running.config import read_spec
    from icl_harness.running.plan import Plan
    from icl_harness.running.planning import empty_plan
    from icl_harness.running.transcripts.asking import ReaderPlan
    from icl_harness.running.transcripts.spec import RunAndReadSpec, split_off_reader

    def start(config: Path | None, own: Flags) -> tuple[Plan, ReaderPlan | None]:
        spec, reader = split_off_reader(read_spec(config, own, RunAndReadSpec))
        return empty_plan(spec), ReaderPlan.empty(reader) if reader else None

    plan_and_run(flags, address, start, is_full)
