"""Default token limits, and a prompt's tokens before any server has counted them."""

from icl_harness.problems.cell import Cell
from icl_harness.problems.questions import Question
from icl_harness.providers.base import Provider
from icl_harness.records import Message

_TOKENS_A_MESSAGE = 8  # for its role and separators
_CHARACTERS_PER_TOKEN = 1.4  # terms are denser in tokens than prose: `X1 X0` is four
_ROOM_TO_FIND_RULES = 500  # tokens: rules are short, but a model explains them
_LEAST_LIMIT = 64


def default_limit(provider: Provider, question: Question, cell: Cell) -> int:
    reasoning = _ROOM_TO_FIND_RULES if cell.states_rules else 0
    limit = provider.token_limit(question.reference_tokens + reasoning, cell)
    if provider.window is None:
        return limit
    # A request whose prompt and limit together pass the window is refused, however short its reply.
    return min(limit, max(_LEAST_LIMIT, provider.window - prompt_tokens(question.messages)))


def prompt_tokens(messages: tuple[Message, ...]) -> int:
    """A generous estimate."""
    return sum(int(len(m.content) / _CHARACTERS_PER_TOKEN) + _TOKENS_A_MESSAGE for m in messages)


def most_prompt_tokens(messages: tuple[Message, ...]) -> int:
    """A bound: no token is shorter than a byte."""
    return sum(len(m.content.encode()) + _TOKENS_A_MESSAGE for m in messages)
