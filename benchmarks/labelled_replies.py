"""Measure the checker on replies with known verdicts.

    python benchmarks/labelled_replies.py FOLDER [--misses]

FOLDER holds the JSON Lines files that `docs/verdicts.md` names, with labels under `expected`.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from icl_harness.checking.styles import check_reply
from icl_harness.problems.task import load_task
from icl_harness.records import Verdict

Row = dict[str, Any]
# A measure says whether a row counts as a hit, or None if the row is not one of its rows.
Measure = Callable[[Row, Verdict], bool | None]


def line_of(verdict: Verdict) -> int | None:
    return verdict.error.line if verdict.error else None


def answer_matches(row: Row, verdict: Verdict) -> bool:
    return bool(verdict.answer_correct == row["expected"]["answer_correct"])


def human_line(row: Row, verdict: Verdict) -> bool:
    return bool(line_of(verdict) == row["expected"]["labelled_line"])


def either_line(row: Row, verdict: Verdict) -> bool:
    return human_line(row, verdict) or line_of(verdict) == row["expected"]["computed_line"]


def loop_is_named(row: Row, verdict: Verdict) -> bool | None:
    if not row["expected"]["loops"]:
        return None
    error = verdict.error
    return error is not None and (error.kind == "non_termination" or error.line is not None)


def false_step_is_found(row: Row, verdict: Verdict) -> bool | None:
    if row["expected"]["answer_correct"]:
        return None
    last = len(row["reply"].rstrip().split("\n"))
    return (line_of(verdict) or last) < last


def is_not_flagged(row: Row, verdict: Verdict) -> bool | None:
    return verdict.error is None if row["expected"]["answer_correct"] else None


def first_error_matches(row: Row, verdict: Verdict) -> bool:
    found = (verdict.error.kind if verdict.error else None, line_of(verdict))
    return found == (row["expected"]["kind"], row["expected"]["line"])


def validity_matches(row: Row, verdict: Verdict) -> bool:
    return bool(verdict.trace_valid == row["expected"]["trace_valid"])


MEASURES: dict[str, list[Measure]] = {
    "bigbench-mistake": [answer_matches, human_line, either_line],
    "bbh-codex": [answer_matches, loop_is_named],
    "chat-arithmetic": [answer_matches, false_step_is_found, is_not_flagged],
    "chat-styles": [answer_matches, first_error_matches, validity_matches],
}


def checked_rows(file: Path) -> Iterator[tuple[Row, Verdict]]:
    for row in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        task = load_task(row.get("task", "arithmetic"))
        notation = task.notation()
        problem = task.read_term(row["input"], notation)
        finish = "length" if row.get("finish_reason") == "length" else "stop"
        yield row, check_reply(problem, row["reply"], notation, finish=finish)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the rows that miss")
    arguments = parser.parse_args()
    for name, measures in MEASURES.items():
        rows = list(checked_rows(arguments.folder / f"{name}.jsonl"))
        unread = sum(verdict.lines_unread for _, verdict in rows)
        print(f"{name}: {len(rows)} replies, {unread} lines unread")
        for measure in measures:
            results = [(row, verdict, measure(row, verdict)) for row, verdict in rows]
            counted = [hit for _, _, hit in results if hit is not None]
            hits, total = sum(counted), len(counted)
            print(f"  {measure.__name__:<22}{hits:>4} of {total:<4}{hits / total:7.1%}")
            for row, verdict, hit in results if arguments.misses else []:
                if hit is False:
                    print(f"    {row['id']} {row['expected']} {verdict.explanation}")


if __name__ == "__main__":
    main()
