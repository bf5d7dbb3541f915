"""One sample as the page's script shows it: its texts, with what is wrong in them marked."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.marks import marked_claims
from icl_harness.checking.styles import read_thinking
from icl_harness.errors import LimitError
from icl_harness.problems.task import Task
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import parts_of
from icl_harness.records import FirstError, Prefix, Reply, Verdict
from icl_harness.reporting.differences import differences
from icl_harness.reporting.excerpts import Span, clipped, excerpt, line_that_gives, pieces
from icl_harness.reporting.trees import tree_nodes
from icl_harness.results.scoring import Scored
from icl_harness.results.stored_answers import Asked, as_asked

_PROSE = 4_000  # characters kept of a long message in a prompt
_THINKING, _FALSE_LINES = 30_000, 5  # characters from its start, and false lines past them
_LEFT_SIDE = re.compile(r".{0,80}= ?\Z")  # it is repeated, so that the two lines align
_SHARED = ("reply", "reference", "given", "tree")

View = dict[str, Any]


class Views:
    """What several samples have in common is stored once, and named by its place in `shared`."""

    def __init__(self) -> None:
        self.shared: dict[str, int] = {}
        self.characters = 0
        self._reference, self._tree = lru_cache(16)(_reference), lru_cache(256)(tree_nodes)

    def _share(self, value: Any) -> int:
        text = json.dumps(value)
        self.characters += len(text) * (text not in self.shared)
        return self.shared.setdefault(text, len(self.shared))

    def of(self, scored: Scored, task: Task) -> View:
        problem, reply = scored.sample.problem, scored.sample.outcome
        prompt = [(m.role, clipped(m.content, 2 * _PROSE, _PROSE)) for m in problem.messages]
        view: View = {
            "input": self._share(clipped(problem.input)),
            "prompt": [self._share(prompt[:-1]), self._share(prompt[-1:])],
            "note": clipped(_note(scored)),
        }
        text, thinking = parts_of(reply) if isinstance(reply, Reply) else ("", "")
        lines = split_lines(text.rstrip())
        if thinking.strip():
            unchecked = excerpt(split_lines(thinking), head=_THINKING)
            view["thinking"] = {"lines": unchecked, "note": "It was not checked."}
        if isinstance(reply, Reply):
            view["reply"] = excerpt(lines)
        if scored.sample.cell.states_rules:
            view["reference"] = excerpt(split_lines(problem.answer))
        else:
            view |= self._solution(scored, lines, task)
        view |= {name: self._share(view[name]) for name in _SHARED if name in view}
        self.characters += len(json.dumps(view))
        return view

    def _solution(self, scored: Scored, lines: Sequence[str], task: Task) -> View:
        sample, verdict = scored.sample, scored.verdict
        try:
            asked = as_asked(task, sample.cell, sample.problem.input, sample.problem.answer)
        except LimitError:
            return {"reference": excerpt([f"= {sample.problem.answer}"])}
        problem, notation = asked.term, asked.notation
        reference = self._reference(asked, sample.cell.style)
        view: View = {"tree": self._tree(problem, notation.about(problem))}
        if sample.problem.prefix:
            view |= _given(sample.problem.prefix, reference, notation)
        if verdict and verdict.error:
            view |= _error(verdict.error, lines, reference, notation)
        if verdict and verdict.thinking and isinstance(sample.outcome, Reply):
            view["thinking"] = _thinking(problem, sample.outcome, notation, verdict)
        return view | {"reference": excerpt(reference, [view.get("due")])}


def _reference(asked: Asked, style: str) -> list[str]:
    try:
        return asked.reference(style).split("\n")
    except LimitError as error:
        return [f"There is none to show, as {error}."]


def _note(scored: Scored) -> str:
    if not isinstance(scored.sample.outcome, Reply):
        return f"The call failed, and is not scored: {scored.sample.outcome.error}"
    note = f"Not checked: {scored.unchecked}." if scored.unchecked else str(scored.explanation)
    if scored.verdict and scored.verdict.error and scored.verdict.error.line:
        note = note.partition(": expected `")[0].rstrip(".") + "."  # the rest is marked in place
    graded = [f"Graded {grade} by {grader}." for grader, grade in (scored.human or {}).items()]
    if not graded:
        return note
    if scored.automatic and scored.explanation != scored.automatic.explanation:
        return " ".join([note, *graded, f"The checker's own grade is {scored.automatic_grade}."])
    return " ".join([*graded, "The checker says:", note])


def _marked(stretches: Sequence[tuple[int, int]], mark: str) -> list[Span]:
    return [(start, end, mark) for start, end in stretches]


def _error(
    error: FirstError, lines: Sequence[str], reference: Sequence[str], notation: Notation
) -> View:
    """`due` is the line of the reference that the false one should have been."""
    if not (error.line and error.expected and error.found):
        answer = error.expected and pieces(error.expected, [], is_brief=True)
        return {"line": error.line, "reply": excerpt(lines, [error.line]), "expected": answer}
    false_line = "".join(lines[error.line - 1 : error.line])
    missing, wrong = differences(error.expected, error.found, false_line, notation.token)
    left = _LEFT_SIDE.match(false_line[: max(false_line.rfind(error.found), 0)])
    expected = pieces(error.expected, _marked(missing, "due"), is_brief=True)
    return {
        "line": error.line,
        "reply": excerpt(lines, [error.line], {error.line: _marked(wrong, "wrong")}),
        "expected": [(left[0], ""), *expected] if left else expected,
        "due": line_that_gives(error.expected, reference, false_line),
    }


def _given(prefix: Prefix, reference: Sequence[str], notation: Notation) -> View:
    lines = split_lines(prefix.text.rstrip())
    if not prefix.fault:
        return {"given": excerpt(lines)}
    due = min(len(lines), len(reference))
    _, wrong = differences(reference[due - 1], lines[-1], lines[-1], notation.token)
    marks = {len(lines): _marked(wrong, "wrong")}
    return {"given": excerpt(lines, marks=marks), "planted": prefix.fault, "due": due}


def _thinking(problem: Term, reply: Reply, notation: Notation, verdict: Verdict) -> View:
    assert verdict.thinking is not None
    thinking, slip = verdict.thinking, verdict.thinking.error
    marks: defaultdict[int, list[Span]] = defaultdict(list)
    judgement = read_thinking(problem, reply, notation, verdict.answer)
    for mark in marked_claims(judgement, parts_of(reply).thinking):
        if mark.state in ("true", "false", "corrected") and (
            slip or mark.state == "true"
        ):  # a grader may have found no slip where the checker did
            marks[mark.line].append((mark.start, mark.end, mark.state))
    notes = [f"False claims: {thinking.false_claims:,} of {thinking.claims:,}."]
    if slip:
        notes.append(clipped(slip.explanation))
    if slip and slip.corrected is not None:
        notes.append(f"It is {'' if slip.corrected else 'never '}corrected.")
    if thinking.answer_line:
        notes.append(f"The right answer first appears on line {thinking.answer_line:,}.")
    near = [slip.line if slip else None, thinking.answer_line]
    false = [line for line, own in marks.items() if any(state != "true" for *_, state in own)]
    lines = split_lines(parts_of(reply).thinking.rstrip())
    return {
        "lines": excerpt(lines, [*near, *false[:_FALSE_LINES]], marks, _THINKING),
        "note": " ".join(notes),
        "line": near[0],
        "answerLine": near[1],
    }
