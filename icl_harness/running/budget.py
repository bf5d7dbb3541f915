"""A cap on a run's spending. A call is sent only if the most that it can cost still fits."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from icl_harness.providers.base import FatalError

_WIDTH = 20


class BudgetReached(FatalError):
    pass


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.4f}"


class Budget:
    def __init__(self, cap: float | None, ledger: Path) -> None:
        """`ledger` keeps the most that may have been billed for calls with no stored reply."""
        self.cap = math.inf if cap is None else cap
        self.spent = 0.0  # on stored replies
        self._ledger = ledger
        self.lost = self._unconfirmed = 0.0  # the second adds the calls in flight
        self._held, self._holds = 0.0, 0
        self._released = asyncio.Event()
        with suppress(FileNotFoundError, ValueError):
            self.lost = self._unconfirmed = float(ledger.read_text())

    @property
    def room(self) -> float:
        return self.cap - self.spent - self.lost - self._held

    async def make_room(self, amount: float) -> None:
        """Calls in flight mostly cost far less than is held for them, so wait for those."""
        while amount > self.room:
            if not self._holds:
                raise BudgetReached(self._explain(amount))
            self._released.clear()
            await self._released.wait()

    @contextmanager
    def holding(self, amount: float) -> Iterator[None]:
        self._held += amount
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
            self._held = self._held - amount if self._holds else 0.0
            self._released.set()

    def sending(self, amount: float) -> None:
        """On disk before the call leaves, so that it counts even if this process is killed."""
        self._note(amount)

    def settle(self, amount: float, *, is_lost: bool) -> None:
        if is_lost:
            self.lost += amount
        else:
            self._note(-amount)

    def lose(self, amount: float) -> None:
        self.sending(amount)
        self.settle(amount, is_lost=True)

    def _note(self, change: float) -> None:
        if change:
            self._unconfirmed = max(0.0, round(self._unconfirmed + change, 9))
            # Written in place: that is cheap, needs no free space, and no kill can tear it.
            with self._ledger.open("r+b" if self._ledger.exists() else "wb", buffering=0) as file:
                file.write(f"{self._unconfirmed:<{_WIDTH}.9f}\n".encode())

    def _explain(self, amount: float) -> str:
        lost = f", up to {dollars(self.lost)} more on replies that were lost" if self.lost else ""
        return (
            f"the budget of {dollars(self.cap)} is reached: {dollars(self.spent)} is spent{lost}, "
            f"and the next call could cost {dollars(amount)}. Raise --budget to resume"
        )
