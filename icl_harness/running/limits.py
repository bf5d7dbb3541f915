"""Default token limits, and a prompt's tokens before any server has counted them."""

from collections.abc import Sequence

from icl_harness.problems.cell import Cell
from icl_harness.problems.questions import Question
from icl_harness.providers.base import Provider
from icl_harness.providers.turns import TOKENS_A_MESSAGE, prompt_tokens
from icl_harness.records import Message, Problem

_ROOM_TO_FIND_RULES = 500  # tokens: rules are short, but a model explains them
_LEAST_LIMIT = 64
_FEWEST_OF_ESTIMATE = 0.4  # a reference reply at four characters a token, as plain prose has


def default_limit(provider: Provider, question: Question, cell: Cell) -> int:
    reasoning = _ROOM_TO_FIND_RULES if cell.states_rules else 0
    limit = provider.token_limit(question.reference_tokens + reasoning, cell)
    if provider.window is None:
        return limit
    # A request whose prompt and limit together pass the window is refused, however short its reply.
    return min(limit, max(_LEAST_LIMIT, provider.window - prompt_tokens(question.messages)))


def why_hopeless(provider: Provider, cell: Cell, problems: Sequence[Problem]) -> str | None:
    """Where a model has no room for the reply that is asked for, a score would be of the room.

    A cell is given up whole, since its short problems alone would flatter the model.
    """
    if cell.max_tokens or provider.endpoint is None:
        return None
    for problem in problems:
        if (least := int(problem.reference_tokens * _FEWEST_OF_ESTIMATE)) > problem.max_tokens:
            return (
                f"a reply takes over {least:,} tokens, and {cell.model} has room for "
                f"{problem.max_tokens:,}"
            )
    return None


def most_prompt_tokens(messages: tuple[Message, ...]) -> int:
    """A bound: no token is shorter than a byte."""
    return sum(len(m.content.encode()) + TOKENS_A_MESSAGE for m in messages)
