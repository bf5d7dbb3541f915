"""Rewards for reinforcement learning, in the shapes that TRL and verl call."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from icl_harness.checking.credit import RIGHT, Attempt, reasoning_credit, trace_credit
from icl_harness.checking.styles import STYLES
from icl_harness.errors import InputError, LimitError
from icl_harness.integrations.export import FACTS, is_foreign, read_facts
from icl_harness.reading.thinking import MARKS, ends_in_thinking, split_thinking

Text = str | Sequence[Mapping[str, Any]]  # plain, or the turns of a chat
Credit = Callable[[Attempt], float]

_CREDITS: dict[str, Credit] = {"trace": trace_credit, "reasoning": reasoning_credit}
_THINKING_FIELDS = ("reasoning_content", "reasoning", "thinking")


def trace_reward(
    prompts: Sequence[Any] = (), completions: Sequence[Text] = (), **columns: Any
) -> list[float | None]:
    """1 for an exact trace, and less for one that skips, rambles or goes wrong part way.

    `columns` are those of `icl-harness export`, each a list with an item for every completion.
    A row of another data set gets None. Give `opens_thinking=True` if the chat template does so.
    """
    return _rewards(trace_credit, prompts, completions, columns)


def reasoning_reward(
    prompts: Sequence[Any] = (), completions: Sequence[Text] = (), **columns: Any
) -> list[float | None]:
    """1 for a right answer with no false claim, in any manner. Called as `trace_reward` is."""
    return _rewards(reasoning_credit, prompts, completions, columns)


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    reward: str = "trace",
    opens_thinking: bool = False,
    **_: Any,
) -> float:
    """Either reward in verl's shape. The truth comes from `extra_info`, an exported row."""
    if reward not in _CREDITS:
        raise InputError(f"reward is {' or '.join(_CREDITS)}, not `{reward}`")
    if extra_info is None or "version" not in extra_info or is_foreign(extra_info):
        raise InputError(
            f"a row of `{data_source}` is not from `icl-harness export --format verl`: "
            "use this reward only on the rows that that command writes"
        )
    return _reward(_CREDITS[reward], extra_info, solution_str, opens_thinking)


def _rewards(
    credit: Credit, prompts: Sequence[Any], completions: Sequence[Text], columns: Mapping[str, Any]
) -> list[float | None]:
    given = {name: list(columns[name]) for name in FACTS if name in columns}
    rewards: list[float | None] = []
    for prompt, completion, *values in zip(
        list(prompts) or [""] * len(completions), completions, *given.values(), strict=True
    ):
        row = dict(zip(given, values, strict=True))
        is_open = columns.get("opens_thinking", False) or _opens_thinking(prompt)
        rewards.append(None if is_foreign(row) else _reward(credit, row, completion, is_open))
    return rewards


def _reward(credit: Credit, row: Mapping[str, Any], completion: Text, is_open: bool) -> float:
    (problem, notation, style), (text, set_apart) = read_facts(row), _said(completion)
    # A trainer that has set the thinking apart has taken its marks out too.
    visible, marked = split_thinking(text, is_open=is_open and not set_apart)
    try:
        thinking = f"{set_apart}\n{marked}".strip()
        earned = credit(Attempt(problem, notation, STYLES[style], visible, thinking))
    except LimitError:
        return 0.0
    return min(earned, RIGHT) if ends_in_thinking(text) else earned  # as any junk after it does


def _opens_thinking(prompt: Any) -> bool:
    text, _ = _said(prompt if isinstance(prompt, str) else list(prompt or ())[-1:])
    return text.rstrip().endswith(tuple(marks.opening for marks in MARKS))


def _said(completion: Text) -> tuple[str, str]:
    """The text of the assistant's last turn, and the thinking that is set apart from it."""
    if isinstance(completion, str):
        return completion, ""
    turn = next((t for t in reversed(completion) if t.get("role") in ("assistant", None)), {})
    content, set_apart = (
        turn.get("content"),
        next(filter(None, map(turn.get, _THINKING_FIELDS)), ""),
    )
    if isinstance(content, str):
        return content, set_apart
    said, thought = list[str](), [set_apart]
    for part in content or []:
        is_thinking = part.get("type") in _THINKING_FIELDS
        (thought if is_thinking else said).append(part.get("text") or part.get("thinking") or "")
    return "".join(said), "".join(thought)
