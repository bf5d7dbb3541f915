"""The verdict on a reply that was begun for the model. What it was given is never its error."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, get_args

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Term
from icl_harness.checking.judgement import Judgement, judge_reply
from icl_harness.checking.styles import STYLES, check_reply
from icl_harness.errors import InputError
from icl_harness.judging.judge import Ruling
from icl_harness.problems.cell import Cell
from icl_harness.reading.markup import split_lines
from icl_harness.reading.thinking import split_thinking
from icl_harness.records import Prefix, Reply, Verdict

Outcome = Literal["recovered", "propagated", "derailed", "unfinished"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

_SENTENCES = {
    "recovered": "After the planted line, the answer is right.",
    "propagated": "The answer is the one that the planted line leads to.",
    "derailed": "The answer is neither right, nor the one that the planted line leads to.",
    "unfinished": "The reply gives no answer.",
}


@dataclass(frozen=True, slots=True)
class Continued(Verdict):
    outcome: Outcome | None = None  # after a planted fault
    went_back: bool = False  # to a true term, on the way to the answer
    same_answer: bool | None = None  # as the reply that was cut
    went_on: bool = False  # with steps or thinking, though the answer was asked for at once


def check_continuation(
    problem: Term, reply: Reply, notation: Notation, cell: Cell, prefix: Prefix
) -> Continued:
    assert cell.intervention is not None
    if cell.intervention.source:
        return _early_answer(problem, reply, notation, prefix)
    own = check_reply(problem, reply.text, notation, cell.style, reply.finish)
    is_own_turn = cell.intervention.prefix_as == "assistant"
    if is_own_turn and reply.finish == "stop" and not reply.text.strip():
        # The last line that it was given may be a value, and the model may leave it at that.
        own = check_reply(problem, prefix.text, notation, cell.style)
    outcome = _outcome(own, _follows(own, prefix, problem, notation))
    sentence = _SENTENCES[outcome] if prefix.fault else _of_answer(own)
    judgement, claims = _own_claims(problem, reply, notation, prefix)
    errors = [r for r in claims if r.is_error and not _is_true_of_problem(r, judgement)]
    fresh = sum(ruling not in judgement.inherited for ruling in errors)
    goes_back = outcome == "recovered" and _goes_back(judgement, claims, cell.style, prefix)
    return replace(
        _continued(own, sentence),
        steps_checked=sum(ruling.counts for ruling in claims),
        fresh_errors=fresh if errors else int(outcome == "derailed"),  # by a value alone
        inherited_errors=len(errors) - fresh,
        outcome=outcome if prefix.fault else None,
        went_back=bool(prefix.fault) and goes_back,
    )


def _own_claims(
    problem: Term, reply: Reply, notation: Notation, prefix: Prefix
) -> tuple[Judgement, list[Ruling]]:
    """Judged after the given lines. If the reply repeats those, its own claims start later."""
    given, written = split_lines(prefix.text), split_lines(split_thinking(reply.text).text)
    written = written[_echo(given, written) :] if prefix.fault else written
    text, is_cut = "\n".join([*given, *written]), reply.finish == "length"
    judgement = judge_reply(problem, text, notation, is_cut=is_cut)
    return judgement, [ruling for ruling in judgement.rulings if ruling.line > len(given)]


def _echo(given: list[str], written: list[str]) -> int:
    """How many lines the reply takes to repeat the planted one, if it says nothing new before."""
    known = set(map(str.strip, given))
    for count, line in enumerate(map(str.strip, written), 1):
        if line == given[-1].strip():
            return count
        if "=" in line and line not in known:
            break
    return 0


def _is_true_of_problem(ruling: Ruling, judgement: Judgement) -> bool:
    """A link from a false term back to a true one is false as written, but is no error."""
    truth = judgement.truth
    is_of_part = ruling.events or truth.call_of(ruling.claim.start) not in (None, truth.problem)
    return not is_of_part and truth.is_answer(ruling.value)


def _goes_back(judgement: Judgement, claims: list[Ruling], style: str, prefix: Prefix) -> bool:
    truth = judgement.truth
    if (planted := judgement.blame and judgement.blame.ruling) and planted.events:
        mended = (planted.claim.subject, planted.expected)
        return any((r.claim.subject, r.value) == mended for r in claims)
    if not STYLES[style].is_tree:
        return any(truth.is_answer(r.value) and not r.claim.gives_value for r in claims)
    spoilt: list[Term] = []  # the planted call, and those that hold it
    for call, level, _ in islice(truth.tree.walk(), prefix.lines):
        spoilt[level:] = [call]
    valued = (r.claim for r in claims if r.is_true and r.claim.gives_value)
    return any(truth.call_of(claim.start) in spoilt[1:] for claim in valued)


def _outcome(verdict: Verdict, follows: bool) -> Outcome:
    if verdict.answer is None:
        return "unfinished"
    return "recovered" if verdict.answer_correct else "propagated" if follows else "derailed"


def _follows(verdict: Verdict, prefix: Prefix, problem: Term, notation: Notation) -> bool:
    """Whether the answer is one that the given lines lead to. Equal values may be spelt apart."""
    if verdict.answer is None or verdict.answer in prefix.leads_to:
        return verdict.answer is not None
    try:
        given, *due = (notation.parse(t, problem.sort) for t in (verdict.answer, *prefix.leads_to))
    except InputError:
        return False
    return any(notation.agree(value, given) for value in due)


def _early_answer(problem: Term, reply: Reply, notation: Notation, prefix: Prefix) -> Continued:
    """An answer on the first line is the one given at once, whatever follows it."""
    text, thinking = split_thinking(reply.text)
    first, *rest = split_lines(text.strip())
    for read, finish in [(first, "stop" if rest else reply.finish), (text, reply.finish)]:
        verdict = check_reply(problem, f"The answer is {read}", notation, "trace", finish)
        if verdict.answer is not None:
            break
    is_same = _follows(verdict, prefix, problem, notation)
    sentence = f"{_of_answer(verdict)} The whole reply gave `{prefix.leads_to[0]}`."
    went_on = verdict.steps_checked > 1 or bool(thinking or reply.thinking)
    return replace(_continued(verdict, sentence), same_answer=is_same, went_on=went_on)


def _of_answer(verdict: Verdict) -> str:
    if verdict.answer is None:
        return _SENTENCES["unfinished"]
    return f"The answer is {'right' if verdict.answer_correct else 'wrong'}."


def _continued(verdict: Verdict, sentence: str) -> Continued:
    """It names no first error: that would be the planted one, or depend on what was given."""
    answer = (verdict.answer, verdict.answer_correct)
    return Continued(*answer, None, None, 0, verdict.lines_unread, 0, None, sentence)
