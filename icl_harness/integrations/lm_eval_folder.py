"""Problems as a folder for lm-eval's `--include_path`. Writing it needs no lm-eval."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from icl_harness.api.tasks import Problem
from icl_harness.files import write_atomically
from icl_harness.integrations.export import FORMAT_VERSION, exported
from icl_harness.problems.questions import estimate_tokens

GROUP = "icl_harness"
_ROOM = 1024  # tokens, beyond those of the longest reference reply

# lm-eval has no paths relative to a YAML file, but it imports code that lies beside one.
_LOADER = """from pathlib import Path

from icl_harness.integrations.lm_eval_task import Recursion


class Task(Recursion):
    folder = Path(__file__).parent
"""


def write_folder(problems: Iterable[Problem], folder: Path) -> None:
    """One of lm-eval's tasks for each task, style and depth, and a group of them all."""
    cells: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in (exported(problem, "chat") for problem in problems):
        depth = "" if row["depth"] is None else f"_d{row['depth']}"
        cells[re.sub(r"\W", "_", f"icl_{row['task']}_{row['style']}{depth}")].append(row)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / f"{GROUP}_task.py", _LOADER)
    for name, rows in cells.items():
        write_atomically(folder / f"{name}.jsonl", "".join(json.dumps(r) + "\n" for r in rows))
        limit = max(estimate_tokens(row["completion"][0]["content"]) for row in rows) + _ROOM
        write_atomically(
            folder / f"{name}.yaml",
            f"task: {name}\nclass: !function {GROUP}_task.Task\n"
            f"generation_kwargs:\n  until: []\n  max_gen_toks: {limit}\n"
            f"metadata:\n  version: {FORMAT_VERSION}\n",
        )
    members = "".join(f"  - {name}\n" for name in cells)
    write_atomically(folder / f"{GROUP}.yaml", f"group: {GROUP}\ntask:\n{members}")
