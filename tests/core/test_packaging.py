import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
SLOW_IMPORTS = {"torch", "transformers", "pandas", "matplotlib", "openai", "anthropic", "ray"}


def test_help_imports_nothing_slow(cli):
    result = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & SLOW_IMPORTS
    assert all(f"  {name} " in result.stdout for name in ("run", "report", "check", "reduce"))


def test_a_wheel_runs_the_main_job_from_another_folder(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)

    def python(*args):
        env = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *args], cwd=tmp_path, env=env, text=True)

    where = python("-c", "from icl_harness.files import bundled; print(bundled('tasks'))")
    assert Path(where.strip()).is_relative_to(site)
    run = ["run", "--task", "inorder", "--depth", "5", "--model", "reference", "--out", "run"]
    assert "100%" in python("-m", "icl_harness", *run)
    manifest = json.loads((tmp_path / "run" / "run.json").read_text())
    assert "Fixpoint inorder" in manifest["tasks"]["inorder"]["coq"]
    # Pages, presets and experiments are data, which a wheel can silently lack.
    data = [f for f in (ROOT / "icl_harness").rglob("*.*") if f.suffix not in (".py", ".pyc")]
    assert [f for f in data if f.is_file() and not (site / f.relative_to(ROOT)).exists()] == []
