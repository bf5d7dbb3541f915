"""Models, behind one narrow interface. Each module is imported only when its model is chosen."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from icl_harness.errors import InputError
from icl_harness.providers.base import Provider
from icl_harness.providers.models import traits_of

DEFAULT_MODEL = "hf/HuggingFaceTB/SmolLM2-360M-Instruct"

# Each is a module here with `create(name, connection) -> Provider`.
_MODULES = {
    "openai": "openai_api",
    "anthropic": "anthropic_api",
    "hf": "huggingface",
    "checkpoint": "checkpoint",
    "reference": "reference",
}


@dataclass(frozen=True)
class Connection:
    base_url: str | None = None
    api_key_env: str | None = None
    timeout: float = 600.0
    device: str | None = None


def public_url(url: str | None) -> str | None:
    """A URL without the parts that can hold a key, fit to be stored or shown."""
    if url is None:
        return None
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def split_model(model: str) -> tuple[str, str]:
    """The provider that `--model` names, and the model's name there."""
    provider, _, name = model.partition("/")
    if "," in model and provider not in ("hf", "checkpoint"):
        raise InputError(f"`{model}` names several models: repeat --model for each")
    if model == "reference" or (provider in _MODULES and provider != "reference" and name):
        return provider, name
    maker = traits_of(model).maker or ("openai" if model.startswith("gpt-") else None)
    if maker and (not name or model.startswith(("gpt-", "claude-"))):
        return maker, model
    if (Path(model) / "checkpoint.json").is_file():
        raise InputError(f"`{model}` is a checkpoint: write --model checkpoint/{model}")
    raise InputError(
        f"cannot tell who serves `{model}`: write openai/NAME (also for compatible servers), "
        "anthropic/NAME, hf/ORG/NAME, checkpoint/DIR or reference"
    )


def create_provider(model: str, connection: Connection) -> Provider:
    provider, name = split_model(model)
    created: Provider = import_module(f"{__name__}.{_MODULES[provider]}").create(name, connection)
    return created
