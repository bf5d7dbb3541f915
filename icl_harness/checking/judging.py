"""A text, judged: extract its claims, judge each, find its answer, and trace what is wrong."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.answers import Answers
from icl_harness.checking.chains import exact_chains
from icl_harness.checking.inheritance import mark_fresh
from icl_harness.checking.judge import Judge
from icl_harness.checking.judged import Judged
from icl_harness.checking.provenance import first_stray
from icl_harness.checking.workings import Workings, workings_of
from icl_harness.errors import LimitError
from icl_harness.replies.claims import Standing, Subject
from icl_harness.replies.reader import extract

MAX_REPLY_CHARACTERS = 50_000_000


@dataclass
class Judgement:
    workings: Workings
    claims: list[Judged]
    answer: Judged | None
    unread: set[int]  # lines
    elsewhere: Sequence[Judged] = ()  # of problems that the model made up after its answer

    @property
    def first_error(self) -> Judged | None:
        return next((judged for judged in self.claims if judged.is_error), None)

    @cached_property
    def exact_chains(self) -> list[list[Judged]]:
        return exact_chains(self.claims, self.unread, self.workings)

    def is_right(self, judged: Judged | None) -> bool:
        value = judged.value if judged else None
        return value is not None and self.workings.notation.agree(self.workings.answer, value)


def judge_text(
    problem: Term,
    text: str,
    notation: Notation,
    *,
    is_cut: bool = False,
    any_term: bool = False,
    is_tree: bool = False,
) -> Judgement:
    """A visible reply. `any_term`: its answer need not be a value. `is_tree`: it lists calls."""
    workings = workings_of(problem, notation)
    judge, answers = Judge(workings, is_tree=is_tree), Answers(workings, any_term=any_term)
    text = _with_answer_quoted(text, workings)
    claims = answers.about_the_problem(judge_claims(text, judge, workings, is_cut=is_cut))
    judgement = Judgement(workings, claims, answers.held, unread_lines(claims), answers.elsewhere)
    if judgement.is_right(answers.doubtful):
        judgement.answer = answers.doubtful
    elif answers.doubtful and not answers.held:
        judgement.unread.add(answers.doubtful.line)
    if is_cut and (answer := judgement.answer):
        # A value that is neither derived nor declared may be a partial result.
        is_firm = answers.standing >= Standing.DERIVED or bool(answers.elsewhere)
        if not (is_firm or (answer.line == 1 and answers.is_settled)):
            judgement.answer = None
    if answer := judgement.answer:
        _claim_for_the_problem(answer, judge.problem, judgement)
    trace_errors(judgement, answer.value if answer and not judgement.is_right(answer) else None)
    return judgement


def _with_answer_quoted(text: str, workings: Workings) -> str:
    """A string may end a reply without its quotes. Only the right one can be told from a word."""
    right = workings.answer.value if workings.notation.is_code else None
    above, line_end, last = text.rstrip().rpartition("\n")
    if not isinstance(right, str) or len(right) < 2 or not right.isalnum() or "=" in last:
        return text
    return above + line_end + re.sub(rf"(?<![\w'\"]){right}(?![\w'\"])", repr(right), last)


def judge_claims(text: str, judge: Judge, workings: Workings, *, is_cut: bool) -> list[Judged]:
    if len(text) > MAX_REPLY_CHARACTERS:
        raise LimitError(f"the reply has more than {MAX_REPLY_CHARACTERS:,} characters")
    known = (workings.side, workings.calls, judge.foreseen)
    return [judge(claim) for claim in extract(text, workings.notation, *known, is_cut=is_cut)]


def unread_lines(claims: list[Judged]) -> set[int]:
    undecided = (j for j in claims if j.claim.is_certain and j.claim.lefts and j.is_true is None)
    return {judged.line for judged in (*undecided, *(j for j in claims if j.claim.is_unread))}


def _claim_for_the_problem(answer: Judged, problem: Judged, judgement: Judgement) -> None:
    """The start of the chain that leads to the answer, or else the answer, is the problem."""
    claims = judgement.claims
    before = claims[: claims.index(answer) + 1] if answer is not claims[-1] else claims
    derived = (j for j in reversed(before) if j.term is answer.term and j.claim.lefts and j.origin)
    start = next(derived, answer)
    is_broken = False  # by a false link, which then explains the answer
    while (
        start.left and start.claim.lefts and (start.left.term or start.left.claim.side.is_garbled)
    ):
        start, is_broken = start.left, is_broken or start.is_error
    if not all(map(judgement.workings.notation.vocabulary.__contains__, _words(start))):
        # A term with names stands from where it was first announced.
        plans = (j for j in before if j.value and _words(j) and _same(j, start))
        start = next((plan for plan in plans if not judgement.is_right(plan)), start)
    elif is_broken:
        return
    if start.line == 0 or start.term is problem.term or start.is_error:
        return
    if start.is_value or not judgement.is_right(start):
        start.counts, start.is_true = True, judgement.is_right(start)
        start.left, start.about = problem, problem.term


def _words(judged: Judged) -> list[str]:
    return [token for token in judged.claim.side.tokens if token[0].isalpha()]


def _same(one: Judged, other: Judged) -> bool:
    return "".join(one.claim.side.tokens).strip("()") == "".join(other.claim.side.tokens).strip(
        "()"
    )


def trace_errors(judgement: Judgement, wrong_answer: Term | None) -> None:
    """Blame the source of the first wrong result, and tell fresh errors from inherited ones."""
    claims, workings, first = judgement.claims, judgement.workings, judgement.first_error
    if first is None and wrong_answer is None:
        return
    earlier = list(takewhile(lambda judged: judged is not first, claims))
    # In a formal chain, nothing comes before the first false link but true ones.
    has_sources = any(judged.start.line for judged in earlier)
    strays = [first_stray(claims, wrong_answer, workings)] if wrong_answer and has_sources else []
    if has_sources and first and first.value and first.is_value and _sums_up(first):
        strays.append(first_stray(earlier, first.value, workings))
    if stray := next((judged for judged in earlier if judged in strays), None):
        stray.is_stray = stray.is_true is not False
        stray.counts, stray.is_true = True, False
    mark_fresh(claims, workings)


def _sums_up(judged: Judged) -> bool:
    """Whether it gives the result of work done earlier, and not of one operation."""
    left = judged.left.term if judged.left else None
    return judged.claim.subject is not Subject.NOTHING or (left is not None and left.size > 3)
