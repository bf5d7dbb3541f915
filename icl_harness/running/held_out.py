"""`--held-out`: every model gets the same problems, and no checkpoint was trained on them."""

from collections.abc import Iterable, Iterator, Mapping

from icl_harness.errors import InputError
from icl_harness.problems.questions import Question
from icl_harness.providers.base import Provider

# Where every shape was trained on, the problems that differ in their values would never end.
_MISSES_IN_A_ROW = 2_000


def trained_revisions(providers: Mapping[str, Provider]) -> str:
    """Other weights leave other problems, so a cell is named after them."""
    revisions = {str(provider.revision) for provider in providers.values() if provider.holds_out}
    if not revisions:
        raise InputError(
            "--held-out needs a known training set, which only a model made by "
            "`icl-harness train` has: add --model checkpoint/DIR, or leave out --held-out"
        )
    return "+".join(sorted(revisions))


def only_held_out(
    questions: Iterable[Question], providers: Mapping[str, Provider]
) -> Iterator[Question]:
    tests = [provider.holds_out for provider in providers.values() if provider.holds_out]
    misses = 0
    for question in questions:
        if all(holds_out(question.input) for holds_out in tests):
            misses = 0
            yield question
        elif (misses := misses + 1) == _MISSES_IN_A_ROW:
            return
