"""Grades that people gave, stored beside a run's replies, and how far they agree."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, get_args

from filelock import FileLock
from pydantic import BaseModel

from icl_harness.files import read_stored, write_atomically
from icl_harness.problems.cell import STATING_RULES, digest
from icl_harness.records import ErrorKind, Reply
from icl_harness.running.run_folder import Sample

FORMAT_VERSION, FILE = 1, "grades.json"
AUTOMATIC, UNSURE = "automatic", "needs_review"
_RULE_GRADES = ("correct", "incorrect", UNSURE)


class Entry(BaseModel):
    grade: str | None = None
    notes: str = ""


class _Stored(BaseModel):
    version: int = FORMAT_VERSION
    graders: dict[str, dict[str, Entry]] = {}  # by name, then by the reply's id


def grades_for(style: str) -> tuple[str, ...]:
    return _RULE_GRADES if style == STATING_RULES else (*_RULE_GRADES, *get_args(ErrorKind))


def reply_id(sample: Sample) -> str:
    """It hides the model, fits no other run's reply, and looks like no number or date."""
    assert isinstance(sample.outcome, Reply)
    return "r" + digest([*sample.key, sample.outcome.text], 14)


def _load(folder: Path) -> _Stored:
    file = folder / FILE
    if not file.exists():
        return _Stored()
    return read_stored(file, _Stored, FORMAT_VERSION, "remove it, and import the sheets again")


def load_grades(folder: Path) -> dict[str, dict[str, str]]:
    """By the reply's id, then by grader."""
    grades: dict[str, dict[str, str]] = {}
    for grader, entries in _load(folder).graders.items():
        for name, entry in entries.items():
            if entry.grade is not None:
                grades.setdefault(name, {})[grader] = entry.grade
    return grades


def store_grades(folder: Path, grader: str, entries: Mapping[str, Entry]) -> int:
    """Add to a grader's entries. An empty cell erases nothing. Returns how many grades changed."""
    with FileLock(folder / ".grades.lock"):
        stored, changed = _load(folder), 0
        grader = next((g for g in stored.graders if g.casefold() == grader.casefold()), grader)
        own = stored.graders.setdefault(grader, {})
        for name, new in entries.items():
            old = own.get(name, Entry())
            own[name] = Entry(grade=new.grade or old.grade, notes=new.notes or old.notes)
            changed += old.grade not in (None, own[name].grade)
        write_atomically(folder / FILE, stored.model_dump_json(indent=1))
    return changed


def majority(grades: Iterable[str]) -> str:
    """Graders who are unsure abstain, and a tie leaves the reply ungraded."""
    first, second, *_ = [
        *Counter(g for g in grades if g != UNSURE).most_common(2),
        (UNSURE, 0),
        ("", -1),
    ]
    return first[0] if first[1] > second[1] else UNSURE


def cohen_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """None when both gave one and the same grade throughout, as chance alone would then agree."""
    ones, others = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance = sum(count * others[grade] for grade, count in ones.items())
    agreed, total = sum(a == b for a, b in pairs), len(pairs)
    return None if by_chance == total**2 else (agreed * total - by_chance) / (total**2 - by_chance)


def agreement(replies: Iterable[Mapping[str, str]]) -> list[dict[str, Any]]:
    """For each pair of graders, over the replies that both decided."""
    pairs: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    for grades in replies:
        decided = sorted(
            (g for g in grades if grades[g] != UNSURE), key=lambda g: (g == AUTOMATIC, g)
        )
        for one, other in combinations(decided, 2):
            pair = grades[one], grades[other]
            # `incorrect` names no kind, so it agrees with any.
            if "incorrect" in pair and "correct" not in pair:
                pair = ("incorrect", "incorrect")
            pairs.setdefault((one, other), []).append(pair)
    return [
        {
            "graders": list(names),
            "replies": len(both),
            "agreed": sum(a == b for a, b in both),
            "kappa": cohen_kappa(both),
        }
        for names, both in sorted(pairs.items())
    ]
