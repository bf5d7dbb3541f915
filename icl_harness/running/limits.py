"""Token limits: the defaults, and the prompts and replies that fit them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from icl_harness.checking.styles import check_reply
from icl_harness.errors import InputError
from icl_harness.problems.cell import Cell
from icl_harness.problems.questions import Question
from icl_harness.providers import faults
from icl_harness.providers.base import Provider, Request
from icl_harness.providers.stop_reasons import finish_of
from icl_harness.providers.turns import TOKENS_A_MESSAGE, prompt_tokens
from icl_harness.records import Failure, Message, Problem, Reply

_ROOM_TO_FIND_RULES = 500  # tokens: rules are short, but a model explains them
_LEAST_LIMIT = 64
_FEWEST_OF_ESTIMATE = 0.4  # a reference reply at four characters a token, as plain prose has
_FEWEST_OF_PROMPT = 0.35  # and a prompt likewise
LESS_PROMPT = "lower --shots, --example-depth or --depth"


def default_limit(provider: Provider, question: Question, cell: Cell) -> int:
    reasoning = _ROOM_TO_FIND_RULES if cell.states_rules else 0
    limit = provider.token_limit(question.reference_tokens + reasoning, cell)
    if provider.window is None:
        return limit
    # A request whose prompt and limit together pass the window is refused, however short its reply.
    return min(limit, max(_LEAST_LIMIT, provider.window - prompt_tokens(question.messages)))


class NoRoom(NamedTuple):
    cause: str
    fix: str


def why_hopeless(provider: Provider, cell: Cell, problems: Sequence[Problem]) -> NoRoom | None:
    """Where a model has no room for the reply that is asked for, a score would be of the room.

    A cell is given up whole, since its short problems alone would flatter the model.
    """
    if provider.endpoint is None:
        return None
    for problem in problems:
        if provider.window and (why := _why_crowded(provider.window, cell, problem)):
            return why
        least = int(problem.reference_tokens * _FEWEST_OF_ESTIMATE)
        if least > problem.max_tokens and not cell.max_tokens:
            return NoRoom(
                f"a reply takes over {least:,} tokens, and {cell.model} has room for "
                f"{problem.max_tokens:,}",
                "lower --depth or --size, or set --max-tokens to ask all the same",
            )
    return None


def _why_crowded(window: int, cell: Cell, problem: Problem) -> NoRoom | None:
    """If the prompt is what fills the window. A reply that it cut would count against the model."""
    prompt, size = prompt_tokens(problem.messages), f"{cell.model} has a window of {window:,}"
    if (least := int(prompt * _FEWEST_OF_PROMPT)) > window:
        return NoRoom(f"its prompt takes over {least:,} tokens, and {size}", LESS_PROMPT)
    if not cell.max_tokens and prompt > max(window / 2, window - problem.reference_tokens):
        reply = problem.reference_tokens
        return NoRoom(
            f"its prompt takes about {prompt:,} tokens and a reply {reply:,}, and {size}",
            f"{LESS_PROMPT}, or set --max-tokens to ask all the same",
        )
    return None


def is_too_long(failure: Failure) -> bool:
    """By the server's words, or by ours where the window is a local model's or was learned."""
    if faults.CROWDED.search(failure.error):  # it may fit when it is asked alone
        return False
    return bool(faults.TOO_LONG.search(failure.error)) or "'s window of " in failure.error


def uncut_if_right(reply: Reply, request: Request) -> Reply:
    """One that took the whole limit counts as cut, unless both its server and answer deny it."""
    cell, task = request.cell, request.task
    is_in_doubt = reply.finish == "length" and finish_of(reply.stop_reason or "length") == "stop"
    if not is_in_doubt or cell.states_rules:
        return reply
    with suppress(InputError):
        notation = task.notation_for(cell)
        problem = task.read_term(request.problem.input, notation)
        verdict = check_reply(problem, reply.text, notation, cell.style)
        if verdict.answer_correct and verdict.error is None:
            return replace(reply, finish="stop")
    return reply


def most_prompt_tokens(messages: tuple[Message, ...]) -> int:
    """A bound: no token is shorter than a byte."""
    return sum(len(m.content.encode()) + TOKENS_A_MESSAGE for m in messages)
