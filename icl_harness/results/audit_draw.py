"""An audit's random draw of replies, and the grades that were given to them, stored in the run."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from icl_harness.errors import InputError
from icl_harness.files import read_stored, write_atomically
from icl_harness.problems.cell import digest
from icl_harness.records import Verdict
from icl_harness.results.human_grades import (
    Entry,
    Graders,
    add_entries,
    by_reply,
    disputed_ids,
    grades_lock,
    reply_id,
)
from icl_harness.results.scoring import Scored

FORMAT_VERSION, FILE = 1, "audit.json"
LEAST_A_STRATUM = 10

Group = Literal["no_slip", "located", "unlocated", "thinking_slip"]


class Stratum(BaseModel):
    """One model's replies that the checker judged alike, at the time of the draw."""

    model: str
    verdict: Group
    ids: list[str]  # in a random order, so that a larger audit keeps the replies of a smaller one
    drawn: int = 0  # how many of the first ids


class Audit(BaseModel):
    version: int = FORMAT_VERSION
    strata: list[Stratum] = []
    # Apart from the run's other grades, which people gave to replies that they chose.
    graders: Graders = {}

    @property
    def drawn(self) -> set[str]:
        return {name for stratum in self.strata for name in stratum.ids[: stratum.drawn]}

    @property
    def disputed(self) -> set[str]:
        return disputed_ids(by_reply(self.graders))


def group_of(verdict: Verdict) -> Group:
    if verdict.error:
        return "located" if verdict.error.line else "unlocated"
    return "thinking_slip" if verdict.thinking and verdict.thinking.error else "no_slip"


def load_audit(folder: Path) -> Audit:
    file = folder / FILE
    if not file.exists():
        return Audit()
    return read_stored(file, Audit, FORMAT_VERSION, "remove it, and draw the audit again")


def _save(folder: Path, audit: Audit) -> None:
    write_atomically(folder / FILE, audit.model_dump_json(indent=1, exclude_none=True))


def draw(folder: Path, replies: Iterable[Scored], size: int) -> Audit:
    """The same size again gives the same replies, and a larger one adds to them."""
    found = [
        (reply_id(s.sample), s.sample.cell.model, group_of(s.automatic))
        for s in replies
        if s.automatic
    ]
    if not found:
        raise InputError(
            f"{folder} has no reply that solves a problem, which is what an audit measures. "
            "To grade stated rules, use --blind in place of --audit"
        )
    with grades_lock(folder):
        audit = load_audit(folder)
        if size == len(audit.drawn):
            return audit
        if size < len(audit.drawn):
            if audit.graders:
                raise InputError(
                    f"{folder} already has an audit of {len(audit.drawn):,} replies, with grades: "
                    f"give --audit {len(audit.drawn)} for the same replies, or more to add to them"
                )
            audit = Audit()
        audit.strata += _new_strata(found, audit)
        sizes, before = [len(s.ids) for s in audit.strata], [s.drawn for s in audit.strata]
        if size < (least := sum(max(count, 1) for count in before)):
            raise InputError(
                f"--audit {size} is too few to draw from each of this run's {len(sizes)} groups of "
                f"replies, one for each model and automatic verdict: give at least {least}, "
                f"and if you can {max(least, advised_size(audit))}"
            )
        for stratum, count in zip(audit.strata, allocate(size, sizes, before), strict=True):
            stratum.drawn = count
        _save(folder, audit)
    return audit


def _new_strata(replies: Iterable[tuple[str, str, Group]], audit: Audit) -> list[Stratum]:
    """Replies keep the stratum of their first draw. Those that came later get their own."""
    known = {name for stratum in audit.strata for name in stratum.ids}
    ids: dict[tuple[str, Group], list[str]] = {}
    for name, model, group in replies:
        if name not in known:
            ids.setdefault((model, group), []).append(name)
    # A sheet is in the order of its ids. This is another order, or a row's place would be a hint.
    return [
        Stratum(model=model, verdict=group, ids=sorted(own, key=lambda n: digest(["audit", n])))
        for (model, group), own in sorted(ids.items())
    ]


def allocate(total: int, sizes: Sequence[int], before: Sequence[int]) -> list[int]:
    """How many to draw from each stratum: evenly up to LEAST_A_STRATUM, then in proportion."""
    counts = list(before)

    def need(stratum: int) -> tuple[int, float]:
        return -min(counts[stratum], LEAST_A_STRATUM), sizes[stratum] / (counts[stratum] + 0.5)

    for _ in range(min(total, sum(sizes)) - sum(before)):
        counts[max((s for s, size in enumerate(sizes) if counts[s] < size), key=need)] += 1
    return counts


def advised_size(audit: Audit) -> int:
    return sum(max(min(len(s.ids), LEAST_A_STRATUM), s.drawn) for s in audit.strata)


def store_audit_grades(
    folder: Path, grader: str, entries: Mapping[str, Entry], *, is_its_sheet: bool
) -> int:
    """Returns how many count. From any other sheet, those are the ones that settle a dispute."""
    with grades_lock(folder):
        audit = load_audit(folder)
        if not is_its_sheet:
            disputed = audit.disputed
            entries = {name: entry for name, entry in entries.items() if name in disputed}
        if entries:
            add_entries(audit.graders, grader, entries)
            _save(folder, audit)
    return len(entries)
