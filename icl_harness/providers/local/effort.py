"""Whether a chat template honours `--effort`. Most accept any word, so we look at what they do."""

import re
from collections.abc import Callable
from typing import Any

from icl_harness.providers.base import FatalError

_LEVELS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_COMMON_LEVELS = ("low", "medium", "high")  # all that gpt-oss knows, though it prints any word
_NO_LEVEL = "unheard"

Render = Callable[[dict[str, Any]], str | None]  # a short chat, or None if the template refuses


def effort_options(template: str, effort: str, render: Render) -> dict[str, Any]:
    """The template's variables for this effort. Raises `FatalError` if it would do otherwise."""
    if not _options(template, effort):
        raise FatalError("this model's chat template has no setting for effort: drop --effort")
    if not _honours(template, effort, render):
        known = ", ".join(level for level in _LEVELS if _honours(template, level, render))
        fix = f"choose from {known}, or drop --effort" if known else "drop --effort"
        raise FatalError(f"this model's chat template has no effort `{effort}`: {fix}")
    return _options(template, effort)


def _options(template: str, effort: str) -> dict[str, Any]:
    switches = {"enable_thinking": effort != "none", "reasoning_effort": effort}
    return {name: value for name, value in switches.items() if name in template}


def _honours(template: str, effort: str, render: Render) -> bool:
    options = _options(template, effort)
    asked, unknown = render(options), render(_options(template, _NO_LEVEL))
    if asked is None or unknown is None:  # the template itself tells known levels from others
        return asked is not None
    if effort == "none" and asked != render(options | {"enable_thinking": True}):
        return True
    if "reasoning_effort" not in options:  # its one switch is on for every level
        return effort != "none"
    if _NO_LEVEL in unknown.lower():  # it passes any word on to the model
        return effort in _COMMON_LEVELS
    # An unknown level gets the default one, so that is honoured only if the prompt names it.
    return asked != unknown or effort in re.findall(r"\w+", asked.lower())
