"""How long `report` takes on a large run, and its page to open, beside an earlier release.

    python -m benchmarks.report_page [--samples 100000] [--against CHECKOUT] [--run FOLDER]

The replies are scripted: two mock models on `inorder` at depths 3 to 6, with planted faults.
`--against` is a checkout of an earlier commit, which then makes the run, so that both can read it.
`--run` keeps the run, for the next time.
Scoring uses every core, so its wall time means something only on a quiet machine.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

CELLS, SAMPLES, OPENINGS = 8, 25, 5
MAKE_RUN = """
import sys
from tests.support.scripted import erring, scripted_run
scripts, (folder, problems, samples) = {"a": erring(0.05), "b": erring(0.15)}, sys.argv[1:]
sizes = {"problems": int(problems), "samples": int(samples)}
scripted_run(folder, scripts, task="inorder", depth="3-6", **sizes)
"""


def python(checkout: Path, *arguments: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return subprocess.Popen(command, cwd=checkout, env=environment, stdout=subprocess.DEVNULL)


def report(checkout: Path, *arguments: object) -> float:
    """Prints what one `report` costs, its workers included, and gives its wall time."""
    start = time.perf_counter()
    with python(checkout, "-m", "icl_harness", "report", *arguments) as process:
        _, status, usage = os.wait4(process.pid, 0)
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    assert status == 0
    memory = f"{usage.ru_maxrss / 1024:.0f} MB in its largest process"
    print(
        f"  report{' --html' * ('--html' in arguments)}: {wall:.1f} s, {cpu:.1f} s of CPU, {memory}"
    )
    return wall


class Clock:
    """CPU seconds of a page's main thread, since it was last asked."""

    def __init__(self, page: Page) -> None:
        self.page, self.session, self.total = page, page.context.new_cdp_session(page), 0.0
        self.session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def lap(self) -> float:
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        metrics = self.session.send("Performance.getMetrics")["metrics"]
        before = self.total
        self.total = next(m["value"] for m in metrics if m["name"] == "TaskDuration")
        return self.total - before


def browse(browser: Browser, file: Path) -> float:
    laps: dict[str, list[float]] = {}
    for _ in range(OPENINGS):
        with browser.new_page(offline=True) as page:
            page.set_default_timeout(0)
            clock = Clock(page)
            page.goto(file.as_uri())
            laps.setdefault("opening", []).append(clock.lap())
            if page.query_selector("#browser"):  # the first release's page is only opened
                page.evaluate("location.hash = '#replies'")
                page.wait_for_selector("#next")
                laps.setdefault("listing every reply", []).append(clock.lap())
                page.click("#next")
                laps.setdefault("the next reply", []).append(clock.lap())
                page.select_option("#kind", index=2)
                laps.setdefault("a filter", []).append(clock.lap())
    times = ", ".join(f"{action} {median(own):.2f} s" for action, own in laps.items())
    print(f"  the page, of {file.stat().st_size / 1e6:.1f} MB: {times}")
    return median(laps["opening"])


def measure(checkout: Path, run: Path, file: Path) -> list[float]:
    print(checkout)
    walls = [report(checkout, run), report(checkout, run, "--html", file)]
    with sync_playwright() as driver:
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        with driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags
        ) as browser:
            return [*walls, browse(browser, file)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100_000)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--run", type=Path)
    given, here = parser.parse_args(), Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as folder:
        run, file = (given.run or Path(folder, "run")).resolve(), Path(folder, "report.html")
        if not run.exists():
            maker, problems = (given.against or here).resolve(), given.samples // (CELLS * SAMPLES)
            assert python(maker, "-c", MAKE_RUN, run, problems, SAMPLES).wait() == 0
        ours = measure(here, run, file)
        if given.against:
            theirs = measure(given.against.resolve(), run, file)
            for name, a, b in zip(["report", "--html", "opening"], theirs, ours, strict=True):
                print(f"{name}: {a / b:.2f} times as fast")


if __name__ == "__main__":
    main()
