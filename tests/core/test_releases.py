"""What users stored with each release opens whole, and its runs resume with no request."""

import hashlib
import json
import shlex
import shutil
from pathlib import Path

import pytest

from icl_harness import compute_score, load_results, load_task, trace_reward
from tests.support.servers import Server

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIRST, SECOND = FIXTURES / "version-1", FIXTURES / "version-1-0cec4e7"


def listed(release, file="runs.json"):
    return json.loads((release / file).read_text())


def each(file, leave_out=()):
    cases = [
        pytest.param(release, name, id=f"{release.name}: {name}")
        for release in (FIRST, SECOND)
        for name in listed(release, file)
        if name not in leave_out
    ]
    return pytest.mark.parametrize(("release", "name"), cases)


@pytest.fixture(autouse=True)
def _stored_files(release, tmp_path):
    shutil.copytree(release, tmp_path, dirs_exist_ok=True)
    if release == SECOND:
        load_task(tmp_path / "digits.py")  # naming it gives the trust that its author had given


def rows(path):
    return list(map(json.loads, path.read_text().splitlines()))


@each("runs.json")
def test_a_run_opens_whole(quick_cli, tmp_path, release, name):
    run = listed(release)[name]
    report = json.loads(quick_cli("report", run["folder"], "--json").stdout)
    assert {cell["cell"] for cell in report["cells"]} == set(run["cells"])
    for cell in report["cells"]:
        said = run["cells"][cell["cell"]]
        assert {key: cell[key] for key in said} == said
    assert len(report["interventions"]) == run.get("interventions", 0)
    stored, table = rows(tmp_path / run["folder"] / "replies.jsonl"), load_results(run["folder"])
    assert sorted(table["reply"]) == sorted(row["text"] for row in stored)
    assert set(table["thinking"].dropna()) - {""} == {row["thinking"] for row in stored} - {""}


@each("runs.json")
def test_a_run_resumes_in_its_default_folder(quick_cli, tmp_path, release, name):
    run = listed(release)[name]
    quick_cli(*shlex.split(run["command"]))  # with no key, so a request would fail it
    assert len(list(tmp_path.glob("runs/*"))) == len(listed(release))
    for file in ("problems.jsonl", "replies.jsonl"):
        assert rows(tmp_path / run["folder"] / file) == rows(release / run["folder"] / file)


@each("runs.json", leave_out=["styles", "checkpoint", "cut"])  # these name no server
def test_a_run_resumes_with_no_request(quick_cli, release, name):
    run = listed(release)[name]
    with Server(lambda call: "") as server:
        quick_cli(*shlex.split(run["command"]), "--out", run["folder"], env=server.env)
    assert server.count == 0


@each("draws.json")
def test_a_command_asks_what_it_asked(quick_cli, tmp_path, release, name):
    draw = listed(release, "draws.json")[name]
    quick_cli(*shlex.split(name))
    problems = rows(tmp_path / draw["folder"] / "problems.jsonl")
    asked = sorted([row["cell"], row["index"], row["input"], row["messages"]] for row in problems)
    assert hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16] == draw["asked"]


@pytest.mark.parametrize(
    ("release", "sheet", "name"),
    [
        (FIRST, "grades.xlsx", "rules"),
        (FIRST, "grades.csv", "random"),
        (SECOND, "grades.xlsx", "rules"),
        (SECOND, "grades.csv", "python"),
    ],
)
def test_a_sheet_gives_its_grades(quick_cli, release, sheet, name):
    grades = Path(listed(release)[name]["folder"], "grades.json")
    grades.unlink()
    quick_cli("sheet", "import", grades.parent, sheet, "--grader", "ann")
    assert given_by_ann(grades) == given_by_ann(release / grades)


def given_by_ann(path):
    entries = json.loads(path.read_text())["graders"]["ann"]
    return {name: (entry["grade"], entry["notes"]) for name, entry in entries.items()}


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_checkpoint_gives_the_replies_that_it_gave(quick_cli, tmp_path, release):
    run = listed(release)["checkpoint"]
    quick_cli(*shlex.split(run["command"]), "--out", "again")
    now, then = (rows(f / "replies.jsonl") for f in (tmp_path / "again", release / run["folder"]))
    assert {r["cell"]: r["text"] for r in now} == {r["cell"]: r["text"] for r in then}


@pytest.mark.parametrize("release", [SECOND])
def test_a_recipe_finds_its_checkpoint_finished(quick_cli, tmp_path, release):
    quick_cli("train", "recipe.toml", "--out", "checkpoint")
    for file in ("checkpoint/model.safetensors", "checkpoint/curve.csv"):
        assert (tmp_path / file).read_bytes() == (release / file).read_bytes()


@pytest.mark.parametrize(
    ("release", "file"),
    [
        (FIRST, "export.jsonl"),
        (SECOND, "export.jsonl"),
        (SECOND, "export-text.jsonl"),
        (SECOND, "lm-eval/icl_succ_trace_d2.jsonl"),
    ],
)
def test_an_export_is_rewarded_and_checked(quick_cli, release, file):
    exported = rows(release / file)
    columns = {name: [row[name] for row in exported] for name in exported[0]}
    prompts, references = columns.pop("prompt"), columns.pop("completion")
    assert trace_reward(prompts, references, **columns) == [1.0, 1.0]
    assert trace_reward(prompts, references[::-1], **columns) == [0.0, 0.0]
    assert "2 right" in quick_cli("check", file, "--column", "reply=completion").stderr


@pytest.mark.parametrize("release", [SECOND])
def test_an_export_for_verl_is_rewarded(release):
    for row in rows(release / "export-verl.jsonl"):
        source, truth, facts = row["data_source"], row["reward_model"], row["extra_info"]
        reference = load_task("gcd").problem(facts["input"]).reference
        assert compute_score(source, reference, truth["ground_truth"], facts) == 1
        assert compute_score(source, "0", truth["ground_truth"], facts) == 0


@pytest.mark.parametrize("release", [FIRST])
def test_an_address_that_was_stored_whole_is_still_the_run_s(quick_cli, tmp_path, release):
    run, url = listed(release)["bundled"], f"http://127.0.0.1:1/{'0f1e2d3c' * 4}/v1"
    file = tmp_path / run["folder"] / "run.json"
    file.write_text(file.read_text().replace("http://127.0.0.1:1/v1", url))
    command = [*shlex.split(run["command"]), "--out", run["folder"]]
    assert "came from" not in quick_cli(*command, env={"OPENAI_BASE_URL": url}).stderr
    assert json.loads(file.read_text())["endpoints"] == {"gpt-4": url}
