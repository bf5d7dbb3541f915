"""A short cut for traces. Most lines are the next step to the letter, and printing that step is
quicker than parsing the line. A property test shows that this changes no verdict."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from icl_harness.calculus.notation import Memory
from icl_harness.calculus.reducer import remember, step
from icl_harness.calculus.terms import Term
from icl_harness.errors import LimitError
from icl_harness.judging.truth import GroundTruth
from icl_harness.reading.markup import bare_step, split_lines
from icl_harness.reading.reader import plain_step

_MOST_MISSES = 3


def foresee(text: str, truth: GroundTruth) -> tuple[dict[str, Term], dict[Term, Term]]:
    """What the notation parses the steps of a text as, and which of them follows which."""
    parsed, following = dict[str, Term](), dict[Term, Term]()
    steps, own, misses = [truth.problem], None, 0
    with suppress(LimitError):
        for line in filter(None, map(bare_step, split_lines(text) if "= " in text else ())):
            before, written = steps[-1], line[2:]
            if before.is_value:
                break
            after, shown = _next_step(before, truth, own)
            following[before] = after
            if shown == written:
                parsed[written] = after
            elif (misses := misses + 1) == _MOST_MISSES or truth.notation.is_code:
                break
            elif term := plain_step(line, truth.problem, truth.notation):
                parsed[written] = term
            if (term := parsed.get(written)) and term is not after:
                steps, own = [term], own or truth.printed.copy()
            else:  # a line that is no term is likeliest to stand for the next step
                steps.append(after)
    remember(steps)
    return parsed, following


def reference_lines(truth: GroundTruth) -> Iterator[str]:
    term = truth.problem
    while not term.is_value:
        term, shown = _next_step(term, truth, None)
        yield shown


def _next_step(term: Term, truth: GroundTruth, own: Memory | None) -> tuple[Term, str]:
    """With its text. A reply that has left the reference has its `own` memory of printed parts."""
    reference = _reference_of(truth)
    if (known := reference.get(term)) is None:
        after = step(term)
        known = after, truth.notation.show(after, own or truth.printed)
        if own is None:
            reference[term] = known
    return known


@lru_cache(maxsize=8)
def _reference_of(truth: GroundTruth) -> dict[Term, tuple[Term, str]]:
    """The reference trace, as far as some reply has followed it. A problem's samples share it."""
    return {}
