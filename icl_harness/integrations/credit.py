"""What a completion earns. Only a right one gets 0.5 or more.

A verdict gives a reply the benefit of every doubt, which a policy would learn to use. So a second
guess counts against it here, and credit for part of a trace ends at the first line in doubt.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from math import inf

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import trace
from icl_harness.calculus.terms import Term
from icl_harness.checking.chains import is_whole
from icl_harness.checking.contractions import without_empty_calls
from icl_harness.checking.judged import Judged
from icl_harness.checking.judging import Judgement
from icl_harness.checking.styles import STYLES, read_reply
from icl_harness.checking.styles.calls import closed_calls
from icl_harness.checking.thinking import judge_thinking
from icl_harness.integrations.guesses import other_guesses
from icl_harness.records import Reply

RIGHT = 0.5  # the least for a right reply of the sort that was asked for
_SKIPPING = 0.4  # the most that it adds to that, if its trace is not exact
_LUCKY = 0.25  # a right answer beside a false claim
_FREE_IN_TRACE, _FREE_IN_PROSE = 500, 4_000  # characters, beyond twice those of the work


@dataclass
class Attempt:
    problem: Term
    notation: Notation
    style: str
    text: str  # the visible part
    thinking: str

    @cached_property
    def judgement(self) -> Judgement:
        read = read_reply(self.problem, self.text, self.notation, self.style)
        # A verdict sets aside what follows a made-up problem, which could hide a second guess.
        return replace(read, claims=sorted([*read.claims, *read.elsewhere], key=lambda j: j.line))

    @cached_property
    def guesses(self) -> list[Judged]:
        return other_guesses(self.judgement, any_term=not STYLES[self.style].asks_for_value)

    @property
    def has_right_answer(self) -> bool:
        """And no other."""
        answer = self.judgement.answer
        if answer is None or answer.term is None or self.guesses:
            return False
        if not (style := STYLES[self.style]).asks_for_value:
            return without_empty_calls(answer.term) is without_empty_calls(style.goal(self.problem))
        return self.judgement.is_right(answer)

    @property
    def is_right(self) -> bool:
        return self.has_right_answer and self.judgement.first_error is None

    @cached_property
    def first_doubt(self) -> float:
        """A line, or infinity."""
        claims, unread = self.judgement.claims, self.judgement.unread
        plain = {side for j in claims if j.is_true or _is_aside(j) for side in (j, j.left)}
        unsure = (j for j in claims if j not in plain and (j.is_true is False or j.line in unread))
        doubts = (*unsure, *(j for j in claims if j.is_error or j.claim.binds), *self.guesses)
        return min((judged.line for judged in doubts), default=inf)

    def brevity(self, free: int, written: int = 0) -> float:
        """1 for a text within its allowance, falling to 0 at twice that."""
        length = len(self.text) - self.thinking.count("\n")  # thinking leaves its lines, empty
        if length <= free + 2 * written:
            return 1.0
        work = max(written, len(STYLES[self.style].reference(self.problem, self.notation)))
        return min(1.0, max(0.0, 2 - length / (free + 2 * work)))


def _is_aside(judged: Judged) -> bool:
    """It gives a value to something that is no part of the problem, so it guesses at no step."""
    left = judged.left
    return bool(judged.is_value and judged.about is None and left and not left.claim.lefts)


def reasoning_credit(attempt: Attempt) -> float:
    """No claim earns anything, so padding cannot raise it."""
    if not attempt.has_right_answer:
        return 0.0
    if attempt.judgement.first_error:
        return _LUCKY * attempt.brevity(_FREE_IN_PROSE)
    thought = Reply("", thinking=attempt.thinking)
    if judge_thinking(attempt.problem, thought, attempt.notation, None).first_error:
        return RIGHT
    return RIGHT + (1 - RIGHT) * attempt.brevity(_FREE_IN_PROSE)


def trace_credit(attempt: Attempt) -> float:
    credit = {"trace": _for_trace, "calls": _for_calls}.get(attempt.style, _for_answer)(attempt)
    floor = RIGHT if credit >= RIGHT else 0.0
    # A trace in small steps is longer than the reference, and as good.
    chain = next(iter(attempt.judgement.exact_chains), [])
    written = sum(link.claim.side.end - link.claim.side.start for link in chain)
    return floor + (credit - floor) * attempt.brevity(_FREE_IN_TRACE, written)


def _for_answer(attempt: Attempt) -> float:
    return float(attempt.is_right)


def _for_trace(attempt: Attempt) -> float:
    judgement, problem = attempt.judgement, attempt.problem
    chain = next(iter(judgement.exact_chains), [])
    prefix = list(takewhile(lambda j: j.claim.lefts and j.line < attempt.first_doubt, chain))
    if attempt.is_right and (problem.is_value or is_whole(prefix, judgement.claims)):
        return 1.0
    due = [problem, *trace(problem)]
    if attempt.is_right:
        shown = {problem, *(j.term for j in judgement.claims if _is_sure_link(j, attempt))}
        if due[-1] in shown and (due[-2] in shown or _skips_only_the_last(judgement.answer, due)):
            return RIGHT + _SKIPPING * (len(shown.intersection(due)) - 1) / (len(due) - 1)
    reached = [link.term for link in prefix if link.term and not link.is_value]
    if not reached:
        return 0.0
    # Progress is the work that is no longer left, so that small steps earn no more than large ones.
    return RIGHT * max(0.0, 1 - sum(1 for _ in trace(reached[-1])) / (len(due) - 1))


def _skips_only_the_last(answer: Judged | None, due: list[Term]) -> bool:
    """A longer leap to the answer is no trace."""
    if answer is None or answer.left is None or len(due) < 4:
        return False
    return answer.left.term is due[-3] and answer.left.line == answer.line - 1


def _is_sure_link(judged: Judged, attempt: Attempt) -> bool:
    is_from_problem = judged.claim.lefts and judged.start.term is attempt.problem
    return bool(is_from_problem and judged.counts and judged.line < attempt.first_doubt)


def _for_calls(attempt: Attempt) -> float:
    judgement, problem = attempt.judgement, attempt.problem
    calls = judgement.workings.tree.children
    closed = {call for call, j in closed_calls(judgement).items() if j.line < attempt.first_doubt}
    if attempt.is_right and problem in closed:
        return 1.0
    valued = (j for j in judgement.claims if j.counts and j.is_value and j.claim.lefts)
    shown = {j.about for j in valued if j.line < attempt.first_doubt} & calls.keys()
    if attempt.is_right and shown - {problem}:
        return RIGHT + _SKIPPING * len(shown) / len(calls)
    return RIGHT * len(closed - {problem}) / len(calls)
