"""What the README shows of real models is recomputed from the runs that are kept."""

import json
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


def test_the_figures_are_those_of_the_kept_runs(quick_cli):
    def report(run):
        return json.loads(quick_cli("report", ROOT / "runs" / run, "--json").stdout)

    def right(run):
        [cell] = report(run)["cells"]
        return f"{round(cell['hit']['1'] * cell['samples'])} of {cell['samples']}"

    on, off = right("inorder-thinking"), right("inorder-no-thinking")
    places = report("reverse-planted-errors-360m")["interventions"]
    recovered = sum(place["outcomes"].get("recovered", 0) for place in places)
    planted = sum(sum(place["outcomes"].values()) for place in places)
    clean, twins = (sum(place["clean"][key] for place in places) for key in ("right", "total"))
    for words in [
        f"it is right in {on} replies with thinking, and in {off} without",
        f"it is right in {recovered} of {planted} replies. With the same start",
        f"no false step, it is right in {clean} of {twins}.",
    ]:
        assert words in squeezed(README)


def test_the_count_of_tasks_and_the_version_are_current():
    assert f"There are {len(list(ROOT.glob('tasks/*.toml')))} bundled tasks" in README
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert (ROOT / "CHANGELOG.md").read_text().startswith(f"# Changelog\n\n## {version}\n")
