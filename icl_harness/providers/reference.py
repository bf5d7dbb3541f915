"""The reducer itself as a model: a ceiling, and a way to try a run for free."""

import asyncio
from functools import lru_cache
from itertools import takewhile
from operator import eq

from icl_harness.checking.styles import STYLES
from icl_harness.problems.cell import Cell
from icl_harness.problems.task import Task
from icl_harness.providers import Connection
from icl_harness.providers.base import Provider, Request
from icl_harness.providers.turns import begun_turn
from icl_harness.records import Reply


class ReferenceProvider(Provider):
    concurrency = 1
    continues_turns = True

    async def complete(self, request: Request) -> Reply:
        await asyncio.sleep(0)  # lets Ctrl-C through
        cell, problem = request.cell, request.problem
        text = problem.answer if cell.states_rules else _reply(request.task, cell, problem.input)
        if begun := begun_turn(problem):
            text = _rest(text, begun.text or "", problem.answer)
        return Reply(text, model="reference")


def _rest(whole: str, begun: str, answer: str) -> str:
    """It goes back to the first line that is not its own, and ends an open sentence at once."""
    if whole.startswith(begun):
        return whole.removeprefix(begun)
    if not begun.endswith("\n"):
        return f" {answer}"
    lines = whole.splitlines()
    kept = sum(takewhile(bool, map(eq, lines[:-1], begun.splitlines())))
    return "\n".join(lines[kept:])


@lru_cache(maxsize=1)  # a problem's samples are asked for in a row
def _reply(task: Task, cell: Cell, problem: str) -> str:
    notation = task.notation_for(cell)
    return STYLES[cell.style].reference(task.read_term(problem, notation), notation)


def create(name: str, connection: Connection) -> Provider:
    return ReferenceProvider()
