"""The few replies of a cell that are kept whole, to be shown as examples."""

from icl_harness.records import IS_SUMMARY, Reply, Slip
from icl_harness.results.human_grades import UNSURE
from icl_harness.results.scoring import Scored


class Examples:
    """The most telling reply with each kind of error, and with each kind of slip in thinking."""

    def __init__(self) -> None:
        self.errors: dict[str, Scored] = {}
        self.slips: dict[tuple[str, bool], Scored] = {}  # also by whether it is in a summary

    def add(self, scored: Scored) -> None:
        grade, reply = scored.grade, scored.sample.outcome
        if grade not in ("correct", UNSURE) and grade == scored.automatic_grade:
            self.errors[grade] = min(self.errors.get(grade, scored), scored, key=how_telling)
        if (slip := slip_of(scored)) and isinstance(reply, Reply):
            kind = slip.kind, bool(reply.notes.get(IS_SUMMARY))
            self.slips[kind] = min(self.slips.get(kind, scored), scored, key=how_telling)

    def all(self) -> list[Scored]:
        return [*self.errors.values(), *self.slips.values()]


def slip_of(scored: Scored) -> Slip | None:
    return scored.verdict.thinking.error if scored.verdict and scored.verdict.thinking else None


def how_telling(scored: Scored) -> tuple[bool, bool, int, int]:
    """Least for a wrong answer after a false line of a known kind."""
    verdict, where = scored.verdict, (scored.sample.problem.index, scored.sample.index)
    if verdict is None:  # wrong rules
        return False, False, *where
    errors = filter(None, [verdict.error, slip_of(scored)])
    is_clear = any(error.line and error.kind not in ("other", "malformed") for error in errors)
    return verdict.answer_correct, not is_clear, *where
