"""Grades that people gave, stored beside a run's replies, and which of several counts."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from statistics import multimode
from typing import NamedTuple, get_args

from filelock import FileLock
from pydantic import BaseModel

from icl_harness.files import read_stored, write_atomically
from icl_harness.problems.cell import STATING_RULES, digest
from icl_harness.records import ErrorKind, Reply
from icl_harness.running.run_folder import Sample

FORMAT_VERSION, FILE = 1, "grades.json"
AUTOMATIC, UNSURE = "automatic", "needs_review"
_RULE_GRADES = ("correct", "incorrect", UNSURE)
# These say how a reply ends, and not that anything in it is false.
ENDINGS = ("truncated", "refusal", "no_answer", "no_progress", "overshoot")
# Thinking gives no answer of its own, so only a false line can be wrong with it.
THINKING_GRADES = (
    *_RULE_GRADES,
    *(kind for kind in get_args(ErrorKind) if kind not in (*ENDINGS, "unlocated")),
)


class Grade(NamedTuple):
    """Of one text: a reply, or its thinking."""

    name: str  # "correct", "incorrect", UNSURE or a kind of error
    line: int | None = None  # the first false one, from 1

    def __str__(self) -> str:
        return f"{self.name} on line {self.line}" if self.line else self.name


class Entry(BaseModel):
    """What one grader wrote about one reply."""

    grade: str | None = None
    line: int | None = None
    thinking_grade: str | None = None
    thinking_line: int | None = None
    notes: str = ""

    @property
    def of_reply(self) -> Grade | None:
        return Grade(self.grade, self.line) if self.grade else None

    @property
    def of_thinking(self) -> Grade | None:
        return Grade(self.thinking_grade, self.thinking_line) if self.thinking_grade else None

    def __str__(self) -> str:
        thinking = self.of_thinking and f"{self.of_thinking} in the thinking"
        return ", and ".join(map(str, filter(None, [self.of_reply, thinking])))

    def updated(self, later: "Entry") -> "Entry":
        """An empty cell erases nothing, but a line does not outlive the grade that it went with."""
        changes = later.model_dump(exclude_defaults=True)
        if later.grade not in (None, self.grade):
            changes["line"] = later.line
        if later.thinking_grade not in (None, self.thinking_grade):
            changes["thinking_line"] = later.thinking_line
        return self.model_copy(update=changes)

    def contradicts(self, other: "Entry") -> bool:
        mine, theirs = (e.model_dump(exclude={"notes"}, exclude_none=True) for e in (self, other))
        return any(mine[name] != theirs[name] for name in mine.keys() & theirs.keys())


Graders = dict[str, dict[str, Entry]]  # by the grader's name, then by the reply's id


class _Stored(BaseModel):
    version: int = FORMAT_VERSION
    graders: Graders = {}


def grades_for(style: str) -> tuple[str, ...]:
    return _RULE_GRADES if style == STATING_RULES else (*_RULE_GRADES, *get_args(ErrorKind))


def reply_id(sample: Sample) -> str:
    """It hides the model, fits no other run's reply, and looks like no number or date."""
    assert isinstance(sample.outcome, Reply)
    return "r" + digest([*sample.key, sample.outcome.text], 14)


def typed_id(text: object) -> str:
    """An id as it comes back in a person's file, perhaps in capitals or with stray signs."""
    return "".join(filter(str.isalnum, str(text))).lower()


def _load(folder: Path) -> _Stored:
    file = folder / FILE
    if not file.exists():
        return _Stored()
    return read_stored(file, _Stored, FORMAT_VERSION, "remove it, and import the sheets again")


def load_grades(folder: Path) -> dict[str, dict[str, Entry]]:
    """By the reply's id, then by grader."""
    return by_reply(_load(folder).graders)


def by_reply(graders: Graders) -> dict[str, dict[str, Entry]]:
    """Notes alone are no grade."""
    grades: dict[str, dict[str, Entry]] = {}
    for grader, entries in graders.items():
        for name, entry in entries.items():
            if entry.grade or entry.thinking_grade:
                grades.setdefault(name, {})[grader] = entry
    return grades


def grades_lock(folder: Path) -> FileLock:
    return FileLock(folder / ".grades.lock")


def store_grades(folder: Path, grader: str, entries: Mapping[str, Entry]) -> int:
    """Returns how many of the grader's earlier grades changed."""
    with grades_lock(folder):
        stored = _load(folder)
        changed = add_entries(stored.graders, grader, entries)
        write_atomically(folder / FILE, stored.model_dump_json(indent=1, exclude_none=True))
    return changed


def add_entries(graders: Graders, grader: str, entries: Mapping[str, Entry]) -> int:
    grader = next((known for known in graders if known.casefold() == grader.casefold()), grader)
    own, changed = graders.setdefault(grader, {}), 0
    for name, new in entries.items():
        old = own.get(name, Entry())
        own[name] = old.updated(new)
        changed += old.contradicts(new)
    return changed


def leading(grades: Iterable[Grade | None]) -> list[Grade]:
    """Those with the most votes, each with the line that most of its voters give.

    Graders who are unsure abstain.
    """
    decided = [grade for grade in grades if grade and grade.name != UNSURE]
    leaders = []
    for name in multimode(grade.name for grade in decided):
        lines = multimode(grade.line for grade in decided if grade.name == name and grade.line)
        leaders.append(Grade(name, lines[0] if len(lines) == 1 else None))
    return leaders


def majority(grades: Iterable[Grade | None]) -> Grade | None:
    """The grade that counts. A tie leaves the reply ungraded."""
    leaders = leading(grades)
    return leaders[0] if len(leaders) == 1 else None


def is_disputed(entries: Collection[Entry]) -> bool:
    """Graders are tied, on a grade or on its line."""

    def is_tied(grades: list[Grade | None]) -> bool:
        leaders = leading(grades)
        if len(leaders) != 1:
            return bool(leaders)
        [(name, line)] = leaders
        return line is None and any(g and g.name == name and g.line for g in grades)

    of_reply, of_thinking = [e.of_reply for e in entries], [e.of_thinking for e in entries]
    return is_tied(of_reply) or is_tied(of_thinking)


def disputed_ids(grades: Mapping[str, Mapping[str, Entry]]) -> set[str]:
    return {name for name, entries in grades.items() if is_disputed(entries.values())}
