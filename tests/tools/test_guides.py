"""Every guide, followed from top to bottom as a reader would, against a mock."""

import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.support.climbers import right_up_to
from tests.support.learners import Learners
from tests.support.servers import Server
from tests.support.transcriber import transcriber

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(?P<words>.*?)^```(?P<language>\w*)\n(?P<code>.*?)^```", re.S | re.M)
FILE = re.compile(r"(Save this as|Add this to)\s+`(.*?)`")
RUN_ELSEWHERE = "python examples/train_with_trl.py"  # by test_trl.py, on a tiny model


@dataclass
class Setting:
    """A guide whose jobs are made `smaller` prints other figures, so they are not compared."""

    mock: Callable = lambda: Learners("inorder").script()
    smaller: dict = field(default_factory=dict)
    statuses: dict = field(default_factory=dict)  # by a part of the command; otherwise 0
    runs_python: bool = True
    calls: int | None = None


SETTINGS = {
    "first-run": Setting(calls=1000),
    "outside-replies": Setting(mock=lambda: transcriber, calls=100),
    "sweep": Setting(
        smaller={
            "0,1,2,4,8,16,32,64": "0,2",
            "problems 50": "problems 2",
            "0-4": "0-1",
            " --figures figures": "",  # the page draws the same ones
            ".toml --task": ".toml --problems 1 --example-seed 0 --depth 4 --shots 1,2 --task",
        },
        calls=6 + 2 + 4 + 6,  # the first job with its draws, and the three designs
    ),
    "score": Setting(
        mock=lambda: lambda call: right_up_to(int(call.model == "step-4000"), call.problem),
        smaller={" --html scores.html": ""},  # the whole page is slow to draw
        statuses={"--baseline": 3},
        runs_python=False,  # suite/test_guide.py gives the callback a model
        calls=128 + 4 * 64,
    ),
}


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize("path", sorted(ROOT.glob("docs/guides/*.md")), ids=lambda path: path.stem)
def test_a_guide_runs_and_prints_what_it_shows(path, quick_cli, tmp_path, capsys):
    setting, guide = SETTINGS.get(path.stem, Setting()), path.read_text().replace("\\\n", "")
    for large, small in setting.smaller.items():
        assert large in guide
        guide = guide.replace(large, small)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands, printed, stale = 0, "", []
    with Server(setting.mock(), keeps_calls=False) as server:
        for words, language, code in BLOCK.findall(guide):
            if named := FILE.search(words):
                with (tmp_path / named[2]).open("a") as file:
                    file.write(code)
            elif language == "sh":
                printed = ""
                for line in code.splitlines():
                    if line.startswith(RUN_ELSEWHERE):
                        continue
                    program, *args = shlex.split(line, comments=True)
                    assert program == "icl-harness"
                    status = next((s for part, s in setting.statuses.items() if part in line), 0)
                    result = quick_cli(*args, status=status, env=server.env)
                    commands, printed = commands + 1, printed + result.stdout + result.stderr
            elif language == "python" and setting.runs_python:
                exec(code, {})
                printed = capsys.readouterr().out
            elif language == "text" and not setting.smaller:
                lost = [x for x in code.splitlines() if squeezed(x) not in squeezed(printed)]
                stale += [f"The guide shows `{x}`, but the output is\n{printed}" for x in lost[:1]]
    if stale:
        pytest.fail("\n".join(stale), pytrace=False)
    # None hides in a block of another language. The score prints a line that starts alike.
    assert commands == len(re.findall(r"^(?:\$ )?icl-harness (?!score \()", guide, re.M)) > 0
    assert setting.calls in (None, server.count)
