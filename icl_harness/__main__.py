import os
import sys

# `python -m` lets the working folder's files stand in for modules, and that folder may be a run
# from someone else. `pathlib` is not imported before it is taken off, for the same reason.
if not sys.flags.safe_path and sys.path[0] != os.path.dirname(os.path.dirname(__file__)):  # noqa: PTH120
    del sys.path[0]

from icl_harness.cli import main

main()
