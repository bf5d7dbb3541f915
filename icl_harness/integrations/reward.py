"""A reward for reinforcement learning, with the signature that TRL's GRPO trainer calls.

The reader gives a model the benefit of every doubt, which a policy would learn to use: of several
guesses at a step, it believes the true one. So credit here ends at the first line that is in doubt.
"""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from icl_harness.calculus.notation import Notation
from icl_harness.calculus.reducer import trace
from icl_harness.calculus.terms import Term
from icl_harness.checking.judging import Judgement, judge_text
from icl_harness.checking.styles import check_reply
from icl_harness.errors import LimitError
from icl_harness.integrations.export import FACTS, read_facts
from icl_harness.replies.markup import ARROW, plain_rows, split_lines
from icl_harness.replies.thinking import split_thinking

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
    judgement = judge_text(problem, _without_prose(text), notation, any_term=style == "step")
    attempt = _first_attempt(judgement)
    if style != "trace":
        verdict = check_reply(problem, text, notation, style)
        first = next((j.term for j in judgement.claims if j.claim.lefts), None)
        is_sure = first is not None and notation.show(first) == verdict.answer
        return float(is_sure and verdict.answer_correct and verdict.error is None)
    if not attempt:
        return 0.0
    if attempt[-1].is_value and check_reply(problem, text, notation).trace_exact:
        return 1.0
    # Progress is the work that is no longer left, so that small steps earn no more than large ones.
    return _PARTIAL * max(0.0, 1 - _steps_left(attempt[-1]) / _steps_left(problem))


def _without_prose(text: str) -> str:
    """A step follows `=` or an arrow. Other lines neither earn nor cost anything."""
    return "\n".join(
        line
        for line in split_lines(split_thinking(text).text)
        if any("=" in row or ARROW in row for row in plain_rows(line))
    )


def _first_attempt(judgement: Judgement) -> list[Term]:
    """The first chain from the problem, up to the line on which the reply is first in doubt."""
    doubts = [j.line for j in judgement.claims if j.is_true is False or j.claim.binds]
    end = min([*doubts, *judgement.unread], default=inf)
    chain = next(iter(judgement.exact_chains), [])
    return [judged.term for judged in chain if judged.term and judged.line < end]


def _steps_left(term: Term) -> int:
    return sum(1 for _ in trace(term))
