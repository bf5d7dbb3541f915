"""Measure the checker on replies with known verdicts.

    python benchmarks/labelled_replies.py FOLDER [--misses] [--claims]

FOLDER holds the JSON Lines files that `docs/measurements.md` names, with labels under `expected`.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.styles import check_reply
from icl_harness.languages import Source
from icl_harness.problems.task import Task, load_task
from icl_harness.reading.transcript import entries_in
from icl_harness.records import Transcript, Verdict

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
    is_right = row["expected"]["answer_correct"] and row["expected"].get("line") is None
    return verdict.error is None if is_right else None


def first_error_matches(row: Row, verdict: Verdict) -> bool:
    found = (verdict.error.kind if verdict.error else None, line_of(verdict))
    return found == (row["expected"]["kind"], row["expected"]["line"])


def validity_matches(row: Row, verdict: Verdict) -> bool:
    return bool(verdict.trace_valid == row["expected"]["trace_valid"])


def slip_is_found(row: Row, verdict: Verdict) -> bool | None:
    """Of slips that state a value. One that is only a misreading in words is left out."""
    expected, slip = row["expected"], verdict.thinking and verdict.thinking.error
    if not expected["slip_lines"] or expected.get("said_as") == "structure":
        return None
    return slip is not None and slip.line in expected["slip_lines"]


def no_false_alarm(row: Row, verdict: Verdict) -> bool | None:
    slip = verdict.thinking and verdict.thinking.error
    return None if row["expected"]["slip_lines"] else slip is None


def corrected_matches(row: Row, verdict: Verdict) -> bool | None:
    slip = verdict.thinking and verdict.thinking.error
    if slip is None or not slip_is_found(row, verdict):
        return None
    return bool(slip.corrected == row["expected"]["corrected"])


def slip_is_located(row: Row, verdict: Verdict) -> bool | None:
    return None if row["expected"]["line"] is None else line_of(verdict) == row["expected"]["line"]


def real_answer_matches(row: Row, verdict: Verdict) -> bool | None:
    """Answers on `factors` are written as products, which no general reader takes for lists."""
    return None if row["function"] == "factors" else answer_matches(row, verdict)


def real_slip_is_found(row: Row, verdict: Verdict) -> bool | None:
    slips = row["expected"]["slip_lines"]
    return line_of(verdict) in slips if slips else None


def blamed_line_is_right(row: Row, verdict: Verdict) -> bool | None:
    return line_of(verdict) in row["expected"]["slip_lines"] if line_of(verdict) else None


def clean_is_not_flagged(row: Row, verdict: Verdict) -> bool | None:
    return None if row["expected"]["slip_lines"] else line_of(verdict) is None


def thinking_is_not_flagged(row: Row, verdict: Verdict) -> bool:
    return not (verdict.thinking and verdict.thinking.error)


def fields_match(row: Row, verdict: Verdict) -> bool:
    slip = verdict.thinking and verdict.thinking.error
    found = asdict(verdict) | {
        "line": line_of(verdict),
        "kind": verdict.error and verdict.error.kind,
        "has_thinking": verdict.thinking is not None,
        "thinking_line": slip and slip.line,
        "corrected": slip and slip.corrected,
    }
    return all(found[name] == value for name, value in row["expected"].items())


THINKING = [slip_is_found, no_false_alarm, corrected_matches]
REAL = [real_answer_matches, real_slip_is_found, blamed_line_is_right, clean_is_not_flagged]
MEASURES: dict[str, list[Measure]] = {
    "bigbench-mistake": [answer_matches, human_line, either_line],
    "bbh-codex": [answer_matches, loop_is_named],
    "chat-arithmetic": [answer_matches, false_step_is_found, is_not_flagged],
    "chat-styles": [answer_matches, first_error_matches, validity_matches],
    "thinking-arithmetic": THINKING,
    "thinking-styles": THINKING,
    "thinking-smollm3": THINKING,
    "python-styles": [answer_matches, slip_is_located, is_not_flagged],
    "python-real": REAL,
    "programs-real": REAL,
    "thinking-hanoi": [answer_matches, thinking_is_not_flagged],
    "replies": [fields_match],
}


def asked_in(row: Row) -> tuple[Term, Notation, str]:
    """The problem, its notation and the style."""
    task = load_task(row.get("task", "arithmetic"))
    if "source" in row:
        settings = f'function = "{row["function"]}"'
        source = Source(language="python", text=row["source"], settings=settings)
        task = Task(row["function"], source)
    style = task.style
    return task.read_term(row["input"], task.notation()), task.notation(), style


def checked_rows(file: Path, *, with_claims: bool = False) -> Iterator[tuple[Row, Verdict]]:
    for row in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        (problem, notation, style), thinking = asked_in(row), row.get("thinking", "")
        finish = "length" if row.get("finish_reason") == "length" else "stop"
        transcripts = (
            Transcript("given", entries_in(row[key])) if with_claims and key in row else None
            for key in ("claims", "thinking_claims")
        )
        yield (
            row,
            check_reply(problem, row["reply"], notation, style, finish, thinking, *transcripts),
        )


def print_measures(name: str, rows: list[tuple[Row, Verdict]], *, with_misses: bool) -> None:
    unread = sum(verdict.lines_unread for _, verdict in rows)
    print(f"{name}: {len(rows)} replies, {unread} lines unread")
    for measure in MEASURES[name]:
        results = [(row, verdict, measure(row, verdict)) for row, verdict in rows]
        counted = [hit for _, _, hit in results if hit is not None]
        hits, total = sum(counted), len(counted)
        print(f"  {measure.__name__:<22}{hits:>4} of {total:<4}{hits / max(total, 1):7.1%}")
        for row, verdict, hit in results if with_misses else []:
            if hit is False:
                slip = verdict.thinking and (verdict.thinking.error or "no slip")
                said = getattr(slip or verdict, "explanation", slip)
                print(f"    {row['id']} {row['expected']} answer={verdict.answer} {said}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the rows that miss")
    parser.add_argument("--claims", action="store_true", help="use the transcripts in the rows")
    arguments = parser.parse_args()
    for name in MEASURES:
        if not (file := arguments.folder / f"{name}.jsonl").exists():
            continue
        rows = list(checked_rows(file, with_claims=arguments.claims))
        print_measures(name, rows, with_misses=arguments.misses)


if __name__ == "__main__":
    main()
