"""An intervention, as the command line or a program states it."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from icl_harness.problems.planting import ANY, KINDS
from icl_harness.providers.base import Provider
from icl_harness.running.spec import RunSpec, Several


def _words(given: Any) -> list[str]:
    items = given if isinstance(given, list | tuple) else [given]
    return [word for item in items for word in re.split(r"[\s,]+", str(item)) if word]


def _read_shares(given: Any) -> list[float]:
    def share(word: str) -> float:
        number = re.fullmatch(r"(\d{1,9}\.?\d*|\.\d+)(%?)", word)
        if number is None or (value := float(number[1]) / (100 if number[2] else 1)) > 1:
            raise ValueError(f"`{word[:40]}` is no share from 0 to 1: write 0.5 or 0.25,0.5,0.75")
        return value

    return sorted(set(map(share, _words(given))))


def _read_kinds(given: Any) -> list[str]:
    kinds = [word.lower().replace("-", "_") for word in _words(given)]
    if unknown := [kind for kind in kinds if kind not in (ANY, *KINDS)]:
        raise ValueError(f"give {ANY} or one of {', '.join(KINDS)}, not `{unknown[0][:40]}`")
    return list(dict.fromkeys(kinds))


class InterventionSpec(RunSpec):
    at: Annotated[tuple[float, ...], BeforeValidator(_read_shares)] = ()
    plant: Annotated[tuple[str, ...], BeforeValidator(_read_kinds)] = ()
    prefix_as: Several[Literal["assistant", "user"]] = ()

    def prefixes_for(self, provider: Provider) -> tuple[Literal["assistant", "user"], ...]:
        return self.prefix_as or ("assistant" if provider.continues_turns else "user",)
