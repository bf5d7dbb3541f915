"""What both rewards pay for replies with known verdicts.

    python -m benchmarks.rewarded_replies FOLDER [--misses]

FOLDER is that of `labelled_replies`.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from benchmarks.labelled_replies import MEASURES, Row, asked_in
from icl_harness.checking.credit import Attempt, reasoning_credit, trace_credit
from icl_harness.checking.styles import STYLES
from icl_harness.reading.thinking import split_thinking


def attempt_in(row: Row) -> Attempt:
    problem, notation, style = asked_in(row)
    return Attempt(problem, notation, STYLES[style], *split_thinking(row["reply"]))


def label_of(expected: Row) -> str:
    if not expected["answer_correct"]:
        return "wrong"
    keys = ("line", "labelled_line", "computed_line", "slip_lines")
    has_slip = any(expected.get(key) for key in keys)
    return "right after a slip" if has_slip else "right"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the rows that miss")
    arguments = parser.parse_args()
    for file in (arguments.folder / f"{name}.jsonl" for name in MEASURES):
        counts = Counter[tuple[str, str]]()
        for row in map(json.loads, file.read_bytes().splitlines() if file.exists() else []):
            if "answer_correct" not in row["expected"]:
                continue
            attempt, label = attempt_in(row), label_of(row["expected"])
            earned = reasoning_credit(attempt)
            counts[label, "replies"] += 1
            counts[label, "get 1 from reasoning_reward"] += earned == 1
            counts[label, "get 0.5 or more from trace_reward"] += trace_credit(attempt) >= 0.5
            if arguments.misses and (earned == 1) != (label == "right"):
                guesses = [(claim.place.line, claim.place.text) for claim in attempt.guesses]
                print(f"  {row['id']} is {label}, and gets {earned:.2f}. Guesses: {guesses}")
        for label in sorted({label for label, _ in counts}):
            found = (f"{count} {what}" for (own, what), count in counts.items() if own == label)
            print(f"{file.stem}, {label}: {', '.join(found)}")


if __name__ == "__main__":
    main()
