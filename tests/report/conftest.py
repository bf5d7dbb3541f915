import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.firefox import firefox


def _installed(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


@pytest.fixture(scope="module")
def chromium():
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags.append("--disable-ipc-flooding-protection")  # a test visits hundreds of addresses at once
    path = _installed("chromium", "chromium-browser")
    with (
        pytest.importorskip("playwright.sync_api").sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=flags) as browser,
    ):
        yield browser


@pytest.fixture
def page(chromium):
    complaints = []
    with chromium.new_context(offline=True, viewport={"width": 1280, "height": 800}) as context:
        opened = context.new_page()
        opened.set_default_timeout(120_000)
        opened.on("pageerror", lambda error: complaints.append(error))
        yield opened
    assert complaints == []


@pytest.fixture
def firefox_page(tmp_path):
    with firefox(_installed("firefox-esr", "firefox"), tmp_path) as opened:
        yield opened


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """The page and the tables of a run of SmolLM2-135M-Instruct and SmolLM2-360M-Instruct."""
    folder = tmp_path_factory.mktemp("real")
    command = [sys.executable, "-m", "icl_harness", "report", Path(__file__).with_name("smollm2")]
    flags = ["--html", folder / "page.html", "--tables", folder]
    subprocess.run([*command, *flags], check=True, capture_output=True)
    return folder / "page.html"
