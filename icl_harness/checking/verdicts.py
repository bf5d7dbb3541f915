"""The verdict on one reply."""

import re
from collections import Counter
from itertools import pairwise, takewhile, zip_longest

from icl_harness.calculus.notation import Memory, Notation
from icl_harness.calculus.reducer import step
from icl_harness.calculus.terms import Term
from icl_harness.checking.contractions import contracts_to, without_empty_calls
from icl_harness.checking.diagnosis import diagnose
from icl_harness.checking.edits import signed
from icl_harness.checking.sentences import explain_ending, explain_false_line, explain_success
from icl_harness.errors import LimitError
from icl_harness.records import ErrorKind, Finish, FirstError, Verdict
from icl_harness.replies.claims import Chain, Claims, Equation, Link
from icl_harness.replies.glossary import values_of_parts
from icl_harness.replies.reader import read_claims

MAX_REPLY_CHARACTERS = 50_000_000
_LOOP = 3


def check_reply(
    problem: Term, text: str, notation: Notation, style: str = "trace", finish: Finish = "stop"
) -> Verdict:
    """Raises `LimitError` for a reply that is too large, too deep or too costly to check."""
    if len(text) > MAX_REPLY_CHARACTERS:
        raise LimitError(f"the reply has more than {MAX_REPLY_CHARACTERS:,} characters")
    printed, is_cut = Memory(), finish == "length"
    if (
        style == "trace"
        and not is_cut
        and (perfect := _if_reference(problem, text, notation, printed))
    ):
        return perfect
    claims = read_claims(
        text, problem, notation, cut=is_cut, any_term=style == "step", printed=printed
    )
    answer = claims.answer
    correct = answer is not None and answer.equals(claims.problem)
    if style == "step" and answer is not None and answer.term is not None:
        correct = without_empty_calls(answer.term) is without_empty_calls(step(problem))
    error = _first_false_line(claims, problem, notation, printed)
    if error is None and not correct:
        kind = _ending(claims, problem, finish)
        error = _ending_error(kind, claims, step(problem) if style == "step" else None, notation)
    valid = correct and error is None and _shows_work(claims, problem)
    exact_steps = {
        c: _exact_steps(c, claims.unread) for c in claims.chains if c.links[0].term is problem
    }
    is_unbroken = any(
        0 < steps == len(chain.links) - 1 and chain.links[-1].is_value
        for chain, steps in exact_steps.items()
    )
    return Verdict(
        answer=_text_of(answer, notation, printed) if answer else None,
        answer_correct=correct,
        trace_valid=valid if style == "trace" else None,
        trace_exact=valid and is_unbroken if style == "trace" else None,
        steps_checked=len(claims.equations) + (answer is not None and claims.origin is None),
        lines_unread=len(claims.unread),
        exact_steps=max(exact_steps.values()),
        error=error,
        explanation=error.explanation if error else explain_success(valid or style != "trace"),
    )


def _if_reference(problem: Term, text: str, notation: Notation, printed: Memory) -> Verdict | None:
    """A good model's commonest reply is the reference trace to the letter, and needs no reading."""
    lines = text.rstrip().split("\n")
    pairs = zip_longest(lines, notation.show_trace(problem, printed))
    if not all(due is not None and line == f"= {due}" for line, due in pairs):
        return None
    steps = len(lines)
    return Verdict(lines[-1][2:], True, True, True, steps, 0, steps, None, explain_success(True))


def _first_false_line(
    claims: Claims, problem: Term, notation: Notation, printed: Memory
) -> FirstError | None:
    true_ones = list(takewhile(lambda equation: equation.is_true, claims.equations))
    false = next(iter(claims.equations[len(true_ones) :]), None)
    all_true, is_step = false is None, True
    # The start of the chain that leads to the answer, or else the answer, stands for the problem.
    start = claims.origin or claims.answer
    if start and not start.equals(claims.problem) and (not false or start.line < false.right.line):
        false, is_step = Equation(_latest_restatement(claims, start), start), not claims.origin
        true_ones = [e for e in true_ones if e.right.line <= start.line and e.left is not start]
    if false is None:
        return None
    kind, term = diagnose(
        false.left.term or problem, false.right, notation, printed, is_step=is_step
    )
    if all_true and not is_step and (kind == "other" or _has_foreign_piece(claims, false.right)):
        kind = "wrong_subproblem"
    line, expected, found = (
        false.right.line,
        notation.show(term, printed),
        _text_of(false.right, notation, printed),
    )
    explanation = explain_false_line(kind, line, expected, found)
    return FirstError(kind, explanation, line, len(true_ones) + 1, expected, found)


def _has_foreign_piece(claims: Claims, start: Link) -> bool:
    """Whether a side calculation before `start` has a value that no part of the problem has."""
    sides = [c.links[0] for c in claims.chains if c.links[1:] and c.links[-1].line < start.line]
    if not sides or (problem := claims.problem.term) is None:
        return False
    values = values_of_parts(problem)
    return any(side.value not in values for side in sides)


def _latest_restatement(claims: Claims, link: Link) -> Link:
    """The last term before `link` that is the whole problem, however far worked out."""
    earlier = (known for chain in claims.chains for known in chain.links if known.line < link.line)
    whole = (known for known in earlier if known.equals(claims.problem) and not known.is_value)
    return max(whole, key=lambda known: known.line, default=claims.problem)


def _ending(claims: Claims, problem: Term, finish: Finish) -> ErrorKind:
    """What is wrong with a reply that has no false line and no right answer."""
    if claims.answer is not None and (line := claims.answer.term) is not None:
        is_short = contracts_to(problem, line) and not contracts_to(step(problem), line)
        return "no_progress" if line is problem or is_short else "overshoot"
    repeats = (Counter(link.term for link in chain.links if link.line) for chain in claims.chains)
    if any(count >= _LOOP for counter in repeats for count in counter.values()):
        return "non_termination"
    if finish != "stop":
        return "truncated" if finish == "length" else "refusal"
    takes_steps = any(e.left.term is not e.right.term for e in claims.equations)
    return "early_stop" if takes_steps else "no_answer"


def _ending_error(
    kind: ErrorKind, claims: Claims, expected: Term | None, notation: Notation
) -> FirstError:
    last = claims.answer or (claims.equations[-1].right if claims.equations else None)
    expected = expected or claims.problem.value
    return FirstError(
        kind,
        explain_ending(kind),
        expected=notation.show(expected) if expected else None,
        found=_text_of(last, notation) if last else None,
    )


def _shows_work(claims: Claims, problem: Term) -> bool:
    sides = (link for equation in claims.equations for link in (equation.left, equation.right))
    if claims.has_unread_step or any(
        e.left.line < line < e.right.line for e in claims.equations[:1] for line in claims.unread
    ):
        return True  # a step that we could not read is still shown
    return any(s.term is not problem and not s.is_value for s in sides) or step(problem).is_value


def _exact_steps(chain: Chain, unread: set[int]) -> int:
    """For how many links each contracts some redexes of the one before."""
    for count, (before, after) in enumerate(pairwise(chain.links)):
        if not unread.isdisjoint(range(before.line + 1, after.line)):
            return count
        if after.steps_from is before and after.term is not before.term:
            continue
        if not (before.term and after.term and contracts_to(before.term, after.term)):
            return count
    return len(chain.links) - 1


def _text_of(link: Link, notation: Notation, printed: Memory | None = None) -> str:
    if link.term is not None:
        return notation.show(link.term, printed)
    return re.sub(r"(?<=[(\[]) | (?=[)\],;])|(?<=\w) (?=\[)", "", " ".join(signed(link.tokens)))
