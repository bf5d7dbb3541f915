"""An axis is a setting that takes several levels in one run. Each combination of levels is a cell.

A field of `RunSpec` becomes one by being annotated with an `Axis`. Planning, limits, `run.json` and
the report need no more than that.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BeforeValidator, GetCoreSchemaHandler

from icl_harness.problems.examples import SAME
from icl_harness.problems.planting import ANY, KINDS


@dataclass(frozen=True, eq=False)
class Axis:
    read: Callable[[Any], list[Any]]  # the levels, as typed or as a program gives them
    title: str = ""  # in the report. One with none is no sweep, and has a part of its own there
    level: str = "{}"  # how a finding names a level
    special: Mapping[Any, str] = field(default_factory=dict)  # the levels that are named otherwise
    is_ordered: bool = False

    def name_of(self, level: Any) -> str:
        return self.special.get(level) or self.level.format(level)

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return BeforeValidator(self.read).__get_pydantic_core_schema__(source, handler)


def names(given: Any) -> list[Any]:
    """Distinct, in the order given."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str | dict)
    items = list(given) if is_several else [] if given is None else [given]
    return [item for index, item in enumerate(items) if item not in items[:index]]


def words(given: Any) -> list[str]:
    """As `names`, for those that hold no comma or space, so that these can part them."""
    return names(word for item in names(given) for word in re.split(r"[\s,]+", str(item)) if word)


def numbers(what: str, most: int, example: str = "5, 3-6 or 3,5,8") -> Callable[[Any], list[int]]:
    """A reader of whole numbers and ranges of them."""

    def read(given: Any) -> list[int]:
        is_several = isinstance(given, Iterable) and not isinstance(given, str)
        items = given if is_several else [] if given is None else [given]
        levels: set[int] = set()
        for item in map(str, items):
            if re.search(r"\d,0\d\d\b", item):
                raise ValueError(f"in `{item[:40]}`, a comma parts two numbers: write 2048 whole")
            for part in item.split(","):
                bounds = re.fullmatch(r"\s*(\d{1,30})\s*(?:(?:-|\.\.)\s*(\d{1,30})\s*)?", part)
                if bounds is None or int(bounds[1]) > int(bounds[2] or bounds[1]):
                    raise ValueError(f"`{part[:40]}` is no {what}: write {example}")
                if int(bounds[2] or bounds[1]) > most:
                    raise ValueError(f"the greatest {what} is {most:,}")
                levels.update(range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1))
        return sorted(levels)

    return read


def shares(given: Any) -> list[float]:
    def share(word: str) -> float:
        number = re.fullmatch(r"(\d{1,9}\.?\d*|\.\d+)(%?)", word)
        if number is None or (value := float(number[1]) / (100 if number[2] else 1)) > 1:
            raise ValueError(f"`{word[:40]}` is no share from 0 to 1: write 0.5 or 0.25,0.5,0.75")
        return value

    return sorted(set(map(share, words(given))))


def fault_kinds(given: Any, choices: Sequence[str] = (ANY,)) -> list[str]:
    """`choices` are the words that leave the kind to us."""
    kinds = [word.lower().replace("-", "_") for word in words(given)]
    if unknown := [kind for kind in kinds if kind not in (*choices, *KINDS)]:
        allowed = f"{', '.join(choices)} or one of {', '.join(KINDS)}"
        raise ValueError(f"give {allowed}, not `{unknown[0][:40]}`")
    return names(kinds)


def example_fault_kinds(given: Any) -> list[str]:
    return fault_kinds(given, (ANY, SAME))
