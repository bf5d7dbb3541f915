"""Mock models for the score, which are right up to a depth."""

import re
from contextlib import suppress
from functools import cache
from random import Random
from threading import Event

from icl_harness.checking.styles import STYLES
from icl_harness.suite.ascent import whole_plan
from icl_harness.suite.definition import suite_plan
from tests.support.servers import Server


@cache
def whole_suite():
    return whole_plan(suite_plan({"model": "reference"}))


@cache
def _problems():
    return {p.input: (cell, p) for cell, own in whole_suite().problems.items() for p in own}


def asked(text):
    """The cell and the problem of the suite that a prompt ends with."""
    return _problems()[text.splitlines()[-1]]


@cache
def right_reply(text):
    cell, problem = asked(text)
    task = whole_suite().tasks[cell.task]
    notation = task.notation_for(cell)
    return STYLES[cell.style].reference(task.read_term(problem.input, notation), notation)


def right_up_to(depth, text):
    return right_reply(text) if asked(text)[0].depth <= depth else "= -12345"


def by_name(call):
    """For a `Server`: the model `NAME-7` is right up to depth 7."""
    return right_up_to(int(call.model.rpartition("-")[2]), call.problem)


# For the guide: the depth at which each checkpoint is right half the time. The last has regressed.
CHECKPOINTS = {"step-1000": 2, "step-2000": 5, "step-3000": 12, "step-4000": 14, "step-5000": 6}


def in_training(call):
    cell, problem = asked(call.problem)
    halfway = CHECKPOINTS[call.model] * Random(cell.task).uniform(0.5, 2)
    random, reply = Random(f"{call.model}/{problem.input}"), right_reply(call.problem)
    if random.random() < 0.5 ** (cell.depth / halfway):
        return reply
    number = list(re.finditer(r"\d+", reply))[-1]
    return f"{reply[: number.start()]}{int(number[0]) + 1}{reply[number.end() :]}"


if __name__ == "__main__":
    with Server(in_training, keeps_calls=False) as server, suppress(KeyboardInterrupt):
        print(f"export VLLM_BASE_URL={server.url}/v1", flush=True)
        Event().wait()
