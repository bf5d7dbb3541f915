"""Running a task's Python code within bounds. Fuel is counted, so it runs out at the same place."""

import io
import operator
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from contextvars import copy_context
from dataclasses import dataclass, field
from math import inf
from typing import Any, TypeVar

from icl_harness.calculus.terms import MAX_NUMBER_BITS, MAX_TERM_SIZE

T = TypeVar("T")

PROBLEM_FUEL = 2_000_000  # calls and turns of loops
REPLY_FUEL = 20_000
MAX_CALL_DEPTH = 6_000
_SHALLOW, _FRAMES = 100, 20 * MAX_CALL_DEPTH
_STACK_BYTES = 255 << 20  # Windows refuses 256 MiB
# From 3.12, Python limits each thread's recursion through C, whatever its stack and recursion
# limit. So a deep call goes on in a new thread after this many levels.
_LEVELS_A_THREAD = 200 if sys.version_info >= (3, 12) else MAX_CALL_DEPTH + 1
_FURTHER_STACK_BYTES = 16 << 20
_SECONDS = 60  # for what fuel cannot see, such as a loop that sleeps
_MAX_BITS = 10 * MAX_NUMBER_BITS
_ENDLESS = "takes too many steps, or does not end"
_SEQUENCES = (str, bytes, list, tuple)


class Exhausted(BaseException):
    """Not an `Exception`, which the task's code might catch. Its text follows "the call"."""


class _NeedsStack(BaseException):
    pass


@dataclass
class _Meter:
    left: int
    is_shallow: bool = False
    thread: int | None = None  # that is spending it
    deadline: float = field(default_factory=lambda: time.monotonic() + _SECONDS)


_meter = _Meter(sys.maxsize, deadline=inf)  # between runs, as when examples are looked at
turn = threading.RLock()  # the output streams and the recursion limit are the whole process's
spent = 0  # by all runs so far


def bounded(work: Callable[[], T], fuel: int) -> T:
    """Do `work` in silence. It may be started twice, the second time with a far larger stack."""
    if _meter.thread == threading.get_ident():  # an operator, applied inside a run
        return _metered(work, _Meter(fuel))
    with turn, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        try:
            return _metered(work, _Meter(fuel, is_shallow=True))
        except (_NeedsStack, RecursionError):
            pass
        meter, limit = _Meter(fuel), sys.getrecursionlimit()
        stack = threading.stack_size(_STACK_BYTES)
        sys.setrecursionlimit(_FRAMES)
        try:
            with ThreadPoolExecutor(1) as thread:
                try:
                    return thread.submit(_metered, work, meter).result()
                finally:
                    meter.left = -1  # after Ctrl-C, this stops the thread
        except RecursionError:
            raise Exhausted("recurses without end") from None
        finally:
            sys.setrecursionlimit(limit)
            threading.stack_size(stack)


def _metered(work: Callable[[], T], meter: _Meter) -> T:
    global _meter, spent
    outer, _meter, fuel = _meter, meter, meter.left
    meter.thread = threading.get_ident()
    try:
        result = work()
        tick(0)
        return result
    finally:
        _meter, spent = outer, spent + fuel - meter.left


def tick(cost: int = 1) -> bool:
    _meter.left -= cost
    if _meter.left < 0 or time.monotonic() > _meter.deadline:
        raise Exhausted(_ENDLESS)
    return True


def left() -> int:
    return _meter.left


def descend(depth: int, call: Callable[[], T]) -> T:
    """Make a call that lies this deep."""
    if depth > _SHALLOW and _meter.is_shallow:
        raise _NeedsStack
    if depth > MAX_CALL_DEPTH:
        raise Exhausted(f"does not end, or is more than {MAX_CALL_DEPTH:,} calls deep")
    return call() if depth % _LEVELS_A_THREAD else _in_further_thread(call)


def _in_further_thread(call: Callable[[], T]) -> T:
    meter, outer = _meter, _meter.thread

    def go_on() -> T:
        meter.thread = threading.get_ident()
        return call()

    threading.stack_size(_FURTHER_STACK_BYTES)
    try:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(copy_context().run, go_on).result()
    finally:
        meter.thread = outer


@contextmanager
def alarm() -> Iterator[None]:
    """Ends one long operation, such as a sleep or a regular expression, at the time limit.

    Only the main thread can have an alarm, and not on Windows. One that is already set is kept.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and hasattr(signal, "setitimer")) or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return
    handler = signal.signal(signal.SIGALRM, _ring)
    signal.setitimer(signal.ITIMER_REAL, _SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)


def _ring(*_: object) -> None:
    raise Exhausted(_ENDLESS)


def _within(size: int, most: int) -> None:
    if size > most:
        raise Exhausted("makes too large a value")


def sized(value: T) -> T:
    if isinstance(value, int):
        _within(value.bit_length(), _MAX_BITS)
    elif isinstance(value, _SEQUENCES):
        _within(len(value), MAX_TERM_SIZE)
    return value


def counted(numbers: T) -> T:
    """A range that C may walk, as in `sum(range(n))`, is paid for beforehand."""
    if isinstance(numbers, range):
        tick(max(0, (numbers.stop - numbers.start) // numbers.step) // 100)
    return numbers


def times(left: Any, right: Any) -> Any:
    for items, count in ((left, right), (right, left)):
        if isinstance(count, int) and isinstance(items, Sized):
            _within(len(items) * count, MAX_TERM_SIZE)
    return sized(left * right)


def power(base: Any, exponent: Any) -> Any:
    if hasattr(base, "denominator") and hasattr(exponent, "denominator"):
        bits = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
        _within(bits * abs(exponent), _MAX_BITS)
    return base**exponent


def shifted(number: Any, places: Any) -> Any:
    _within(places if isinstance(places, int) else 0, _MAX_BITS)
    return number << places


def added(left: Any, right: Any) -> Any:
    result = sized(operator.add(left, right))
    if isinstance(result, _SEQUENCES):
        tick(len(result) // 100)
    return result
