"""Plant one fault in reference traces of every task, and count how often the checker names it.

python -m benchmarks.planted_faults [--problems N] [--misses]
"""

import argparse
from collections import Counter
from itertools import islice
from random import Random

from icl_harness.checking.styles import check_reply
from icl_harness.problems.task import Task, bundled_tasks, load_task
from tests.support.faults import KINDS, any_order, as_reply, plant

DEPTHS = (2, 3, 4, 5, 6)


def measure(task: Task, problems: int, *, misses: bool = False) -> Counter[str]:
    """Counts of faults `planted`, found at their `line` and of their `kind`; and of `correct`
    traces in a random order of reduction, with those `flagged`."""
    counts: Counter[str] = Counter()
    random = Random(task.name)
    for notation in map(task.notation, task.notation_names):
        for depth in DEPTHS:
            for problem in islice(task.sampler().problems(f"faults/{depth}", depth), problems):
                verdict = check_reply(
                    problem, as_reply(any_order(problem, random), notation), notation
                )
                counts.update(correct=1, flagged=not verdict.trace_exact)
                for planted in filter(None, (plant(problem, notation, k, random) for k in KINDS)):
                    error = check_reply(problem, planted.reply, notation).error
                    found = (error.line, error.kind) if error else (None, None)
                    counts.update(
                        planted=1, line=found[0] == planted.line, kind=found[1] == planted.kind
                    )
                    if misses and found != (planted.line, planted.kind):
                        lines = [notation.show(problem), *planted.reply.split("\n")]
                        print(
                            planted.kind,
                            found,
                            *lines[planted.line - 1 : planted.line + 1],
                            sep="\n  ",
                        )
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=100, help="at each depth and notation")
    parser.add_argument("--misses", action="store_true", help="print each miss")
    arguments = parser.parse_args()
    for task in (task for task in map(load_task, bundled_tasks()) if task.has_rules):
        counts = measure(task, arguments.problems, misses=arguments.misses)
        print(
            f"{task.name:<15}{counts['planted']:>6} faults: "
            f"line {counts['line'] / counts['planted']:.2%}, "
            f"kind {counts['kind'] / counts['planted']:.2%}; "
            f"{counts['flagged']} of {counts['correct']} correct traces flagged"
        )


if __name__ == "__main__":
    main()
