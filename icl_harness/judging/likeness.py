"""Which true term a written one is meant to be, when the text does not say."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.similarity import content, is_near
from icl_harness.calculus.terms import Term

_MISTAKEN = 0.34  # the share of its tokens in which a wrong value may differ from the right one
_MOST_TOKENS = 50_000  # of all the values that one is compared with


class Likeness:
    def __init__(
        self, problem: Term, notation: Notation, call_by_value: Callable[[], Mapping[Term, Term]]
    ) -> None:
        self._problem, self._notation, self._call_by_value = problem, notation, call_by_value
        self.of = lru_cache(256)(lambda term: content(notation.tokens(term)))
        self.call_meant = lru_cache(256)(self._call_meant)

    def is_partial(self, value: Term) -> bool:
        """A stretch of some call's list, as in "the output so far"."""
        is_sequence = value.symbol.is_list or not value.symbol.argument_sorts
        return is_sequence and f" {' '.join(self.of(value))} " in self._all_values

    def _call_meant(self, value: Term) -> Term | None:
        """The call whose value has the same numbers, or whose value or input is nearly the same."""
        written = self.of(value)
        if (numbers := _numbers(written)) and (call := self._by_numbers.get(numbers)):
            return call
        nearest = process.extractOne(
            written, self._values, scorer=Levenshtein.normalized_distance, score_cutoff=_MISTAKEN
        )
        if nearest and len(written) > 2:
            return nearest[2]
        given = (self.of(arg) for arg in self._problem.args if arg.sort == value.sort)
        is_edited_input = len(written) > 3 and any(is_near(written, tokens) for tokens in given)
        return self._problem if is_edited_input else None

    @cached_property
    def _values(self) -> dict[Term, list[str]]:
        """By call, the outermost first."""
        values, spent = {}, 0
        for value, call in reversed(list(self._call_by_value().items())):
            values[call] = content(self._notation.tokens(value))
            if (spent := spent + len(values[call])) > _MOST_TOKENS:
                break
        return values

    @cached_property
    def _all_values(self) -> str:
        return "".join(f" {' '.join(tokens)} \n" for tokens in self._values.values())

    @cached_property
    def _by_numbers(self) -> dict[frozenset[str], Term]:
        return {_numbers(tokens): call for call, tokens in reversed(self._values.items())}


def _numbers(tokens: Sequence[str]) -> frozenset[str]:
    """Those that label a value's parts. `01` is a constructor."""
    return frozenset(t for t in tokens if t.isdecimal() and t[0] != "0")
