import re
import shlex
import shutil
from pathlib import Path

from tests.support.learners import Learners
from tests.support.servers import Server

ROOT = Path(__file__).parents[2]


def test_every_command_of_the_guide_runs(quick_cli, tmp_path):
    """Against the guide's own mocks, with far fewer problems and examples."""
    shutil.copytree(ROOT / "examples/sweeps", tmp_path / "examples/sweeps")
    guide = (ROOT / "docs/guides/sweep.md").read_text().replace("\\\n", "")
    guide = guide.replace(" --figures figures", "")  # the page draws the same ones
    for large, small in [
        ("0,1,2,4,8,16,32,64", "0,2"),
        ("problems 50", "problems 2"),
        ("0-4", "0-1"),
    ]:
        guide = guide.replace(large, small)
    with Server(Learners("inorder").script()) as server:
        for command in re.findall(r"```sh\nicl-harness (.*?)```", guide, re.S):
            fewer = "--problems 1 --example-seed 0 --depth 4 --shots 1,2" * ("--config" in command)
            quick_cli(*shlex.split(f"{command} {fewer}"), env=server.env)
    assert "hit-by-shots" in (tmp_path / "shots.html").read_text()
    assert server.count == 6 + 2 + 4 + 6  # the first job with its draws, and the three designs
