"""How a verdict explains itself."""

from rapidfuzz.distance import Prefix

from icl_harness.records import ErrorKind

_QUOTED_CHARACTERS = 200

_FALSE_LINES: dict[ErrorKind, str] = {
    "non_termination": "goes on recursing after a case that ends the recursion",
    "early_stop": "stops before a recursive call that is due",
    "wrong_case": "applies the rule of another case",
    "miscalculation": "gets an operation wrong",
    "wrong_order": "has the right values in another order or grouping",
    "token_drop": "leaves something out",
    "token_insert": "puts something in",
    "token_substitution": "changes something",
    "wrong_subproblem": "works out something that is not the problem",
    "malformed": "is no term",
    "other": "is false, in a way that fits no known kind",
}
_ENDINGS: dict[ErrorKind, str] = {
    "non_termination": "The reply keeps repeating itself, and gives no answer.",
    "truncated": "The token limit cut the reply before its answer.",
    "early_stop": "The reply ends with work left to do.",
    "no_progress": "The line is true, but less than one step.",
    "overshoot": "The line is true, but more than one step.",
    "refusal": "The provider says that the model refused.",
    "no_answer": "Nothing in the reply reads as an answer.",
}


def explain_false_line(kind: ErrorKind, line: int, expected: str, found: str) -> str:
    parting = Prefix.similarity(expected, found)
    quotes = [_excerpt(text, parting) for text in (expected, found)]
    return f"Line {line} {_FALSE_LINES[kind]}: expected `{quotes[0]}`, found `{quotes[1]}`."


def explain_ending(kind: ErrorKind) -> str:
    return _ENDINGS[kind]


def explain_success(is_complete: bool) -> str:
    if is_complete:
        return "The answer is right, and no equation is false."
    return "The answer is right, but no step is shown."


def _excerpt(text: str, parting: int) -> str:
    """A long line is quoted around the place where it parts from the other."""
    start = (
        max(parting - _QUOTED_CHARACTERS // 2, 0) if parting > _QUOTED_CHARACTERS * 3 // 4 else 0
    )
    end = start + _QUOTED_CHARACTERS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
