"""What the README shows of real models is recomputed from the runs that are kept."""

import re
import shlex
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()


def squeezed(text):
    return " ".join(text.split())


def test_the_example_is_what_its_command_prints(quick_cli):
    _, run, *flags = shlex.split(re.search(r"^icl-harness (report .*)", README, re.M)[1])
    printed = squeezed(quick_cli("report", ROOT / run, *flags).stdout)
    for passage in re.search(r"```text\n(.*?)```", README, re.S)[1].split("\n\n"):
        assert squeezed(passage) in printed


def test_the_count_of_tasks_and_the_version_are_current():
    assert f"There are {len(list(ROOT.glob('tasks/*.toml')))} bundled tasks" in README
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert (ROOT / "CHANGELOG.md").read_text().startswith(f"# Changelog\n\n## {version}\n")
