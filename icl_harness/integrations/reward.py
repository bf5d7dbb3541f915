"""A reward for reinforcement learning, with the signature that TRL's GRPO trainer calls.

The reader gives a model the benefit of every doubt, which a policy would learn to use: of several
guesses at a step, it believes the true one. So credit here ends at the first line that is in doubt.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile
from math import inf
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import trace
from icl_harness.calculus.terms import Term, subterms
from icl_harness.checking.contractions import contracts_to
from icl_harness.checking.styles import check_reply
from icl_harness.errors import LimitError
from icl_harness.integrations.export import FACTS, read_facts
from icl_harness.replies.claims import Chain, Claims
from icl_harness.replies.markup import ARROW, plain_rows, visible_lines
from icl_harness.replies.reader import read_claims

_PARTIAL = 0.5  # the most that anything short of an exact trace earns

Completion = str | Sequence[Mapping[str, Any]]


def trace_reward(
    prompts: Sequence[Any] = (), completions: Sequence[Completion] = (), **columns: Any
) -> list[float]:
    """1 for an exact trace, and otherwise up to 0.5 for how far its exact prefix gets.

    `columns` are those of `icl-harness export`, each a list with an item for every completion.
    """
    given = {name: list(columns[name]) for name in FACTS if name in columns}
    rewards = []
    for completion, *values in zip(completions, *given.values(), strict=True):
        problem, notation, style = read_facts(dict(zip(given, values, strict=True)))
        try:
            rewards.append(_reward(problem, _text_of(completion), notation, style))
        except LimitError:
            rewards.append(0.0)
    return rewards


def _text_of(completion: Completion) -> str:
    if isinstance(completion, str):
        return completion
    said = [turn.get("content") for turn in completion if turn.get("role") in ("assistant", None)]
    content = said[-1] if said else None
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or "" for part in content or [])


def _reward(problem: Term, text: str, notation: Notation, style: str) -> float:
    claims = read_claims(_without_prose(text), problem, notation, any_term=style == "step")
    terms = _first_attempt(claims)
    if style != "trace":
        verdict = check_reply(problem, text, notation, style)
        is_sure = len(terms) > 1 and notation.show(terms[1]) == verdict.answer
        return float(is_sure and verdict.answer_correct and verdict.error is None)
    steps = [*takewhile(lambda pair: contracts_to(*pair), pairwise(terms))]
    if not steps:
        return 0.0
    reached = steps[-1][1]
    if reached.is_value and check_reply(problem, text, notation).trace_exact:
        return 1.0
    # Progress is the work that is no longer left, so that small steps earn no more than large ones.
    return _PARTIAL * max(0.0, 1 - _steps_left(reached) / _steps_left(problem))


def _without_prose(text: str) -> str:
    """A step follows `=` or an arrow. Other lines neither earn nor cost anything."""
    return "\n".join(
        line
        for _, line in visible_lines(text)
        if any("=" in row or ARROW in row for row in plain_rows(line))
    )


def _first_attempt(claims: Claims) -> list[Term]:
    """The first chain from the problem, up to the line on which the reply is first in doubt."""
    problem = claims.problem
    attempts = (c for c in claims.chains if len(c.links) > 1 and c.links[0].term is problem.term)
    attempt = next(attempts, Chain([]))
    written = [(link.line, link.term) for link in attempt.links if link.term is not None]
    first_seen: dict[Term | None, int]
    first_seen = {part: line for line, term in reversed(written) for part in subterms(term)}

    def is_rival(chain: Chain) -> bool:
        start = chain.links[0]
        is_call = start.term is not None and not start.term.is_value and len(chain.links) > 1
        is_side_calculation = is_call and first_seen.get(start.term, inf) <= start.line
        return not (is_side_calculation or start.equals(problem))

    doubts = [chain.links[0].line for chain in claims.chains if is_rival(chain)]
    doubts += [equation.right.line for equation in claims.equations if not equation.is_true]
    end = min([*doubts, *claims.unread], default=inf)
    return [term for line, term in written if line < end]


def _steps_left(term: Term) -> int:
    return sum(1 for _ in trace(term))
