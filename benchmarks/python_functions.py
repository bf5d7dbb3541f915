"""Run other people's recursive functions unchanged, and plant faults in their `calls` traces.

python -m benchmarks.python_functions [FUNCTIONS.jsonl] [--problems N] [--misses]

A row has `source`, `function`, and `calls`, which maps calls to what CPython prints for them.
The bundled Python tasks are measured too.
"""

import argparse
import json
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from random import Random

from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term
from icl_harness.checking.styles import check_reply
from icl_harness.errors import InputError
from icl_harness.languages import Source
from icl_harness.languages.python.values import decode
from icl_harness.problems.task import Task, load_task
from tests.support.call_traces import FAULTS, as_reply, right_lines, with_fault
from tests.support.tasks import PYTHON_TASKS

DEPTHS = (2, 3, 4, 5)


def drawn(task: Task, count: int, depths: tuple[int, ...] = DEPTHS) -> list[Term]:
    with suppress(InputError):
        return [p for d in depths for p in islice(task.sampler().problems(f"faults/{d}", d), count)]
    return []


def measure(task: Task, problems: list[Term], *, misses: bool = False) -> Counter[str]:
    """Faults `planted` and `located`, and `right` traces with those `flagged` or `inexact`."""
    counts, random, notation = Counter[str](), Random(task.name), task.notation()
    for problem in problems:
        for order, repeats in [
            (None, "shown"),
            *((random, r) for r in ("shown", "short", "absent")),
        ]:
            reply = as_reply(right_lines(problem, notation, order, repeats))
            verdict = check_reply(problem, reply, notation, "calls")
            is_flagged = verdict.error is not None or not verdict.answer_correct
            counts.update(right=1, flagged=is_flagged, inexact=not verdict.trace_exact)
            if misses and not verdict.trace_exact:
                print(reply, verdict, sep="\n", end="\n\n")
        for reply, line in filter(
            None, (with_fault(problem, notation, f, random) for f in FAULTS * 2)
        ):
            error = check_reply(problem, reply, notation, "calls").error
            counts.update(planted=1, located=error is not None and error.line == line)
            if misses and (error is None or error.line != line):
                print(reply, f"line {line}: {error}", sep="\n", end="\n\n")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", type=Path, nargs="?")
    parser.add_argument("--problems", type=int, default=20, help="at each depth")
    parser.add_argument("--misses", action="store_true", help="print each miss")
    arguments, counts = parser.parse_args(), Counter[str]()
    tasks: dict[Task, list[Term]] = {load_task(name): [] for name in PYTHON_TASKS}
    lines = arguments.functions.read_text().splitlines() if arguments.functions else []
    for row in map(json.loads, lines):
        settings = f'function = "{row["function"]}"'
        counts.update(functions=1)
        with suppress(InputError):
            task = Task(
                row["function"], Source(language="python", text=row["source"], settings=settings)
            )
            calls = tasks[task] = [task.read_term(call, task.notation()) for call in row["calls"]]
            values, printed = [*map(normal_form, calls)], [*row["calls"].values()]
            counts.update(
                agree=[repr(decode(value)) for value in values] == printed,
                printed_alike=[*map(task.notation().show, values)] == printed,
                draw_depth_3=bool(drawn(task, 1, (3,))),
            )
    for task, calls in tasks.items():
        counts += measure(task, calls + drawn(task, arguments.problems), misses=arguments.misses)
    print(json.dumps(counts, indent=2))


if __name__ == "__main__":
    main()
