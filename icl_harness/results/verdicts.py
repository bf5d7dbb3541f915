"""The verdicts on a run's replies, worked out on all cores when the run is large."""

import gc
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import loky

from icl_harness.checking.styles import check_reply
from icl_harness.errors import LimitError
from icl_harness.problems.cell import Cell
from icl_harness.problems.task import Task
from icl_harness.records import Finish, Prefix, Reply, Verdict
from icl_harness.results.continuations import check_continuation
from icl_harness.results.stored_answers import Asked, as_asked, check_answer_alone
from icl_harness.running.run_folder import REPLIES, RunFolder, Sample, Transcripts
from icl_harness.running.transcripts.store import FOLDER, TranscriptStore

Outcome = Verdict | str | None  # a text names the limit that a reply is past; None has no trace

BYTES_A_WORKER = 3_000_000  # of stored replies: fewer would not repay starting it
_MOST_WORKERS = 16  # one process reads the run, and cannot feed more
_IDLE_SECONDS = 300  # after which a worker ends, even if its parent was killed
_SAFE_PATH = "PYTHONSAFEPATH"
BATCH_SAMPLES, _BATCH_CHARACTERS = 500, 1_000_000


class _Question(NamedTuple):
    problem: str
    cell: str
    answer: str
    text: str
    finish: Finish
    thinking: str
    prefix: Prefix | None
    transcripts: Transcripts


class _Job(NamedTuple):
    cells: dict[str, tuple[Task, Cell]]
    questions: list[_Question | None]


def with_verdicts(
    run: RunFolder, only: Iterable[Sample] | None = None
) -> Iterator[tuple[Sample, Outcome]]:
    """In the order of the run, and as a stream. `only` is a few of its samples."""
    batches = _batches(with_transcripts(run, run.samples() if only is None else only))
    workers = _workers(run) if only is None else 0
    if workers < 2:
        for batch in batches:
            yield from zip(batch, _judge(_job(run, batch)), strict=True)
        return
    # Unlike the standard library's, these workers neither fork nor run the user's script again.
    with _safe_path():
        pool = loky.ProcessPoolExecutor(
            workers, timeout=_IDLE_SECONDS, initializer=_start_worker, env={_SAFE_PATH: "1"}
        )
    waiting: deque[tuple[list[Sample], loky.Future]] = deque()
    try:
        for batch in batches:
            job = _job(run, batch)
            with _safe_path():
                waiting.append((batch, pool.submit(_judge, job)))
            if len(waiting) > 3 * workers:
                samples, verdicts = waiting.popleft()
                yield from zip(samples, verdicts.result(), strict=True)
        for samples, verdicts in waiting:
            yield from zip(samples, verdicts.result(), strict=True)
    finally:
        pool.shutdown(kill_workers=not all(verdicts.done() for _, verdicts in waiting))


def with_transcripts(run: RunFolder, samples: Iterable[Sample]) -> Iterator[Sample]:
    store = TranscriptStore(run.path)
    run.damaged_lines |= {(f"{FOLDER}/{name}", line) for name, line in store.folder.damaged_lines}
    for sample in samples:
        if store and isinstance(sample.outcome, Reply) and not sample.problem.prefix:
            found = store.of_reply(sample.cell, sample.problem.input, sample.outcome)
            sample = replace(sample, transcripts=found)
        yield sample


@contextmanager
def _safe_path() -> Iterator[None]:
    """A Python process that starts inside imports nothing from the working folder.

    That may be a run from someone else, with a `select.py` in it. Besides its workers, the pool
    starts two processes that clean up after it, and they take this process's environment.
    """
    before = os.environ.get(_SAFE_PATH)
    os.environ[_SAFE_PATH] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[_SAFE_PATH]
        else:
            os.environ[_SAFE_PATH] = before


def _workers(run: RunFolder) -> int:
    file = run.path / REPLIES
    if not file.exists() or multiprocessing.current_process().daemon:  # it may have no children
        return 0
    wanted = min(file.stat().st_size // BYTES_A_WORKER, _MOST_WORKERS)
    return min(wanted, int(loky.cpu_count())) if wanted > 1 else 0


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends them
    gc.set_threshold(50_000)  # terms are many, and form no cycles


def _batches(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    batch, characters = [], 0
    for sample in samples:
        batch.append(sample)
        if isinstance(reply := sample.outcome, Reply):
            characters += len(reply.text) + len(reply.thinking)
        if len(batch) >= BATCH_SAMPLES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


def _job(run: RunFolder, samples: Sequence[Sample]) -> _Job:
    cells = {sample.problem.cell: sample.cell for sample in samples}
    solving = {name: (run.task(c.task), c) for name, c in cells.items() if not c.states_rules}
    return _Job(solving, [_question(s) if s.problem.cell in solving else None for s in samples])


def _question(sample: Sample) -> _Question | None:
    problem, reply = sample.problem, sample.outcome
    if not isinstance(reply, Reply):
        return None
    said = (reply.text, reply.finish, reply.thinking, problem.prefix, sample.transcripts)
    return _Question(problem.input, problem.cell, problem.answer, *said)


def _judge(job: _Job) -> list[Outcome]:
    """A problem's samples go together, as the checker shares work among them. Many are equal."""

    @lru_cache(1)
    def read(name: str, problem: str, answer: str) -> Asked:
        return as_asked(*job.cells[name], problem, answer)

    found: dict[_Question | None, Outcome] = {None: None}
    for question in sorted(set(filter(None, job.questions)), key=lambda own: own[:2]):
        problem, name, answer, text, finish, thinking, prefix, transcripts = question
        try:
            term, notation, has_steps = asked = read(name, problem, answer)
            cell = job.cells[name][1]
            reply = Reply(text, finish=finish, thinking=thinking)
            if not has_steps:
                found[question] = check_answer_alone(asked, reply, is_continued=bool(prefix))
            elif prefix is None:
                found[question] = check_reply(
                    term, text, notation, cell.style, finish, thinking, *transcripts
                )
            else:
                found[question] = check_continuation(term, reply, notation, cell, prefix)
        except LimitError as error:
            found[question] = str(error)
    return [found[question] for question in job.questions]
