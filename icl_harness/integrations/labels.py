"""A run's replies as labelled steps, for training a process reward model."""

from collections.abc import Iterator
from enum import Enum
from itertools import takewhile
from typing import Any, NamedTuple

from icl_harness.checking.judgement import Judgement, judge_reply
from icl_harness.checking.styles import STYLES, read_thinking
from icl_harness.checking.verdicts import shows_step
from icl_harness.claims import Claim
from icl_harness.integrations.export import FORMAT_VERSION
from icl_harness.providers.turns import as_dicts, as_text
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import IS_SUMMARY, FirstError, Reply, Slip, Verdict
from icl_harness.results.human_grades import UNSURE, reply_id
from icl_harness.results.scoring import Scored, score
from icl_harness.results.stored_answers import as_asked
from icl_harness.running.run_folder import RunFolder


class Steps(NamedTuple):
    texts: list[str]  # all are true but perhaps the last
    kind: str | None = None  # of the last, if it is false
    ends_unread: bool = False  # what follows them could not be judged


class LeftOut(Enum):
    """Why a reply has no row. Each value follows a number of replies."""

    UNREAD = "whose first step could not be read or judged"
    NO_STEP = "with no step to judge"
    OVERRULED = "on which a person's verdict differs from the automatic one, or is unsure"
    BEGUN = "that an intervention began for the model"
    OWN_RULES = "about the model's own rules"
    UNCHECKED = "whose steps are past the checker's limits"


def labelled_rows(run: RunFolder) -> Iterator[dict[str, Any] | LeftOut]:
    """One for each reply."""
    for scored in score(run):
        if isinstance(reply := scored.sample.outcome, Reply):
            yield _row(scored, reply, run)


def _is_overruled(scored: Scored) -> bool:
    """A person names one line at most, which does not say what the steps before it are worth."""

    def said(verdict: Verdict | None) -> object:
        thinking = verdict and verdict.thinking
        return verdict and (verdict.answer_correct, verdict.error, thinking and thinking.error)

    return scored.grade == UNSURE or said(scored.verdict) != said(scored.automatic)


def _row(scored: Scored, reply: Reply, run: RunFolder) -> dict[str, Any] | LeftOut:
    sample, verdict, cell = scored.sample, scored.verdict, scored.sample.cell
    if cell.intervention:
        return LeftOut.BEGUN
    if cell.states_rules or cell.applies_own_rules:
        return LeftOut.OWN_RULES
    if verdict is None:
        return LeftOut.UNCHECKED
    if _is_overruled(scored):
        return LeftOut.OVERRULED
    task, (visible, thinking), transcripts = (
        run.task(cell.task),
        parts_of(reply),
        sample.transcripts,
    )
    problem, notation, has_steps = as_asked(task, cell, sample.problem.input, sample.problem.answer)
    if not has_steps:
        return LeftOut.UNCHECKED
    thought = Steps([])
    if verdict.thinking and not reply.notes.get(IS_SUMMARY):
        judgement = read_thinking(problem, reply, notation, verdict.answer, transcripts.thinking)
        thought = _steps(thinking, judgement, verdict.thinking.error)
    steps = thought
    if not thought.texts or not (thought.kind or thought.ends_unread):
        is_cut, any_term = reply.finish == "length", not STYLES[cell.style].asks_for_value
        judgement = judge_reply(
            problem,
            visible,
            notation,
            is_cut=is_cut,
            any_term=any_term,
            transcript=transcripts.reply,
        )
        if thought.texts or shows_step(judgement):
            said = _steps(visible, judgement, verdict.error)
            steps = said._replace(texts=thought.texts + said.texts)
    if not steps.texts:
        is_unread = verdict.lines_unread or thought.ends_unread or steps.ends_unread
        return LeftOut.UNREAD if is_unread else LeftOut.NO_STEP
    first_error = len(steps.texts) - 1 if steps.kind else -1
    return {
        "id": reply_id(sample),
        "prompt": as_text(as_dicts(sample.problem.messages)),
        "completions": steps.texts,
        "labels": [index != first_error for index in range(len(steps.texts))],
        "first_error": first_error,
        "kind": steps.kind,
        "thinking_steps": len(thought.texts),
        "ends_unread": steps.ends_unread,
        # Never null, since loaders take a column's type from the first rows.
        "reader": next((own.reader for own in transcripts if own), ""),
        "answer_correct": verdict.answer_correct,
        "version": FORMAT_VERSION,
        "task": cell.task,
        "style": cell.style,
        "depth": cell.depth,
        "model": cell.model,
        "input": sample.problem.input,
    } | ({} if sample.row_id is None else {"row_id": sample.row_id})


def _steps(text: str, judgement: Judgement, error: FirstError | Slip | None) -> Steps:
    """A step ends with each line that has a judged claim, and takes the words that lead to it."""
    lines, doubts = split_lines(text), judgement.unread | judgement.in_doubt
    judged = (r.claim for r in judgement.rulings if r.counts or _opens_problem(r.claim, judgement))
    ends = {claim.place.line: claim.place.lines[-1] for claim in judged}
    doubts |= {
        r.line for r in judgement.rulings if r.is_true is False and r.claim.stance == "asserted"
    }
    texts: list[str] = []
    start = len(list(takewhile(lambda line: not line.strip(), lines)))
    for number in range(1, len(lines) + 1):
        kind = error.kind if error and number == error.line else None
        if number in doubts and not kind:
            return Steps(texts, ends_unread=True)
        if kind or (number in ends and number > start):
            end = ends.get(number, number)
            texts.append("\n".join(lines[start:end]))
            start = end
        if kind:
            return Steps(texts, kind)
    return Steps(texts)


def _opens_problem(claim: Claim, judgement: Judgement) -> bool:
    return claim.value is judgement.truth.problem and claim.is_alone
