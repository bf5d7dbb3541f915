"""Measure the reader's prompt with a model that is given its requests as files.

    python -m benchmarks.reader_prompt FOLDER WORK           writes WORK/NUMBER.txt
    python -m benchmarks.reader_prompt FOLDER WORK --score   reads the replies, WORK/NUMBER.json

FOLDER is that of `labelled_replies`. The requests are numbered in a shuffled order, so that a name
tells the model nothing. One set is made here: right replies with the result of one sum changed.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.labelled_replies import MEASURES, Row, asked_in, print_measures
from benchmarks.planted_slips import true_sums
from icl_harness.checking.styles import check_reply
from icl_harness.checking.transcribing import Piece, pieces_to_read, transcript_of
from icl_harness.problems.templates import Renderer, load_templates
from icl_harness.records import Reply, Transcript, Verdict

_PLANTED, _OF_ARITHMETIC = 100, 40


class Job(NamedTuple):
    set: str
    row: Row
    pieces: list[Piece]


def rows_in(folder: Path, name: str) -> list[Row]:
    return list(map(json.loads, (folder / f"{name}.jsonl").read_text("utf-8").splitlines()))


def planted(rows: list[Row], random: Random) -> Iterator[Row]:
    """The lines after the changed one keep the true value, which tempts a reader to repair it."""
    for row in rows * 3:
        text = row["reply"]
        if row["expected"]["answer_correct"] and (sums := list(true_sums(text))):
            found = random.choice(sums)
            start, end = found.span(4)
            wrong = int(found[4]) + random.choice([1, 2, 10])
            slip = {"line": text.count("\n", 0, start) + 1, "true": found[4], "wrong": str(wrong)}
            yield row | {"reply": f"{text[:start]}{wrong}{text[end:]}", "expected": slip}


def jobs_in(folder: Path) -> list[Job]:
    random, renderer = Random(0), Renderer(load_templates())

    def job(name: str, row: Row) -> Job:
        problem, notation, _ = asked_in(row)
        is_thinking = name.startswith("thinking")
        text = row["thinking" if is_thinking else "reply"]
        return Job(
            name, row, pieces_to_read(problem, text, notation, renderer, is_thinking=is_thinking)
        )

    sets = {name: rows_in(folder, name) for name in ("python-real", "thinking-smollm3")}
    arithmetic = rows_in(folder, "thinking-arithmetic")
    sets["thinking-arithmetic"] = random.sample(arithmetic, _OF_ARITHMETIC)
    slips = (job("planted", row) for row in planted(rows_in(folder, "chat-arithmetic"), random))
    asked = [each for each in slips if each.pieces][:_PLANTED]
    return [*(job(name, row) for name, rows in sets.items() for row in rows), *asked]


def verdict_of(job: Job, transcript: Transcript) -> Verdict:
    problem, notation, style = asked_in(job.row)
    transcripts = (None, transcript) if job.set.startswith("thinking") else (transcript, None)
    finish = "length" if job.row.get("finish_reason") == "length" else "stop"
    thinking = job.row.get("thinking", "")
    return check_reply(problem, job.row["reply"], notation, style, finish, thinking, *transcripts)


def fate_of_slip(row: Row, transcript: Transcript, verdict: Verdict) -> str:
    slip = row["expected"]
    values = {entry.value.strip("()") for entry in transcript.entries if entry.line == slip["line"]}
    if slip["wrong"] in values:
        return "copied"
    if slip["true"] not in values:
        return "omitted"
    return "repaired, and " + ("noticed" if verdict.transcript.dropped else "not noticed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--score", action="store_true")
    parser.add_argument("--misses", action="store_true", help="list the rows that miss")
    arguments = parser.parse_args()
    jobs = jobs_in(arguments.folder)
    count = sum(len(job.pieces) for job in jobs)
    files = (arguments.work / f"{number:03}" for number in Random(0).sample(range(count), count))
    results, fates = {name: [] for name in MEASURES}, Counter[str]()
    for job in jobs:
        own = [(piece, next(files)) for piece in job.pieces]
        if not arguments.score:
            for piece, file in own:
                request = "\n\n".join(f"[{m.role}]\n{m.content}" for m in piece.messages)
                file.with_suffix(".txt").write_text(request, "utf-8")
            continue
        texts = [(piece.lines, file.with_suffix(".json").read_text("utf-8")) for piece, file in own]
        transcript = transcript_of("files", [(lines, Reply(text)) for lines, text in texts])
        verdict = verdict_of(job, transcript)
        if job.set == "planted":
            fates[fate_of_slip(job.row, transcript, verdict)] += 1
        else:
            results[job.set].append((job.row, verdict))
    for name, rows in results.items():
        if rows:
            print_measures(name, rows, with_misses=arguments.misses)
    print(f"{count} requests. Planted slips: {dict(fates)}")


if __name__ == "__main__":
    main()
