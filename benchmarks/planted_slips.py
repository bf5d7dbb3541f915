"""Change the result of a true sum in real thinking, and see if the checker finds that line.

python -m benchmarks.planted_slips THINKING.jsonl ... [--misses]

Rows are those of `labelled_replies`. The sums are found by a pattern that shares nothing with the
reader, in thinking on `arithmetic` that has no slip by its label and none by the checker.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

import icl_harness

_NUMBER = r"(?:\(-?\d+\)|-?\d+)"
_SUM = re.compile(
    rf"(?<![\d,.)\-+*/^]) ?(?<![-+*/=] )(?<![-+*/=\d,.])({_NUMBER}) ?([-+*]) ?({_NUMBER})"
    r" ?(?:=|is|equals|gives) ?(-?\d+)(?![\d?]|,\d|\.\d| ?[-+*/(])"
)
_EACH = 8


def true_sums(thinking: str) -> Iterator[re.Match[str]]:
    for found in _SUM.finditer(thinking):
        a, b = (int(found[group].strip("()")) for group in (1, 3))
        if {"+": a + b, "-": a - b, "*": a * b}[found[2]] == int(found[4]):
            yield found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--misses", action="store_true", help="print each miss")
    arguments, random, results = parser.parse_args(), Random(0), []
    lines = (line for file in arguments.files for line in file.read_text("utf-8").splitlines())
    for row in map(json.loads, lines):
        if row["task"] != "arithmetic" or row["expected"]["slip_lines"]:
            continue
        problem, text = icl_harness.load_task("arithmetic").problem(row["input"]), row["thinking"]
        sums = (
            [] if problem.check(row["reply"], thinking=text).thinking.error else [*true_sums(text)]
        )
        for found in random.sample(sums, min(_EACH, len(sums))):
            start, end = found.span(4)
            wrong = f"{text[:start]}{int(found[4]) + random.choice([1, 2, 10])}{text[end:]}"
            slip = problem.check(row["reply"], thinking=wrong).thinking.error
            results.append(slip is not None and slip.line == text.count("\n", 0, start) + 1)
            if arguments.misses and not results[-1]:
                print(repr(wrong[max(start - 80, 0) : end + 40]))
    print(f"{sum(results)} of {len(results)} found: {sum(results) / len(results):.1%}")


if __name__ == "__main__":
    main()
