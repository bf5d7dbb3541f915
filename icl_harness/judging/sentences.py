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
    "wrong_branch": "gets a condition wrong, or runs a loop too often",
    "wrong_builtin": "gets the result of a library function wrong",
    "wrong_index": "takes the wrong item or slice",
    "malformed": "cannot be parsed",
    "other": "is false, in a way that fits no known kind",
}
_ENDINGS: dict[ErrorKind, str] = {
    "non_termination": "The reply keeps repeating itself, and gives no answer.",
    "unlocated": "The answer is wrong, and the line at which it went wrong was not found.",
    "truncated": "The token limit cut the reply before its answer.",
    "early_stop": "The reply ends with work left to do.",
    "no_progress": "The line is true, but less than one step.",
    "overshoot": "The line is true, but more than one step.",
    "refusal": "The provider says that the model refused.",
    "no_answer": "Nothing in the reply reads as an answer.",
}


def explain_false_line(kind: ErrorKind, line: int, expected: str, found: str, of: str = "") -> str:
    """`of` is the variable, or the expression over variables, that the line gives a value."""
    parting = Prefix.similarity(expected, found)
    quotes = [_excerpt(text, parting) for text in (expected, found)]
    if of:
        subject = of[:_QUOTED_CHARACTERS]
        return f"Line {line} takes `{subject}` for `{quotes[1]}`, and it is `{quotes[0]}`."
    return f"Line {line} {_FALSE_LINES[kind]}: expected `{quotes[0]}`, found `{quotes[1]}`."


def explain_ending(kind: ErrorKind) -> str:
    return _ENDINGS[kind]


def explain_success(shows_step: bool, unread: int = 0) -> str:
    if not shows_step and unread:
        return "The answer is right, but no step could be read."
    if not shows_step:
        return "The answer is right, but no step is shown."
    if unread:
        lines = "1 line was" if unread == 1 else f"{unread:,} lines were"
        return f"The answer is right, and no equation that was read is false. {lines} not read."
    return "The answer is right, and no equation is false."


def _excerpt(text: str, parting: int) -> str:
    """A long line is quoted around the place where it parts from the other."""
    start = (
        max(parting - _QUOTED_CHARACTERS // 2, 0) if parting > _QUOTED_CHARACTERS * 3 // 4 else 0
    )
    end = start + _QUOTED_CHARACTERS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
