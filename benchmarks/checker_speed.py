"""How fast one core checks tree traces, beside the mere tokenising of the same text.

python -m benchmarks.checker_speed
"""

import gc
import time
from collections.abc import Callable
from itertools import islice
from random import Random

from icl_harness.calculus.forms import TOKEN
from icl_harness.checking.styles import STYLES, check_reply
from icl_harness.problems.task import load_task
from tests.support.faults import TOKEN_KINDS, plant

TASK = load_task("inorder")
NOTATION = TASK.notation()
Rows = list[tuple[str, str]]


def traces(count: int, depth: int, size: int | None = None, *, kind: str) -> Rows:
    """Distinct problems as text, so that the checker starts from nothing on each."""
    random, rows = Random(0), []
    for problem in islice(TASK.sampler().problems("speed", depth, size), count):
        planted = None
        while kind == "with one fault" and planted is None:
            planted = plant(problem, NOTATION, random.choice(TOKEN_KINDS), random)
        reply = planted.reply if planted else STYLES["trace"].reference(problem, NOTATION)
        if "Markdown" in kind:
            reply = f"Here is the **trace**:\n\n```\n{reply}\n```\n\nI hope that this helps."
        rows.append((NOTATION.show(problem), reply))
    return rows


def check(problem: str, reply: str) -> object:
    return check_reply(TASK.read_term(problem, NOTATION), reply, NOTATION)


def cpu_seconds(work: Callable[[str, str], object], rows: Rows) -> float:
    def once() -> float:
        start = time.process_time()
        for row in rows:
            work(*row)
        return time.process_time() - start

    return min(once() for _ in range(3))


def main() -> None:
    gc.set_threshold(50_000)  # as the command does
    for kind in ("the reference", "right, but in Markdown", "with one fault"):
        print(kind)
        rows = traces(2000, depth=6, kind=kind)
        seconds = cpu_seconds(check, rows)
        floor = cpu_seconds(lambda problem, reply: TOKEN.findall(problem + reply), rows)
        print(f"  depth 6: {len(rows) / seconds:,.0f} a second, {seconds / floor:.1f} x tokenising")
        for size in (60, 600):
            rows = traces(3000 // size * 2, depth=12, size=size, kind=kind)
            characters = sum(len(reply) for _, reply in rows)
            print(
                f"  depth 12, {size} nodes: {characters // len(rows):,} characters a trace, "
                f"{cpu_seconds(check, rows) / characters * 1e9:.0f} ns each"
            )


if __name__ == "__main__":
    main()
