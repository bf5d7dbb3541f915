"""How fast one core checks traces and thinking, beside another checkout in the same run.

python -m benchmarks.checker_speed [--against FOLDER]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import icl_harness
from icl_harness.checking.styles import STYLES, check_reply
from icl_harness.problems.task import load_task
from tests.support.faults import TOKEN_KINDS, plant

ROUNDS = 3
KINDS = ("the reference", "right, but in Markdown", "with one fault")
# It keeps to the public API, which every release has.
TIMER = """
import gc, json, sys, time
import icl_harness
gc.set_threshold(50_000)  # as the command does
replies = json.load(sys.stdin)
rows = list(zip(icl_harness.load_task("inorder").problems(6, len(replies)), replies))
start = time.process_time()
for problem, reply in rows:
    problem.check(reply)
print(time.process_time() - start)
"""
SENTENCES = [
    "Okay, let me take the next part, which is {a} + {b}, and that gives {sum}.",
    "Wait, I should check that again, because the signs are easy to get wrong here.",
    "So {a} minus {b} is {difference}, and I keep that for later.",
    "Is that what the question asks for? I think so, but the order matters too.\n",
    "Then ({a} + {b}) = {sum}.\n",
    "Alternatively, I could work from the outside in, though that seems no simpler.",
]


def traces(count: int, kind: str) -> list[str]:
    """Of distinct problems, so that the checker starts from nothing on each."""
    task, random, rows = load_task("inorder"), Random(0), []
    notation = task.notation()
    for drawn in icl_harness.load_task("inorder").problems(6, count):
        problem = task.read_term(drawn.input, notation)
        planted = None
        while kind == "with one fault" and planted is None:
            planted = plant(problem, notation, random.choice(TOKEN_KINDS), random)
        reply = planted.reply if planted else STYLES["trace"].reference(problem, notation)
        if "Markdown" in kind:
            reply = f"Here is the **trace**:\n\n```\n{reply}\n```\n\nI hope that this helps."
        rows.append(reply)
    return rows


def seconds_in(checkout: Path, rows: list[str]) -> float:
    timed = subprocess.run(
        [sys.executable, "-c", TIMER],
        input=json.dumps(rows),
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
        capture_output=True,
        text=True,
        check=True,
    )
    return float(timed.stdout)


def prose_speed(characters: int) -> float:
    task, random, sentences, length = load_task("arithmetic"), Random(0), [], 0
    while length < characters:
        a, b = random.randint(1, 999), random.randint(1, 999)
        sentences.append(random.choice(SENTENCES).format(a=a, b=b, sum=a + b, difference=a - b))
        length += len(sentences[-1]) + 1
    problem, start = task.read_term("(8 - 3) + (2 + 4)", task.notation()), time.process_time()
    check_reply(problem, "11", task.notation(), thinking=" ".join(sentences))
    return length / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="a checkout of another version")
    checkouts = [Path(), *filter(None, [parser.parse_args().against])]
    for kind in KINDS:
        rows = traces(600, kind)
        rounds = [[seconds_in(checkout, rows) for checkout in checkouts] for _ in range(ROUNDS)]
        ours, *others = map(min, zip(*rounds, strict=True))
        ratio = "".join(f", {other / ours:.2f} times as fast as the other" for other in others)
        print(f"depth 6, {kind}: {len(rows) / ours:,.0f} a second{ratio}")
    for characters in (20_000, 200_000, 2_000_000):
        best = max(prose_speed(characters) for _ in range(2))
        print(f"{characters:,} characters of thinking: {best:,.0f} a second")


if __name__ == "__main__":
    main()
