"""How fast one core checks traces and thinking, beside another checkout in the same run.

python -m benchmarks.checker_speed [--against FOLDER] [--chat chat-arithmetic.jsonl]

`--chat` also times Math-Verify on those replies, and needs `pip install math-verify`.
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
from icl_harness.checking.styles import STYLES
from icl_harness.problems.task import load_task
from tests.support.faults import TOKEN_KINDS, plant

Row = tuple[str, str, str]  # a problem, a reply and its thinking

ROUNDS = 3
KINDS = ("the reference", "right, but in Markdown", "with one fault")
# It keeps to the public API, which every release has.
TIMER = """
import gc, json, resource, sys, time
import icl_harness
gc.set_threshold(50_000)  # as the command does
name, rows = json.load(sys.stdin)
task = icl_harness.load_task(name)
rows = [(task.problem(text), reply, thinking) for text, reply, thinking in rows]
start = time.process_time()
for problem, reply, thinking in rows:
    problem.check(reply, thinking=thinking)
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""
SENTENCES = [
    "Okay, let me take the next part, which is {a} + {b}, and that gives {sum}.",
    "Wait, I should check that again, because the signs are easy to get wrong here.",
    "So {a} minus {b} is {difference}, and I keep that for later.",
    "Is that what the question asks for? I think so, but the order matters too.\n",
    "Then ({a} + {b}) = {sum}.\n",
    "Alternatively, I could work from the outside in, though that seems no simpler.",
]


def traces(count: int, kind: str) -> list[Row]:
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
        rows.append((drawn.input, reply, ""))
    return rows


def thinking(characters: int) -> list[Row]:
    random, sentences, length = Random(0), [], 0
    while length < characters:
        a, b = random.randint(1, 999), random.randint(1, 999)
        sentences.append(random.choice(SENTENCES).format(a=a, b=b, sum=a + b, difference=a - b))
        length += len(sentences[-1]) + 1
    return [("(8 - 3) + (2 + 4)", "11", " ".join(sentences))]


def cost_in(checkout: Path, task: str, rows: list[Row]) -> tuple[float, float]:
    """CPU seconds, and the most megabytes that the process held."""
    timed = subprocess.run(
        [sys.executable, "-c", TIMER],
        input=json.dumps([task, rows]),
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, megabytes = map(float, timed.stdout.split())
    return seconds, megabytes


def compare(name: str, task: str, rows: list[Row], checkouts: list[Path], rounds: int) -> None:
    costs = [[cost_in(checkout, task, rows) for checkout in checkouts] for _ in range(rounds)]
    (seconds, megabytes), *others = map(min, zip(*costs, strict=True))
    print(f"{name}: {1000 * seconds / len(rows):,.2f} ms each, {megabytes:,.0f} MB", end="")
    print(*(f"; {s / seconds:.2f} times as fast as the other, with {m:,.0f} MB" for s, m in others))


def math_verify_seconds(rows: list[Row]) -> float:
    from math_verify import parse, verify

    task = icl_harness.load_task("arithmetic")
    answers = [task.problem(text).answer for text, _, _ in rows]
    verify(parse("1"), parse("\\boxed{1}"))  # its first call loads its parser
    start = time.process_time()
    for answer, (_, reply, _) in zip(answers, rows, strict=True):
        verify(parse(answer), parse(reply))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="a checkout of another version")
    parser.add_argument("--chat", type=Path, help="replies on arithmetic, in JSON Lines")
    arguments = parser.parse_args()
    checkouts = [Path(), *filter(None, [arguments.against])]
    for kind in KINDS:
        compare(f"depth 6, {kind}", "inorder", traces(600, kind), checkouts, ROUNDS)
    for characters, rounds in [(200_000, ROUNDS), (3_000_000, 1)]:
        name = f"{characters:,} characters of thinking"
        compare(name, "arithmetic", thinking(characters), checkouts, rounds)
    if arguments.chat:
        given = map(json.loads, arguments.chat.read_text("utf-8").splitlines())
        rows = [(row["input"], row["reply"], "") for row in given]
        compare("chat replies", "arithmetic", rows, checkouts, ROUNDS)
        print(f"Math-Verify: {1000 * math_verify_seconds(rows) / len(rows):.2f} ms each")


if __name__ == "__main__":
    main()
