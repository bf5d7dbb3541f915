"""Run folders whose replies come from functions, for tests and benchmarks of the report."""

import asyncio
from functools import cache
from random import Random

from icl_harness.checking.styles import STYLES
from icl_harness.providers.base import Provider
from icl_harness.records import Reply
from icl_harness.running.planning import make_plan
from icl_harness.running.runner import execute
from icl_harness.running.spec import RunSpec
from tests.support.faults import KINDS, plant


class _Scripted(Provider):
    def __init__(self, script):
        self.script = script

    async def complete(self, request):
        reply = self.script(request)
        return Reply(reply) if isinstance(reply, str) else reply


def scripted_run(folder, scripts, **settings):
    """`scripts` maps a model's name to a function from a request to a text or a `Reply`."""
    providers = {model: _Scripted(script) for model, script in scripts.items() if script}
    spec = RunSpec(model=list(scripts), out=folder, **settings)
    asyncio.run(execute(make_plan(spec, providers)))
    return folder


@cache
def _read(task, cell, text):
    notation = task.notation_for(cell)
    term = task.read_term(text, notation)
    return term, notation, STYLES[cell.style].reference(term, notation)


def right(request):
    return _read(request.task, request.cell, request.problem.input)[2]


def erring(chance):
    """A script whose traces have a planted fault with this chance for each level of depth."""

    def script(request):
        term, notation, reply = _read(request.task, request.cell, request.problem.input)
        random = Random(f"{request.problem.cell}/{request.problem.index}/{request.sample}")
        if random.random() < (1 - chance) ** (request.cell.depth or 1):
            return reply
        if request.cell.style != "trace":
            return reply.rpartition(" ")[0]
        attempts = (plant(term, notation, random.choice(KINDS), random) for _ in range(20))
        return next((planted.reply for planted in attempts if planted), "I cannot say.")

    return script
