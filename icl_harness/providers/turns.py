"""The parts of a prompt: what its whole cell shares, and a turn that the model is to continue."""

from typing import NamedTuple

from icl_harness.records import Message, Problem
from icl_harness.replies.thinking import MARKS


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


def shared_part(problem: Problem) -> tuple[Message, ...]:
    """The messages up to the problem itself, which are the same for the whole cell."""
    messages = problem.messages
    for index in reversed(range(len(messages))):
        opening, found, _ = messages[index].content.rpartition(problem.input)
        if found and messages[index].role == "user":
            return (*messages[:index], Message("user", opening))
    return (Message("user", ""),)
