"""What a reply earns as a reward. Only a right one gets 0.5 or more.

A verdict gives a reply the benefit of every doubt, which a policy would learn to use. So a second
guess counts against it here, and credit for part of a trace ends at the first line in doubt.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import inf

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.chains import exact_chains
from icl_harness.checking.judgement import Judgement, judge_reply, judge_thinking
from icl_harness.claims import Claim
from icl_harness.judging.contractions import without_empty_calls
from icl_harness.problems.style import Style

RIGHT = 0.5  # the least for a right reply of the sort that was asked for
SKIPPING = 0.4  # the most that it adds to that, if its trace is not exact
_LUCKY = 0.25  # a right answer beside a false claim
_FREE_IN_TRACE, _FREE_IN_PROSE = 500, 4_000  # characters, beyond twice those of the work


@dataclass(frozen=True)
class RewardedStyle(Style):
    credit: Callable[[Attempt], float] = lambda attempt: float(attempt.is_right)


@dataclass
class Attempt:
    problem: Term
    notation: Notation
    style: RewardedStyle
    text: str  # the visible part
    thinking: str

    @cached_property
    def judgement(self) -> Judgement:
        any_term = not self.style.asks_for_value
        return judge_reply(self.problem, self.text, self.notation, any_term=any_term)

    @cached_property
    def guesses(self) -> list[Claim]:
        """The values that it puts forward as the answer, other than the right one."""
        offered = (c for c in self.judgement.reading.answers if c.stance != "denied")
        return [c for c in offered if not (self._is_goal(c.value) or self._is_operand(c))]

    def _is_operand(self, claim: Claim) -> bool:
        """A number of the problem on a line of its own, as in a sum that is set out in columns."""
        truth, number = self.judgement.truth, claim.value and claim.value.value
        if claim.basis != "inferred" or type(number) is not int or not truth.problem.symbol.compute:
            return False
        return any(each.value in (number, -number) for each in truth.inputs)

    def _is_goal(self, term: Term | None) -> bool:
        if term is None or self.style.asks_for_value:
            return self.judgement.truth.is_answer(term)
        return without_empty_calls(term) is without_empty_calls(self.style.goal(self.problem))

    @property
    def has_right_answer(self) -> bool:
        """And no other."""
        return self.judgement.answer is not None and not self.guesses

    @property
    def is_right(self) -> bool:
        return self.has_right_answer and self.judgement.blame is None

    @cached_property
    def first_doubt(self) -> float:
        """A line, or infinity."""
        judgement = self.judgement
        asserted = [ruling for ruling in judgement.rulings if ruling.claim.stance == "asserted"]
        false = [ruling.line for ruling in asserted if ruling.is_true is False]
        # After words, a step that is some other part of the problem is true, and no step.
        aside = (r for r in asserted if r.claim.relation == "restates" and r.claim.start)
        false += [r.line for r in aside if not judgement.truth.is_answer(r.value)]
        guessed = (claim.place.line for claim in self.guesses)
        return min((*false, *guessed, *judgement.in_doubt), default=inf)

    def brevity(self, free: int, written: int = 0) -> float:
        """1 for a text within its allowance, falling to 0 at twice that."""
        length = len(self.text) - self.thinking.count("\n")  # thinking leaves its lines, empty
        if length <= free + 2 * written:
            return 1.0
        work = max(written, len(self.style.reference(self.problem, self.notation)))
        return min(1.0, max(0.0, 2 - length / (free + 2 * work)))


def reasoning_credit(attempt: Attempt) -> float:
    """No claim earns anything, so padding cannot raise it."""
    if not attempt.has_right_answer:
        return 0.0
    if attempt.judgement.blame:
        return _LUCKY * attempt.brevity(_FREE_IN_PROSE)
    if judge_thinking(attempt.problem, attempt.thinking, attempt.notation).blame:
        return RIGHT
    return RIGHT + (1 - RIGHT) * attempt.brevity(_FREE_IN_PROSE)


def trace_credit(attempt: Attempt) -> float:
    credit = attempt.style.credit(attempt)
    floor = RIGHT if credit >= RIGHT else 0.0
    # A trace in small steps is longer than the reference, and as good.
    chain = next(iter(exact_chains(attempt.judgement)), [])
    written = sum(len(link.claim.place.text) for link in chain)
    return floor + (credit - floor) * attempt.brevity(_FREE_IN_TRACE, written)
