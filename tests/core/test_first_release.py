"""What users stored with the first release opens whole, and its runs resume with no request."""

import hashlib
import json
import shlex
import shutil
from pathlib import Path

import pytest

from icl_harness import load_results, trace_reward
from tests.support.servers import Server

STORED = Path(__file__).parents[1] / "fixtures/version-1"
RUNS = json.loads((STORED / "runs.json").read_text())
DRAWS = json.loads((STORED / "draws.json").read_text())


@pytest.fixture(autouse=True)
def _stored_files(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


def rows(path):
    return list(map(json.loads, path.read_text().splitlines()))


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_a_run_opens_whole(quick_cli, tmp_path, run):
    cells = json.loads(quick_cli("report", run["folder"], "--json").stdout)["cells"]
    assert {cell["cell"] for cell in cells} == set(run["cells"])
    for cell in cells:
        said = run["cells"][cell["cell"]]
        assert {key: cell[key] for key in said} == said
    stored = rows(tmp_path / run["folder"] / "replies.jsonl")
    assert sorted(load_results(run["folder"])["reply"]) == sorted(row["text"] for row in stored)


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_a_run_resumes_in_its_default_folder(quick_cli, tmp_path, run):
    quick_cli(*shlex.split(run["command"]))  # with no key, so a request would fail it
    assert len(list(tmp_path.glob("runs/*"))) == len(RUNS)
    for name in ("problems.jsonl", "replies.jsonl"):
        assert rows(tmp_path / run["folder"] / name) == rows(STORED / run["folder"] / name)


@pytest.mark.parametrize("name", ["bundled", "own", "random", "rules", "frontier"])
def test_a_run_resumes_with_no_request(quick_cli, name):
    with Server(lambda call: "") as server:
        quick_cli(
            *shlex.split(RUNS[name]["command"]), "--out", RUNS[name]["folder"], env=server.env
        )
    assert server.count == 0


@pytest.mark.parametrize("command", DRAWS)
def test_a_command_asks_what_it_asked(quick_cli, tmp_path, command):
    quick_cli(*shlex.split(command))
    problems = rows(tmp_path / DRAWS[command]["folder"] / "problems.jsonl")
    asked = sorted([row["cell"], row["index"], row["input"], row["messages"]] for row in problems)
    assert hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16] == DRAWS[command]["asked"]


@pytest.mark.parametrize(("sheet", "name"), [("grades.xlsx", "rules"), ("grades.csv", "random")])
def test_a_sheet_gives_its_grades(quick_cli, tmp_path, sheet, name):
    grades = Path(RUNS[name]["folder"], "grades.json")
    grades.unlink()
    quick_cli("sheet", "import", RUNS[name]["folder"], sheet, "--grader", "ann")
    assert graders(grades) == graders(STORED / grades)


def graders(path):
    return json.loads(path.read_text())["graders"]


def test_a_checkpoint_gives_the_replies_that_it_gave(quick_cli, tmp_path):
    run = RUNS["checkpoint"]
    quick_cli(*shlex.split(run["command"]), "--out", "again")
    now, then = (rows(f / "replies.jsonl") for f in (tmp_path / "again", STORED / run["folder"]))
    assert {r["cell"]: r["text"] for r in now} == {r["cell"]: r["text"] for r in then}


def test_an_export_is_rewarded():
    exported = rows(STORED / "export.jsonl")
    columns = {name: [row[name] for row in exported] for name in exported[0]}
    prompts, references = columns.pop("prompt"), columns.pop("completion")
    assert trace_reward(prompts, references, **columns) == [1.0, 1.0]
    assert trace_reward(prompts, references[::-1], **columns) == [0.0, 0.0]
