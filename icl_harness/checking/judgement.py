"""A text, read and judged. This is the one place where `reading` and `judging` meet."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.foresight import foresee
from icl_harness.claims import Reading
from icl_harness.judging import blame as blaming
from icl_harness.judging.blame import Blame
from icl_harness.judging.inheritance import built_on_slip, inherited
from icl_harness.judging.judge import Ruling, judge_all
from icl_harness.judging.order import in_order
from icl_harness.judging.truth import GroundTruth, truth_of
from icl_harness.reading.reader import read
from icl_harness.reading.transcript import with_transcript
from icl_harness.records import Transcribing, Transcript


@dataclass(frozen=True)
class Judgement:
    truth: GroundTruth
    reading: Reading
    rulings: list[Ruling]
    unread: set[int]  # the lines of work that give neither a decided claim nor an answer
    transcript: Transcribing | None
    blame: Blame | None = None  # the first slip
    following: Mapping[Term, Term] = field(default_factory=dict)  # reference steps that it has

    @cached_property
    def answer(self) -> Ruling | None:
        return next((r for r in reversed(self.rulings) if r.claim is self.reading.answer), None)

    @property
    def is_right(self) -> bool:
        return self.answer is not None and self.truth.is_answer(self.answer.value)

    @cached_property
    def inherited(self) -> set[Ruling]:
        return inherited(self.rulings, self.blame, self.truth)

    @cached_property
    def built_on_slip(self) -> set[Ruling]:
        return built_on_slip(self.rulings, self.blame, self.truth)

    @cached_property
    def in_doubt(self) -> set[int]:
        """The lines that may be false equations, for all that we can tell."""
        undecided = (r for r in self.rulings if r.claim.is_firm and r.is_true is None)
        # A true example may be too large for us to run.
        steps = (r for r in undecided if r.flaw is None or r.claim.start is self.truth.problem)
        return {*self.reading.unread_equations, *(r.line for r in steps if r.claim.subject)}


def judge_reply(
    problem: Term,
    text: str,
    notation: Notation,
    *,
    is_cut: bool = False,
    any_term: bool = False,
    transcript: Transcript | None = None,
) -> Judgement:
    """`any_term`: its answer need not be a value."""
    truth = truth_of(problem, notation)
    parsed, following = foresee(text, truth)
    reading = read(text, problem, truth.notation, is_cut=is_cut, any_term=any_term, parsed=parsed)
    judged = _judged(reading, text, transcript, truth)
    blame = blaming.in_reply(judged.rulings, judged.reading, judged.unread, truth)
    return replace(judged, blame=blame, following=following)


def judge_thinking(
    problem: Term,
    text: str,
    notation: Notation,
    *,
    is_cut: bool = False,
    answer: Term | None = None,
    transcript: Transcript | None = None,
) -> Judgement:
    """`answer` is that of the visible reply."""
    truth = truth_of(problem, notation)
    reading = read(text, problem, truth.notation, is_cut=is_cut, is_thinking=True)
    judged = _judged(reading, text, transcript, truth, is_thinking=True)
    return replace(judged, blame=blaming.in_thinking(judged.rulings, answer, truth))


def _judged(
    reading: Reading,
    text: str,
    transcript: Transcript | None,
    truth: GroundTruth,
    *,
    is_thinking: bool = False,
) -> Judgement:
    """With nothing blamed yet."""
    outcome = None
    if transcript is not None:
        reading = with_transcript(
            reading, text, transcript, truth.problem, truth.notation, is_thinking=is_thinking
        )
        counts = (len(transcript.entries), reading.dropped, transcript.failed_pieces)
        outcome = Transcribing(transcript.reader, *counts)
    rulings = in_order(judge_all(reading.claims, truth), truth, goes_back=is_thinking)
    equations = [ruling for ruling in rulings if ruling.claim.is_firm and ruling.claim.subject]
    undecided = {r.line for r in equations if r.is_true is None and r.claim is not reading.answer}
    if undecided:
        undecided -= {ruling.line for ruling in equations if ruling.is_true is not None}
    return Judgement(truth, reading, rulings, undecided | reading.unread, outcome)
