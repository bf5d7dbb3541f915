"""`random:SEED`: a datatype and a function on it that no model has seen.

A name must give the same text for ever, so change nothing here that a draw depends on. Only
`Random.random` is used, as Python promises to keep its sequence.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from icl_harness.errors import InputError
from icl_harness.languages import Source

# Each dial's default, and its range.
_DIALS = {"constructors": (4, range(2, 13)), "calls": (2, range(1, 5))}
# No English word or Coq keyword is one of these onsets, a vowel and one of these endings.
_ONSETS = ("bw", "dv", "fj", "gv", "hr", "jv", "kv", "mv", "pw", "sv", "tl", "vr", "xr", "zl")
_VOWELS, _ENDINGS = "aeiou", "bdfgkmpt"
_NUMBER, _SUBTERMS = "n", "abcd"

T = TypeVar("T")


@dataclass(frozen=True)
class _Constructor:
    name: str
    has_number: bool
    width: int  # its fields of the datatype itself

    def applied(self, number: str, subterms: Sequence[str]) -> str:
        fields = [number] * self.has_number + [f"({s})" if " " in s else s for s in subterms]
        return " ".join([self.name, *fields])


def invent_task(name: str) -> tuple[str, Source]:
    """The standard form of a name such as `random:7:calls=3`, and its source."""
    _, seed, *settings = re.split(r"\s*[:,]\s*", name.strip())
    if not re.fullmatch(r"[0-9]{1,30}", seed):
        raise InputError("a random task needs a whole number as its seed, as in random:7")
    dials = {dial: default for dial, (default, _) in _DIALS.items()}
    for setting in settings:
        dial, _, value = setting.partition("=")
        if dial not in _DIALS:
            raise InputError(
                f"a random task has no setting `{dial}`: write its settings as in "
                "random:7:constructors=5:calls=3"
            )
        allowed = _DIALS[dial][1]
        if value not in map(str, allowed):
            raise InputError(f"set `{dial}` to a number from {allowed[0]} to {allowed[-1]}")
        dials[dial] = int(value)
    changed = [f":{dial}={value}" for dial, value in dials.items() if value != _DIALS[dial][0]]
    name = f"random:{int(seed)}{''.join(changed)}"
    toml = (
        f'version = 1\nsummary = "An invented function"\n\n'
        f"[examples]\nshots = {dials['constructors'] + 2}\ndepths = [1, 2]\n"
    )
    text = f"(* {name} *)\n{_Inventor(name, **dials).program()}"
    return name, Source(language="coq", text=text, settings=toml)


class _Inventor:
    def __init__(self, seed: str, constructors: int, calls: int) -> None:
        self._random = Random(seed)
        words = [o + self._pick(_VOWELS) + self._pick(_ENDINGS) for o in self._shuffled(_ONSETS)]
        self.sort, self.function, *names = words
        leaves = self._pick(range(1, constructors // 2 + 1))
        widths = [calls, *(self._pick(range(calls)) + 1 for _ in range(constructors - leaves - 1))]
        # The widest constructor always holds a number, so that every depth has many problems.
        self.constructors = [
            _Constructor(name.title(), index == leaves or self._coin(), width)
            for index, (name, width) in enumerate(zip(names, [0] * leaves + widths, strict=False))
        ]

    def _pick(self, options: Sequence[T]) -> T:
        return options[int(self._random.random() * len(options))]

    def _coin(self) -> bool:
        return self._random.random() < 0.5

    def _shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random.random())

    def program(self) -> str:
        sort, declared, cases = self.sort, "", ""
        for constructor in self.constructors:
            parts = _SUBTERMS[: constructor.width]
            fields = [f"{' '.join(parts)} : {sort}"] if parts else []
            declared += f"\n| {constructor.applied(f'({_NUMBER} : nat)', fields)}"
            cases += f"  | {constructor.applied(_NUMBER, parts)} => {self._case(constructor)}\n"
        return (
            f"Inductive {sort} :={declared}.\n\n"
            f"Fixpoint {self.function} (x : {sort}) : {sort} :=\n  match x with\n{cases}  end.\n"
        )

    def _case(self, matched: _Constructor) -> str:
        """A right-hand side of one or two constructors, with leaves in their spare fields.

        It holds one call on each sub-term, so the function neither ignores its recursion nor
        explodes. It keeps the number, so the function is not constant. And a case that recurses is
        drawn again if it only rebuilds what it matched, so the function is not the identity.
        """
        calls = [f"{self.function} {part}" for part in _SUBTERMS[: matched.width]]
        leaves = [constructor for constructor in self.constructors if not constructor.width]

        def build(constructor: _Constructor, parts: Sequence[str] = ()) -> str:
            number = _NUMBER if matched.has_number else self._pick("123456789")
            spare = [build(self._pick(leaves)) for _ in range(constructor.width - len(parts))]
            return constructor.applied(number, self._shuffled([*parts, *spare]))

        while True:
            outer, inner = self._pick(self.constructors), self._pick(self.constructors)
            parts = self._shuffled(calls)
            if calls and self._coin():
                parts = [build(inner, parts[: inner.width]), *parts[inner.width :]]
            if len(parts) > outer.width:
                continue
            case = build(outer, parts)
            keeps_number = _NUMBER in case.replace(")", "").split() or not matched.has_number
            if keeps_number and not (calls and case == matched.applied(_NUMBER, calls)):
                return case
