"""A reader for the subset of Coq that tasks are written in."""

from icl_harness.languages.coq.notation import build_notation
from icl_harness.languages.coq.reader import read_function, read_program
from icl_harness.languages.coq.tokens import CoqError

__all__ = ["CoqError", "build_notation", "read_function", "read_program"]
