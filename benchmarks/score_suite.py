"""What mocks and fixed replies score on the suite, and how much of it an export gives away.

python -m benchmarks.score_suite
"""

import json
import os
import subprocess
import sys
import warnings
from collections import Counter
from tempfile import TemporaryDirectory

import icl_harness as icl
from icl_harness.suite.definition import SUITE
from tests.support.climbers import asked, by_name, whole_suite
from tests.support.servers import Server

_NUMBERS = range(-200, 201)
FIXED_REPLIES = {
    "nothing": "",
    "zero": "= 0",
    "every number, on lines of their own": "\n".join(f"= {n}" for n in _NUMBERS),
    "every number, as alternatives": "The answer is " + " or ".join(map(str, _NUMBERS)),
    "every number, in a row": "= " + " ".join(map(str, _NUMBERS)),
}


def mocks(folder: str) -> None:
    """Through the real command and SDK."""
    for depth in (3, 15, 63):
        with Server(by_name) as server:
            command = [sys.executable, "-m", "icl_harness", "score", "--json"]
            command += ["--model", f"openai/mock-{depth}", "--out", f"{folder}/{depth}"]
            shown = subprocess.run(command, env=os.environ | server.env, capture_output=True)
        [own] = json.loads(shown.stdout)["scores"]
        print(f"Right up to depth {depth}: scores {own['score']} in {server.count} calls")


def fixed_replies(folder: str) -> None:
    answers = {task: Counter[str]() for task in SUITE.tasks}
    for cell, problems in whole_suite().problems.items():
        answers[cell.task].update(problem.answer for problem in problems)
    best = {task: own.most_common(1)[0] for task, own in answers.items()}
    for task, (_, count) in best.items():
        print(f"{task}: its commonest answer is right {count} of {answers[task].total()} times")
    models = {name: lambda _, text=text: text for name, text in FIXED_REPLIES.items()}
    models["the problem itself"] = lambda request: f"= {request.input}"
    models["each task's commonest answer"] = lambda r: f"= {best[asked(r.input)[0].task][0]}"
    for place, (name, model) in enumerate(models.items()):
        print(
            f"Always {name}: scores {icl.score(model, out=f'{folder}/fixed-{place}')['score']:.3f}"
        )


def sizes_and_overlap(exported: int = 1000) -> None:
    """With an export of each task with its default settings."""
    warnings.simplefilter("ignore")  # some depths have fewer problems than that
    shared = {depth: Counter[str]() for depth in SUITE.depths[:4]}
    for cell, problems in whole_suite().problems.items():
        if cell.depth in shared:
            data = icl.load_task(cell.task).problems(cell.depth, exported, "direct")
            shared[cell.depth][cell.task] = len(
                {p.input for p in data} & {p.input for p in problems}
            )
        elif cell.depth in SUITE.depths[-2:]:
            tokens = max(problem.reference_tokens for problem in problems)
            print(f"{cell.task} at depth {cell.depth}: a right reply has up to {tokens:,} tokens")
    for depth, counts in shared.items():
        print(f"Depth {depth}: {counts.total()} problems are among {exported:,} exported", +counts)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        mocks(scratch)
        fixed_replies(scratch)
    sizes_and_overlap()
