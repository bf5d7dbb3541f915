"""What differs between reading Python and reading a formal notation. The rest is shared."""

from functools import lru_cache

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.terms import Symbol
from icl_harness.reading.dialects.base import Dialect
from icl_harness.reading.dialects.code import CodeDialect
from icl_harness.reading.dialects.formal import FormalDialect

__all__ = ["Dialect", "dialect_of"]


@lru_cache(maxsize=64)
def dialect_of(notation: Notation, function: Symbol) -> Dialect:
    """`function` is the one that the task's problems call."""
    return (CodeDialect if notation.is_code else FormalDialect)(notation, function)
