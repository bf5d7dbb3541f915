"""Several sets of rules in one reply: drafts, corrections, restatements and alternatives."""

from itertools import accumulate, pairwise

from icl_harness.calculus.reducer import instantiate
from icl_harness.calculus.terms import Rule, variable, variables
from icl_harness.rules.reading import wording
from icl_harness.rules.reading.equations import Equation, Sentence
from icl_harness.rules.reading.lexicon import key

Stated = list[tuple[Equation, Rule]]
_MOST_DRAFTS = 12  # since each one is run


class RuleSets:
    def __init__(self, stated: Stated, prose: list[Sentence]) -> None:
        self._prose = prose
        self.splits_a_case = False  # two results in a row: a condition in words may choose one
        self._sets = self._parted(stated)
        self._own = [[rule for _, rule in part] for part in self._sets]
        self._filled = list(accumulate(self._own, _revised))  # each with the cases before it
        self._standing = self._last_word()

    @property
    def standing_from(self) -> int:
        """The row before which the reply has replaced what it said."""
        return self._sets[self._standing][0][0].row if self._standing else 0

    @property
    def retraction(self) -> str | None:
        start = self._sets[-1][0][0].row
        later = (s.text for s in self._prose if s.row >= start and s.text[-1] != ":")
        return next(filter(wording.RETRACTS.search, later), None)

    def candidates(self) -> list[list[Rule]]:
        """Each set that stands. The last one comes last."""
        *earlier, last = self._filled[self._standing :]
        final = set(map(_canonical, last))
        rivals = [rules for rules in earlier if not final >= set(map(_canonical, rules))]
        if self._standing and len(last) > len(self._own[-1]) >= max(len(self._own[-2]), 2):
            rivals.append(self._own[-1])  # it may replace the set before, and not add to it
        return [*rivals, last]

    def drafts(self) -> list[list[Rule]]:
        """What the reply means if its last word is an aside, or if its first blocks are guesses."""
        stated = [pair for part in self._sets[self._standing :] for pair in part]
        tails = [
            [rule for _, rule in stated[at:]]
            for at, ((first, _), (second, _)) in enumerate(pairwise(stated), 1)
            if any(first.row < sentence.row < second.row for sentence in self._prose)
        ]
        return [*self._filled[: self._standing], *tails][-_MOST_DRAFTS:]

    def _parted(self, stated: Stated) -> list[Stated]:
        """A new set begins where a case comes again, or after the reply corrects itself."""
        sets: list[Stated] = [[]]
        for equation, rule in stated:
            current, case = sets[-1], _canonical(rule).lhs
            earlier = next((e for e, other in current if _canonical(other).lhs is case), None)
            corrects = current and wording.CORRECTS.search(self._between(current[-1][0], equation))
            if earlier is not None:
                if earlier is current[-1][0] and not corrects:
                    self.splits_a_case |= _canonical(rule) != _canonical(current[-1][1])
                moved = [p for p in current if p[0].block == equation.block != earlier.block]
                sets[-1:] = [current[: len(current) - len(moved)], moved]
            elif corrects:
                sets.append([])
            sets[-1].append((equation, rule))
        return sets

    def _between(self, first: Equation, second: Equation) -> str:
        return "\n".join(s.text for s in self._prose if first.row <= s.row <= second.row)

    def _last_word(self) -> int:
        """The last set that corrects the one before it, or that completes a fragment."""
        for index in range(len(self._sets) - 1, 0, -1):
            before, after = self._sets[index - 1 : index + 1]
            if not {key(e.function) for e, _ in before} & {key(e.function) for e, _ in after}:
                continue  # another function may be there only for comparison
            said = self._between(before[-1][0], after[0][0])
            old, new = ({_canonical(rule).lhs for _, rule in part} for part in (before, after))
            completes = old < new and len(self._filled[index]) == len(after)
            lead_in = said.rpartition("\n")[2] if completes else said
            if (completes or wording.CORRECTS.search(said)) and not wording.OFFERS.search(lead_in):
                return index
        return 0


def _canonical(rule: Rule) -> Rule:
    names = {term: variable(str(i), term.sort) for i, term in enumerate(variables(rule.lhs))}
    return Rule(instantiate(rule.lhs, names), instantiate(rule.rhs, names))


def _revised(old: list[Rule], new: list[Rule]) -> list[Rule]:
    """New rules take the places of old ones, or else come before them."""
    by_case = {_canonical(rule).lhs: rule for rule in new}
    cases = [_canonical(rule).lhs for rule in old]
    if by_case.keys() < set(cases):
        return [by_case.get(case, rule) for case, rule in zip(cases, old, strict=True)]
    return new + [rule for case, rule in zip(cases, old, strict=True) if case not in by_case]
