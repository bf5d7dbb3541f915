"""Measure the rule grader on replies with known grades.

    python benchmarks/rule_summaries.py FOLDER

FOLDER holds `rule-summaries.jsonl`, whose rows have `id`, `task`, `reply` and `expected.grade`.
"""

import argparse
import json
import time
from pathlib import Path

from icl_harness.problems.task import load_task
from icl_harness.rules.grades import grade_rules


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    file = parser.parse_args().folder / "rule-summaries.jsonl"
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    start, as_labelled, wrongly_decided = time.process_time(), 0, 0
    for row in rows:
        task = load_task(row["task"])
        notation = task.notation(row.get("notation"), row.get("symbols"))
        graded, _ = grade_rules(task, row["reply"], notation)
        if graded.grade == row["expected"]["grade"]:
            as_labelled += 1
            continue
        wrongly_decided += graded.grade != "needs_review"
        print(
            f"{row['id']}: {row['expected']['grade']}, graded {graded.grade}. {graded.explanation}"
        )
    milliseconds = (time.process_time() - start) / len(rows) * 1000
    print(
        f"{as_labelled} of {len(rows)} graded as labelled, {wrongly_decided} wrongly called "
        f"correct or incorrect, {milliseconds:.0f} ms of CPU a reply"
    )


if __name__ == "__main__":
    main()
