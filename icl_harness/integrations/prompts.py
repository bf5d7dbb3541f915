"""Finding the problem in a prompt that someone else wrote.

A wrong guess would be a wrong verdict. So only the last thing that looks like a problem counts,
and if that cannot be read, nothing before it is tried.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import normal_form
from icl_harness.calculus.terms import Term, subterms
from icl_harness.errors import InputError
from icl_harness.problems.task import Task
from icl_harness.reading.markup import plain_term

# Line ends, the marks of chat templates, Markdown and LaTeX, an apostrophe, and a date.
_BREAK = re.compile(
    r"\n|<\|\w+\|>|</?\w+>|\[/?INST\]|\\[()\[\]]|[$`]|(?<![\d)])(?<![\d)] )\*\*|\*\*(?!\s?[\d(])"
    r"|(?<=[a-z])'(?=[a-z])|\b\d{4}-\d\d-\d\d\b"
)
_PUNCTUATION = {*".,:;?!=\"'#", "=="}
_SUM = re.compile(r"[\d)]\s*[^\w\s.,]{1,3}\s*[-(\d]")
_RANGE = re.compile(r"\d+[-/]\d+")  # as in "2-3 lines"
_ENGLISH = {"is", "in", "and", "or", "if", "then", "else", "for"}  # whatever a notation uses
# A word that cannot be left out: `sqrt(4)`, `2 plus 3`, `x - 3`.
_IN_A_SUM = re.compile(r"\w+\(|(?<=[\d)] )\w+ [\d(]|\w [-+*/]")
_ASIDE = re.compile(r"(?<= )(?:\(|- )([A-Za-z]{2,}) ")  # as in "3 + 4 (show your work)"
_ARGUMENTS = re.compile(r"\s*(?:[-\d\"'(\[{]|\w+[(=,])")  # how they start, and prose does not
_SOLVED = re.compile(r"\s*==?\s*[^\s?_.=]")


def problem_in(text: str, task: Task, notation: Notation, target: object = None) -> Term:
    """`target` is the right answer, where a log has it."""
    problem = _find_problem(text, task, notation, target)
    if task.function is None and not normal_form(problem).is_value:
        raise InputError(
            f"{notation.show(problem)[:80]} has no value, so no answer is right: correct "
            "the row's input, or leave the row out"
        )
    return problem


def _find_problem(text: str, task: Task, notation: Notation, target: object) -> Term:
    try:
        problem = _as_written(text, task, notation)
    except InputError:
        pieces = map(plain_term, reversed(_BREAK.split(text)))
        found = next((c for piece in pieces for c in [*_calls(piece, task, notation)][::-1]), None)
        if found is not None:
            problem = task.read_term(found, notation)
        elif not task.has_rules and _ARGUMENTS.match(text):
            problem = _with_arguments(text, task, notation)
        else:
            raise
    else:
        if _has_work(problem, task):
            return problem
        problem = _with_arguments(text, task, notation)
    answer = None
    with suppress(InputError):
        answer = notation.parse(plain_term(str(target or "?")), task.sort)
    if answer and answer.is_value and not notation.agree(normal_form(problem), answer):
        raise InputError(
            f"it seems to ask for {notation.show(problem)[:80]}, but its target is another "
            "answer: name the problem's own column, with --column input=NAME"
        )
    return problem


def _as_written(text: str, task: Task, notation: Notation) -> Term:
    with suppress(InputError):
        return task.read_term(text, notation)
    return task.read_term(plain_term(text), notation)


def _has_work(term: Term, task: Task) -> bool:
    """In Python, `2 + 3` or `[1, 2][::-1]` calls nothing of the task's, so it is an argument."""
    if task.has_rules:
        return not term.is_value
    functions = set(task.program.functions.values())
    return any(part.symbol in functions for part in subterms(term))


def _with_arguments(text: str, task: Task, notation: Notation) -> Term:
    """Data sets of Python programs keep only a call's arguments in their column `input`."""
    if task.has_rules or task.function is None:
        raise InputError(
            f"its input `{text[:80]}` is a value, with nothing to work out: "
            "name the column that has the whole problem, with --column input=NAME"
        )
    name = notation.forms[task.function].tokens[0]
    return _as_written(f"{name}({text.strip()})", task, notation)


def _calls(line: str, task: Task, notation: Notation) -> Iterator[str]:
    """The stretches between prose that call the function, or do a sum, and are given no value."""
    for run in filter(None, _stretches(line, notation)):
        text, rest = line[run[0].start() : run[-1].end()], line[run[-1].end() : run[-1].end() + 9]
        if task.function is None:
            is_call = _SUM.search(text) and not (_RANGE.fullmatch(text) and re.match(r" \w", rest))
        else:
            name = notation.forms[task.function].tokens[:1]
            is_call = len(run) > 1 and any(token[0] in name for token in run)
        if is_call and not _SOLVED.match(rest):
            yield text


def _stretches(line: str, notation: Notation) -> Iterator[list[re.Match[str]]]:
    """Outside brackets, punctuation and words that are not the notation's end a stretch."""
    run, depth = list[re.Match[str]](), 0
    for token in notation.token.finditer(line):
        word = token[0]
        is_prose = word[0].isalpha() and (word in _ENGLISH or word not in notation.vocabulary)
        is_prose = is_prose and not _IN_A_SUM.match(line, token.start())
        aside = _ASIDE.match(line, token.start())
        is_prose = is_prose or bool(aside and aside[1] not in notation.vocabulary)
        if depth == 0 and (is_prose or word in _PUNCTUATION):
            yield run
            run = []
        else:
            run.append(token)
            depth = max(0, depth + (word in ("(", "[", "{")) - (word in (")", "]", "}")))
    yield run
