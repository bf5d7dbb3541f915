"""A prompt's messages: as dicts or text, what a whole cell shares, and a turn to continue."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from icl_harness.providers.base import FatalError
from icl_harness.reading.thinking import MARKS
from icl_harness.records import Message, Problem

_GAPS = {"system": "\n\n", "user": "\n", "assistant": "\n\n"}
NEXT_EXAMPLE = re.compile(r"(?<=\S)[ \t]*\n[ \t]*\n")  # a blank line, after some text
_AFTER_QUOTED_EXAMPLES = "\n\nNow do this one:\n"  # as `quoted.jinja` has it
TOKENS_A_MESSAGE = 8  # for its role and separators
_CHARACTERS_PER_TOKEN = 1.4  # terms are denser in tokens than prose: `X1 X0` is four


class Begun(NamedTuple):
    """The start of the model's turn. Its thinking is marked `<think>`, whatever the model."""

    thinking: str
    text: str | None  # None while the thinking is still open


def begun_turn(problem: Problem) -> Begun | None:
    last, (opening, closing) = problem.messages[-1], MARKS[0]
    if last.role != "assistant":
        return None
    if not last.content.startswith(opening):
        return Begun("", last.content)
    thinking, closed, text = last.content.removeprefix(opening).lstrip().partition(closing)
    return Begun(thinking.rstrip(), text.lstrip()) if closed else Begun(thinking, None)


def cannot_continue(model: str, why: str) -> FatalError:
    return FatalError(f"{model} must continue its own turn, but {why}: use --prefix-as user")


def as_dicts(messages: Iterable[Message]) -> list[dict[str, Any]]:
    return [{"role": message.role, "content": message.content} for message in messages]


def as_text(messages: Iterable[Mapping[str, str]]) -> str:
    """For a model with no turns: a solution follows its problem, and a blank line ends it."""
    return "".join(turn["content"] + _GAPS[turn["role"]] for turn in messages)


def ends_at_blank_line(problem: Problem) -> bool:
    """Whether the examples, laid out `as_text`, teach that a blank line ends a solution."""
    shared = shared_part(problem)
    if shared[-1].content.endswith(_AFTER_QUOTED_EXAMPLES):
        return True
    solutions = [turn.content for turn in shared if turn.role == "assistant"]
    return bool(solutions) and not any(map(NEXT_EXAMPLE.search, solutions))


def prompt_tokens(messages: tuple[Message, ...]) -> int:
    """A generous estimate."""
    return sum(int(len(m.content) / _CHARACTERS_PER_TOKEN) + TOKENS_A_MESSAGE for m in messages)


def shared_part(problem: Problem) -> tuple[Message, ...]:
    """The messages up to the problem itself, which are the same for the whole cell."""
    messages = problem.messages
    for index in reversed(range(len(messages))):
        opening, found, _ = messages[index].content.rpartition(problem.input)
        if found and messages[index].role == "user":
            return (*messages[:index], Message("user", opening))
    return (Message("user", ""),)
