"""What a task's code could learn from the process that runs it, and that no prompt shows.

Hashes, addresses and the order of a set of strings differ from process to process. A task's code
gets stand-ins for them, which depend only on the number of a `variation`. So a run is the same on
every machine, and a value that depends on the process shows itself as another variation is tried.
"""

import ast
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random
from types import FrameType
from typing import Any

_NUMBERS = (int, float, bool, complex, Fraction)
_OUTSIDE = {
    "a file": "open read_text read_bytes read_csv read_json loadtxt listdir glob iterdir",
    "the environment": "environ getenv getcwd getpid getppid argv",
    "the date": "today now utcnow localtime gmtime",
}
_READS = {name: what for what, names in _OUTSIDE.items() for name in names.split()}


@dataclass
class Variation:
    number: int = 0
    is_consulted: bool = False  # if not, every other variation gives the same
    addresses: dict[int, tuple[int, object]] = field(default_factory=dict)


_current = Variation()


@contextmanager
def variation(number: int) -> Iterator[Variation]:
    global _current
    outer, _current = _current, Variation(number)
    try:
        yield _current
    finally:
        _current = outer


def _chance(about: object) -> Random:
    _current.is_consulted = True
    return Random(f"{_current.number}/{about}")


def _has_steady_hash(value: Any) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_has_steady_hash, value))
    return isinstance(value, _NUMBERS)


def _is_unordered(items: Any) -> bool:
    is_set = isinstance(items, set | frozenset)
    return is_set and len(items) > 1 and not all(map(_has_steady_hash, items))


def _label(value: Any) -> str:
    return repr(sorted(map(_label, value)) if isinstance(value, frozenset) else value)


class _InOrder(set[Any]):
    """A copy of a set: sorted in the first variation, reversed in the second, then shuffled."""

    def __iter__(self) -> Iterator[Any]:
        _current.is_consulted = True
        items = sorted(super().__iter__(), key=_label, reverse=_current.number == 1)
        if _current.number > 1:
            _chance(len(items)).shuffle(items)
        return iter(items)

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self)) + "}"


def ordered(items: Any) -> Any:
    return _InOrder(items) if _is_unordered(items) else items


def popping(owner: Any) -> Any:
    """Stands for `owner.pop`."""
    if not _is_unordered(owner):
        return owner.pop

    def pop() -> Any:
        owner.remove(item := next(iter(ordered(owner))))
        return item

    return pop


def caller() -> FrameType:
    """The frame that called the function which calls this one."""
    here = inspect.currentframe()
    assert here and here.f_back and here.f_back.f_back
    return here.f_back.f_back


def hash_of(value: Any) -> int:
    real = hash(value)
    if _has_steady_hash(value) or caller().f_code.co_name == "__hash__":
        return real
    # Equal values must hash alike, and only a string's text is sure to show that they are equal.
    about = (
        value
        if isinstance(value, str)
        else _current.addresses.setdefault(real, (len(_current.addresses), value))[0]
    )
    return _chance(about).getrandbits(62) - (1 << 61)


def address_of(value: Any) -> int:
    known = _current.addresses
    return _chance(known.setdefault(id(value), (len(known), value))[0]).getrandbits(62)


def outside_reading(statements: Sequence[ast.stmt]) -> str:
    """Such as "a file at line 3", if the code reads what lies outside it. Otherwise nothing."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {_name(n) for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)}
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and _name(node) in _READS.keys() - own:
            return f"{_READS[_name(node)]} at line {node.lineno}"
    return ""


def _name(node: ast.AST) -> str:
    return getattr(node, "id", "") or getattr(node, "attr", "")
