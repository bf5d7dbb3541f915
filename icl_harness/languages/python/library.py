"""The built-ins and `itertools` that a task's code sees.

A loop in C, as in `sum(itertools.count())`, heeds neither a time limit nor Ctrl-C. So each source
of endless or very many items pays fuel for them, whatever takes them.
"""

import builtins
import itertools
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NoReturn

from icl_harness.languages.python.fuel import tick
from icl_harness.languages.python.surroundings import address_of, hash_of, ordered


class _Paid:
    def __init__(self, items: Iterator[Any]) -> None:
        self._items = items

    def __iter__(self) -> "_Paid":
        return self

    def __next__(self) -> Any:
        tick()
        return next(self._items)


def _paying(source: Callable[..., Iterator[Any]]) -> Any:
    def paid(*args: Any, **keywords: Any) -> _Paid:
        given = args if source is itertools.repeat else map(ordered, args)
        return _Paid(source(*given, **keywords))

    return paid


def _chain(*parts: Any) -> Iterator[Any]:
    return _from_iterable(parts)


def _from_iterable(parts: Any) -> Iterator[Any]:
    return itertools.chain.from_iterable(map(ordered, ordered(parts)))


_SOURCES = "count cycle repeat product permutations combinations combinations_with_replacement"
_itertools = ModuleType("itertools")
vars(_chain)["from_iterable"] = _from_iterable
vars(_itertools).update(vars(itertools), chain=_chain)
vars(_itertools).update({name: _paying(getattr(itertools, name)) for name in _SOURCES.split()})


def _import(name: str, *args: Any, **keywords: Any) -> ModuleType:
    module = builtins.__import__(name, *args, **keywords)
    return _itertools if module is itertools else module


def _iter(source: Any, *sentinel: Any) -> Iterator[Any]:
    return _Paid(iter(source, *sentinel)) if sentinel else iter(ordered(source))


def _leave(*_: object) -> NoReturn:
    raise RuntimeError("a task's code cannot ask for input, or exit")


BUILT_INS = vars(builtins) | dict.fromkeys(["input", "exit", "quit"], _leave)
BUILT_INS |= {"__import__": _import, "iter": _iter, "hash": hash_of, "id": address_of}
