import gc
import os
import signal
import subprocess
import sys

import pytest

from icl_harness.providers.services import SERVICES

# Before any test module imports torch. Parallel workers would fight over cores, and what a tiny
# network learns would depend on their number.
os.environ["OMP_NUM_THREADS"] = "1"
# A shell's background job starts with Ctrl-C ignored, and so would every command that it tests.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="module")
def _imports_out_of_the_collectors_sight():
    """torch and the SDKs leave millions of objects, which made each collection take a second."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _no_real_endpoint(monkeypatch, tmp_path_factory):
    """No test sees a real key, and each prefix points at a closed loopback port by default."""
    for name in list(os.environ):
        if name.partition("_")[0].lower() in SERVICES:
            monkeypatch.delenv(name)
    for prefix in SERVICES:
        monkeypatch.setenv(f"{prefix.upper()}_BASE_URL", "http://127.0.0.1:1/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture
def cli(tmp_path):
    """Run the real command in `tmp_path`, and insist on its exit status (None for any)."""

    def run(*args, status=0, env=None, stdin=None):
        result = subprocess.run(
            [sys.executable, "-m", "icl_harness", *map(str, args)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=280,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert status in (None, result.returncode), result.stderr
        return result

    return run


@pytest.fixture
def quick_cli(tmp_path, monkeypatch, capsys):
    """The same in this process, which saves importing torch, pandas or an SDK again."""
    from icl_harness.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*args, status=0, env=None):
        for name, value in (env or {}).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(sys, "argv", ["icl-harness", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        result = subprocess.CompletedProcess(args, stop.value.code or 0, *capsys.readouterr())
        assert status in (None, result.returncode), result.stderr
        return result

    return run
