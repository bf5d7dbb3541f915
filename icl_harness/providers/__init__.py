"""Models, behind one narrow interface. Each module is imported only when its model is chosen."""

from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from icl_harness.errors import InputError
from icl_harness.providers.base import Provider
from icl_harness.providers.credentials import public_url as public_url
from icl_harness.providers.models import traits_of
from icl_harness.providers.services import SERVICES

DEFAULT_MODEL = "hf/HuggingFaceTB/SmolLM2-360M-Instruct"

# Each is a module here with `create(name, connection) -> Provider`. Servers are in `services.py`.
_IN_PROCESS = {"hf": "huggingface", "checkpoint": "checkpoint", "reference": "reference"}


@dataclass(frozen=True)
class Connection:
    base_url: str | None = None
    api_key_env: str | None = None
    timeout: float = 600.0
    device: str | None = None
    route: str | None = None
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # they may hold keys


def split_model(model: str) -> tuple[str, str]:
    """The provider that `--model` names, and the model's name there."""
    provider, _, name = model.partition("/")
    if "," in model and provider not in ("hf", "checkpoint"):
        raise InputError(f"`{model}` names several models: repeat --model for each")
    if model == "reference" or (provider in (*SERVICES, "hf", "checkpoint") and name):
        return provider, name
    maker = traits_of(model).maker or ("openai" if model.startswith("gpt-") else None)
    if maker and (not name or model.startswith(("gpt-", "claude-"))):
        return maker, model
    if (Path(model) / "checkpoint.json").is_file():
        raise InputError(f"`{model}` is a checkpoint: write --model checkpoint/{model}")
    raise InputError(
        f"cannot tell who serves `{model}`: write openai/NAME (also for compatible servers), "
        f"{'/NAME, '.join(list(SERVICES)[1:])}/NAME, hf/ORG/NAME, checkpoint/DIR or reference"
    )


def create_provider(model: str, connection: Connection) -> Provider:
    provider, name = split_model(model)
    if provider in SERVICES:
        module = import_module(f"{__name__}.{SERVICES[provider].protocol}_api")
        created: Provider = module.create(provider, name, connection)
    else:
        created = import_module(f"{__name__}.{_IN_PROCESS[provider]}").create(name, connection)
    return created
