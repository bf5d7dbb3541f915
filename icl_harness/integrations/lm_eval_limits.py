"""A reply's token limit, given to lm-eval in such a way that it cuts no prompt.

Wherever lm-eval tokenizes a prompt itself, it drops the prompt's start, with no warning, until the
prompt and `max_gen_toks` fit what it takes for the model's window.
"""

from collections.abc import Mapping
from typing import Any

from icl_harness.errors import InputError
from icl_harness.problems.questions import estimate_tokens

# What lm-eval assumes of a server, if it is told neither `max_length` nor `max_gen_toks`.
_ASSUMED_WINDOW, _ASSUMED_REPLY = 2048, 256
_MARGIN = 1.1  # we count a prompt's tokens from its characters


def window_of(model_args: Mapping[str, Any]) -> int | None:
    """The tokens that lm-eval will allow for prompt and reply. None for an unknown server."""
    if given := model_args.get("max_length") or model_args.get("max_model_len"):
        return int(given)
    if "base_url" in model_args or not isinstance(model_args.get("pretrained"), str):
        return None
    from transformers import AutoConfig  # lm-eval needs it too, to run a model by that name

    try:
        config = AutoConfig.from_pretrained(
            model_args["pretrained"],
            revision=model_args.get("revision", "main"),
            trust_remote_code=False,
        )
    except (OSError, ValueError):
        return None
    return getattr(config.get_text_config(), "max_position_embeddings", None)


def fit_limit(settings: dict[str, Any], prompt: str, reference: str, window: int | None) -> None:
    """Change a request's settings so that its prompt stays whole, or refuse it."""
    limit, taken = settings.pop("max_gen_toks"), int(_MARGIN * estimate_tokens(prompt))
    needed = min(limit, estimate_tokens(reference)) if window else _ASSUMED_REPLY
    room = (window or _ASSUMED_WINDOW) - 1 - taken
    if room < needed:
        raise InputError(
            f"lm-eval would cut the start of a prompt of about {taken:,} tokens, to fit a window "
            f"of {window or _ASSUMED_WINDOW:,}. If the model's window is larger, add max_length=N "
            "to --model_args. If not, export a lower --depth or fewer --shots"
        )
    if window:
        settings["max_gen_toks"] = min(limit, room)
    else:  # under this name the limit goes to the server, and lm-eval keeps no room for it
        settings.setdefault("max_tokens", limit)
