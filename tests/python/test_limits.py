"""A task's code is stopped in time, and may go as deep as the manual says on every Python."""

import gc
import signal
import threading

import pytest

from icl_harness.languages.python import fuel


@pytest.mark.parametrize(
    "endless",
    [
        *("sum(itertools.count())", "-1 in count()", "max(itertools.cycle([1]))"),
        *("all(itertools.repeat(1))", "max(itertools.permutations(range(30)))"),
        *("sum(range(10**15))", "sum(iter(int, 1))", "sum(map(sum, [count()]))"),
    ],
)
def test_a_loop_in_c_runs_out_of_fuel(endless, quick_cli, tmp_path, monkeypatch):
    monkeypatch.setattr(fuel, "PROBLEM_FUEL", 20_000)
    head = "import itertools\nfrom itertools import count\n"
    (tmp_path / "my.py").write_text(f"{head}def f(n): return f(n - 1) if n else {endless}")
    assert "does not end" in quick_cli("reduce", "--task", "my.py", "f(2)", status=2).stderr


@pytest.mark.parametrize("slow", ["re.match('(a+)+b', 'a' * 60)", "time.sleep(600)"])
def test_one_long_operation_ends_at_the_time_limit(slow, quick_cli, tmp_path, monkeypatch):
    monkeypatch.setattr(fuel, "_SECONDS", 0.3)
    (tmp_path / "my.py").write_text(f"import re, time\ndef f(n): return f(n - 1) if n else {slow}")
    assert "does not end" in quick_cli("reduce", "--task", "my.py", "f(2)", status=2).stderr


def test_ctrl_c_stops_a_loop_in_c(quick_cli, tmp_path, monkeypatch):
    monkeypatch.setattr(fuel, "PROBLEM_FUEL", 10**12)
    (tmp_path / "my.py").write_text(
        "import itertools, signal\n"
        "def f(n):\n"
        "    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)\n"
        "    return f(n - 1) if n else sum(itertools.count())"
    )
    # The signal must come while the loop runs, so the task sets it off, with Ctrl-C's handler.
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        quick_cli("reduce", "--task", "my.py", "f(1)", status=130)
    finally:
        signal.signal(signal.SIGVTALRM, before)


def test_an_endless_source_may_be_used_in_part(task_of):
    task = task_of("""
        from itertools import chain, count, islice
        def f(n):
            for i in range(10**18):
                if i in range(3, 10**18):
                    return f(n - 1) + i if n else sum(chain.from_iterable([islice(count(), 5)]))
    """)
    assert task.problem("f(2)", shots=0).answer == "16"


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_six_thousand_calls_deep_with_a_stack_that_windows_allows(quick_cli, tmp_path, monkeypatch):
    def as_on_windows(size=0, set_size=threading.stack_size):
        if size >= 256 << 20:
            raise ValueError(f"size not valid: {size} bytes")
        return set_size(size)

    monkeypatch.setattr(threading, "stack_size", as_on_windows)
    code = (
        "import functools\n@functools.cache\ndef f(n): return n and sum(f(m) for m in [n - 1]) + 1"
    )
    (tmp_path / "my.py").write_text(code)
    direct = ("reduce", "--task", "my.py", "--style", "direct")
    assert quick_cli(*direct, "f(5999)").stdout.endswith("= 5999\n")
    assert "more than 6,000 calls deep" in quick_cli(*direct, "f(6000)", status=2).stderr
    gc.collect()  # freeing so deep a problem must raise nothing in a callback
