"""What a model's name implies. Lists of names age, so a server's own words overrule this one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from icl_harness.problems.cell import Cell

# The fields of a request that turn thinking on or off, and those that servers nest them in.
_SWITCHES = {"think", "thinking", "enable_thinking", "thinking_mode", "thinking_config"}
_SWITCHES |= {"thinking_budget", "thinking_level", "reasoning", "reasoning_effort"}
_HOLDERS = {"chat_template_kwargs", "extra_body", "google"}
_OFF = (False, "none", "disabled", "off")  # a budget of 0 equals False


def _switches(params: Mapping[str, Any]) -> Iterator[bool]:
    """Whether each switch among the params turns thinking on."""
    for name, value in params.items():
        if name in _HOLDERS and isinstance(value, dict):
            yield from _switches(value)
        elif name in _SWITCHES and isinstance(value, dict):
            states = (value.get(key) for key in ("type", "enabled", "effort", *_SWITCHES))
            yield not any(state in _OFF for state in states)
        elif name in _SWITCHES and value is not None:
            yield value not in _OFF


@dataclass(frozen=True)
class Traits:
    maker: Literal["openai", "anthropic"] | None = None
    longest_reply: int = 128_000  # a higher limit is refused
    thinks_unasked: bool = False
    opens_thinking: bool = False  # its chat template always does, so the reply has no opening mark
    summarises_thinking: bool = False  # what it returns of its thinking was rewritten
    ignores_sampling: bool = False  # it drops a temperature and a top_p without a word
    needs_responses: bool = False  # OpenAI does not serve it by Chat Completions
    cache_mark: Literal["breakpoint", "cache_control"] | None = None  # else it caches by itself
    # How Anthropic's API turns its thinking on and off.
    thinking_on: Literal["adaptive", "budget", "budget and effort"] = "adaptive"
    thinking_off: Literal["disabled", "between_tools"] = "disabled"

    def thinks(self, cell: Cell) -> bool:
        if cell.route == "completions":  # thinking is begun by a chat template, and it has none
            return False
        if switches := list(_switches(cell.request_params)):
            return all(switches)
        return cell.effort != "none" and bool(cell.effort or self.thinks_unasked)


# Each trait comes from the first row that fits and gives it. A cloud or a gateway may put a prefix
# before a name, and write its version with a dot.
_ROWS: dict[str, dict[str, Any]] = {
    r"^(ft:|openai/)?(gpt-\d|chatgpt-|o\d)": {"maker": "openai", "summarises_thinking": True},
    r"gpt-3\.5|gpt-4-(turbo|1106|0125)|gpt-4o-2024-05": {"longest_reply": 4_096},
    r"gpt-4o|gpt-5[.\d]*-chat": {"longest_reply": 16_384},
    r"gpt-4\.1": {"longest_reply": 32_768},
    r"\bo\d": {"longest_reply": 100_000, "thinks_unasked": True},
    r"gpt-([5-9]|oss)": {"thinks_unasked": True},
    r"^gpt-(5\.[6-9]|[6-9])": {"cache_mark": "breakpoint"},  # these bill each write to the cache
    r"^(gpt-|o\d).*-(pro|codex|deep-research)\b": {"needs_responses": True},
    r"(^|anthropic[./])claude-": {
        "maker": "anthropic",
        "summarises_thinking": True,
        "cache_mark": "cache_control",
    },
    r"claude-opus-4[-.]5": {"thinking_on": "budget and effort"},
    r"claude-\w+-4[-.]5": {"longest_reply": 64_000, "thinking_on": "budget"},
    r"claude-opus-4[-.][7-9]": {"ignores_sampling": True},
    r"claude-sonnet-5[-.]5": {"thinking_off": "between_tools"},
    r"claude-[a-z]+-[5-9]": {"thinks_unasked": True, "ignores_sampling": True},
    r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9])": {"ignores_sampling": True},
    r"gemini-(1|2\.0)": {"longest_reply": 8_192, "thinks_unasked": False},
    r"gemini-.*-lite": {"thinks_unasked": False},
    r"gemini-": {"longest_reply": 65_536, "thinks_unasked": True, "summarises_thinking": True},
    r"deepseek-chat$": {"longest_reply": 8_192},
    r"deepseek-reasoner": {"longest_reply": 64_000},
    r"deepseek-(r\d|reasoner|v[4-9]|flash|pro)": {"thinks_unasked": True},
    r"grok-([4-9]|3-mini)": {"thinks_unasked": True, "summarises_thinking": True},
    r"\br1\b|qwq|qwen-?[3-9]|think|reason|magistral|smollm3": {"thinks_unasked": True},
    r"deepseek-r1|\br1-distill|qwq|qwen-?3.*thinking": {"opens_thinking": True},
    r"glm-?(4\.[5-9]|[5-9])|kimi-k(2\.[5-9]|[3-9])|minimax-m\d": {"thinks_unasked": True},
}


@cache
def traits_of(name: str) -> Traits:
    fitting = [row for pattern, row in _ROWS.items() if re.search(pattern, name, re.IGNORECASE)]
    return Traits(**{trait: value for row in reversed(fitting) for trait, value in row.items()})
