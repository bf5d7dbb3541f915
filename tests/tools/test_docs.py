import linecache
import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["python.md", "integrations.md", "frontier.md"])
def test_every_example_runs(page, quick_cli, offline_datasets, monkeypatch):
    """The `inspect` line has a test of its own. Sizes are cut down, and models are the reducer."""
    names, ran = {"__name__": "__main__"}, 0
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", (DOCS / page).read_text(), re.S):
        if language == "python":
            cell = f"<{page} {ran}>"  # its source stays readable, as a notebook's does
            monkeypatch.setitem(linecache.cache, cell, (0, None, code.splitlines(True), cell))
            exec(compile(code, cell, "exec"), names)
        elif code.startswith("icl-harness"):
            code = re.sub(r"--problems \d+", "--problems 2", code)
            code = re.sub(r"--model \S+", "--model reference --max-depth 3", code)
            quick_cli(*shlex.split(code)[1:])
        ran += 1
    assert ran
