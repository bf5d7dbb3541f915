"""A mock reader for the guide to outside replies, and the writer of that guide's replies.

`python -m tests.support.transcriber` serves the reader. With a file's name, it writes the replies.
"""

import csv
import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from random import Random
from threading import Event

from tests.support.servers import Server

KNOWN = [
    "The {side} bracket comes out at {value}.",
    "In the {side} bracket I end up holding {value}.",
    "Working through the {side} bracket brings me to {value}.",
]
OVERLOOKED = "As for the other part, call it {value}."  # so that the audit has something to find


def transcriber(call):
    """It copies what a line says of a bracket, right or wrong."""
    problem, _, text = call.texts[-1].partition("The text:")
    brackets = dict(zip(["left", "right"], re.findall(r"\(([^()]*)\)", problem), strict=True))
    said = re.findall(r"(?m)^(\d+) \| .*?(left|right) bracket \D*?(-?\d+)", text)
    claims = [{"line": int(n), "subject": brackets[side], "value": v} for n, side, v in said]
    return json.dumps({"claims": claims})


def rows(count=100):
    """About 3 in 10 have a slip, and a third of those reach the right answer all the same."""
    for number in range(1, count + 1):
        random = Random(f"prose/{number}")
        a, b, c, d = random.randint(50, 99), *(random.randint(11, 49) for _ in range(3))
        values = [a - b, c + d]
        answer, slip = sum(values), random.choice([None] * 5 + [0, 1])
        if slip is not None:
            values[slip] += random.choice([-10, -1, 1, 10])
            answer = random.choice([answer, sum(values), sum(values)])
        lines = [
            random.choice(KNOWN).format(side="left", value=values[0]),
            random.choice([*KNOWN, OVERLOOKED]).format(side="right", value=values[1]),
            f"So the answer is {answer}.",
        ]
        yield {
            "id": number,
            "input": f"(({a} - {b}) + ({c} + {d}))",
            "reply": "\n".join(lines),
            "true_grade": "correct" if slip is None else "miscalculation",
            "true_line": "" if slip is None else slip + 1,
        }


if __name__ == "__main__" and sys.argv[1:]:
    with Path(sys.argv[1]).open("w", newline="") as file:
        writer = csv.DictWriter(file, next(rows()), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows())
elif __name__ == "__main__":
    with Server(transcriber, keeps_calls=False) as server, suppress(KeyboardInterrupt):
        print(f"export VLLM_BASE_URL={server.url}/v1", flush=True)
        Event().wait()
