"""Where a run goes when `--out` does not say."""

import re
from pathlib import Path

RUNS = Path("runs")


def newest_folder(first: Path, is_fresh: bool) -> Path:
    """`--fresh` adds NAME-2 beside NAME, then NAME-3. Without it, the last of them is resumed."""
    pattern = re.compile(rf"{re.escape(first.name)}(?:-(\d+))?")
    matches = (pattern.fullmatch(path.name) for path in first.parent.glob("*"))
    number = max((int(match[1] or 1) for match in matches if match), default=0) + is_fresh
    return first if number <= 1 else first.with_name(f"{first.name}-{number}")
