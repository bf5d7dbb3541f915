"""One sample as the page's script shows it: its texts, with what is wrong in them marked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.checking.judgement import judge_reply
from icl_harness.checking.marks import marked_claims
from icl_harness.checking.styles import STYLES, read_thinking
from icl_harness.errors import LimitError
from icl_harness.pages.text import counted
from icl_harness.problems.task import Task
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import Mark, Prefix, Reply, Verdict
from icl_harness.reporting.excerpts import clipped, excerpt, line_that_gives
from icl_harness.reporting.marking import Text, compared, marked_text
from icl_harness.reporting.packing import Pack
from icl_harness.reporting.trees import tree_nodes
from icl_harness.results.scoring import Scored
from icl_harness.results.stored_answers import Asked, as_asked

_PROSE = 4_000  # characters kept of a long message in a prompt
_THINKING = 30_000  # characters kept from its start
_SHARED = ("reference", "reply", "thinking", "given", "tree")

View = dict[str, Any]


class Views:
    """A view names each of its texts by its index in the pack."""

    def __init__(self, pack: Pack) -> None:
        self._share = pack.add
        self._asked, self._reference = lru_cache(16)(as_asked), lru_cache(16)(_reference)
        self._tree = lru_cache(256)(tree_nodes)

    def of(self, scored: Scored, task: Task) -> View:
        problem, reply = scored.sample.problem, scored.sample.outcome
        prompt = [(m.role, clipped(m.content, 2 * _PROSE, _PROSE)) for m in problem.messages]
        view: View = {
            "input": self._share(clipped(problem.input)),
            "prompt": [self._share(prompt[:-1]), self._share(prompt[-1:])],
            "note": clipped(_note(scored)),
        }
        if isinstance(reply, Reply):
            text, thinking = parts_of(reply)
            view["reply"] = {"lines": excerpt(_lines(text))}
            if thinking.strip():
                unchecked = excerpt(_lines(thinking), head=_THINKING)
                view["thinking"] = {"lines": unchecked, "note": "It was not checked."}
        if scored.sample.cell.states_rules:
            view["reference"] = excerpt(split_lines(problem.answer))
        else:
            view |= self._solution(scored, task)
        return view | {name: self._share(view[name]) for name in _SHARED if name in view}

    def _solution(self, scored: Scored, task: Task) -> View:
        sample, verdict, reply = scored.sample, scored.verdict, scored.sample.outcome
        try:
            asked = self._asked(task, sample.cell, sample.problem.input, sample.problem.answer)
        except LimitError:
            return {"reference": excerpt([f"= {sample.problem.answer}"])}
        problem, notation = asked.term, asked.notation
        reference = self._reference(asked, sample.cell.style)
        view: View = {"tree": self._tree(problem, notation.about(problem))}
        if sample.problem.prefix:
            view |= _given(sample.problem.prefix, reference, notation)
        if verdict and isinstance(reply, Reply):
            lines, error = _lines(parts_of(reply).text), verdict.error
            marks = _reply_marks(scored, asked, reply, verdict)
            view["reply"] = marked_text(
                lines, marks, error, notation, transcript=verdict.transcript
            )
            if error and error.line and error.expected:
                false_line = "".join(lines[error.line - 1 : error.line])
                view["due"] = line_that_gives(error.expected, reference, false_line)
            if verdict.thinking:
                view["thinking"] = _thinking(scored, asked, reply, verdict)
        return view | {"reference": excerpt(reference, [view.get("due")])}


def _lines(text: str) -> list[str]:
    return split_lines(text.rstrip())


def _reference(asked: Asked, style: str) -> list[str]:
    try:
        return asked.reference(style).split("\n")
    except LimitError as error:
        return [f"There is none to show, as {error}."]


def _without_quotes(explanation: str) -> str:
    """They are in the task's notation. The page marks the model's own words in their place."""
    return explanation.partition(": expected `")[0].rstrip(".") + "."


def _note(scored: Scored) -> str:
    if not isinstance(scored.sample.outcome, Reply):
        return f"The call failed, and is not scored: {scored.sample.outcome.error}"
    note = f"Not checked: {scored.unchecked}." if scored.unchecked else str(scored.explanation)
    if scored.verdict and scored.verdict.error and scored.verdict.error.line:
        note = _without_quotes(note)
    graded = [f"Graded {grade} by {grader}." for grader, grade in (scored.human or {}).items()]
    if not graded:
        return note
    if scored.automatic and scored.explanation != scored.automatic.explanation:
        return " ".join([note, *graded, f"The checker's own grade is {scored.automatic_grade}."])
    return " ".join([*graded, "The checker says:", note])


def _reply_marks(scored: Scored, asked: Asked, reply: Reply, verdict: Verdict) -> list[Mark]:
    """True claims are left plain, unless a reader wrote them. So most replies need no judging."""
    sample, prefix = scored.sample, scored.sample.problem.prefix
    has_errors = bool(verdict.error or verdict.fresh_errors or verdict.inherited_errors)
    is_early_answer = bool(sample.cell.intervention and sample.cell.intervention.source)
    has_marks = has_errors or verdict.lines_unread or verdict.transcript
    if not (has_marks or (prefix and not verdict.answer_correct)):
        return []
    if is_early_answer or not asked.has_steps:
        return []
    given = split_lines(prefix.text.rstrip()) if prefix else []
    text = "\n".join([*given, parts_of(reply).text])
    judgement = judge_reply(
        asked.term,
        text,
        asked.notation,
        is_cut=reply.finish == "length",
        any_term=not STYLES[sample.cell.style].asks_for_value,
        transcript=sample.transcripts.reply,
    )
    marks = [_moved(mark, -len(given)) for mark in marked_claims(judgement, text)]
    marks = [m for m in marks if m.line > 0 and (m.state != "true" or m.transcribed)]
    # A grader overruled the checker, or a step from a planted fault back to the truth is no error.
    is_overruled = scored.automatic and scored.automatic.error != verdict.error
    if is_overruled or (prefix and verdict.answer_correct and not has_errors):
        return _without_errors(marks)
    return marks


def _moved(mark: Mark, lines: int) -> Mark:
    later = mark.corrected_at and mark.corrected_at + lines
    return replace(mark, line=mark.line + lines, corrected_at=later)


def _without_errors(marks: Sequence[Mark]) -> list[Mark]:
    return [mark for mark in marks if mark.state in ("true", "unread")]


def _given(prefix: Prefix, reference: Sequence[str], notation: Notation) -> View:
    """A planted fault is in the last line."""
    lines = _lines(prefix.text)
    if not prefix.fault:
        return {"given": {"lines": excerpt(lines)}}
    due = min(len(lines), len(reference))
    expected, wrong = compared(reference[due - 1], lines[-1], lines[-1], notation)
    kept, asides = excerpt(lines, marks={len(lines): wrong}), [("expected", expected)]
    return {
        "given": {"lines": kept, "line": len(lines), "asides": {len(lines): asides}},
        "due": due,
    }


def _thinking(scored: Scored, asked: Asked, reply: Reply, verdict: Verdict) -> Text:
    assert verdict.thinking is not None
    thinking, slip, text = verdict.thinking, verdict.thinking.error, parts_of(reply).thinking
    transcript = scored.sample.transcripts.thinking
    judgement = read_thinking(asked.term, reply, asked.notation, verdict.answer, transcript)
    marks = marked_claims(judgement, text)
    checked = scored.automatic and scored.automatic.thinking
    if checked and checked.error and not slip:  # a grader found none
        marks = _without_errors(marks)
    claims = counted(thinking.claims, "claim")
    notes = [f"The checker judged {claims}, and found {thinking.false_claims:,} false."]
    if slip:
        notes.append(clipped(_without_quotes(slip.explanation)))
    if slip and slip.corrected is not None:
        lines = (m.corrected_at for m in marks if m.line == slip.line and m.corrected_at)
        where = next((f"on line {line:,}" for line in lines), "later")
        notes.append(f"It is corrected {where}." if slip.corrected else "It is never corrected.")
    if thinking.answer_line:
        notes.append(f"The right answer first appears on line {thinking.answer_line:,}.")
    shown = marked_text(
        _lines(text),
        marks,
        slip,
        asked.notation,
        transcript=thinking.transcript,
        answer_line=thinking.answer_line,
        head=_THINKING,
    )
    return shown | {"note": " ".join(notes)}
