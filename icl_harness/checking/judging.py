"""A text, judged: extract its claims, judge each, find its answer, and trace what is wrong."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.answers import Answers
from icl_harness.checking.chains import exact_chains
from icl_harness.checking.inheritance import mark_fresh
from icl_harness.checking.judged import Judged
from icl_harness.checking.provenance import first_stray
from icl_harness.checking.truth import Judge
from icl_harness.checking.workings import Workings, workings_of
from icl_harness.errors import LimitError
from icl_harness.reading.claims import Standing, Subject
from icl_harness.reading.reader import extract

MAX_REPLY_CHARACTERS = 50_000_000
_STUCK = 10  # lines


@dataclass
class Judgement:
    workings: Workings
    claims: list[Judged]
    answer: Judged | None
    unread: set[int]  # lines
    elsewhere: Sequence[Judged] = ()  # of problems that the model made up after its answer
    is_tree: bool = False  # the prompt asked for the call tree
    is_stuck: bool = False  # it repeated one line until it was cut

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
    judgement = Judgement(
        workings, claims, answers.held, unread_lines(claims), answers.elsewhere, is_tree
    )
    judgement.is_stuck = is_cut and _is_stuck(text)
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


def _is_stuck(text: str) -> bool:
    """Over half of the lines: a right reply may return one value once for each call above."""
    whole = [line for line in text.splitlines()[:-1] if line.strip()]
    repeats = sum(1 for _ in takewhile(lambda line: line == whole[-1], reversed(whole)))
    return repeats >= _STUCK and 2 * repeats > len(whole)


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


def has_terms(text: str, workings: Workings) -> bool:
    return bool(judge_claims(text, Judge(workings), workings, is_cut=False))


def unread_lines(claims: list[Judged]) -> set[int]:
    undecided = (j for j in claims if j.claim.is_certain and j.claim.lefts and j.is_true is None)
    return {judged.line for judged in (*undecided, *(j for j in claims if j.claim.is_unread))}


def _claim_for_the_problem(answer: Judged, problem: Judged, judgement: Judgement) -> None:
    """The start of the chain that leads to the answer, or else the answer, is the problem."""
    before = judgement.claims[: judgement.claims.index(answer) + 1]
    derived = (j for j in reversed(before) if j.term is answer.term and j.claim.lefts and j.origin)
    *links, start = _back_from(next(derived, answer))
    claimant = _false_plan(start, before, judgement)
    if claimant is None and any(link.is_error for link in links):
        return  # a false link explains the answer
    if judgement.is_right(answer) and any(map(_is_undecided, links)):
        start = answer  # nothing is known of a chain with an undecided link
    claimant = claimant or start
    if judgement.is_right(claimant) and not judgement.is_right(answer):
        claimant = answer  # the link that fails was too unsure to count
    is_restated = not claimant.is_value and judgement.is_right(claimant)
    if claimant.line and not (is_restated or claimant.is_error):
        claimant.counts, claimant.is_true = True, judgement.is_right(claimant)
        claimant.left, claimant.about = problem, problem.term


def _is_undecided(link: Judged) -> bool:
    return link.is_true is None and link.left is not None and link.left.term is not None


def _back_from(link: Judged) -> Iterator[Judged]:
    """The links of its chain, as far back as they were read."""
    yield link
    while link.left and link.claim.lefts and (link.left.term or link.left.claim.side.is_garbled):
        link = link.left
        yield link


def _false_plan(start: Judged, before: list[Judged], judgement: Judgement) -> Judged | None:
    """A term with names, such as `A * B`, stands from where it was first announced."""

    def written(judged: Judged) -> str:
        return "".join(judged.claim.side.tokens).strip("()")

    words = {token for token in start.claim.side.tokens if token[0].isalpha()}
    if words <= judgement.workings.notation.vocabulary:
        return None
    plans = (judged for judged in before if judged.value and written(judged) == written(start))
    return next((plan for plan in plans if not judgement.is_right(plan)), None)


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
