"""One sample as the page's script shows it: its texts, with what is wrong in them marked."""

import json
from collections import defaultdict
from functools import lru_cache
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.checking.styles import STYLES
from icl_harness.checking.thinking import marked_claims
from icl_harness.errors import LimitError
from icl_harness.problems.task import Task
from icl_harness.records import FirstError, Reply
from icl_harness.replies.markup import split_lines
from icl_harness.replies.thinking import parts_of
from icl_harness.reporting.differences import differences
from icl_harness.reporting.excerpts import Span, clipped, excerpt, line_that_gives, pieces
from icl_harness.reporting.trees import tree_nodes
from icl_harness.results.scoring import Scored

_PROSE = 4_000  # characters kept of a long message in a prompt
_THINKING, _FALSE_LINES = 30_000, 5  # characters from its start, and false lines past them

View = dict[str, Any]


class Views:
    """What several samples have in common is stored once, and named by its place in `shared`."""

    def __init__(self) -> None:
        self.shared: dict[str, int] = {}
        self.characters = 0
        self._reference = lru_cache(16)(_reference)
        self._beside = lru_cache(None)(self._reference_view)
        self._tree = lru_cache(None)(self._tree_view)

    def _share(self, value: Any) -> int:
        text = json.dumps(value)
        self.characters += len(text) * (text not in self.shared)
        return self.shared.setdefault(text, len(self.shared))

    def of(self, scored: Scored, task: Task) -> View:
        sample, verdict = scored.sample, scored.verdict
        cell, problem, reply = sample.cell, sample.problem, sample.outcome
        notation, error = task.notation_for(cell), verdict.error if verdict else None
        prompt = [(m.role, clipped(m.content, 2 * _PROSE, _PROSE)) for m in problem.messages]
        view: View = {
            "input": self._share(clipped(problem.input)),
            "prompt": [self._share(prompt[:-1]), self._share(prompt[-1:])],
            "note": clipped(_note(scored)),
        }
        if prefix := problem.prefix:
            view["given"] = self._share(excerpt(split_lines(prefix.text.rstrip())))
            view["planted"] = prefix.fault
        false_line = ""
        if isinstance(reply, Reply):
            text, thinking = parts_of(reply)
            lines = split_lines(text.rstrip())
            false_line = "".join(lines[error.line - 1 : error.line]) if error and error.line else ""
            view |= self._reply(lines, error, false_line, notation)
            if thinking.strip():
                view["thinking"] = _thinking(thinking, scored, task)
        if cell.states_rules:
            view["reference"] = self._share(excerpt(split_lines(problem.answer)))
        else:
            where = (task, notation, problem.input)
            expected = error.expected if error and error.line else None
            view["tree"] = self._tree(*where)
            view |= self._beside(*where, cell.style, expected, clipped(false_line))
        self.characters += len(json.dumps(view))
        return view

    def _reply(
        self, lines: list[str], error: FirstError | None, false_line: str, notation: Notation
    ) -> View:
        view: View = {}
        marks: dict[int, list[Span]] = {}
        if error and error.expected:
            missing: list[tuple[int, int]] = []
            if error.line and error.found:
                missing, wrong = differences(
                    error.expected, error.found, false_line, notation.token
                )
                marks[error.line] = [(*stretch, "wrong") for stretch in wrong]
            due = ((*stretch, "due") for stretch in missing)
            view["expected"] = pieces(error.expected, due, is_brief=True)
        line = error.line if error else None
        return view | {"line": line, "reply": self._share(excerpt(lines, [line], marks))}

    def _tree_view(self, task: Task, notation: Notation, problem: str) -> int | None:
        try:
            term = task.read_term(problem, notation)
            return self._share(tree_nodes(term, notation.about(term)))
        except LimitError:
            return None

    def _reference_view(
        self,
        task: Task,
        notation: Notation,
        problem: str,
        style: str,
        expected: str | None,
        false_line: str,
    ) -> View:
        lines = self._reference(task, notation, problem, style)
        number = line_that_gives(expected, lines, false_line) if expected else None
        return {"reference": self._share(excerpt(lines, [number])), "due": number}


def _reference(task: Task, notation: Notation, problem: str, style: str) -> list[str]:
    try:
        return STYLES[style].reference(task.read_term(problem, notation), notation).split("\n")
    except LimitError as error:
        return [f"There is none to show, as {error}."]


def _note(scored: Scored) -> str:
    if not isinstance(scored.sample.outcome, Reply):
        return f"The call failed, and is not scored: {scored.sample.outcome.error}"
    note = f"Not checked: {scored.unchecked}." if scored.unchecked else str(scored.explanation)
    if scored.verdict and scored.verdict.error and scored.verdict.error.line:
        note = note.partition(": expected `")[0].rstrip(".") + "."  # the rest is marked in place
    graded = [f"Graded {grade} by {grader}." for grader, grade in (scored.human or {}).items()]
    return " ".join([*graded, *["The checker says:"] * bool(graded), note])


def _thinking(text: str, scored: Scored, task: Task) -> View:
    lines = split_lines(text.rstrip())
    if scored.verdict is None or (verdict := scored.verdict.thinking) is None:
        return {"lines": excerpt(lines, head=_THINKING), "note": "It was not checked."}
    notation, slip = task.notation_for(scored.sample.cell), verdict.error
    marks: defaultdict[int, list[Span]] = defaultdict(list)
    problem, reply = task.read_term(scored.sample.problem.input, notation), scored.sample.outcome
    assert isinstance(reply, Reply)
    for mark in marked_claims(problem, reply, notation, scored.verdict.answer):
        marks[mark.line].append((mark.start, mark.end, mark.state))
    notes = [f"{verdict.false_claims:,} of its {verdict.claims:,} claims are false."]
    if slip:
        notes += [
            clipped(slip.explanation),
            f"It is {'' if slip.corrected else 'never '}corrected.",
        ]
    if verdict.answer_line:
        notes.append(f"The right answer first appears on line {verdict.answer_line:,}.")
    near = [slip.line if slip else None, verdict.answer_line]
    false = [line for line, own in marks.items() if any(state != "true" for *_, state in own)]
    return {
        "lines": excerpt(lines, [*near, *false[:_FALSE_LINES]], marks, _THINKING),
        "note": " ".join(notes),
        "line": near[0],
        "answerLine": near[1],
    }
