from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from icl_harness.cli.options import Flags, Full, takes_reader


@takes_reader(is_required=True)
def command(
    flags: Flags,
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder.")],
    is_full: Full = False,
) -> None:
    """Have a model rewrite a run's prose as equations, so that those steps are checked too."""
    from icl_harness.cli.reading import describe_reading, read_replies
    from icl_harness.cli.running import show_results
    from icl_harness.results.to_read import replies_to_read
    from icl_harness.running.run_folder import RunFolder
    from icl_harness.running.transcripts.asking import ReaderPlan
    from icl_harness.running.transcripts.spec import reader_spec

    is_dry = flags.pop("dry_run", False)
    plan = ReaderPlan.empty(reader_spec(flags.pop("reader"), flags))
    replies = replies_to_read(RunFolder(run))
    if is_dry:
        describe_reading(plan, run, replies)
    elif read_replies(plan, run, replies):
        show_results(run, is_full)
    else:
        raise Exit(1)
